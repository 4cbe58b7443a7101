"""Which attempts a report counts, and what it keeps to itself."""

from datetime import UTC, date, datetime

import numpy as np
import pytest

from cutline.db.columns import new_id
from cutline.db.tables.screening import flags
from cutline.services.corrections import actions, key_correction
from cutline.services.corrections.key_correction import CorrectKey, FinishRescoring
from cutline.services.erasure.erasure import erase
from cutline.services.monitoring.screening.screenings import ScreenExam
from cutline.services.reporting import reports
from cutline.services.reporting.making import MakeReport
from tests.support.databases import on_both_databases
from tests.support.exams import bank_csv
from tests.support.reports import bank_of, report_on, sat_by
from tests.support.results import IN_ORDER
from tests.support.sitting import refusing

JUNE_1, JUNE_2 = date(2030, 6, 1), date(2030, 6, 2)
AGREED = {"reason": "As agreed."}


def counts(turnout):
    return {name: figure.value for name, figure in turnout if figure.value}


def void(hall, view):
    asked = actions.Void(another_attempt=True, **AGREED)
    hall.db.write(actions.void, view.attempt.id, asked, hall.stamp)


def sheets(passing, failing):
    return np.array([[1] * 4] * passing + [[0] * 4] * failing)


def test_an_attempt_belongs_to_the_day_it_started_in_the_exams_zone(hall):
    exam = hall.fixed(delivery={"time_zone": "Asia/Tokyo", "max_attempts": 2})
    hall.now = datetime(2030, 6, 1, 14, 59, tzinfo=UTC)
    straddling = hall.start(exam)
    hall.wait(minutes=1)
    hall.sit(straddling, False)
    hall.sit(hall.start(exam))
    before, after = (counts(report_on(hall, exam, day, day).turnout) for day in (JUNE_1, JUNE_2))
    assert before == {"candidates": 1, "first_attempts": 1}
    assert after == {"candidates": 1, "retakes": 1}
    with refusing("no_attempts"):
        report_on(hall, exam, date(2030, 6, 3), date(2030, 6, 3))


def test_void_simulated_and_running_attempts_have_no_part_in_a_rate(hall):
    exam = sat_by(hall, hall.fixed(bank_of(4)), sheets(6, 3))
    void(hall, hall.sit(hall.start(exam, "again")))
    erased = hall.sit(hall.start(exam, "again"), False)
    hall.db.write(erase, erased.attempt.examinee.id, hall.stamp)
    hall.start(exam, "running")
    hall.start(exam, "invited", start_now=False)
    report = report_on(hall, exam)
    expected = {"candidates": 11, "first_attempts": 11, "without_result": 1, "void": 1}
    assert counts(report.turnout) == expected
    assert report.outcomes.all_attempts.levels == {"fail": 4, "pass": 6}


def test_time_running_out_counts_in_the_mean_and_not_in_the_reliability(hall):
    scores = np.random.default_rng(0).random((60, 4)) < np.linspace(0.3, 1, 60)[:, None]
    exam = sat_by(hall, hall.fixed(bank_of(4), delivery={"time_limit_minutes": 5}), scores * 1)
    before = report_on(hall, exam).versions[0].scores
    late, absent = hall.answer(hall.start(exam, "late")), hall.start(exam, "absent")
    hall.wait(minutes=6)
    assert {hall.attempt(view).close_reason for view in (late, absent)} == {"time_up"}
    (version,) = report_on(hall, exam).versions
    assert version.scores.mean.value == pytest.approx((scores.sum() + 1) / 62)
    assert version.scores.reliability.value == pytest.approx(before.reliability.value)
    assert "leave out 2 attempts" in version.notes[0]
    reopening = actions.Reopen(minutes=5, **AGREED)
    hall.db.write(actions.reopen, late.attempt.id, reopening, hall.stamp)
    hall.db.write(
        actions.settle, absent.attempt.id, actions.Settle(level="pass", **AGREED), hall.stamp
    )
    (after,) = report_on(hall, exam).versions
    assert counts(after.turnout) == {"candidates": 62, "first_attempts": 62, "without_result": 1}
    assert counts(after.oversight.corrections.items()) == dict.fromkeys(
        ("reopened", "settled", "level_changed"), 1
    )


