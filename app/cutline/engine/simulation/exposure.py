"""Fit each testlet's chance of being eligible in an attempt, after Sympson & Hetter.

Eligibility is drawn from the attempt's own seed, so the cap needs no live counter and holds
when a whole cohort starts at once.
"""

from dataclasses import replace

import numpy as np

from cutline.engine.arrays import Floats, Progress
from cutline.engine.design.resolve_limits import MAX_EXPOSURE
from cutline.engine.procedure import Procedure
from cutline.engine.seeded_random import attempt_seeds
from cutline.engine.simulation.cohorts import simulated_cohort
from cutline.engine.simulation.effort import affordable, simulation_effort
from cutline.engine.simulation.sitting import simulate

# Small rounds find the testlets that need a cap, as each capped one pushes demand to the next.
# The last rounds are pooled to set the chances precisely.
SEARCHING_ROUNDS, SEARCHING, SETTLING = 5, 200, (500, 800, 1200)
OPENING = 100  # the most-shown items are nearly all given within this many
LOW_CAP = 0.15
FIRST_SEED = 7_000_001  # apart from the small seeds that users choose


def control_exposure(
    procedure: Procedure, effort: float = 1.0, progress: Progress | None = None
) -> Procedure:
    """The procedure with its exposure cap in force. `effort` scales the examinees simulated."""
    searching = SEARCHING_ROUNDS if effort >= 0.5 else 1 if procedure.eligibility else 3
    effort *= simulation_effort(procedure)
    settling = [round(size * effort) for size in SETTLING if size * effort >= 150]
    rounds = [round(SEARCHING * simulation_effort(procedure))] * searching
    rounds += settling or [SEARCHING]
    return _fit(procedure, rounds, searching, progress)


def control_exposure_roughly(procedure: Procedure) -> Procedure:
    """Near enough for a design's accuracy and length, and a start for `refine_exposure`."""
    size = affordable(procedure, 0.07, 25, 150)
    fitted = _fit(_cut_short(procedure, OPENING), [size] * 4 + [2 * size], 4, None)
    return procedure.with_eligibility(fitted.eligibility)


def refine_exposure(procedure: Procedure, progress: Progress | None = None) -> Procedure:
    """Bring rough control to the precision that about a second allows."""
    attempts = affordable(procedure, 1.1, 0, SEARCHING + sum(SETTLING))
    rounds = [attempts // part for part in (6, 3, 2)] if attempts >= 600 else [SEARCHING // 2]
    fitted = _fit(_cut_short(procedure, 2 * OPENING), rounds, 0, progress)
    return procedure.with_eligibility(fitted.eligibility)


def _cut_short(procedure: Procedure, items: int) -> Procedure:
    """The few attempts that go on for longer take much time, and put no item over the cap."""
    return replace(procedure, max_items=min(procedure.max_items, max(items, procedure.min_items)))


def _fit(
    procedure: Procedure, rounds: list[int], searching: int, progress: Progress | None
) -> Procedure:
    cap = procedure.design.selection.max_exposure or 1.0
    if cap >= 1:
        return procedure
    ceiling = _ceiling(procedure, cap)
    if ceiling < 1 and not procedure.eligibility:
        procedure = procedure.with_eligibility(dict.fromkeys(procedure.items, ceiling))
    counts = np.zeros((4, len(procedure.testlets.sizes)))
    for number, examinees in enumerate(rounds):
        memory = 0.7 if number > searching else 0.1
        counts = memory * counts + _count(procedure, examinees, FIRST_SEED + number)
        chances = _meet_cap(cap, *counts).clip(max=ceiling)[procedure.testlets.of_item].tolist()
        by_item = zip(procedure.items, chances, strict=True)
        procedure = procedure.with_eligibility({name: p for name, p in by_item if p < 1})
        if progress:
            progress(sum(rounds[: number + 1]) / sum(rounds))
    return procedure


def _ceiling(procedure: Procedure, cap: float) -> float:
    """The most that any chance may be.

    Under a low cap, demand passes on to more testlets than a few rounds can find. So each attempt
    is offered only a random part of the bank, in which the usual cap would do.
    """
    if cap >= LOW_CAP:
        return 1.0
    enough = 1.5 * procedure.max_items / int(procedure.testlets.sizes.sum())
    return round(min(max(cap / MAX_EXPOSURE, enough), 1.0), 6)


def _count(procedure: Procedure, examinees: int, seed: int) -> Floats:
    """Attempts in which each testlet was eligible, and shown then; and the same for ineligible."""
    outcomes = simulate(procedure, simulated_cohort(procedure, examinees, seed), seed)
    first, constraints = procedure.testlets.members[:, 0], procedure.constraints
    eligible = np.full(len(first), examinees)
    seeds = attempt_seeds(seed, np.arange(examinees))
    eligible[constraints.capped] = constraints.eligible(seeds).sum(axis=0)
    forced = outcomes.shown_ineligible[first]
    return np.array([eligible, outcomes.shown[first] - forced, examinees - eligible, forced], float)


def _meet_cap(
    cap: float, eligible: Floats, chosen: Floats, ineligible: Floats, forced: Floats
) -> Floats:
    """Solve exposure = e · P(shown | eligible) + (1 − e) · P(shown | not) = cap for e."""
    cap -= min(np.sqrt(cap * (1 - cap) / (eligible + ineligible)[0]), cap / 4)  # a standard error
    demand, leak = chosen / np.maximum(eligible, 1), forced / np.maximum(ineligible, 1)
    chances = np.where(demand > cap, (cap - leak) / np.maximum(demand - leak, 1e-9), 1.0)
    # Where the bank runs low, a chance far below the cap only makes it run lower.
    return np.clip(chances, cap / 2, 1).round(6)
