"""Sheets that were answered implausibly quickly.

A sheet's pace is its mean log time, net of what each item usually takes. It is flagged if its pace
is far from the others', or if many of its right answers were, as when some of the keys are known.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, stdtr

from cutline.engine.analysis.screening.sitting import (
    FEWEST_PEOPLE,
    Sitting,
    grouped,
    robust_deviation,
)
from cutline.engine.arrays import Flags, Floats

FEWEST_TIMED = 5  # answers on a sheet, and to an item
DEVIATIONS = 3.0
# A quick group widens the standard deviation and hides behind it, so there is a second line in
# robust deviations. It meets the first for the heaviest honest tails allowed for: Student's t(3).
ROBUST_DEVIATIONS = 4.5
SET_ASIDE_FROM = 2.5  # robust deviations, beyond which a pace does not count as usual
QUICK_FROM = 2.0  # robust deviations: no flag, but it adds weight to similar answers
# However alike a cohort is, the two lines lie at least at these shares of the usual time.
MOST_TIME, MOST_TIME_ROBUST = 0.75, 0.4
LEAST_DEVIATION = 0.1
LONGEST_PAUSE = np.log(10)  # a break counts as ten times the usual time at most
FEWEST_BURSTS, BURST_SHARE = 5, 1 / 3  # of the right answers


@dataclass(frozen=True)
class Fast:
    sheet: int
    timed: int
    right: int  # of those
    time_share: float  # of the usual time
    seconds: float  # its median answer
    usual_seconds: float  # the median of the same items' usual times
    bursts: int  # right answers in under `burst_share` of the usual time; 0 if its pace is flagged
    burst_share: float


@dataclass(frozen=True)
class Speeds:
    screened: Flags  # by sheet
    quick: Flags
    fast: list[Fast]

    def by_chance(self) -> tuple[float, float]:
        """The flags expected of honest people: with bell-shaped speeds, and with heavy tails."""
        sheets = int(self.screened.sum())
        if not sheets:
            return 0.0, 0.0
        # The median distance is 37% as efficient as the standard deviation, as if it had that
        # share of the sheets. Heavy tails' figure is `benchmarks.screening`'s highest, rounded up.
        robust = float(stdtr(0.37 * sheets, -ROBUST_DEVIATIONS))
        return sheets * (float(ndtr(-DEVIATIONS)) + robust), sheets * 0.015


def speeds(sitting: Sitting) -> Speeds:
    known = sitting.seconds > 0
    known &= np.bincount(sitting.item, known)[sitting.item] >= FEWEST_TIMED
    timed = np.bincount(sitting.sheet[known], minlength=sitting.size)
    screened = timed >= FEWEST_TIMED
    nobody = np.zeros(sitting.size, bool)
    if sitting.people_among(screened) < FEWEST_PEOPLE:
        return Speeds(nobody, nobody, [])
    # Those with extra time are screened, but say nothing of what is usual.
    peers = screened & ~sitting.extra_time
    peers = peers if sitting.people_among(peers) >= FEWEST_PEOPLE else screened
    known &= screened[sitting.sheet]
    timed = np.maximum(timed, 1)
    net, pace = _net_times(sitting, known)
    sheet = sitting.sheet[known]

    # A pace from a few answers is less sure, and must be further out.
    within = robust_deviation(net - pace[sheet])
    noise = within**2 / timed
    between = max(robust_deviation(pace[peers]) ** 2 - noise[peers].mean(), LEAST_DEVIATION**2)
    unsure = np.sqrt((between + noise) / (between + np.median(noise[peers])))
    centre, deviation = _usual(pace[peers])
    net, pace = net - centre, pace - centre
    score = pace / unsure
    line = max(
        min(score[peers].mean() - DEVIATIONS * score[peers].std(ddof=1), np.log(MOST_TIME)),
        min(-ROBUST_DEVIATIONS * deviation, np.log(MOST_TIME_ROBUST)),
    )
    by_pace = screened & (score < line)

    # Someone whose even pace is just inside the line has too few answers this far beyond it.
    burst_line = min(line, np.log(0.5)) - within
    is_right = sitting.share[known] >= 1
    right = np.bincount(sheet[is_right], minlength=sitting.size)
    bursts = np.bincount(sheet[is_right & (net < burst_line)], minlength=sitting.size)
    by_bursts = bursts >= np.maximum(FEWEST_BURSTS, BURST_SHARE * right)

    seconds, fast = sitting.seconds[known], []
    for each in np.flatnonzero(by_pace | by_bursts):
        own = slice(*np.searchsorted(sheet, np.array([each, each + 1], sheet.dtype)))
        found = Fast(
            sheet=int(each),
            timed=int(timed[each]),
            right=int(right[each]),
            time_share=float(np.exp(pace[each])),
            seconds=float(np.median(seconds[own])),
            usual_seconds=float(np.median(seconds[own] / np.exp(net[own]))),
            bursts=0 if by_pace[each] else int(bursts[each]),
            burst_share=float(np.exp(burst_line)),
        )
        fast.append(found)
    quick = screened & (score < min(-QUICK_FROM * deviation, np.log(MOST_TIME)))
    return Speeds(screened, quick | by_bursts, fast)


def _net_times(sitting: Sitting, known: Flags) -> tuple[Floats, Floats]:
    """Each known log time less its item's, and each sheet's mean of those.

    They are fitted in turn, or an item that only quick people met would pass for a quick item.
    """
    sheet, item = sitting.sheet[known], sitting.item[known]
    logs = np.log(sitting.seconds[known], dtype=float)
    timed = np.maximum(np.bincount(sheet, minlength=sitting.size), 1)
    by_item, pace = grouped(item), np.zeros(sitting.size)
    for _ in range(4):
        own = logs - pace[sheet]
        usual = np.array([np.median(own[each]) if len(each) else 0.0 for each in by_item])
        net = logs - usual[item]
        pace = np.bincount(sheet, np.minimum(net, LONGEST_PAUSE), sitting.size) / timed
    return net, pace


def _usual(paces: Floats) -> tuple[float, float]:
    """The median and robust deviation, once the quickest are set aside."""
    kept = paces
    for _ in range(4):
        centre, deviation = float(np.median(kept)), max(robust_deviation(kept), LEAST_DEVIATION)
        kept = paces[paces > centre - SET_ASIDE_FROM * deviation]
    return centre, deviation
