"""The 2PL, 3PL and generalised partial credit models, by Bock & Aitkin's EM."""

from typing import Literal

import numpy as np
from scipy.special import logsumexp

from cutline.engine.arrays import Floats
from cutline.engine.calibration.curves import first_counts
from cutline.engine.calibration.irt.cuts import ability_cuts
from cutline.engine.calibration.irt.logistic_items import LogisticItems
from cutline.engine.calibration.irt.partial_credit import PartialCreditItems
from cutline.engine.calibration.pilot import Fit, Pilot
from cutline.engine.calibration.posterior import (
    Sheets,
    moments,
    normal_weights,
    normalised,
)
from cutline.engine.model.calibration import Calibration, Population
from cutline.errors import InvalidInput
from cutline.wording import listed

TOLERANCE = 1e-4
MOST_ROUNDS = 500


def nodes_for(sheets: Sheets) -> Floats:
    """Standard nodes, close enough together for the longest sheet's narrow posterior."""
    longest = (sheets.asked @ sheets.steps.top**2).max()
    return np.linspace(-6.0, 6.0, max(61, round(4.3 * np.sqrt(longest))))


def typical_items(pilot: Pilot, guessing: bool, ability: Floats, priors: bool) -> LogisticItems:
    """Where a fit starts."""
    steps = pilot.sheets.steps
    if steps.single:
        return LogisticItems.typical(steps, 2 + guessing, ability, priors)
    if guessing:
        several = [name for name, top in zip(pilot.items, steps.top, strict=True) if top > 1]
        raise InvalidInput(
            f"The 3pl model cannot take items that give part of their marks: {listed(several)}. "
            "Use pooled, rasch or 2pl."
        )
    return PartialCreditItems.typical(steps, 1 + steps.top.max(), ability, priors)


def fit_logistic(pilot: Pilot, model: Literal["2pl", "3pl"], priors: bool = True) -> Fit:
    sheets = pilot.sheets
    ability = nodes_for(sheets)
    prior = normal_weights(ability)
    items = typical_items(pilot, model == "3pl", ability, priors)
    counts = first_counts(sheets, ability)
    for _ in range(3):
        items.fit(counts)
    warnings: tuple[str, ...] = ()
    for _ in range(MOST_ROUNDS):
        before, posterior = items.values, sheets.posterior(items.curves(), prior)
        items.fit(sheets.counts(posterior))
        # Parameter expansion (Liu, Rubin & Wu): plain EM finds a long test's scale very slowly.
        items.standardise(*moments(ability, posterior.sum(axis=0) + prior * priors))
        if np.abs(items.values - before).max() < TOLERANCE:
            break
    else:
        warnings = (
            f"The {model} fit had not settled after {MOST_ROUNDS} rounds. It needs more examinees.",
        )
    p = items.curves()
    logs = sheets.log_likelihood(p) + np.log(prior)
    covariances = items.covariances(sheets, normalised(logs))
    cuts, doubts = ability_cuts(pilot, ability, prior, p)
    calibration = Calibration(
        kind="irt",
        method=model,
        items=tuple(
            items.parameters(name, index, covariances[index], int(pilot.answers[index]))
            for index, name in enumerate(pilot.items)
        ),
        population=Population(mean=(0.0,), sd=(1.0,), correlation=((1.0,),)),
        cuts=cuts,
        **pilot.standard(),
    )
    return Fit(calibration, warnings + doubts, float(logsumexp(logs, axis=1).sum()))
