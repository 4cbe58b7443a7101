"""The examinee's pages in Chromium."""

import io
import zipfile
from pathlib import Path

import pytest
from playwright.sync_api import expect

from cutline.services.attempts import store
from cutline.services.exam_admin.accommodations import set_accommodations
from tests.support.browsers import PHONE, assert_accessible
from tests.support.exams import created, fixed_exam, start, upload_bank
from tests.support.taking import MIXED_BANK, at_heading, choose_sum, save, stored_answers

expect.set_options(timeout=30_000)

PICTURE = """<svg xmlns="http://www.w3.org/2000/svg" width="40" height="40">
<circle cx="20" cy="20" r="9"/><script>document.documentElement.id = "ran"</script></svg>"""
RICH_BANK = r"""item,question,A,B,answer,media,alt
Q1,Which is a square?,\(x^2\),\(2x\),A,,
Q2,What is this?,A circle,A square,A,shape.svg,A black shape
"""


def marks(site, attempt):
    return [right for _, right in stored_answers(site, attempt)]


def tab_to(page, control):
    for _ in range(15):
        page.keyboard.press("Tab")
        if control.evaluate("each => each === document.activeElement"):
            return
    pytest.fail(f"Tab never reaches {control}")


def check_page(page):
    assert_accessible(page)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_an_exam_is_finished_by_keyboard_alone_on_accessible_pages(site, api, new_page):
    delivery = {
        "access_code": "ABC123",
        "feedback": "answers",
        "release": "at_once",
        "time_limit_minutes": 30,
    }
    exam = fixed_exam(api, MIXED_BANK, delivery=delivery)
    page = new_page(viewport=PHONE | {"width": 320})
    complaints = []
    page.on("pageerror", lambda error: complaints.append(error))
    page.on("console", lambda m: "Security Policy" in m.text and complaints.append(m.text))
    keys = page.keyboard

    page.goto(f"{site.url}/open/{exam['open_token']}")
    check_page(page)
    for label, text in (("Your full name", "Examinee One"), ("Access code", "abc123")):
        tab_to(page, page.get_by_label(label))
        keys.type(text)
    keys.press("Enter")
    page.get_by_text("Before you start").wait_for()
    check_page(page)
    tab_to(page, page.get_by_role("button", name="Start the test"))
    keys.press("Enter")
    at_heading(page, "Question 1")
    page.wait_for_load_state()
    tab_to(page, page.get_by_text("Skip this question"))
    for key in ("Enter", "Tab", "Enter"):
        keys.press(key)

    expect(page.get_by_role("heading", name="Questions 2 to 4")).to_be_focused()
    for box in page.get_by_role("checkbox").all():
        tab_to(page, box)
        if box.locator("..").inner_text().strip() != "3":
            keys.press("Space")
    tab_to(page, page.get_by_label("What is half of 25?"))
    keys.type("12.5\n")
    expect(page.locator(".error-summary")).to_be_focused()
    check_page(page)
    keys.press("Tab")
    keys.press("Enter")
    expect(page.get_by_label("Name the capital of Peru.")).to_be_focused()
    keys.type("Lima\n")
    at_heading(page, "You have finished")
    expect(page.get_by_text("3 of 4 right")).to_be_visible()
    check_page(page)
    assert complaints == []


def test_without_javascript_a_dropped_connection_loses_no_choice(site, api, new_page):
    attempt = start(api, fixed_exam(api, delivery={"time_limit_minutes": 30}))
    page = new_page(java_script_enabled=False)
    page.goto(attempt["url"])
    assert "Your time ends at" in page.locator("main").inner_text()
    chosen = choose_sum(page)
    page.route("**/steps/1", lambda route: route.abort(), times=1)
    save(page)
    page.wait_for_url("chrome-error://**")
    page.go_back()
    expect(chosen).to_be_checked()
    for number in (2, 3, 4):
        save(page)
        at_heading(page, f"Question {number}")
        choose_sum(page)
    page.go_back()
    expect(page.get_by_text("answers are final")).to_be_visible()
    expect(page.get_by_role("radio", checked=True)).to_have_count(0)
    choose_sum(page)
    save(page)
    at_heading(page, "You have finished")
    assert marks(site, attempt) == [True] * 4


