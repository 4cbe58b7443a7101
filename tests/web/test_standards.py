"""A study over HTTP: the API, a panellist's pages without script, and their script."""

import re

import pytest

from tests.support.browsers import PHONE, assert_accessible
from tests.support.exams import bank_csv, created, refusal, upload_bank
from tests.support.forms import fill, shown

PICTURE = b'<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>'


def begin(api, bank_id):
    new = {"title": "<b>Spring</b>", "bank_id": bank_id, "candidate": "Can just add."}
    path = f"/standards/{created(api.post('/standards', json=new))['id']}"
    people = {"panellists": [{"name": f"Panellist {n}"} for n in range(3)]}
    return path, created(api.post(f"{path}/panellists", json=people))["data"]


@pytest.fixture
def study(api):
    return begin(api, upload_bank(api, bank_csv(12, calibrated=False))["id"])


def rate_all(api, path, members, number, **body):
    for each in members:
        api.patch(f"{path}/panellists/{each['id']}/rounds/{number}", json=body).raise_for_status()


def test_a_study_runs_from_the_first_rating_to_the_exam(site, api, study):
    (path, members), browser = study, site.client(follow_redirects=True)
    link, own = members[0]["url"], f"{path}/panellists/{members[0]['id']}/rounds"
    one_tab, other_tab = browser.get(f"{link}/1"), browser.get(f"{link}/1")
    assert "<b>Spring</b>" in shown(one_tab)
    refused = fill(one_tab, "round", **{"rating-1": "0,7", "rating-2": "lots"}).send(browser)
    assert refused.status_code == 422 and 'value="lots"' in refused.text
    fill(other_tab, "round", **{"rating-3": "40 %"}).send(browser)
    fill(refused, "round", **{"rating-2": "55"}).send(browser)
    assert api.get(f"{own}/1").json()["marks"] == {"Q1": 0.7, "Q2": 0.55, "Q3": 0.4}
    bad = api.patch(f"{own}/1", json={"ratings": {"Q1": 10, "Q2": 700}})
    assert refusal(bad) == (422, "invalid_input")
    assert api.get(f"{own}/1").json()["marks"]["Q1"] == 0.7

    rate_all(api, path, members, 1, ratings={f"Q{n}": 60 + n for n in range(1, 13)})
    api.post(f"{path}/rounds/1/close").raise_for_status()
    stale = fill(one_tab, "round", **{"rating-4": "15"}).send(browser)
    assert stale.status_code == 409 and "15 for question 4" in shown(stale)
    second = shown(browser.get(f"{link}/1"))
    assert "61%, 61%, 61%" in second and "0 of the 30 needed" in second
    assert "Panellist 1" not in second + shown(stale)
    handing_in = fill(browser.get(f"{link}/2"), "round", go="finish")
    assert "You have finished round 2" in shown(handing_in.send(browser))
    rate_all(api, path, members[1:], 2, hand_in=True)
    assert api.post(f"{path}/rounds/2/close").json()["rounds"][1]["pass_mark"]["value"] == 8
    assert "What is" not in browser.get(f"{link}/1").text

    exam = api.post(f"{path}/use", json={}).json()
    assert exam["standard"]["panellists"] == 3
    assert refusal(api.delete(path)) == (409, "standard_in_use")
    assert "8 of 12" in shown(site.staff("viewer").get(f"/console{path}/report"))


def test_a_study_is_edited_in_the_api_and_never_from_a_stale_page(site, api, study):
    (path, members), staff = study, site.staff()
    page = staff.get(f"/console{path}")
    assert api.patch(path, json={"title": "Autumn"}).json()["candidate"] == "Can just add."
    stale = fill(page, "/edit", candidate="Can add tens.").send(staff)
    assert "changed after you opened the page: the title" in shown(stale)
    fill(staff.get(f"/console{path}"), "/edit", candidate="Can add tens.").send(staff)
    seen = shown(site.client().get(members[0]["url"]))
    assert "Autumn" in seen and "Can add tens." in seen


def test_a_link_opens_the_files_of_its_own_questions_until_it_is_revoked(site, api):
    digest = created(api.post("/media", files={"file": ("dot.svg", PICTURE)}))["digest"]
    bank_id = upload_bank(api, bank_csv(1, calibrated=False))["id"]
    item = {"item": "Dot", "question": f'<img src="media/{digest}" alt="It">', "answer": "a dot"}
    created(
        api.post(f"/banks/{bank_id}/items", json=item | {"format": "html", "status": "approved"})
    )
    (path, members), browser = begin(api, bank_id), site.client()
    address = re.search(rf'src="([^"]*{digest})"', browser.get(f"{members[0]['url']}/1").text)[1]
    assert browser.get(address).status_code == 200
    assert browser.get(address.replace("/media/2/", "/media/1/")).status_code == 404
    api.delete(f"{path}/panellists/{members[0]['id']}/link").raise_for_status()
    assert browser.get(address).status_code == browser.get(members[0]["url"]).status_code == 404


def test_a_rating_is_saved_as_it_is_typed(study, new_page):
    page = new_page(viewport=PHONE)
    page.goto(f"{study[1][0]['url']}/1")
    for number, text, said in ((1, "0,7", "Saved"), (2, "1", "1% or 100%")):
        page.fill(f"#rating-{number}", text)
        page.keyboard.press("Enter")
        page.locator(f"#state-{number}", has_text=said).wait_for()
    assert_accessible(page)
    page.on("dialog", lambda dialog: dialog.accept())
    page.reload()
    assert page.input_value("#rating-1") == "70"
