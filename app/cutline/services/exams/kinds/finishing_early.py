"""A fixed exam in random order, which ends once the full test's level is clear.

The bound on each person's risk needs a uniform order. So their paper is chosen first, as for any
fixed exam, and only then shuffled, with no regard to topics or to what they have seen.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import Self

import numpy as np

from cutline.engine.arrays import Floats, Ints
from cutline.engine.early_finish.betting import Units
from cutline.engine.early_finish.rule import Claims, EarlyFinish, level_now
from cutline.engine.early_finish.ticks import in_ticks, tick_for
from cutline.marks import Mark
from cutline.services.exams.kinds.draws import Draws, Testlet
from cutline.services.exams.kinds.fixed import Fixed
from cutline.services.exams.kinds.kind import (
    AVOID,
    TIME_UP,
    Ask,
    End,
    Evidence,
    Facts,
    Marks,
    Outcome,
)

LEVEL_CLEAR = "level_clear"


@dataclass(frozen=True, eq=False)
class Sitting:
    """What one attempt's seed decides. Marks are in ticks."""

    order: Sequence[Testlet]
    claims: Claims
    units: Units
    asked: Ints  # the items given by the end of each step
    first: int  # the earliest step that may end it, from 0


class FinishingEarly(Fixed):
    early_finish: EarlyFinish

    @classmethod
    def of(cls, full: Fixed, risks: EarlyFinish) -> Self:
        return cls(**{name: getattr(full, name) for name in Fixed.model_fields}, early_finish=risks)

    @cached_property
    def facts(self) -> Facts:
        return replace(super().facts, always_max_items=False, early_finish=self.early_finish)

    def next_move(self, levels: Sequence[str], draws: Draws, evidence: Evidence) -> Ask | End:
        sitting, done = self.sitting(draws), len(evidence.scored)
        if done >= len(sitting.order):
            return super().next_move(levels, draws, evidence)
        if done > sitting.first and (outcome := self._clear(levels, sitting, evidence)):
            return End(LEVEL_CLEAR, outcome)
        items = sitting.order[done].items
        seen = self.drawn and draws.avoid and not set(items).isdisjoint(draws.avoid)
        return Ask(items, relaxed=(AVOID,) if seen else ())

    def outcome_so_far(
        self, levels: Sequence[str], draws: Draws, evidence: Evidence, reason: str
    ) -> Outcome | None:
        """The level that its share of the marks leans to, unless time ran out."""
        if reason == TIME_UP or not (marks := evidence.marks):
            return super().outcome_so_far(levels, draws, evidence, reason)
        return self._outcome(levels, marks, self.worth_of(marks), reason)

    @cached_property
    def sitting(self) -> Callable[[Draws], Sitting]:
        return lru_cache(self.remembered_attempts)(self._sitting)

    @cached_property
    def counting_tick(self) -> Fraction:
        return tick_for([self.tick], Fraction(self.out_of))

    def earned(self, steps: Sequence[Marks]) -> Floats:
        """Each step's marks, in ticks."""
        marks = [mark for step in steps for mark in step.values()]
        ticks = np.fromiter(map(self._in_ticks, marks) if self.outcomes else marks, float)
        if len(marks) == len(steps):
            return ticks
        return np.add.reduceat(ticks, np.cumsum([0, *map(len, steps[:-1])]))

    def ticks_of(self, paper: Sequence[Testlet]) -> tuple[tuple[int, ...], Ints]:
        """The ticks that each level above the first needs on this paper, and each testlet's."""
        worths = [[self.worth(name) for name in testlet.items] for testlet in paper]
        cuts = tuple(map(self._in_ticks, self.totals_on(sum(map(sum, worths)))))
        return cuts, np.array([sum(map(self._in_ticks, own)) for own in worths])

    @cached_property
    def _in_ticks(self) -> Callable[[Mark], int]:
        return lru_cache(4096)(lambda marks: in_ticks(Fraction(marks), self.counting_tick))

    def _sitting(self, draws: Draws) -> Sitting:
        order = draws.uniformly(self.remaining(draws, {}))
        cuts, worth = self.ticks_of(order)
        asked = np.cumsum([len(testlet.items) for testlet in order])
        return Sitting(
            order=order,
            claims=Claims.about(self.early_finish, cuts, int(worth.sum())),
            units=Units.in_order(worth.astype(float)),
            asked=asked,
            first=int(np.searchsorted(asked, self.early_finish.min_items)),
        )

    def _clear(self, levels: Sequence[str], sitting: Sitting, evidence: Evidence) -> Outcome | None:
        steps = evidence.scored
        level = level_now(sitting.claims, sitting.units, self.earned(steps), sitting.first)
        if level < 0:
            return None
        # Stored steps that are not the seed's own prove nothing, and so do not verify.
        drawn = all(own.items[0] in step for own, step in zip(sitting.order, steps, strict=False))
        marks = evidence.marks
        outcome = self._outcome(levels, marks, self.worth_of(marks), LEVEL_CLEAR)
        return outcome if drawn and outcome and outcome.level == levels[level] else None
