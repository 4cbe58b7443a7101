"""How likely each answer is from someone of each sheet's ability, learnt from the sitting itself.

Abilities are Rasch estimates, since totals say nothing where people get different questions. Each
item then has a nominal response model: P(answer) ∝ exp(intercept + slope × ability).
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from cutline.engine.analysis.screening.sitting import Sitting, grouped
from cutline.engine.arrays import Flags, Floats, Ints

MOST_ANSWERS = 8  # told apart on one item; rarer ones are pooled, and never count as the same
ABILITY_BANDS = 31
ROUNDS = 12
# Standard deviations of the priors, which carry small classes and seldom-shown items.
ABILITY_PRIOR, DIFFICULTY_PRIOR, INTERCEPT_PRIOR, SLOPE_PRIOR = 1.5, 2.0, 2.0, 0.5


@dataclass(frozen=True)
class Expected:
    answer: Ints  # by entry: its place among the item's answers
    chances: Floats  # entries × answers
    distinct: Flags  # items × answers: false for the pool, and for places not in use

    def surprises(self, item: Ints, entries: Ints | slice) -> Floats:
        """Entries × answers: what was given, less its chance. `item` is by entry."""
        given = self.answer[entries, None] == np.arange(self.chances.shape[1])
        found: Floats = (given - self.chances[entries]) * self.distinct[item[entries]]
        return found


def expected_answers(sitting: Sitting) -> Expected:
    answer, distinct = _commonest(sitting)
    items, width = distinct.shape
    ability = _abilities(sitting)
    bands = np.linspace(ability.min(), ability.max(), ABILITY_BANDS)
    band = np.searchsorted((bands[1:] + bands[:-1]) / 2, ability)[sitting.sheet]
    cell = (sitting.item * ABILITY_BANDS + band) * width + answer
    shape = items, ABILITY_BANDS, width
    counts = np.bincount(cell, minlength=np.prod(shape)).reshape(shape)
    earned = np.bincount(sitting.item * width + answer, sitting.share, items * width)
    shares = earned.reshape(items, width) / np.maximum(counts.sum(axis=1), 1)
    curves = _nominal_curves(counts, bands, shares).astype(np.float32)
    return Expected(answer, curves[sitting.item, band], distinct)


def _commonest(sitting: Sitting) -> tuple[Ints, Flags]:
    """Number each item's answers from the commonest, with the pool last."""
    answer = np.empty(len(sitting.item), np.int8)
    by_item = grouped(sitting.item)
    distinct = np.zeros((len(by_item), MOST_ANSWERS + 1), bool)
    for item, entries in enumerate(by_item):
        counts = np.bincount(sitting.answer[entries])
        kept = min(int((counts > 1).sum()), MOST_ANSWERS)
        places = np.argsort(np.argsort(-counts, kind="stable"))
        answer[entries] = np.minimum(places, kept)[sitting.answer[entries]]
        distinct[item, :kept] = True
    return answer, distinct[:, : int(answer.max()) + 1]


def _abilities(sitting: Sitting) -> Floats:
    """Alternating Newton steps on logit(share of the marks) = ability + easiness."""
    ability, easiness = np.zeros(sitting.size), np.zeros(int(sitting.item.max()) + 1)
    sheet, item = sitting.sheet.astype(np.intp), sitting.item.astype(np.intp)  # or each use casts
    sides = (easiness, item, DIFFICULTY_PRIOR), (ability, sheet, ABILITY_PRIOR)
    for _ in range(ROUNDS):
        for values, index, prior in sides:
            # The logistic function, with an exponential for each person and item, not each answer.
            p = 1 / (1 + np.exp(-ability)[sheet] * np.exp(-easiness)[item])
            slope = np.bincount(index, sitting.share - p, len(values)) - values / prior**2
            bend = np.bincount(index, p * (1 - p), len(values)) + 1 / prior**2
            values += np.clip(slope / bend, -1, 1)
    return ability


def _nominal_curves(counts: Ints, bands: Floats, shares: Floats) -> Floats:
    """Items × bands × answers, as `counts` is. Slopes are drawn towards the Rasch model's."""
    items, _, width = counts.shape
    people = counts.sum(axis=2)
    centre = people @ bands / np.maximum(people.sum(axis=1), 1)
    ability = bands - centre[:, None]
    terms = np.stack([np.ones_like(ability), ability], axis=2)  # items × bands × 2
    unused = np.where(counts.any(axis=1), 0.0, -50.0)
    start = ability[:, :, None] * shares[:, None] + unused[:, None]
    precision = np.repeat([INTERCEPT_PRIOR**-2, SLOPE_PRIOR**-2], width)
    weights = np.zeros((items, 2, width))
    for _ in range(ROUNDS):
        p = softmax(start + terms @ weights, axis=2)
        slope = terms.transpose(0, 2, 1) @ (counts - people[:, :, None] * p)
        slope = slope.reshape(items, -1) - precision * weights.reshape(items, -1)
        covariance = p[..., None] * (np.eye(width) - p[:, :, None])
        bend = np.einsum("ib,ibs,ibt,ibkl->isktl", people, terms, terms, covariance, optimize=True)
        bend = bend.reshape(items, 2 * width, 2 * width) + np.diag(precision)
        step = np.linalg.solve(bend, slope[..., None]).reshape(weights.shape)
        weights += step / np.maximum(np.abs(step).max(axis=(1, 2), keepdims=True), 1)
    curves: Floats = softmax(start + terms @ weights, axis=2)
    return curves
