"""Names for the engine's array types.

Shapes are written as `examinees × items`. The words that recur:

- node: one possible examinee, such as an ability, with a prior weight.
- point: a place at which items' curves are tabulated. On one axis the points are the nodes. On a
  grid they are each axis's cells laid end to end, and a node is one cell from every axis.
- table row: a level, or a decision's loss (see `model/posterior.py`).
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]
Seeds = NDArray[np.uint64]
Keys = NDArray[np.uint32]  # see `selection/sort_keys.py`
Progress = Callable[[float], None]  # told the share of the work done
Rows = Ints | slice

TINY = 1e-300  # added to a divisor that can be zero
CACHE_BYTES = 400_000


def chunks(count: int, bytes_each: int, fewest: int = 1) -> list[slice]:
    """Runs of rows whose working arrays stay in the processor's cache.

    Trick "cache-sized chunks": a long chain of array operations runs on a few rows at a time.
    """
    size = max(fewest, CACHE_BYTES // bytes_each)
    return [slice(first, first + size) for first in range(0, count, size)]


def largest(values: NDArray[Any]) -> float:
    """Trick "extremes by place": on one attempt's few numbers, `max` is mostly its own overhead."""
    return values.item(values.argmax())  # type: ignore[no-any-return]


def rows_where(flags: Flags) -> Ints:
    return flags.nonzero()[0]


def part_of(progress: Progress | None, start: float, end: float) -> Progress | None:
    """Report one stage's progress as a stretch of the whole."""
    if progress is None:
        return None
    return lambda done: progress(start + done * (end - start))


def exactly_summable(values: Floats) -> Floats:
    """Round to multiples of 2⁻³⁶. Their sums are exact, so the order of answers changes no bit."""
    rounded: Floats = np.rint(values * 2.0**36) * 2.0**-36
    return rounded
