from datetime import timedelta

import numpy as np
import pytest
from sqlalchemy import select

from cutline.db.tables.attempts import attempts, results
from cutline.db.tables.outbox import outbox
from cutline.services.attempts import store
from cutline.services.attempts.free import revising
from cutline.services.attempts.replies import Answers
from cutline.services.corrections import actions
from cutline.services.erasure import notes
from cutline.services.erasure.erasure import EraseExaminee
from cutline.services.exam_admin import overview
from cutline.services.monitoring.screening import flags, reading, screenings
from cutline.services.monitoring.screening.screenings import ScreenExam
from cutline.services.results import listing, summary
from cutline.services.worker.worker import run_next
from tests.support.cohorts import cohort, sit, sit_with_a_copier
from tests.support.databases import on_both_databases
from tests.support.exams import bank_csv
from tests.support.sitting import refusing

EVERY_FLAG = {
    ("person-0", "similar_answers"),
    ("person-1", "similar_answers"),
    ("person-2", "fast"),
}


@pytest.fixture
def exam(db):
    return sit_with_a_copier(db)


def raised(hall, exam, state=None):
    found = hall.db.read(flags.of_exam, exam.id, state).rows
    return {(flag.attempt.examinee, flag.kind): flag for flag in found}


def sitting_of(hall, exam):
    closed = hall.db.read(reading.closed_attempts, exam.id, None, None, 100)
    return reading.sitting_of(hall.db, closed, None)


@on_both_databases
def test_a_flag_waits_in_the_queue_until_it_is_cleared_or_its_attempt_is_void(hall, exam):
    def stored(conn):
        return [sorted(map(repr, conn.execute(select(t)))) for t in (attempts, results, outbox)]

    def waiting():
        listed = hall.db.read(listing.newest, listing.AttemptFilter(flagged=True)).rows
        counts = hall.db.read(overview.counts)[exam.id], hall.db.read(summary.summarise, exam.id)
        assert [each.flagged for each in counts] == [len(listed)] * 2
        return {attempt.examinee for attempt in listed}

    before = hall.db.read(stored)
    assert hall.do(ScreenExam(exam_id=exam.id)).found == 3
    found = raised(hall, exam)
    assert found.keys() == EVERY_FLAG
    assert found["person-1", "similar_answers"].other_attempt.examinee == "person-0"
    assert waiting() == {"person-0", "person-1", "person-2"}

    clearing = flags.clear, found["person-2", "fast"].id, flags.Clear(note="Watched."), hall.stamp
    cleared = hall.db.write(*clearing)
    with refusing("already_cleared"):
        hall.db.write(*clearing)
    hall.do(ScreenExam(exam_id=exam.id))
    assert raised(hall, exam) == found | {("person-2", "fast"): cleared}
    assert hall.db.read(stored) == before

    copier = found["person-1", "similar_answers"].attempt.id
    hall.db.write(actions.void, copier, actions.Void(reason="Copied."), hall.stamp)
    assert hall.do(ScreenExam(exam_id=exam.id)).attempts == 11
    assert waiting() == {"person-0"}
    hall.db.write(actions.reopen, copier, actions.Reopen(reason="A mistake."), hall.stamp)
    assert waiting() == {"person-0", "person-1"}


def test_erasure_takes_their_flags_and_their_place_in_anothers(hall, exam):
    hall.do(ScreenExam(exam_id=exam.id))
    found = raised(hall, exam)
    note = flags.Clear(note="Sat behind person-1.")
    hall.db.write(flags.clear, found["person-2", "fast"].id, note, hall.stamp)
    hall.do(EraseExaminee(examinee_id=found["person-1", "similar_answers"].attempt.examinee_id))
    (waiting,) = hall.db.read(notes.waiting)
    hall.db.write(notes.confirm_one, waiting.id, waiting.suggestion, hall.stamp)
    for _ in range(2):
        left = raised(hall, exam)
        assert left.keys() == EVERY_FLAG - {("person-1", "similar_answers")}
        assert left["person-0", "similar_answers"].other_attempt is None
        assert "person-1" not in repr(left)
        hall.do(ScreenExam(exam_id=exam.id))


def test_a_large_sitting_is_screened_once_when_it_closes_and_a_class_never(hall, exam, monkeypatch):
    def due():
        return hall.db.read(screenings.due, hall.now)

    hall.close(exam)
    assert due() == []
    monkeypatch.setattr(screenings, "BY_ITSELF_FROM", 12)
    assert due() == [exam.id]
    assert hall.db.read(screenings.due, hall.now + timedelta(days=8)) == []
    for _ in range(2):
        hall.db.write(screenings.screen_soon, exam.id, hall.now)
    assert [run_next(hall.db, lambda: hall.now) for _ in range(2)] == [True, False]
    assert (due(), raised(hall, exam).keys()) == ([], EVERY_FLAG)
    with refusing("too_little_data", "at least 10 people"):
        hall.do(ScreenExam(exam_id=exam.id, since=hall.now))


