"""What a change of marks does to one attempt's result."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import Connection

from cutline.services.access.audit import Stamp
from cutline.services.attempts import progress, store
from cutline.services.attempts.model import Attempt, Review
from cutline.services.exams.kinds.kind import Outcome
from cutline.services.results.recomputing import (
    SETTLED,
    Grounds,
    Marked,
    Supported,
    judged_all,
    settled_at,
)

Kind = Literal["lowered", "in_doubt", "raised", "more_questions", "same_level", "unfinished"]


@dataclass(frozen=True)
class Effect:
    kind: Kind
    outcome: Outcome | None = None  # what the answers now give
    step_count: int = 0

    def review(self, confirmed: bool) -> Review | None:
        if self.kind == "in_doubt" or (self.kind == "lowered" and not confirmed):
            return "level_in_doubt"
        return "more_questions" if self.kind == "more_questions" else None


def effect_on(conn: Connection, attempt: Attempt, before: Marked, after: Marked) -> Effect:
    return effects([(before.grounds(conn, attempt), after.grounds(conn, attempt))])[0]


def effects(changes: Sequence[tuple[Grounds, Grounds]], *, topics: bool = True) -> list[Effect]:
    """Of each change, from before to after. An effect that is to be applied needs its `topics`."""
    finished = [after for _, after in changes if after.attempt.status == "finished"]
    found = iter(judged_all(finished, topics=topics))
    return [
        _effect(before, after, next(found))
        if after.attempt.status == "finished"
        else Effect("unfinished")
        for before, after in changes
    ]


def _effect(before: Grounds, after: Grounds, found: Supported) -> Effect:
    attempt = after.attempt
    if found.outcome is None or attempt.level is None:
        return Effect("same_level")
    if attempt.close_reason == SETTLED:
        earlier = judged_all([before], topics=False)[0].outcome
        if found.outcome.level in (attempt.level, earlier and earlier.level):
            return Effect("same_level", settled_at(found.outcome, attempt.level), found.step_count)
        return Effect("in_doubt", found.outcome, found.step_count)
    rank = after.version.blueprint.levels.index
    kind = _kind(found, rank(found.outcome.level) - rank(attempt.level))
    return Effect(kind, found.outcome, found.step_count)


def apply(
    conn: Connection, attempt: Attempt, effect: Effect, confirmed: bool, stamp: Stamp
) -> None:
    """The one way in which new marks reach a result. A level falls only if that is `confirmed`."""
    review, outcome = effect.review(confirmed), effect.outcome
    if outcome and review != "level_in_doubt":
        count = effect.step_count
        progress.finish(conn, attempt, outcome.reason, outcome, count, stamp.now, actor=stamp.actor)
    if review:
        store.change(conn, attempt, review=review)


def _kind(found: Supported, rise: int) -> Kind:
    if not found.final:
        # Only the rule or a person may move a level, in either direction.
        return "in_doubt" if rise else "more_questions"
    return "raised" if rise > 0 else "lowered" if rise < 0 else "same_level"
