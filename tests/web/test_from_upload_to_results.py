"""One walk through the whole product, in a browser, as a teacher who has only its pages."""

import csv
import re

from playwright.sync_api import expect

from cutline.services.access.passwords import setup_link
from cutline.services.attempts import answering, views
from cutline.services.attempts.replies import Answers
from tests.support.browsers import PHONE, assert_accessible
from tests.support.exams import bank_csv
from tests.support.pilots import Bank
from tests.support.sitting import position
from tests.support.taking import at_heading, choose_sum, save, send, words

ITEMS, PUPILS = 24, 30


def answer_all(conn, token, marks, now):
    view = views.by_token(conn, token)
    for right in marks:
        (shown,) = view.step.items
        reply = Answers({shown.item.name: position(shown, bool(right))})
        view = answering.answer(conn, view.attempt.id, view.step.number, reply, now)


def test_from_the_first_administrator_to_an_adaptive_exams_results(site, page, new_page):
    def press(name, role="button"):
        page.get_by_role(role, name=name).first.click()

    def follow(name, until, role="link"):
        press(name, role)
        page.get_by_text(until).first.wait_for(timeout=90_000)

    def downloaded(name):
        with page.expect_download() as download:
            press(name, "link")
        with download.value.path().open(encoding="utf-8-sig") as file:
            return list(csv.DictReader(file))

    def invite(names):
        follow("Invite people", "Type or paste names")
        page.get_by_label("Type or paste names").fill("\n".join(names))
        follow("Add and make links", " added", "button")
        return [row["link"] for row in downloaded("CSV")]

    page.goto(site.url + site.db.write(setup_link, site.clock()))
    page.get_by_label("Your name").fill("Teacher")
    page.get_by_label("Email address").fill("teacher@example.org")
    page.get_by_label("Password").fill("several unrelated words")
    follow("Create the account", "Upload", "button")

    follow("Upload", "File of questions")
    questions = bank_csv(ITEMS, calibrated=False).encode()
    file = {"name": "Sums.csv", "mimeType": "text/csv", "buffer": questions}
    page.get_by_label("File of questions").set_input_files(file)
    follow("Read the file", "Check and import", "button")
    follow(f"Import {ITEMS} questions", "Set a fixed exam with a pass mark", "button")
    bank = page.url

    follow("Set a fixed exam", "New fixed exam")
    page.get_by_label("Pass mark", exact=True).fill("50")
    follow("Publish", "Invite people", "button")
    links, pupil = invite(f"Pupil {number}" for number in range(PUPILS)), site.client()
    _, scores = Bank(ITEMS, slope_spread=0).sit(PUPILS)
    for link, marks in zip(links, scores, strict=True):
        send(pupil, pupil.get(link))
        site.db.write(answer_all, link.rpartition("/")[2], marks, site.clock())
        shown = send(pupil, pupil.get(link), {"finish": "yes"})
        assert ("result pass" if marks.sum() >= ITEMS / 2 else "result fail") in words(shown)

    page.goto(bank)
    follow(re.compile("^Calibrate$"), "Use the answers from")
    follow("Calibrate", "About this calibration", "button")
    assert_accessible(page)
    follow("Design the exam", "Step 1 of 2")
    page.get_by_label("Title").fill("Shorter sums")
    page.get_by_label("Passing someone who is not ready").check()
    follow("Next", "Step 2 of 2", "button")
    follow("Publish", "How it did when it was tried", "button")

    phone = new_page(viewport=PHONE)
    phone.goto(*invite(["Pupil of next term"]))
    phone.get_by_role("button", name="Start the test").click()
    at_heading(phone, "Question")
    while (heading := phone.locator("h1").inner_text()) != "You have finished":
        choose_sum(phone)
        save(phone)
        phone.locator("h1", has_not_text=heading).wait_for()
    expect(phone.locator(".level")).to_have_text("pass")

    follow("Results", "Questions asked")
    (result,) = downloaded("Results as CSV")
    assert (result["name"], result["level"]) == ("Pupil of next term", "pass")
    assert int(result["answered"]) < ITEMS and float(result["confidence"]) > 0.8
    follow("Pupil of next term", "How the chance of each level moved")
