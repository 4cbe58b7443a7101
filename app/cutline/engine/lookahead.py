"""Whether giving the start of a plan, then deciding on its sum scores, beats deciding now."""

import numpy as np

from cutline.engine.arrays import Flags
from cutline.engine.models import Belief
from cutline.engine.plans import Plan
from cutline.engine.splits import add_item

HORIZON = 16
NEGLIGIBLE = 1e-9  # a smaller share of the loss is rounding error


def lookahead_pays(belief: Belief, plan: Plan, item_cost: float) -> Flags:
    model = belief.model
    count, places = plan.items.shape
    present = belief.joint("losses", [np.ones((1, a.stop - a.start)) for a in model.axes])
    # What the loss after each place must fall below, to be worth the items up to there.
    bars = present.reshape(count, -1)[:, :-1].min(axis=1, keepdims=True) * (1 - NEGLIGIBLE)
    bars = (bars - item_cost * np.arange(1, places + 1)) * plan.may_stop
    axis_of = model.axis_of[plan.items]
    scores = [np.zeros((count, places + 2, axis.stop - axis.start)) for axis in model.axes]
    reach = np.ones((count, len(scores)), int)
    for own in scores:
        own[:, 0] = 1
    pays, rows, items = np.zeros(count, bool), np.arange(count), plan.items
    for place in range(places):
        chances = model.curves[items[:, place]]
        for number, axis in enumerate(model.axes):
            add_item(scores[number], chances[:, axis], reach[:, number].max())
            reach[:, number] += axis_of[:, place] == number
        if bars[:, place].max() <= 0:
            continue
        factors = [own[:, :size] for own, size in zip(scores, reach.max(axis=0), strict=True)]
        losses = belief.joint("losses", factors)[:, :-1].min(axis=1)
        pays[rows] |= losses.reshape(len(rows), -1).sum(axis=1) < bars[:, place]
        unsettled = np.flatnonzero(~pays[rows])
        if not len(unsettled):
            break
        if 4 * len(unsettled) <= 3 * len(rows):
            belief, scores = belief.of(unsettled), [own[unsettled] for own in scores]
            rows, items, axis_of = rows[unsettled], items[unsettled], axis_of[unsettled]
            bars, reach = bars[unsettled], reach[unsettled]
    return pays
