"""Run the web workers, with the job processes beside them."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from logging.config import dictConfig
from multiprocessing.process import BaseProcess
from tempfile import TemporaryDirectory

import uvicorn

from cutline.clock import utc_now
from cutline.db.database import connect
from cutline.db.patience import FOR_JOBS
from cutline.interpreter import tune_interpreter
from cutline.services.exams import versions
from cutline.services.work.jobs import Priority
from cutline.services.worker.worker import work
from cutline.settings import Settings
from cutline.web.runtime.logs import log_config

# Longer than a proxy's usual 60 s, so that the proxy never reuses a connection as it closes.
KEEP_ALIVE_SECONDS = 75
SHUTDOWN_SECONDS = 20
JOB_NICENESS = 10


def serve(settings: Settings, host: str, port: int, workers: int, factory: str) -> None:
    """`factory` names the function that makes the app, which each worker imports for itself."""
    # uvicorn finishes its requests and then raises the signal again: leave in good order.
    signal.signal(signal.SIGTERM, _exit)
    with _job_processes(settings), ExitStack() as cleanup:
        if workers > 1:
            metrics = cleanup.enter_context(TemporaryDirectory(prefix="cutline-metrics-"))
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
    def spawn(urgent_only: bool) -> BaseProcess:
        # A fork shares what is imported, and saves seconds. It is safe only before any thread.
        forks = sys.platform == "linux" and threading.active_count() == 1
        context = (
            multiprocessing.get_context("fork") if forks else multiprocessing.get_context("spawn")
        )
        process = context.Process(target=_run_jobs, args=(settings, urgent_only), daemon=True)
        process.start()
        return process

    def replace_dead() -> None:
        while not stopping.wait(1):
            for number, process in enumerate(processes):
                if not process.is_alive():
                    processes[number] = spawn(urgent_only=number == 0)

    # One more than was asked for, so that a key correction never waits for a simulation.
    processes = [spawn(urgent_only=number == 0) for number in range(settings.job_processes + 1)]
    stopping = threading.Event()
    threading.Thread(target=replace_dead, daemon=True).start()
    try:
        yield
    finally:
        stopping.set()  # daemon processes end with this one


def stop_with_parent() -> None:
    """If the process that started this one dies, even by `kill -9`, stop as if told to."""
    if (parent := multiprocessing.parent_process()) is None:
        return

    def watch() -> None:
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=watch, daemon=True).start()


def _exit(_signal: int, _frame: object) -> None:
    sys.exit(0)


def _run_jobs(settings: Settings, urgent_only: bool) -> None:
    dictConfig(log_config(settings.log_level))
    signal.signal(signal.SIGTERM, _exit)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform != "win32":
        os.nice(JOB_NICENESS)
    tune_interpreter()
    stop_with_parent()
    versions.limit_cache(settings.version_cache_mb)
    lowest = Priority.URGENT if urgent_only else Priority.IDLE
    with connect(settings.database_url, FOR_JOBS) as db:
        work(db, utc_now, stopped=threading.Event().wait, lowest=lowest)
