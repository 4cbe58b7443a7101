"""The examinee's pages in Firefox, and in WebKit, which is Safari's engine."""

from typing import get_args

import pytest
from httpx import Response

from cutline.items.item import ItemType
from cutline.services.attempts import store
from tests.support import webdriver
from tests.support.exams import created, fixed_exam, start, upload_bank
from tests.support.independent_lms import Platform
from tests.support.receivers import receiving
from tests.support.recordings import bank_zip, silence
from tests.support.taking import stored_answers
from tests.support.tools import wait_until

EVERY_TYPE = r"""item,type,question,A,B,C,answer
Q1,choice,Which is \(\boxed{\frac{\sqrt{x^4}}{x}}\)?,\(x\),\(2x\),\(x^3\),A
Q2,multiple,Which are even?,two,three,four,"A,C"
Q3,number,What is half of 25?,,,,12.5
Q4,text,Name the capital of Colombia.,,,,Bogotá
Q5,match,Match each shape to its sides.,Triangle -> three,Square -> four,-> five,
Q6,order,Put these in order.,first,second,third,
Q7,gaps,A {{cat}} has {{4}} legs and {{*purrs|barks}}.,,,,
"""
FRACTION = """
const [above, below] = [...document.querySelector("mfrac").children];
return document.fonts.status === "loaded"
  && above.getBoundingClientRect().bottom <= below.getBoundingClientRect().top;
"""
ROOM_BEFORE_FRACTION = """
const left = (tag) => document.querySelector(tag).getBoundingClientRect().left;
return left("mfrac") - left("menclose");
"""
MENU_BESIDE = """
const pair = [...document.querySelectorAll(".pair")].find(
  (each) => each.querySelector(".rich").innerText.includes(arguments[0]));
return pair.querySelector("select").name;
"""


@pytest.fixture(scope="module", params=["firefox", "webkit"])
def browser(request, tmp_path_factory):
    with getattr(webdriver, request.param)(tmp_path_factory.mktemp(request.param)) as running:
        yield running


def at(browser, number):
    browser.find("h1", f"Question {number} ")


def save(browser):
    browser.click("button", "Save and")


def pair(browser, beside, choice):
    browser.click(f"[name={browser.run(MENU_BESIDE, beside)}] option", choice)


def answer_sums(browser):
    browser.click("button", "Start the test")
    for number in range(1, 5):
        at(browser, number)
        browser.click("label", str(number + 1))
        save(browser)
    browser.find("h1", "You have finished")


def test_every_type_of_item_is_answered_and_back_changes_nothing(browser, campus):
    assert {row.split(",")[1] for row in EVERY_TYPE.splitlines()[1:]} == set(get_args(ItemType))
    exam = fixed_exam(campus.api, EVERY_TYPE, delivery={"time_limit_minutes": 30})
    attempt = start(campus.api, exam)
    browser.open(attempt["url"])
    browser.until(FRACTION)
    assert browser.run(ROOM_BEFORE_FRACTION) < 8  # more would hold a long-division sign
    shown = browser.until("return document.querySelector('#countdown b').innerText")
    browser.until("return document.querySelector('#countdown b').innerText < arguments[0]", shown)
    browser.click("label:has([aria-label='x'])")
    save(browser)
    at(browser, 2)
    browser.click("label", "two")
    browser.send("Refresh")
    browser.find("label:has(:checked)", "two")
    browser.click("label", "four")
    save(browser)
    at(browser, 3)
    browser.type("input.number", "25/2")
    browser.find("output", "12.5")
    save(browser)
    at(browser, 4)
    browser.run("history.back()")
    browser.find("main", "answers are final")
    at(browser, 4)
    browser.type("input.text", f"Bogotá{webdriver.ENTER}")
    at(browser, 5)
    pair(browser, "Triangle", "three")
    pair(browser, "Square", "four")
    save(browser)
    at(browser, 6)
    for place, text in enumerate(("first", "second", "third"), 1):
        pair(browser, text, str(place))
    save(browser)
    at(browser, 7)
    browser.type("[name=q7-1-1]", "cat")
    browser.type("[name=q7-1-2]", "4")
    browser.find("output", "Read as: 4")
    browser.click("option", "purrs")
    save(browser)
    browser.find("h1", "You have finished")
    assert [right for _, right in stored_answers(campus.site, attempt)] == [True] * 7


def test_answers_are_changed_with_free_navigation_and_sent_when_time_ends(browser, campus):
    exam = fixed_exam(campus.api, delivery={"navigation": "free", "time_limit_minutes": 30})
    attempt = start(campus.api, exam)
    browser.open(attempt["url"])
    browser.click("label.option", "3")
    browser.click("label", "Flag to come back to")
    browser.click(".places button", "3")
    at(browser, 3)
    browser.click("label.option", "4")
    browser.click("button", "Previous")
    at(browser, 2)
    browser.run("history.back()")
    at(browser, 3)
    browser.find("label:has(:checked)", "4")
    browser.click("button", "Check your answers")
    browser.click(".summary button", "Flagged")
    at(browser, 1)
    browser.click("label.option", "2")

    left = campus.site.db.read(store.get, attempt["id"]).deadline - campus.site.clock()
    campus.site.clock.advance(seconds=left.total_seconds() - 2)
    # As when the examinee comes back to the tab, the page asks the server for the time.
    browser.run("document.dispatchEvent(new Event('visibilitychange'))")
    browser.find("h1", "Time ran out")
    campus.site.clock.advance(minutes=1)
    wait_until(lambda: campus.api.get(f"/attempts/{attempt['id']}").json()["status"] == "finished")
    assert [right for _, right in stored_answers(campus.site, attempt)].count(True) == 2


@pytest.mark.parametrize("storage", ["storage", None])
def test_an_lms_on_another_site_launches_in_a_frame_and_gets_the_grade(
    browser, campus, request, storage
):
    platform = Platform(campus, request.node.name)
    platform.storage_target = storage
    browser.open(platform.course_url("ana"))
    browser.enter_frame(1)
    if storage is None and not browser.takes_cookies_in_frames:
        browser.click_into_new_window("button", "Open in a new window")
    answer_sums(browser)
    assert wait_until(lambda: platform.scores) == {"ana": 1}


def test_a_walk_in_listens_and_finishes_in_a_frame_on_another_site(browser, campus):
    school = campus.cleanup.enter_context(receiving(lambda _: Response(200, html=snippet)))
    origin, api = f"http://localhost:{school.port}", campus.api
    bank = upload_bank(api, bank_zip(silence(0.3)), "bank.zip")
    door = {"public": True, "frame_origins": [origin], "max_plays": 1}
    new = {"title": "Placement", "bank_id": bank["id"], "cut_scores": ["50%"], "delivery": door}
    exam = created(api.post("/exams", json=new))
    snippet = api.get(f"/exams/{exam['id']}/open-link").json()["snippet"]

    def join():
        browser.open(origin)
        browser.enter_frame(0)
        browser.type("[name=name]", "Examinee One")
        browser.click("button", "Continue")

    join()
    browser.click("button", "Start the test")
    # WebKit on Linux can hang if a recording is loaded again while it is still being opened.
    browser.until("return document.querySelector('.player audio')?.readyState > 0")
    browser.click("button", "Play")
    browser.find("main", "Plays left: 0")
    browser.until("return document.querySelector('.player audio').ended")
    join()
    for number in (1, 2):
        at(browser, number)
        browser.click("label.option", "a")
        save(browser)
    browser.find("h1", "You have finished")
    assert len(api.get(f"/exams/{exam['id']}/people").json()["data"]) == 1
