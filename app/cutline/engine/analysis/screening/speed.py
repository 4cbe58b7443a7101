"""Sheets that were answered implausibly quickly.

A sheet's pace is its mean log time, net of what each item usually takes. It is flagged if its pace
is far from the others', or if it has many bursts: right answers far quicker than both the item's
usual time and its own wrong answers, as when some of the keys are known.
"""

from dataclasses import dataclass

import numpy as np

from cutline.engine.analysis.screening.sitting import (
    FEWEST_PEOPLE,
    Sitting,
    grouped,
    median,
    robust_deviation,
)
from cutline.engine.arrays import Flags, Floats, Ints

FEWEST_TIMED = 5  # answers on a sheet, and to an item
DEVIATIONS = 3.0
# A quick group widens the standard deviation and hides behind it, so there is a second line in
# robust deviations. It meets the first for the heaviest honest tails allowed for: Student's t(3).
ROBUST_DEVIATIONS = 4.5
SET_ASIDE_FROM = 2.5  # robust deviations, beyond which a pace does not count as usual
# However alike a cohort is, the two lines lie at least at these shares of the usual time.
MOST_TIME, MOST_TIME_ROBUST = 0.75, 0.4
LEAST_DEVIATION = 0.1
LONGEST_PAUSE = np.log(10)  # a break counts as ten times the usual time at most
SLOWER_SHARE = 0.6  # of the sheets say what items take, so that a quick group does not
BURST_DEVIATIONS, MOST_BURST_TIME = 2.0, 0.5
FEWEST_BURSTS, BURST_SHARE = 5, 1 / 3  # of the right answers
BURSTS_RIGHT = 0.8  # of all such quick answers: someone who is out of time gets theirs wrong
# The shares of honest sheets that are flagged in simulation (see `benchmarks.screening`).
BY_CHANCE, BY_CHANCE_HEAVY_TAILS = 0.002, 0.015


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
    fast: list[Fast]


def speeds(sitting: Sitting) -> Speeds:
    known = sitting.seconds > 0
    known &= np.bincount(sitting.item, known)[sitting.item] >= FEWEST_TIMED
    timed = np.bincount(sitting.sheet[known], minlength=sitting.size)
    screened = timed >= FEWEST_TIMED
    if sitting.people_among(screened) < FEWEST_PEOPLE:
        return Speeds(np.zeros(sitting.size, bool), [])
    # Those with extra time are screened, but say nothing of what is usual.
    peers = screened & ~sitting.extra_time
    peers = peers if sitting.people_among(peers) >= FEWEST_PEOPLE else screened
    known &= screened[sitting.sheet]
    timed = np.maximum(timed, 1)
    net, pace = _net_times(sitting, known)
    sheet = sitting.sheet[known]

    # A pace from a few answers is less sure, and must be further out.
    within = robust_deviation((net - pace[sheet])[_slower(pace, screened)[sheet]])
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

    is_right = sitting.share[known] >= 1
    right = np.bincount(sheet[is_right], minlength=sitting.size)
    bursts, burst_line = _bursts(sheet, net, is_right, within, sitting.size)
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
            burst_share=float(np.exp(burst_line[each])),
        )
        fast.append(found)
    return Speeds(screened, fast)


def _bursts(
    sheet: Ints, net: Floats, is_right: Flags, within: float, size: int
) -> tuple[Ints, Floats]:
    """Each sheet's bursts, and the net time under which an answer of its own is one.

    Nobody had the key to an answer that they got wrong, so those show their own pace. The usual
    pace counts as one more of them, and the line allows for a standard error of their mean.
    """
    wrong = np.bincount(sheet[~is_right], minlength=size) + 1
    own = np.bincount(sheet[~is_right], np.minimum(net[~is_right], LONGEST_PAUSE), size) / wrong
    # Wrong answers are slower for everyone, so a slow pace on them earns no easier line.
    line = np.minimum(own, 0) - within * (BURST_DEVIATIONS + 1 / np.sqrt(wrong))
    line = np.minimum(line, np.log(MOST_BURST_TIME))
    under = net < line[sheet]
    bursts = np.bincount(sheet[under & is_right], minlength=size)
    return bursts * (bursts >= BURSTS_RIGHT * np.bincount(sheet[under], minlength=size)), line


def _net_times(sitting: Sitting, known: Flags) -> tuple[Floats, Floats]:
    """Each known log time less its item's, and each sheet's mean of those.

    They are fitted in turn, or an item that only quick people met would pass for a quick item.
    """
    sheet, item = sitting.sheet[known], sitting.item[known]
    logs = np.log(sitting.seconds[known], dtype=float)
    timed = np.bincount(sheet, minlength=sitting.size)
    by_item, pace = grouped(item), np.zeros(sitting.size)
    usual = np.zeros(len(by_item))
    for _ in range(4):
        own, slower = logs - pace[sheet], _slower(pace, timed > 0)[sheet]
        for number, entries in enumerate(by_item):
            if len(entries):
                trusted = entries[slower[entries]]
                usual[number] = median(own[trusted if len(trusted) > 2 else entries])
        net = logs - usual[item]
        totals = np.bincount(sheet, np.minimum(net, LONGEST_PAUSE), sitting.size)
        pace = totals / np.maximum(timed, 1)
    return net, pace


def _slower(pace: Floats, among: Flags) -> Flags:
    slower: Flags = pace >= np.quantile(pace[among], 1 - SLOWER_SHARE)
    return slower


def _usual(paces: Floats) -> tuple[float, float]:
    """The median and robust deviation, once the quickest are set aside."""
    kept = paces
    for _ in range(4):
        centre, deviation = float(np.median(kept)), max(robust_deviation(kept), LEAST_DEVIATION)
        kept = paces[paces > centre - SET_ASIDE_FROM * deviation]
    return centre, deviation
