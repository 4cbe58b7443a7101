"""One live attempt, rebuilt from its stored answers at every step."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from cutline.engine.arrays import Flags
from cutline.engine.procedure import Procedure
from cutline.engine.responses import NOT_GIVEN
from cutline.engine.selection.constraints import RELAXABLE
from cutline.engine.stepping import start, step, update
from cutline.engine.stopping.reasons import REASONS
from cutline.engine.verdicts import Verdict, numbered_answers, verdicts
from cutline.marks import Marks


@dataclass(frozen=True, slots=True)
class Turn:
    items: tuple[str, ...] = ()  # the next testlet, in the file's order; empty at the end
    relaxed: tuple[str, ...] = ()  # the constraints that it had to break
    reason: str | None = None  # why the attempt ends
    verdict: Verdict | None = None


def advance(
    procedure: Procedure,
    seed: int,
    steps: Sequence[Mapping[str, Marks]],
    avoid: Collection[str] = (),
    dropped: Collection[str] = (),
) -> Turn:
    """What follows these answered steps: the next testlet, or a verdict.

    Items to `avoid` are given only when nothing else is left. `dropped` items are never given,
    and answers to them count for nothing.
    """
    state = start(
        procedure,
        np.array([seed], dtype=np.uint64),
        available=~_flags(procedure, dropped) if dropped else None,
        seen=_flags(procedure, avoid) if avoid else None,
    )
    if steps:
        answers = {name: marks for answered in steps for name, marks in answered.items()}
        items, scores = numbered_answers(procedure, answers)
        if dropped:
            scores[0, [name in dropped for name in answers]] = NOT_GIVEN
        update(procedure, state, items, scores, len(steps))
    move = step(procedure, state)
    if reason := REASONS[move.reasons[0]]:
        return Turn(reason=reason, verdict=verdicts(procedure, state, move.belief)[0])
    testlet, key = move.testlets[0], int(move.keys[0])
    members = procedure.testlets.members[testlet, : procedure.testlets.sizes[testlet]].tolist()
    return Turn(
        items=tuple(name for item in members if (name := procedure.items[item]) not in dropped),
        relaxed=tuple(name for name, bit in RELAXABLE.items() if not key & bit),
    )


def _flags(procedure: Procedure, names: Collection[str]) -> Flags:
    """Names from other versions of the exam may be unknown here; they are passed over."""
    flags = np.zeros((1, len(procedure.items)), bool)
    flags[0, [procedure.numbers[name] for name in names if name in procedure.numbers]] = True
    return flags
