"""Marks out of a worth, and shares of it."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Annotated

from pydantic import AfterValidator, PlainSerializer, PlainValidator

from cutline.marks import Mark, exact, from_stored, plain, simplest, to_stored

NOTHING, WHOLE = Fraction(0), Fraction(1)
LEAST_WORTH, MOST_WORTH = Fraction(1, 1000), 1000
MOST_SHARES = 120  # the different marks that one item can give


def _exactly(number: object) -> Fraction:
    if not isinstance(number, int | float | Fraction) or not -1e9 < number < 1e9:
        raise ValueError("give a number")
    return storable(exact(number))


def _total(number: object) -> Mark:
    return number if type(number) is int else simplest(_exactly(number))


def _stored_mark(stored: Mark | str) -> Mark:
    return simplest(stored) if isinstance(stored, Fraction) else from_stored(stored)


def storable(marks: Fraction) -> Fraction:
    """The nearest fraction that comes back from JSON as it went in: itself, if it is simple."""
    return marks if marks.denominator <= 100_000 else exact(float(marks))


def _is_worth(marks: Fraction) -> Fraction:
    if not LEAST_WORTH <= marks <= MOST_WORTH:
        raise ValueError(f"an item is worth from {plain(LEAST_WORTH)} to {MOST_WORTH} marks")
    return marks


def _is_share(share: Fraction) -> Fraction:
    if not -1 <= share <= 1:
        raise ValueError("a share of an item's marks is from -1 to 1")
    return share


# A fraction in a model, and a plain number in its JSON.
Exact = Annotated[
    Fraction,
    PlainValidator(_exactly, json_schema_input_type=int | float),
    PlainSerializer(plain, return_type=int | float),
]
# A total for people and programs to read: an `int` where it is whole.
Total = Annotated[
    Mark,
    PlainValidator(_total, json_schema_input_type=int | float),
    PlainSerializer(plain, return_type=int | float),
]
# A total that later decisions rest on, which JSON must not round.
StoredMark = Annotated[
    Mark,
    PlainValidator(_stored_mark, json_schema_input_type=int | str),
    PlainSerializer(to_stored, return_type=int | str),
]
Worth = Annotated[Exact, AfterValidator(_is_worth)]
Share = Annotated[Exact, AfterValidator(_is_share)]


@dataclass(frozen=True, slots=True)
class Score:
    """What an answer earned. Both parts are exact, so that no rounding decides a pass."""

    marks: Fraction
    worth: Fraction

    def __post_init__(self) -> None:
        if self.worth <= 0 or not 0 <= self.marks <= self.worth:
            raise ValueError(f"{self.marks} out of {self.worth} is not a score.")

    def __bool__(self) -> bool:
        raise TypeError("A score is neither true nor false: ask whether it is `right`.")

    @property
    def right(self) -> bool:
        """Whether it is full marks."""
        return self.marks == self.worth


RIGHT, WRONG = Score(WHOLE, WHOLE), Score(NOTHING, WHOLE)


def all_or_nothing(right: bool) -> Fraction:
    """The share of its marks that an item with no partial credit gives."""
    return WHOLE if right else NOTHING


def score_of(share: Fraction, worth: Fraction) -> Score:
    if worth == 1 and share.denominator == 1:
        return RIGHT if share else WRONG
    return Score(storable(share * worth), worth)


def even_shares(steps: int) -> set[Fraction]:
    """From nothing to the whole in equal steps."""
    return {Fraction(step, steps) for step in range(steps + 1)}
