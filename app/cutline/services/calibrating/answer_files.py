"""Read an uploaded file of answers against a bank."""

from collections.abc import Sequence
from dataclasses import replace

from cutline.engine import Calibration
from cutline.errors import InvalidInput
from cutline.formats.responses.read import Blanks, ResponseFile, read_responses
from cutline.services.banks import banks
from cutline.services.values import Value
from cutline.services.work import uploads
from cutline.services.work.run import Run
from cutline.wording import listed


class AnswerFile(Value):
    upload_id: str
    blanks: Blanks | None = None
    by_position: bool = False


def read_answers(
    run: Run,
    bank_id: str,
    asked: AnswerFile,
    order: Sequence[str] = (),
    *,
    keep_retired: bool = False,
    calibration: Calibration | None = None,
) -> tuple[ResponseFile, tuple[str, ...]]:
    """The answers to the items in use, and every item that the file has a column for.

    `order` names the items to match the columns to, by default the bank's. Retired items keep
    their places among them.
    """
    data, filename = run.db.read(uploads.content, asked.upload_id)
    listing = run.db.read(banks.listing, bank_id)
    order = order or [name for name, each in listing.items() if each.state != "gone"]
    items = [listing[name].version.item for name in order]
    file = read_responses(
        data,
        filename,
        items=items,
        blanks=asked.blanks,
        by_position=asked.by_position,
        calibration=calibration,
        as_in_bank=any(item.type for item in items),
    )
    whole = file.responses
    kept = [name for name in whole.items if listing[name].state == "active"]
    retired = [name for name in whole.items if listing[name].state != "active"]
    if keep_retired or not retired:
        return file, whole.items
    if not kept:
        raise InvalidInput(f"Every item in {filename} is retired or a draft.")
    out_of = float(sum(listing[name].version.item.marks for name in kept))
    which = "Drafts and retired" if any(listing[n].state == "draft" for n in retired) else "Retired"
    note = f"{which} items were left out, so totals are out of {out_of:,g}: {listed(retired)}."
    part = replace(file, responses=whole.with_items(kept), warnings=[*file.warnings, note])
    return part, whole.items
