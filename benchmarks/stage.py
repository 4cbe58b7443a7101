"""A real server on a throwaway, durable database, with a published exam."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import httpx
import numpy as np

from tests.support.databases import running_postgres
from tests.support.exams import adaptive_exam
from tests.support.processes import FreshServer, Server, new_key, running_servers

DATABASES = ("sqlite", "postgresql")


@dataclass(frozen=True)
class Stage:
    server: Server
    database_url: str
    key: str
    api: httpx.Client
    exam: dict[str, Any]

    def peak_megabytes(self) -> float:
        """Of the largest web worker. Job processes are told apart by their low priority."""
        parent = self.server.process.pid
        children = map(int, Path(f"/proc/{parent}/task/{parent}/children").read_text().split())
        usual = os.getpriority(os.PRIO_PROCESS, parent)
        workers = [parent, *(c for c in children if os.getpriority(os.PRIO_PROCESS, c) == usual)]
        statuses = (Path(f"/proc/{worker}/status").read_text() for worker in workers)
        return max(int(status.partition("VmHWM:")[2].split()[0]) for status in statuses) / 1024


def calibrated_bank(count: int) -> str:
    """Four-option 3PL items."""
    chance = np.random.default_rng(count)
    rows = (
        f"Q{n},Which of these is the answer to question {n}?,first,second,third,fourth,"
        f"{'ABCD'[n % 4]},topic {n % 5},{chance.lognormal(0.2, 0.3):.3f},{chance.normal():.3f},0.2"
        for n in range(count)
    )
    return "\n".join(("item,question,A,B,C,D,answer,topic,irt_a,irt_b,irt_c", *rows))


def option_chosen(item_number: int, right: bool) -> int:
    return (item_number + (not right)) % 4 + 1


@contextmanager
def staged(database: str, *options: str) -> Iterator[Stage]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        url = f"sqlite:///{folder}/bench.db"
        if database == "postgresql":
            postgres = stack.enter_context(running_postgres(durable=True))
            url = postgres.url(postgres.new_database())
        server = FreshServer(url, folder / "log", *options)
        stack.enter_context(running_servers(server))
        key = new_key(url)
        api = stack.enter_context(server.api(key))
        exam = adaptive_exam(api, calibrated_bank(600), design={"ability": {"cuts": [0.0]}})
        yield Stage(server, url, key, api, exam)


@contextmanager
def staged_on_one_core(database: str) -> Iterator[Stage]:
    """The server has the first core. PostgreSQL and the load generator share the others."""
    cores = sorted(os.sched_getaffinity(0))
    os.sched_setaffinity(0, cores[1:] or cores)
    try:
        with staged(database) as stage:
            for thread in Path(f"/proc/{stage.server.process.pid}/task").iterdir():
                os.sched_setaffinity(int(thread.name), cores[:1])
            yield stage
    finally:
        os.sched_setaffinity(0, cores)
