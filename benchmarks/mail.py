"""Invitations to a local SMTP server while a cohort answers, and again with a kill in the middle.

`python -m benchmarks.mail [INVITATIONS [EXAMINEES [DATABASE ...]]]`
"""

import os
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from operator import itemgetter

import numpy as np

from benchmarks import cohort
from benchmarks.stage import DATABASES, Stage, staged
from cutline.cli.output import print_table
from tests.support.exams import created, fixed_exam
from tests.support.mail import Inbox, Received, mail_server
from tests.support.tools import wait_until

INVITATIONS, EXAMINEES = 5000, 1000
ROSTER = 5000  # the longest list that one call takes
EXAMS, SECONDS = 4, 40
PATIENCE_SECONDS = 900


def new_exam(stage: Stage, count: int) -> str:
    path = f"/exams/{fixed_exam(stage.api)['id']}"
    people = [
        {"examinee": f"c{n}", "name": f"Zoë {n}", "email": f"c{n}@example.org"}
        for n in range(count)
    ]
    for first in range(0, count, ROSTER):
        created(stage.api.post(f"{path}/people", json={"people": people[first : first + ROSTER]}))
    return path


def all_settled(stage: Stage) -> bool:
    time.sleep(0.2)
    return not stage.api.get("/outbox", params={"status": "waiting", "limit": 1}).json()["data"]


def outcome(mail: list[Received], connections: int, count: int, seconds: float) -> list[str]:
    reached = {each.recipients[0] for each in mail}
    ids = {each["Message-ID"] for each in mail}
    figures = connections, count - len(reached), len(mail) - len(reached), len(ids) - len(reached)
    return [f"{count:,}", f"{seconds:.1f}", *map(str, figures)]


def under_load(stage: Stage, inbox: Inbox, count: int, examinees: int) -> list[str]:
    """One exam's invitations follow another's, so that quiet seconds do not hide a stall."""
    paths, tokens = [new_exam(stage, count) for _ in range(EXAMS)], cohort.invite(stage, examinees)
    rounds, port = [], stage.server.port
    with ProcessPoolExecutor(1, get_context("spawn")) as generator:
        running = generator.submit(cohort.generate, port, cohort.SCRIPT, tokens, SECONDS)
        while paths and not running.done():
            began = time.monotonic()
            stage.api.post(f"{paths.pop()}/invitations").raise_for_status()
            wait_until(lambda: len(inbox.mail) >= count, PATIENCE_SECONDS)
            rounds.append((time.monotonic() - began, inbox.take()))
        tally = running.result()
    seconds, mail = max(rounds, key=itemgetter(0))
    waits = (f"{1000 * wait:.0f}" for wait in np.percentile(tally.waits, [50, 99]))
    return [*outcome(mail, inbox.connections, count, seconds), str(tally.errors), *waits]


def killed(stage: Stage, inbox: Inbox, count: int) -> list[str]:
    path, began, inbox.connections = new_exam(stage, count), time.monotonic(), 0
    stage.api.post(f"{path}/invitations").raise_for_status()
    wait_until(lambda: len(inbox.mail) >= count // 2, PATIENCE_SECONDS)
    stage.server.kill()
    stage.server.start()
    wait_until(lambda: all_settled(stage), PATIENCE_SECONDS)
    seconds = time.monotonic() - began
    return [*outcome(inbox.take(), inbox.connections, count, seconds), "", "", ""]


def main(count: str = "", examinees: str = "", *databases: str) -> None:
    invitations, sitting, rows = int(count or INVITATIONS), int(examinees or EXAMINEES), []
    for database in databases or DATABASES:
        with mail_server() as inbox:
            os.environ |= {f"CUTLINE_{name.upper()}": v for name, v in inbox.settings().items()}
            with staged(database) as stage:
                rows.append([database, "cohort", *under_load(stage, inbox, invitations, sitting)])
                rows.append([database, "kill -9", *killed(stage, inbox, invitations)])
    sent = ["Mails", "Seconds", "Connections", "Lost", "Repeats", "New ids"]
    print_table(
        f"One worker, with {sitting:,} examinees: their pages in milliseconds",
        ["Database", "Case", *sent, "Errors", "p50", "p99"],
        rows,
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
