"""A cohort in the browser flow. An answer takes one request, or two without JavaScript.

Examinees start within 30 s and answer every 10 s. Each wait runs from the moment that the
examinee was due to act until the next page has arrived, so a stalled server cannot hide its stall.
Arguments may name databases, and sizes of cohort to run instead of the usual cases.
"""

import asyncio
import random
import re
import resource
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field

import numpy as np
import uvloop

from benchmarks import history, staff_work
from benchmarks.stage import DATABASES, Stage, option_chosen, staged
from benchmarks.wire import Connection
from cutline.cli.output import print_table
from cutline.clock import utc_now
from cutline.db.columns import new_id
from cutline.db.database import connect
from cutline.services.attempts.entry import starting
from cutline.services.attempts.entry.enrolling import Person

ARRIVAL_SECONDS = 30
THINKING_SECONDS = 10
SECONDS = 60
WORKERS = 2
COHORTS = {"sqlite": (5000, 10_000), "postgresql": (5000, 7000)}
STORED_ATTEMPTS = 100_000
FORM = "Content-Type: application/x-www-form-urlencoded\r\n"
SCRIPT = f"{FORM}Prefer: return=representation\r\n"
ACTION = re.compile(rb'id="step" method="post" action="([^"]+)"')
QUESTION = re.compile(rb"answer to question (\d+)")


@dataclass
class Tally:
    waits: list[float] = field(default_factory=list)
    errors: int = 0


async def sit(port: int, headers: str, token: str, due: float, end: float, tally: Tally) -> None:
    chance = random.Random(token)
    ability = chance.uniform(0.3, 0.9)
    method, path, body, pause = "GET", f"/take/{token}", "", 1
    await asyncio.sleep(due - time.monotonic())
    connection = await Connection.open(port)
    while True:
        reply = await connection.ask(method, path, headers, body)
        if reply.location:
            path = reply.location
            reply = await connection.ask("GET", path)
        tally.waits.append(time.monotonic() - due)
        tally.errors += reply.status != 200
        if method == "GET":
            method, path = "POST", f"{path}/start"
        elif asked := QUESTION.search(reply.body):
            path = ACTION.findall(reply.body)[0].decode()
            option = option_chosen(int(asked[1]), chance.random() < ability)
            body, pause = f"q{path.rpartition('/')[2]}-1={option}", THINKING_SECONDS
        else:
            break
        if (due := due + pause) > end:
            break
        await asyncio.sleep(due - time.monotonic())
    connection.close()


async def cohort(port: int, headers: str, tokens: list[str], seconds: float) -> Tally:
    tally, chance, began = Tally(), random.Random(0), time.monotonic() + 1
    arrivals = ((token, began + chance.uniform(0, ARRIVAL_SECONDS - 1)) for token in tokens)
    sittings = (sit(port, headers, token, due, began + seconds, tally) for token, due in arrivals)
    tally.errors += sum(map(bool, await asyncio.gather(*sittings, return_exceptions=True)))
    return tally


def generate(port: int, headers: str, tokens: list[str], seconds: float) -> Tally:
    return uvloop.run(cohort(port, headers, tokens, seconds))


def invite(stage: Stage, count: int) -> list[str]:
    people = [Person(new_id()) for _ in range(count)]
    with connect(stage.database_url) as db:
        views = db.write(
            lambda conn: [
                starting.begin(conn, stage.exam["id"], person, utc_now(), start_now=False)[0]
                for person in people
            ]
        )
    return [view.attempt.token for view in views]


def measure(
    stage: Stage,
    count: int,
    headers: str,
    meanwhile: Callable[[Stage, threading.Event], None] | None = None,
) -> list[str]:
    tokens, ended = invite(stage, count), threading.Event()
    with ProcessPoolExecutor(1) as generator:
        running = generator.submit(generate, stage.server.port, headers, tokens, SECONDS)
        running.add_done_callback(lambda _: ended.set())
        if meanwhile:
            meanwhile(stage, ended)
        tally = running.result()
    waits = (f"{1000 * wait:.0f}" for wait in np.percentile(tally.waits, [50, 99, 100]))
    memory = f"{stage.peak_megabytes():.0f}"
    return [f"{count:,}", f"{len(tally.waits):,}", str(tally.errors), *waits, memory]


def main() -> None:
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    rows = []
    counts = [int(word) for word in sys.argv[1:] if word.isdigit()]
    for database in [word for word in sys.argv[1:] if not word.isdigit()] or DATABASES:
        with staged(database, "--workers", str(WORKERS)) as stage:
            past_exam = history.fill(stage, STORED_ATTEMPTS)
            for count in counts or COHORTS[database]:
                rows.append([database, "usual", *measure(stage, count, SCRIPT)])
            if not counts:
                busy = measure(stage, 2000, SCRIPT, staff_work.repeating(past_exam))
                rows.append([database, "staff work", *busy])
                rows.append([database, "no script", *measure(stage, 5000, FORM)])
    print_table(
        f"{WORKERS} workers, with {STORED_ATTEMPTS:,} attempts stored: milliseconds for each page",
        ["Database", "Case", "Examinees", "Pages", "Errors", "p50", "p99", "Most", "MB"],
        rows,
    )


if __name__ == "__main__":
    main()
