from fractions import Fraction

import pytest

from cutline.engine import angoff
from cutline.errors import InvalidInput

ONE = Fraction(1)


@pytest.mark.parametrize("text", ["70", "0.7", "0,7", ".7", "70 %", " 70%", "70,0", "٧٠٪", "７０"])
def test_a_share_may_be_written_in_any_usual_way(text):
    assert angoff.read_rating(text, Fraction(2), in_marks=False) == Fraction(7, 5)


@pytest.mark.parametrize("text", ["1.5", "1,5", "1.5 marks", "50%"])
def test_partial_credit_is_rated_in_marks_unless_a_share_is_written(text):
    assert angoff.read_rating(text, Fraction(3), in_marks=True) == Fraction(3, 2)


@pytest.mark.parametrize(
    ("text", "in_marks", "words"),
    [
        ("1", False, "1% or 100%"),
        ("1.0", False, "1% or 100%"),
        ("101", False, "too high"),
        ("70", True, "such as 70%"),
        ("-5", False, "not a rating"),
        ("60-70", False, "not a rating"),
        ("nan", True, "not a rating"),
    ],
)
def test_a_rating_in_doubt_is_refused(text, in_marks, words):
    with pytest.raises(InvalidInput, match=words):
        angoff.read_rating(text, Fraction(3), in_marks)


@pytest.mark.parametrize("worth", [ONE, Fraction(2, 3), Fraction(4)])
@pytest.mark.parametrize("in_marks", [False, True])
def test_a_rating_is_shown_as_it_would_be_read_again(worth, in_marks):
    for text in ("0", "0.5%", "1%", "33.33%", "100%"):
        marks = angoff.read_rating(text, worth, in_marks)
        again = angoff.read_rating(angoff.written_rating(marks, worth, in_marks), worth, in_marks)
        assert again == pytest.approx(marks, abs=1e-4)


def test_agreement_matches_the_example_of_shrout_and_fleiss():
    judges = [[9, 6, 8, 7, 10, 6], [2, 1, 4, 1, 5, 2], [5, 3, 6, 2, 6, 4], [8, 2, 8, 6, 9, 7]]
    found = angoff.agreement(judges, [10] * 6)
    assert (round(found.single, 2), round(found.panel, 2)) == (0.29, 0.62)


def test_unequal_worths_are_not_taken_for_agreement():
    worths = [Fraction(n) for n in range(1, 7)]
    assert angoff.agreement([[w * n / 10 for w in worths] for n in (5, 6, 7)], worths) is None


def test_the_mean_is_exact_where_floats_would_tip_it_over_a_total():
    assert angoff.recommend([[Fraction(1, 10)] * 30] * 3, [ONE] * 30).marks == 3
