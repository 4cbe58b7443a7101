"""When an examinee sees their result, and the keys."""

import json
from datetime import timedelta

from cutline.db.tables.exams import exams
from cutline.services.attempts import views
from cutline.services.exam_admin import releasing
from cutline.services.results import feedback
from tests.support.sitting import refused


def exam_with(hall, **delivery):
    return hall.fixed(delivery={"feedback": "answers"} | delivery)


def ending(hall, view):
    return hall.db.read(feedback.of, hall.db.read(views.by_id, view.attempt.id), hall.now)


def sees(hall, view):
    told = ending(hall, view)
    if told.result is None:
        assert (told.message, told.feedback, told.held) == (None, None, True)
        return "nothing"
    return "keys" if told.feedback.answers else "result"


def release(hall, exam, keys=False):
    return hall.db.write(releasing.release, exam.id, releasing.Releasing(keys=keys), hall.stamp)


def test_by_default_keys_wait_until_the_last_person_has_finished(hall):
    exam = exam_with(hall)
    done, slow = hall.sit(hall.start(exam, "a")), hall.start(exam, "b")
    assert sees(hall, done) == "result"
    hall.close(exam)
    assert sees(hall, done) == "result"
    hall.sit(slow)
    assert sees(hall, done) == "keys"
    hall.change(exam, closes_at=None)
    assert sees(hall, done) == "result"


def test_keys_wait_for_whoever_may_still_start_in_their_extra_time(hall):
    exam = exam_with(hall, max_attempts=2, closes_at=hall.now + timedelta(minutes=10))
    done = hall.sit(hall.start(exam))
    hall.accommodate(done, minutes=30)
    hall.wait(minutes=39, seconds=59)
    assert sees(hall, done) == "result"
    hall.wait(seconds=1)
    assert sees(hall, done) == "keys"


def test_closing_it_now_stops_a_start_in_extra_time_and_so_shows_the_keys(hall):
    exam = exam_with(hall, max_attempts=2)
    done = hall.sit(hall.start(exam))
    hall.accommodate(done, minutes=30)
    hall.close(exam)
    hall.change(exam, instructions="It is over.")
    assert refused(hall.start, exam) == "exam_closed"
    assert sees(hall, done) == "keys"

    hall.change(exam, closes_at=hall.now + timedelta(minutes=10))
    hall.wait(minutes=20)
    assert sees(hall, done) == "result"
    assert hall.left(hall.start(exam)) == timedelta(minutes=20)


def test_a_practice_quiz_shows_keys_at_once(hall):
    exam = exam_with(hall, release="at_once", max_attempts=3)
    assert sees(hall, hall.sit(hall.start(exam))) == "keys"


def test_a_result_follows_a_closing_time_that_moves(hall):
    exam = exam_with(hall, release="after_close", closes_at=hall.now + timedelta(hours=1))
    done, later = hall.sit(hall.start(exam)), hall.now + timedelta(hours=2)
    hall.change(exam, closes_at=later)
    hall.wait(hours=1)
    assert (sees(hall, done), ending(hall, done).held_until) == ("nothing", later)
    hall.wait(hours=1)
    assert sees(hall, done) == "keys"


def test_reopening_for_a_latecomer_hides_the_keys_but_takes_no_result_back(hall):
    exam = exam_with(hall, release="after_close")
    done = hall.sit(hall.start(exam, "a"))
    hall.close(exam)
    hall.wait(days=1)
    hall.change(exam, closes_at=hall.now + timedelta(hours=1))
    late = hall.sit(hall.start(exam, "b"))
    assert [sees(hall, done), sees(hall, late)] == ["result", "nothing"]
    hall.wait(hours=1)
    assert [sees(hall, done), sees(hall, late)] == ["keys", "keys"]


def test_each_sitting_of_a_reopened_exam_waits_for_a_release_of_its_own(hall):
    exam, sat = hall.fixed(delivery={"release": "by_staff"}), []

    def sitting(name):
        hall.change(exam, closes_at=hall.now + timedelta(hours=1))
        sat.append(hall.sit(hall.start(exam, name)))
        hall.wait(days=1)
        return [ending(hall, each).held for each in sat]

    assert sitting("a") == [True]
    release(hall, exam)
    assert sitting("b") == [False, True]
    assert sitting("c") == [False, True, True]
    release(hall, exam)
    assert sitting("d") == [False, False, False, True]


def test_closing_releases_nothing_that_waits_for_staff(hall):
    exam = exam_with(hall, release="by_staff")
    done = hall.sit(hall.start(exam))
    hall.close(exam)
    assert sees(hall, done) == "nothing"
    release(hall, exam)
    assert sees(hall, done) == "keys"


def test_a_release_covers_later_attempts_and_can_be_repeated(hall):
    exam = exam_with(hall, release="by_staff")
    done = hall.sit(hall.start(exam, "a"))
    first = release(hall, exam)
    hall.wait(hours=1)
    assert release(hall, exam) == first
    assert [sees(hall, done), sees(hall, hall.sit(hall.start(exam, "b")))] == ["result"] * 2
    release(hall, exam, keys=True)
    assert sees(hall, done) == "keys"


def test_choosing_another_release_holds_results_afresh(hall):
    exam = exam_with(hall, release="by_staff")
    done = hall.sit(hall.start(exam))
    release(hall, exam, keys=True)
    hall.change(exam, instructions="No calculators")
    assert sees(hall, done) == "keys"
    hall.change(exam, release="after_close")
    assert sees(hall, done) == "nothing"


def test_keys_that_staff_showed_are_hidden_from_a_second_sitting(hall):
    exam = exam_with(hall)
    done = hall.sit(hall.start(exam))
    release(hall, exam, keys=True)
    assert sees(hall, done) == "keys"
    hall.close(exam)
    hall.change(exam, closes_at=None)
    assert sees(hall, done) == "result"


def test_an_exam_stored_without_these_settings_holds_its_keys_and_keeps_its_retakes(hall):
    exam, stored = exam_with(hall), json.dumps({"feedback": "answers", "max_attempts": 2})
    hall.db.write(lambda conn: conn.execute(exams.update().values(delivery=stored)).rowcount)
    assert sees(hall, hall.sit(hall.start(exam))) == "result"
    assert hall.start(exam).attempt.status == "open"


def test_a_pilot_promises_no_result(hall):
    exam = hall.fixed(cut_scores=[], delivery={"release": "by_staff"})
    assert not ending(hall, hall.sit(hall.start(exam))).held