def test_a_retake_is_the_same_person_and_its_old_questions_have_no_time(hall):
    exam = hall.fixed(delivery={"max_attempts": 2})
    for examinee in ("ada", "bo", "ada"):
        sit(hall, exam, examinee, [0, 1, 2, 3], [5, 6, 7, 8])
    hall.answer(hall.start(exam, "still sitting"))
    sitting = sitting_of(hall, exam)
    assert sitting.owner.tolist() == [0, 1, 0]
    assert np.bincount(sitting.sheet, sitting.seconds).tolist() == [26, 26, 0]
    assert len(set(zip(sitting.item, sitting.answer, strict=True))) == 4


def test_typed_answers_are_the_same_whatever_their_case_and_a_blank_is_none(hall):
    bank = "item,question,answer\nQ1,Capital of Italy?,Rome|Roma"
    exam = hall.fixed(bank, cut_scores=[1])
    for number, typed in enumerate(["Rome", "Roma", "Milan", " milan", "Turin", None]):
        hall.wait(seconds=1)
        hall.reply(hall.start(exam, f"p{number}"), Answers({"Q1": typed}))
    assert sitting_of(hall, exam).answer.tolist() == [0, 0, 1, 1, 2]


def test_with_free_navigation_a_question_takes_the_time_of_all_its_visits(hall):
    view = hall.start(hall.fixed(delivery={"navigation": "free"}))
    for number, seconds in ((1, 5), (2, 7), (1, 4)):
        hall.wait(seconds=seconds)
        attempt = hall.db.read(store.get, view.attempt.id)
        (shown,) = hall.steps(view)[number - 1].shown.items
        hall.db.write(revising.answer, attempt, number, Answers({shown.name: "1"}), hall.now)
    hall.db.write(revising.submit, view.attempt.id, hall.now)
    closed = hall.db.read(reading.closed_attempts, view.attempt.exam_id, None, None, 1)
    assert reading.sitting_of(hall.db, closed, None).seconds.tolist() == [9, 7]


def test_a_screening_by_itself_that_could_compare_nobody_says_so(hall):
    exam = hall.fixed()
    hall.sit(hall.start(exam))
    found = hall.do(ScreenExam(exam_id=exam.id, by_itself=True))
    assert found.chance.startswith("Nobody could be screened")


def test_an_adaptive_exam_flags_the_one_who_races_and_nobody_else(hall):
    exam = hall.adaptive(bank_csv(16), design={"stopping": {"min_items": 12, "max_items": 14}})
    people = cohort(2, 14, 16)
    people.seconds[2] /= 10
    for number, sheet in enumerate(zip(people.choices, people.seconds, strict=True)):
        sit(hall, exam, f"person-{number}", *sheet)
    found = hall.do(ScreenExam(exam_id=exam.id))
    assert (found.compared, found.timed) == (14, 14)
    assert raised(hall, exam).keys() == {("person-2", "fast")}


def test_pairs_gaps_and_orders_are_the_same_however_they_were_shuffled_or_spelt(hall):
    exam = hall.fixed(
        "item,question,type,A,B,C\n"
        "Q1,Match.,match,a -> x,b -> y,c -> z\n"
        "Q2,Order.,order,x,y,z\n"
        "Q3,A {{cat}} and {{*x|y|z}}.,gaps,,,"
    )

    def answer(shown, words, typed):
        def at(options, word):
            return str([option.text for option in options].index(word) + 1)

        item = shown.item
        if item.type == "order":
            return [at(shown.options, word) for word in words]
        if item.type == "gaps":
            return {"1": typed, "2": at(item.options_of(item.parts[1], shown.options), words[0])}
        chosen = zip(item.by_id.items(), words, strict=True)
        return {id: at(item.options_of(part, shown.options), word) for (id, part), word in chosen}

    sheets = [("yxz", "Big Dog"), ("yxz", " big  dog"), ("zyx", "cow"), ("xyz", "cat")]
    for number, sheet in enumerate(sheets):
        view = hall.start(exam, f"person-{number}")
        while view.step:
            (shown,) = view.step.items
            view = hall.reply(view, Answers({shown.item.name: answer(shown, *sheet)}))
        hall.wait(seconds=1)
    found = sitting_of(hall, exam)
    assert found.answer.reshape(4, 3).T.tolist() == [[0, 0, 1, 2]] * 3
    assert found.share.reshape(4, 3)[0] == pytest.approx([1 / 3, 0, 0])
