"""Turn shuffling on for every question of a bank that reads the same in any order."""

import re

from pydantic import Field
from sqlalchemy import Connection

from cutline.formats.banks.validate import REFERS_TO_OTHERS
from cutline.items.item import Item
from cutline.items.types.chosen import ChosenItem
from cutline.items.types.parted import PartedItem
from cutline.services.access import audit
from cutline.services.access.audit import Stamp
from cutline.services.banks import banks, item_versions
from cutline.services.banks.review import drafts, notes
from cutline.services.banks.review.approving import AT_A_TIME
from cutline.services.values import Value
from cutline.services.work.jobs import JobRequest
from cutline.services.work.run import Run
from cutline.wording import listed

# Wider than an import's test: nobody has asked for this very question to be shuffled.
_OF_THE_OTHERS = re.compile(
    r"(?i:\b(?:all|none|both|neither|either|any) (?:of )?(?:the )?"
    r"(?:above|below|these|those|them|others|options|answers|choices|previous|foregoing)\b)"
    r"|(?i:^(?:all|none|both|neither|either|other)\W*$|\b(?:all|both) are (?:correct|right|true))"
    r"|(?i:\b(?:tod[oa]s?|ningun[oa]|amb[oa]s)\b.*\b(?:anterior(?:es)?|correctas?)\b)"
    r"|ما سبق|ما ذكر|مما ذ|الإجابات"
    r"|(?<!\w)\(?[A-Ha-h]\)?(?:,| and| or| nor| y| ?&) \(?[B-Hb-h]\b|^\(?[A-H]\)?\.?$"
)
_BY_PLACE = re.compile(
    r"(?i:\b(?:option|answer|choice|opción|respuesta)s?) \(?[A-H]\b"
    r"|(?i:\b(?:first|second|third|fourth|last) (?:option|answer|choice)\b)"
)


class ShuffleBank(JobRequest):
    job_kind = "ShuffleBank"

    bank_id: str


class Shuffled(Value):
    shuffled: list[str] = Field(description="The items that have a new version.")
    drafts: list[str] = Field(description="Those of them that exams get only once approved.")
    kept_in_order: list[str] = Field(
        description="True or false, or with words that rest on the order, as “all of the above”."
    )


def shuffle_bank(run: Run, request: ShuffleBank) -> Shuffled:
    """Marking is unchanged, so calibrations hold. Doing it again changes nothing."""
    listing = run.db.read(banks.listing, request.bank_id)
    names = [name for name, entry in listing.items() if _unshuffled(entry.newest.item)]
    done = Shuffled(shuffled=[], drafts=[], kept_in_order=[])
    for first in range(0, len(names), AT_A_TIME):
        some = run.db.write(_shuffle, request.bank_id, names[first : first + AT_A_TIME], run.stamp)
        done = Shuffled(**{field: getattr(done, field) + found for field, found in some})
        run.report(first / len(names))
    return done


def _shuffle(conn: Connection, bank_id: str, names: list[str], stamp: Stamp) -> Shuffled:
    bank, entries = banks.lock(conn, bank_id), banks.entries(conn, bank_id, names)
    shuffled, waiting, kept, trail = [], [], [], []
    for name in names:
        old = entries.get(name)
        if old is None or old.state not in banks.IN_THE_BANK or not _unshuffled(old.newest.item):
            continue
        new = drafts.written(old, _where_safe(old.newest.item), stamp)
        if new is old:
            kept.append(name)
            continue
        if new.draft:
            item_versions.add(conn, new.draft)
            if old.draft or bank.second_approver:
                waiting.append(name)
            else:
                trail.append(notes.row(bank_id, new.draft, "approved", stamp))
                new = drafts.approved(new)
        banks.put(conn, bank, new)
        shuffled.append(name)
    notes.add(conn, trail)
    if shuffled:
        audit.record(conn, stamp, "bank.options_shuffled", bank_id, listed(shuffled, AT_A_TIME))
    return Shuffled(shuffled=shuffled, drafts=waiting, kept_in_order=kept)


def _unshuffled(item: Item) -> bool:
    if isinstance(item, PartedItem):
        return any(_unshuffled(part.asks) for part in item.parts)
    return isinstance(item, ChosenItem) and not item.shuffle


def _where_safe(item: Item) -> Item:
    if any(_BY_PLACE.search(text or "") for text in (item.text, item.feedback)):
        return item
    if isinstance(item, PartedItem):
        parts = (part.model_copy(update={"asks": _where_safe(part.asks)}) for part in item.parts)
        return item.model_copy(update={"parts": tuple(parts)})
    if not isinstance(item, ChosenItem) or item.is_true_or_false:
        return item
    tests = REFERS_TO_OTHERS, _OF_THE_OTHERS, _BY_PLACE
    if any(test.search(option.text) for option in item.options for test in tests):
        return item
    return item.model_copy(update={"shuffle": True})
