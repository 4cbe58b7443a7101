"""Pairs of sheets that are more alike than their abilities explain.

A pair's likeness is Σ (given − chance) · (given − chance), over the answers to the items that both
answered. Sharing an unlikely answer adds much, and sharing an expected one next to nothing, so two
able people are not alike for being right. A matrix product finds each sheet's likeliest partners,
and each of those pairs then gets a tail probability that holds for a few items too.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import ndtri, ndtri_exp

from cutline.engine.analysis.screening.expected import Expected, expected_answers
from cutline.engine.analysis.screening.sitting import Sitting, robust_deviation
from cutline.engine.arrays import Flags, Floats, Ints, Progress

# Each sheet's chance of a false flag is at most this, shared out among its possible partners. The
# bound is loose: honest cohorts show about `BY_CHANCE`, much as for speed.
FALSE_ALARM, BY_CHANCE = 0.005, 0.001
FEWEST_SHARED = 10
PARTNERS_TRIED = 3
ROUGH_MARGIN = 1.0  # how far the rough score of a pair may fall short of its exact one
BLOCK = 256
DENSE_FROM = 0.08  # the share of filled cells from which a dense product is quicker
PEERS = 1000  # the sheets against which one's usual likeness is measured
PEERS_FOR_HALF_WEIGHT = 50


@dataclass(frozen=True)
class Similar:
    sheet: int
    other: int
    shared: int  # items that both answered
    same: int
    same_wrong: int  # of those, with less than full marks
    expected: float  # the same answers from two people of their abilities
    strength: float  # in standard deviations


def comparable(sitting: Sitting) -> Flags:
    """The sheets that have enough answers to items that someone else answered too."""
    shared = np.bincount(sitting.item)[sitting.item] > 1
    return np.bincount(sitting.sheet[shared], minlength=sitting.size) >= FEWEST_SHARED


def similar_sheets(sitting: Sitting, progress: Progress | None = None) -> list[Similar]:
    """Each flagged sheet, with the partner that it is most like."""
    expected = expected_answers(sitting)
    line = -float(ndtri(FALSE_ALARM / (comparable(sitting).sum() - 1)))
    spread = np.ones(sitting.size)
    pairs: set[tuple[int, int]] = set()
    for sheets, scores in _rough_scores(sitting, expected):
        for row in np.flatnonzero(scores.max(axis=1) > line - ROUGH_MARGIN):
            sheet, own = int(sheets[row]), scores[row]
            spread[sheet] = _spread(own)
            near = np.flatnonzero(own > line * spread[sheet] - ROUGH_MARGIN)
            for other in near[np.argsort(-own[near], kind="stable")[:PARTNERS_TRIED]].tolist():
                pairs.add((min(sheet, other), max(sheet, other)))
        if progress:
            progress(float(sheets[-1] + 1) / sitting.size)
    found: dict[int, Similar] = {}
    for pair in sorted(pairs):
        for each in _judged(sitting, expected, pair, float(spread[list(pair)].max()), line):
            if each.sheet not in found or each.strength > found[each.sheet].strength:
                found[each.sheet] = each
    return [found[sheet] for sheet in sorted(found)]


def _spread(scores: Floats) -> float:
    """How much more widely than in the model this sheet's likeness to others varies.

    Someone who is strong in one topic and weak in another is like all who are the same.
    """
    peers = scores[scores != 0]
    peers = peers[:: len(peers) // PEERS + 1]
    if not len(peers):
        return 1.0
    weight = len(peers) / (len(peers) + PEERS_FOR_HALF_WEIGHT)
    return float(np.sqrt(1 + weight * max(robust_deviation(peers) ** 2 - 1, 0)))


def _rough_scores(sitting: Sitting, expected: Expected) -> Iterator[tuple[Ints, Floats]]:
    """Some sheets × all sheets: likeness in standard deviations, and 0 for one person's own."""
    surprise, noise = _matrices(sitting, expected)
    for first in range(0, sitting.size, BLOCK):
        sheets = np.arange(first, min(first + BLOCK, sitting.size))
        # The constant keeps pairs with hardly an item in common from crowding out the rest.
        scores = _products(surprise, sheets) / np.sqrt(_products(noise, sheets) + 0.25)
        scores[sitting.owner[sheets, None] == sitting.owner] = 0
        yield sheets, scores


