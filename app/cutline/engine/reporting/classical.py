"""Reliability and consistency where people answered a whole paper, so that its total stands."""

from collections.abc import Sequence

import numpy as np
from scipy.special import betainc, betaincinv

from cutline.engine.arrays import Floats, Ints
from cutline.engine.reporting.answers import Answers

TRUE_SCORES = 1000


def alpha(answers: Answers, unit_of: Ints) -> float | None:
    """Cronbach's α = k / (k − 1) · (1 − Σ var(unit) / var(total)), for one paper of k units.

    A unit is a testlet: its items share more than ability, and apart they would flatter it.
    """
    _, unit, mark, _ = _by_unit(answers, unit_of)
    units, spread = int(unit_of.max()) + 1, answers.by_person(answers.mark).var()
    if units < 2 or spread < 1e-12:
        return None
    means, squares = (np.bincount(unit, each) / answers.people for each in (mark, mark**2))
    return float(units / (units - 1) * (1 - (squares - means**2).sum() / spread))


def across_papers(answers: Answers, unit_of: Ints) -> float | None:
    """The correlation between the shares of the marks on two random papers.

    A share errs by the luck of the answers, which shows in what person and unit do not explain,
    and by the luck of the draw, which shows in how the papers differ in easiness.
    """
    person, unit, mark, worth = _by_unit(answers, unit_of)
    units, out_of = np.bincount(person), np.bincount(person, worth)
    share = np.bincount(person, mark) / out_of
    if units.min() < 2 or share.var() < 1e-12:
        return None
    expected = (np.bincount(unit, mark) / np.maximum(np.bincount(unit), 1))[unit]
    easiness = np.bincount(person, expected) / out_of
    # A unit's mean holds a part of the person's own answer, which is no luck of the draw.
    own_part = np.bincount(person, worth / np.bincount(unit)[unit]) / out_of
    draw = max(easiness.var() - (own_part**2).mean() * share.var(), 0.0)
    residual = mark - expected - worth * (share - easiness)[person]
    luck = np.bincount(person, residual**2) / out_of**2 * units / (units - 1)
    return float(1 - (luck.mean() + draw) / share.var())


def _by_unit(answers: Answers, unit_of: Ints) -> tuple[Ints, Ints, Floats, Floats]:
    """For each unit that a person answered: who, which, the marks and the worth."""
    units, worth = int(unit_of.max()) + 1, answers.worth[answers.item]
    if units == len(unit_of):
        return answers.person, answers.item, answers.mark, worth
    keys = answers.person.astype(int) * units + unit_of[answers.item]
    distinct, which = np.unique(keys, return_inverse=True)
    marks, worths = (np.bincount(which, each).astype(float) for each in (answers.mark, worth))
    return distinct // units, distinct % units, marks, worths


def livingston_lewis(shares: Floats, reliability: float, cuts: Sequence[float]) -> Floats:
    """Levels × levels: the shares of people with each pair of results on two such papers.

    After Livingston & Lewis (1995). The paper is taken for n equal right-or-wrong items, with n
    such that it is as reliable, and true scores for a beta distribution. `cuts` are shares of the
    marks, half way between the totals on either side.
    """
    mean, spread = shares.mean(), shares.var()
    n = (mean * (1 - mean) - reliability * spread) / (spread * max(1 - reliability, 1e-6))
    true = _true_scores(shares, n, reliability)
    # The binomial's tail, in a form that needs neither n nor the cut to be whole.
    needed = np.clip(np.array(cuts)[:, None] * n + 0.5, 1e-9, n + 1 - 1e-9)
    reaching = betainc(needed, n + 1 - needed, true)
    levels = -np.diff(reaching, axis=0, prepend=1.0, append=0.0)
    table: Floats = levels @ levels.T / len(true)
    return table


def _true_scores(shares: Floats, n: float, reliability: float) -> Floats:
    """Evenly spaced quantiles of a beta with four parameters, or with two if those do not fit."""
    mean, variance = shares.mean(), shares.var() * reliability
    quantiles = (np.arange(TRUE_SCORES) + 0.5) / TRUE_SCORES
    size = max(mean * (1 - mean) / variance - 1, 1e-3)
    a, b, low, high = _four_parameters(shares, n) or (mean * size, (1 - mean) * size, 0.0, 1.0)
    scores: Floats = low + (high - low) * betaincinv(a, b, quantiles)
    return scores


def _four_parameters(shares: Floats, n: float) -> tuple[float, float, float, float] | None:
    """The two shapes and the two ends, from moments. Factorial moments leave out binomial error."""
    if n <= 4:
        return None
    falling = np.cumprod([(shares * n - k) / (n - k) for k in range(4)], axis=0)
    m1, m2, m3, m4 = falling.mean(axis=1)
    variance = m2 - m1**2
    with np.errstate(all="ignore"):
        skew = (m3 - 3 * m1 * m2 + 2 * m1**3) / variance**1.5
        kurtosis = (m4 - 4 * m1 * m3 + 6 * m1**2 * m2 - 3 * m1**4) / variance**2
        size = 6 * (kurtosis - skew**2 - 1) / (6 + 3 * skew**2 - 2 * kurtosis)
        width = np.sqrt((size + 2) ** 2 * skew**2 + 16 * (size + 1))
        a = size / 2 * (1 - (size + 2) * skew / width)
        span = np.sqrt(variance) * width / 2
        low = m1 - span * a / size
    fits = 0 < a < size and low >= 0 and low + span <= 1
    return (a, size - a, low, low + span) if fits else None
