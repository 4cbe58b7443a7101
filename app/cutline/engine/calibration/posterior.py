"""What every fit shares: examinees' posteriors over nodes, and the expected counts they imply."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import chain
from operator import add
from typing import Any, NamedTuple

import numpy as np
import scipy
from numpy.typing import NDArray

from cutline.engine.arrays import Flags, Floats, Ints, Rows
from cutline.engine.calibration.steps import Outcomes, Steps, times_earned, with_curves
from cutline.engine.responses import NOT_GIVEN

ABILITY: Floats = np.linspace(-4.0, 4.0, 61)
TINY = 1e-12
_CELLS_AT_ONCE = 1_000_000
_SPARSE_BELOW = 0.1  # the share of cells with an answer

Matrix = Any  # numpy's, or one of SciPy's sparse arrays


def normalised(logs: Floats) -> Floats:
    """Turn logarithms into shares that sum to 1 along the last axis."""
    # The floor keeps subnormal numbers, which are very slow, out of later matrix products.
    shares: Floats = logs - logs.max(axis=-1, keepdims=True)
    np.exp(np.maximum(shares, -60.0, out=shares), out=shares)
    shares /= shares.sum(axis=-1, keepdims=True)
    return shares


def normal_weights(ability: Floats, mean: float = 0.0, sd: float = 1.0) -> Floats:
    """The normal density at evenly spaced nodes, scaled to sum to 1."""
    return normalised(-0.5 * ((ability - mean) / sd) ** 2)


def moments(values: Floats, weights: Floats) -> tuple[float, float]:
    """The mean and standard deviation of a distribution over nodes."""
    mean = float(np.average(values, weights=weights))
    return mean, float(np.sqrt(np.average((values - mean) ** 2, weights=weights)))


@dataclass(frozen=True)
class Counts:
    """The expected numbers of right answers and of all answers: steps × nodes."""

    right: Floats
    given: Floats

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(self.right + other.right, self.given + other.given)


class Block(NamedTuple):
    """Some examinees' rows of `Sheets.right` and `Sheets.given`."""

    rows: slice
    right: Matrix
    given: Matrix


