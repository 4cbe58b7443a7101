"""What each worker does in the background. Any number of workers may do it at once."""

import asyncio
import logging
from collections.abc import Awaitable, Callable

from cutline.errors import Unavailable
from cutline.services.access import logins
from cutline.services.attempts import expiry
from cutline.services.corrections import marking_changes
from cutline.services.exam_admin import unstarted
from cutline.services.lti import logins as lti_logins
from cutline.services.monitoring.screening import screenings
from cutline.services.monitoring.watch import watching
from cutline.services.outbox import leases
from cutline.services.outbox.draining import Drain
from cutline.services.results import releases
from cutline.services.work import idempotency, jobs, uploads
from cutline.services.worker.message_kinds import KINDS
from cutline.web.context import Runtime
from cutline.web.runtime.look import REFRESH_SECONDS

SWEEP_SECONDS = 5
OUTBOX_SECONDS = 0.5
OUTBOX_TIDY_SECONDS = 60
RELEASE_SECONDS = 1
RELEASE_PAUSE_SECONDS = 0.05
WATCH_SECONDS = 600
SCREENING_SECONDS = 120
UNSTARTED_SECONDS = 3600
MARKS_SECONDS = 60
MARKS_PAUSE_SECONDS = 0.25

log = logging.getLogger(__name__)


async def sweep(context: Runtime) -> None:
    for attempt_id in await context.db.read(expiry.lapsed_ids, context.now()):
        await context.db.write(expiry.close_if_lapsed, attempt_id, context.now())
    for tidy in (jobs.tidy, uploads.tidy, idempotency.tidy, logins.tidy, lti_logins.tidy):
        await context.db.write(tidy, context.now())


async def check_marks(context: Runtime) -> None:
    """After an upgrade. The pause leaves most of the time to answers."""
    while await context.db.read(marking_changes.unchecked):
        await context.db.write(marking_changes.check_some)
        await asyncio.sleep(MARKS_PAUSE_SECONDS)


async def announce_releases(context: Runtime) -> None:
    while freed := await context.db.read(releases.freed, context.now()):
        await context.db.write(releases.announce, freed, context.now())
        await asyncio.sleep(RELEASE_PAUSE_SECONDS)


async def watch_banks(context: Runtime) -> None:
    for bank_id in await context.db.read(watching.due, context.now()):
        await context.db.write(watching.watch_soon, bank_id, context.now())


async def screen_closed_exams(context: Runtime) -> None:
    for exam_id in await context.db.read(screenings.due, context.now()):
        await context.db.write(screenings.screen_soon, exam_id, context.now())


async def clear_unstarted(context: Runtime) -> None:
    while places := await context.db.read(unstarted.due, context.now()):
        await context.db.write(unstarted.clear, places)


async def repeat(
    chore: Callable[[Runtime], Awaitable[None]], context: Runtime, seconds: float
) -> None:
    while True:
        try:
            await chore(context)
        except Unavailable:
            pass  # logged where it was met; the next round tries again
        except Exception:
            log.exception("Background work failed")
        await asyncio.sleep(seconds)


async def send_outbox(context: Runtime) -> None:
    drain = Drain(context.db, context.lms, KINDS, context.now, context.post.send)
    try:
        await repeat(lambda _: drain.start_ready(), context, OUTBOX_SECONDS)
    finally:
        await drain.stop()
        context.post.close()
        await context.outbound.close()


async def tidy_outbox(context: Runtime) -> None:
    await context.db.write(leases.tidy, KINDS, context.now())


def start(context: Runtime) -> list[asyncio.Task[None]]:
    chores = (
        repeat(lambda _: context.kept_look.refresh(context.db), context, REFRESH_SECONDS),
        repeat(sweep, context, SWEEP_SECONDS),
        repeat(tidy_outbox, context, OUTBOX_TIDY_SECONDS),
        repeat(check_marks, context, MARKS_SECONDS),
        repeat(announce_releases, context, RELEASE_SECONDS),
        repeat(watch_banks, context, WATCH_SECONDS),
        repeat(screen_closed_exams, context, SCREENING_SECONDS),
        repeat(clear_unstarted, context, UNSTARTED_SECONDS),
        send_outbox(context),
    )
    return [asyncio.create_task(chore) for chore in chores]
