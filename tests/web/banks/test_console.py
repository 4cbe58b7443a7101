import html
import re

from tests.support.answer_sheets import calibrate, choices, marks, plain_bank, sheet
from tests.support.browsers import assert_accessible
from tests.support.exams import bank_csv, created, fixed_exam, upload_bank
from tests.support.forms import settled
from tests.web.banks.test_banks import zip_with_picture
from tests.web.banks.test_calibrations import sit_all


def send(staff, path, file=None, **fields):
    files = file and {"file": ("upload.csv", file)}
    return settled(staff, staff.submit(str(path), files, **fields))


def hidden_fields(response):
    pairs = re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', response.text)
    return {name: html.unescape(value) for name, value in pairs if name != "csrf_token"}


def test_an_upload_is_previewed_mapped_and_imported_once(site, api):
    staff = site.staff("author")
    text = "Aufgabe,Eins,Zwei,Richtig\n<b>Was?</b>,zwei,drei,A\nUnd?,x,y,"
    asked = send(staff, "/console/banks/new", text)
    assert "For example: zwei" in asked.text
    headings, meanings = ["Aufgabe", "Eins", "Zwei", "Richtig"], ["question", "A", "B", "answer"]
    preview = send(staff, f"{asked.url}/columns", heading=headings, meaning=meanings)
    assert "Import 1 question" in preview.text
    assert "row 3" in preview.text
    assert "&lt;b&gt;Was?" in preview.text
    assert api.get("/banks").json()["data"] == []
    first, again = (send(staff, preview.url, name="Deutsch") for _ in range(2))
    (bank,) = api.get("/banks").json()["data"]
    assert first.url.path == again.url.path == f"/console/banks/{bank['id']}"
    assert f"/console/exams/new?bank_id={bank['id']}" in first.text


def test_a_key_and_an_answer_file_calibrate_after_plain_questions(site, api):
    staff, scores = site.staff("author"), marks()
    key = "item,key\n" + "".join(f"Q{n},{'ABCD'[n % 4]}\n" for n in range(1, 21))
    bank = send(staff, send(staff, "/console/banks/new", key).url)
    assert "Upload the examinees" in bank.text
    rows = choices(scores)
    rows[0][int(scores[0].argmin())] = ""
    form = f"{bank.url}/calibrate/file"
    order = send(staff, form, sheet(rows, "col"), cut_scores="25 right")
    blanks = send(staff, order.url, **hidden_fields(order))
    assert "same order" in order.text
    assert "empty cell" in blanks.text
    refused = send(staff, blanks.url, blanks="wrong")
    assert "Nobody can reach the cut score 25" in refused.text
    no_mark = send(staff, form, **hidden_fields(refused))
    assert no_mark.status_code == 422
    assert not any(re.search(r"--[a-z]{4}\w*\b(?!:)", p.text) for p in (order, blanks, no_mark))
    unclear = send(staff, form, **hidden_fields(refused), cut_scores="12")
    assert "Write 12% for the one, or 12 right for the other" in unclear.text
    report = send(staff, form, **hidden_fields(refused), cut_scores="12 right")
    calibration = api.get(report.url.path.removeprefix("/console")).json()
    assert calibration["report"]["level_counts"]["pass"] == (scores.sum(axis=1) >= 12).sum()
    assert f"/console/exams/new?calibration_id={calibration['id']}" in report.text
    again = hidden_fields(staff.get(f"{form}?like={calibration['id']}"))
    assert again == hidden_fields(refused)


def test_marked_answers_alone_make_a_bank(site):
    staff = site.staff("author")
    asked = send(staff, "/console/banks/new", sheet(marks()))
    form = send(staff, send(staff, f"{asked.url}/answers").url)
    report = send(staff, form.url.path, **hidden_fields(form), cut_scores="60%")
    assert "a total of 12 right out of 20 items" in report.text
    scored = send(staff, f"{report.url}/sheets", sheet([[1] * 20]))
    for page, people in ((report, r"\d+ people"), (scored, "1 person")):
        said = rf"upload.csv was read as a table of answers: {people} and 20 items\."
        assert re.search(rf'(?s)"notice info">(?:(?!"notice ).)*{said}', page.text)
    header, row = staff.get(f"{scored.url}/levels").content.decode().splitlines()
    assert header.startswith("\ufeffexaminee,") and header.endswith(",total,out_of,provisional")
    assert row.startswith("p0,pass,") and row.endswith(",20,20,no")
    top = report.text.partition("Score answer sheets")[0]
    again = re.search(r'href="([^"]*like=[^"]*)"', top)
    assert "a corrected key cannot mark it again" in staff.get(again[1]).text


