"""Attempts rebuilt from their stored answers: a live one at every step, or many at once."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cutline.engine.arrays import Flags, Ints
from cutline.engine.procedure import Procedure
from cutline.engine.responses import NOT_GIVEN
from cutline.engine.selection.constraints import RELAXABLE
from cutline.engine.stepping import Move, start, step, update
from cutline.engine.stopping.reasons import REASONS
from cutline.engine.verdicts import Verdict, in_batches, verdicts
from cutline.marks import Marks, by_item


@dataclass(frozen=True, slots=True)
class Turn:
    items: tuple[str, ...] = ()  # the next testlet, in the file's order; empty at the end
    relaxed: tuple[str, ...] = ()  # the constraints that it had to break
    reason: str | None = None  # why the attempt ends
    verdict: Verdict | None = None


class SoFar(NamedTuple):
    """One attempt, as `advance` takes it."""

    seed: int
    answers: Mapping[str, Marks]
    steps: int
    avoid: Collection[str] = ()
    dropped: Collection[str] = ()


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
    return advance_all(procedure, [SoFar(seed, by_item(steps), len(steps), avoid, dropped)])[0]


def advance_all(procedure: Procedure, attempts: Sequence[SoFar]) -> list[Turn]:
    def batch(places: Sequence[int], items: Ints, scores: Ints) -> list[Turn]:
        return _turns(procedure, [attempts[place] for place in places], items, scores)

    return in_batches(procedure, [each.answers for each in attempts], batch)


def _turns(procedure: Procedure, attempts: list[SoFar], items: Ints, scores: Ints) -> list[Turn]:
    seeds, _, steps, avoid, dropped = zip(*attempts, strict=True)
    available = None
    if any(dropped):
        available = ~_flags(procedure, dropped)
        scores[~available[np.arange(len(items))[:, None], items]] = NOT_GIVEN
    seen = _flags(procedure, avoid) if any(avoid) else None
    state = start(procedure, np.array(seeds, dtype=np.uint64), available, seen)
    if items.size:
        update(procedure, state, items, scores, np.array(steps) if len(steps) > 1 else steps[0])
    move = step(procedure, state)
    reasons = [REASONS[reason] for reason in move.reasons.tolist()]
    found: Iterator[Verdict] = iter(())
    if any(reasons):
        ended = np.flatnonzero(move.reasons)
        belief = move.belief if all(reasons) else move.belief.of(ended)
        found = iter(verdicts(procedure, state.of(ended), belief))
    return [
        Turn(reason=reason, verdict=next(found))
        if reason
        else _going_on(procedure, move, row, dropped[row])
        for row, reason in enumerate(reasons)
    ]


def _going_on(procedure: Procedure, move: Move, row: int, dropped: Collection[str]) -> Turn:
    testlet, key = move.testlets.item(row), move.keys.item(row)
    members = procedure.testlets.members[testlet, : procedure.testlets.sizes[testlet]].tolist()
    return Turn(
        items=tuple(name for item in members if (name := procedure.items[item]) not in dropped),
        relaxed=tuple(name for name, bit in RELAXABLE.items() if not key & bit),
    )


def _flags(procedure: Procedure, each_ones: Sequence[Collection[str]]) -> Flags:
    """Names from other versions of the exam may be unknown here; they are passed over."""
    numbers, width = procedure.numbers, len(procedure.items)
    flags = np.zeros((len(each_ones), width), bool)
    named = enumerate(each_ones)
    flags.put([row * width + numbers[n] for row, own in named for n in own if n in numbers], True)
    return flags
