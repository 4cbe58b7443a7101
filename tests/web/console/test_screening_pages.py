from tests.support.cohorts import sit_with_a_copier
from tests.support.exams import fixed_exam, refusal
from tests.support.results import ok


def test_staff_see_a_flag_and_its_examinee_never_does(site, api):
    exam, staff = sit_with_a_copier(site.db), site.staff()
    attempt = ok(api.get("/attempts", params={"examinee": "person-1"}))["data"][0]["id"]
    theirs = [
        (site.client(), ok(api.get(f"/attempts/{attempt}"))["url"]),
        (api, f"/attempts/{attempt}"),
        (api, f"/attempts/{attempt}/record?copy=candidate"),
    ]
    before = [client.get(path).raise_for_status().text for client, path in theirs]
    assert refusal(api.get(f"/exams/{exam.id}/screening")) == (404, "not_screened")
    screening = ok(api.post(f"/exams/{exam.id}/screening"))
    assert screening == ok(api.get(f"/exams/{exam.id}/screening"))
    found = ok(api.get(f"/exams/{exam.id}/flags", params={"state": "open"}))["data"]
    (flag,) = (each for each in found if each["attempt"]["id"] == attempt)
    results = f"/console/exams/{exam.id}/results"
    for path in (results, f"{results}/screening", f"/console/attempts/{attempt}"):
        assert flag["why"] in staff.get(path).text
    for path in ("/console", f"/console/exams/{exam.id}"):
        assert "3 flagged" in staff.get(path).text

    assert api.post(f"/flags/{flag['id']}/clear", json={"note": " "}).status_code == 422
    assert ok(api.post(f"/flags/{flag['id']}/clear", json={"note": "Sat apart."}))["cleared_at"]
    assert "Sat apart." in staff.get(f"{results}/screening?state=cleared").text
    assert [client.get(path).text for client, path in theirs] == before
    printed = staff.get(f"/console/attempts/{attempt}/record?copy=candidate").text
    assert not any(words in printed for words in ("Sat apart.", flag["why"], "Similar answers"))

    unsat = fixed_exam(api)["id"]
    assert refusal(api.post(f"/exams/{unsat}/screening")) == (422, "too_little_data")
