"""Take messages to send, and record how each try went.

One worker at a time holds a receiver's messages, for the length of a lease. If it dies the lease
runs out and they are sent again, so a receiver may see a message twice but never misses one.
"""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache

from sqlalchemy import Connection, FromClause, bindparam, exists, select

from cutline.db.statements import Query, Row, lock_name
from cutline.db.tables.outbox import outbox
from cutline.services.outbox.kind import Kind

LEASE = timedelta(seconds=30)
BATCH = 16
PAUSES = tuple(
    timedelta(seconds=seconds) for seconds in (2, 5, 10, 20, 40, 120, 300, 900, 1800, 3600, 10800)
)
PATIENCE = timedelta(days=7)
KEEP_ENDED = timedelta(days=30)
PER_TIDY = 500

_WAITING = outbox.c.status == "waiting"


@dataclass(frozen=True)
class Failure:
    message: str
    final: bool = False
    wait: timedelta = timedelta()  # what the receiver asked for
    declined: bool = False


@cache
def _ready(receivers: FromClause) -> Query:
    theirs = outbox.c.receiver_id == receivers.c.id
    return select(receivers.c.id).where(
        receivers.c.enabled,
        exists().where(theirs, _WAITING, outbox.c.due_at <= bindparam("now")),
        ~exists().where(theirs, outbox.c.lease_until > bindparam("now")),
    )


def ready_receivers(conn: Connection, kinds: Sequence[Kind], now: datetime) -> dict[str, Kind]:
    """The kind of each receiver that has messages due and is not being served."""
    return {
        receiver_id: kind
        for kind in kinds
        for receiver_id in conn.scalars(_ready(kind.receivers), {"now": now})
    }


def due(conn: Connection, kind: Kind, receiver_id: str, now: datetime) -> Sequence[Row]:
    """The receiver's next messages. Nobody else gets them before this transaction ends."""
    lock_name(conn, f"outbox {receiver_id}")
    if receiver_id not in ready_receivers(conn, [kind], now):
        return []
    query = select(outbox).where(outbox.c.receiver_id == receiver_id, _WAITING)
    query = query.where(outbox.c.due_at <= now).order_by(outbox.c.due_at)
    return conn.execute(query.limit(BATCH)).all()


def lease(conn: Connection, messages: Sequence[Row], now: datetime) -> None:
    if messages:
        taken = outbox.update().where(outbox.c.id.in_([message.id for message in messages]))
        conn.execute(taken.values(lease_until=now + LEASE, tries=outbox.c.tries + 1))


def settle(conn: Connection, message: Row, failure: Failure | None, now: datetime) -> None:
    """`message` is the row as `due` gave it."""
    tries = message.tries + 1
    columns = {"lease_until": None, "tried_at": now, "error": failure and failure.message}
    if failure is None:
        columns["status"] = "delivered"
    elif failure.declined:
        columns["status"] = "declined"
    elif failure.final or (tries > len(PAUSES) and now > message.created_at + PATIENCE):
        columns["status"] = "failed"
    else:
        # The spread keeps a receiver that has just come back from getting everything at once.
        pause = PAUSES[min(tries, len(PAUSES)) - 1] * random.uniform(0.8, 1)
        columns["due_at"] = now + max(pause, min(failure.wait, PAUSES[-1]))
    # A worker that outlived its lease finds the count moved on, and changes nothing.
    conn.execute(outbox.update().filter_by(id=message.id, tries=tries).values(columns))


def hasten(conn: Connection, receiver_id: str, now: datetime) -> None:
    """The receiver is back, or its settings have changed: nothing need wait out its pause."""
    paused = outbox.update().where(outbox.c.receiver_id == receiver_id, _WAITING)
    conn.execute(paused.where(outbox.c.due_at > now).values(due_at=now))


def tidy(conn: Connection, kinds: Sequence[Kind], now: datetime) -> None:
    """Delete old messages that need nobody."""
    for kind in kinds:
        ended = select(outbox.c.id).filter_by(kind=kind.name, status=kind.tidied_when)
        old = ended.where(outbox.c.due_at < now - KEEP_ENDED).limit(PER_TIDY)
        conn.execute(outbox.delete().where(outbox.c.id.in_(old)))
