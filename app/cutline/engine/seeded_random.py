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


_STRIDE, _64_BITS = 0x9E3779B97F4A7C15, 2**64 - 1
Bits = TypeVar("Bits", Seeds, int)


def _offset(purpose: Purpose, counters: Bits) -> Bits:
    """What a counter adds to a seed: (2⁴⁰ · purpose + counter) · stride."""
    return (counters + (purpose << 40)) * _STRIDE


def _mixed(bits: Bits) -> Bits:
    """SplitMix64's mix, in place."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits ^= bits >> shift
        bits *= factor
        if isinstance(bits, int):  # arrays wrap around by themselves
            bits &= _64_BITS
    bits ^= bits >> 31
    return bits


def random_bits(seeds: Seeds, purpose: Purpose, counters: Ints) -> Seeds:
    """Examinees × counters. `counters` is one row for everyone, or a row for each examinee."""
    return _mixed(seeds[:, None] + _offset(purpose, counters.astype(np.uint64)))


def uniforms(seeds: Seeds, purpose: Purpose, counters: Ints) -> Floats:
    """Examinees × counters, in [0, 1): the top 53 bits, which a float holds exactly, over 2⁵³."""
    return (random_bits(seeds, purpose, counters) >> 11).view(np.int64) * 2.0**-53


def uniform(seeds: Seeds, purpose: Purpose, counter: int | Ints) -> Floats | float:
    """One of `uniforms` for each examinee. They share the counter, or each has their own.

    Trick "lone numbers": one seed is mixed as a Python number, which beats an array of one.
    """
    counters = np.array(counter, ndmin=2)
    if len(seeds) > 1:
        return uniforms(seeds, purpose, counters.T)[:, 0]
    bits: int = (seeds.item() + _offset(purpose, counters.item())) & _64_BITS
    return (_mixed(bits) >> 11) * 2.0**-53


class Lottery:
    """For fixed counters and chances below 1: whether each of `uniforms` is below its chance."""

    def __init__(self, purpose: Purpose, counters: Ints, chances: Floats) -> None:
        self._offsets = _offset(purpose, counters.astype(np.uint64))
        self._limits = np.ceil(chances * 2.0**53).astype(np.uint64) << 11

    def won(self, seeds: Seeds) -> Flags:
        """Examinees × counters."""
        won: Flags = _mixed(seeds[:, None] + self._offsets) < self._limits
        return won


def attempt_seeds(seed: int, examinees: Ints) -> Seeds:
    """The seed of each simulated examinee's attempt, as `advance` would take it."""
    root = np.array([seed % 2**64], dtype=np.uint64)
    seeds: Seeds = random_bits(root, Purpose.EXAMINEE, examinees)[0] >> 1
    return seeds
