"""Which items are answered more quickly than they were?"""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from cutline.engine.analysis.watch.drift import FEWEST_ANSWERS, excess_spread
from cutline.engine.arrays import Floats

FEWEST_ITEMS = 5  # with fewer, a quicker item cannot be told from quicker people


@dataclass(frozen=True)
class Pace:
    p_values: Floats  # by item; NaN where either side has too few times
    ratio: Floats  # its time now to its time before, for equally quick people


def quicker_items(before: Floats, now: Floats) -> Pace:
    """Both are examinees × items in seconds, with NaN for none.

    Log time is an item's length plus a person's slowness. Lengths are compared by Welch's test,
    less the change in the middle item, which is the cohort's.
    """
    (old, old_error, old_count), (new, new_error, new_count) = _lengths(before), _lengths(now)
    fewer = np.minimum(old_count, new_count)
    tested = fewer >= FEWEST_ANSWERS
    if tested.sum() < FEWEST_ITEMS:
        return Pace(np.full(len(old), np.nan), np.ones(len(old)))
    change = new - old - np.median((new - old)[tested])
    t = change / np.sqrt(old_error + new_error + 1e-6)
    p_values = stdtr(np.maximum(fewer - 1, 1), t / excess_spread(-t[tested]))
    return Pace(np.where(tested, p_values, np.nan), np.exp(change))


def _lengths(seconds: Floats) -> tuple[Floats, Floats, Floats]:
    """Each item's mean log time at the people's mean speed, its error variance, and its count."""
    timed = (seconds > 0).astype(float)
    logs = np.log(np.clip(np.nan_to_num(seconds), 0.5, 1800))  # any longer was a break
    count, each = timed.sum(axis=0), np.maximum(timed.sum(axis=1), 1)
    slowness = np.zeros(len(seconds))
    for _ in range(10):
        length = ((logs - slowness[:, None]) * timed).sum(axis=0) / np.maximum(count, 1)
        slowness = ((logs - length) * timed).sum(axis=1) / each
    squares = ((logs - length - slowness[:, None]) ** 2 * timed).sum(axis=0)
    # Fitting a person's speed takes up one of their times.
    free = timed.T @ (1 - 1 / each) - 1
    return length, squares / np.maximum(free, 1) / np.maximum(count, 1), count
