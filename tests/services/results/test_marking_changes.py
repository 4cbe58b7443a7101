import csv
import io

import pytest
from sqlalchemy import select

from cutline.db.database import connect
from cutline.db.schema import migrate, tables_at
from cutline.db.tables.attempts import steps
from cutline.services.corrections.verifying import verify
from cutline.services.results.in_bulk.responses import stored_responses
from cutline.services.work.run import Run
from tests.support.databases import on_both_databases
from tests.support.exams import fixed_exam, refusal, start
from tests.support.forms import send, shown
from tests.support.results import (
    act,
    as_marked_before_an_upgrade,
    assert_verifies,
    correct,
    go_on,
    listed,
    ok,
    reread,
    sat,
)

BANK = """item,question,answer
Q1,Capital of Italy?,Rome
Q2,Three halves?,1.5
Q3,Capital of Peru?,Quito"""
SAT = {"banks", "item_versions", "exams", "exam_versions", "examinees", "enrolments", "attempts"}
SAT |= {"steps", "results", "corrections", "attempt_actions"}


@pytest.fixture
def exam(api):
    return fixed_exam(api, BANK, cut_scores=[2])


@pytest.fixture
def wronged(site, api, exam):
    """Older rules marked `Rome.` wrong, which failed them."""
    attempt = sat(api, exam, "wronged", "Paris", "1.5", "Lima")
    as_marked_before_an_upgrade(site, attempt, Q1="Rome.")
    return attempt


@pytest.fixture
def lucky(site, api, exam):
    """Older rules took `1,500` for 1.5, which passed them."""
    attempt = sat(api, exam, "lucky", "Rome", "1.5", "Cusco")
    as_marked_before_an_upgrade(site, attempt, Q2="1,500")
    return attempt


def result(api, attempt):
    found = reread(api, attempt)["result"]
    return found["level"], found["score"]


def changes(api, exam):
    found = ok(api.get(f"/exams/{exam['id']}/marking-changes"))["data"]
    return {(each["item"], each["answer"], each["right"]) for each in found}


def mark_again(api, exam, **fields):
    return api.post(f"/exams/{exam['id']}/marking-changes", json={"reason": "Fairer."} | fields)


def tamper(site, attempt, number, **columns):
    step = steps.update().filter_by(attempt_id=attempt["id"], number=number)
    site.db.write(lambda conn: conn.execute(step.values(columns)))


def test_nothing_but_staff_applies_todays_marking(site, api, exam, wronged):
    running, late = (sat(api, exam, name, "Paris") for name in ("running", "late"))
    for attempt in (running, late):
        as_marked_before_an_upgrade(site, attempt, Q1="Rome.")
    assert go_on(api, running, "1.5", "Cusco")["result"]["score"] == 1
    site.clock.advance(days=2)
    ok(act(api, late, "reopen"))
    assert go_on(api, late, "1.5", "Cusco")["result"]["score"] == 1

    ok(correct(api, exam, item="Q3", key=["Lima"]))
    assert result(api, wronged) == ("pass", 2)
    exported = csv.DictReader(io.StringIO(api.get(f"/exams/{exam['id']}/answers").text))
    assert [row["Q1"] for row in exported] == ["0"] * 3
    stored = stored_responses(Run(site.db, "test", site.clock), exam_id=exam["id"])
    assert stored.scores[:, 0].tolist() == [0] * 3
    assert len(assert_verifies(site).marked_otherwise) == 3


@on_both_databases
def test_the_changes_are_listed_and_no_level_falls_unconfirmed(site, api, exam, wronged, lucky):
    as_marked_before_an_upgrade(site, sat(api, exam, "agreed", "Rome", "2", "Lima"))
    assert changes(api, exam) == {("Q1", "Rome.", False), ("Q2", "1,500", True)}
    assert ok(api.get(f"/exams/{exam['id']}/summary"))["marked_otherwise"] == 2
    listed_by_verify = {each.attempt_id for each in assert_verifies(site).marked_otherwise}
    assert listed_by_verify == {wronged["id"], lucky["id"]}

    before, preview = listed(api), ok(mark_again(api, exam))
    assert (preview["effects"]["raised"], preview["effects"]["lowered"]) == (1, 1)
    assert listed(api) == before
    assert ok(mark_again(api, exam, preview=False, preview_id=preview["preview_id"]))["fell"] == 0
    assert (result(api, wronged), result(api, lucky)) == (("pass", 2), ("pass", 2))
    assert ok(act(api, lucky, "settle", level="fail"))["result"]["score"] == 1

    assert changes(api, exam) == set()
    assert refusal(mark_again(api, exam)) == (409, "nothing_to_correct")
    found = assert_verifies(site)
    assert (found.verified, found.marked_otherwise, found.unverifiable) == (5, [], [])


def test_correcting_a_key_to_itself_applies_todays_marking_to_that_item(api, exam, wronged, lucky):
    assert ok(correct(api, exam, key=["Rome"], preview=True))["effects"]["raised"] == 1
    assert result(api, wronged) == ("fail", 1)
    ok(correct(api, exam, key=["Rome"]))
    assert result(api, wronged) == ("pass", 2)
    assert changes(api, exam) == {("Q2", "1,500", True)}
    assert refusal(correct(api, exam, key=["Rome"])) == (409, "nothing_to_correct")


