"""Compare a cohort's answers and times with a calibration."""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import bdtrc

from cutline.engine.analysis.watch.drift import FEWEST_ANSWERS, Mask, discoveries, easier_items
from cutline.engine.analysis.watch.pace import quicker_items
from cutline.engine.arrays import Floats, Ints
from cutline.engine.calibration.posterior import Sheets, moments
from cutline.engine.calibration.views import Curves, curves_of
from cutline.engine.model.calibration import Calibration, ItemParameters
from cutline.engine.responses import Responses

FALSE_SHARE = 0.05  # of the flags for being easier
FALSE_SHARE_QUICKER = 0.01
FEWEST_PEOPLE = 30
LATEST = (300, 1200)  # a new leak would be lost among all the attempts before it
ASSUMED_PILOT = 200  # where imported parameters do not say
LEAST_GAIN = 0.02  # in the share of the marks
MOST_TIME = 0.8  # of what it took before
OVER_CAP_BY = 0.03  # publishing fits the cap by simulation, to about this
UNLIKE_MEAN, UNLIKE_SPREAD = 0.5, 1.5  # in the pilot's standard deviations


@dataclass(frozen=True)
class Cohort:
    """On the pilot's scale, whose mean is 0 and standard deviation 1."""

    dimension: str | None
    mean: float
    spread: float
    mean_differs: bool
    spread_differs: bool


@dataclass(frozen=True)
class Watched:
    """By item of the responses. A `since` is the first row of the attempts that gave the flag."""

    earned: Floats  # examinees × items: shares of the marks, and NaN where not given
    expected: Floats
    tested: Mask
    timed: Mask
    easier_since: dict[int, int]
    quicker_since: dict[int, int]
    time_ratio: Floats
    cohorts: list[Cohort]


def watch(
    calibration: Calibration, responses: Responses, times: tuple[Floats, Floats] | None = None
) -> Watched:
    """The rows are oldest first, and every item is calibrated.

    `times` has the seconds of earlier attempts to compare with, and those of the latest rows.
    """
    people, count = responses.scores.shape
    earned, expected = np.full((2, people, count), np.nan)
    starts = _starts(people)
    p_values, cohorts = np.ones((len(starts), count)), []
    for dimension, (columns, items) in _by_dimension(calibration, responses).items():
        part, curves = responses.with_items([i.item for i in items]), curves_of(calibration, items)
        pilot = np.array([ASSUMED_PILOT if i.answers is None else i.answers for i in items], float)
        for window, start in enumerate(starts):
            sheets = Sheets(part.scores[start:], part.marks, curves.steps)
            drift = easier_items(sheets, curves, pilot, has_slopes=calibration.method != "rasch")
            gain = ((sheets.share - drift.expected) * sheets.asked).sum(axis=0)
            matters = gain >= LEAST_GAIN * sheets.asked.sum(axis=0)
            p_values[window, columns] = np.where(matters, drift.p_values, 1.0)
            if not start:
                earned[:, columns] = np.where(sheets.asked, sheets.share, np.nan)
                expected[:, columns] = np.where(sheets.asked, drift.expected, np.nan)
        # Levels from labels had no pilot, and so no cohort can be unlike it.
        piloted = 0 if calibration.method == "labelled" else pilot.max()
        cohorts.append(_cohort(dimension, curves, drift.ability, len(sheets.asked), piloted))
    tested = (~np.isnan(earned)).sum(axis=0) >= FEWEST_ANSWERS
    easier = _flagged(p_values, tested, FALSE_SHARE, starts)
    untimed = np.zeros(count, bool)
    found = Watched(earned, expected, tested, untimed, easier, {}, np.ones(count), cohorts)
    return _with_pace(found, *times) if times else found


def _starts(people: int) -> list[int]:
    return [0, *(people - size for size in reversed(LATEST) if people >= 1.5 * size)]


def _by_dimension(
    calibration: Calibration, responses: Responses
) -> dict[str | None, tuple[list[int], list[ItemParameters]]]:
    by_name = {item.item: item for item in calibration.items}
    found: dict[str | None, tuple[list[int], list[ItemParameters]]] = defaultdict(lambda: ([], []))
    for column, name in enumerate(responses.items):
        item = by_name[name]
        columns, items = found[item.dimension if len(calibration.dimensions) > 1 else None]
        columns.append(column)
        items.append(item)
    return found


def _flagged(
    p_values: Floats, tested: Mask, false_share: float, starts: list[int]
) -> dict[int, int]:
    """`p_values` is windows × items, and each window counts as one more try."""
    columns = np.flatnonzero(tested)
    found = columns[discoveries(len(starts) * p_values.min(axis=0)[columns], false_share)]
    return {int(column): starts[p_values[:, column].argmin()] for column in found}


def _with_pace(found: Watched, before: Floats, now: Floats) -> Watched:
    starts, skipped = _starts(len(now)), len(found.earned) - len(now)
    paces = [quicker_items(before, now[start:]) for start in starts]
    p_values = np.array([np.where(each.ratio <= MOST_TIME, each.p_values, 1.0) for each in paces])
    p_values, timed = np.nan_to_num(p_values, nan=1.0), ~np.isnan(paces[0].p_values)
    quicker = _flagged(p_values, timed, FALSE_SHARE_QUICKER, [skipped + each for each in starts])
    ratio = np.choose(p_values.argmin(axis=0), [each.ratio for each in paces])
    return replace(found, timed=timed, quicker_since=quicker, time_ratio=ratio)


def _cohort(
    dimension: str | None, curves: Curves, shares: Floats, people: int, pilot: float
) -> Cohort:
    """A difference must be large, and three standard errors beyond what two samples would show."""
    (usual, unit), (mean, sd) = (moments(curves.ability, each) for each in (curves.prior, shares))
    shift, spread = (mean - usual) / unit, max(sd / unit, 1e-3)
    # Doubled, as a short test measures each person roughly.
    error = float(np.sqrt(2 / people + 1 / max(pilot, 1)))
    return Cohort(
        dimension,
        shift,
        spread,
        abs(shift) >= max(UNLIKE_MEAN, 3 * error),
        bool(abs(np.log(spread)) >= max(np.log(UNLIKE_SPREAD), 3 * error)),
    )


def over_cap(shown: Ints, attempts: int, cap: float) -> Mask:
    """The items that are shown more often than chance explains, and by enough to matter."""
    by_chance = bdtrc(shown - 1, attempts, cap)
    over: Mask = (by_chance * len(shown) < FALSE_SHARE) & (shown > (cap + OVER_CAP_BY) * attempts)
    return over & (attempts >= FEWEST_PEOPLE)
