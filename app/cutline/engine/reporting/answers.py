"""A cohort's marks as one long list, whose size does not depend on the size of the bank."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from cutline.engine.arrays import Flags, Floats, Ints
from cutline.engine.calibration.posterior import Sheets
from cutline.engine.calibration.steps import Outcomes, Steps
from cutline.engine.responses import NOT_GIVEN

# People × items, in a table that is one of many and in one that stands for the whole cohort.
CELLS_AT_ONCE, SAMPLE_CELLS = 200_000, 800_000


@dataclass(frozen=True, eq=False)
class Answers:
    """People are numbered in a random order, so that the first few are a fair sample."""

    people: int
    worths: Sequence[Fraction]  # of each item
    values: Sequence[Fraction]  # the different marks that were earned
    # One entry for each answer, in order of person.
    person: Ints
    item: Ints
    value: Ints

    @cached_property
    def worth(self) -> Floats:
        return np.array(self.worths, float)

    @cached_property
    def mark(self) -> Floats:
        return np.array(self.values, float)[self.value]

    def by_person(self, weights: Floats | None = None) -> Floats:
        return np.bincount(self.person, weights, self.people)  # type: ignore[return-value]

    def by_item(self, weights: Floats | None = None) -> Floats:
        return np.bincount(self.item, weights, len(self.worths))  # type: ignore[return-value]

    def of(self, people: Flags) -> Self:
        if people.all():
            return self
        kept, numbers = people[self.person], people.cumsum(dtype=np.int32) - 1
        return replace(
            self,
            people=int(people.sum()),
            person=numbers[self.person[kept]],
            item=self.item[kept],
            value=self.value[kept],
        )

    def first(self, people: int) -> Self:
        return self.of(np.arange(self.people) < people)

    def fitting(self, cells: int) -> Self:
        """As many of the first people as fit a table of this size."""
        return self.first(max(cells // len(self.worths), 1))

    def on(self, items: Flags) -> Self:
        """Only the answers to these of the first items. Any later items are gone altogether."""
        kept = np.pad(items, (0, len(self.worths) - len(items)))[self.item]
        return replace(
            self,
            worths=self.worths[: len(items)],
            person=self.person[kept],
            item=self.item[kept],
            value=self.value[kept],
        )

    def sheets(self, known: Steps | None = None) -> Sheets:
        outcomes, score = self._scores
        return Sheets(self._table(score, 0, self.people), outcomes, known)

    def sheets_in_parts(self, known: Steps) -> Iterator[Sheets]:
        (outcomes, score), size = self._scores, max(CELLS_AT_ONCE // len(self.worths), 1)
        for first in range(0, self.people, size):
            yield Sheets(self._table(score, first, min(first + size, self.people)), outcomes, known)

    def _table(self, score: Ints, first: int, end: int) -> NDArray[np.int8]:
        own = slice(*np.searchsorted(self.person, (first, end)))
        table = np.full((end - first, len(self.worths)), NOT_GIVEN, np.int8)
        table[self.person[own] - first, self.item[own]] = score[own]
        return table

    @cached_property
    def _scores(self) -> tuple[list[Outcomes] | None, Ints]:
        """Each item's outcomes, or None if all are right or wrong, and each answer's score."""
        if {*self.worths} == {1} and {*self.values} <= {0, 1}:
            return None, self.mark.astype(np.int8)
        keys = self.item.astype(int) * len(self.values) + self.value
        distinct, which = np.unique(keys, return_inverse=True)
        pairs = [divmod(key, len(self.values)) for key in distinct.tolist()]
        marks = [{Fraction(0), worth} for worth in self.worths]
        for item, value in pairs:
            marks[item].add(self.values[value])
        outcomes = [tuple(sorted(own)) for own in marks]
        places = [outcomes[item].index(self.values[value]) for item, value in pairs]
        return outcomes, np.array(places, np.int8)[which]
