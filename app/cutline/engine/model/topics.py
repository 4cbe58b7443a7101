"""An ability for each topic, and the chance that a topic's marks reach its pass mark.

As on a grid, each topic has an axis and each item lies on one. Any two topics have one correlation
ρ, as if each ability were √ρ g plus a part of its own. Given g the topics are independent, so the
work grows with their number, where a grid's grows with its power. As in `total.py`, the marks that
were earned are counted, and only the rest are predicted.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import logsumexp

from cutline.engine.arrays import TINY, Flags, Floats, Ints, Rows
from cutline.engine.model.posterior import relative_likelihood
from cutline.engine.model.testlets import NO_TOPIC
from cutline.engine.model.total import Counting, Rest
from cutline.marks import Marks, exact

CLEAR = 0.85  # the chance, either way, that a standing needs
POINTS: Floats = np.linspace(-4.0, 4.0, 33)  # of g and of each topic's axis, in sd
PRIOR: Floats = np.exp(-(POINTS**2) / 2) / np.exp(-(POINTS**2) / 2).sum()


def coupling(correlation: float) -> Floats:
    """Points × points: where one standard normal ability lies, given another (the row)."""
    density = np.exp(-((POINTS - correlation * POINTS[:, None]) ** 2) / (2 - 2 * correlation**2))
    density = np.maximum(density, 1e-30)  # subnormal products would slow every sum
    return density / density.sum(axis=1, keepdims=True)  # type: ignore[no-any-return]


def is_clear(chances: Floats) -> Flags:
    return np.maximum(chances, 1 - chances) >= CLEAR - 1e-9


class ByTopic(NamedTuple):
    """What the answers say. Each array but `common` begins with examinees × topics."""

    likelihood: Floats  # points: of the topic's own answers
    given_common: Floats  # points of g: the same, averaged over the topic's ability
    common: Floats  # examinees × points: the posterior of g
    posterior: Floats  # points: of the topic's ability, given all the answers
    rest: Rest
    reaching: Floats  # points: the chance of reaching the topic's pass mark
    chances: Floats  # and its posterior mean
    asked: Flags

    def of(self, rows: Rows) -> "ByTopic":
        parts: list[Any] = [own.of(rows) if isinstance(own, Rest) else own[rows] for own in self]
        return ByTopic(*parts)

    @property
    def clear(self) -> Flags:
        """What the other topics suggest is never enough by itself."""
        return self.asked & is_clear(self.chances)


@dataclass(frozen=True, eq=False)
class Topics:
    names: tuple[str, ...]  # items with no topic have an axis too, under NO_TOPIC
    of_item: Ints
    coupling: Floats  # from g to a topic's ability
    chances: Floats  # (items + 1) × scores above 0 × points of the item's own topic
    counting: Counting
    evidence: Floats  # outcome rows × (log-likelihoods, then `Counting.running`)
    whole: Floats  # topics × the sum of their items' parts
    shares: tuple[Fraction, ...]  # each topic's pass mark
    cuts: Floats  # and that in ticks

    @property
    def worth(self) -> Floats:
        return self.whole[:, -1]

    @cached_property
    def judged(self) -> Flags:
        """The topics that get a standing: those with a name, and with marks that count."""
        return (self.worth > 0) & (np.array(self.names) != NO_TOPIC)  # type: ignore[no-any-return]

    def with_pass_marks(self, shares: Mapping[str, Marks]) -> Self:
        """With these shares of the marks in place of the usual, for the topics that they name."""
        own = [
            exact(shares[name]) if name in shares else usual
            for name, usual in zip(self.names, self.shares, strict=True)
        ]
        cuts = [math.ceil(share * int(worth)) for share, worth in zip(own, self.worth, strict=True)]
        return replace(self, shares=tuple(own), cuts=np.array(cuts, float))

    def summed(self, items: Ints, rows: Ints) -> Floats:
        """Examinees × topics × `evidence`, from the outcome rows (examinees × these items).

        `items` is one row for everyone, or a row for each examinee.
        """
        sums = np.zeros((len(rows), len(self.names), self.evidence.shape[1]))
        people = np.arange(len(rows)) if items.ndim > 1 else slice(None)
        for topic, own in zip(self.of_item[items].T, rows.T, strict=True):
            sums[people, topic] += self.evidence[own]
        return sums

    def believe(self, sums: Floats) -> ByTopic:
        points = len(POINTS)
        likelihood = relative_likelihood(sums[..., :points])
        given_common = self.averaged(likelihood) + TINY
        common = relative_likelihood(np.log(given_common).sum(axis=1)) * PRIOR
        common /= common.sum(axis=1, keepdims=True)
        from_others = (common[:, None] / given_common).reshape(-1, points) @ self.coupling
        posterior = likelihood * from_others.reshape(likelihood.shape)
        left = self.whole - sums[..., points:-1]
        wanted = self.cuts[:, None] - sums[..., -1:]
        rest = Rest(left[..., :points], left[..., points:-1], wanted, left[..., -1:])
        reaching = rest.reaching()[:, :, 0]
        chances = np.einsum("ntg,ntg->nt", posterior, reaching).round(9)
        asked = sums[..., :points].min(axis=2) < 0
        return ByTopic(likelihood, given_common, common, posterior, rest, reaching, chances, asked)

    def log_likelihood(self, sums: Floats) -> float:
        """Of all these examinees' answers."""
        logs = sums[..., : len(POINTS)]
        given_common = np.log(self.averaged(relative_likelihood(logs)) + TINY).sum(axis=1)
        return float(logs.max(axis=2).sum() + logsumexp(given_common, axis=1, b=PRIOR).sum())

    def averaged(self, values: Floats) -> Floats:
        """From the points of a topic's ability, along the last axis, to those of g."""
        return (values.reshape(-1, len(POINTS)) @ self.coupling.T).reshape(values.shape)
