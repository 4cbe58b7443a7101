"""Item curves as posterior means over a fixed family, under a prior learnt from all items."""

import numpy as np
from scipy.special import expit, ndtri
from scipy.stats import rankdata

from cutline.engine.calibration.posterior import ABILITY, Floats, Sheets, normal_weights, normalised

SLOPES = np.geomspace(0.15, 3.5, 14)
DIFFICULTIES = np.linspace(-4.5, 4.5, 37)
FLOORS = np.array([0.0, 0.1, 0.2, 0.3])


def first_posterior(sheets: Sheets) -> Floats:
    easiness = (sheets.right.sum(0) + 1) / (sheets.given.sum(0) + 2)
    surplus = (sheets.right.sum(1) - sheets.given @ easiness) / (sheets.given.sum(1) + 1)
    scores = ndtri(rankdata(surplus) / (len(surplus) + 1))
    return normalised(-0.5 * ((ABILITY - scores[:, None]) / 0.3) ** 2)


def latent_curves(sheets: Sheets) -> Floats:
    a, b, c = (x.reshape(-1, 1) for x in np.meshgrid(SLOPES, DIFFICULTIES, FLOORS, indexing="ij"))
    family = np.clip(c + (1 - c) * expit(a * (ABILITY - b)), 1e-4, 1 - 1e-4)
    posterior = first_posterior(sheets)
    for _ in range(8):
        counts = sheets.counts(posterior)
        logs = counts.right @ np.log(family).T + (counts.given - counts.right) @ np.log1p(-family).T
        p = normalised(logs) @ family
        posterior = sheets.posterior(p, normal_weights(ABILITY))
    return p
