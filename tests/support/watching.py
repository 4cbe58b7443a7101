"""Findings of the bank watch, without the cohort that they would take."""

from cutline.services.banks import banks
from cutline.services.monitoring.watch import findings
from cutline.services.monitoring.watch.findings import BankWatch, ChangedItem


def flag_as_easier(site, bank_id, name):
    item = ChangedItem(
        item=name,
        marking_id=site.db.read(banks.entry, bank_id, name).version.marking_id,
        easier=True,
        quicker=False,
        why="It earned 90% of its marks.",
        since=site.clock().date(),
        answers=100,
        share_right=0.9,
        expected=0.5,
        time_ratio=None,
        seconds_before=None,
        periods=[],
    )
    site.db.write(findings.store, bank_id, BankWatch(checked_at=site.clock(), items=[item]))
