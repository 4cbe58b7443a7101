"""A bank's items in use and its drafts, as a file."""

from typing import Literal

from cutline.errors import NotFound
from cutline.formats.banks.export import Kind, bank_template, export_bank
from cutline.formats.banks.review_fields import ReviewFields
from cutline.services.access import audit
from cutline.services.banks import banks, calibrations, media
from cutline.services.banks.review import notes
from cutline.services.work.jobs import JobRequest
from cutline.services.work.run import MadeFile, Run

TemplateKind = Literal["csv", "xlsx"]


class ExportBank(JobRequest):
    job_kind = "ExportBank"

    bank_id: str
    format: Kind
    calibration_id: str | None = None  # whose parameters a table is to carry


def export(run: Run, request: ExportBank) -> MadeFile:
    bank = run.db.read(banks.get, request.bank_id)
    listing = run.db.read(banks.listing, bank.id)
    entries = {name: each for name, each in listing.items() if each.state in banks.IN_THE_BANK}
    versions = {name: each.newest for name, each in entries.items()}
    comments = run.db.read(notes.comment_lines, bank.id)
    any_draft = any(each.draft for each in entries.values())
    reviews = {
        name: ReviewFields(
            each.status if any_draft else None,
            each.author,
            each.reference,
            tuple(comments.get(name, ())),
        )
        for name, each in entries.items()
    }
    items, calibration = [each.item for each in versions.values()], None
    if request.calibration_id:
        stored = run.db.read(calibrations.load, request.calibration_id)
        if stored.bank_id != bank.id:
            raise NotFound("This bank has no such calibration.")
        calibration = stored.holding_for(versions)
    digests = {digest for item in items for digest in item.media}
    files = {digest: run.db.read(media.whole, digest) for digest in digests}
    file = export_bank(items, files, request.format, calibration, reviews)
    # The file holds every key, so who took it is on record.
    run.db.write(audit.record, run.stamp, "bank.exported", bank.id, request.format)
    return run.hand_over(file.data, f"{bank.name}.{file.extension}")


def template(kind: TemplateKind) -> tuple[bytes, str]:
    return bank_template(kind).data, f"bank template.{kind}"
