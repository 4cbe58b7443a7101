"""Names for the engine's array types."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]
Seeds = NDArray[np.uint64]
Keys = NDArray[np.uint32]
Progress = Callable[[float], None]  # told the share of the work done
Rows = Ints | slice

CACHE_BYTES = 400_000


def chunks(count: int, bytes_each: int, fewest: int = 1) -> list[slice]:
    """Runs of rows whose working arrays stay in the processor's cache."""
    size = max(fewest, CACHE_BYTES // bytes_each)
    return [slice(first, first + size) for first in range(0, count, size)]


def part_of(progress: Progress | None, start: float, end: float) -> Progress | None:
    """Report one stage's progress as a stretch of the whole."""
    if progress is None:
        return None
    return lambda done: progress(start + done * (end - start))
