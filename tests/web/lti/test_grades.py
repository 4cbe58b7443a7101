from datetime import datetime

import pytest

from tests.support.exams import answer, fixed_exam, refusal, sit
from tests.support.launches import words
from tests.support.lms import INSTRUCTOR, SCOPE, Blackboard, Brightspace, Canvas, Moodle, moment
from tests.support.tools import wait_until


def statuses(messages):
    return [message["status"] for message in messages]


def void(campus, attempt):
    campus.api.post(f"/attempts/{attempt['id']}/void", json={"reason": "Test"}).raise_for_status()


@pytest.mark.parametrize("kind", [Moodle, Canvas, Blackboard])
def test_a_pass_sends_100_and_the_lowest_level_a_real_zero(campus, kind):
    lms = campus.connect(kind)
    campus.sit(lms)
    campus.sit(lms, user="ben", right=lambda item: item < "Q3")  # half right is still a fail
    assert statuses(campus.settled(lms.id)) == ["delivered", "delivered"]
    assert (lms.grade("ana"), lms.grade("ben")) == (100, 0)
    assert lms.scores["1", "ben"]["gradingProgress"] == "FullyGraded"
    assert len(lms.calls("/token")) == 1


def test_grades_rise_evenly_unless_staff_set_them(campus):
    levels = {"levels": ["low", "fair", "good", "top"], "cut_scores": ["2", "3", "4"]}
    delivery = {"grades": {"good": 85}, "feedback": "nothing"}
    lms, exam = campus.connect(), fixed_exam(campus.api, **levels, delivery=delivery)
    for score in range(1, 5):
        campus.sit(lms, lambda item, n=score: item <= f"Q{n}", exam=exam, user=str(score))
    campus.settled(lms.id)
    assert [lms.grade(user) for user in "1234"] == [0, 33.33, 85, 100]
    assert not any("comment" in score for score in lms.scores.values())


@pytest.mark.parametrize("kind", [Moodle, Canvas])
def test_the_best_result_is_the_grade_and_voiding_takes_it_back(campus, kind):
    lms = campus.connect(kind)
    seen = []

    def note_grade():
        assert statuses(campus.settled(lms.id))[0] == "delivered"
        seen.append(lms.grade())

    passed = campus.sit(lms)
    note_grade()
    failed = campus.sit(lms, right=False)
    note_grade()
    for attempt in (passed, failed):
        void(campus, attempt)
        note_grade()
    assert seen == [100, 100, 0, None]
    assert kind is Moodle or lms.submissions == 2


def test_an_incomplete_attempt_passes_nobody_and_overwrites_no_pass(campus):
    lms = campus.connect(Canvas)
    campus.sit(lms)
    campus.settled(lms.id)
    left = [answer(campus.api, campus.start(lms, user=user)) for user in ("ana", "ben")]
    campus.site.clock.advance(days=2)
    assert (
        statuses(campus.api.get(f"/attempts/{each['id']}").json() for each in left)
        == ["incomplete"] * 2
    )
    assert len(campus.settled(lms.id)) == 1
    assert (lms.passed("ana"), lms.grade("ben")) == (True, None)
    settled = {"level": "fail", "reason": "Left early"}
    campus.api.post(f"/attempts/{left[1]['id']}/settle", json=settled).raise_for_status()
    campus.settled(lms.id)
    assert lms.grade("ben") == 0


def test_rescoring_sends_the_new_grade_as_no_new_submission(campus):
    lms, exam = campus.connect(Canvas), fixed_exam(campus.api)
    campus.sit(lms, lambda item: item > "Q2", exam=exam)
    campus.settled(lms.id)
    assert not lms.passed()
    correction = {"item": "Q1", "key": ["A", "B", "C", "D"], "reason": "All fair", "preview": False}
    response = campus.api.post(f"/exams/{exam['id']}/key-corrections", json=correction)
    assert response.is_success, response.text
    assert campus.settled(lms.id)[0]["event"] == "attempt.rescored"
    assert (lms.passed(), lms.submissions) == (True, 1)


def test_a_grade_waits_out_an_outage_in_plain_view_and_only_the_newest_is_sent(campus):
    lms = campus.connect(Canvas)
    campus.sit(lms, right=False, user="ben")
    campus.settled(lms.id)
    lms.server.stop()
    campus.sit(lms, right=False)
    assert "accepts no connection" in campus.failing(lms.id)["error"]
    passed = campus.sit(lms)
    campus.failing(lms.id)
    for role in ("administrator", "viewer"):
        page = words(campus.site.staff(role).get(f"/console/attempts/{passed['id']}"))
        assert "Retrying" in page
        assert ("Send it again" in page) == (role == "administrator")
    assert "Retrying" in words(campus.launch(lms, roles=[INSTRUCTOR]))
    lms.server.start()
    campus.site.clock.advance(days=3)
    assert statuses(campus.settled(lms.id)) == ["delivered", "superseded", "delivered"]
    assert (lms.grade(), lms.submissions) == (100, 2)
    submitted = datetime.fromisoformat(lms.scores["1", "ana"]["submission"]["submittedAt"])
    assert submitted <= datetime.fromisoformat(passed["closed_at"])