@on_both_databases
def test_a_corrected_key_counts_as_corrected_within_its_version(hall):
    exam = hall.fixed(bank_of(2), cut_scores=["100%"])
    for n in range(20):
        hall.sit(hall.start(exam, f"p{n}"), lambda name, n=n: name == "Q1" or n < 5)
    hall.do(CorrectKey(exam_id=exam.id, item="Q0", key=["B"], preview=False, **AGREED))
    hall.sit(hall.start(exam, "later"))
    hall.sit(hall.start(hall.publish_again(exam, cut_scores=["50%"]), "last"))
    made = hall.do(MakeReport(exam_id=exam.id, first_day=JUNE_1, last_day=JUNE_1))
    first, second = hall.db.read(reports.get, exam.id, made.id).versions
    assert (first.version, first.corrected_as, second.version) == (1, [2], 3)
    assert first.content.items[0].share_right == pytest.approx(16 / 21)
    assert [(each.item, each.dropped) for each in first.oversight.key_corrections] == [
        ("Q0", False)
    ]
    corrections = counts(first.oversight.corrections.items())
    assert corrections == {"marked_again": 20, "level_changed": 15, "in_doubt": 5}
    assert first.outcomes.all_attempts.levels == {"fail": 0, "pass": 21}


def test_trial_and_dropped_questions_are_listed_and_cover_no_topic(hall):
    untried = "\nQ13,What is 13 + 1?,13,14,15,16,B,odd,,"
    exam = hall.adaptive(bank_csv(12) + untried, design=IN_ORDER, trial_rate=0.5)
    for n in range(50):
        hall.sit(hall.start(exam, f"p{n}"), n % 3 > 0)
    hall.do(CorrectKey(exam_id=exam.id, item="Q2", key=["A"], preview=False, **AGREED))
    (version,) = report_on(hall, exam).versions
    lines = {line.item: line for line in version.content.items}
    assert [lines[name].use for name in ("Q1", "Q2", "Q13")] == ["scored", "dropped", "trial"]
    assert lines["Q13"].share_right == pytest.approx(33 / 50)
    assert lines["Q13"].discrimination > 0.5
    assert sum(topic.questions for topic in version.content.topics) == 11
    assert version.scores.decision_consistency.value > 0.7


def test_a_few_retakes_or_a_small_version_cannot_be_had_by_subtraction(hall):
    exam = sat_by(hall, hall.fixed(bank_of(4), delivery={"max_attempts": 2}), sheets(6, 3))
    hall.sit(hall.start(exam, "twice"), False)
    hall.sit(hall.start(exam, "twice"))
    sat_by(hall, hall.publish_again(exam, cut_scores=["50%"]), sheets(3, 0))
    report = report_on(hall, exam)
    large, small = report.versions
    for outcomes in (report.outcomes, large.outcomes):
        assert outcomes.retakes.levels is outcomes.retakes.pass_rate.value is None
        assert outcomes.all_attempts.levels == outcomes.first_attempts.levels
    assert report.outcomes.all_attempts.levels == {"fail": 4, "pass": 6}
    assert "leaving out 4" in report.outcomes.all_attempts.pass_rate.says
    assert small.outcomes.all_attempts.levels is small.scores.mean.value is None


