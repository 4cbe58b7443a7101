"""Time each feature through the command line, the API and the console, at two sizes.

A page or a list is the median of five requests. Everything else runs once. A restore is always
into SQLite.
"""

import os
import shlex
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import httpx

from benchmarks import history
from benchmarks.staff_work import answer_file
from benchmarks.stage import DATABASES, Stage, calibrated_bank, staged
from cutline.cli.output import print_table
from cutline.clock import utc_now
from cutline.db.database import connect
from cutline.web.console.cookies import LOGIN_COOKIE
from tests.support.exams import upload_bank
from tests.support.site import new_login

PILOT_ITEMS = 200
Timings = Iterator[tuple[str, float]]


@dataclass(frozen=True)
class Size:
    items: int
    pilot: int
    people: int
    simulated: int
    attempts: int


SIZES = (Size(1000, 100, 1000, 5000, 10_000), Size(10_000, 1000, 10_000, 50_000, 100_000))


def seconds(work: Callable[[], object], times: int = 1) -> float:
    def once() -> float:
        began = time.perf_counter()
        work()
        return time.perf_counter() - began

    return median(once() for _ in range(times))


def commands(stage: Stage, size: Size, folder: Path) -> Timings:
    (folder / "bank.csv").write_text(calibrated_bank(size.items))
    (folder / "pilot.csv").write_text(answer_file(size.pilot, PILOT_ITEMS))
    (folder / "sheets.csv").write_text(answer_file(size.people, PILOT_ITEMS))
    own = {"CUTLINE_DATABASE_URL": stage.database_url}
    unused = {"CUTLINE_DATABASE_URL": f"sqlite:///{folder}/restored.db"}

    def run(line: str, settings: dict[str, str]) -> None:
        command = [sys.executable, "-m", "cutline", *shlex.split(line)]
        subprocess.run(
            command, cwd=folder, env=os.environ | settings, check=True, capture_output=True
        )

    yield "cutline --help", seconds(partial(run, "--help", own), 5)
    for line in (
        "check bank.csv",
        "calibrate pilot.csv --cut-scores 50% -o fit.json",
        "advise fit.json 'about 15 questions'",
        f"simulate fit.json --examinees {size.simulated}",
        "score fit.json sheets.csv",
        "verify",
        "backup backup.zip",
        "restore backup.zip",
    ):
        name = line.split()[0]
        yield f"cutline {name}", seconds(partial(run, line, unused if name == "restore" else own))


def api_calls(stage: Stage, size: Size, ids: dict[str, str]) -> Timings:
    """Adds the ids of what it makes, for the console's pages."""

    def call(name: str, request: str, keep: str = "", **body: Any) -> tuple[str, float]:
        method, path = request.format(**ids).split()
        reply = stage.api.request(method, path, **body).raise_for_status()
        if keep:
            ids[keep] = reply.json()["id"]
        return f"API: {name}", reply.elapsed.total_seconds()

    bank = calibrated_bank(size.items)
    corrected = {"file": bank.replace("question 7?", "question seven?").encode()}
    pilot = {"file": answer_file(size.pilot, PILOT_ITEMS).encode()}
    sheets = {"file": answer_file(size.people, PILOT_ITEMS).encode()}
    people = (f"Person {n},person{n}@example.org" for n in range(size.people))
    roster = {"file": "\n".join(("name,email", *people)).encode()}
    ids["piloted"] = upload_bank(stage.api, calibrated_bank(PILOT_ITEMS))["id"]

    yield call("import a bank", "POST /banks", "bank", files={"file": bank.encode()})
    yield call("upload it corrected", "PUT /banks/{bank}/file", files=corrected)
    for form in ("csv", "xlsx", "qti"):
        yield call(f"export it as {form}", f"GET /banks/{{bank}}/export?format={form}")
    fitting = {"files": pilot, "data": {"cut_scores": "50%"}}
    yield call("calibrate", "POST /banks/{piloted}/calibrations", "fit", **fitting)
    yield call("accuracy by length", "POST /calibrations/{fit}/curve", json={})
    yield call("advise", "POST /calibrations/{fit}/advice", json={"goal": "15 questions"})
    yield call("score sheets", "POST /calibrations/{fit}/scores", files=sheets)
    exam = {"title": "Timed", "calibration_id": ids["fit"]}
    yield call("publish", "POST /exams", "invited", json=exam)
    yield call("invite a roster", "POST /exams/{invited}/roster", files=roster)
    yield call("export its links", "GET /exams/{invited}/links")
    yield call("export results", "GET /exams/{exam}/results")
    yield call("export results as xlsx", "GET /exams/{exam}/results?format=xlsx")
    yield call("export answers", "GET /exams/{exam}/answers")
    yield call("turn certificates on", "PUT /exams/{exam}/certificate-rule", json={"level": "pass"})
    yield call("issue and export certificates", "GET /exams/{exam}/certificates/export")
    correction = {"item": ids["item"], "key": ["A", "B"], "reason": "A misprint."}
    yield call("preview a key correction", "POST /exams/{exam}/key-corrections", json=correction)
    stored = {"source": "attempts", "exam_id": ids["exam"]}
    yield call("recalibrate from attempts", "POST /banks/{sat}/calibrations", data=stored)


