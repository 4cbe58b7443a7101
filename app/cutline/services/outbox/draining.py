"""Send what the outbox holds. Each receiver has a task of its own, so a slow one delays no other,
and no transaction is open during a call."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial

from sqlalchemy import Connection

from cutline.db.database import Database
from cutline.db.statements import Row
from cutline.errors import Unavailable
from cutline.outbound import webhooks as calls
from cutline.outbound.client import Refused
from cutline.outbound.guard import CallFailed
from cutline.outbound.lms import Lms
from cutline.services.lti import grade_return
from cutline.services.outbox import leases, webhooks
from cutline.services.outbox.leases import Failure

TRY_SECONDS = 25  # within the lease

log = logging.getLogger(__name__)

Send = Callable[[], Awaitable[None]]


@dataclass
class Drain:
    db: Database
    lms: Lms
    now: Callable[[], datetime]
    _serving: dict[str, asyncio.Task[None]] = field(default_factory=dict)

    async def start_ready(self) -> None:
        """Start serving each receiver that has messages due, and return at once."""
        self._serving = {key: task for key, task in self._serving.items() if not task.done()}
        for receiver_id, kind in (await self.db.read(leases.ready_receivers, self.now())).items():
            if receiver_id not in self._serving:
                self._serving[receiver_id] = asyncio.create_task(self._serve(receiver_id, kind))

    async def stop(self) -> None:
        for task in self._serving.values():
            task.cancel()
        await asyncio.gather(*self._serving.values(), return_exceptions=True)

    async def _serve(self, receiver_id: str, kind: str) -> None:
        take = self._take_grades if kind == "grade" else self._take_webhooks
        try:
            while batch := await take(receiver_id):
                failures = await asyncio.gather(*(_tried(send) for _, send in batch))
                tried = list(zip((message for message, _ in batch), failures, strict=True))
                await self.db.write(_settle, receiver_id, tried, self.now())
                if all(failure and not failure.final for failure in failures):
                    return  # it seems to be down, so it gets one batch a round
        except Unavailable:
            pass  # logged where it was met; the lease runs out and the messages go again
        except Exception:
            log.exception("Sending the outbox failed")

    async def _take_webhooks(self, webhook_id: str) -> list[tuple[Row, Send]]:
        now = self.now()
        messages, url, secrets = await self.db.write(_lease_webhooks, webhook_id, now)
        post = partial(calls.post, self.lms.client, url, secrets)
        return [(each, partial(post, each.id, each.payload, now)) for each in messages]

    async def _take_grades(self, platform_id: str) -> list[tuple[Row, Send]]:
        send = partial(grade_return.send, self.db, self.lms)
        grades = await self.db.write(grade_return.lease, platform_id, self.now())
        return [(each.message, partial(send, each, self.now())) for each in grades]


def _lease_webhooks(
    conn: Connection, webhook_id: str, now: datetime
) -> tuple[Sequence[Row], str, list[str]]:
    messages = leases.due(conn, webhook_id, now)
    leases.lease(conn, messages, now)
    return (messages, *webhooks.destination(conn, webhook_id, now)) if messages else ([], "", [])


async def _tried(send: Send) -> Failure | None:
    try:
        async with asyncio.timeout(TRY_SECONDS):
            await send()
    except Refused as refusal:
        return Failure(refusal.message, refusal.final, refusal.wait)
    except (CallFailed, Unavailable) as error:
        return Failure(error.message)
    except TimeoutError:
        return Failure(f"The receiver took more than {TRY_SECONDS} seconds.")
    except Exception:
        log.exception("Sending a message failed")
        return Failure("Something went wrong in Cutline. The server's log has the cause.")
    return None


def _settle(
    conn: Connection, receiver_id: str, tried: list[tuple[Row, Failure | None]], now: datetime
) -> None:
    if any(message.error and failure is None for message, failure in tried):
        leases.hasten(conn, receiver_id, now)
    for message, failure in tried:
        leases.settle(conn, message, failure, now)
    if any(message.kind == "webhook" and failure and failure.final for message, failure in tried):
        webhooks.turn_off(conn, receiver_id, now)
