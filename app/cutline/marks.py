"""Marks, which need not be whole, in exact arithmetic."""

import math
from collections.abc import Iterable, Mapping
from fractions import Fraction
from functools import lru_cache, reduce
from operator import ior
from typing import TypeVar

Marks = int | float | Fraction  # True and False are 1 and 0
# Exact. Whole marks are kept as `int`, which adds up fifty times as fast as `Fraction`.
Mark = int | Fraction
RIGHT_OR_WRONG = (Fraction(0), Fraction(1))
Own = TypeVar("Own", bound=Marks)


def by_item(steps: Iterable[Mapping[str, Own]]) -> dict[str, Own]:
    """The marks of all these steps. Every answer needs them, and `|=` is quickest."""
    marks: dict[str, Own] = reduce(ior, steps, {})
    return marks


@lru_cache(4096)
def exact(marks: Marks) -> Fraction:
    """The simple fraction that a float stands for: 0.1 is a tenth, and 0.3333333 a third."""
    return marks if isinstance(marks, Fraction) else Fraction(marks).limit_denominator(100_000)


def plain(marks: Mark) -> int | float:
    """For JSON and messages."""
    return int(marks) if marks.denominator == 1 else float(marks)


def tick_of(marks: Iterable[Fraction]) -> Fraction:
    """The step between possible totals: the largest of which all these are whole multiples."""
    distinct = set(marks)
    below = math.lcm(*(each.denominator for each in distinct))
    return Fraction(math.gcd(*(int(each * below) for each in distinct)) or below, below)


def simplest(marks: Mark) -> Mark:
    return int(marks) if marks.denominator == 1 else marks


def to_stored(marks: Mark) -> int | str:
    """For JSON that must lose nothing: a whole number, or text such as "2/3"."""
    return int(marks) if marks.denominator == 1 else str(marks)


def from_stored(stored: int | str) -> Mark:
    """Version 0.1.0 stored true and false."""
    return _fraction(stored) if isinstance(stored, str) else int(stored)


_fraction = lru_cache(4096)(Fraction)


def written(marks: Marks) -> str:
    """For people: two decimal places at most, or more where those would make it look whole."""
    places = 2 if round(float(marks), 2) % 1 else 5
    return f"{float(marks):.{places}f}".rstrip("0").rstrip(".")