def test_staff_are_led_from_the_home_page_to_the_preview(site, api, exam, wronged, lucky):
    staff, results = site.staff("author"), f"/console/exams/{exam['id']}/results"
    assert "2 attempts would now be marked otherwise" in shown(staff.get(results))
    assert "Sums: 2 attempts" in shown(staff.get("/console", follow_redirects=True))
    page = staff.get(f"{results}/corrections/marking")
    assert "Rome. Rome Wrong to right" in shown(page)
    preview = send(staff, page, "reason")
    assert "are marked again" in shown(
        send(staff, preview, "confirm_lower", confirm_lower=lucky["id"])
    )
    assert (result(api, wronged), result(api, lucky)) == (("pass", 2), ("fail", 1))
    assert "marked otherwise" not in shown(staff.get(results))


def test_a_changed_mark_is_a_mismatch_unless_older_rules_could_have_given_it(site, api, exam):
    new, checked, blank, exact = (start(api, exam, name) for name in "abcd")
    for attempt in (new, checked, blank, exact):
        go_on(api, attempt, "Rome")
    as_marked_before_an_upgrade(site, checked)
    assert changes(api, exam) == set()
    as_marked_before_an_upgrade(site, blank, Q1=None)
    as_marked_before_an_upgrade(site, exact)
    for attempt in (new, checked):
        tamper(site, attempt, 1, answers={"Q1": "Paris"})
    tamper(site, exact, 1, marks={"Q1": False})
    found = {each.attempt_id for each in verify(site.db).mismatches}
    assert found == {each["id"] for each in (new, checked, blank, exact)}


def test_a_right_answer_that_todays_rules_cannot_read_stays_right(site, api, exam):
    attempt = sat(api, exam, "ann", "Rome", "1.5", "Lima")
    as_marked_before_an_upgrade(site, attempt, Q2="one and a half")
    assert changes(api, exam) == set()
    assert [each.attempt_id for each in assert_verifies(site).unverifiable] == [attempt["id"]]


@pytest.fixture
def empty_database(request, database_url, tmp_path):
    if database_url.startswith("sqlite"):
        return f"sqlite:///{tmp_path}/empty.db"
    postgres = request.getfixturevalue("postgres")
    return postgres.url(postgres.new_database())


@on_both_databases
def test_the_upgrade_recovers_the_marks_that_a_corrected_key_gave(site, api, exam, empty_database):
    """The first release stored no such mark, and its rules of marking are gone."""
    sat(api, exam, "raised", "Rome", "2", "Lima")
    sat(api, exam, "doubted", "Rome", "2", "Quito")
    sat(api, exam, "unmoved", "Rome", "2", "Cusco")
    facing, void = (
        sat(api, exam, "facing", "Rome", "2"),
        sat(api, exam, "void", "Rome", "2", "Lima"),
    )
    ok(act(api, void, "void"))
    ok(correct(api, exam, item="Q3", key=["Lima"]))
    go_on(api, facing, "Lima")
    ok(act(api, void, "reopen"))
    ok(correct(api, exam, item="Q2", key=["2"]))

    def later_marks(conn):
        rows = conn.execute(select(steps).where(steps.c.remarks.is_not(None)))
        return {row[:2]: [remark[:3] for remark in row.remarks] for row in rows}

    def as_released(conn):
        migrate(conn, "0001")
        for table, rows in stored:
            if rows:
                conn.execute(table.insert(), [row._asdict() for row in rows])
        migrate(conn)

    kept = [table for table in tables_at("0001") if table.name in SAT]
    stored = site.db.read(lambda conn: [(t, conn.execute(select(t)).all()) for t in kept])
    with connect(empty_database) as old:
        old.write(as_released)
        assert old.read(later_marks) == site.db.read(later_marks)
        assert len(old.read(later_marks)) == 10


def test_a_record_shows_the_reading_that_gave_the_mark_which_stands(api, exam, lucky):
    def recorded():
        item = ok(api.get(f"/attempts/{lucky['id']}/record"))["timeline"]["items"][1]
        return item["question"]["answer"], item["right"]

    assert recorded() == (["1,500 (= 1,5)"], True)
    ok(mark_again(api, exam, preview=False, confirm_lower=[lucky["id"]]))
    assert recorded() == (["1,500 (= 1500)"], False)


def test_kept_marks_raise_no_notice_and_can_still_be_changed(site, api, exam, wronged):
    assert api.post(f"/exams/{exam['id']}/marking-changes/keep").status_code == 204
    staff, results = site.staff("author"), f"/console/exams/{exam['id']}/results"
    for page in (results, "/console"):
        assert "marked otherwise" not in shown(staff.get(page))
    assert "keep their marks" in shown(staff.get(f"{results}/corrections"))
    assert (result(api, wronged), changes(api, exam)) == (("fail", 1), {("Q1", "Rome.", False)})
    assert_verifies(site)
    ok(mark_again(api, exam, preview=False))
    assert (result(api, wronged), changes(api, exam)) == (("pass", 2), set())
