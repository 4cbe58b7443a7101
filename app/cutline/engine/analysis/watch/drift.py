"""Which items have become easier than their calibration expects?

An item's surplus of right answers is a score statistic for a shift of its curve, taken over each
examinee's posterior. That has mean 0 however the items were chosen, so it suits adaptive exams.

Leaked items make a cohort look abler, which hides them. So items that look easier are given a
chance of being known outright, and the abilities are worked out again. That chance is fitted for
two hidden groups, since a leak usually reaches the same people on every item. Each item is then
tested on everybody and, if the groups are evident, on the one that knows more.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import logsumexp, ndtr

from cutline.engine.arrays import Floats
from cutline.engine.calibration.posterior import Sheets, moments, normalised
from cutline.engine.calibration.views import Curves

Mask = NDArray[np.bool_]

FEWEST_ANSWERS = 20
SUSPECT = 0.025  # the p-value below which an item stops vouching for abilities
SPLIT_GAIN = 10  # in log-likelihood, besides 1 for each chance that two groups add
ROUNDS, EM_STEPS = 4, 12
# How far a curve's logit may lie from the truth before any pilot: its height, and its slope.
SHIFT_SD, TILT_SD = 1.5, 0.5


@dataclass(frozen=True)
class Drift:
    p_values: Floats  # by item; 1 where it has too few answers
    expected: Floats  # examinees × items: the share of its marks, had it not changed
    ability: Floats  # the cohort's share at each node


@dataclass(frozen=True)
class _Model:
    """Nodes come twice: for the group that knows less, and for the one that knows more."""

    p: Floats  # steps × nodes, with what is known outright
    posterior: Floats
    ability: Floats
    log_likelihood: float


def easier_items(
    sheets: Sheets, curves: Curves, pilot_answers: Floats, *, has_slopes: bool = True
) -> Drift:
    """`pilot_answers` is how many answers each item's curve rests on."""
    p = np.clip(curves.p, 1e-4, 1 - 1e-4)
    mean, sd = moments(curves.ability, curves.prior)
    ability = (curves.ability - mean) / max(sd, 1e-6)
    doubt = _pilot_covariance(p, curves, ability, pilot_answers, has_slopes)
    tested = sheets.asked.sum(axis=0) >= FEWEST_ANSWERS
    suspects = np.zeros_like(tested)
    for _ in range(ROUNDS):
        suspect = suspects[curves.steps.item]
        model, two = (_fitted(sheets, p, curves.prior, suspect, split) for split in (False, True))
        # Some split of the people always fits a little better, and would vouch for itself.
        is_split = two.log_likelihood - model.log_likelihood > SPLIT_GAIN + suspect.sum()
        model = two if is_split else model
        sums, expected = _scores(sheets, curves, p, ability, model, suspects)
        groups = sums if is_split else sums[:1]
        each = [_p_values(own, doubt, tested, suspects) for own in groups]
        p_values = np.minimum(len(each) * np.min(each, axis=0), 1.0)
        if np.array_equal(suspects, p_values < SUSPECT):
            break
        suspects = p_values < SUSPECT
    return Drift(p_values, expected, model.ability)


def discoveries(p_values: Floats, false_share: float) -> Mask:
    """Benjamini and Hochberg's rule: on average, at most `false_share` of these are chance."""
    ordered = np.sort(p_values)
    passing = ordered[ordered <= false_share * np.arange(1, len(ordered) + 1) / len(ordered)]
    found: Mask = p_values <= passing.max(initial=-1.0)
    return found


def excess_spread(z: Floats) -> float:
    """How much wider than chance the items scatter, by the side that a leak does not touch."""
    if len(z) < 10:
        return 1.0
    low, middle = np.quantile(z, [0.16, 0.5])
    return max(1.0, float(middle - low) - 2.3 / len(z) ** 0.5)  # less 1.5 standard errors


def _pilot_covariance(
    p: Floats, curves: Curves, ability: Floats, answers: Floats, has_slopes: bool
) -> Floats:
    """Items × 2 × 2: the pilot's sampling error in each curve's shift and tilt."""
    tried = curves.steps.reaching(p) / p
    weight = curves.steps.summed(tried * p * (1 - p)) * curves.prior * answers[:, None]
    terms = np.stack([np.ones_like(ability), ability])
    information = np.einsum("ig,ag,bg->iab", weight, terms, terms)
    if not has_slopes:  # the pilot then settled the height only where its people were
        information = (
            information[:, :, :1] * information[:, :1, :] / (information[:, :1, :1] + 1e-9)
        )
    covariance: Floats = np.linalg.inv(information + np.diag([SHIFT_SD**-2, TILT_SD**-2]))
    return covariance


