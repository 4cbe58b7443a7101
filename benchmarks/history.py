"""Fill a database with past attempts, and time the work that reads them all.

    make bench ONLY=history [ATTEMPTS=100000] [BESIDE=CHECKOUT] [DATABASE=sqlite]

`BESIDE` is a checkout of another commit. Each fills a database of its own, through its own server,
so each works on results as it stores them. `verify` includes the start of its process.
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


def measure(checkout: Path, url: str, folder: Path, size: int) -> Iterator[tuple[str, float]]:
    server = FreshServer(url, folder / "log")
    server.environment["PYTHONPATH"] = str(checkout / "app")

    def run(*arguments: str) -> str:
        line = [sys.executable, *arguments]
        return subprocess.check_output(line, cwd=checkout, env=server.environment, text=True)

    with running_servers(server), server.api(run("-c", _NEW_KEY, url).strip()) as api:
        api.timeout = httpx.Timeout(900)
        exam = adaptive_exam(api, calibrated_bank(600), design={"ability": {"cuts": [0.0]}})
        given = _fill(api, url, exam, size, min(size, ORIGINALS_TIMED))
        stored = {"source": "attempts", "exam_id": exam["id"]}
        reply = api.post(f"/banks/{exam['bank_id']}/calibrations", data=stored)
        yield "Recalibrate", reply.raise_for_status().elapsed.total_seconds()
        began = time.perf_counter()
        run("-m", "cutline", "verify")
        yield "Verify", time.perf_counter() - began
        correction = {"item": given.most_common(1)[0][0], "key": ["A", "B"], "reason": "Misprint."}
        reply = api.post(f"/exams/{exam['id']}/key-corrections", json=correction)
        work = "Preview a correction of the item most given"
        yield work, reply.raise_for_status().elapsed.total_seconds()


def _timings(checkout: Path, database: str, size: int) -> dict[str, float]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        url = f"sqlite:///{folder}/bench.db"
        if database == "postgresql":
            postgres = stack.enter_context(running_postgres())
            url = postgres.url(postgres.new_database())
        return dict(measure(checkout, url, folder, size))


def main() -> None:
    size, beside = int(os.environ.get("ATTEMPTS", "10000")), os.environ.get("BESIDE")
    for database in os.environ.get("DATABASE", "").split() or DATABASES:
        ours = _timings(HERE, database, size)
        theirs = _timings(Path(beside).resolve(), database, size) if beside else {}
        rows = [[work, f"{taken:.2f}"] for work, taken in ours.items()]
        for row, work in zip(rows, theirs, strict=False):
            row += [f"{theirs[work]:.2f}", f"{theirs[work] / ours[work]:.1f}×"]
        header = ["Work", "Here", *(("Beside", "Faster") if beside else ())]
        print_table(f"Seconds at {size:,} attempts, on {database}", header, rows)


if __name__ == "__main__":
    main()
