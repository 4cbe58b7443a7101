"""Items with several outcomes, as right-or-wrong steps (Tutz's sequential model).

Step k of an item is "reached its k-th mark", and is given only to those who reached the one before.
Any model's outcomes can be written so, which lets every fit work on two outcomes. A right-or-wrong
item is its own one step.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np
from scipy.special import expit

from cutline.engine.arrays import TINY, Floats, Ints
from cutline.engine.calibration.cut_scores import FullMarks
from cutline.engine.model.calibration import ItemParameters
from cutline.marks import RIGHT_OR_WRONG, exact, plain

MOST_CURVES = 10  # of one item's outcomes
Outcomes = tuple[Fraction, ...]  # marks, rising from 0 to an item's worth


def times_earned(scores: Ints, marks: Outcomes) -> Ints:
    """How often each of an item's marks stands among its scores, of which -1 is "not given"."""
    return np.bincount(scores + 1, minlength=len(marks) + 1)[1:]


def with_curves(marks: Outcomes, seen: Ints) -> Outcomes:
    """The ends, and the marks between that were `seen` at all, or else a spread of those."""
    if len(marks) == 2:
        return marks
    between = np.flatnonzero(seen[1:-1])
    if len(between) > (room := MOST_CURVES - 2):
        below = seen[1:-1].cumsum()
        between = np.unique(np.searchsorted(below, (np.arange(room) + 0.5) / room * below[-1]))
    return (marks[0], *(marks[1 + place] for place in between), marks[-1])


