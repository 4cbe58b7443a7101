"""What an imported file does to each item's status, author, reference and comments."""

from collections.abc import Mapping

from cutline.formats.banks.review_fields import ReviewFields
from cutline.items.item import Item
from cutline.services.access.audit import Stamp
from cutline.services.banks.banks import Bank, Listed
from cutline.services.banks.review import drafts, notes
from cutline.services.work.run import Run


def merged(bank: Bank, old: Listed | None, item: Item, said: ReviewFields, stamp: Stamp) -> Listed:
    """A file that is silent approves what it adds or changes, but never what was a draft."""
    if old and old.draft and old.approved and item == old.approved.item:
        entry = old  # the file is older than the edit that waits, and must not undo it
    else:
        entry = drafts.written(old, item, stamp)
        status = said.status or (old.status if old else "approved")
        if status == "approved" and not bank.second_approver:
            entry = drafts.approved(entry)
        elif status == "draft" and not entry.draft:
            entry = drafts.withdrawn(entry)
    entry = drafts.described(entry, said.author, said.reference)
    return drafts.restored(entry) if entry.state == "gone" else entry


def keep_notes(
    run: Run,
    bank_id: str,
    before: Mapping[str, Listed],
    after: Mapping[str, Listed],
    reviews: Mapping[str, ReviewFields],
) -> None:
    """The file's new comments, and the approvals that it gave or took back."""
    known, stamp = run.db.read(notes.comment_lines, bank_id), run.stamp
    rows = []
    for name, said in reviews.items():
        old, new = before.get(name), after[name]
        fresh = (line for line in said.comments if line not in known.get(name, ()))
        rows += [notes.row(bank_id, new.newest, "imported", stamp, line) for line in fresh]
        if old and old.draft and not new.draft:
            rows.append(notes.row(bank_id, new.newest, "approved", stamp))
        elif old and old.approved and not new.approved:
            rows.append(notes.row(bank_id, old.approved, "withdrawn", stamp))
    run.write_in_batches(notes.add, rows)
