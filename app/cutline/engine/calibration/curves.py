"""Item curves as posterior means over a fixed family, under a prior learnt from all the items."""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit, ndtri

from cutline.engine.arrays import Floats
from cutline.engine.calibration.posterior import ABILITY, Counts, Sheets, normal_weights, normalised

SLOPES = np.geomspace(0.15, 3.5, 14)
DIFFICULTIES = np.linspace(-4.5, 4.5, 37)
FLOORS = np.array([0.0, 0.1, 0.2, 0.3])
_SHAPE = (len(SLOPES), len(DIFFICULTIES), len(FLOORS))


@cache
def _family() -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Every curve at every node, and the terms that turn counts into its log-likelihood."""
    a, b, c = (x.reshape(-1, 1) for x in np.meshgrid(SLOPES, DIFFICULTIES, FLOORS, indexing="ij"))
    curves = np.clip(c + (1 - c) * expit(a * (ABILITY - b)), 1e-4, 1 - 1e-4)
    terms = np.vstack([logit(curves).T, np.log1p(-curves).T])
    return curves.astype(np.float32), terms.astype(np.float32)


class CurveLearner:
    """Fits every item's curve to expected counts, and learns what this bank's curves are like."""

    def __init__(self) -> None:
        size = np.prod(_SHAPE)
        self._prior = np.full(size, 1 / size, dtype=np.float32)

    def fit(self, counts: Counts) -> Floats:
        """Steps × nodes: each step's posterior mean curve, Σ_c P(c | its counts) · curve_c.

        Curve c's log-likelihood is Σ_g right · logit(curve) + given · log(1 − curve), which is one
        matrix product for all items and curves.
        """
        curves, terms = _family()
        logs = np.hstack([counts.right, counts.given], dtype=np.float32) @ terms
        logs -= logs.max(axis=1, keepdims=True)
        likelihood = np.exp(np.maximum(logs, -40, out=logs), out=logs)
        for _ in range(2):
            self._learn_prior(likelihood)
        weighted = likelihood @ (self._prior[:, None] * curves)
        return np.asarray(weighted / (likelihood @ self._prior)[:, None], dtype=float)

    def _learn_prior(self, likelihood: NDArray[np.float32]) -> None:
        """One EM step for the product of three marginals, each with one pseudo-item."""
        items = (self._prior * (1 / (likelihood @ self._prior) @ likelihood)).reshape(_SHAPE)
        margins = [items.sum(axis=others) for others in ((1, 2), (0, 2), (0, 1))]
        prior = np.einsum("i,j,k->ijk", *(margin + 1 / len(margin) for margin in margins))
        self._prior = (prior / prior.sum()).ravel()


def normal_scores(sheets: Sheets) -> Floats:
    """A first guess at ability: the normal score of how far each person beat the items' means."""
    blocks = sheets.blocks
    right = sum(block.right.sum(axis=0) for block in blocks)
    easiness = (right + 1) / (sum(block.given.sum(axis=0) for block in blocks) + 2)
    surplus = np.concatenate(
        [(b.right.sum(axis=1) - b.given @ easiness) / (b.given.sum(axis=1) + 1) for b in blocks]
    )
    _, place, ties = np.unique(surplus.round(9), return_inverse=True, return_counts=True)
    scores: Floats = ndtri((ties.cumsum() - ties / 2)[place] / len(surplus))
    return scores


def first_counts(sheets: Sheets, ability: Floats) -> Counts:
    """With everyone near their normal score."""
    scores = normal_scores(sheets)[:, None]
    near = (normalised(-0.5 * ((ability - scores[b.rows]) / 0.3) ** 2) for b in sheets.blocks)
    return sheets.counts_by_block(near)


def latent_curves(sheets: Sheets, learner: CurveLearner | None = None) -> Floats:
    """Steps × nodes, from the answers alone, with standard normal ability."""
    learner = learner or CurveLearner()
    counts = first_counts(sheets, ABILITY)
    for _ in range(6):
        counts = sheets.expected(learner.fit(counts), normal_weights(ABILITY))
    return learner.fit(counts)
