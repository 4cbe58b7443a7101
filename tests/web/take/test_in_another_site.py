from fastapi import FastAPI
from fastapi.responses import HTMLResponse
from playwright.sync_api import expect

from tests.support.browsers import assert_accessible
from tests.support.exams import created, start, upload_bank
from tests.support.recordings import bank_zip, silence
from tests.support.site import serving
from tests.support.taking import tree, words


def listening_exam(api, seconds, **delivery):
    bank = upload_bank(api, bank_zip(silence(seconds)), "bank.zip")
    new = {"title": "Placement", "bank_id": bank["id"], "cut_scores": ["50%"], "delivery": delivery}
    return created(api.post("/exams", json=new))


def test_a_walk_in_listens_and_finishes_in_a_frame_on_another_site(site, api, new_page):
    school, page = FastAPI(), new_page(viewport={"width": 360, "height": 740})
    school.get("/")(lambda: HTMLResponse(snippet))
    school.get("/book")(lambda: HTMLResponse("<h1>Book a course</h1>"))
    with serving(school) as address:
        origin = address.replace("127.0.0.1", "localhost")
        door = {"public": True, "ask_email": "required", "frame_origins": [origin]}
        steps = {"pass": {"url": f"{origin}/book"}}
        exam = listening_exam(api, 0.6, max_plays=1, next_steps=steps, **door)
        snippet = api.get(f"/exams/{exam['id']}/open-link").json()["snippet"]
        frame = page.frame_locator("iframe")

        def press(name):
            frame.get_by_role("button", name=name, exact=True).click()

        def join():
            frame.get_by_label("Your full name").fill("Examinee One")
            frame.get_by_label("Your email address").fill("one@example.org")
            press("Continue")

        page.goto(origin)
        join()
        expect(frame.get_by_label("Check your sound")).to_have_js_property("duration", 1.5)
        page.evaluate("history.back()")
        join()
        page.route("**/media/*", lambda route: route.abort())
        press("Start the test")
        press("Play")
        expect(frame.get_by_role("status")).to_contain_text("left: 1 The recording could not")
        page.unroute("**/media/*")
        with page.expect_response(lambda reply: '"ended":true' in (reply.request.post_data or "")):
            press("Play")
        page.goto(origin)
        join()
        expect(frame.get_by_role("status")).to_have_text("Plays left: 0")
        assert page.frames[1].evaluate("document.documentElement.scrollWidth <= innerWidth")
        for number in (1, 2):
            expect(frame.get_by_role("heading", name=f"Question {number}")).to_be_visible()
            frame.get_by_label("a", exact=True).check()
            press("Save and continue")
        expect(frame.get_by_role("heading", name="You have finished")).to_be_visible()
        result = page.frames[1].url
        frame.get_by_role("link", name="Your next step").click()
        page.wait_for_url(f"{origin}/book")
        assert site.client().get(result).status_code == 200
        with page.expect_response("**/clear"):
            page.goto(origin)
        assert site.client().get(result).status_code == 404
    assert len(api.get(f"/exams/{exam['id']}/people").json()["data"]) == 1
    page.goto(start(api, exam)["url"])
    assert_accessible(page)


def test_a_page_drawn_before_the_last_plays_end_was_reported_offers_no_more(api, page):
    attempt = start(api, listening_exam(api, 0.1, max_plays=1))
    plays = f"/attempts/{attempt['id']}/steps/1/plays"
    [digest] = api.get(plays).json()
    api.post(f"{plays}/{digest}", json={"player": "old"})

    def report_the_end(route):
        api.put(f"{plays}/{digest}", json={"player": "old", "play": 1, "seconds": 1, "ended": True})
        route.continue_()

    page.route("**/media/*", report_the_end)
    page.goto(attempt["url"])
    expect(page.get_by_role("button", name="Play", exact=True)).to_be_disabled()


def test_without_javascript_a_play_opens_a_page_of_its_own(site, api, client):
    attempt = start(api, listening_exam(api, 0.1, max_plays=1))
    question = tree(client.get(attempt["url"]))
    assert not question.xpath("//audio[@src]")
    [action] = question.xpath("//@formaction")
    [source] = tree(client.post(action)).xpath("//audio/@src")
    assert client.get(source).headers["cache-control"] == "no-store"
    assert client.get(source, headers={"Sec-Fetch-Mode": "navigate"}).status_code == 403
    [playing] = api.get(f"/attempts/{attempt['id']}/steps/1/plays").json().values()
    assert (playing["play"], playing["left"]) == (1, 0)
    assert "without JavaScript" in words(site.staff().get(f"/console/attempts/{attempt['id']}"))