def test_an_answer_survives_a_reload_a_503_and_a_lost_reply(site, api, page):
    attempt = start(api, fixed_exam(api))
    page.goto(attempt["url"])
    chosen = choose_sum(page)
    page.reload()
    expect(chosen).to_be_checked()

    def lose_the_reply(route):
        route.fetch()
        route.abort()

    page.route("**/steps/1", lose_the_reply, times=1)
    page.route("**/steps/1", lambda route: route.fulfill(status=503), times=1)
    save(page)
    expect(page.get_by_role("alert")).to_contain_text("Your answer is kept")
    at_heading(page, "Question 2")
    expect(page.locator("#alerts")).to_be_empty()
    assert marks(site, attempt) == [True]


def test_a_browser_that_lacks_what_older_safaris_lack_can_answer_and_skip(site, api, page):
    attempt = start(api, fixed_exam(api))
    page.add_init_script("delete AbortSignal.timeout")
    page.goto(attempt["url"])
    choose_sum(page)
    save(page)
    at_heading(page, "Question 2")
    page.evaluate("delete SubmitEvent.prototype.submitter")
    page.get_by_text("Skip this question").click()
    page.get_by_role("button", name="Skip and continue").click()
    at_heading(page, "Question 3")
    assert marks(site, attempt) == [True, False]


def test_a_slow_double_click_and_back_leave_the_next_question_alone(site, api, page):
    attempt = start(api, fixed_exam(api))
    page.goto(f"{attempt['url']}/steps/1")
    choose_sum(page)
    save(page)
    at_heading(page, "Question 2")
    page.get_by_role("radio").first.hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    expect(page.get_by_role("radio", checked=True)).to_have_count(0)
    page.go_back()
    expect(page.get_by_text("answers are final")).to_be_visible()
    at_heading(page, "Question 2")
    assert marks(site, attempt) == [True]


def test_the_countdown_warns_once_picks_up_extra_time_and_sends_the_choice(site, api, page):
    attempt = start(api, fixed_exam(api, delivery={"time_limit_minutes": 20}))
    page.clock.install()
    page.goto(attempt["url"])
    timer, alert = page.get_by_role("timer"), page.locator("#alerts")

    def let_pass(minutes):
        site.clock.advance(minutes=minutes)
        page.clock.fast_forward(minutes * 60_000)

    enrolment_id = site.db.read(store.get, attempt["id"]).enrolment_id
    site.db.write(set_accommodations, enrolment_id, 10, None, site.stamp)
    let_pass(1)
    expect(timer).to_contain_text("28:")
    expect(alert).to_be_empty()
    let_pass(25)
    expect(alert).to_contain_text("nearly up")
    choose_sum(page)
    save(page)
    at_heading(page, "Question 2")
    expect(alert).to_be_empty()
    choose_sum(page)
    deadline = site.db.read(store.get, attempt["id"]).deadline
    site.clock.advance(seconds=(deadline - site.clock()).total_seconds())
    page.clock.fast_forward(5 * 60_000)
    at_heading(page, "Time ran out")
    assert_accessible(page)
    assert marks(site, attempt) == [True, True]


def test_formulas_name_their_options_and_media_is_for_the_attempt_given_it(site, api, page):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as bank:
        bank.writestr("bank.csv", RICH_BANK)
        bank.writestr("shape.svg", PICTURE)
    source = {"bank_id": upload_bank(api, archive.getvalue(), "bank.zip")["id"]}
    exam = created(api.post("/exams", json={"title": "T", "delivery": {"language": "ar"}} | source))
    attempt, other = start(api, exam, "a"), start(api, exam, "b")
    page.goto(attempt["url"])
    page.get_by_role("radio", name="x^2", exact=True).check()
    page.keyboard.press("Enter")
    picture = page.get_by_alt_text("A black shape")
    expect(picture).to_have_js_property("naturalWidth", 40)
    expect(page.locator(".question")).to_have_css("direction", "ltr")
    assert_accessible(page)

    digest = Path(picture.get_attribute("src")).name
    assert site.client().get(f"{other['url']}/media/{digest}").status_code == 404
    part = site.client().get(f"{attempt['url']}/media/{digest}", headers={"Range": "bytes=1-3"})
    assert (part.status_code, part.text) == (206, "svg")
    page.goto(f"{attempt['url']}/media/{digest}")
    assert page.locator("svg").get_attribute("id") is None
