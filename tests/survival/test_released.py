"""What each release stored opens whole."""

import gzip
import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import pytest
from sqlalchemy import text
from standardwebhooks import Webhook

from cutline.clock import utc_now
from cutline.db.backup import restore_backup
from cutline.db.database import connect
from cutline.db.schema import migrate
from cutline.services.banks import calibrations
from cutline.services.exams import exams
from cutline.services.work import jobs
from tests.support.databases import on_both_databases
from tests.support.exams import put_step
from tests.support.launches import LOOPBACK
from tests.support.mail import mail_server
from tests.support.receivers import receiving
from tests.support.results import assert_verifies, ok
from tests.support.site import Clock, running_site
from tests.support.sitting import Hall
from tests.support.tools import wait_until
from tests.survival.released.make import HERE, empty_tables, read, sheets_for

RELEASED_DEFAULTS = """
levels_from = "model"
loss.balance = true
stopping.rule = "risk"
"""


RELEASES = sorted(path.parent for path in HERE.glob("*/expected.json.gz"))
FIRST = HERE / "0.1.0"


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def release(request):
    return request.param


@pytest.fixture
def expected(release):
    return expected_of(release)


def expected_of(release):
    return json.loads(gzip.decompress((release / "expected.json.gz").read_bytes()))


def assert_holds(found, wanted, place=""):
    """Later releases may add fields, but not drop or change any."""
    if isinstance(wanted, dict):
        for name, value in wanted.items():
            assert_holds(found[name], value, f"{place}/{name}")
    elif isinstance(wanted, list):
        for number, pair in enumerate(zip(found, wanted, strict=True)):
            assert_holds(*pair, f"{place}/{number}")
    else:
        assert found == (pytest.approx(wanted, abs=1e-6) if type(wanted) is float else wanted), (
            place
        )


def assert_whole(url, expected):
    then = Clock(datetime.fromisoformat(expected["at"]) - utc_now())
    # The first release's receivers are still turned on, and must not be called.
    has_waiting = "webhook" in expected
    trusted = {"trusted_networks": LOOPBACK} if has_waiting else {}
    with mail_server() as inbox, running_site(url, then, **inbox.settings(), **trusted) as site:
        api = site.api()
        for path, reply in expected["replies"].items():
            assert_holds(ok(read(api, path)), reply, path)
        for attempt_id in expected["running"]:
            attempt = ok(api.get(f"/attempts/{attempt_id}"))
            while attempt["step"]:
                blanks = {item["item"]: None for item in attempt["step"]["items"]}
                attempt = ok(put_step(api, attempt, answers=blanks))
            assert attempt["result"]["level"] == "fail"
        if has_waiting:
            assert_work_goes_on(site, api, expected)
            assert_messages_arrive(site, api, inbox, expected)
        assert assert_verifies(site).verified > 50


def assert_work_goes_on(site, api, expected):
    paper = ok(api.post(f"/attempts/{expected['mid_paper']}/submit"))["result"]
    assert (paper["level"], paper["score"], paper["out_of"]) == ("pass", 3, 4)
    valid, *_ = numbers = expected["certificates"]
    statuses = [ok(api.get(f"/certificates/{number}"))["status"] for number in numbers]
    assert statuses == ["valid", "void", "erased"]
    assert "Candidate Valid" in site.client().get(f"/certificates/{valid}").text
    wait_until(lambda: site.db.read(jobs.get, expected["queued_job"]).status == "done")


