"""Recalibration on an earlier calibration's scale, from answers that may be few and adaptive.

The earlier parameters count as the answers that they rested on, and the new cohort has an ability
distribution of its own, so an abler cohort neither makes the items look easier nor moves a cut.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
from scipy.special import logit

from cutline.engine.arrays import Floats
from cutline.engine.calibration import judged
from cutline.engine.calibration.boundaries import fit_boundaries, shares_by_total
from cutline.engine.calibration.curves import CurveLearner
from cutline.engine.calibration.irt.logistic import typical_items
from cutline.engine.calibration.irt.rasch import (
    MILD_SD,
    dimension_index,
    estimate_rasch,
    rasch_items,
)
from cutline.engine.calibration.pilot import (
    ENOUGH_IN_A_LEVEL,
    Fit,
    Pilot,
    thin_levels,
    with_parameters,
)
from cutline.engine.calibration.pooled import node_fields
from cutline.engine.calibration.posterior import (
    ABILITY,
    Counts,
    Sheets,
    moments,
    normal_weights,
)
from cutline.engine.calibration.proportions import shares_right
from cutline.engine.calibration.steps import Steps, step_errors
from cutline.engine.calibration.views import Curves, curves_of
from cutline.engine.design.resolve_limits import MAX_ITEMS
from cutline.engine.model.calibration import Calibration, ItemParameters
from cutline.engine.placement.calibrating import refine
from cutline.engine.responses import Responses, sum_given
from cutline.errors import InvalidInput

# How many answers a judgement, and an imported parameter, are taken to be worth.
_JUDGED_WORTH = 4
_IMPORTED_WORTH = 200
# The earlier population counts as this many people in the new cohort's distribution.
_POPULATION_WORTH = 10
_MEASURED_AFTER = 10


def usable_anchor(anchor: Calibration, responses: Responses) -> Calibration:
    """Without the withheld items that have new answers: their keys may have been mended."""
    answers = dict(zip(responses.items, sum_given(responses.scores), strict=True))
    items = tuple(
        item
        for item in anchor.items
        if not (item.withheld and answers.get(item.item, 0) >= _MEASURED_AFTER)
    )
    return anchor.model_copy(update={"items": items})


def recalibrate(pilot: Pilot, anchor: Calibration) -> Fit:
    """`pilot` lists the anchor's items first, in its order and at its worths, then new ones."""
    if not pilot.answers[: len(anchor.items)].any():
        raise InvalidInput(
            "None of the answers is to an item of the earlier calibration, so nothing links the "
            "two scales. Give some of its items together with the new ones."
        )
    pilot = replace(pilot, known=Steps.of_items(anchor.items))
    if anchor.method == "labelled":
        fit = refine(pilot, anchor, _earlier_counts(pilot, anchor, curves_of(anchor, anchor.items)))
    elif anchor.kind == "pooled":
        fit = _pooled(pilot, anchor)
    elif anchor.kind == "level_table":
        fit = _level_table(pilot, anchor)
    elif any(item.slopes or item.upper != 1 for item in anchor.items):
        raise InvalidInput(
            "Items on several dimensions at once, or with an upper asymptote, are imported and "
            "cannot be refitted. Import a new parameter table, or calibrate afresh."
        )
    elif any(item.graded for item in anchor.items):
        raise InvalidInput(
            "The graded response model is imported and cannot be refitted. Import a new parameter "
            "table, or calibrate afresh."
        )
    elif all(item.a == 1 and item.c == 0 for item in anchor.items):
        fit = _rasch(pilot, anchor)
    elif len(anchor.dimensions) > 1:
        raise InvalidInput(
            "Only Rasch items can be refitted on several dimensions, and these have slopes or "
            "guessing. Import a new parameter table, or calibrate afresh."
        )
    else:
        fit = _logistic(pilot, anchor)
    return fit


def _worth(item: ItemParameters) -> int:
    return _IMPORTED_WORTH if item.answers is None else max(item.answers, _JUDGED_WORTH)