@pytest.mark.parametrize(
    ("sizes", "shown"),
    [
        ({"a": 20, "b": 12}, {"a": 20, "b": 12}),
        ({"a": 20, "B": 8, "b": 4}, {"a": 20, "B": 12}),
        ({"a": 20, "b": 15, "c": 12, "tiny": 2}, {"a": 20, "b": 15, None: 14}),
        ({"a": 20, "b": 12, None: 1}, {"a": 20, None: 13}),
        ({"a": 20, "tiny": 6, "wee": 5}, {"a": 20, None: 11}),
        ({"a": 20, "tiny": 9}, {}),
    ],
)
def test_no_small_group_is_shown_or_left_over(hall, sizes, shown):
    groups = [name for name, size in sizes.items() for _ in range(size)]
    report = report_on(
        hall, sat_by(hall, hall.fixed(bank_of(4)), sheets(15, len(groups) - 15), groups)
    )
    assert {each.name: each.people for each in report.versions[0].groups.groups} == shown
    assert "tiny" not in report.model_dump_json()


def test_a_kept_report_stays_and_tells_what_has_changed(hall):
    exam = hall.fixed(delivery={"release": "by_staff"})
    view = hall.sit(hall.start(exam))
    made = hall.do(MakeReport(exam_id=exam.id, first_day=JUNE_1, last_day=JUNE_1))
    report = hall.db.read(reports.get, exam.id, made.id)
    assert "not ended" in report.notes[0] and "not yet been released" in report.notes[1]
    assert hall.db.read(reports.changed_since, report) == 0
    hall.wait(days=3)
    void(hall, view)
    hall.sit(hall.start(exam, "after the period"))
    assert hall.db.read(reports.get, exam.id, made.id) == report
    assert hall.db.read(reports.changed_since, report) == 1


def test_flags_are_counted_only_once_the_exam_is_screened(hall):
    exam = hall.fixed()
    views = [hall.sit(hall.start(exam, name)) for name in "abc"]
    assert report_on(hall, exam).versions[0].oversight.flags["fast"].value is None

    def screen(conn):
        for view, cleared in zip(views, (None, None, hall.now), strict=True):
            flag = {"id": new_id(), "exam_id": exam.id, "kind": "fast", "why": "Quick."}
            flag |= {"attempt_id": view.attempt.id, "raised_at": hall.now, "cleared_at": cleared}
            conn.execute(flags.insert(), flag)

    hall.db.write(screen)
    void(hall, views[0])
    found = report_on(hall, exam).versions[0].oversight.flags
    assert counts(found.items()) == {"fast": 3, "void": 1, "open": 1}


def test_no_flags_is_said_only_of_attempts_that_were_screened_for_them(hall):
    def on(day):
        found = report_on(hall, exam, day, day).versions[0].oversight
        return [found.flags[kind].value for kind in ("similar_answers", "fast")], found.screening

    exam = hall.fixed(bank_of(6))  # too short to compare answers
    for day in range(2):
        for number in range(10):
            view = hall.start(exam, f"{day}-{number}")
            while view.step:
                hall.wait(seconds=20)
                view = hall.answer(view)
        hall.wait(days=1)
    midnight = datetime(2030, 6, 2, tzinfo=UTC)
    hall.do(ScreenExam(exam_id=exam.id, since=midnight))
    assert on(JUNE_1)[0] == [None, None] and "not been screened" in on(JUNE_1)[1]
    hall.do(ScreenExam(exam_id=exam.id, until=midnight))
    for day in (JUNE_1, JUNE_2):
        assert on(day)[0] == [None, 0] and "10 of this version's 10" in on(day)[1]


def test_a_report_waits_for_a_rescoring_that_was_cut_short(hall, monkeypatch):
    exam = hall.fixed()
    hall.sit(hall.start(exam))
    with monkeypatch.context() as crash, pytest.raises(ZeroDivisionError):
        crash.setattr(key_correction, "_rescored", lambda *_: 1 / 0)
        hall.do(CorrectKey(exam_id=exam.id, item="Q1", key=["A"], preview=False, **AGREED))
    with refusing("rescoring_unfinished"):
        report_on(hall, exam)
    hall.do(FinishRescoring(exam_id=exam.id))
    assert report_on(hall, exam).versions[0].oversight.corrections["marked_again"].value == 1
