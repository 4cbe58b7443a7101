"""Random numbers that depend only on a seed, a purpose and a counter.

With no generator state, an attempt draws the same numbers alone on a server as in a simulated
batch, and in every release of numpy.
"""

from enum import IntEnum
from typing import TypeVar

import numpy as np

from cutline.engine.arrays import Flags, Floats, Ints, Seeds


class Purpose(IntEnum):
    EXAMINEE = 1
    DRAW = 2
    ELIGIBILITY = 3
    ORDER = 4
    ANSWER = 5
    SCRAMBLE = 6


_STRIDE = 0x9E3779B97F4A7C15
_FIRST, _SECOND, _11, _27, _30, _31 = map(
    np.uint64, (0xBF58476D1CE4E5B9, 0x94D049BB133111EB, 11, 27, 30, 31)
)
Bits = TypeVar("Bits", Seeds, np.uint64)


def _offset(purpose: Purpose, counter: int) -> np.uint64:
    return np.uint64(((purpose << 40) + counter) * _STRIDE % 2**64)


def _offsets(purpose: Purpose, counters: Ints) -> Seeds:
    """(2⁴⁰ · purpose + counter) · stride: what each counter adds to a seed."""
    return counters.astype(np.uint64) * np.uint64(_STRIDE) + _offset(purpose, 0)


def _mixed(bits: Bits) -> Bits:
    """SplitMix64's mix, in place. Sums and products wrap around."""
    bits ^= bits >> _30
    bits *= _FIRST
    bits ^= bits >> _27
    bits *= _SECOND
    bits ^= bits >> _31
    return bits


def random_bits(seeds: Seeds, purpose: Purpose, counters: Ints) -> Seeds:
    """Examinees × counters. `counters` is one row for everyone, or a row for each examinee."""
    return _mixed(seeds[:, None] + _offsets(purpose, counters))


def uniforms(seeds: Seeds, purpose: Purpose, counters: Ints) -> Floats:
    """Examinees × counters, in [0, 1): the top 53 bits, which a float holds exactly, over 2⁵³."""
    return (random_bits(seeds, purpose, counters) >> _11).view(np.int64) * 2.0**-53


def uniform(seeds: Seeds, purpose: Purpose, counter: int) -> Floats | float:
    """`uniforms` for one counter.

    Trick "lone numbers": a single seed is mixed as a number, which is quicker than an array of one.
    """
    own = seeds[0] if len(seeds) == 1 else seeds
    with np.errstate(over="ignore"):
        return (_mixed(own + _offset(purpose, counter)) >> _11) * 2.0**-53


class Lottery:
    """For fixed counters and chances below 1: whether each of `uniforms` is below its chance."""

    def __init__(self, purpose: Purpose, counters: Ints, chances: Floats) -> None:
        self._offsets = _offsets(purpose, counters)
        self._limits = np.ceil(chances * 2.0**53).astype(np.uint64) << _11

    def won(self, seeds: Seeds) -> Flags:
        """Examinees × counters."""
        return _mixed(seeds[:, None] + self._offsets) < self._limits


def attempt_seeds(seed: int, examinees: Ints) -> Seeds:
    """The seed of each simulated examinee's attempt, as `advance` would take it."""
    root = np.array([seed % 2**64], dtype=np.uint64)
    seeds: Seeds = random_bits(root, Purpose.EXAMINEE, examinees)[0] >> 1
    return seeds
