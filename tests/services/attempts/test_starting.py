from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta, timezone

import pytest

from cutline.services.attempts import store, views
from cutline.services.attempts.entry import open_link, retaking, starting
from cutline.services.attempts.entry.enrolling import Person
from cutline.services.attempts.replies import Answers
from cutline.services.results import feedback
from tests.support.databases import on_both_databases
from tests.support.sitting import refused

TOKYO = timezone(timedelta(hours=9))


@on_both_databases
def test_starting_twice_at_once_makes_one_attempt(hall):
    exam = hall.fixed()

    def begin(_):
        return hall.db.write(starting.begin, exam.id, Person("same"), hall.now)

    with ThreadPoolExecutor(8) as pool:
        begun = list(pool.map(begin, range(8)))
    assert sorted(created for _, created in begun) == [False] * 7 + [True]
    assert len({view.attempt.id for view, _ in begun}) == 1


def test_an_invitation_shows_nothing_until_it_is_started(hall):
    exam = hall.fixed(delivery={"time_limit_minutes": 5})
    invited = hall.start(exam, start_now=False)
    assert (invited.attempt.status, invited.step, invited.attempt.deadline) == ("ready", None, None)
    assert refused(hall.reply, invited, Answers({"Q1": "1"}), 1) == "attempt_not_started"
    begun = hall.start(exam)
    assert (begun.attempt.id, begun.step.number) == (invited.attempt.id, 1)


def test_an_unstarted_link_announces_the_version_that_it_will_start_on(hall):
    exam = hall.fixed()
    token = hall.start(exam, start_now=False).attempt.token
    hall.publish(exam_id=exam.id, bank_id=exam.bank_id, item_count=3)
    assert hall.db.read(views.by_token, token).attempt.version.max_items == 3
    started = hall.db.write(starting.start_if_allowed, token, hall.now)
    assert hall.sit(started).attempt.answered == 3


@on_both_databases
def test_the_window_is_kept_in_whatever_zone_it_was_given(hall):
    opens = (hall.now + timedelta(hours=1)).astimezone(TOKYO)
    times = {"opens_at": opens, "closes_at": opens + timedelta(hours=1)}
    exam = hall.fixed(delivery={"time_zone": "America/Lima", **times})
    assert refused(hall.start, exam) == "exam_not_open_yet"
    hall.wait(minutes=61)
    running = hall.start(exam)
    hall.wait(minutes=60)
    assert refused(hall.start, exam, "late") == "exam_closed"
    assert hall.attempt(running).close_reason == "time_up"


@on_both_databases
def test_a_retake_is_offered_and_starts_as_soon_as_time_has_run_out(hall):
    first = hall.start(hall.fixed(delivery={"time_limit_minutes": 5, "max_attempts": 2}))
    token = first.attempt.token
    assert hall.db.write(retaking.retake, token, hall.now) == token
    hall.wait(minutes=5, seconds=1)
    assert hall.db.read(feedback.of, first, hall.now).attempts_left == 1
    second = hall.db.write(retaking.retake, token, hall.now)
    assert hall.db.read(store.get_by_token, second).status == "ready"
    assert hall.attempt(first).close_reason == "time_up"


@pytest.mark.parametrize("typed", ["kmpt ٧r٤x", "KMPT–۷R۴X", "\u200fＫＭＰＴ７Ｒ４Ｘ"])
def test_an_access_code_may_be_typed_on_any_keyboard(hall, typed):
    exam = hall.fixed(delivery={"access_code": "KMPT-7R4X"})
    found = hall.db.read(open_link.find, exam.open_token)
    open_link.check_access_code(found, typed)
    assert refused(open_link.check_access_code, found, typed + "٧") == "forbidden"


def test_a_resume_code_may_be_typed_in_arabic_digits(hall, monkeypatch):
    monkeypatch.setattr(open_link, "_ALPHABET", "2346789")
    exam = hall.fixed(delivery={"access_code": "KMPT-7R4X"})
    found = hall.db.read(open_link.find, exam.open_token)
    token = hall.db.write(open_link.join, found, open_link.Visitor("secret", "A"), hall.now)
    code = hall.db.read(store.get_by_token, token).resume_code
    typed = code.translate(str.maketrans("2346789", "٢٣٤٦٧٨٩"))
    assert hall.db.read(open_link.resume, exam.id, typed) == token
