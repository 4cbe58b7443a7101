"""Keep what this release stores: `python -m tests.survival.released.make`, once for each release.

Every person in it is simulated, and its secrets guard nothing.
"""

import gzip
import json
import random
import shutil
import sqlite3
import tomllib
from contextlib import ExitStack, closing
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from cutline.db.backup import write_backup
from cutline.db.database import connect
from cutline.db.schema import migrate
from cutline.db.tables.lti import lti_keys
from cutline.services.access import addresses
from cutline.services.access.audit import Stamp
from cutline.services.monitoring.watch.watching import WatchBank
from cutline.services.work import backups, jobs
from tests.support.launches import LOOPBACK
from tests.support.mail import SITE, mail_server
from tests.support.processes import run_cutline
from tests.support.results import ok
from tests.support.site import running_site
from tests.survival.released import features
from tests.survival.released.features import EXAMPLES

HERE = Path(__file__).parent
MODELS = ("pooled", "proportions", "rasch", "3pl")
EXAMPLE_SHEETS = (EXAMPLES / "answers.csv", "--items", EXAMPLES / "questions.csv")
# What is recorded for each member of a list, where it has that.
BENEATH = {
    "/banks": ("items", "calibrations"),
    "/exams": ("versions", "release", "certificates", "flags", "screening", "reports"),
    "/standards": ("", "questions", "panellists"),
    "/classes": ("exams", "grid"),
    "/attempts": ("",),
}


def use(url):
    """Fill the database, and return what a later release must find in it."""
    with connect(url) as db:
        db.write(migrate)
        screened, late = features.hours_ago(db)
    with running_site(url, trusted_networks=LOOPBACK) as site, ExitStack() as cleanup:
        api = site.api()
        running = [features.adaptive_exams(site, api), features.early_finish(api)]
        expected = {"running": [*running, features.listening(api)]}
        expected["mid_paper"] = features.going_back(api, late)
        expected["certificates"] = features.certificates(api)
        features.partial_credit(api)
        features.open_link(site, api)
        features.item_review(site, api)
        features.standard_setting(api)
        features.screening_and_report(api, screened)
        features.lms(site, api, cleanup)
        expected["webhook"] = features.waiting_webhook(api)
    with mail_server() as inbox, running_site(url, **inbox.settings()) as site:
        inbox.data_reply = "451 Try again later"
        api = site.api()
        expected["held_exam"] = features.class_with_mail(api)
        ok(api.get("/attempts", params={"finished_since": "2020-01-01T00:00:00Z"}))
        expected["replies"] = replies(api, expected)
    with connect(url) as db:
        bank_id = expected["replies"]["/banks"]["data"][0]["id"]
        expected["queued_job"] = db.write(finish_off, bank_id, now := site.clock())
    return expected | {"at": now.isoformat()}


def finish_off(conn, bank_id, now):
    """Store what the commands `serve` and `backup` would, and leave a job in the queue."""
    addresses.remember(conn, SITE)
    backups.record(conn, now)
    conn.execute(lti_keys.update().values(retired_at=now, private_pem=""))  # none goes in git
    return jobs.submit(conn, WatchBank(bank_id=bank_id), Stamp("test", now))


def read(api, path):
    return api.get(f"{path}{'&' if '?' in path else '?'}limit=500")


def replies(api, expected):
    """What the API says of the stored data, by path."""
    lists = {path: ok(read(api, path))["data"] for path in (*BENEATH, "/lti/platforms")}
    paths = [*lists, "/webhooks", "/organisation", "/erasure-notes"]
    receivers = (expected["webhook"], *lists["/lti/platforms"])
    paths += [f"/outbox?receiver_id={each['id']}" for each in receivers]
    paths += [f"/certificates/{number}" for number in expected["certificates"]]
    paths += [f"/attempts/{expected['mid_paper']}/steps/{number}" for number in range(1, 5)]
    real = [each for each in lists["/attempts"] if not each["simulated"]]
    chosen = [each for each in real if not each["examinee"].startswith("person-")]
    paths += [f"/attempts/{each['id']}/record" for each in chosen]
    paths += [f"/attempts/{each['id']}/timeline" for each in lists["/attempts"][::16]]
    for path, parts in BENEATH.items():
        members = chosen if path == "/attempts" else lists[path]
        paths += [f"{path}/{each['id']}/{part}".rstrip("/") for each in members for part in parts]
    for exam in lists["/exams"]:
        reports = f"/exams/{exam['id']}/reports"
        paths += [f"{reports}/{each['id']}" for each in ok(read(api, reports))["data"]]
    found = {path: read(api, path) for path in paths}
    found = {path: ok(reply) for path, reply in found.items() if reply.status_code != 404}
    return {path: reply for path, reply in found.items() if reply and reply.get("data") != []}


def empty_tables(database):
    names = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
    return [name for (name,) in names if not database.execute(f"SELECT 1 FROM {name}").fetchone()]


def store_database(path, folder):
    url = f"sqlite:///{path}"
    expected = use(url)
    with connect(url) as db, (folder / "backup.zip").open("wb") as file:
        db.read(write_backup, file, datetime.fromisoformat(expected["at"]))
    with closing(sqlite3.connect(path)) as database:
        if empty := empty_tables(database):
            raise SystemExit(f"Use these tables in features.py, and run this again: {empty}")
        database.execute("VACUUM")
        (folder / "cutline.db.gz").write_bytes(gzip.compress(database.serialize()))
    return expected


def part_marks():
    """Eighty sheets of twelve questions that are worth 2 marks each."""
    draw = random.Random(1)
    rows = ["examinee," + ",".join(f"Q{n}" for n in range(12))]
    for person in range(80):
        chance = draw.uniform(0.2, 0.95)
        marks = [sum(draw.random() < chance for _ in range(2)) for _ in range(12)]
        rows.append(f"p{person}," + ",".join(map(str, marks)))
    return "\n".join(rows), "item,marks\n" + "".join(f"Q{n},2\n" for n in range(12))


def sheets_for(name, folder):
    """The answers that the calibration file of this name was fitted to, as a command takes them."""
    parted = (folder / "marks.csv", "--items", folder / "worths.csv")
    return parted if name == "partial-credit" else EXAMPLE_SHEETS


def output_of(*arguments):
    finished = run_cutline(*arguments)
    assert finished.returncode == 0, finished.stderr
    return finished.stdout


def store_calibrations(folder):
    for name, text in zip(("marks.csv", "worths.csv"), part_marks(), strict=True):
        (folder / name).write_text(text)
    scored = {}
    for name in (*MODELS, "partial-credit"):
        file, sheets = folder / f"{name}.json", sheets_for(name, folder)
        model = ("--model", name) if name in MODELS else ()
        output_of("calibrate", *sheets, "--cut-scores", "65%", *model, "-o", file)
        scored[name] = json.loads(output_of("score", file, *sheets, "--json"))
    return scored


def main():
    project = tomllib.loads((HERE.parents[2] / "pyproject.toml").read_text())["project"]
    release = HERE / project["version"]
    if release.exists():
        raise SystemExit(f"{release.name} has its fixture. Raise the version in pyproject.toml.")
    with TemporaryDirectory() as scratch:
        folder = Path(scratch) / "fixture"
        folder.mkdir()
        expected = store_database(Path(scratch) / "cutline.db", folder) | store_calibrations(folder)
        (folder / "expected.json.gz").write_bytes(gzip.compress(json.dumps(expected).encode()))
        shutil.copytree(folder, release)


if __name__ == "__main__":
    main()
