"""Run the web workers, with the job processes beside them."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from logging.config import dictConfig
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from tempfile import TemporaryDirectory

import uvicorn

from cutline.clock import utc_now
from cutline.db.database import connect
from cutline.interpreter import tune_interpreter
from cutline.settings import Settings
from cutline.web.logs import log_config

# Longer than a proxy's usual 60 s, so that the proxy never reuses a connection as it closes.
KEEP_ALIVE_SECONDS = 75
SHUTDOWN_SECONDS = 20
JOB_NICENESS = 10


def serve(settings: Settings, host: str, port: int, workers: int, factory: str) -> None:
    """`factory` names the function that makes the app, which each worker imports for itself."""
    # uvicorn finishes its requests and then raises the signal again: leave in good order.
    signal.signal(signal.SIGTERM, _exit)
    with _job_processes(settings), TemporaryDirectory(prefix="cutline-metrics-") as metrics:
        if workers > 1:
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = metrics
        uvicorn.run(
            factory,
            factory=True,
            host=host,
            port=port,
            workers=workers,
            timeout_keep_alive=KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=SHUTDOWN_SECONDS,
            forwarded_allow_ips=settings.trusted_proxies,
            log_config=log_config(settings.log_level),
            # Its lines would hold the secret in each attempt's address.
            access_log=False,
            server_header=False,
            ws="none",
        )


@contextmanager
def _job_processes(settings: Settings) -> Iterator[None]:
    def spawn() -> BaseProcess:
        process = multiprocessing.get_context("spawn").Process(
            target=_run_jobs, args=(settings,), daemon=True
        )
        process.start()
        return process

    def replace_dead() -> None:
        while not stopping.wait(1):
            processes[:] = [each if each.is_alive() else spawn() for each in processes]

    processes = [spawn() for _ in range(settings.job_processes)]
    stopping = threading.Event()
    threading.Thread(target=replace_dead, daemon=True).start()
    try:
        yield
    finally:
        stopping.set()  # daemon processes end with this one


def _exit(_signal: int, _frame: object) -> None:
    sys.exit(0)


def _run_jobs(settings: Settings) -> None:
    dictConfig(log_config(settings.log_level))
    signal.signal(signal.SIGTERM, _exit)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform != "win32":
        os.nice(JOB_NICENESS)
    tune_interpreter()

    from cutline.services.work.worker import work

    parent = multiprocessing.parent_process()
    assert parent is not None
    with connect(settings.database_url) as db:
        # Watching the parent leaves no orphan behind, even after `kill -9`.
        work(db, utc_now, stopped=lambda seconds: bool(wait([parent.sentinel], seconds)))
