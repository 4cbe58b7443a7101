"""Time the engine beside mirt and catsim on the same work.

Times are CPU time on one core. The contenders take turns, and each keeps its best round.
"""

import sys
import time
from collections.abc import Iterator

import numpy as np

from benchmarks import engine_peers as peers
from benchmarks.engine_peers import Work
from cutline.cli.output import print_table
from cutline.engine import (
    Calibration,
    Design,
    Procedure,
    advance,
    control_exposure,
    parse_design,
    prepare,
    simulate,
    simulated_cohort,
)
from cutline.engine.arrays import Ints
from cutline.engine.stepping import start, step, update
from cutline.workflows.studies.glas_vos import COMPENSATORY
from cutline.workflows.studies.pools import adaptive_difficulties, gmat_like_pool, rasch_pool

ROUNDS, LENGTH = 5, 30
FISHER = parse_design(
    {
        "selection": {"rule": "fisher", "top": 1, "max_exposure": 1, "topics": {}},
        "stopping": {"rule": "fixed", "max_items": LENGTH},
    }
)
Case = tuple[str, str, Work, Work, Work | None]  # name, target, Cutline, mirt, catsim


def pool(size: int, *, guessing: bool = True) -> Calibration:
    """Items in five topics, with one pass mark and a standard normal population."""
    changes = {} if guessing else {"c": 0.0}
    items = tuple(item.model_copy(update=changes) for item in gmat_like_pool(size, 0).items)
    return Calibration(kind="irt", method="imported", items=items, cuts=(0.0,))


def partial_credit_pool(size: int) -> Calibration:
    """The same items, each with five outcomes."""
    bank, spread = pool(size, guessing=False), np.array([-0.9, -0.3, 0.3, 0.9])
    items = tuple(
        item.model_copy(update={"marks": (0, 1, 2, 3, 4), "thresholds": tuple(item.b + spread)})
        for item in bank.items
    )
    return bank.model_copy(update={"items": items})


def as_published(calibration: Calibration, effort: float = 1.0) -> Procedure:
    """The default design, with its topic shares and its fitted exposure control."""
    return control_exposure(prepare(calibration, Design()), effort)


def answer_sheets(procedure: Procedure, examinees: int) -> Ints:
    return simulated_cohort(procedure, examinees).sheets(np.random.default_rng(0)).astype(int)


def steps(procedure: Procedure, sheets: Ints) -> Work:
    """Update and select with the attempt held in memory, as the peers do."""

    def work() -> int:
        count = 0
        for seed, sheet in enumerate(sheets):
            state = start(procedure, np.array([seed], np.uint64))
            while not (move := step(procedure, state)).reasons[0]:
                items = move.testlets[None]
                update(procedure, state, items, sheet[items])
                count += 1
        return count

    return work


def stateless_steps(procedure: Procedure, sheets: Ints) -> Work:
    """What the server does: rebuild the attempt from its answers, then step."""
    by_name = [dict(zip(procedure.items, sheet.tolist(), strict=True)) for sheet in sheets]

    def work() -> int:
        count = 0
        for seed, sheet in enumerate(by_name):
            answered: list[dict[str, int]] = []
            while items := advance(procedure, seed, answered).items:
                answered.append({item: sheet[item] for item in items})
            count += len(answered)
        return count

    return work


def step_cases() -> Iterator[Case]:
    for size in (600, 5000):
        fisher = prepare(pool(size), FISHER)
        sheets = answer_sheets(fisher, 60)
        theirs = (
            peers.mirt_steps(fisher.scale, sheets[:6], LENGTH),
            peers.catsim_steps(fisher.scale, sheets[:2], LENGTH),
        )
        yield f"Step, fisher, {size:,} items", "10×", steps(fisher, sheets), *theirs
        yield "  rebuilt from stored answers", "", stateless_steps(fisher, sheets), *theirs
        if size == 600:
            default = as_published(fisher.calibration)
            yield "Step, default design, 600 items", "2×", steps(default, sheets[:20]), *theirs
            yield (
                "  rebuilt from stored answers",
                "",
                stateless_steps(default, sheets[:20]),
                *theirs,
            )
    bank = partial_credit_pool(600)
    for name, procedure in (
        ("fisher", prepare(bank, FISHER)),
        ("default", as_published(bank, 0.1)),
    ):
        sheets = answer_sheets(procedure, 20)
        mirt = peers.mirt_steps(procedure.scale, sheets[:2], LENGTH)
        yield f"Step, {name}, 600 five-outcome items", "", steps(procedure, sheets), mirt, None
    bank = rasch_pool(adaptive_difficulties(3, 1, np.random.default_rng(0)), 3, 1)
    planning = prepare(bank, COMPENSATORY.design(0.8, "adaptive"))
    sheets = answer_sheets(planning, 40)
    mirt = peers.mirt_steps(planning.scale, sheets[:2], planning.max_items)
    yield "Step, 3 dimensions, 1,125 items", "2×", steps(planning, sheets), mirt, None
    yield "  rebuilt from stored answers", "", stateless_steps(planning, sheets), mirt, None


def simulation(procedure: Procedure, examinees: int) -> Work:
    cohort = simulated_cohort(procedure, examinees)
    return lambda: int(simulate(procedure, cohort).length.sum())


def simulation_cases() -> Iterator[Case]:
    abilities = np.random.default_rng(0).standard_normal(1000)
    for model, guessing in (("3PL", True), ("2PL", False)):
        fisher = prepare(pool(600, guessing=guessing), FISHER)
        default = as_published(fisher.calibration)
        theirs = (
            peers.mirt_simulation(fisher.scale, abilities, LENGTH),
            peers.catsim_steps(fisher.scale, answer_sheets(fisher, 2), LENGTH),
        )
        yield f"Simulated item, fisher, {model}", "6×", simulation(fisher, 5000), *theirs
        yield f"Simulated item, default design, {model}", "2×", simulation(default, 2000), *theirs


def seconds_each(work: Work) -> float:
    began = time.process_time()
    count = work()
    return (time.process_time() - began) / count


def compare(case: Case) -> list[str]:
    name, target, *works = case
    contenders = [work for work in works if work]
    ours, *theirs = np.min([list(map(seconds_each, contenders)) for _ in range(ROUNDS)], axis=0)
    cells = [f"{1e6 * time:,.1f} ({time / ours:.1f}×)" for time in theirs]
    return [name, f"{1e6 * ours:,.1f}", *cells, *["-"] * (2 - len(cells)), target]


def main() -> None:
    wanted = sys.argv[1:] or ["steps", "simulation"]
    cases = {"steps": step_cases, "simulation": simulation_cases}
    print_table(
        "Engine: microseconds each, and how many times faster Cutline is",
        ["Work", "Cutline", "mirt", "catsim", "Target"],
        [compare(case) for name in wanted for case in cases[name]()],
    )


if __name__ == "__main__":
    main()
