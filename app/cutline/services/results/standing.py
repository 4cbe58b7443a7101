"""What an attempt's answers support, whether or not its rule has decided."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Connection

from cutline.engine import classify
from cutline.services.attempts import progress
from cutline.services.attempts.model import Attempt, Outcome, Step
from cutline.services.attempts.sequencing import (
    End,
    Evidence,
    adaptive_outcome,
    fixed_outcome,
    next_move,
)
from cutline.services.exams.blueprint import Fixed
from cutline.services.exams.versions import Version

SETTLED = "settled"  # a person chose the level
CUT_SHORT = "cut_short"  # with an item dropped, the rule would have asked more


@dataclass(frozen=True)
class Standing:
    decided: bool
    # If undecided, a fixed exam counts unanswered items wrong, and an adaptive one gives the best
    # decision on the answers that it has. None for a pilot without cut scores.
    outcome: Outcome | None
    step_count: int


def standing(conn: Connection, attempt: Attempt, steps: Sequence[Step]) -> Standing:
    return judged(
        attempt, attempt.version, progress.evidence(conn, attempt.version, answered(steps)), steps
    )


def judged(
    attempt: Attempt, version: Version, evidence: Evidence, steps: Sequence[Step]
) -> Standing:
    move = next_move(version, attempt.seed, attempt.avoid, evidence)
    outcome = move.outcome if isinstance(move, End) else _undecided(version, evidence)
    return Standing(isinstance(move, End), outcome, len(answered(steps)))


def answered(steps: Sequence[Step]) -> list[Step]:
    return [step for step in steps if step.answered_at]


def settled_at(outcome: Outcome, level: str) -> Outcome:
    confidence = outcome.probabilities[level] if outcome.probabilities else None
    close_call = confidence is not None and confidence <= 0.5
    return outcome.model_copy(
        update={
            "level": level,
            "confidence": confidence,
            "close_call": close_call,
            "reason": SETTLED,
        }
    )


def _undecided(version: Version, evidence: Evidence) -> Outcome | None:
    form = version.blueprint.form
    if isinstance(form, Fixed):
        return fixed_outcome(version, sum(evidence.marks.values()), form.length, CUT_SHORT)
    assert version.procedure is not None
    marks = {name: right for name, right in evidence.marks.items() if name not in form.dropped}
    return adaptive_outcome(form, classify(version.procedure, marks), evidence, CUT_SHORT)
