"""A class from its roster to its grid, over the API and on its pages."""

import csv

import lxml.html

from cutline.web.console import waiting
from tests.support.exams import bank_csv, created, fixed_exam, sit
from tests.support.forms import send, shown
from tests.support.results import ok

ROSTER = 'id,name,group\ns1,"=1+1 <b>Ada</b>",A\ns2,Bo Li,B'
BANK = bank_csv(10, calibrated=False).replace(",odd", ",@odd")


def test_from_one_roster_to_the_grid_after_two_checks(site, api):
    saved = f"/classes/{created(api.post('/classes', json={'name': '7B'}))['id']}"
    file = {"file": ("7b.csv", ROSTER)}
    assert ok(api.post(f"{saved}/roster?preview=true", files=file))["new_count"] == 2
    assert created(api.post(f"{saved}/roster", files=file)) == {"added": 2, "known": 0}
    staff = site.staff()
    for right, told in ((False, {"feedback": "level"}), (True, {"feedback": "topics"})):
        exam = fixed_exam(api, BANK, cut_scores=["60%"], delivery=told | {"language": "es"})
        given = send(staff, staff.get(f"/console/exams/{exam['id']}/people"), "class_id")
        assert "new to 2 pupils" in shown(given)
        sit(api, api.post(f"/exams/{exam['id']}/attempts", json={"examinee": "s1"}).json(), right)

    first = ok(api.get(f"{saved}/grid?limit=1"))
    cell = {"standing": "mastered", "history": ["not_yet", "mastered"]}
    assert first["data"][0]["topics"] == {"@odd": cell, "even": cell}
    (second,) = ok(api.get(f"{saved}/grid", params={"cursor": first["next_cursor"]}))["data"]
    assert (second["examinee"], second["topics"]) == ("s2", {})
    heading, ada, _ = csv.reader(api.get(f"{saved}/grid.csv").text.splitlines())
    assert heading[4:] == ["'@odd", "even", "'@odd (history)", "even (history)"]
    assert (ada[1], ada[4], ada[6]) == ("'=1+1 <b>Ada</b>", "mastered", "not_yet mastered")
    page = lxml.html.fromstring(staff.get(f"/console{saved}").text)
    assert page.xpath("//tbody//th/a/bdi/text()") == ["=1+1 <b>Ada</b>", "Bo Li"]
    assert page.xpath("//tbody//td/b/text()") == [" Mastered"] * 2
    assert page.xpath("//tbody//td/small/@aria-label") == ["Before: not yet"] * 2

    failed = ok(api.get(f"{saved}/exams"))["data"][1]["id"]
    hardest = f"/console{saved}/hardest?exam_id={failed}"
    assert "Wrong options" in shown(staff.get(hardest))
    seen_by_a_viewer = shown(site.staff("viewer").get(hardest))
    assert "Q1" in seen_by_a_viewer
    assert "Wrong options" not in seen_by_a_viewer and "What is" not in seen_by_a_viewer

    links = [row["link"] for row in csv.DictReader(api.get(f"{saved}/links").text.splitlines())]
    assert all(link in staff.get(f"/console{saved}/slips").text for link in links)
    own, others = (site.client().get(link) for link in links)
    assert not own.cookies and 'lang="es"' in own.text
    assert "=1+1 <b>Ada</b>" in shown(own) and "Bo Li" not in shown(own)
    assert shown(own).count("@odd") == 1  # the first check tells only the level
    assert shown(others).count("Ir a la prueba") == 2
    sit(api, api.post(f"/exams/{exam['id']}/attempts", json={"examinee": "s2"}).json())
    buttons = lxml.html.fromstring(site.client().get(links[1]).text).xpath("//main//a/text()")
    assert buttons == ["Ir a la prueba", "Ver más"]  # what is left to do comes first


def test_a_copy_goes_to_its_class_in_one_press_and_leads_back_to_the_pupils_list(
    site, api, page, monkeypatch
):
    saved = f"/classes/{created(api.post('/classes', json={'name': '7B'}))['id']}"
    created(api.post(f"{saved}/roster", files={"file": ("7b.csv", ROSTER)}))
    exam = fixed_exam(api, "item,question,answer\nQ1,Capital of Italy?,Rome", cut_scores=[1])
    api.put(f"{saved}/exams/{exam['id']}").raise_for_status()
    site.sign_in(page, "author")
    page.goto(f"{site.url}/console/exams/new?bank_id={exam['bank_id']}")
    assert page.locator("main :is(input, textarea, select):visible").count() <= 6  # a first exam
    page.goto(f"{site.url}/console/exams/new?copy_of={exam['id']}")
    monkeypatch.setattr(waiting, "PATIENCE_SECONDS", 0)  # so that the progress page shows
    page.get_by_role("button", name="Publish").last.click()
    page.get_by_text("The exam is published.").wait_for()
    page.get_by_role("button", name="Give it to 7B").click()
    page.get_by_text("new to 2 pupils").wait_for()

    link = ok(api.get(f"{saved}/people"))["data"][0]["url"]
    page.goto(link)
    page.get_by_role("link", name="Go to the test").first.click()
    page.get_by_role("button", name="Start").click()
    page.get_by_role("textbox").fill("Rome")
    page.keyboard.press("Enter")
    page.get_by_text("You have finished").wait_for()
    assert link.rpartition("/")[2] not in site.client().get(page.url).text
    page.get_by_role("link", name="Your tests").click()
    page.wait_for_url(link)
