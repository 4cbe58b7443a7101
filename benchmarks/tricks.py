"""Time each of the engine's named tricks against the plain way, on the work that it serves."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from time import process_time
from timeit import repeat
from unittest.mock import patch

import numpy as np

from benchmarks.engine import FISHER, pool
from benchmarks.engine_peers import Work
from cutline.cli.output import print_table
from cutline.engine import Design, Procedure, prepare, seeded_random
from cutline.engine.arrays import largest
from cutline.engine.model.posterior import Belief
from cutline.engine.selection import rules, sort_keys
from cutline.engine.state import State
from cutline.engine.stepping import start
from cutline.workflows.studies.pools import gmat_like_pool, rasch_pool

ITEMS, EXAMINEES, TOP = 600, 500, 5
# The trick, the work with it, the work without it, and what to change for the latter.
Case = tuple[str, Work, Work, AbstractContextManager[object]]


def started(procedure: Procedure, examinees: int = EXAMINEES) -> tuple[State, Belief]:
    state = start(procedure, np.arange(examinees, dtype=np.uint64))
    return state, procedure.model.believe(state)


def ranking() -> Iterator[Case]:
    generator = np.random.default_rng(0)
    scores = generator.random((EXAMINEES, ITEMS), np.float32)
    flags = generator.random((5, EXAMINEES, ITEMS)) < 0.9
    met = sum(own * np.uint32(1 << (27 + n)) for n, own in enumerate(flags))
    keys = sort_keys.keys_from(scores.copy(), met)
    yield (
        "packed keys",
        lambda: sort_keys.best(sort_keys.keys_from(scores.copy(), met), TOP),
        lambda: np.lexsort([-scores, *~flags])[:, :TOP],
        nullcontext(),
    )
    yield (
        "sorting pairs",
        lambda: sort_keys.best(keys, TOP),
        lambda: np.argsort(~keys, kind="stable")[:, :TOP],
        nullcontext(),
    )
    yield (
        "values first",
        lambda: sort_keys.draw_among_best(keys, TOP, 0.5),
        lambda: sort_keys.best(keys, TOP),
        nullcontext(),
    )


def scoring() -> Iterator[Case]:
    default, fisher = prepare(pool(ITEMS), Design()), prepare(pool(ITEMS), FISHER)
    many, one = started(default), started(fisher, 1)

    def score() -> object:
        return default.scorer(*many)

    yield "cache-sized chunks", score, score, patch("cutline.engine.arrays.CACHE_BYTES", 10**12)
    levels, splits = np.full((40, 2), 0.5), np.full((2, 40, 2, ITEMS), 0.5)
    yield (
        "single precision",
        lambda: rules.information_gain(levels, splits.astype(np.float32)),
        lambda: rules.information_gain(levels, splits.copy()),
        nullcontext(),
    )
    yield (
        "tabulated rules",
        lambda: fisher.scorer(*one),
        lambda: fisher.scale.information(np.zeros((1, 1))),
        nullcontext(),
    )
    four_levels = prepare(gmat_like_pool(ITEMS, 0), Design())
    with patch("cutline.engine.selection.predictive._span", lambda *_: slice(None)):
        on_all_points = prepare(four_levels.calibration, Design())
    batch = started(four_levels)
    yield (
        "own points",
        lambda: four_levels.scorer(*batch),
        lambda: on_all_points.scorer(*batch),
        nullcontext(),
    )


def one_attempt() -> Iterator[Case]:
    """A hundred calls of each, as one is too quick to time."""
    seeds, purpose, calls = np.ones(1, np.uint64), seeded_random.Purpose.DRAW, range(100)
    yield (
        "lone numbers",
        lambda: [seeded_random.uniform(seeds, purpose, step) for step in calls],
        lambda: [seeded_random.uniforms(seeds, purpose, np.array([step])) for step in calls],
        nullcontext(),
    )
    levels = np.array([[0.3, 0.7]])
    yield (
        "extremes by place",
        lambda: [largest(levels) for _ in calls],
        lambda: [levels.max() for _ in calls],
        nullcontext(),
    )


def grids() -> Iterator[Case]:
    bank = rasch_pool(np.random.default_rng(0).standard_normal(90), 3, 3)
    procedure = prepare(bank, Design())
    model, (state, belief) = procedure.model, started(procedure, 1)
    on_every_node = np.random.default_rng(0).random((model.prior.size, len(procedure.items)))
    weighted = model.tables["levels"].reshape(2, -1)
    yield (
        "summing out axes",
        lambda: belief.masses("levels") @ model.curves.T,
        lambda: weighted @ on_every_node,
        nullcontext(),
    )
    with patch("cutline.engine.selection.predictive._basis", lambda own: np.eye(own[0].shape[2])):
        on_cells = replace(procedure, scorer=prepare(bank, Design()).scorer)
    yield (
        "basis curves",
        lambda: procedure.scorer(state, belief),
        lambda: on_cells.scorer(state, belief),
        nullcontext(),
    )


def microseconds(work: Work) -> float:
    return 1e6 * min(repeat(work, timer=process_time, number=3, repeat=7)) / 3


def main() -> None:
    rows = []
    for name, quick, plain, without in (*ranking(), *scoring(), *one_attempt(), *grids()):
        ours = microseconds(quick)
        with without:
            theirs = microseconds(plain)
        rows.append([name, f"{ours:,.1f}", f"{theirs:,.1f}", f"{theirs / ours:.1f}×"])
    print_table("The engine's tricks: microseconds", ["Trick", "With", "Without", "Gain"], rows)


if __name__ == "__main__":
    main()