Matrix = Floats | sparse.csr_array


def _matrices(sitting: Sitting, expected: Expected) -> tuple[Matrix, Matrix]:
    """Sheets × answers of surprises, and sheets × items whose products are their variances."""
    distinct, p = expected.distinct, expected.chances
    used = distinct[sitting.item]
    columns = (np.cumsum(distinct, dtype=np.int32) - 1).reshape(distinct.shape)[sitting.item][used]
    values = expected.surprises(sitting.item, slice(None))[used]
    squares = np.einsum("ek,ek,ek->e", p, p, used)
    cubes = np.einsum("ek,ek,ek,ek->e", p, p, p, used)
    noise = np.sqrt(np.maximum(squares - 2 * cubes + squares**2, 0))

    def matrix(values: Floats, columns: Ints, each: Ints | None, width: int) -> Matrix:
        ends = np.cumsum(np.bincount(sitting.sheet, each, sitting.size), dtype=np.int32)
        found = sparse.csr_array((values, columns, np.insert(ends, 0, 0)), (sitting.size, width))
        is_dense = len(values) > DENSE_FROM * sitting.size * width
        return np.asarray(found.toarray()) if is_dense else found

    return (
        matrix(values, columns, used.sum(axis=1), int(distinct.sum())),
        matrix(noise, sitting.item, None, len(distinct)),
    )


def _products(matrix: Matrix, sheets: Ints) -> Floats:
    if isinstance(matrix, np.ndarray):
        return np.asarray(matrix[sheets] @ matrix.T)
    return np.ascontiguousarray((matrix @ matrix[sheets].toarray().T).T)


def _judged(
    sitting: Sitting, expected: Expected, pair: tuple[int, int], spread: float, line: float
) -> list[Similar]:
    """Both sheets, if each is unlikely given the other. Nothing here says who copied from whom."""
    own, other = map(sitting.entries_of, pair)
    items, first, second = np.intersect1d(
        sitting.item[own], sitting.item[other], assume_unique=True, return_indices=True
    )
    if len(items) < FEWEST_SHARED:
        return []
    first, second = first + own.start, second + other.start
    strength = np.inf
    for one, given in ((first, second), (second, first)):
        values = expected.surprises(sitting.item, given)
        tail = log_tail(expected.chances[one], values, expected.answer[one])
        strength = min(strength, -float(ndtri_exp(tail)) / spread)
        if strength <= line:
            return []
    same = sitting.answer[first] == sitting.answer[second]
    usual = expected.chances[first] * expected.chances[second] * expected.distinct[items]
    counts = len(items), int(same.sum()), int((same & (sitting.share[first] < 1)).sum())
    return [
        Similar(sheet, partner, *counts, float(usual.sum()), strength)
        for sheet, partner in (pair, pair[::-1])
    ]


def log_tail(chances: Floats, values: Floats, given: Ints) -> float:
    """log P(Σ values[item, answer] is at least what was `given`), for answers drawn by `chances`.

    The saddlepoint form exp(K(t) − t·s) / (t √(2π K″(t))) of Bahadur and Rao, where K is the sum's
    cumulant function and K′(t) = s. For a perfect copy the numerator alone is exact.
    """
    values = values.astype(float) - values[np.arange(len(given)), given, None]  # so that s is 0
    chances, t = chances.astype(float), 0.0
    for _ in range(40):
        tilted = chances * np.exp(t * values)
        totals = tilted.sum(axis=1, keepdims=True)
        means = (tilted * values).sum(axis=1, keepdims=True) / totals
        variance = float((tilted * (values - means) ** 2 / totals).sum())
        step = -float(means.sum()) / max(variance, 1e-9)
        if t == 0 and step <= 0:
            return 0.0
        if abs(step) < 1e-3:
            break
        t = max(t + min(max(step, -1.0), 2.0), t / 2)
    return float(np.log(totals).sum() - np.log(max(t * np.sqrt(2 * np.pi * variance), 1)))