def assert_messages_arrive(site, api, inbox, expected):
    """Those that were waiting, and those of a result that was held."""
    webhook = expected["webhook"]
    with receiving() as receiver:
        ok(api.put(f"/webhooks/{webhook['id']}", json={"name": "Records", "url": receiver.url}))
        ok(api.post(f"/exams/{expected['held_exam']}/release"))
        site.clock.advance(minutes=1)  # past any pause or lease
        wait_until(lambda: len(receiver.calls) >= 2 and len(inbox.mail) >= 3)
    told = sorted((call.json["type"], call.json["data"]["examinee"]) for call in receiver.calls)
    assert told == [("attempt.finished", "announced"), ("attempt.released", "pupil-1")]
    first = receiver.calls[0]
    sent_at = datetime.fromtimestamp(int(first.headers["webhook-timestamp"]), UTC)
    signed = Webhook(webhook["secret"]).sign(
        first.headers["webhook-id"], sent_at, first.body.decode()
    )
    assert first.headers["webhook-signature"] == signed
    assert sorted(each.recipients[0][:7] for each in inbox.mail) == [
        "pupil-1",
        "pupil-1",
        "pupil-2",
    ]
    assert all(site.client().get(each.path).status_code == 200 for each in inbox.mail)


@pytest.mark.parametrize(
    "later", [each for each in RELEASES if each != FIRST], ids=lambda p: p.name
)
def test_each_fixture_since_the_first_has_rows_in_every_table(later, tmp_path):
    with released_database(later, tmp_path), closing(sqlite3.connect(tmp_path / "old.db")) as conn:
        assert empty_tables(conn) == []


def test_its_database_opens_whole(release, expected, tmp_path):
    with released_database(release, tmp_path) as db:
        db.write(migrate)
    assert_whole(f"sqlite:///{tmp_path}/old.db", expected)


def released_database(release, tmp_path, *statements):
    (tmp_path / "old.db").write_bytes(gzip.decompress((release / "cutline.db.gz").read_bytes()))
    with closing(sqlite3.connect(tmp_path / "old.db")) as conn, conn:
        for statement in statements:
            conn.execute(statement)
    return connect(f"sqlite:///{tmp_path}/old.db")


def test_a_version_keeps_its_rule_and_the_next_one_has_todays_defaults(tmp_path):
    def rule(exam):
        return exam.design.levels_from, exam.design.loss.balance, exam.design.stopping.rule

    with released_database(FIRST, tmp_path) as db:
        db.write(migrate)
        piloted = text("SELECT id FROM exams WHERE title = 'اختبار'")
        exam = db.read(exams.get, db.read(lambda conn: conn.scalar(piloted)))
        assert (*rule(exam), exam.full_test) == ("model", True, "risk", None)
        again = Hall(db).publish_again(exam)
    assert (*rule(again), again.max_items) == ("total", False, "settled", 60)
    assert "39 right out of 60" in again.full_test


def test_a_total_that_new_cut_scores_had_replaced_is_forgotten(tmp_path):
    recut = "UPDATE calibrations SET cut_source = 'the ability that matches a total of 45'"
    with released_database(FIRST, tmp_path, recut) as db:
        db.write(migrate)
        pooled = text("SELECT id FROM calibrations WHERE method = 'pooled'")
        stored = db.read(calibrations.load, db.read(lambda conn: conn.scalar(pooled)))
    assert stored.calibration.pass_mark is None


@on_both_databases
def test_its_backup_restores_whole(release, expected, database_url):
    with connect(database_url) as db, (release / "backup.zip").open("rb") as file:
        db.write(restore_backup, file)
    assert_whole(database_url, expected)


@pytest.mark.parametrize(
    "file", sorted(HERE.glob("*/*.json")), ids=lambda file: f"{file.parent.name}-{file.stem}"
)
def test_its_calibration_files_give_the_same_levels(file, cutline, tmp_path):
    design = tmp_path / "design.toml"
    design.write_text(RELEASED_DEFAULTS if file.parent == FIRST else "")
    sheets = sheets_for(file.stem, file.parent)
    found = json.loads(cutline("score", file, *sheets, "--design", design, "--json").stdout)
    if file.parent == FIRST:
        assert "less likely than another" in found["warnings"].pop(0)  # as balanced loss now says
    assert_holds(found, expected_of(file.parent)[file.stem])