def test_moodle_s_refusal_of_a_repeat_counts_as_delivery_if_it_holds_the_grade(campus):
    lms = campus.connect(Moodle)
    lms.lose_replies = True
    campus.sit(lms)
    campus.failing(lms.id)
    campus.site.clock.advance(seconds=3)
    assert statuses(campus.settled(lms.id)) == ["delivered"]
    first, second = lms.calls("/scores")
    assert first.body == second.body


def test_a_retry_does_not_overwrite_a_newer_grade_until_staff_say_so(campus):
    lms = campus.connect(Moodle)
    lms.lose_replies = True
    campus.sit(lms)
    campus.failing(lms.id)
    lms.lose_replies = False
    lms.scores["1", "ana"]["scoreGiven"] = 60  # a teacher's
    campus.site.clock.advance(seconds=3)
    (message,) = campus.settled(lms.id)
    assert (message["status"], lms.grade()) == ("failed", 60)
    assert "Send this one again" in message["error"]
    campus.api.post(f"/outbox/{message['id']}/resend").raise_for_status()
    assert (statuses(campus.settled(lms.id)), lms.grade()) == (["delivered", "superseded"], 100)


def test_a_refusal_is_not_retried_blindly_and_the_instructor_can_send_again(campus):
    lms = campus.connect(Canvas)
    lms.closed = "This assignment is still unpublished"
    attempt = campus.sit(lms)
    (message,) = campus.settled(lms.id)
    assert (message["status"], message["tries"]) == ("failed", 1)
    page = campus.launch(lms, roles=[INSTRUCTOR])
    assert lms.closed in words(page)
    lms.closed = None
    campus.browser().post(f"{page.url}/resend", data={"attempt_id": attempt["id"]})
    campus.settled(lms.id)
    assert (lms.grade(), lms.submissions) == (100, 1)


def test_the_grade_arrives_when_canvas_s_own_attempts_are_used_up(campus):
    lms = campus.connect(Canvas)
    lms.allowed_submissions = 0
    campus.sit(lms)
    assert (statuses(campus.settled(lms.id)), lms.grade()) == (["delivered"], 100)


@pytest.mark.parametrize(("kind", "status"), [(Moodle, "failed"), (Brightspace, "waiting")])
def test_someone_who_has_left_the_course_holds_up_nobody_else(campus, kind, status):
    lms = campus.connect(kind)
    gone = campus.start(lms, user="gone")
    lms.students.clear()
    sit(campus.api, gone)
    assert "The person" in campus.failing(lms.id)["error"]
    campus.sit(lms)
    wait_until(lambda: statuses(campus.messages(lms.id)) == ["delivered", status], 20)


def test_a_link_without_a_column_gets_one_and_only_one(campus):
    lms = campus.connect(Brightspace)
    lms.line_items += [{"id": f"{lms.url}/items/old{n}", "resourceLinkId": n} for n in (8, 9)]
    running = [campus.start(lms, user=user) for user in ("ana", "ben", "cleo")]
    running.append(campus.start(lms, link="9"))
    campus.change(lms, enabled=False)
    for attempt in running:
        sit(campus.api, attempt)
    assert [message["next_try_at"] for message in campus.messages(lms.id)] == [None] * 4
    campus.change(lms)
    campus.settled(lms.id)
    assert [item["resourceLinkId"] for item in lms.line_items] == [8, 9, "1"]
    assert set(lms.scores) == {
        ("made2", "ana"),
        ("made2", "ben"),
        ("made2", "cleo"),
        ("old9", "ana"),
    }


def test_a_wrong_audience_is_explained_and_mending_it_sends_at_once(campus):
    lms = campus.connect(Brightspace, token_audience=None)
    campus.sit(lms)
    assert "the token audience" in campus.failing(lms.id)["error"]
    campus.change(lms)
    assert statuses(campus.settled(lms.id)) == ["delivered"]


def test_a_token_that_the_lms_has_forgotten_is_replaced(campus):
    lms = campus.connect(Moodle)
    lms.scopes = [f"{SCOPE}score"]
    campus.sit(lms)
    campus.settled(lms.id)
    lms.tokens.clear()
    campus.sit(lms, user="ben")
    campus.failing(lms.id)
    campus.site.clock.advance(seconds=3)
    campus.settled(lms.id)
    assert lms.grade("ben") == 100
    assert moment(lms.scores["1", "ben"]) < campus.site.clock()


def test_no_grade_goes_where_none_is_wanted(campus):
    ungraded, changed = campus.connect(), campus.connect()
    ungraded.scopes = []
    campus.sit(ungraded)
    assert "takes no grades through this link" in words(campus.launch(ungraded, roles=[INSTRUCTOR]))
    assert campus.messages(ungraded.id) == []
    earlier = campus.sit(changed)
    (message,) = campus.settled(changed.id)
    campus.launch(changed, exam=fixed_exam(campus.api))
    void(campus, earlier)
    assert campus.messages(changed.id) == [message]
    assert refusal(campus.api.post(f"/outbox/{message['id']}/resend")) == (409, "grade_not_wanted")
