"""Send what the outbox holds. Each receiver has a task of its own, so a slow one delays no other,
and no transaction is open during a call."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from sqlalchemy import Connection

from cutline.db.database import Database
from cutline.db.statements import Row
from cutline.errors import Unavailable
from cutline.outbound.client import Refused
from cutline.outbound.guard import CallFailed
from cutline.outbound.lms import Lms
from cutline.outbound.mail.addresses import Undeliverable
from cutline.services.outbox import holding, leases
from cutline.services.outbox.kind import Carriers, Declined, Kind, Parcel
from cutline.services.outbox.leases import Failure
from cutline.services.outbox.letters import Post, no_post

TRY_SECONDS = 25  # within the lease

log = logging.getLogger(__name__)


@dataclass
class Drain:
    db: Database
    lms: Lms
    kinds: Sequence[Kind]
    now: Callable[[], datetime]
    post: Post = no_post
    _serving: dict[str, asyncio.Task[None]] = field(default_factory=dict)

    async def start_ready(self) -> None:
        """Start serving each receiver that has messages due, without waiting for them."""
        self._serving = {key: task for key, task in self._serving.items() if not task.done()}
        ready = await self.db.read(leases.ready_receivers, self.kinds, self.now())
        for receiver_id, kind in ready.items():
            if receiver_id not in self._serving:
                self._serving[receiver_id] = asyncio.create_task(self._serve(receiver_id, kind))
        # Last, so that a fault here holds up nothing that is queued already.
        for exam_id in await self.db.read(holding.freed_exams, self.now()):
            await self.db.write(holding.let_go, exam_id, self.now())
        for kind in self.kinds:
            await kind.catch_up(self.db, self.now())

    async def stop(self) -> None:
        for task in self._serving.values():
            task.cancel()
        await asyncio.gather(*self._serving.values(), return_exceptions=True)

    async def _serve(self, receiver_id: str, kind: Kind) -> None:
        try:
            while (batch := await self.db.write(_take, kind, receiver_id, self.now())) is not None:
                if batch and not await self._send(kind, receiver_id, batch):
                    return  # it seems to be down, so it gets one batch a round
        except Unavailable:
            pass  # logged where it was met; the lease runs out and the messages go again
        except Exception:
            log.exception("Sending the outbox failed")

    async def _send(self, kind: Kind, receiver_id: str, batch: list[Parcel]) -> bool:
        """Return whether the receiver took or answered any of them."""
        failures = await asyncio.gather(*(self._tried(parcel) for parcel in batch))
        tried = list(zip((parcel.message for parcel in batch), failures, strict=True))
        await self.db.write(_settle, kind, receiver_id, tried, self.now())
        return any(not failure or failure.final or failure.declined for failure in failures)

    async def _tried(self, parcel: Parcel) -> Failure | None:
        try:
            async with asyncio.timeout(TRY_SECONDS):
                await parcel.send(Carriers(self.db, self.lms, self.post))
        except Declined as reason:
            return Failure(reason.message, declined=True)
        except Refused as refusal:
            return Failure(refusal.message, refusal.final, refusal.wait)
        except Undeliverable as refusal:
            return Failure(refusal.message, final=True)
        except (CallFailed, Unavailable) as error:
            return Failure(error.message)
        except TimeoutError:
            return Failure(f"The receiver took more than {TRY_SECONDS} seconds.")
        except Exception:
            log.exception("Sending a message failed")
            return Failure("Something went wrong in Cutline. The server's log has the cause.")
        return None


def _take(conn: Connection, kind: Kind, receiver_id: str, now: datetime) -> list[Parcel] | None:
    """None if nothing is due. The list is empty if all that was due turned out to be needless."""
    due = leases.due(conn, kind, receiver_id, now)
    if not due:
        return None
    batch = kind.pack(conn, receiver_id, due, now)
    leases.lease(conn, [parcel.message for parcel in batch], now)
    return batch


def _settle(
    conn: Connection,
    kind: Kind,
    receiver_id: str,
    tried: list[tuple[Row, Failure | None]],
    now: datetime,
) -> None:
    if any(message.error and failure is None for message, failure in tried):
        leases.hasten(conn, receiver_id, now)
    for message, failure in tried:
        leases.settle(conn, message, failure, now)
    if any(failure and failure.final for _, failure in tried):
        kind.refused_for_good(conn, receiver_id, now)