def _updated(anchor: Calibration, fitted: Sequence[ItemParameters]) -> Calibration:
    """The anchor with new parameters. An item with no new answers keeps its own."""
    items = [*anchor.items, *fitted[len(anchor.items) :]]
    for index, (old, new) in enumerate(zip(anchor.items, fitted, strict=False)):
        if new.answers:
            # Not the sum: the new answers may be the very ones that the anchor rested on.
            answers = max(new.answers, _IMPORTED_WORTH if old.answers is None else old.answers)
            items[index] = with_parameters(old, new.model_copy(update={"answers": answers}))
    if len(anchor.dimensions) == 1:
        items = [item.model_copy(update={"dimension": anchor.dimensions[0]}) for item in items]
    return anchor.model_copy(update={"items": tuple(items)})


def _cohort(sheets: Sheets, old: Curves, normal: bool) -> tuple[Floats, Counts]:
    """The new cohort's distribution, and its counts, under the earlier parameters.

    By EM: the distribution over nodes is the sum of the posteriors, plus a few of the earlier
    population, and is then made normal.
    """
    unknown = np.full((len(sheets.steps.item) - len(old.p), len(old.prior)), 0.5)
    likelihood = sheets.posterior(np.vstack([old.p, unknown]), np.ones(len(old.prior)))
    cohort = old.prior
    for _ in range(50):
        people = cohort * (1 / (likelihood @ cohort) @ likelihood) + _POPULATION_WORTH * old.prior
        cohort = (
            normal_weights(old.ability, *moments(old.ability, people))
            if normal
            else people / people.sum()
        )
    likelihood *= cohort
    likelihood /= likelihood.sum(axis=1, keepdims=True)
    return cohort, sheets.counts(likelihood)


def _earlier_counts(pilot: Pilot, anchor: Calibration, old: Curves) -> Counts:
    """The anchor as the counts that it stands for: given = worth × prior, right = given × p."""
    given = np.outer([_worth(item) for item in anchor.items], old.prior)
    right = given[old.steps.item] * old.steps.reaching(old.p)
    # A later step is given to those who climbed the one before.
    is_first = old.steps.height[:, None] == 1
    given = np.where(is_first, given[old.steps.item], np.roll(right, 1, axis=0))
    room = ((0, len(pilot.sheets.steps.item) - len(given)), (0, 0))
    return Counts(np.pad(right, room), np.pad(given, room))


def _refit(
    pilot: Pilot, anchor: Calibration, old: Curves, fit: Callable[[Counts], Floats]
) -> tuple[Floats, Floats, Counts]:
    """The new curves, the cohort's distribution, and the counts behind the curves."""
    sheets, earlier = pilot.sheets, _earlier_counts(pilot, anchor, old)
    cohort, counts = _cohort(sheets, old, normal=anchor.kind != "level_table")
    counts += earlier
    for _ in range(11):
        counts = sheets.expected(fit(counts), cohort) + earlier
    return fit(counts), cohort, counts


def _level_table(pilot: Pilot, anchor: Calibration) -> Fit:
    def fit(counts: Counts) -> Floats:
        # One answer at the item's overall share, for a level that a new item has hardly met.
        overall = (counts.right.sum(axis=1) + 0.5) / (counts.given.sum(axis=1) + 1)
        return shares_right(Counts(counts.right + overall[:, None], counts.given + 1))

    p, _, _ = _refit(pilot, anchor, curves_of(anchor, anchor.items), fit)
    return Fit(_updated(anchor, pilot.tabled_items(p)))


def _pooled(pilot: Pilot, anchor: Calibration) -> Fit:
    old = curves_of(anchor, anchor.items)
    if old.ability.shape != ABILITY.shape or not np.allclose(old.ability, ABILITY):
        raise InvalidInput(
            "The earlier calibration's ability points have been edited. Calibrate afresh."
        )
    p, cohort, _ = _refit(pilot, anchor, old, CurveLearner().fit)
    calibration = _updated(anchor, pilot.tabled_items(p))
    if anchor.provisional:
        calibration = calibration.model_copy(update=_settled(pilot, calibration, cohort))
    return Fit(calibration, _drift(old, cohort) if anchor.method != "judged" else ())


