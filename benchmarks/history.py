"""Fill a database with past attempts, and time the work that reads them all.

    make bench ONLY=history [ATTEMPTS=100000] [BESIDE=CHECKOUT] [DATABASE=sqlite]

`BESIDE` is a checkout of an earlier commit. It fills a database and works on it, and then this one
upgrades that database and does the same work. This one also works on attempts that it stored
itself, which may be longer and say more. `verify` includes the start of its process.
"""

import os
import random
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import httpx
from sqlalchemy import Connection, MetaData, Table, literal, select, text, true

from benchmarks.stage import DATABASES, Stage, calibrated_bank, option_chosen
from cutline.cli.output import print_table
from cutline.db.database import connect
from tests.support.databases import running_postgres
from tests.support.exams import adaptive_exam, created, put_step, start
from tests.support.processes import FreshServer, running_servers

ORIGINALS = 50
ORIGINALS_TIMED = 250
HERE = Path(__file__).parents[1]
_UNIQUE = ("id", "identifier", "token", "examinee_id", "enrolment_id", "attempt_id")
_NEW_KEY = "import sys, tests.support.processes as p; print(p.new_key(sys.argv[1]))"


def fill(stage: Stage, attempts_wanted: int) -> str:
    """Return the id of a new exam with this many attempts, which average over ten answers."""
    same = {name: stage.exam[name] for name in ("title", "calibration_id", "design")}
    exam = created(stage.api.post("/exams", json=same))
    _fill(stage.api, stage.database_url, exam, attempts_wanted, ORIGINALS)
    return str(exam["id"])


def _fill(
    api: httpx.Client, url: str, exam: dict[str, Any], wanted: int, originals: int
) -> Counter[str]:
    """A few are really sat, and then copied. Returns how often those met each item."""
    chance, given = random.Random(0), Counter[str]()
    for number in range(originals):
        attempt = start(api, exam, f"past-{number}", name=f"Person {number}")
        ability = chance.uniform(0.3, 0.9)
        while attempt["step"]:
            name = attempt["step"]["items"][0]["item"]
            given[name] += 1
            option = option_chosen(int(name[1:]), chance.random() < ability)
            attempt = put_step(api, attempt, answers={name: option}).json()
    with connect(url) as db:
        db.write(copy, exam["id"], wanted // originals - 1)
    return given


def copy(conn: Connection, exam_id: str, times: int) -> None:
    """The tables are read from the database, which may be another commit's."""
    names, found = ("examinees", "enrolments", "attempts", "steps", "results"), MetaData()
    tables = [Table(name, found, autoload_with=conn) for name in names]
    examinees, enrolments, attempts, steps, results = tables
    sat = examinees.join(enrolments).join(attempts)
    sources = (sat, sat, sat, steps.join(attempts), results.join(attempts))
    originals = list(conn.scalars(select(attempts.c.id).filter_by(exam_id=exam_id)))
    numbers = select(literal(1).label("n")).cte(recursive=True)
    numbers = numbers.union_all(select(numbers.c.n + 1).where(numbers.c.n < times))
    # Copies sort in the order of their making, as ids do.
    prefix = (numbers.c.n + 1_000_000).cast(attempts.c.id.type)
    for table, source in zip(tables, sources, strict=True) if times > 0 else ():
        cells = (prefix + each if each.name in _UNIQUE else each for each in table.c)
        copies = select(*cells).select_from(numbers.join(source, true()))
        copies = copies.where(attempts.c.id.in_(originals))
        copies = copies.order_by(numbers.c.n, *table.primary_key)
        conn.execute(table.insert().from_select(table.c.keys(), copies))
    if conn.dialect.name == "postgresql":  # as autovacuum would have done by now
        conn.execute(text("ANALYZE"))


class _Site:
    """One checkout's server and commands, on a database."""

    def __init__(self, checkout: Path, url: str, folder: Path) -> None:
        self.checkout, self.url, self.server = checkout, url, FreshServer(url, folder / "log")
        self.server.environment["PYTHONPATH"] = str(checkout / "app")

    def python(self, *arguments: str) -> str:
        line, settings = [sys.executable, *arguments], self.server.environment
        return subprocess.check_output(line, cwd=self.checkout, env=settings, text=True)

    def megabytes(self) -> float:
        """The most that any one of the server's processes has held."""
        pids = [str(self.server.process.pid)]
        for pid in pids:
            for children in Path(f"/proc/{pid}/task").glob("*/children"):
                pids += children.read_text().split()
        statuses = (Path(f"/proc/{pid}/status").read_text() for pid in pids)
        return max(int(status.partition("VmHWM:")[2].split()[0]) for status in statuses) / 1024

    def figures(self, api: httpx.Client, exam: dict[str, Any], item: str) -> dict[str, float]:
        def post(path: str, **body: Any) -> float:
            return api.post(path, **body).raise_for_status().elapsed.total_seconds()

        began = time.perf_counter()
        self.python("-m", "cutline", "verify")
        verifying = time.perf_counter() - began
        correction = {"item": item, "key": ["A", "B"], "reason": "A misprint."}
        stored = {"source": "attempts", "exam_id": exam["id"]}
        return {
            "Verify, s": verifying,
            "Preview a correction of the item most given, s": post(
                f"/exams/{exam['id']}/key-corrections", json=correction
            ),
            "Largest process until then, MB": self.megabytes(),
            "Recalibrate, s": post(f"/banks/{exam['bank_id']}/calibrations", data=stored),
            "Largest process after it, MB": self.megabytes(),
        }


def measure(database: str, size: int, *checkouts: Path) -> Iterator[dict[str, float]]:
    """The first checkout fills a database, and then each works on it in turn."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        url, exam = f"sqlite:///{folder}/bench.db", None
        if database == "postgresql":
            postgres = stack.enter_context(running_postgres())
            url = postgres.url(postgres.new_database())
        for site in (_Site(checkout, url, folder) for checkout in checkouts):
            with (
                running_servers(site.server),
                site.server.api(site.python("-c", _NEW_KEY, url).strip()) as api,
            ):
                api.timeout = httpx.Timeout(900)
                if exam is None:
                    design = {"ability": {"cuts": [0.0]}}
                    exam = adaptive_exam(api, calibrated_bank(600), design=design)
                    sat = min(size // 20, ORIGINALS_TIMED)
                    given = _fill(api, url, exam, size, sat)
                figures = site.figures(api, exam, given.most_common(1)[0][0])
            yield figures | {"Answers in an attempt": given.total() / sat}


def main() -> None:
    size, beside = int(os.environ.get("ATTEMPTS", "10000")), os.environ.get("BESIDE")
    for database in os.environ.get("DATABASE", "").split() or DATABASES:
        columns = {}
        if beside:
            theirs, ours = measure(database, size, Path(beside).resolve(), HERE)
            ratios = {work: theirs[work] / ours[work] for work in ours}
            columns = {"Beside": theirs, "Here, the same": ours, "Ratio": ratios}
        (columns["Here, its own"],) = measure(database, size, HERE)
        works = columns["Here, its own"]
        rows = [[work, *(f"{each[work]:.1f}" for each in columns.values())] for work in works]
        print_table(f"{size:,} attempts, on {database}", ["Work", *columns], rows)


if __name__ == "__main__":
    main()
