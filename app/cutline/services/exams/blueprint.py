"""All that an exam version freezes."""

from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache
from typing import Literal, cast

from pydantic import Field

from cutline.services.exams.kinds.adaptive import Adaptive
from cutline.services.exams.kinds.draws import DrawMethod, Draws
from cutline.services.exams.kinds.finishing_early import FinishingEarly
from cutline.services.exams.kinds.fixed import Fixed
from cutline.services.exams.kinds.kind import Ask, Case, End, Evidence, Marks, Outcome
from cutline.services.values import Value

Marking = Literal["cutline", "caller"]


class Citation(Value):
    """The standard-setting study that a pass mark comes from, on this version's questions."""

    id: str
    title: str
    finished_at: datetime
    panellists: int
    recommended: float = Field(description="In marks, before rounding up.")
    out_of: float
    standard_error: float
    agreement: float | None = Field(description="ICC(2,k), over the whole study.")
    edited_since: tuple[str, ...] = Field(description="Questions reworded or given another key.")


class Blueprint(Value):
    items: dict[str, str]  # each item's version, by name
    marking: Marking
    levels: tuple[str, ...]  # empty for a pilot without cut scores
    cut_source: str | None
    form: Adaptive | FinishingEarly | Fixed
    draw_method: DrawMethod = "generator"  # a version stored by 0.1.0 names none
    standard: Citation | None = None  # `cut_source` then cites it in words

    @property
    def worths_differ(self) -> bool:
        return self.form.worths_differ(len(self.items))

    def draws(self, seed: int, avoid: Sequence[str]) -> Draws:
        return Draws(seed, tuple(avoid), self.draw_method)

    def next_move(self, seed: int, avoid: Sequence[str], evidence: Evidence) -> Ask | End:
        cases = [(self.draws(seed, avoid), evidence)]
        move = self.form.next_moves(self.levels, cases)[0]
        if isinstance(move, End):
            return End(move.reason, self.with_topics(cases, [move.outcome])[0])
        return move

    def outcome_so_far(
        self, seed: int, avoid: Sequence[str], evidence: Evidence, reason: str
    ) -> Outcome | None:
        cases = [(self.draws(seed, avoid), evidence)]
        return self.with_topics(cases, self.form.outcomes_so_far(self.levels, cases, reason))[0]

    def unanswered(self, seed: int, avoid: Sequence[str], marks: Marks) -> list[str]:
        """The rest of this attempt's paper. An adaptive exam has none."""
        if not isinstance(self.form, Fixed):
            return []
        rest = self.form.remaining(self.draws(seed, avoid), marks)
        return [name for testlet in rest for name in testlet.items]

    def option_order(self, seed: int, item: str, ids: Sequence[str]) -> list[str]:
        return Draws(seed, method=self.draw_method).options(item, ids)

    def with_topics(
        self, cases: Sequence[Case], outcomes: Sequence[Outcome | None]
    ) -> Sequence[Outcome | None]:
        if not any(outcomes):  # a pilot without cut scores has none
            return outcomes
        given = cast(Sequence[Outcome], outcomes)
        return [
            outcome.model_copy(update={"topics": {t: found[t] for t in _in_order(*found)}})
            for outcome, found in zip(given, self.form.topic_results(cases, given), strict=True)
        ]


@lru_cache(1024)
def _in_order(*topics: str) -> list[str]:
    return sorted(topics, key=lambda topic: (topic.casefold(), topic))
