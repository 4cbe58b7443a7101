"""A sitting's answers, one entry for each, so that a large bank costs no more than a small one."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from cutline.engine.arrays import Flags, Floats, Ints
from cutline.engine.responses import NOT_GIVEN, Responses

FEWEST_PEOPLE = 10


@dataclass(frozen=True)
class Sitting:
    """A sheet is one attempt. Entries are in order of sheet, and a blank has none."""

    owner: Ints  # by sheet: equal for one person's attempts
    extra_time: Flags  # by sheet
    sheet: Ints  # this and the rest are by entry
    item: Ints
    answer: Ints  # from 0, and equal for the same answer to the same item
    share: Floats  # of the item's marks
    seconds: Floats  # 0 where unknown

    @classmethod
    def of(cls, responses: Responses, seconds: Floats | None = None) -> Self:
        """`seconds` is examinees × items. Where no choice is known, the mark stands for it."""
        answers = responses.scores.astype(np.int16)
        if responses.choices is not None and responses.options is not None:
            chosen = [bool(labels) for labels in responses.options]
            answers[:, chosen] = responses.choices[:, chosen]
            for column, code in _blank_codes(
                responses.options, responses.choices, responses.scores
            ):
                answers[answers[:, column] == code, column] = NOT_GIVEN
        given = answers != NOT_GIVEN
        sheet, item = (each.astype(np.int32) for each in np.nonzero(given))
        worths = np.array([float(marks[-1]) or 1.0 for marks in responses.outcomes])
        share = (responses.earned() / worths)[given].astype(np.float32)
        times = np.zeros_like(share) if seconds is None else seconds[given]
        people = np.arange(len(answers))
        return cls(people, np.zeros(len(people), bool), sheet, item, answers[given], share, times)

    @property
    def size(self) -> int:
        return len(self.owner)

    @cached_property
    def _starts(self) -> Ints:
        return np.searchsorted(self.sheet, np.arange(self.size + 1))

    def entries_of(self, sheet: int) -> slice:
        return slice(self._starts[sheet], self._starts[sheet + 1])

    def people_among(self, sheets: Flags) -> int:
        return len(np.unique(self.owner[sheets]))


def _blank_codes(
    options: Sequence[Sequence[str]], choices: Ints, scores: Ints
) -> list[tuple[int, int]]:
    """The items and options that are a scanner's code for no answer, such as 8 after 1 to 5.

    A key alone does not say how many options there are. A code follows a gap, and earns nothing.
    """
    labels = {label for own in options for label in own}
    stray = {
        label
        for label in labels
        if len(label) == 1 and label > min(labels) and chr(ord(label) - 1) not in labels
    }
    places = [
        (item, place, label)
        for item, own in enumerate(options)
        for place, label in enumerate(own)
        if stray and len(label) == 1 and label >= min(stray)
    ]
    earning = {label for i, place, label in places if scores[choices[:, i] == place, i].any()}
    return [(item, place) for item, place, label in places if label not in earning]


def grouped(labels: Ints) -> list[Ints]:
    """The positions of each label, from 0 to the highest."""
    return np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))[:-1])


def robust_deviation(values: Floats) -> float:
    """The median distance from the median, scaled to equal a bell curve's standard deviation."""
    return 1.4826 * float(median(np.abs(values - median(values))))


def median(values: Floats) -> Floats:
    """As `np.median`, which takes several times as long on the short arrays of a sitting."""
    ordered = np.sort(values)
    middle: Floats = (ordered[len(values) // 2] + ordered[(len(values) - 1) // 2]) / 2
    return middle
