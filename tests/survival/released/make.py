"""Keep what this release stores: `python -m tests.survival.released.make`, once for each release.

Every person in it is simulated, and its secrets guard nothing.
"""

import gzip
import json
import sqlite3
from contextlib import ExitStack, closing
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from httpx import Response

from cutline.db.backup import write_backup
from cutline.db.database import connect
from cutline.db.schema import migrate
from cutline.db.tables.lti import lti_keys
from cutline.services.demo.furnishing import furnish
from cutline.services.work.run import Run
from tests.support.exams import answer, created, fixed_exam, start, upload_bank
from tests.support.launches import LOOPBACK, Campus
from tests.support.processes import run_cutline
from tests.support.receivers import Receiver
from tests.support.results import act, correct, miskeyed_adaptive, ok, sat
from tests.support.site import running_site

EXAMPLES = Path(__file__).parents[3] / "docs/examples"
MODELS = ("pooled", "proportions", "rasch", "3pl")


def use(site, cleanup):
    """Use each feature that stores something. Returns the attempts that are left open."""
    api = site.api()
    site.staff("author")
    furnish(Run(site.db, "demo", site.clock))
    receiver = Receiver(lambda call: Response(204))
    receiver.start()
    cleanup.callback(receiver.stop)
    webhook = created(api.post("/webhooks", json={"name": "Records", "url": receiver.url}))

    bank = upload_bank(api, (EXAMPLES / "questions.csv").read_text())
    pilot = {"files": {"file": (EXAMPLES / "answers.csv").read_bytes()}}
    fit = created(
        api.post(f"/banks/{bank['id']}/calibrations", **pilot, data={"cut_scores": "65%"})
    )
    pooled = created(api.post("/exams", json={"title": "اختبار", "calibration_id": fit["id"]}))

    corrected = miskeyed_adaptive(api)
    sat(api, corrected, "rescored", True, True, True, True)
    ok(correct(api, corrected))
    ok(act(api, start(api, corrected, "voided"), "void"))

    campus = Campus(site, api, fixed_exam(api), cleanup)
    lms = campus.connect()
    campus.sit(lms)
    running = [start(api, pooled, "pooled"), answer(api, start(api, campus.quiz, "fixed"))]
    campus.settled(lms.id)
    campus.settled(webhook["id"])
    return [attempt["id"] for attempt in running]


def replies(api):
    """What the API says of the stored data, by path."""
    lists = ("/attempts", "/banks", "/exams", "/webhooks", "/outbox", "/lti/platforms")
    found = {path: ok(api.get(path, params={"limit": 500})) for path in lists}
    paths = [f"/banks/{bank['id']}/items" for bank in found["/banks"]["data"]]
    paths += [f"/banks/{bank['id']}/calibrations" for bank in found["/banks"]["data"]]
    paths += [f"/attempts/{each['id']}/timeline" for each in found["/attempts"]["data"][::8]]
    return found | {path: ok(api.get(path, params={"limit": 500})) for path in paths}


def main():
    folder = Path(__file__).parent / version("cutline")
    folder.mkdir()
    with TemporaryDirectory() as scratch:
        path = Path(scratch) / "cutline.db"
        url = f"sqlite:///{path}"
        with connect(url) as db:
            db.write(migrate)
        with running_site(url, trusted_networks=LOOPBACK) as site:
            with ExitStack() as cleanup:
                running = use(site, cleanup)
            expected = {"at": site.clock().isoformat(), "running": running}
            expected["replies"] = replies(site.api())
            site.db.write(lambda conn: conn.execute(lti_keys.delete()))  # no private key in git
            with (folder / "backup.zip").open("wb") as file:
                site.db.read(write_backup, file, site.clock())
        with closing(sqlite3.connect(path)) as database:
            database.execute("VACUUM")
            (folder / "cutline.db.gz").write_bytes(gzip.compress(database.serialize()))
    for model in MODELS:
        file, answers = folder / f"{model}.json", EXAMPLES / "answers.csv"
        keys = ("--items", EXAMPLES / "questions.csv")
        fitting = ("--cut-scores", "65%", "--model", model, "-o", file)
        run_cutline("calibrate", answers, *keys, *fitting, check=True)
        scored = run_cutline("score", file, answers, *keys, "--json", check=True)
        expected[model] = json.loads(scored.stdout)
    (folder / "expected.json.gz").write_bytes(gzip.compress(json.dumps(expected).encode()))


if __name__ == "__main__":
    main()
