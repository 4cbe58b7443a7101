"""The default calibration: items borrow strength from each other, and levels from ability."""

from typing import Any

from cutline.engine.arrays import Floats
from cutline.engine.calibration.boundaries import fit_boundaries, shares_by_total
from cutline.engine.calibration.curves import CurveLearner, latent_curves
from cutline.engine.calibration.pilot import Fit, Pilot
from cutline.engine.calibration.posterior import ABILITY, TINY, normal_weights
from cutline.engine.model.calibration import Calibration, Nodes

# The normal distribution's level shares count as this many examinees beside the pilot's own.
_NORMAL_WORTH = 10


def node_fields(prior: Floats, shares: Floats, ability: Floats = ABILITY) -> dict[str, Any]:
    """A pooled calibration's `nodes` and `prior`. No level is ever quite impossible."""
    shares = (shares + 1e-9) / (shares + 1e-9).sum(axis=1, keepdims=True)
    nodes = Nodes(ability=ability.tolist(), prior=prior.tolist(), level_shares=shares.tolist())
    return {"nodes": nodes, "prior": tuple((prior @ shares).tolist())}


def _with_level_shares(prior: Floats, shares: Floats, people: Floats) -> Floats:
    """Real cohorts are not normal, so give each level about the share that it had in the pilot.

    w′[g] ∝ w[g] Σ_k shares[g, k] (people[k] / normal share of k + a constant).
    """
    normal = prior @ shares + TINY
    reweighted: Floats = prior * (shares @ (people / normal + _NORMAL_WORTH))
    reweighted /= reweighted.sum()
    return reweighted


def fit_pooled(pilot: Pilot) -> Fit:
    truth, sheets = pilot.known_levels("pooled"), pilot.sheets
    prior, learner = normal_weights(ABILITY), CurveLearner()
    p = latent_curves(sheets, learner)
    warnings: tuple[str, ...] = ()
    if truth.totals and not pilot.nearly_complete:
        # Levels guessed from part of a sheet would blur the cut; the curves place it directly.
        for _ in range(8):
            p = learner.fit(sheets.counts(sheets.posterior(p, prior)))
        shares = shares_by_total(p, truth.totals, sheets.steps.full.out_of, sheets.steps)
    else:
        boundaries = fit_boundaries(ABILITY, sheets.posterior(p, prior), truth)
        recorded = boundaries.likelihood(ABILITY, truth.index)
        for _ in range(4):
            p = learner.fit(sheets.counts(sheets.posterior(p, prior * recorded)))
        posterior = sheets.posterior(p, prior)
        boundaries = fit_boundaries(ABILITY, posterior, truth)
        shares, warnings = boundaries.shares(ABILITY), boundaries.warnings()
        prior = _with_level_shares(
            prior, shares, boundaries.people(ABILITY, posterior, truth.index)
        )
    calibration = Calibration(
        kind="pooled",
        method="pooled",
        items=pilot.tabled_items(p),
        **node_fields(prior, shares),
        **pilot.standard(),
    )
    return Fit(calibration, warnings)
