"""The people whom a simulation tests: drawn from a calibration, recorded, or guessing."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy.special import comb

from cutline.engine.arrays import Flags, Floats, Ints
from cutline.engine.model.scale import Scale
from cutline.engine.model.topics import POINTS, PRIOR
from cutline.engine.model.total import TotalModel
from cutline.engine.procedure import Procedure
from cutline.engine.responses import NOT_GIVEN, Responses

# From examinees, a row of the cohort's item numbers for each, and a uniform random number for each
# of those, to the outcome of each answer.
Answering = Callable[[Ints, Ints, Floats], Ints]

# What a decided level is checked against: the person's result on the whole test, a level that was
# recorded for them, or the level that a simulated examinee was given.
Against = Literal["full_test", "recorded_level", "true_level"]


@dataclass(frozen=True, eq=False)
class Cohort:
    items: tuple[str, ...]
    marks: tuple[tuple[Fraction, ...], ...]  # of each item's outcomes
    levels: Ints  # each examinee's true level
    ability: Floats  # one number to order them by
    answer: Answering
    given: Flags | None = None  # examinees × items, where some were not given
    losses: Floats | None = None  # examinees × decisions, where the true level does not tell it
    # Where a total sets the levels, each sitting's own answers to it take the place of `levels`.
    full_test: TotalModel | None = None
    against: Against = "true_level"
    by_topic: bool = False  # check their standings even if the exam aims only at the level
    mastered: Flags | None = None  # examinees × topics, where the whole sheet is not to decide it
    watched: bool = False  # keep which items each was shown

    def __len__(self) -> int:
        return len(self.levels)

    def sheets(self, generator: np.random.Generator) -> NDArray[np.int8]:
        """Examinees × items: everyone's outcome on every item."""
        items = np.broadcast_to(np.arange(len(self.items)), (len(self), len(self.items)))
        draws = generator.random(items.shape)
        return self.answer(np.arange(len(self)), items, draws).astype(np.int8)


def simulated_cohort(truth: Procedure, examinees: int, seed: int = 0) -> Cohort:
    """Draw examinees from a procedure's population; they answer by its calibration."""
    draw = _at_nodes if truth.scale is None else partial(_on_scale, truth.scale)
    if truth.design.decides == "topics":
        draw = _by_topic
    cohort, model = draw(truth, examinees, np.random.default_rng(seed)), truth.model
    if isinstance(model, TotalModel):
        return replace(cohort, full_test=model, against="full_test")
    return cohort


def _at_nodes(truth: Procedure, examinees: int, generator: np.random.Generator) -> Cohort:
    model, shares = truth.model, truth.model.tables["levels"]
    cells = generator.choice(shares.size, examinees, p=shares.ravel() / shares.sum())
    levels, nodes = np.divmod(cells, shares.shape[1])
    return Cohort(
        items=truth.items,
        marks=truth.outcomes.marks,
        levels=levels,
        ability=model.abilities[nodes, 0] if model.abilities.size else levels * 1.0,
        answer=lambda rows, items, draws: _outcome(
            model.chances[items, :, nodes[rows, None]], draws
        ),
    )


def _by_topic(truth: Procedure, examinees: int, generator: np.random.Generator) -> Cohort:
    topics, common = truth.topics, generator.choice(len(PRIOR), examinees, p=PRIOR)
    draws = generator.random((examinees, len(topics.names)))
    points = np.empty(draws.shape, np.int8)
    for point, below in enumerate(topics.coupling.cumsum(axis=1)):
        points[common == point] = below[:-1].searchsorted(draws[common == point])
    return Cohort(
        items=truth.items,
        marks=truth.outcomes.marks,
        levels=np.zeros(examinees, int),  # each sitting's full test tells them
        ability=POINTS[points].mean(axis=1),
        answer=lambda rows, items, draws: _outcome(
            topics.chances[items, :, points[rows[:, None], topics.of_item[items]]], draws
        ),
    )


def _on_scale(
    scale: Scale, truth: Procedure, examinees: int, generator: np.random.Generator
) -> Cohort:
    abilities = _draw_abilities(scale, truth.measurement.reweighting, examinees, generator)
    loss = truth.design.loss
    return Cohort(
        items=truth.items,
        marks=truth.outcomes.marks,
        levels=scale.level_of(abilities),
        ability=scale.deciding_ability(abilities),
        answer=lambda rows, items, draws: _outcome(scale.chances(abilities[rows], items), draws),
        losses=scale.distance_loss(loss, abilities).T if loss.kind == "distance" else None,
    )


def _draw_abilities(
    scale: Scale, reweighting: Floats, examinees: int, generator: np.random.Generator
) -> Floats:
    """Normal abilities, thinned level by level where the design has its own prior."""
    kept, missing = [], examinees
    while missing > 0:
        count = min(int(missing * reweighting.max()) + 16, 100_000)
        drawn = scale.mean + generator.standard_normal((count, len(scale.sd))) @ scale.factor
        keep = generator.random(count) * reweighting.max() < reweighting[scale.level_of(drawn)]
        kept.append(drawn[keep])
        missing -= int(keep.sum())
    return np.concatenate(kept)[:examinees]


def _outcome(chances: Floats, draws: Floats) -> Ints:
    """The highest score k with draw < P(k or more). Scores above 0 are `chances`' last axis."""
    reaching = chances[..., -1]
    scores = (draws < reaching).astype(int)
    for lower in range(chances.shape[-1] - 2, -1, -1):
        reaching = reaching + chances[..., lower]
        scores += draws < reaching
    return scores


def recorded_cohort(
    responses: Responses, levels: Ints, against: Against = "recorded_level"
) -> Cohort:
    """Real examinees with their true levels' numbers; those at level -1 are left out."""
    known = np.flatnonzero(np.asarray(levels) >= 0)
    scores, given = responses.scores[known], responses.scores[known] != NOT_GIVEN
    worth = np.array([float(own[-1]) for own in responses.outcomes])
    return Cohort(
        items=responses.items,
        marks=responses.outcomes,
        levels=np.asarray(levels)[known],
        ability=responses.earned()[known].sum(axis=1) / np.maximum(given @ worth, 1e-9),
        answer=lambda rows, items, _: scores[rows[:, None], items],
        given=given,
        against=against,
    )


def guessing_cohort(procedure: Procedure, shares: Mapping[str, float], examinees: int) -> Cohort:
    """People at the lowest level, who earn on average these shares of each item's marks.

    Each step from one outcome to the next is taken as a guess of its own, so scores are binomial.
    """
    p = np.array([shares[name] for name in procedure.items])[:, None]
    top, zeros = procedure.outcomes.top[:-1, None], np.zeros(examinees, int)
    scores = np.arange(1, top.max() + 1)
    chances = comb(top, scores) * p**scores * (1 - p) ** np.maximum(top - scores, 0)
    return Cohort(
        items=procedure.items,
        marks=procedure.outcomes.marks,
        levels=zeros,
        ability=zeros * 1.0,
        answer=lambda _, items, draws: _outcome(chances[items], draws),
    )
