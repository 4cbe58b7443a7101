from tests.support.databases import on_both_databases
from tests.support.exams import created, fixed_exam, refusal, sit, start


def begin(api, exam, examinee="candidate-1"):
    return api.post(f"/exams/{exam['id']}/attempts", json={"examinee": examinee})


def change(api, exam, **delivery):
    return api.patch(f"/exams/{exam['id']}", json={"delivery": delivery})


def people(api, exam, **query):
    return api.get(f"/exams/{exam['id']}/people", params=query).json()["data"]


def accommodate(api, exam, examinee, **given):
    (person,) = people(api, exam, search=examinee)
    response = api.patch(f"/exams/{exam['id']}/people/{person['id']}", json=given)
    assert response.status_code == 200, response.text
    return response.json()


def upload_roster(api, exam, text, **fields):
    return api.post(f"/exams/{exam['id']}/roster", files={"file": ("class.csv", text)}, data=fields)


def test_closing_an_exam_gives_running_attempts_a_deadline_only_if_asked(api):
    exam = fixed_exam(api)
    running, path = f"/attempts/{start(api, exam)['id']}", f"/exams/{exam['id']}/close"
    assert api.post(path).status_code == 200
    assert refusal(begin(api, exam, "late")) == (409, "exam_closed")
    assert api.get(running).json()["deadline"] is None
    api.post(path, json={"end_running": True})
    assert api.get(running).json()["deadline"]


def test_a_setting_that_does_not_fit_the_others_is_refused(api):
    exam = fixed_exam(api, delivery={"opens_at": "2020-01-01T09:00:00Z"})
    for delivery in (
        {"opens_at": "2040-01-01T09:00:00"},
        {"time_zone": "Mars/Olympus"},
        {"closes_at": "2001-01-01T09:00:00Z"},
        {"messages": {"merit": "No such level"}},
        {"grades": {"fail": 10}},
    ):
        assert refusal(change(api, exam, **delivery)) == (422, "invalid_input"), delivery
    assert api.get(f"/exams/{exam['id']}").json() == exam


def test_a_patch_changes_only_what_it_names(api):
    exam = fixed_exam(api, delivery={"time_limit_minutes": 10, "language": "es"})
    changed = change(api, exam, max_attempts=3, time_limit_minutes=None).json()
    news = {"max_attempts": 3, "time_limit_minutes": None}
    assert changed == exam | {"delivery": exam["delivery"] | news}
    renamed = api.patch(f"/exams/{exam['id']}", json={"title": "Adding"}).json()
    assert renamed == api.get(f"/exams/{exam['id']}").json() == changed | {"title": "Adding"}


@on_both_databases
def test_the_attempt_limit_holds_until_one_person_is_given_another(api):
    exam = fixed_exam(api)
    for name in ("ada", "bob"):
        sit(api, start(api, exam, name), right=False)
    created(upload_roster(api, exam, "id\nada"))
    assert refusal(begin(api, exam, "ada")) == (409, "no_attempts_left")
    person = accommodate(api, exam, "ada", extra_attempts=1)
    assert (person["attempts_used"], person["attempts_left"], person["level"]) == (1, 1, "fail")
    link = f"/exams/{exam['id']}/people/{person['id']}/link"
    assert api.post(link).json()["status"] == "ready"
    sit(api, begin(api, exam, "ada").json())
    assert refusal(api.post(link)) == refusal(begin(api, exam, "bob")) == (409, "no_attempts_left")


@on_both_databases
def test_uploading_a_roster_again_updates_people_and_keeps_their_links(api, monkeypatch):
    monkeypatch.setattr("cutline.services.rosters.rosters.BATCH", 12)
    monkeypatch.setattr("cutline.web.files.links.ROWS_A_READ", 12)
    exam = fixed_exam(api)
    roster = "id,name,group\n" + "\n".join(f"s{n},Student {n},A" for n in range(30))
    assert created(upload_roster(api, exam, roster)) == {"added": 30, "known": 0}
    links = api.get(f"/exams/{exam['id']}/links").text
    assert len({line.rsplit(",")[-1] for line in links.splitlines()[1:]}) == 30
    assert created(upload_roster(api, exam, links)) == {"added": 0, "known": 30}
    assert api.get(f"/exams/{exam['id']}/links").text == links
    corrected = "id,name,extra minutes\ns0,Zoë Ünal,15\nnew,=1+1,"
    updated = upload_roster(api, exam, corrected, update_people=True)
    assert created(updated) == {"added": 1, "known": 1}
    (zoe,) = people(api, exam, search="ünal")
    assert (zoe["group"], zoe["extra_minutes"], zoe["url"] in links) == ("A", 15, True)
    assert "new,'=1+1," in api.get(f"/exams/{exam['id']}/links").text
    assert api.get("/exams").json()["data"][0]["counts"]["ready"] == 31
    workbook = api.get(f"/exams/{exam['id']}/links", params={"format": "xlsx"}).content
    again = api.post(f"/exams/{exam['id']}/roster", files={"file": ("links.xlsx", workbook)})
    assert created(again) == {"added": 0, "known": 31}


@on_both_databases
def test_a_replaced_or_withdrawn_link_stops_working(site, api):
    exam, stranger = fixed_exam(api), site.client()
    path = f"/exams/{exam['id']}/people"
    created(api.post(path, json={"people": [{"examinee": "ada"}, {"examinee": "bob"}]}))
    ada, bob = people(api, exam)
    replaced = api.post(f"{path}/{ada['id']}/link").json()
    assert api.delete(f"{path}/{bob['id']}").status_code == 204
    assert [stranger.get(p["url"]).status_code for p in (ada, replaced, bob)] == [404, 200, 404]
    begin(api, exam, "ada")
    assert refusal(api.delete(f"{path}/{ada['id']}")) == (409, "already_started")
    assert api.get(f"/exams/{fixed_exam(api)['id']}/people/{ada['id']}").status_code == 404


def test_a_results_key_sees_no_link_or_access_code(site, api):
    exam, reader = fixed_exam(api), site.api(scopes=["results"])
    start(api, exam)
    code = api.post(f"/exams/{exam['id']}/access-code").json()["delivery"]["access_code"]
    assert code in api.get(f"/exams/{exam['id']}").text
    assert code not in reader.get(f"/exams/{exam['id']}").text + reader.get("/exams").text
    assert people(reader, exam)[0]["url"] is None
    assert reader.get(f"/exams/{exam['id']}/links").status_code == 403


@on_both_databases
def test_staff_can_try_a_closed_exam_again_and_again_and_it_counts_nowhere(api):
    exam = fixed_exam(api, delivery={"closes_at": "2020-01-01T00:00:00Z"})
    for _ in range(2):
        tried = sit(api, created(api.post(f"/exams/{exam['id']}/tries")))
        assert tried["result"]["level"] == "pass"
    assert not any(api.get("/exams").json()["data"][0]["counts"].values())
    assert people(api, exam) == api.get("/attempts").json()["data"] == []
