"""What a corrected key and newer rules of marking share: new marks, previewed and then applied."""

import hashlib
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Self, get_args

from pydantic import Field
from sqlalchemy import Connection

from cutline.db.statements import Row
from cutline.errors import Conflict
from cutline.services.access.audit import Stamp
from cutline.services.attempts import store
from cutline.services.attempts.model import Attempt
from cutline.services.corrections import impact
from cutline.services.corrections.actions import Reason
from cutline.services.corrections.impact import Effect, Kind
from cutline.services.results.recomputing import Grounds, Marked, judged_all
from cutline.services.values import Value

CHANGES_LISTED = 500
KINDS: tuple[Kind, ...] = get_args(Kind)


class NothingToCorrect(Conflict):
    code = "nothing_to_correct"


class Previewed(Value):
    reason: Reason
    preview: bool = Field(True, description="Only report what would happen.")
    confirm_lower: tuple[str, ...] = Field(
        (), description="Attempts whose level may fall. Any other keeps it until it is settled."
    )
    preview_id: str | None = Field(
        None, max_length=200, description="From a preview. It is refused if that is out of date."
    )

    def check_previewed(self, preview_id: str) -> None:
        if self.preview_id not in (None, preview_id):
            raise Conflict(
                "Nothing was changed, because the exam has changed since this preview.",
                code="exam_changed",
            )


class Change(Value):
    attempt_id: str
    effect: Kind
    level: str | None = Field(description="Before the correction.")
    new_level: str | None = Field(description="What the answers give after it.")
    applied: bool = Field(description="False where the level stays until someone decides.")


class Rescored(Value):
    preview: bool
    preview_id: str | None = Field(None, description="Send it back to apply just this preview.")
    exams: dict[str, str] = Field(description="The title of each exam reached, by its id.")
    effects: dict[Kind, int] = Field(description="How many attempts each thing happens to.")
    fell: int = Field(0, description="How many of the lowered were confirmed, and so did fall.")
    changes: list[Change] = Field(description=f"Up to {CHANGES_LISTED}, lowered levels first.")
    misses_bank: bool = Field(
        False,
        description="The bank's item has since been reworded and given another key, which it "
        "keeps. The next version of an exam will use that key.",
    )
    lost_citations: list[str] = Field(
        [], description="For each exam whose pass mark stops citing a study, why."
    )


@dataclass(frozen=True)
class Remarking:
    """One attempt's new marks."""

    attempt: Attempt
    before: Marked
    after: Marked
    effect: Effect | None  # None if no mark that counts is changed

    @classmethod
    def of(cls, conn: Connection, attempt: Attempt, before: Marked, after: Marked) -> Self:
        change = before.grounds(conn, attempt), after.grounds(conn, attempt)
        return cls(attempt, before, after, effects_of([change])[0])

    def store(self, conn: Connection, confirmed: bool, stamp: Stamp) -> None:
        """A void attempt gets the marks too. What they do to its result is seen on restoring it."""
        for old, new in zip(self.before.steps, self.after.steps, strict=True):
            if new.remarks != old.remarks:
                store.save_remarks(conn, self.attempt.id, new)
        if self.effect:
            moved = self.attempt._replace(version=self.after.version)
            impact.apply(conn, moved, self.effect, confirmed, stamp)


def effects_of(
    changes: Sequence[tuple[Grounds, Grounds]], *, topics: bool = True
) -> list[Effect | None]:
    """Of each change, from before to after. None where no mark that counts is changed."""
    touched = {n for n, (before, after) in enumerate(changes) if before.counted != after.counted}
    # A new worth changes what the paper is out of, even for those who earned none of it.
    worths = [n for n, each in enumerate(changes) if n not in touched and _new_worths(*each)]
    old, new = (judged_all([changes[n][side] for n in worths]) for side in (0, 1))
    touched |= {n for n, a, b in zip(worths, old, new, strict=True) if a.outcome != b.outcome}
    found = iter(impact.effects([changes[n] for n in sorted(touched)], topics=topics))
    return [next(found) if n in touched else None for n in range(len(changes))]


def _new_worths(before: Grounds, after: Grounds) -> bool:
    return before.version.blueprint.form.item_outcomes != after.version.blueprint.form.item_outcomes


@dataclass
class Tally:
    effects: Counter[Kind] = field(default_factory=Counter)
    fell: int = 0
    changes: list[Change] = field(default_factory=list)

    def add(self, remarkings: Iterable[Remarking], confirmed: Collection[str] = ()) -> None:
        for each in remarkings:
            self.count(each.attempt, each.effect, each.attempt.id in confirmed)

    def count(self, attempt: Attempt | Row, effect: Effect | None, confirmed: bool = False) -> None:
        if effect is None or attempt.status == "void":
            return
        level = effect.outcome.level if effect.outcome else None
        applied = effect.review(confirmed) != "level_in_doubt"
        self.effects[effect.kind] += 1
        self.fell += effect.kind == "lowered" and applied
        if attempt.level != level and self.effects[effect.kind] <= CHANGES_LISTED:
            change = Change(
                attempt_id=attempt.id,
                effect=effect.kind,
                level=attempt.level,
                new_level=level,
                applied=applied,
            )
            self.changes.append(change)

    def report(self, titles: dict[str, str], preview_id: str | None = None) -> Rescored:
        changes = sorted(self.changes, key=lambda change: KINDS.index(change.effect))
        return Rescored(
            preview=preview_id is not None,
            preview_id=preview_id,
            exams=titles,
            effects={kind: self.effects[kind] for kind in KINDS},
            fell=self.fell,
            changes=changes[:CHANGES_LISTED],
        )


def digest(ids: Iterable[str]) -> str:
    """Names a preview by what it rests on."""
    return hashlib.sha256(" ".join(sorted(ids)).encode()).hexdigest()[:16]
