from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cutline.errors import InvalidInput
from cutline.formats.item_fields import item_from_fields
from cutline.items.marking import first_option_chance, guess_chance, key_texts, mark, same_marking
from cutline.items.numbers import around, between, read_range


def item(answer, **fields):
    return item_from_fields({"question": "?", "answer": answer, **fields})


def choice(answer, **fields):
    return item(answer, **{"A": "red", "B": "green", "C": "blue", "D": "grey", **fields})


def test_a_choice_is_right_only_with_its_key():
    answers = ("B", ["B"], "A", ["A", "B"], [], None, "green")
    assert [mark(choice("B"), answer) for answer in answers] == [True, True] + [False] * 5


def test_a_multiple_response_needs_every_right_option_and_no_other():
    answers = (["C", "A"], ["A"], ["A", "B", "C"], [])
    assert [mark(choice("A,C"), answer) for answer in answers] == [True, False, False, False]


@pytest.mark.parametrize(
    ("key", "typed", "right"),
    [
        ("Café", "  cafe\u0301 ", True),
        ("Café", "cafe", False),
        ("Straße", "STRASSE", True),
        ("İzmir", "izmir", True),
        ("it's so", "It’s  so", True),
        ("ABC", "ＡＢＣ", True),
        ("x²", "x2", False),
        ("a*b", "axb", False),
    ],
)
def test_text_is_marked_as_a_teacher_would(key, typed, right):
    assert mark(item(key), typed) is right


def test_case_counts_when_the_item_says_so():
    assert [mark(item("Co", case_sensitive="yes"), typed) for typed in ("Co", "CO")] == [
        True,
        False,
    ]


def test_a_wildcard_stands_for_any_characters():
    pattern = item(r"*oxy*gen|2\*3", wildcards="yes")
    typed = ("liquid oxygen", "oxygen gas", "2*3", "2x3", "oxy" * 50_000)
    assert [mark(pattern, text) for text in typed] == [True, False, True, False, False]


@pytest.mark.parametrize(
    ("key", "typed", "right"),
    [
        ("0.3 ± 0.1", "0.4", True),
        ("0.3 ± 0.1", "0,2", True),
        ("0.3 ± 0.1", "0.4001", False),
        ("200 ± 20%", "240", True),
        ("-5", "−5.0", True),
        ("1234", "1,234", True),
        ("1.234", "1,234", True),
        ("1234.5", "1.234,5", True),
        ("1234567", "1 234 567", True),
        ("1200", "1.2e3", True),
        ("12", "١٢", True),
        ("1 < x ≤ 2", "1", False),
        ("1 < x ≤ 2", "2", True),
        ("7", "1,234", False),
        ("7", " ", False),
    ],
)
def test_numbers_are_read_as_people_type_them(key, typed, right):
    assert mark(item(key, type="number"), typed) is right


@pytest.mark.parametrize("typed", ["twelve", "12 kg", "1/2", "10²", "nan", "1e999", "1,2,3", "1_0"])
def test_an_unreadable_number_is_asked_for_again(typed):
    with pytest.raises(InvalidInput) as refusal:
        mark(item("12"), typed)
    assert refusal.value.code == "unreadable_number"


@given(*[st.decimals(-1e9, 1e9, places=4)] * 2, st.booleans(), st.booleans())
def test_a_range_is_read_back_from_its_label(one, other, first, second):
    spans = [
        around(one, other, percent=first),
        between(one, one + abs(other) + Decimal(1), open_low=first, open_high=second),
        between(None, one, open_high=first),
    ]
    assert [read_range(span.label) for span in spans] == spans


def test_chances_of_guessing_allow_for_shuffling():
    items = [choice("A"), choice("B"), choice("A", shuffle="yes"), choice("A,B"), item("word")]
    assert [guess_chance(each) for each in items] == [0.25, 0.25, 0.25, 1 / 15, 0]
    assert [first_option_chance(each) for each in items] == [1, 0, 0.25, 0, 0]


def test_only_a_changed_type_key_or_option_needs_calibrating_again():
    old = choice("B")
    assert same_marking(old, choice("B", question="Reworded?", topic="Colours"))
    changed = (choice("C"), choice("B", D="pink"), choice("B", type="multiple"))
    assert not any(same_marking(old, new) for new in changed)


def test_keys_are_given_as_text():
    items = (choice("A,C"), item("one|two"), item("3.14", tolerance="0.01"))
    assert list(map(key_texts, items)) == [["red", "blue"], ["one", "two"], ["3.14 ± 0.01"]]
