"""What a fit takes and what it gives."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from cutline.engine.arrays import Floats, Ints
from cutline.engine.calibration.levels import TrueLevels
from cutline.engine.calibration.posterior import Sheets
from cutline.engine.calibration.steps import Outcomes, Steps
from cutline.engine.model.calibration import Calibration, ItemParameters, PassMark
from cutline.engine.responses import Responses, sum_given, usual_length
from cutline.errors import InvalidInput
from cutline.marks import Marks, exact, plain

FEWEST_IN_A_LEVEL = 3
ENOUGH_IN_A_LEVEL = 10


@dataclass(frozen=True)
class Pilot:
    items: tuple[str, ...]
    scores: NDArray[np.int8]
    truth: TrueLevels | None = None
    dimensions: tuple[str, ...] = ()  # each item's, where there are several
    marks: tuple[Outcomes, ...] | None = None  # what the scores index, as in `Responses`
    known: Steps | None = None  # of the first items, where an earlier calibration has them
    full_length: int | None = None  # as in `Responses`

    @classmethod
    def of(
        cls, responses: Responses, truth: TrueLevels | None = None, dimensions: tuple[str, ...] = ()
    ) -> Self:
        items, scores, length = responses.items, responses.scores, responses.full_length
        return cls(items, scores, truth, dimensions, responses.marks, full_length=length)

    @cached_property
    def sheets(self) -> Sheets:
        return Sheets(self.scores, self.marks, self.known)

    @cached_property
    def answers(self) -> Ints:
        return sum_given(self.scores)

    @property
    def nearly_complete(self) -> bool:
        return bool(self.answers.sum() / self.scores.size >= 0.8)

    @property
    def test_length(self) -> int:
        return min(self.full_length or usual_length(self.sheets.lengths), len(self.items))

    def rows(self, rows: Ints) -> "Pilot":
        truth = self.truth and replace(self.truth, index=self.truth.index[rows])
        return replace(self, scores=self.scores[rows], truth=truth)

    def known_levels(self, model: str) -> TrueLevels:
        if self.truth is None:
            raise InvalidInput(
                f"A {model} calibration must know who is at which level, and a pass mark is never "
                "guessed. Add a `level` column, or give cut scores on the total, such as 70%."
            )
        return self.truth

    def tabled_items(self, p: Floats) -> tuple[ItemParameters, ...]:
        return self.sheets.steps.tabled(self.items, p, self.answers.tolist())

    def standard(self) -> dict[str, Any]:
        """The calibration's fields that say what the test and its levels were."""
        if self.truth is None:
            return {"test_length": self.test_length}
        totals = self.truth.totals
        return {
            "test_length": self.test_length,
            "levels": self.truth.names,
            "cut_source": self.truth.source,
            "pass_mark": totals and pass_mark(totals, self.sheets.steps, self.items),
            "provisional": thin_levels(self.truth.names, self.truth.counts.tolist()),
        }


@dataclass(frozen=True)
class Fit:
    calibration: Calibration
    warnings: tuple[str, ...] = ()
    log_likelihood: float | None = None


def pass_mark(totals: Sequence[Marks], steps: Steps, items: tuple[str, ...]) -> PassMark:
    needed = tuple(plain(exact(total)) for total in totals)
    return PassMark(totals=needed, out_of=plain(steps.full.out_of), items=items)


def with_parameters(item: ItemParameters, fitted: ItemParameters) -> ItemParameters:
    """The item, with its topic, testlet and the like, under another fit's numbers."""
    numbers: tuple[str, ...] = ("p", "a", "b", "c", "standard_errors", "answers")
    numbers += ("marks", "rare_marks", "outcome_p", "thresholds", "graded")
    return item.model_copy(update={name: getattr(fitted, name) for name in numbers})


def require_people(truth: TrueLevels, fewest: int = FEWEST_IN_A_LEVEL) -> None:
    for name, count in zip(truth.names, truth.counts, strict=True):
        if count < fewest:
            raise InvalidInput(
                f"The level '{name}' has {count or 'none'} of the pilot's examinees, going by "
                f"{truth.source}. It needs at least {fewest}, and {ENOUGH_IN_A_LEVEL} for results "
                "that are not provisional. Add examinees at that level, or merge it with another."
            )


def thin_levels(names: Sequence[str], counts: Sequence[float]) -> tuple[str, ...]:
    """The reasons, if any, why results from so few people are provisional."""
    return tuple(
        f"The level '{name}' rests on {round(count)} examinees; it needs {ENOUGH_IN_A_LEVEL}."
        for name, count in zip(names, counts, strict=True)
        if round(count) < ENOUGH_IN_A_LEVEL
    )
