import pytest
from sqlalchemy import select

from cutline.db.tables import metadata
from cutline.db.tables.exams import enrolments
from tests.support.databases import on_both_databases
from tests.support.exams import created, fixed_exam, refusal, start
from tests.support.results import act, assert_verifies, correct, go_on, listed, ok, reread, sat
from tests.support.site import running_site

BANK = "item,question,answer\nQ1,Capital of Peru?,Quito\nQ2,Capital of Chile?,Santiago"
ROSTER = "examinee,name,email,group\nzq-77,Zoë Quixote,zq@example.org,Zebras\nbob,Bob,,"
PERSONAL = ("zq-77", "quixote", "zq@example", "zebras", "my diary", "crm-9", "lms.example.org/zq")
PERSONAL += ("migraine", "resume-me")


@pytest.fixture
def site(database_url):
    """It may send webhooks to itself."""
    with running_site(database_url, trusted_networks="127.0.0.1/32") as running:
        yield running


def traces(site):
    def everything(conn):
        return {table.name: str(conn.execute(select(table)).all()) for table in tables}

    tables = metadata.sorted_tables
    stored = site.db.read(everything)
    return {
        (name, word) for name, text in stored.items() for word in PERSONAL if word in text.lower()
    }


def erase(api, attempt):
    (summary,) = (each for each in listed(api) if each["id"] == attempt["id"])
    assert api.delete(f"/examinees/{summary['examinee_id']}").status_code == 204
    return summary["examinee_id"]


@on_both_databases
def test_erasure_leaves_nothing_personal_in_any_table_and_ends_the_links(site):
    api = site.api(origins=["https://lms.example.org"])
    exam = fixed_exam(api, BANK, cut_scores=[1], delivery={"max_attempts": 2})
    created(api.post("/webhooks", json={"name": "Records", "url": f"{site.url}/healthz"}))
    people = f"/console/exams/{exam['id']}/people"
    created(api.post(f"/exams/{exam['id']}/roster", files={"file": ("class.csv", ROSTER)}))
    site.staff().submit(people, typed="Zoë Quixote").raise_for_status()
    launch = {"metadata": {"crm": "crm-9"}, "return_url": "https://lms.example.org/zq"}
    first, other = (
        ok(api.post(f"/exams/{exam['id']}/attempts", json=body))
        for body in ({"examinee": "zq-77", **launch}, {"examinee": "bob"})
    )
    go_on(api, first, "my diary", "Santiago")
    ok(act(api, first, "void", reason="She had a migraine."))
    ok(act(api, first, "reopen"))
    running = start(api, exam, "zq-77")
    ok(act(api, other, "void", reason="Copied from Zoë Quixote (zq-77)."))
    theirs = enrolments.c.examinee_id == listed(api, examinee="zq-77")[0]["examinee_id"]
    code = enrolments.update().where(theirs).values(resume_code="resume-me")
    site.db.write(lambda conn: conn.execute(code))
    before = traces(site)
    assert {word for _, word in before} == set(PERSONAL)
    assert {"outbox", "jobs", "upload_chunks"} <= {table for table, _ in before}

    (shown,) = ok(api.get(f"/examinees/{listed(api, examinee='zq-77')[0]['examinee_id']}/notes"))[
        "data"
    ]
    examinee_id = erase(api, first)
    assert {table for table, _ in traces(site)} == {"attempt_actions"}
    assert ok(api.get("/erasure-notes"))["data"] == [shown]
    assert api.put(f"/erasure-notes/{shown['id']}", json={"text": shown["suggestion"]}).is_success
    assert traces(site) == set()
    assert [site.client().get(each["url"]).status_code for each in (first, running)] == [404, 404]
    assert reread(api, first)["result"]["level"] == "pass"
    assert reread(api, running)["status"] == "void"
    assert act(api, running, "reopen").status_code == 409
    (note,) = ok(api.get(f"/attempts/{other['id']}/actions"))["data"]
    assert note["reason"] == "Copied from [erased] ([erased])."
    assert [each["identifier"] for each in ok(api.get("/examinees"))["data"]] == ["bob"]
    assert api.delete(f"/examinees/{examinee_id}").status_code == 204
    assert_verifies(site)


def test_erasing_typed_answers_changes_no_result_before_or_after_a_correction(site, api):
    exam = fixed_exam(api, BANK, cut_scores=[2])
    attempt = sat(api, exam, "ann", "Lima", "Santiago")
    ok(correct(api, exam, key=["Lima"]))
    erase(api, attempt)
    ok(correct(api, exam, item="Q2", key=["Santiago", "Santiago de Chile"]))
    assert reread(api, attempt)["result"]["score"] == 2
    items = ok(api.get(f"/attempts/{attempt['id']}/timeline"))["items"]
    assert [(item["right"], item["question"]["answer"]) for item in items] == [(True, None)] * 2
    found = assert_verifies(site)
    assert (found.verified, found.unverifiable) == (2, [])


def test_a_retry_after_an_erasure_names_nobody_and_enrols_nobody(site):
    api = site.api()
    path = f"/exams/{fixed_exam(api)['id']}/attempts"

    def send(who):
        return api.post(path, json={"examinee": who}, headers={"Idempotency-Key": f"key {who}"})

    theirs, other = created(send("zq-77")), created(send("zq-78"))
    erase(api, theirs)
    assert refusal(send("zq-77")) == refusal(send("zq-77")) == (409, "reply_erased")
    assert created(send("zq-78")) == other
    assert len(listed(api)) == 2 and not traces(site)
