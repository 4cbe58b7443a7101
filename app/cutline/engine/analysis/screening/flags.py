"""A sitting's flags, with their evidence in plain words."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from cutline.engine.analysis.screening import similar, speed
from cutline.engine.analysis.screening.similar import Similar
from cutline.engine.analysis.screening.sitting import FEWEST_PEOPLE, Sitting
from cutline.engine.analysis.screening.speed import Fast
from cutline.engine.arrays import Progress
from cutline.wording import counted

Kind = Literal["similar_answers", "fast"]


@dataclass(frozen=True)
class Found:
    sheet: int
    kind: Kind
    why: str  # names nobody
    other: int | None = None  # the sheet that it is like


@dataclass(frozen=True)
class Screened:
    flags: list[Found]
    compared: int  # sheets whose answers were compared
    timed: int  # sheets whose speed was judged
    by_chance: float  # flags expected of honest people whose speeds follow a bell curve
    by_chance_at_most: float  # and of those whose speeds have heavy tails
    notes: list[str]  # what could not be screened, and what it needs


def screen(sitting: Sitting, progress: Progress | None = None) -> Screened:
    speeds, comparable = speed.speeds(sitting), similar.comparable(sitting)
    flags = [Found(each.sheet, "fast", _why_fast(each)) for each in speeds.fast]
    timed = int(speeds.screened.sum())
    usual, most = timed * speed.BY_CHANCE, timed * speed.BY_CHANCE_HEAVY_TAILS
    people, compared, notes = sitting.people_among(comparable), 0, []
    if people >= FEWEST_PEOPLE:
        compared = int(comparable.sum())
        for each in similar.similar_sheets(sitting, progress):
            flags.append(Found(each.sheet, "similar_answers", _why_similar(each), each.other))
        usual, most = usual + compared * similar.BY_CHANCE, most + compared * similar.FALSE_ALARM
    else:
        notes.append(
            f"Answers were not compared. That needs at least {FEWEST_PEOPLE} people who each "
            f"answered {similar.FEWEST_SHARED} or more questions that others answered too, and "
            f"this sitting has {people}."
        )
    if not timed:
        notes.append(
            f"Speed was not judged. That needs the times of at least {FEWEST_PEOPLE} people, each "
            f"on {speed.FEWEST_TIMED} or more questions that {speed.FEWEST_TIMED} people answered"
            f"{'' if np.any(sitting.seconds > 0) else ', and there are no times'}."
        )
    for done, what in ((compared, "answers to be compared"), (timed, "timed answers for a speed")):
        if 0 < done < sitting.size:
            notes.append(f"{counted(sitting.size - done, 'attempt')} had too few {what}.")
    flags.sort(key=lambda each: (each.sheet, each.kind))
    return Screened(flags, compared, timed, usual, most, notes)


def chance_in_words(usual: float, most: float) -> str:
    def amount(flags: float) -> str:
        if flags < 0.6:
            return f"one flag in {round(1 / flags)} such sittings"
        return "one flag" if flags < 1.5 else f"{flags:,.0f} flags"

    if not usual:
        return "Nobody could be screened, so the lack of flags says nothing."
    words = f"If everyone were honest, chance alone would give about {amount(usual)}"
    if amount(most) == amount(usual):
        return f"{words}, or fewer."
    widely = "where people differ widely in speed or in what they studied"
    return f"{words}, or up to {amount(most)} {widely}."


def _why_similar(pair: Similar) -> str:
    return (
        f"Of the {pair.shared} questions that both answered, {pair.same} have the same answer, and "
        f"{pair.same_wrong} of those are not fully right. Two people of their abilities would have "
        f"about {pair.expected:.0f} the same."
    )


def _why_fast(fast: Fast) -> str:
    if fast.bursts:
        return (
            f"Gave {fast.bursts} of their {fast.right} right answers in under "
            f"{_percent(fast.burst_share)} of the time that those questions usually take. Over all "
            f"{fast.timed} timed answers they took {_percent(fast.time_share)} of the usual time."
        )
    return (
        f"Took {_percent(fast.time_share)} of the usual time: typically {_seconds(fast.seconds)} a "
        f"question, where others take {_seconds(fast.usual_seconds)} on the same questions. "
        f"{fast.right} of these {fast.timed} answers were right."
    )


def _percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.01 else "less than 1%"


def _seconds(seconds: float) -> str:
    return f"{seconds:,.0f} seconds" if seconds >= 9.5 else f"{seconds:.1f} seconds"
