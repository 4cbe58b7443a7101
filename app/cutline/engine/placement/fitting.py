"""Each question's curve as a posterior mean: its label is the prior, and answers the evidence.

A label's prior stays in every fit and the levels never move, so a cohort's own distribution is
left free. A weak cohort is then found to be weak, and does not make the questions look hard.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from cutline.engine.arrays import Floats, Ints
from cutline.engine.calibration.posterior import Counts, Sheets, normalised
from cutline.engine.calibration.steps import Steps
from cutline.engine.placement.scale import BANK_PRIOR, SLOPES, SLOPES_IN_BANK, LevelScale

_CEILING = 0.98  # even the ablest slip
_ROUNDS = 50
_COHORT_WORTH = 5  # the even spread over the levels counts as this many people


@dataclass(frozen=True)
class _Family:
    """Questions with the same marks and chance of a guess, and every curve that they may have."""

    items: Ints
    rows: Ints  # items × their steps
    curves: Floats  # curves × steps × nodes: the chance of climbing each

    @cached_property
    def logits(self) -> Floats:
        return np.log(self.curves) - self.misses

    @cached_property
    def misses(self) -> Floats:
        return np.log1p(-self.curves)


class LabelledItems:
    def __init__(
        self,
        scale: LevelScale,
        steps: Steps,
        labels: Sequence[int | None],
        guessing: Sequence[float],
    ) -> None:
        self._scale, self._steps = scale, steps
        priors = scale.difficulty_priors([k in labels for k in range(len(scale.edges) - 1)])
        self._difficulties = priors[[-1 if label is None else label for label in labels]]
        alike = defaultdict(list)
        for item, (marks, floor) in enumerate(zip(steps.curved, guessing, strict=True)):
            alike[tuple(each / marks[-1] for each in marks), round(floor, 2)].append(item)
        self._families = [self._family(np.array(own), floor) for (_, floor), own in alike.items()]

    def _family(self, items: Ints, floor: float) -> _Family:
        scale, steps = self._scale, self._steps
        rows = steps.first[items, None] + np.arange(steps.top[items[0]])
        known = expit(SLOPES[:, None, None] * (scale.nodes - scale.difficulties[:, None]))
        share = (floor + (_CEILING - floor) * known).reshape(-1, 1, len(scale.nodes))
        reached = steps.reached_at(share, rows[0])
        climbing = reached / np.concatenate([np.ones_like(share), reached[:, :-1]], axis=1)
        return _Family(items, rows, climbing.clip(1e-4, 1 - 1e-4))

    def curves(self, counts: Counts | None = None) -> Floats:
        """Steps × nodes: the posterior mean."""
        reaching = [family.curves.cumprod(axis=1) for family in self._families]
        return self._steps.climbing(self._mean(self._posteriors(counts), reaching))

    def refit(self, sheets: Sheets, earlier: Counts) -> tuple[Floats, Floats]:
        """The curves, and how many of the examinees are at each level, by variational EM.

        People are weighed by the mean of the curves' logarithms. Under the mean curves themselves,
        the whole scale would creep a little in every round.
        """
        counts, cohort = earlier, self._scale.prior
        logits = [family.logits for family in self._families]
        misses = [family.misses for family in self._families]
        for _ in range(_ROUNDS):
            posteriors = self._posteriors(counts)
            likelihood = normalised(
                sheets.right @ self._mean(posteriors, logits)
                + sheets.given @ self._mean(posteriors, misses)
            )
            cohort = self._cohort(likelihood, cohort)
            people = likelihood * cohort
            people /= people.sum(axis=1, keepdims=True)
            counts = sheets.counts(people) + earlier
        return self.curves(counts), people.sum(axis=0) @ self._scale.shares

    def _posteriors(self, counts: Counts | None) -> list[Floats]:
        """Each family's items × curves. How steep the bank's curves are is learnt from them all."""
        weights = [self._weights(family, counts) for family in self._families]
        by_slope = np.vstack([each.sum(axis=2) for each in weights])
        bank = normalised(np.log(BANK_PRIOR) + np.log(by_slope @ SLOPES_IN_BANK.T).sum(axis=0))
        joint = ((own * (bank @ SLOPES_IN_BANK)[:, None]).reshape(len(own), -1) for own in weights)
        return [own / own.sum(axis=1, keepdims=True) for own in joint]

    def _weights(self, family: _Family, counts: Counts | None) -> Floats:
        """Items × slopes × difficulties: the label's prior times the answers' likelihood."""
        logs = np.tile(np.log(self._difficulties[family.items]), len(SLOPES))
        if counts:
            logs += np.tensordot(counts.right[family.rows], family.logits, ([1, 2], [1, 2]))
            logs += np.tensordot(counts.given[family.rows], family.misses, ([1, 2], [1, 2]))
        return normalised(logs).reshape(len(logs), len(SLOPES), -1)

    def _mean(self, posteriors: list[Floats], values: list[Floats]) -> Floats:
        """Steps × nodes, from each family's curves × steps × nodes."""
        mean = np.empty((len(self._steps.item), len(self._scale.nodes)))
        for family, posterior, own in zip(self._families, posteriors, values, strict=True):
            mean[family.rows] = np.tensordot(posterior, own, 1)
        return mean

    def _cohort(self, likelihood: Floats, cohort: Floats) -> Floats:
        """A few steps of EM for a distribution of any shape."""
        for _ in range(3):
            people = cohort * (1 / (likelihood @ cohort) @ likelihood)
            cohort = people + _COHORT_WORTH * self._scale.prior
            cohort /= cohort.sum()
        return cohort
