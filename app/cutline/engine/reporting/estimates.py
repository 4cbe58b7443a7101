"""What answers say about a cohort when people stopped early or were given questions to suit them.

Their shares of the marks cannot be compared, so each gets an estimate of their share on all the
items. The likelihood allows for any rule of choosing and stopping that looks only at the answers.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit, logit

from cutline.engine.arrays import Floats
from cutline.engine.calibration.posterior import ABILITY, moments, normal_weights, normalised
from cutline.engine.calibration.steps import Steps
from cutline.engine.calibration.views import Curves, curves_of
from cutline.engine.procedure import Procedure
from cutline.engine.reporting.answers import SAMPLE_CELLS, Answers

POINTS = 400  # that stand for a population in several dimensions
BAND = 0.4  # standard deviations of ability
FITTING_ROUNDS, WEIGHING_ROUNDS = 40, 40
SHRINKING = 0.1  # keeps the easiness of an item that everyone got right finite


def calibrated_curves(procedure: Procedure) -> Curves:
    calibration, scale = procedure.calibration, procedure.scale
    if scale is None or len(scale.sd) == 1:
        return curves_of(calibration, calibration.items)
    steps = Steps.of_items(calibration.items)
    spread = np.random.default_rng(0).standard_normal((POINTS // 2, len(scale.sd))) @ scale.factor
    spread = np.vstack([spread, -spread])
    items = np.broadcast_to(np.arange(len(steps.top)), (POINTS, len(steps.top)))
    ending = scale.chances(scale.mean + spread, items)[:, steps.item, steps.height - 1].T
    p = steps.climbing(steps.at_least(ending))
    return Curves((spread / scale.sd).mean(axis=1), np.full(POINTS, 1 / POINTS), p, steps)


def fitted_curves(answers: Answers) -> Curves:
    """For an exam with no calibration: logit P = slope · θ + each step's easiness, by EM.

    There is one slope, because such an exam counts every mark alike, and because a slope for each
    item fits a small cohort's luck and overstates the reliability.
    """
    sheets, prior = answers.fitting(SAMPLE_CELLS).sheets(), normal_weights(ABILITY)
    slope, easiness = 1.0, logit((sheets.right.sum(axis=0) + 0.5) / (sheets.given.sum(axis=0) + 1))
    for _ in range(FITTING_ROUNDS):
        p = expit(slope * ABILITY + easiness[:, None])
        counts = sheets.counts(sheets.posterior(p, prior))
        surplus, weight = counts.right - counts.given * p, counts.given * p * (1 - p)
        easiness += (surplus.sum(axis=1) - easiness * SHRINKING) / (weight.sum(axis=1) + SHRINKING)
        slope += (surplus @ ABILITY).sum() / ((weight @ ABILITY**2).sum() + SHRINKING)
    return Curves(ABILITY, prior, expit(slope * ABILITY + easiness[:, None]), sheets.steps)


@dataclass(frozen=True, eq=False)
class Estimates:
    curves: Curves  # whose prior is this cohort's
    posterior: Floats  # people × points
    true_share: Floats  # at each point: the expected share of the marks on the items that count

    @cached_property
    def shares(self) -> Floats:
        return self.posterior @ self.true_share

    @property
    def mean(self) -> float:
        return float(self.shares.mean())

    @cached_property
    def error(self) -> float:
        """The root of the mean posterior variance."""
        variances = self.posterior @ self.true_share**2 - self.shares**2
        return float(np.sqrt(max(variances.mean(), 0.0)))

    @property
    def standard_deviation(self) -> float:
        """Of the true shares, which vary more than cautious estimates of them do."""
        return float(np.hypot(self.shares.std(), self.error))

    @property
    def reliability(self) -> float | None:
        spread = self.standard_deviation
        return 1 - (self.error / spread) ** 2 if spread > 1e-6 else None


def estimate(answers: Answers, curves: Curves, weights: Floats) -> Estimates:
    """`answers` are to the items of `curves`, and `weights` is each one's worth in the total."""
    steps = curves.steps
    parts = (normalised(each.log_likelihood(curves.p)) for each in answers.sheets_in_parts(steps))
    likelihood = np.vstack(list(parts))
    prior = _cohort_prior(likelihood, curves)
    likelihood *= prior
    likelihood /= likelihood.sum(axis=1, keepdims=True)
    true_share = weights @ steps.mean_share(curves.p) / weights.sum()
    return Estimates(Curves(curves.ability, prior, curves.p, steps), likelihood, true_share)


def _cohort_prior(likelihood: Floats, curves: Curves) -> Floats:
    """A cohort may be unlike the pilot, so each band of ability is weighed again, by EM."""
    mean, sd = moments(curves.ability, curves.prior)
    _, band = np.unique(np.rint((curves.ability - mean) / sd / BAND), return_inverse=True)
    members = np.eye(band.max() + 1)[band] * (curves.prior[:, None] + 1e-300)
    weights = members.sum(axis=0)
    members /= weights
    by_band = likelihood @ members
    for _ in range(WEIGHING_ROUNDS):
        weights = weights * (1 / (by_band @ weights) @ by_band) / len(by_band)
    prior: Floats = members @ weights
    return prior