@dataclass(frozen=True, eq=False)
class Steps:
    """The first item's steps in order, then the next's. `p` is steps × nodes: each one's chance."""

    curved: tuple[Outcomes, ...]  # each item's outcomes that have a curve
    marks: tuple[Outcomes, ...]  # and all that it can give

    @classmethod
    def right_or_wrong(cls, count: int) -> Self:
        return cls((RIGHT_OR_WRONG,) * count, (RIGHT_OR_WRONG,) * count)

    @classmethod
    def of_items(cls, items: Sequence[ItemParameters]) -> Self:
        marks = (tuple(sorted((*item.outcomes, *map(exact, item.rare_marks)))) for item in items)
        return cls(tuple(item.outcomes for item in items), tuple(marks))

    @cached_property
    def full(self) -> FullMarks:
        return FullMarks.of(self.marks)

    @cached_property
    def top(self) -> Ints:
        """How many steps each item has."""
        return np.array([len(own) - 1 for own in self.curved], dtype=np.intp)

    @cached_property
    def single(self) -> bool:
        """Whether every item is one step."""
        return bool((self.top == 1).all())

    @cached_property
    def first(self) -> Ints:
        first: Ints = self.top.cumsum() - self.top
        return first

    @cached_property
    def item(self) -> Ints:
        return np.arange(len(self.top)).repeat(self.top)

    @cached_property
    def height(self) -> Ints:
        """Each step's number within its item, from 1."""
        return np.arange(len(self.item)) - self.first[self.item] + 1

    @cached_property
    def worth(self) -> Floats:
        return np.array([own[-1] for own in self.curved], dtype=float)

    @cached_property
    def shares(self) -> Floats:
        """2 × steps: the share of its item's marks below each, and on reaching it."""
        ends = np.array([pair for own in self.curved for pair in pairwise(own)], dtype=float)
        shares: Floats = ends.T / self.worth[self.item]
        return shares

    def of(self, item: int) -> slice:
        return slice(self.first[item], self.first[item] + self.top[item])

    def summed(self, by_step: Floats) -> Floats:
        """From steps to items, along the first axis."""
        return by_step if self.single else np.add.reduceat(by_step, self.first)

    @cached_property
    def _later(self) -> list[Ints]:
        """The second steps, the third steps, and so on."""
        return [np.flatnonzero(self.height == each) for each in range(2, self.top.max() + 1)]

    def reaching(self, p: Floats) -> Floats:
        """Steps × nodes: the chance of climbing each and all before it."""
        reached = p.copy()
        for rows in self._later:
            reached[rows] *= reached[rows - 1]
        return reached

    def climbing(self, reached: Floats) -> Floats:
        """The reverse of `reaching`."""
        p = reached.copy()
        for rows in self._later:
            p[rows] /= reached[rows - 1] + TINY
        return p

    def reached_at(self, share: Floats, rows: Ints | slice = slice(None)) -> Floats:
        """The chance of reaching these steps, where only the mean share of the marks is known.

        Low marks are reached more often than that share and high ones less, in balance.
        """
        reached: Floats = share + share * (1 - share) * (1 - self.shares.sum(axis=0))[rows, None]
        return reached

    def at_least(self, ending: Floats) -> Floats:
        """From the chance of ending on each step to that of reaching it."""
        reached = ending.copy()
        for rows in reversed(self._later):
            reached[rows - 1] += reached[rows]
        return reached

    def ending(self, reached: Floats, everyone: Floats | float = 1.0) -> Floats:
        """Items × outcomes from 0 × nodes, from the chances or counts of reaching each step."""
        table = np.zeros((len(self.top), self.top.max() + 2, reached.shape[1]))
        table[:, 0], table[self.item, self.height] = everyone, reached
        ending: Floats = np.maximum(table[:, :-1] - table[:, 1:], 0.0)
        return ending

    def mean_share(self, p: Floats) -> Floats:
        """Items × nodes: the expected share of the marks."""
        below, above = self.shares[:, :, None]
        return self.summed((above - below) * self.reaching(p))

    def share_variance(self, p: Floats) -> Floats:
        if self.single:
            return p * (1 - p)
        below, above = self.shares[:, :, None]
        squares = self.summed((above**2 - below**2) * self.reaching(p))
        return np.maximum(squares - self.mean_share(p) ** 2, 0.0)

    def expected_total(self, p: Floats) -> Floats:
        total: Floats = (self.worth[:, None] * self.mean_share(p)).sum(axis=0)
        return total

    def partial_credit(self, logits: Floats) -> tuple[Floats, Floats]:
        """Each item's log P(0) and each step's P(k or more), where P(k) ∝ exp(l_1 + … + l_k)."""
        if self.single:
            return -np.logaddexp(0.0, logits), expit(logits)
        sums = logits.copy()
        for rows in self._later:
            sums[rows] += sums[rows - 1]
        peak = np.maximum(np.maximum.reduceat(sums, self.first), 0.0)
        weights = np.exp(sums - peak[self.item])
        total = np.exp(-peak) + self.summed(weights)
        return -peak - np.log(total), self.at_least(weights / total[self.item])

    def marks_of(self, item: int) -> dict[str, Any]:
        """The fields of `ItemParameters` that say which marks it gives."""
        if self.marks[item] == RIGHT_OR_WRONG:
            return {}
        curved = self.curved[item]
        rare = (each for each in self.marks[item] if each not in curved)
        return {"marks": tuple(map(plain, curved)), "rare_marks": tuple(map(plain, rare))}

    def tabled(
        self, names: Sequence[str], p: Floats, answers: Sequence[int]
    ) -> tuple[ItemParameters, ...]:
        """The steps multiplied out. No outcome is ever quite impossible."""
        shares = self.mean_share(p).round(6).tolist()
        chances = np.maximum(self.ending(self.reaching(p)).round(6), 1e-6)
        return tuple(
            ItemParameters(
                item=name,
                p=shares[index],
                outcome_p=chances[index, 1 : top + 1].tolist() if top > 1 else None,
                answers=answers[index],
                **self.marks_of(index),
            )
            for index, (name, top) in enumerate(zip(names, self.top.tolist(), strict=True))
        )


def step_errors(errors: Sequence[float]) -> dict[str, float]:
    """Standard errors under their names: `b` for a single step, or `b1`, `b2` and so on."""
    return {f"b{n if len(errors) > 1 else ''}": error for n, error in enumerate(errors, 1)}


def difficulty_fields(thresholds: Sequence[float]) -> dict[str, Any]:
    several = len(thresholds) > 1
    return {"b": sum(thresholds) / len(thresholds), "thresholds": thresholds if several else None}