class Sheets:
    """Answer sheets as matrices of examinees × steps, ready for matrix products.

    `scores` index the items' `marks`. The first items' curves may be `known` already. The others
    get one for the marks that were earned.
    """

    def __init__(
        self,
        scores: NDArray[np.int8],
        marks: Sequence[Outcomes] | None = None,
        known: Steps | None = None,
    ) -> None:
        self.scores = scores
        self.outcome = scores  # examinees × items: the number of steps climbed
        self._shares: Floats | None = None  # items × scores, with NOT_GIVEN last
        if marks is None and not (known and known.full.in_marks):
            self.steps = Steps.right_or_wrong(scores.shape[1])
            return
        marks = marks or Steps.right_or_wrong(scores.shape[1]).marks
        self.steps = _steps_for(scores, marks, known or Steps((), ()))
        self.outcome = np.empty_like(scores)
        self._shares = np.zeros((len(marks), max(map(len, marks)) + 1))
        for item, (own, curved) in enumerate(zip(marks, self.steps.curved, strict=True)):
            nearest = [curved.index(min(curved, key=lambda at: abs(at - each))) for each in own]
            self.outcome[:, item] = np.array([*nearest, NOT_GIVEN])[scores[:, item]]
            self._shares[item, : len(own)] = np.array(own, float) / float(curved[-1])

    @cached_property
    def asked(self) -> Floats:
        """Examinees × items."""
        asked: Floats = (self.scores != NOT_GIVEN).astype(float)
        return asked

    @cached_property
    def right(self) -> Floats:
        return self._climbed(0).astype(float, order="C")

    @cached_property
    def given(self) -> Floats:
        return self.asked if self._shares is None else self._climbed(1).astype(float, order="C")

    @cached_property
    def share(self) -> Floats:
        """Examinees × items: of the item's marks."""
        if self._shares is None:
            return self.right
        return self._shares[np.arange(len(self._shares)), self.scores]

    @cached_property
    def lengths(self) -> Ints:
        return np.concatenate([(p.scores != NOT_GIVEN).sum(axis=1) for _, p in self.parts()])

    @cached_property
    def complete(self) -> bool:
        return not self._sparse and bool(self.given.all())

    @cached_property
    def people(self) -> list[Ints]:
        """Who was given each item."""
        parts = [_compressed(part.scores != NOT_GIVEN, bool) for _, part in self.parts()]
        by_item = scipy.sparse.vstack(parts).tocsc()
        return np.split(by_item.indices, by_item.indptr[1:-1])

    def shares_on(self, item: int) -> Floats:
        """The share of its marks that each of an item's `people` earned."""
        scores = self.scores[self.people[item], item]
        shares: Floats = (scores == 1) * 1.0 if self._shares is None else self._shares[item, scores]
        return shares

    def table(self, by_item: Sequence[Floats]) -> Matrix:
        """Examinees × items, from a value for each of each item's `people`."""
        starts = np.cumsum([0, *map(len, self.people)], dtype=np.int32)
        cells = np.concatenate(by_item), np.concatenate(self.people), starts
        table = scipy.sparse.csc_array(cells, shape=self.scores.shape)
        return table if self._sparse else table.toarray()

    def parts(self) -> Iterator[tuple[slice, "Sheets"]]:
        """Runs of examinees whose matrices are small, and are dropped after use."""
        size = max(1, _CELLS_AT_ONCE // max(self.scores.shape[1], len(ABILITY)))
        for first in range(0, max(len(self.scores), 1), size):
            yield slice(first, first + size), self.of(slice(first, first + size))

    def of(self, rows: Rows) -> "Sheets":
        """These examinees, on the same steps."""
        part = Sheets.__new__(Sheets)
        part.scores, part.outcome = self.scores[rows], self.outcome[rows]
        part.steps, part._shares = self.steps, self._shares
        return part

    def log_likelihood(self, p: Floats) -> Floats:
        """Examinees × nodes: Σ_i x log p + (1 − x) log(1 − p), with `p` steps × nodes."""
        return self._stacked(self._log_likelihoods(p))

    def posterior(self, p: Floats, prior: Floats) -> Floats:
        """Examinees × nodes: the prior times the likelihood, scaled to sum to 1."""
        return self._stacked(self._posteriors(p, prior))

    def counts(self, posterior: Floats) -> Counts:
        """The E step: each answer is shared among the nodes by its examinee's posterior."""
        return self.counts_by_block(posterior[block.rows] for block in self.blocks)

    def expected(self, p: Floats, prior: Floats) -> Counts:
        """The `counts` of the `posterior`, which is never held whole."""
        return self.counts_by_block(self._posteriors(p, prior))

    @cached_property
    def blocks(self) -> list[Block]:
        if not self._sparse:
            return [Block(slice(None), self.right, self.given)]
        return [
            Block(rows, _compressed(part._climbed(0), float), _compressed(part._climbed(1), float))
            for rows, part in self.parts()
        ]

    @cached_property
    def _sparse(self) -> bool:
        """Many adaptive attempts, each with a few of the bank's items, would fill gigabytes."""
        size = self.scores.size
        return size > _CELLS_AT_ONCE and self.lengths.sum() < _SPARSE_BELOW * size

    def _climbed(self, short_by: int) -> Flags:
        """Examinees × steps: who reached each step, or the one below it."""
        if self._shares is None:
            return self.scores != NOT_GIVEN if short_by else self.scores == 1  # type: ignore[no-any-return]
        return self.outcome[:, self.steps.item] >= self.steps.height - short_by

    def _log_likelihoods(self, p: Floats) -> Iterator[Floats]:
        p = np.clip(p, TINY, 1 - TINY)
        log_wrong = np.log1p(-p)
        log_odds = np.log(p) - log_wrong
        for _, right, given in self.blocks:
            logs = right @ log_odds
            logs += log_wrong.sum(axis=0) if self.complete else given @ log_wrong
            yield logs

    def _posteriors(self, p: Floats, prior: Floats) -> Iterator[Floats]:
        log_prior = np.log(prior + 1e-300)
        for block, logs in zip(self.blocks, self._log_likelihoods(p), strict=True):
            # A prior may have a row for each examinee.
            logs += log_prior[block.rows] if prior.ndim > 1 else log_prior
            yield normalised(logs)

    def _stacked(self, by_block: Iterator[Floats]) -> Floats:
        whole = first = next(by_block)
        if len(self.blocks) > 1:
            whole = np.empty((len(self.scores), first.shape[1]))
            for block, own in zip(self.blocks, chain([first], by_block), strict=True):
                whole[block.rows] = own
        return whole

    def counts_by_block(self, posteriors: Iterable[Floats]) -> Counts:
        return reduce(add, map(self._counts_of, self.blocks, posteriors))

    def _counts_of(self, block: Block, posterior: Floats) -> Counts:
        right = block.right.T @ posterior
        if self.complete:
            return Counts(right, np.broadcast_to(posterior.sum(axis=0), right.shape))
        return Counts(right, block.given.T @ posterior)


def _compressed(flags: Flags, kind: type) -> Matrix:
    """Quicker than SciPy's own conversion, which looks for rows and columns apart."""
    places, (count, width) = np.flatnonzero(flags), flags.shape
    starts = np.searchsorted(places, np.arange(count + 1) * width).astype(np.int32)
    columns = (places % width).astype(np.int32)
    return scipy.sparse.csr_array((np.ones(len(places), kind), columns, starts), flags.shape)


def _steps_for(scores: NDArray[np.int8], marks: Sequence[Outcomes], known: Steps) -> Steps:
    curved, every = list(known.curved), list(known.marks)
    for item, own in enumerate(marks):
        seen = times_earned(scores[:, item], own)
        if item >= len(known.curved):
            curved.append(with_curves(own, seen))
            every.append(own)
        elif seen.any():
            every[item] = tuple(sorted({*every[item], *own}))
    return Steps(tuple(curved), tuple(every))
