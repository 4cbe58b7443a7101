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


def part_of(progress: Progress | None, start: float, end: float) -> Progress | None:
    """Report one stage's progress as a stretch of the whole."""
    if progress is None:
        return None
    return lambda done: progress(start + done * (end - start))
