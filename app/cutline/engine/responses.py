"""A pilot's or cohort's marked answers."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

NOT_GIVEN = -1


@dataclass(frozen=True)
class Responses:
    items: tuple[str, ...]
    examinees: tuple[str, ...]
    scores: NDArray[np.int8]  # examinees × items: 1, 0 or NOT_GIVEN
    levels: tuple[str | None, ...] | None = None
    groups: tuple[str | None, ...] | None = None
    # Where raw choices are known: each cell's index into its item's `options`, or NOT_GIVEN.
    choices: NDArray[np.int16] | None = None
    options: tuple[tuple[str, ...], ...] | None = None  # each item's option labels
