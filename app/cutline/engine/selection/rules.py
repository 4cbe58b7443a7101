"""Selection rules. Each gives every testlet a non-negative single-precision score per item."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, reduce

import numpy as np

from cutline.engine.arrays import TINY, Floats, Ints, largest
from cutline.engine.design.keys import Design
from cutline.engine.model.deciding import DecidingModel
from cutline.engine.model.posterior import Belief, Model, Table
from cutline.engine.model.scale import Scale
from cutline.engine.model.testlets import Testlets
from cutline.engine.seeded_random import Purpose, uniforms
from cutline.engine.selection.predictive import Predictor, Rule, build_predictor
from cutline.engine.selection.topics import build_topic_scorer
from cutline.engine.state import State

Scorer = Callable[[State, Belief], Floats]  # examinees × testlets

LEAST_DOUBT = 1e-3
AIMING_POINTS = 801  # on ±4 sd: estimates are rounded to 0.01 sd


def build_scorer(design: Design, model: Model, testlets: Testlets, scale: Scale | None) -> Scorer:
    rule = design.selection.rule
    if isinstance(model, DecidingModel):
        return build_topic_scorer(model, testlets)
    if rule == "information_gain":
        return partial(_by_outcomes, build_predictor(model, testlets), "levels", information_gain)
    if rule == "loss_variance":
        return partial(_by_outcomes, build_predictor(model, testlets), "losses", loss_variance)
    if rule == "expected_cost":
        return partial(_expected_cost, build_predictor(model, testlets))
    if rule == "discrimination":
        return partial(_discrimination, testlets)
    if rule in ("random", "sequence"):
        return partial(_at_random if rule == "random" else _in_sequence, len(testlets.sizes))
    assert scale is not None
    return _aim(design, model, testlets, scale)


def _by_outcomes(
    predictor: Predictor,
    table: Table,
    rule: Rule,
    _state: State,
    belief: Belief,
) -> Floats:
    return predictor.score(belief, table, rule)


def information_gain(levels: Floats, splits: Floats) -> Floats:
    """The mutual information of outcome and level, in nats: H(Σ_k q_k p_k) − Σ_k q_k H(p_k).

    q is `levels`, p_k the split over outcomes at level k, and H(p) = −Σ_z p_z log p_z. The shapes
    are those of a `Rule`.
    """
    weights = _with_doubt(levels).astype(np.float32)[:, None]
    overall = (weights @ splits)[:, :, 0]  # outcomes × examinees × testlets: P(z)
    overall *= np.log(overall)
    splits *= np.log(splits)
    gain: Floats = (weights @ reduce(np.add, splits))[:, 0]
    gain -= reduce(np.add, overall)
    return gain


def _with_doubt(levels: Floats) -> Floats:
    """Near certainty every gain shrinks with the doubt; this keeps them above rounding error."""
    if largest(levels) <= 1 - LEAST_DOUBT:
        return levels
    likeliest = levels > 1 - LEAST_DOUBT
    others = np.where(likeliest, 0, levels)
    doubt = others.sum(axis=1, keepdims=True)
    return np.where(likeliest, 1 - LEAST_DOUBT, others * np.maximum(LEAST_DOUBT / doubt, 1))


def loss_variance(losses: Floats, splits: Floats) -> Floats:
    """The fall in the variance of D, the two best decisions' difference in loss.

    That is Σ_z P(z) (E[D | z] − E[D])² (Glas & Vos, equation 20), here in units of their sum.
    """
    rows = np.arange(len(losses))[:, None]
    pair = np.argsort(losses[:, :-1], axis=1, kind="stable")[:, :2]
    weights = np.zeros(losses.shape)
    weights[rows, pair] = losses[rows, pair] * [1, -1]
    weights[:, -1] = -weights.sum(axis=1)  # the table's last row splits as P(z)
    weights /= losses[rows, pair].sum(axis=1, keepdims=True)
    shift = (weights.astype(np.float32)[:, None] @ splits)[:, :, 0]  # P(z) (E[D | z] − E[D])
    shift *= shift
    shift /= splits[:, :, -1]
    return shift.sum(axis=0)  # type: ignore[no-any-return]


def _saving(losses: Floats, splits: Floats) -> Floats:
    """The share of the loss that the outcome saves: 1 − Σ_z min_k L[k, z] / min_k L[k]."""
    relative = losses[:, :-1] / losses[:, :-1].min(axis=1, keepdims=True)
    after = splits[:, :, :-1] * np.minimum(relative, 1e30).astype(np.float32)[:, :, None]
    return 1 - after.min(axis=2).sum(axis=0)  # type: ignore[no-any-return]


def _expected_cost(predictor: Predictor, _state: State, belief: Belief) -> Floats:
    saving = predictor.score(belief, "losses", _saving)
    # No saving at all is usual: one answer seldom changes the decision.
    tie_break = predictor.score(belief, "levels", information_gain) * np.float32(1e-7)
    return np.where(saving > 1e-5, saving, tie_break)


def _discrimination(testlets: Testlets, _state: State, belief: Belief) -> Floats:
    """|log(p_k / p_j)|, where p is the mean share of the marks at the two likeliest levels."""
    masses = belief.masses("levels")
    levels = masses[:, :, belief.model.axes[0]].sum(axis=2) + TINY
    rows = np.arange(len(levels))[:, None]
    pair = np.argsort(-levels.round(12), axis=1, kind="stable")[:, :2]
    within = masses[rows, pair] / levels[rows, pair][:, :, None]  # examinees × 2 × points
    chances = within.reshape(-1, within.shape[2]) @ belief.model.curves[:-1].T + TINY
    return testlets.mean(np.abs(np.log(chances[::2] / chances[1::2]))).astype(np.float32)


def _at_random(testlets: int, state: State, _belief: Belief) -> Floats:
    return uniforms(state.seeds, Purpose.ORDER, np.arange(testlets)).astype(np.float32)


def _in_sequence(testlets: int, state: State, _belief: Belief) -> Floats:
    return np.arange(testlets, 0, -1, dtype=np.float32)[None].repeat(len(state.seeds), axis=0)


@dataclass(frozen=True, eq=False)
class _Aimed:
    """A rule that depends only on the running estimate of ability.

    Trick "tabulated rules": its scores are worked out once, for a fine range of estimates.
    """

    estimate: Callable[[State, Belief], Floats]
    boundaries: Floats  # between the table's rows
    table: Floats  # estimates × testlets

    def __call__(self, state: State, belief: Belief) -> Floats:
        return self.table.take(self.boundaries.searchsorted(self.estimate(state, belief)), axis=0)


def _aim(design: Design, model: Model, testlets: Testlets, scale: Scale) -> _Aimed:
    """Tabulate a testlet's mean Fisher information, or 1 / (1 + its items' mean |θ − b|)."""
    rule, mean, sd = design.selection.rule, scale.mean[0], scale.sd[0]
    estimates = mean + sd * np.linspace(-4, 4, AIMING_POINTS)
    targets = scale.cuts[0] if rule == "fisher_at_cut" else estimates
    if rule == "nearest_difficulty":
        distances = np.abs(scale.logits(targets[:, None]) / (np.abs(scale.slopes) + 1e-9))
        table: Floats = 1 / (1 + testlets.mean(distances.T))
    else:
        table = testlets.mean(scale.information(targets[:, None]).T)
    estimate: Callable[[State, Belief], Floats]
    if design.ability.estimate == "posterior_mean":
        estimate = partial(_posterior_mean, model.prior * model.abilities[:, 0])
    else:
        estimate = partial(_stepped_maximum_likelihood, mean, sd)
    # The nudge keeps an estimate midway between two cuts from hanging on its last bit.
    boundaries = (targets[:-1] + targets[1:]) / 2 + 1e-9
    return _Aimed(estimate, boundaries, np.ascontiguousarray(table, np.float32))


def _posterior_mean(weighted_abilities: Floats, _state: State, belief: Belief) -> Floats:
    return belief.likelihood @ weighted_abilities


def likeliest_node(belief: Belief) -> Ints:
    return belief.likelihood.argmax(axis=1)  # type: ignore[no-any-return]


def _stepped_maximum_likelihood(mean: float, sd: float, state: State, belief: Belief) -> Floats:
    """Rudner & Guo's estimate: the nearest of 13 points, and at most 3 more for each answer."""
    likeliest = belief.model.abilities[likeliest_node(belief), 0]
    reach = np.minimum(3 * state.answered, 6)
    return mean + sd / 2 * np.clip(np.rint((likeliest - mean) / (sd / 2)), -reach, reach)  # type: ignore[no-any-return]
