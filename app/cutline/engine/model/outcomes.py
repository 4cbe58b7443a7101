"""Each item's possible outcomes, numbered so that any table can have one row for each.

Inside the engine a *score* is an outcome's number within its item: 0, 1, 2 … in rising order of
marks, and after those any rare marks. For right and wrong it is the mark itself.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from numbers import Real

import numpy as np

from cutline.engine.arrays import Floats, Ints
from cutline.engine.model.calibration import ItemParameters
from cutline.engine.responses import NOT_GIVEN
from cutline.errors import InvalidInput
from cutline.marks import RIGHT_OR_WRONG, Marks, exact, plain

NO_ANSWER = 0  # the row of an item that was not given
IMPOSSIBLE = -2  # stands for a score that an item cannot give
_OWN_SCORES: Mapping[object, int] = {0: 0, 1: 1}


@dataclass(frozen=True, eq=False)
class ItemOutcomes:
    """Row 0 is "no answer". Then come the first item's outcomes in order, and so on."""

    names: tuple[str, ...]
    marks: tuple[tuple[Fraction, ...], ...]  # for each item, by score
    score_of: tuple[Mapping[object, int], ...]  # for each item, by marks
    top: Ints  # items + 1: the score of full marks; 0 for the absent item
    item: Ints  # for each row after the first: whose outcome it is
    modelled: Ints  # and the score whose curve it has: its own or, if rare, the nearest
    # Items × (the most scores + 1). Its last column, which NOT_GIVEN (-1) indexes, is NO_ANSWER.
    row_of: Ints

    def rows(self, items: Ints, scores: Ints) -> Ints:
        """The row of each score on each item. The scores are known to be possible."""
        return self.row_of[items, scores]

    def score(self, item: int, marks: Marks) -> int:
        """The score for a caller's marks, or a refusal."""
        score = self._find(item, marks)
        if score == IMPOSSIBLE:
            raise self._refusal(item, marks)
        return score

    def scores(self, items: Sequence[int], marks: Sequence[Marks]) -> list[int]:
        known, pairs = self.score_of, zip(items, marks, strict=True)
        try:
            return [known[item][own] for item, own in pairs]
        except KeyError:  # marks as a rounded float, or impossible ones
            return list(map(self.score, items, marks))

    def _find(self, item: int, marks: Marks) -> int:
        score = self.score_of[item].get(marks, IMPOSSIBLE)
        if score == IMPOSSIBLE and isinstance(marks, Real) and abs(marks) < 1e15:
            return self.score_of[item].get(exact(float(marks)), IMPOSSIBLE)
        return score

    def translation(self, items: Ints, marks: Sequence[Sequence[Fraction]]) -> Ints:
        """These items × another list of their outcomes, and NOT_GIVEN last: the score of each."""
        table = np.full((len(items), max(map(len, marks), default=0) + 1), IMPOSSIBLE, np.int8)
        for row, (item, own) in enumerate(zip(items.tolist(), marks, strict=True)):
            if own == self.marks[item]:
                table[row, : len(own)] = range(len(own))
            else:
                table[row, : len(own)] = [self._find(item, each) for each in own]
        table[:, NOT_GIVEN] = NOT_GIVEN
        return table

    def translated(self, items: Ints, marks: Sequence[Sequence[Fraction]], sheets: Ints) -> Ints:
        """Sheets (examinees × these items) that index `marks`, as scores; or a refusal."""
        counts = np.array([len(own) for own in marks])
        listed = (sheets >= NOT_GIVEN) & (sheets < counts) & (sheets % 1 == 0)
        places = np.where(listed, sheets, 0).astype(np.int8)
        scores: Ints = self.translation(items, marks)[np.arange(len(items)), places]
        for row, column in np.argwhere(~listed | (scores == IMPOSSIBLE))[:1]:
            cell = sheets[row, column].item()
            raise self._refusal(
                items[column], marks[column][int(cell)] if listed[row, column] else cell
            )
        return scores

    def _refusal(self, item: int, marks: object) -> InvalidInput:
        *lower, full = (f"{plain(each):g}" for each in sorted(self.marks[item]))
        shown = plain(marks) if isinstance(marks, Fraction) else marks
        return InvalidInput(
            f"Item '{self.names[item]}' cannot give the score {shown!r:.40}. "
            f"It gives {', '.join(lower)} or {full}."
        )

    def chances(self, above_zero: Floats) -> Floats:
        """Outcomes × points, from the chances of the scores above 0 (items × scores × points)."""
        zero = 1 - above_zero.sum(axis=1, keepdims=True)
        return np.concatenate([zero, above_zero], axis=1)[self.item, self.modelled]

    def marks_above_zero(self) -> Floats:
        """(Items + 1) × scores above 0: the marks of each that has a curve, and else 0."""
        marks = np.zeros((len(self.top), self.top.max()))
        for item, (own, top) in enumerate(zip(self.marks, self.top.tolist(), strict=False)):
            marks[item, :top] = 1 if own is RIGHT_OR_WRONG else own[1 : top + 1]
        return marks

    def table(self, by_outcome: Floats) -> Floats:
        """Outcomes × anything, under a first row of zeros for NO_ANSWER."""
        return np.vstack([np.zeros(by_outcome.shape[1]), by_outcome])


def number_outcomes(items: Sequence[ItemParameters]) -> ItemOutcomes:
    marks: list[tuple[Fraction, ...]] = []
    score_of, modelled = [], []
    for own in items:
        if own.marks is None:
            marks.append(RIGHT_OR_WRONG)
            score_of.append(_OWN_SCORES)
            modelled += [0, 1]
            continue
        usual, every = own.outcomes, (*own.outcomes, *map(exact, own.rare_marks))
        marks.append(every)
        score_of.append({each: score for score, each in enumerate(every)})
        modelled += [usual.index(min(usual, key=lambda own: abs(own - each))) for each in every]
    counts = np.array([len(own) for own in marks])
    row_of = np.full((len(items), counts.max() + 1), IMPOSSIBLE)
    row_of[np.arange(counts.max() + 1) < counts[:, None]] = np.arange(1, counts.sum() + 1)
    row_of[:, NOT_GIVEN] = NO_ANSWER
    return ItemOutcomes(
        names=tuple(own.item for own in items),
        marks=tuple(marks),
        score_of=tuple(score_of),
        top=np.array([*(len(own.marks or (0, 1)) - 1 for own in items), 0]),
        item=np.arange(len(items)).repeat(counts),
        modelled=np.array(modelled),
        row_of=row_of,
    )
