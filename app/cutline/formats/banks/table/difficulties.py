"""A question's difficulty, and how a column of those is told from a column of levels."""

import re
from collections.abc import Iterable

from cutline.engine.calibration.levels import MOST_LEVELS
from cutline.items.numbers import readings

_WORDS = {
    "easy": "easy", "medium": "medium", "moderate": "medium", "hard": "hard", "difficult": "hard",
}  # fmt: skip
_MEASURE = re.compile(r"[-−]\d+|[-−+]?\d*[.,]\d+|[\d.,]+ ?%")
_STRAYS = 0.1  # the share of a column's cells that may be of the other kind


def read_difficulty(cell: str) -> str | float | None:
    """A share is strictly between 0 and 1: a 1 is more often the first step of a rating."""
    if word := _WORDS.get(cell.casefold()):
        return word
    values = readings(cell.removesuffix("%"))
    share = float(values[0] / (100 if cell.endswith("%") else 1)) if values else 0
    return share if 0 < share < 1 else None


def are_difficulties(cells: Iterable[str]) -> bool:
    return all(cell.casefold() in _WORDS for cell in cells if cell)


def are_levels(cells: Iterable[str]) -> bool:
    """A few names, such as A1 to C1. Medium tells nothing, as it also lies between low and high."""
    names = [cell.casefold() for cell in cells if cell and _WORDS.get(cell.casefold()) != "medium"]
    others = sum(name in _WORDS or bool(_MEASURE.fullmatch(name)) for name in names)
    return others < _STRAYS * len(names) and len(set(names)) <= MOST_LEVELS