API_LISTS = (
    "/banks",
    "/banks/{bank}/items?search=question+999",
    "/exams",
    "/exams/{exam}/summary",
    "/exams/{invited}/people?search=nobody",
    "/attempts?exam_id={exam}&level=pass",
    "/attempts?search=nobody",
    "/attempts?finished_since=2020-01-01T00:00:00Z",
    "/attempts/{attempt}/record",
    "/examinees?search=nobody",
)
CONSOLE_PAGES = (
    "",
    "/banks",
    "/banks/{bank}",
    "/banks/{sat}",
    "/banks/{bank}/items",
    "/banks/{bank}/items?search=nothing",
    "/banks/{bank}/item?name=Q7",
    "/calibrations/{fit}",
    "/calibrations/{fit}/items",
    "/exams",
    "/exams/{exam}",
    "/exams/{exam}/certificates",
    "/exams/{exam}/certificates/print",
    "/exams/{exam}/people",
    "/exams/{exam}/people?q=nobody",
    "/exams/{exam}/results",
    "/exams/{exam}/results?search=nobody",
    "/exams/{exam}/results?show=close_call",
    "/attempts/{attempt}",
    "/attempts/{attempt}/record",
    "/examinees",
    "/examinees?search=nobody",
    "/settings/audit",
)


def reads(client: httpx.Client, kind: str, paths: tuple[str, ...], ids: dict[str, str]) -> Timings:
    def get(path: str) -> None:
        client.get(path.format(**ids)).raise_for_status()

    for path in paths:
        yield f"{kind}: {path or '/'}", seconds(partial(get, path), 5)


def console_client(stage: Stage) -> httpx.Client:
    with connect(stage.database_url) as db:
        token = new_login(db, "administrator", utc_now())
    address = f"{stage.server.url}/console"
    return httpx.Client(base_url=address, cookies={LOGIN_COOKIE: token}, follow_redirects=True)


def measure(database: str, size: Size) -> Timings:
    with staged(database) as stage, TemporaryDirectory() as folder, console_client(stage) as staff:
        stage.api.timeout = httpx.Timeout(600)
        exam = history.fill(stage, size.attempts)
        attempt = stage.api.get("/attempts", params={"exam_id": exam}).json()["data"][0]["id"]
        answers = stage.api.get(f"/attempts/{attempt}/timeline").json()
        ids = {"exam": exam, "attempt": attempt, "sat": stage.exam["bank_id"]}
        ids["item"] = answers["items"][0]["item"]
        yield from api_calls(stage, size, ids)
        yield from reads(stage.api, "API", API_LISTS, ids)
        yield from reads(staff, "Console", CONSOLE_PAGES, ids)
        yield from commands(stage, size, Path(folder))


def main() -> None:
    databases, rows = sys.argv[1:] or DATABASES, defaultdict(list)
    for database in databases:
        for size in SIZES:
            for name, taken in measure(database, size):
                rows[name].append(f"{taken:.3f}")
    header = [f"{database}, {size}" for database in databases for size in ("usual", "10×")]
    print_table("Seconds", ["Work", *header], [[name, *cells] for name, cells in rows.items()])


if __name__ == "__main__":
    main()