def test_an_old_preview_overwrites_nothing_and_can_be_looked_at_again(site, api):
    staff, bank_id = site.staff("author"), upload_bank(api, bank_csv(3))["id"]
    exported = staff.get(f"/console/banks/{bank_id}/export").text
    assert "p_fail,p_pass" in exported
    preview = send(staff, f"/console/banks/new?bank_id={bank_id}", exported)
    api.put(f"/banks/{bank_id}/items/Q1", json={"question": "Other?", "answer": "yes"})
    refused = send(staff, preview.url)
    assert "The bank has changed" in refused.text
    assert api.get(f"/banks/{bank_id}/items/Q1").json()["key"] == ["yes"]
    assert "Key, options or marks changed: 1" in send(staff, refused.url).text


def test_designing_says_that_a_level_table_flatters_and_that_a_pass_needs_both(site, api):
    staff, table = site.staff("author"), upload_bank(api, bank_csv(20))["calibration_id"]
    asked = {"title": "Sums"}
    assert "flatters" in send(staff, "/console/exams/new", calibration_id=table, **asked).text
    rows = "".join(f"Q{n},{n % 5 / 2 - 1},{('reading', 'writing')[n % 2]}\n" for n in range(20))
    two = upload_bank(api, f"item,b,dimension\n{rows}")["calibration_id"]
    for path in (f"/console/calibrations/{two}", f"/console/exams/new?calibration_id={two}"):
        page = staff.get(path).text
        assert "A pass needs the standard in both reading and writing" in page
    assert 'name="cut_scores"' in page


def test_the_next_step_follows_a_bank_from_pilot_to_adaptive_exam(site, api):
    staff, exam = (
        site.staff("author"),
        fixed_exam(api, bank_csv(5, calibrated=False), cut_scores=["60%"]),
    )
    bank = f"/console/banks/{exam['bank_id']}"
    assert "Let people sit the exam" in staff.get(bank).text
    sit_all(api, exam, marks(20, 5))
    assert "Calibrate from 20 attempts" in staff.get(bank).text
    form = staff.get(f"{bank}/calibrate/attempts")
    assert "own: 60%" in form.text
    assert "3 right out of 5" in send(staff, form.url, **hidden_fields(form)).text
    assert "Make an adaptive exam" in staff.get(bank).text


def test_a_refused_edit_comes_back_as_it_was_typed(site, api):
    staff, bank = site.staff("author"), f"/console/banks/{plain_bank(api, 2)}"
    typed = {"question": "Two\r\nlines?", "A": "x", "C": "z", "replaces": "1"}
    refused = staff.submit(f"{bank}/item/edit?name=Q1", **typed, answer="B")
    assert (refused.status_code, "Two\r\nlines?" in refused.text) == (422, True)
    assert "Saved as version 2" in staff.submit(refused.url, **typed, answer="C").text
    assert api.get(f"{bank.removeprefix('/console')}/items/Q1").json()["key"] == ["z"]
    assert "in the meantime" in staff.submit(refused.url, **typed, answer="A").text
    assert "Restore" in staff.submit(f"{bank}/item/retire?name=Q1").text
    assert "Q2" not in staff.get(f"{bank}/items?state=retired&topic=").text
    assert site.staff("viewer").get(f"{bank}/item?name=Q1").status_code == 403


def test_every_page_is_accessible_and_saving_an_untouched_item_changes_nothing(site, api, page):
    site.sign_in(page, "author")
    staff, bank_id = site.staff(), plain_bank(api)
    scores = marks(120)
    scores[:, 4] = 1 - scores[:, 4]
    answers = sheet(choices(scores), group=["x", "y"] * 60)
    report = f"/console/calibrations/{calibrate(api, bank_id, answers, cut_scores='12')['id']}"
    bank = f"/console/banks/{bank_id}"
    created(api.post(f"/banks/{bank_id}/items", json={"question": "New?", "answer": "yes"}))
    jobs = [
        send(staff, f"/console/banks/new?bank_id={bank_id}", bank_csv(5) + "\nQ6,No key?"),
        send(staff, "/console/banks/new", "Eins,Zwei\nWas ist das?,x"),
        send(staff, f"{report}/sheets", answers.replace(",A,", ",,", 1)),
    ]
    in_bank = ("", "/items", "/item?name=Q5", "/items/new", "/settings", "/calibrations")
    for path in (
        *("/console/banks", "/console/banks/new", f"{bank}/calibrate/file"),
        *(bank + part for part in in_bank),
        *(report + part for part in ("", "/items", "/item?name=Q5", "/sheets")),
        *(job.url.path for job in jobs),
    ):
        assert page.goto(site.url + path).status in (200, 422), path
        assert_accessible(page)

    pictured = upload_bank(api, zip_with_picture(), "b.zip")["id"]
    page.goto(f"{site.url}/console/banks/{pictured}/item/edit?name=P")
    page.get_by_role("button", name="Save and approve").click()
    assert "Nothing was different" in page.get_by_role("status").inner_text()
    page.get_by_role("link", name="See it as an examinee").click()
    page.wait_for_load_state()
    assert page.get_by_alt_text("Round").evaluate("image => image.naturalWidth") == 90
