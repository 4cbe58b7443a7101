"""The watch's statistics as findings, in plain words."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property

import numpy as np

from cutline.engine.analysis.watch.comparing import Cohort, Watched, over_cap
from cutline.engine.arrays import Floats
from cutline.services.exams.exams import Exam
from cutline.services.monitoring.watch.findings import (
    ChangedItem,
    CohortFinding,
    InPeriod,
    OverCap,
    Period,
)
from cutline.services.monitoring.watch.reading import Timed
from cutline.wording import counted, listed

FEWEST_IN_A_PERIOD = 5
MOST_DAYS, MOST_WEEKS = 21, 26


@dataclass(frozen=True)
class Evidence:
    watched: Watched
    days: Sequence[date]  # on which each attempt closed
    seconds: Floats
    seconds_before: Floats

    @cached_property
    def period(self) -> Period:
        span = (self.days[-1] - self.days[0]).days
        return "day" if span <= MOST_DAYS else "week" if span <= 7 * MOST_WEEKS else "month"

    @cached_property
    def _periods(self) -> dict[date, list[int]]:
        rows: dict[date, list[int]] = {}
        for row, day in enumerate(self.days):
            into = {"day": 0, "week": day.weekday(), "month": day.day - 1}[self.period]
            rows.setdefault(day - timedelta(days=into), []).append(row)
        return rows

    def item(self, column: int, name: str, marking_id: str) -> ChangedItem:
        watched = self.watched
        easier, quicker = column in watched.easier_since, column in watched.quicker_since
        first = (watched.easier_since if easier else watched.quicker_since)[column]
        whole = self._in(column, self.days[first], list(range(first, len(self.days))))
        ratio = float(watched.time_ratio[column])
        reasons = {
            f"It earned {whole.share_right:.0%} of its marks in "
            f"{counted(whole.answers, 'answer')}, where "
            f"people this able should earn {whole.expected:.0%}.": easier,
            f"It takes {1 - ratio:.0%} less time than it did, for equally quick people.": quicker,
        }
        periods = (
            self._in(column, start, rows)
            for start, rows in self._periods.items()
            if np.isfinite(watched.earned[rows, column]).sum() >= FEWEST_IN_A_PERIOD
        )
        return ChangedItem(
            item=name,
            marking_id=marking_id,
            easier=easier,
            quicker=quicker,
            why=" ".join(reason for reason, holds in reasons.items() if holds),
            since=whole.start,
            answers=whole.answers,
            share_right=whole.share_right,
            expected=whole.expected,
            time_ratio=ratio if watched.timed[column] else None,
            seconds_before=_median(self.seconds_before[:, column]),
            periods=list(periods),
        )

    def _in(self, column: int, start: date, rows: list[int]) -> InPeriod:
        earned = self.watched.earned[rows, column]
        return InPeriod(
            start=start,
            answers=int(np.isfinite(earned).sum()),
            share_right=float(np.nanmean(earned)),
            expected=float(np.nanmean(self.watched.expected[rows, column])),
            seconds=_median(self.seconds[rows, column]),
        )


def cohort(found: Cohort) -> CohortFinding:
    ways = {
        f"{'stronger' if found.mean > 0 else 'weaker'} than the pilot, by "
        f"{abs(found.mean):.1f} standard deviations": found.mean_differs,
        f"{'more varied' if found.spread > 1 else 'more alike'} than the pilot, with "
        f"{found.spread:.1f} times its spread": found.spread_differs,
    }
    how = ", and ".join(way for way, holds in ways.items() if holds)
    where = f" on {found.dimension}" if found.dimension else ""
    warning = (
        f"Recent candidates are {how}{where}. An adaptive exam's stated accuracy is for people "
        "like the pilot, so consider calibrating again."
    )
    if found.mean_differs and found.mean > 0:
        warning += " A leak of most of the bank would look the same."
    return CohortFinding(
        dimension=found.dimension,
        mean=found.mean,
        spread=found.spread,
        warning=warning if how else None,
    )


def exposure(exam: Exam, found: Sequence[Timed]) -> OverCap | None:
    cap = exam.design.selection.max_exposure if exam.design else None
    own = [each for each in found if each.sheet.attempt.version_id == exam.version_id]
    times = Counter(name for each in own for name in each.shown).most_common()
    if not (cap and times):
        return None
    over = over_cap(np.array([count for _, count in times]), len(own), cap)
    shown = {name: count / len(own) for (name, count), so in zip(times, over, strict=True) if so}
    if not shown:
        return None
    warning = (
        f"In “{exam.title}”, {counted(len(shown), 'question is', 'questions are')} shown to more "
        f"than the cap of {cap:.0%} of candidates, up to {max(shown.values()):.0%}: "
        f"{listed(list(shown), 5)}. Add questions, or calibrate again and publish a new version."
    )
    return OverCap(
        exam_id=exam.id,
        version_id=exam.version_id,
        attempts=len(own),
        cap=cap,
        shown=shown,
        warning=warning,
    )


def _median(seconds: Floats) -> float | None:
    known = seconds[np.isfinite(seconds)]
    return float(np.median(known)) if len(known) >= FEWEST_IN_A_PERIOD else None