def _fitted(sheets: Sheets, p: Floats, prior: Floats, suspect: Mask, split: bool) -> _Model:
    """EM for the cohort's abilities, the groups' sizes, and what each group knows outright."""
    honest = np.tile(sheets.log_likelihood(np.where(suspect[:, None], 0.5, p)), 2)
    right = sheets.right[:, suspect]
    wrong = sheets.given[:, suspect] - right
    base, nodes = np.tile(p[suspect], 2), len(prior)
    guess = np.array([0.05, 0.8] if split else [0.3, 0.3])  # groups that start alike stay so
    known, groups, ability = np.tile(guess, (len(base), 1)), np.array([0.5, 0.5]), prior
    for _ in range(EM_STEPS):
        outright = known.repeat(nodes, axis=1)
        lifted = base + (1 - base) * outright
        logs = honest + right @ np.log(lifted) + wrong @ np.log1p(-lifted)
        logs += np.log(np.outer(groups, ability).ravel() + 1e-300)
        posterior = normalised(logs)
        rights = right.T @ posterior
        knew, saw = (
            counts.reshape(len(base), 2, nodes).sum(axis=2)
            for counts in (rights * outright / lifted, rights + wrong.T @ posterior)
        )
        known = (knew + guess) / (saw + 1)
        people = posterior.sum(axis=0).reshape(2, nodes)
        groups = (people.sum(axis=1) + 1) / (len(posterior) + 2)
        ability = (people.sum(axis=0) + prior) / (len(posterior) + 1)
    whole = np.tile(p, 2)
    whole[suspect] = lifted
    return _Model(whole, posterior, ability, float(logsumexp(logs, axis=1).sum()))


def _scores(
    sheets: Sheets, curves: Curves, p: Floats, ability: Floats, model: _Model, suspects: Mask
) -> tuple[Floats, Floats]:
    """For everybody, then the second group: 3 × items, as `_sums`. And the expected marks."""
    steps, plain = curves.steps, np.tile(p, 2)
    shares = np.tile(steps.mean_share(p), 2)
    sums = _sums(sheets.right, sheets.given, plain, ability, model.posterior)
    expected = model.posterior @ shares.T
    for item in np.flatnonzero(suspects).tolist():
        # A suspect is tested as if it alone had not changed.
        own, rows = steps.of(item), np.flatnonzero(sheets.asked[:, item])
        right, given = sheets.right[rows, own], sheets.given[rows, own]
        was, now = plain[own], model.p[own]
        posterior = model.posterior[rows] * np.exp(
            right @ np.log(was / now) + (given - right) @ np.log((1 - was) / (1 - now))
        )
        posterior /= posterior.sum(axis=1, keepdims=True)
        sums[:, :, own] = _sums(right, given, was, ability, posterior)
        expected[rows, item] = model.posterior[rows] @ shares[item]
    return steps.summed(sums.T).T, expected


def _sums(right: Floats, given: Floats, p: Floats, ability: Floats, posterior: Floats) -> Floats:
    """2 × 3 × steps: the surplus, its variance (Louis's), and that weighted by ability."""
    nodes, found = len(ability), []
    for part in (slice(None), slice(nodes, None)):
        weights, own = posterior[:, part], p[:, part]
        member, chance = weights.sum(axis=1, keepdims=True), weights @ own.T
        square = weights @ (own**2).T
        surplus = right * member - given * chance
        unsure = right * (member - 2 * chance) + given * square - surplus**2
        variance = given * (chance - square) - unsure
        where = weights @ np.tile(ability, 2)[part] / (member[:, 0] + 1e-12)
        found.append([surplus.sum(axis=0), variance.sum(axis=0), where @ variance])
    return np.array(found)


def _p_values(sums: Floats, doubt: Floats, tested: Mask, suspects: Mask) -> Floats:
    surplus, information, _ = sums
    usable = tested & (information > 1)
    if not (others := usable & ~suspects).any():
        return np.ones(len(tested))
    variance = np.maximum(information, 1) + np.einsum("ai,iab,bi->i", sums[1:], doubt, sums[1:])
    # What all items share is the cohort's doing, where the nodes cannot express it.
    weight = (information / variance)[others]
    common = weight @ surplus[others] / (weight @ information[others])
    z = (surplus - max(common, 0) * information) / np.sqrt(variance)
    return np.where(usable, ndtr(-z / excess_spread(z[usable])), 1.0)
