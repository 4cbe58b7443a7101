"""The loop that takes jobs from the queue, one at a time."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime

from cutline.db.database import BlockingDatabase
from cutline.errors import CutlineError, Unavailable
from cutline.services.work import jobs
from cutline.services.work.handlers import HANDLERS
from cutline.services.work.run import Run

POLL_SECONDS = 0.05
RENEW_SECONDS = 1.0
OUTAGE_SECONDS = 2.0

log = logging.getLogger(__name__)
_REQUESTS = {request.__name__: request for request in HANDLERS}


def work(
    db: BlockingDatabase, clock: Callable[[], datetime], stopped: Callable[[float], bool]
) -> None:
    """Run jobs until `stopped`, which may wait for up to the seconds that it is given."""
    pause = 0.0
    while not stopped(pause):
        try:
            # Looking first keeps an idle worker off SQLite's write lock.
            job = db.write(jobs.claim, clock()) if db.read(jobs.any_queued) else None
            if job:
                _carry_out(Run(db, job.actor, clock), job)
            pause = 0.0 if job else POLL_SECONDS
        except Unavailable:
            pause = OUTAGE_SECONDS


def _carry_out(run: Run, job: jobs.Job) -> None:
    try:
        request = job.asked(_REQUESTS[job.kind])
        with _leased(run, job.id):
            result = HANDLERS[type(request)](run, request).model_dump_json()
    except CutlineError as error:
        run.db.write(jobs.fail, job.id, error)
    except SystemExit:
        run.db.write(jobs.fail, job.id, jobs.LOST)
        raise
    except Exception:
        log.exception("Job %s (%s) failed", job.id, job.kind)
        fault = CutlineError(f"Cutline failed at this work. The server's log has job {job.id}.")
        run.db.write(jobs.fail, job.id, fault)
    else:
        run.db.write(jobs.succeed, job.id, result)


@contextmanager
def _leased(run: Run, job_id: str) -> Iterator[None]:
    """If this process dies the lease runs out, and the job is reported as failed."""
    ended = threading.Event()

    def renew() -> None:
        while not ended.wait(RENEW_SECONDS):
            with suppress(Unavailable):
                run.db.write(jobs.renew, job_id, run.progress, run.clock())

    thread = threading.Thread(target=renew, daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()