def _settled(pilot: Pilot, calibration: Calibration, cohort: Floats) -> dict[str, Any]:
    """Place a provisional calibration's levels again, now that more is known of the items."""
    mark, truth = calibration.pass_mark, pilot.truth
    posterior = pilot.sheets.posterior(curves_of(calibration, calibration.items).p, cohort)
    if mark is None:
        if truth is None or truth.counts.min() < ENOUGH_IN_A_LEVEL:
            return {}
        shares = fit_boundaries(ABILITY, posterior, truth).shares(ABILITY)
        return node_fields(cohort, shares) | {"provisional": ()}
    counted = np.isin(pilot.items, mark.items)
    curves = curves_of(calibration, list(compress(calibration.items, counted)))
    shares = shares_by_total(curves.p, mark.totals, mark.out_of, curves.steps)
    reasons = thin_levels(calibration.levels or (), (posterior @ shares).sum(axis=0).tolist())
    answers = np.array([item.answers or 0 for item in calibration.items])[counted]
    unmeasured = int((answers < _MEASURED_AFTER).sum())
    if calibration.method == "judged" and unmeasured > len(answers) / 3:
        still = (
            f"{unmeasured} of the {len(answers)} items have fewer than {_MEASURED_AFTER} answers."
        )
        return node_fields(cohort, shares) | {"provisional": (judged.REASON, still, *reasons)}
    settled: dict[str, Any] = {"provisional": reasons, "method": "pooled"}
    if calibration.method == "judged":  # it keeps its cap, having no pilot's sheets to go by
        settled["test_length"] = calibration.test_length or MAX_ITEMS
    return node_fields(cohort, shares) | settled


def _drift(old: Curves, cohort: Floats) -> tuple[str, ...]:
    mean, sd = moments(old.ability, old.prior)
    shift = (moments(old.ability, cohort)[0] - mean) / sd
    if abs(shift) < 0.5:
        return ()
    return (
        f"These examinees are {'stronger' if shift > 0 else 'weaker'} than the earlier ones, by "
        f"{abs(shift):.1f} standard deviations. The standard that they must meet is unchanged.",
    )


def _logistic(pilot: Pilot, anchor: Calibration) -> Fit:
    old, guessing = curves_of(anchor, anchor.items), any(item.c for item in anchor.items)
    items = typical_items(pilot, guessing, old.ability, priors=True)
    for index, item in enumerate(anchor.items):
        intercepts = [-item.a * b for b in item.thresholds or [item.b or 0.0]]
        own = [item.a, *intercepts, *[logit(max(item.c, 0.01))] * guessing]
        items.values[index, : len(own)] = own
    _, cohort, counts = _refit(pilot, anchor, old, items.fit)
    covariances = np.linalg.inv(items.information(counts))
    fitted = [
        items.parameters(name, index, covariances[index], int(pilot.answers[index]))
        for index, name in enumerate(pilot.items)
    ]
    return Fit(_updated(anchor, fitted), _drift(old, cohort))


def _rasch_errors(item: ItemParameters) -> list[float]:
    # A Rasch answer carries about a fifth of a unit of information, which its steps share.
    count, stated = len(item.outcomes) - 1, item.standard_errors or {}
    likely = step_errors([(_worth(item) / 5 / count) ** -0.5] * count)
    return [stated.get(name) or error for name, error in likely.items()]


def _rasch(pilot: Pilot, anchor: Calibration) -> Fit:
    names = anchor.dimensions if len(anchor.dimensions) > 1 else ()
    for item, dimension in zip(pilot.items, pilot.dimensions, strict=False):
        if names and dimension not in names:
            raise InvalidInput(
                f"Item {item} is on the dimension '{dimension}', which the earlier calibration "
                f"lacks (it has {', '.join(names)}). Calibrate afresh."
            )
    known = np.array([b for item in anchor.items for b in item.thresholds or [item.b]], dtype=float)
    errors = [error for item in anchor.items for error in _rasch_errors(item)]
    room = (0, len(pilot.sheets.steps.item) - len(known))
    estimate = estimate_rasch(
        pilot.sheets,
        dimension_index(pilot, names),
        len(names) or 1,
        np.pad(known, room, constant_values=known.mean()),
        np.pad(errors, room, constant_values=MILD_SD) ** -2.0,
        anchored=True,
    )
    return Fit(_updated(anchor, rasch_items(pilot, estimate)))
