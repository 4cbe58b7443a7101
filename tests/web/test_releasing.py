"""Held results and retakes, on the pages and in the API."""

from tests.support import forms
from tests.support.exams import fixed_exam, refusal, sit, start
from tests.support.results import act, listed
from tests.support.taking import words
from tests.support.tools import wait_until


def test_a_result_is_held_until_staff_press_the_button(site, api):
    exam = fixed_exam(api, delivery={"release": "by_staff", "messages": {"pass": "Well done"}})
    deliverer, staff = site.api(scopes=["deliver"]), site.staff()
    attempt = sit(deliverer, start(deliverer, exam))
    assert (attempt["status"], attempt["held"], attempt["result"]) == ("finished", True, None)
    for_staff = api.get(f"/attempts/{attempt['id']}").json()
    assert (for_staff["held"], for_staff["result"]["level"]) == (True, "pass")
    page = words(site.client().get(attempt["url"]))
    assert "when whoever set the test releases it" in page
    assert "Well done" not in page

    asking = forms.send(staff, staff.get(f"/console/exams/{exam['id']}/results"), "/release")
    assert api.get(f"/exams/{exam['id']}/release").json()["results_held"]
    forms.send(staff, asking, "/release")
    assert "Well done" in words(site.client().get(attempt["url"]))
    assert deliverer.get(f"/attempts/{attempt['id']}").json()["result"]["level"] == "pass"
    assert not api.post(f"/exams/{exam['id']}/release").json()["results_held"]


def test_a_key_that_only_delivers_finds_no_held_level_among_the_people(site, api):
    exam = fixed_exam(api, delivery={"release": "by_staff"})
    deliverer, path = site.api(scopes=["deliver"]), f"/exams/{exam['id']}/people"
    sit(deliverer, start(deliverer, exam))

    def levels(caller):
        (person,) = caller.get(path).json()["data"]
        return person["level"], caller.get(f"{path}/{person['id']}").json()["level"]

    assert (levels(deliverer), levels(api)) == ((None, None), ("pass", "pass"))
    api.post(f"/exams/{exam['id']}/release")
    assert levels(deliverer) == ("pass", "pass")


def test_retakes_allowed_in_the_console_stop_at_a_pass_unless_staff_make_an_exception(site, api):
    exam, staff = fixed_exam(api), site.staff()
    here = f"/console/exams/{exam['id']}"
    page = staff.get(f"{here}/settings")
    refused = forms.send(staff, page, "title", max_attempts="3", release="after_close")
    assert "Nobody could retake it" in refused.text
    forms.send(staff, page, "title", max_attempts="3", retake_wait_days="2")
    passed, failed = (sit(api, start(api, exam, who), who == "a") for who in "ab")
    assert "You have passed this test" in words(site.client().get(passed["url"]))
    waiting = site.client().get(failed["url"])
    assert "You can take the test again from" in words(waiting)
    assert "/retake" not in waiting.text
    again = api.post(f"/exams/{exam['id']}/attempts", json={"examinee": "a"})
    assert refusal(again) == (409, "already_passed")

    person = api.get(f"/exams/{exam['id']}/people").json()["data"][0]
    page = staff.get(f"{here}/people/{person['id']}")
    assert "None, as they have passed" in page.text
    forms.send(staff, page, "extra_minutes", retake_waived="true")
    assert start(api, exam, "a")["status"] == "open"


def test_a_poll_says_that_a_result_is_held_and_gets_it_again_on_release(api):
    def poll(since):
        return [(each["examinee"], each["held"]) for each in listed(api, finished_since=since)]

    held = sit(api, start(api, fixed_exam(api, delivery={"release": "by_staff"}), "held"))
    later = sit(api, start(api, fixed_exam(api), "told"))
    assert poll(held["closed_at"]) == [("held", True), ("told", False)]
    assert poll(later["closed_at"]) == [("told", False)]
    api.post(f"/exams/{held['exam_id']}/release")
    wait_until(lambda: poll(later["closed_at"]) == [("told", False), ("held", False)])


def test_the_replies_to_staff_actions_say_whether_the_result_is_held(api):
    attempt = sit(api, start(api, fixed_exam(api, delivery={"release": "by_staff"})))
    assert [act(api, attempt, each).json()["held"] for each in ("void", "reopen")] == [False, True]
