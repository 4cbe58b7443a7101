"""What a level means, and what a question's label says of its curve before anyone has answered.

Ability is measured in bands, each as wide as a CEFR level. Someone in the middle of a level knows
the answer to a typical question of that level seven times in ten, and may guess the rest.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.special import logit, ndtr

from cutline.engine.arrays import Floats
from cutline.engine.calibration.pooled import node_fields
from cutline.engine.calibration.posterior import ABILITY, normal_weights, normalised
from cutline.engine.placement.names import widths

SLOPE = 1.6  # logits to a band, for a typical question
SLOPES = SLOPE * 1.5 ** np.arange(-3.0, 4.0)
_KNOWN = 0.7
# Banks differ in their typical slope, and their questions around that: kinds of bank × slopes.
_TYPICAL = math.log(SLOPE) + np.linspace(-1.0, 1.0, 21)
BANK_PRIOR = normal_weights(_TYPICAL, math.log(SLOPE), 0.3)
SLOPES_IN_BANK = np.array([normal_weights(np.log(SLOPES), each, 0.35) for each in _TYPICAL])
# How likely a question's label is to be its level, one beside that, and any one other.
_RIGHT, _ONE_OFF, _FAR_OFF = 2 / 3, 1 / 3, 0.005
_SPREAD = 0.3  # of the difficulties within a level, in bands
# Whoever labelled the bank may be stricter or kinder throughout. No answers can show that, so it
# blurs every boundary by this many bands, which keeps the stated confidence true.
_BLUR = 0.2
_BEYOND = 1.25  # how far the nodes reach past the outer levels
_THINNING = 0.5  # how quickly people become rare there


@dataclass(frozen=True, eq=False)
class LevelScale:
    edges: Floats  # where each level begins, and where the last ends

    @classmethod
    def of(cls, levels: Sequence[str]) -> Self:
        return cls(np.cumsum([0.0, *widths(levels)]))

    @cached_property
    def nodes(self) -> Floats:
        return np.linspace(-_BEYOND, self.edges[-1] + _BEYOND, len(ABILITY))

    @cached_property
    def difficulties(self) -> Floats:
        return np.arange(-_BEYOND, self.edges[-1] + _BEYOND, 0.2)

    @cached_property
    def prior(self) -> Floats:
        """Even over the levels, so that nobody's level depends on who else has come."""
        outside = self.nodes - self.nodes.clip(0, self.edges[-1])
        return normalised(-0.5 * (outside / _THINNING) ** 2 - 0.7 * (outside != 0))

    @cached_property
    def shares(self) -> Floats:
        """Nodes × levels. The outer levels take in everyone beyond them."""
        above = ndtr((self.nodes[:, None] - self.edges[1:-1]) / _BLUR)
        return -np.diff(above, prepend=1.0, append=0.0, axis=1)

    def fields(self) -> dict[str, Any]:
        return node_fields(self.prior, self.shares)

    def difficulty_priors(self, labelled: Sequence[bool]) -> Floats:
        """Labels × difficulties, with a last row for no label.

        `labelled` says which levels have questions. A level that has none is taken to hide few
        behind wrong labels, and one below or above all the labels hardly any.
        """
        typical = (self.edges[:-1] + self.edges[1:]) / 2 - logit(_KNOWN) / SLOPE
        at_level = normalised(-0.5 * ((self.difficulties - typical[:, None]) / _SPREAD) ** 2)
        number, used = np.arange(len(typical)), np.flatnonzero(labelled)
        apart = abs(number - number[:, None])
        beside = ((apart == 1) & np.array(labelled)[:, None]).sum(axis=0).clip(1)
        weights = np.select([apart == 0, apart == 1], [_RIGHT, _ONE_OFF / beside], _FAR_OFF)
        weights = np.vstack([weights, np.ones(len(number))]) * np.where(labelled, 1.0, 0.25)
        weights[:, (number < used[0]) | (number > used[-1])] = _FAR_OFF
        priors: Floats = weights / weights.sum(axis=1, keepdims=True) @ at_level
        return priors
