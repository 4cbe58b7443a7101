from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from cutline.engine.analysis.screening import similar
from cutline.engine.analysis.screening.flags import chance_in_words, screen
from cutline.engine.analysis.screening.sitting import median
from tests.support.cohorts import cohort


def flagged(sitting, kind=None):
    return {each.sheet for each in screen(sitting).flags if kind in (None, each.kind)}


@pytest.mark.parametrize("heavy", [False, True])
@pytest.mark.parametrize(("kind", "items"), [("fixed", 40), ("drawn", 60), ("adaptive", 60)])
def test_few_honest_people_are_flagged_and_no_more_than_is_said(kind, items, heavy):
    sizes = (15, 30, 100, 800)
    found = [screen(cohort(n, n, items, kind, heavy=heavy, topics=2).sitting()) for n in sizes]
    said = sum(each.by_chance_at_most if heavy else 2 * each.by_chance for each in found)
    assert sum(len(each.flags) for each in found) <= min(said, 0.02 * sum(sizes))


@pytest.mark.parametrize(("people", "items", "marks_only"), [(25, 40, False), (200, 80, True)])
def test_a_copy_flags_both_sheets_with_what_they_share(people, items, marks_only):
    sat = cohort(3, people, items)
    weakest = int((sat.choices[1:] == 0).sum(axis=1).argmin()) + 1
    sat.choices[0] = sat.choices[weakest]
    found = [each for each in screen(sat.sitting(marks_only)).flags if each.other is not None]
    assert [(each.sheet, each.other) for each in found] == [(0, weakest), (weakest, 0)]
    wrong = (sat.choices[0] > 0).sum()
    assert f"{items} have the same answer, and {wrong} of those are not" in found[0].why


def test_nobody_is_like_their_own_retake_or_alike_for_being_right():
    sat = cohort(3, 40, 40)
    sat.choices[:2], sat.choices[2:6] = np.arange(40) % 4, 0
    assert flagged(sat.sitting(), "similar_answers") == {0, 1}
    assert flagged(sat.sitting(owner=[0, *range(39)]), "similar_answers") == set()


def test_a_large_bank_finds_the_same_pairs_by_sparse_products(monkeypatch):
    sat = cohort(5, 60, 120, "drawn")
    sat.choices[1], sat.given[1] = sat.choices[0], sat.given[0]
    dense = screen(sat.sitting()).flags
    monkeypatch.setattr(similar, "DENSE_FROM", 1)
    assert screen(sat.sitting()).flags == dense
    assert {0, 1} <= {each.sheet for each in dense}


@pytest.mark.parametrize("differing", [0, 1, 2])
def test_the_tail_is_close_to_a_count_of_every_possible_sheet(differing):
    rng = np.random.default_rng(differing)
    chances, source = rng.dirichlet([4, 2, 2], 9), rng.integers(0, 3, 9)
    values, rows = np.eye(3)[source] - chances, np.arange(9)
    given = np.where(rows < differing, (source + 1) % 3, source)
    sheets = np.array(list(product(range(3), repeat=9)))
    as_alike = values[rows, sheets].sum(axis=1) >= values[rows, given].sum() - 1e-9
    exact = chances[rows, sheets[as_alike]].prod(axis=1).sum()
    assert 0.7 < np.exp(similar.log_tail(chances, values, given)) / exact < 2


@pytest.mark.parametrize(("kind", "items"), [("fixed", 60), ("drawn", 90), ("adaptive", 150)])
def test_fifteen_who_race_through_leaked_questions_cannot_hide_behind_each_other(kind, items):
    found = flagged(cohort(40, 40, items, kind, leak=15, quicker=10).sitting())
    assert len(found) >= 12
    assert min(found) >= 25


def test_long_breaks_and_extra_time_hide_nobody():
    sat = cohort(2, 40, 30)
    sat.seconds[0] /= 4
    sat.seconds[0, 0] = 10**7
    sat.seconds[30:] *= 3
    assert flagged(replace(sat.sitting(), extra_time=np.arange(40) >= 30), "fast") == {0}


@pytest.mark.parametrize(("people", "items"), [(0, 5), (9, 40), (40, 4)])
def test_too_little_data_says_how_much_is_needed(people, items):
    found = screen(cohort(1, people, items).sitting())
    assert (found.flags, found.compared, found.timed, found.by_chance) == ([], 0, 0, 0)
    assert all("at least 10 people" in note for note in found.notes)


def test_people_who_all_answer_alike_or_all_differently_are_not_flagged():
    sitting = cohort(1, 20, 20).sitting()
    sitting = replace(sitting, share=0 * sitting.share, seconds=0 * sitting.seconds + 5)
    for answers in (0 * sitting.sheet, sitting.sheet):
        assert flagged(replace(sitting, answer=answers)) == set()


def test_chance_is_put_in_whole_flags_or_in_sittings():
    assert "about one flag in 10 such sittings, or up to one flag where" in chance_in_words(0.1, 1)
    assert "about 5 flags, or up to 33 flags" in chance_in_words(4.9, 32.7)


@pytest.mark.parametrize("size", [1, 2, 7, 100])
def test_the_quick_median_is_numpys(size):
    values = np.random.default_rng(size).normal(size=size)
    assert median(values) == np.median(values)
