"""A pilot's or cohort's marked answers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cutline.marks import RIGHT_OR_WRONG

NOT_GIVEN = -1


def usual_length(lengths: ArrayLike) -> int:
    """The items on a sheet. Some people skip a few, so it goes by the fuller sheets."""
    return max(int(np.quantile(np.asarray(lengths), 0.9, method="higher")), 1)


def sum_given(scores: NDArray[np.int8]) -> NDArray[np.intp]:
    """How many answers each item has."""
    return (scores != NOT_GIVEN).sum(axis=0, dtype=np.int32).astype(np.intp)  # type: ignore[no-any-return]


@dataclass(frozen=True)
class Responses:
    items: tuple[str, ...]
    examinees: tuple[str, ...]
    scores: NDArray[np.int8]  # examinees × items: an index into the item's `marks`, or NOT_GIVEN
    levels: tuple[str | None, ...] | None = None
    groups: tuple[str | None, ...] | None = None
    # Where raw choices are known: each cell's index into its item's `options`, or NOT_GIVEN.
    choices: NDArray[np.signedinteger[Any]] | None = None
    options: tuple[tuple[str, ...], ...] | None = None  # each item's option labels
    # The marks that each item can give, rising from 0 to its worth. None if all give 0 or 1.
    marks: tuple[tuple[Fraction, ...], ...] | None = None
    full_length: int | None = None  # the items in the test, where sheets may stop short of it

    @property
    def outcomes(self) -> tuple[tuple[Fraction, ...], ...]:
        return self.marks or (RIGHT_OR_WRONG,) * len(self.items)

    def earned(self) -> NDArray[np.float64]:
        """Examinees × items: the marks, and 0 for an item that was not given."""
        if self.marks is None:
            return np.where(self.scores == 1, 1.0, 0.0)
        table = np.zeros((len(self.items), max(map(len, self.marks)) + 1))
        for row, own in enumerate(self.marks):
            table[row, : len(own)] = own
        earned: NDArray[np.float64] = table[np.arange(len(self.items)), self.scores]
        return earned

    def with_items(self, names: Sequence[str]) -> Self:
        """These items in this order. One that the responses lack was given to nobody."""
        if tuple(names) == self.items:
            return self
        places = {name: place for place, name in enumerate(self.items)}
        columns = [places.get(name, -1) for name in names]
        choices, options = self.choices, self.options
        return replace(
            self,
            items=tuple(names),
            scores=_columns(self.scores, columns),
            choices=None if choices is None else _columns(choices, columns),
            options=options and tuple(options[column] if column >= 0 else () for column in columns),
            marks=self.marks and tuple((*self.marks, RIGHT_OR_WRONG)[column] for column in columns),
        )


def _columns(cells: NDArray[Any], columns: list[int]) -> NDArray[Any]:
    """Column -1 is one with no answers."""
    if not cells.size:
        return np.full((len(cells), len(columns)), NOT_GIVEN, cells.dtype)
    found = cells.take(columns, axis=1)
    np.copyto(found, NOT_GIVEN, where=np.array(columns) < 0)
    return found
