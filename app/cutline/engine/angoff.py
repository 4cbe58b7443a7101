"""The modified Angoff method: from a panel's ratings to a pass mark, and how far to trust it.

A rating is the marks that a barely qualified candidate is expected to earn on one question.
"""

import math
import re
import statistics
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction

import numpy as np

from cutline.engine.arrays import Flags, Floats
from cutline.errors import InvalidInput
from cutline.marks import written

Ratings = Sequence[Sequence[Fraction]]  # panellists × questions

FEWEST_PANELLISTS = 3  # with two, each would know whose the other rating is
FEWEST_FOR_AGREEMENT = 5  # questions
FEWEST_PEOPLE = 30  # behind a share right, or a pass rate

_SIGNS = str.maketrans(",٫٪", "..%")
_RATING = re.compile(r"(\d{1,6}(?:\.\d{0,20})?|\.\d{1,20}) ?(?:(%|per ?cent)|(marks?|points?))?")


@dataclass(frozen=True)
class Agreement:
    """Shrout & Fleiss's ICC(2,1) and ICC(2,k): being harsher than the rest counts against it."""

    single: float
    panel: float


@dataclass(frozen=True)
class Recommendation:
    totals: tuple[Fraction, ...]  # each panellist's own pass mark
    marks: Fraction  # their mean
    out_of: Fraction
    standard_error: float


def recommend(
    ratings: Ratings, worths: Sequence[Fraction], chances: Sequence[Fraction] | None = None
) -> Recommendation:
    """`chances` are those of each question being on a paper, where papers are drawn at random."""

    def total(marks: Sequence[Fraction]) -> Fraction:
        weighed = (m * c for m, c in zip(marks, chances, strict=True)) if chances else marks
        return sum(weighed, Fraction())

    totals = tuple(map(total, ratings))
    error = math.sqrt(statistics.variance(totals) / len(totals))
    return Recommendation(totals, statistics.mean(totals), total(worths), error)


def agreement(ratings: Ratings, worths: Sequence[Fraction]) -> Agreement | None:
    """On shares of each question's worth, or unequal worths alone would look like agreement.

    None with too few questions, or if no panellist tells one question from another.
    """
    shares = np.array(ratings, float) / np.array(worths, float)
    k, n = shares.shape
    if n < FEWEST_FOR_AGREEMENT or np.ptp(shares, axis=1).max() < 1e-9:
        return None
    of_panellist, of_question = shares.mean(axis=1), shares.mean(axis=0)
    questions, panellists = k * of_question.var(ddof=1), n * of_panellist.var(ddof=1)
    residuals = shares - of_panellist[:, None] - of_question + shares.mean()
    noise = (residuals**2).sum() / ((n - 1) * (k - 1))
    if questions <= noise:  # no more alike than chance, where the estimate would be below zero
        return Agreement(0.0, 0.0)
    single = (questions - noise) / (questions + (k - 1) * noise + k * (panellists - noise) / n)
    return Agreement(float(single), float(k * single / (1 + (k - 1) * single)))


def pass_rate(earned: Floats, on_paper: Flags, means: Floats, shift: float = 0.0) -> float:
    """The share of people who earned what the panel expects on their own paper's questions.

    `earned` is people × questions, with NaN for no answer. `shift` moves each question's mean by
    this share of itself.
    """
    needed = on_paper @ (means * (1 + shift))
    return float((np.nansum(earned, axis=1) >= needed - 1e-9).mean())


def read_rating(text: str, worth: Fraction, in_marks: bool) -> Fraction:
    """The marks meant by `70`, `70 %`, `0.7` or `0,7`. With `in_marks`, a bare number is marks."""
    plain = " ".join(unicodedata.normalize("NFKC", text).translate(_SIGNS).lower().split())
    wanted = f"marks from 0 to {written(worth)}" if in_marks else "a number from 0 to 100"
    if not (found := _RATING.fullmatch(plain)):
        raise InvalidInput(f"“{text.strip()[:40]}” is not a rating. Write {wanted}.")
    number = Fraction(Decimal(found[1]))
    if found[2]:
        marks = round(number, 2) * worth / 100
    elif found[3] or in_marks:
        marks = worth if found[1] == written(worth) else round(number, 4)
    elif number == 1:
        raise InvalidInput("1 could mean one in a hundred, or everyone. Write 1% or 100%.")
    else:
        marks = round(number * 100 if number < 1 else number, 2) * worth / 100
    if marks > worth:
        hint = f", or a share such as {found[1]}%" if in_marks and number <= 100 else ""
        raise InvalidInput(f"“{text.strip()[:40]}” is too high. Write {wanted}{hint}.")
    return marks


def written_rating(marks: Fraction, worth: Fraction, in_marks: bool) -> str:
    """What to type for it. A small percentage keeps its sign, or it would be read as a share."""
    if in_marks:
        return written(worth) if marks == worth else f"{float(round(marks, 4)):.10g}"
    percent = 100 * marks / worth
    return f"{float(round(percent, 2)):g}{'%' if 0 < percent <= 1 else ''}"
