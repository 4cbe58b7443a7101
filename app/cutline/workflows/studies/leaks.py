"""How many leaked items the bank watch finds, and how many others it flags."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from cutline.engine import NOT_GIVEN, Calibration, Design, Responses, prepare, simulated_cohort
from cutline.engine.analysis.watch.comparing import watch
from cutline.engine.arrays import Floats, Ints, Progress
from cutline.engine.simulation.cohorts import recorded_cohort
from cutline.engine.simulation.exposure import control_exposure_roughly
from cutline.engine.simulation.sitting import simulate
from cutline.errors import InvalidInput
from cutline.workflows.calibrating.calibrate import CalibrationOptions, fit_and_screen
from cutline.workflows.studies.pools import gmat_like_pool

Scores = NDArray[np.int8]

ITEMS, LEAKED, HARDER_THAN, KNOWING = 170, 20, 0.7, 1 / 3
ENOUGH_FOUND, MOST_OTHERS = 15, 3
ABLER_BY = 0.8  # standard deviations, roughly


@dataclass(frozen=True)
class Case:
    adaptive: bool = False
    abler: bool = False
    # `shared`: the same people know every item. `scattered`: other people know each.
    leak: Literal["none", "shared", "scattered"] = "shared"


CASES = {
    "fixed, leak": Case(),
    "fixed, leak, abler": Case(abler=True),
    "fixed, each item to another third": Case(leak="scattered"),
    "fixed, honest": Case(leak="none"),
    "fixed, honest, abler": Case(abler=True, leak="none"),
    "adaptive, leak": Case(adaptive=True),
    "adaptive, honest": Case(adaptive=True, leak="none"),
    "adaptive, honest, abler": Case(adaptive=True, abler=True, leak="none"),
}


class Row(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    case: str
    testable: float
    """Leaked items with enough answers to be tested: the most that could be found."""
    found: float
    others: float
    any_other: float
    """The share of runs that flag an item that did not leak."""
    target_met: float | None
    """The share of runs with at least 15 found and at most 3 others."""
    cohort_warned: float


class Study(BaseModel):
    runs: int
    rows: list[Row]


def leaks(
    real: Responses | None,
    runs: int,
    pilot_size: int = 300,
    examinees: int = 300,
    seed: int = 0,
    cases: dict[str, Case] = CASES,
    progress: Progress | None = None,
) -> Study:
    """On real sheets, split at random into a pilot and a cohort, or on a synthetic bank."""
    counts = []
    for run in range(runs):
        generator = np.random.default_rng([seed, run])
        people = real or _synthetic(pilot_size + 5 * examinees, generator)
        if len(people.scores) < pilot_size + examinees:
            raise InvalidInput(f"The file needs at least {pilot_size + examinees:,} examinees.")
        counts.append(list(_one_run(people, pilot_size, examinees, cases, generator)))
        if progress:
            progress((run + 1) / runs)
    rows = [
        Row(
            case=name,
            testable=testable.mean(),
            found=found.mean(),
            others=others.mean(),
            any_other=(others > 0).mean(),
            target_met=None
            if case.leak == "none"
            else ((found >= ENOUGH_FOUND) & (others <= MOST_OTHERS)).mean(),
            cohort_warned=warned.mean(),
        )
        for (name, case), (testable, found, others, warned) in zip(
            cases.items(), np.array(counts).transpose(1, 2, 0), strict=True
        )
    ]
    return Study(runs=runs, rows=rows)


def _synthetic(count: int, generator: np.random.Generator) -> Responses:
    pool_seed, people_seed = generator.integers(2**31, size=2).tolist()
    truth = prepare(gmat_like_pool(ITEMS, pool_seed), Design())
    scores = simulated_cohort(truth, count, people_seed).sheets(generator)
    return Responses(truth.items, ("",) * count, scores)


def _one_run(
    people: Responses,
    pilot_size: int,
    examinees: int,
    cases: dict[str, Case],
    generator: np.random.Generator,
) -> Iterator[tuple[int, int, int, int]]:
    pilot, rest = np.split(generator.permutation(people.scores), [pilot_size])
    pass_mark = np.quantile(_with(people, pilot).earned().sum(axis=1), 0.4, method="lower")
    options = CalibrationOptions(cut_scores=[f"{pass_mark:g}"])
    calibration = fit_and_screen(_with(people, pilot), options)[0]
    people = _with(people, rest).with_items([item.item for item in calibration.items])
    top = np.array([len(own) - 1 for own in people.outcomes], np.int8)
    hard = np.flatnonzero((people.scores == top).mean(axis=0) < HARDER_THAN)
    chosen = generator.permutation(hard)[:LEAKED]
    for case in cases.values():
        scores = _drawn(people, examinees, case.abler, generator)
        leaked = chosen[: 0 if case.leak == "none" else None]
        knowing = np.arange(examinees) < KNOWING * examinees
        for item in leaked:
            knowing = generator.permutation(knowing) if case.leak == "scattered" else knowing
            scores[knowing, item] = top[item]
        cohort = _with(people, generator.permutation(scores))
        found = watch(calibration, _adaptively(calibration, cohort) if case.adaptive else cohort)
        hits = len(found.easier_since.keys() & set(leaked.tolist()))
        warned = any(each.mean_differs or each.spread_differs for each in found.cohorts)
        yield int(found.tested[leaked].sum()), hits, len(found.easier_since) - hits, warned


def _with(people: Responses, scores: Scores) -> Responses:
    return Responses(people.items, ("",) * len(scores), scores, marks=people.marks)


def _drawn(people: Responses, count: int, abler: bool, generator: np.random.Generator) -> Scores:
    totals = people.earned().sum(axis=1)
    weights = np.exp(abler * ABLER_BY * (totals - totals.mean()) / totals.std())
    return people.scores[generator.choice(len(totals), count, False, weights / weights.sum())]


def _adaptively(calibration: Calibration, whole: Responses) -> Responses:
    """The part of each sheet that an adaptive exam with the default design would have asked."""
    procedure = control_exposure_roughly(prepare(calibration, Design()))
    cohort = recorded_cohort(whole, np.zeros(len(whole.scores), np.intp))
    asked = np.full_like(whole.scores, NOT_GIVEN)

    def answer(rows: Ints, items: Ints, draws: Floats) -> Ints:
        asked[rows[:, None], items] = given = cohort.answer(rows, items, draws)
        return given

    simulate(procedure, replace(cohort, answer=answer))
    return _with(whole, asked)
