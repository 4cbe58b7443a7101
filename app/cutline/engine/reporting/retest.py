"""Let people like those who sat an exam sit it twice, under its own rule for stopping."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cutline.engine.arrays import Flags, Floats, Ints
from cutline.engine.calibration.views import Curves
from cutline.engine.early_finish.replay import replay
from cutline.engine.early_finish.rule import EarlyFinish
from cutline.engine.procedure import Procedure
from cutline.engine.simulation.cohorts import Cohort
from cutline.engine.simulation.sitting import simulate
from cutline.engine.simulation.summary import cross_table

PEOPLE = 3000


@dataclass(frozen=True)
class Paper:
    """One of an exam's papers, with its marks in ticks."""

    items: Ints  # testlet by testlet
    sizes: Ints  # of the testlets
    worth: Ints
    cuts: tuple[int, ...]


def likely_cohort(curves: Curves, names: Sequence[str], people: int, offered: Flags) -> Cohort:
    """People at evenly spaced quantiles of the prior, which leaves less to chance than a draw."""
    steps, quantiles = curves.steps, (np.arange(people) + 0.5) / people
    points = np.searchsorted(curves.prior.cumsum() / curves.prior.sum(), quantiles)
    reaching = np.zeros((len(names), len(curves.prior), steps.top.max()))
    reaching[steps.item, :, steps.height - 1] = steps.reaching(curves.p)

    def answer(rows: Ints, items: Ints, draws: Floats) -> Ints:
        scores: Ints = (draws[..., None] < reaching[items, points[rows, None]]).sum(axis=-1)
        return scores

    return Cohort(
        items=tuple(names),
        marks=steps.curved,
        levels=np.zeros(people, int),
        ability=curves.ability[points],
        answer=answer,
        given=None if offered.all() else np.broadcast_to(offered, (people, len(names))),
    )


def adaptive_twice(procedure: Procedure, cohort: Cohort) -> Ints:
    """Levels × levels: how many had each pair of results."""
    first, second = (simulate(procedure, cohort, seed).decided for seed in (1, 2))
    return cross_table(first, second, len(procedure.levels))


def early_finish_twice(
    risks: EarlyFinish, papers: Sequence[Paper], tick: float, cohort: Cohort
) -> Ints:
    """The same, with each of the papers given to a random part of the cohort each time."""
    ticks = np.zeros((len(cohort.items), max(map(len, cohort.marks))), int)
    for row, own in zip(ticks, cohort.marks, strict=True):
        row[: len(own)] = np.rint(np.array(own, float) / tick)
    generator, levels = np.random.default_rng(0), np.zeros((2, len(cohort)), int)
    for sitting in levels:
        parts = np.array_split(generator.permutation(len(cohort)), len(papers))
        for paper, rows in zip(papers, parts, strict=True):
            items = np.broadcast_to(paper.items, (len(rows), len(paper.items)))
            marks = ticks[items, cohort.answer(rows, items, generator.random(items.shape))]
            earned = np.add.reduceat(marks, paper.sizes.cumsum() - paper.sizes, axis=1)
            seed = int(generator.integers(2**31))
            sitting[rows], _ = replay(risks, paper.cuts, earned, paper.worth, paper.sizes, seed)
    return cross_table(levels[0], levels[1], len(papers[0].cuts) + 1)
