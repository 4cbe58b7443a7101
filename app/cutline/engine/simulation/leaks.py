"""What earlier candidates' questions, with their answers, are worth to a weak candidate."""

import math
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

import numpy as np
from pydantic import BaseModel, Field

from cutline.engine.arrays import Flags, Floats, Ints
from cutline.engine.procedure import Procedure
from cutline.engine.simulation.cohorts import Cohort, simulated_cohort
from cutline.engine.simulation.effort import affordable
from cutline.engine.simulation.sitting import Outcomes, simulate

SOURCES = (1, 3, 10)  # earlier candidates
TOLERATED_RISE = 0.1  # a bank resists a leak that adds at most this to the weak candidates' passes
_SMALLER_LEAKS = (0.4, 0.15)  # as shares of what one candidate saw
_SEED = 9_000_001

# From the items that each weak candidate has the answers to, to the share of them who pass.
Passing = Callable[[Flags], float]


class Leak(BaseModel):
    sources: int = Field(description="Earlier candidates who passed on all that they saw.")
    pass_rate: float = Field(description="Weak candidates who then get above the lowest level.")
    bank_needed: int | None = Field(
        description="About how many questions like these would keep that within 10 points of "
        "`unaided`. Null where this bank does."
    )
    max_exposure_needed: float | None = Field(
        None, description="The cap that spreads an adaptive exam over a bank of that size."
    )


class Leaks(BaseModel):
    weak: str = Field(description="Who the weak candidates are, in words.")
    unaided: float = Field(description="The share of them above the lowest level with no help.")
    bank_size: int
    shared: list[Leak]


def weigh_leaks(
    seen: Flags, candidates: int, passing: Passing, weak: str, cap: float | None = None
) -> Leaks:
    """`seen` is earlier candidates × items.

    In a bank m times as large and as evenly used, n candidates give away as much of a test as
    n / m do here. So the largest harmless leak, found on this bank, tells the size for every n.
    """
    rng, size = np.random.default_rng(_SEED), seen.shape[1]
    sources = rng.random((candidates, len(seen))).argsort(axis=1)[:, : max(SOURCES)]
    kept = rng.random((candidates, size))
    rates: dict[float, float] = {0: passing(np.zeros((candidates, size), bool))}
    rates |= {count: passing(seen[sources[:, :count]].max(axis=1)) for count in SOURCES}
    limit = rates[0] + TOLERATED_RISE
    for share in _SMALLER_LEAKS:
        if rates[min(filter(None, rates))] > limit:
            rates[share] = passing(seen[sources[:, 0]] & (kept < share))
    harmless = _crossing(rates, limit)

    def leak(count: int) -> Leak:
        if count <= harmless:
            return Leak(sources=count, pass_rate=rates[count], bank_needed=None)
        return Leak(
            sources=count,
            pass_rate=rates[count],
            bank_needed=round(_two_digits(size * count / harmless, math.ceil)),
            max_exposure_needed=cap and _two_digits(cap * harmless / count, math.floor),
        )

    return Leaks(weak=weak, unaided=rates[0], bank_size=size, shared=list(map(leak, SOURCES)))


def weak_candidates(procedure: Procedure) -> int:
    """As many as add little to the time that publishing takes."""
    return affordable(procedure, 0.06, 60, 200)


def adaptive_leaks(procedure: Procedure, candidates: int) -> Leaks | None:
    """None where hardly anyone is at the lowest level."""
    people = simulated_cohort(procedure, 50 * candidates, _SEED)
    weak = _weak_ones(procedure, people)[:candidates]
    if len(weak) < candidates / 2:
        return None
    earlier = _some(people, np.arange(len(people))[-max(candidates // 2, 2 * max(SOURCES)) :])
    outcomes, seen = simulate_seen(procedure, earlier, _SEED + 1)
    cohort, top = _some(people, weak), procedure.outcomes.top
    usable = np.array([not item.withheld for item in procedure.calibration.items])

    def passing(leaked: Flags) -> float:
        known = np.zeros((len(weak), len(usable)), bool)
        known[:, usable] = leaked

        def answer(rows: Ints, items: Ints, draws: Floats) -> Ints:
            own = cohort.answer(rows, items, draws)
            return np.where(known[rows[:, None], items], top[items], own)

        decided = simulate(procedure, replace(cohort, answer=answer), _SEED).decided
        return float((decided > 0).mean())

    cap = min(procedure.design.selection.max_exposure or 1.0, outcomes.shown.max() / len(earlier))
    who = f"people whose true level is “{procedure.levels[0]}”"
    return weigh_leaks(seen[:, usable], len(weak), passing, who, float(cap))


def _weak_ones(procedure: Procedure, people: Cohort) -> Ints:
    if procedure.design.decides == "level":
        return np.flatnonzero(people.levels == 0)
    # Such a cohort has abilities by topic, and no levels until it has sat the full test.
    return np.flatnonzero(
        people.ability <= np.quantile(people.ability, procedure.measurement.shares[0])
    )


def simulate_seen(procedure: Procedure, cohort: Cohort, seed: int = 0) -> tuple[Outcomes, Flags]:
    """As `simulate`, and also examinees × items: who was shown what."""
    outcomes = simulate(procedure, replace(cohort, watched=True), seed)
    assert outcomes.seen is not None
    return outcomes, outcomes.seen


def _some(cohort: Cohort, people: Ints) -> Cohort:
    return replace(
        cohort,
        levels=cohort.levels[people],
        ability=cohort.ability[people],
        answer=lambda rows, items, draws: cohort.answer(people[rows], items, draws),
        losses=None,
        full_test=None,
    )


def _crossing(rates: dict[float, float], limit: float) -> float:
    """The size of leak at which the pass rate first rises above the limit."""
    sizes = sorted(rates)
    for low, high in pairwise(sizes):
        if rates[high] > limit:
            return low + (high - low) * (limit - rates[low]) / (rates[high] - rates[low])
    return math.inf


def _two_digits(value: float, rounding: Callable[[float], int]) -> float:
    unit = 10.0 ** (math.floor(math.log10(value)) - 1)
    return round(rounding(value / unit) * unit, 9)
