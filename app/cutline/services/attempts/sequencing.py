"""What comes next in an attempt, as a pure function of its version, seed and marks."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from cutline.engine import Verdict, advance
from cutline.services.attempts.model import Outcome
from cutline.services.exams.blueprint import Adaptive, Fixed, Testlet
from cutline.services.exams.versions import Version

Marks = Mapping[str, bool]


@dataclass(frozen=True)
class Evidence:
    scored: Sequence[Marks]  # one for each answered step
    trials: Sequence[str] = ()  # the trial items given

    @property
    def marks(self) -> dict[str, bool]:
        return {name: right for step in self.scored for name, right in step.items()}


@dataclass(frozen=True)
class Ask:
    items: tuple[str, ...]
    trial: bool = False
    relaxed: tuple[str, ...] = ()


@dataclass(frozen=True)
class End:
    reason: str
    outcome: Outcome | None  # None for a pilot without cut scores


def next_move(version: Version, seed: int, avoid: Sequence[str], evidence: Evidence) -> Ask | End:
    form = version.blueprint.form
    if isinstance(form, Fixed):
        marks = evidence.marks
        return _next_fixed(form, seed, avoid, marks) or End(
            "completed", fixed_outcome(version, sum(marks.values()), len(marks), "completed")
        )

    assert version.procedure is not None
    barred = (*form.dropped, *evidence.trials, *_enemies_of_trials(form, evidence))
    turn = advance(version.procedure, seed, evidence.scored, avoid, barred)
    if turn.items:
        trial = _due_trial(version, form, seed, evidence)
        return Ask(trial.items, trial=True) if trial else Ask(turn.items, relaxed=turn.relaxed)
    assert turn.verdict is not None and turn.reason is not None
    return End(turn.reason, adaptive_outcome(form, turn.verdict, evidence, turn.reason))


def fixed_outcome(version: Version, score: int, out_of: int, reason: str) -> Outcome | None:
    form = version.blueprint.form
    assert isinstance(form, Fixed)
    if not form.totals:
        return None
    # A drawn subset can fall short of the length, when no testlet fits: judge it in proportion.
    reached = sum(score * form.length >= total * out_of for total in form.totals)
    level = version.blueprint.levels[reached]
    return Outcome(level=level, reason=reason, score=score, out_of=out_of)


def adaptive_outcome(form: Adaptive, verdict: Verdict, evidence: Evidence, reason: str) -> Outcome:
    marks = [right for name, right in evidence.marks.items() if name not in form.dropped]
    return Outcome(
        **verdict.model_dump(),
        reason=reason,
        score=sum(marks),
        out_of=len(marks),
        provisional=bool(form.calibration.provisional),
    )


def _next_fixed(form: Fixed, seed: int, avoid: Sequence[str], marks: Marks) -> Ask | None:
    if not form.drawn:
        return next((Ask(t.items) for t in form.testlets if t.items[0] not in marks), None)
    seen_before, fallback = set(avoid), None
    for testlet in _fitting(form.testlets, seed, set(marks), form.length - len(marks)):
        if seen_before.isdisjoint(testlet.items):
            return Ask(testlet.items)
        fallback = fallback or Ask(testlet.items, relaxed=("retake",))
    return fallback


def _due_trial(version: Version, form: Adaptive, seed: int, evidence: Evidence) -> Testlet | None:
    if not form.trials:
        return None
    marks = evidence.marks
    # The seed shifts the schedule, so that nobody can tell a trial item by its place.
    due = int(form.trial_rate * len(marks) + seed % 1000 / 1000)
    if len(evidence.trials) >= due:
        return None
    room = version.blueprint.max_trials - len(evidence.trials)
    return next(iter(_fitting(form.trials, seed, {*marks, *evidence.trials}, room)), None)


def _fitting(
    testlets: Sequence[Testlet], seed: int, given: set[str], room: int
) -> Iterable[Testlet]:
    """The testlets that may still be given, in this attempt's random order."""
    for index in np.random.default_rng(seed).permutation(len(testlets)) if room else ():
        testlet = testlets[index]
        if len(testlet.items) <= room and given.isdisjoint(testlet.items + testlet.enemies):
            yield testlet


def _enemies_of_trials(form: Adaptive, evidence: Evidence) -> list[str]:
    if not evidence.trials:
        return []
    return [e for trial in form.trials if trial.items[0] in evidence.trials for e in trial.enemies]
