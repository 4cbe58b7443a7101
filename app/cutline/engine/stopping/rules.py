"""Stopping rules. Each gives every examinee a reason to stop, or GO_ON, which is 0."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from cutline.engine.arrays import TINY, Floats, Ints, Keys, largest, rows_where
from cutline.engine.design.keys import Design, Stopping
from cutline.engine.model.deciding import DecidingBelief
from cutline.engine.model.measurement import Measurement
from cutline.engine.model.posterior import Belief, Model, Posterior
from cutline.engine.model.scale import Scale
from cutline.engine.model.testlets import Testlets
from cutline.engine.selection.rules import likeliest_node
from cutline.engine.state import State
from cutline.engine.stopping.induction import Induction, build_induction
from cutline.engine.stopping.lookahead import HORIZON, lookahead_pays
from cutline.engine.stopping.plans import Plan, best_plan, spread_plan
from cutline.engine.stopping.reasons import BANK_EXHAUSTED, CANNOT_HELP, CONFIDENCE, RISK, SPRT

Stopper = Callable[[State, Belief, Keys], Ints]

SHORT_PLAN, ADAPTIVE_PLAN = 6, 24
# Questions cannot help once all that they could do is to mend one decision in this many.
NO_HELP = 1 / 2000


def decide(design: Design, state: State, belief: Belief) -> tuple[Ints, Posterior]:
    """The level with the least expected loss (a tie goes to the lower), and its grounds."""
    posterior = belief.model.settle(state, belief)
    return _level(design, belief, posterior), posterior


def _level(design: Design, belief: Belief, posterior: Posterior) -> Ints:
    if design.decision == "ability_estimate":
        cuts = design.ability.cuts or ()
        abilities = belief.model.abilities[likeliest_node(belief), 0]
        return np.searchsorted([*cuts.values()] if isinstance(cuts, dict) else cuts, abilities)  # type: ignore[no-any-return]
    losses = posterior.totals("losses")[:, :-1]
    return (losses <= losses.min(axis=1, keepdims=True) * (1 + 1e-7)).argmax(axis=1)  # type: ignore[no-any-return]


def build_stopper(
    design: Design, measurement: Measurement, testlets: Testlets, scale: Scale | None
) -> Stopper | None:
    if design.decides == "topics" and design.stopping.rule != "fixed":
        return partial(_every_topic_clear, design)
    if design.stopping.rule == "settled":
        return partial(_settled, design, testlets)
    if design.stopping.rule == "confidence":
        return partial(_confident, design)
    if design.stopping.rule == "sprt":
        return partial(_wald, design.stopping, measurement.shares)
    if design.stopping.rule == "risk":
        return _risk(design, measurement.model, testlets, scale)
    return None


def _confident(design: Design, state: State, belief: Belief, _keys: Keys) -> Ints:
    """Stop when the decided level is probable enough, and each kind of error improbable enough."""
    stopping, posterior = design.stopping, belief.model.settle(state, belief)
    levels = posterior.totals("levels")  # examinees × levels
    if largest(levels) < stopping.confidence - 1e-9:
        return np.zeros(len(levels), int)
    decided = _level(design, belief, posterior)
    sure = levels[np.arange(len(decided)), decided] >= stopping.confidence - 1e-9
    for limit, erring in ((stopping.too_high, np.less), (stopping.too_low, np.greater)):
        if limit is not None:
            wrong = erring(np.arange(levels.shape[1]), decided[:, None])
            sure &= (levels * wrong).sum(axis=1) <= limit + 1e-9
    return CONFIDENCE * sure


def _settled(design: Design, testlets: Testlets, state: State, belief: Belief, keys: Keys) -> Ints:
    """Stop when sure enough, or sooner where more questions cannot help.

    They cannot when the ability is as good as known and the levels themselves are blurred there,
    or when the few that the cap still allows would hardly ever change the decision.
    """
    reasons = _confident(design, state, belief, keys)
    present = belief.totals("losses")[:, :-1].min(axis=1)
    helpless = present - belief.unavoidable_loss() < NO_HELP
    most = design.stopping.max_items or 0
    if most - largest(state.answered) <= HORIZON:
        room = most - state.answered
        if len(rows := rows_where((room <= HORIZON) & ~helpless & (reasons == 0))):
            plan = best_plan(testlets, keys[rows], room[rows], int(largest(room[rows]))).whole()
            helpless[rows] = ~lookahead_pays(belief.of(rows), plan, NO_HELP / HORIZON)
    if np.count_nonzero(helpless):
        reasons[helpless & (reasons == 0)] = CANNOT_HELP
    return reasons


def _every_topic_clear(design: Design, state: State, belief: Belief, keys: Keys) -> Ints:
    """Stop when the level is sure, and no topic is unclear that has a question left."""
    assert isinstance(belief, DecidingBelief)
    reasons = np.where(belief.unclear.any(axis=1), BANK_EXHAUSTED, CONFIDENCE)
    done = ~belief.wanted(keys).any(axis=1) & (_confident(design, state, belief, keys) > 0)
    return reasons * done


def _wald(stopping: Stopping, shares: Floats, state: State, belief: Belief, _keys: Keys) -> Ints:
    """Stop when some level beats both of its neighbours by Wald's bounds.

    Each cut has a log-likelihood ratio (examinees × cuts) of the level above to the one below. It
    is settled upwards at log((1 − β) / α), and downwards at log(β / (1 − α)).
    """
    cuts = len(shares) - 1
    if belief.model.edges:  # the last nodes lie at each cut − delta, and then at each cut + delta
        ratios = state.evidence[:, -cuts:] - state.evidence[:, -2 * cuts : -cuts]
    else:
        ratios = np.diff(np.log(belief.totals("levels") / shares + TINY), axis=1)
    above = ratios >= np.log((1 - stopping.beta) / stopping.alpha) - 1e-9
    below = ratios <= np.log(stopping.beta / (1 - stopping.alpha)) + 1e-9
    return SPRT * (below[:, 0] | above[:, -1] | (above[:, :-1] & below[:, 1:]).any(axis=1))  # type: ignore[no-any-return]


@dataclass(frozen=True, eq=False)
class Risk:
    """Go on while some plan is expected to save more than its items cost."""

    item_cost: float
    max_items: int
    plans: tuple[Callable[[Keys, Floats], Plan], ...]  # the cheapest to weigh first
    induction: Induction | None

    def __call__(self, state: State, belief: Belief, keys: Keys) -> Ints:
        pays = self.induction.pays if self.induction else lookahead_pays
        room = self.max_items - state.answered
        stop = np.ones(len(room), bool)
        rows = rows_where(belief.totals("losses")[:, :-1].min(axis=1) > self.item_cost)
        for make_plan in self.plans:
            if len(rows):
                worthwhile = pays(
                    belief.of(rows), make_plan(keys[rows], room[rows]), self.item_cost
                )
                stop[rows[worthwhile]] = False
                rows = rows[~worthwhile]
        return RISK * stop


def _risk(design: Design, model: Model, testlets: Testlets, scale: Scale | None) -> Risk:
    induction = build_induction(model, scale)
    in_sequence = design.selection.rule == "sequence"
    horizons = [HORIZON]
    if induction is not None:
        longest = induction.horizon if in_sequence else min(ADAPTIVE_PLAN, induction.horizon)
        horizons = [SHORT_PLAN, max(longest, SHORT_PLAN)]
    plans = [partial(best_plan, testlets, horizon=horizon) for horizon in horizons]
    if scale is not None and len(model.edges) > 1 and not in_sequence:
        leading = scale.main_dimension[testlets.members[:, 0]]
        groups = tuple(np.flatnonzero(leading == each) for each in np.unique(leading))
        plans = [plans[0], partial(spread_plan, testlets, horizon=horizons[-1], groups=groups)]
    return Risk(
        design.loss.item_cost or 0.0, design.stopping.max_items or 0, tuple(plans), induction
    )
