"""What a process recalls of an attempt never stands in for what another has stored since."""

from unittest.mock import patch

import pytest
from cachetools import LRUCache

from cutline.services.attempts import answering, recall, store
from cutline.services.attempts.free import revising
from cutline.services.attempts.replies import Answers
from tests.support.databases import on_both_databases
from tests.support.sitting import names, position


def in_another_process():
    return patch.object(recall, "_entries", LRUCache(100))


def reply_to(view, right):
    return Answers({each.item.name: position(each, right) for each in view.step.items})


def test_an_answer_reads_no_earlier_step(hall):
    view = hall.answer(hall.start(hall.adaptive()))
    with patch.object(store, "steps", side_effect=AssertionError):
        assert hall.answer(view).step.number == 3


@on_both_databases
def test_answers_taken_by_two_processes_in_turn_all_count(hall):
    view = hall.answer(hall.start(hall.fixed()), right=True)
    with in_another_process():
        view = hall.answer(view, right=False)
    view = hall.answer(hall.answer(view, right=True), right=True)
    assert (view.result.score, view.result.out_of) == (3, 4)


@pytest.mark.parametrize("navigation", ["forward", "free"])
def test_an_answer_whose_transaction_was_undone_does_not_count(hall, navigation):
    view = hall.start(hall.fixed(delivery={"navigation": navigation}))

    def answer_and_fail(conn):
        answering.answer(conn, view.attempt.id, 1, reply_to(view, True), hall.now)
        raise RuntimeError

    hall.wait(seconds=1)
    with pytest.raises(RuntimeError):
        hall.db.write(answer_and_fail)
    hall.wait(seconds=1)
    with in_another_process():
        later = hall.answer(view, right=False)
    hall.sit(later)
    if navigation == "free":
        hall.db.write(revising.submit, view.attempt.id, hall.now)
    assert hall.steps(view)[0].marks == {names(view)[0]: 0}
    assert hall.db.read(store.result, hall.attempt(view)).score == 3


def test_an_answer_changed_through_another_process_is_the_one_marked(hall):
    first = hall.start(hall.fixed(delivery={"navigation": "free"}))
    hall.sit(first)
    hall.wait(seconds=1)
    with in_another_process():
        hall.answer(first, right=False)
    assert hall.db.write(revising.submit, first.attempt.id, hall.now).result.score == 3
