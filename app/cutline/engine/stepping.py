"""The centre of the engine. The server runs these on one attempt, the simulator on thousands."""

from typing import NamedTuple

import numpy as np

from cutline.engine.arrays import Flags, Ints, Keys, Seeds, largest, rows_where
from cutline.engine.model.posterior import Belief
from cutline.engine.procedure import Procedure
from cutline.engine.responses import NOT_GIVEN
from cutline.engine.selection.sort_keys import OPEN
from cutline.engine.state import State
from cutline.engine.stopping.reasons import BANK_EXHAUSTED, GO_ON, MAX_ITEMS


class Move(NamedTuple):
    reasons: Ints  # indices into REASONS
    testlets: Ints  # the next one, for those who go on
    keys: Keys  # and the constraints that it meets
    belief: Belief


def start(
    procedure: Procedure, seeds: Seeds, available: Flags | None = None, seen: Flags | None = None
) -> State:
    """Attempts with no answers yet. `available` and `seen` are examinees × items."""
    constraints, model, count = procedure.constraints, procedure.model, len(seeds)
    return State(
        seeds=seeds,
        evidence=np.zeros((count, model.evidence.shape[1])),
        counts=np.zeros((count, constraints.counts.shape[1])),
        met=constraints.met_at_start(seeds, available, seen),
        scores=np.full((count, len(procedure.items)), NOT_GIVEN, np.int8)
        if model.needs_scores
        else None,
    )


def update(
    procedure: Procedure, state: State, items: Ints, scores: Ints, steps: int | Ints = 1
) -> None:
    """Add answers: `items` and their `scores` are examinees × answers.

    An item scored NOT_GIVEN is used up but tells nothing.
    """
    outcomes = procedure.outcomes.rows(items, scores)
    for total, table in (
        (state.evidence, procedure.model.evidence),
        (state.counts, procedure.constraints.counts),
    ):
        added = table.take(outcomes, axis=0)  # examinees × answers × the table's columns
        total += added[:, 0] if items.shape[1] == 1 else added.sum(axis=1)
    rows = np.arange(len(items))[:, None, None]
    state.met[rows, procedure.testlets.closes.take(items, axis=0)] = 0
    if state.scores is not None:
        # The maximum, because a short testlet is padded with its first item, as not given.
        np.maximum.at(state.scores, (rows[:, 0], items), scores.astype(np.int8))
    state.steps += steps


def step(procedure: Procedure, state: State) -> Move:
    """Choose each examinee's next testlet, or the reason to stop."""
    move, keys = propose(procedure, state)
    apply_stopping_rule(procedure, state, move.belief, keys, move.reasons)
    return move


def propose(procedure: Procedure, state: State) -> tuple[Move, Keys]:
    """The move as it is before the stopping rule has its say, and every testlet's sort key."""
    constraints, answered = procedure.constraints, state.answered
    belief = procedure.model.believe(state)
    keys = belief.narrowed(constraints.rank(state, procedure.scorer(state, belief)))
    testlets, their_keys = constraints.choose(state, keys)
    reasons = (answered >= procedure.max_items).astype(int)  # GO_ON or MAX_ITEMS
    if np.count_nonzero(closed := their_keys < OPEN):
        stuck = rows_where(closed & (reasons == GO_ON))
        # A testlet that is still open was passed over only because it is too long.
        no_room = (state.met[stuck] >= OPEN).any(axis=1)
        reasons[stuck] = np.where(no_room, MAX_ITEMS, BANK_EXHAUSTED)
    return Move(reasons, testlets, their_keys, belief), keys


def apply_stopping_rule(
    procedure: Procedure, state: State, belief: Belief, keys: Keys, reasons: Ints
) -> None:
    """Write the rule's reasons into `reasons`, for those who have none yet."""
    constraints, answered = procedure.constraints, state.answered
    if procedure.stopper is not None and largest(answered) >= procedure.min_items:
        may_stop = (answered >= procedure.min_items) & (reasons == GO_ON)
        if len(constraints.dimensions):
            may_stop &= ~constraints.unasked(state).any(axis=1)
        if len(rows := rows_where(may_stop)) == len(reasons):
            reasons[:] = procedure.stopper(state, belief, keys)
        elif len(rows):
            reasons[rows] = procedure.stopper(state.of(rows), belief.of(rows), keys[rows])


def batch_size(procedure: Procedure) -> int:
    """How many examinees to move at once: enough to hide Python, few enough to stay in cache."""
    model = procedure.model
    width = len(procedure.items) + model.evidence.shape[1] + model.prior.size // len(model.prior)
    return max(8, min(1024, 400_000 // width))
