"""What a call made, kept so that sending it again makes nothing more.

A call's row is stored in the transaction that makes its change or queues its job. So a crash
leaves both or neither, and no key is ever left waiting for a server that has died.
"""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import Connection, select

from cutline.db.statements import insert_new
from cutline.db.tables.work import idempotent_calls as calls
from cutline.errors import InvalidInput
from cutline.services.access import kept_words
from cutline.services.access.audit import Stamp
from cutline.services.access.sealing import Seal
from cutline.services.work import jobs
from cutline.services.work.jobs import KEPT_FOR, JobRequest

# After this, a request with no key is a new one, even if its twin was never answered.
RESENT_WITHIN = timedelta(hours=1)


@dataclass(frozen=True)
class Call:
    """One with no Idempotency-Key is known by its content, and only until it has been answered."""

    api_key: str
    idempotency_key: str | None
    fingerprint: str

    @property
    def seal(self) -> Seal:
        # No header holds a line break, so no key is taken for a fingerprint.
        return Seal(self.api_key, self.idempotency_key or f"\n{self.fingerprint}")


@dataclass(frozen=True)
class Reply:
    status: int
    body: bytes


# In place of a reply that named someone who has been erased.
ERASED = Reply(410, b"")


@dataclass(frozen=True)
class Earlier:
    job_id: str | None
    reply: Reply | None  # None while its job runs
    attended_at: datetime


def earlier(conn: Connection, call: Call) -> Earlier | None:
    row = conn.execute(select(calls).filter_by(id=call.seal.id)).first()
    if row is None:
        return None
    if row.status == ERASED.status:
        return Earlier(None, ERASED, row.attended_at or row.created_at)
    if row.fingerprint != call.fingerprint:
        message = "This Idempotency-Key was used for a different request."
        raise InvalidInput(message, code="idempotency_key_reused")
    reply = Reply(row.status, call.seal.cipher.decrypt(row.reply)) if row.status else None
    return Earlier(row.job_id, reply, row.attended_at or row.created_at)


def start_job(conn: Connection, call: Call, request: JobRequest, stamp: Stamp) -> str | None:
    """The new job's id, or None if a twin of the call has got there first."""
    if not _add(conn, call, stamp.now):
        return None
    job_id = jobs.submit(conn, request, stamp)
    conn.execute(calls.update().filter_by(id=call.seal.id).values(job_id=job_id))
    return job_id


def add_reply(conn: Connection, call: Call, reply: Reply, now: datetime) -> bool:
    """For a call with no job. False if a twin has got there first."""
    if added := _add(conn, call, now):
        keep_reply(conn, call, reply)
    return added


def keep_reply(conn: Connection, call: Call, reply: Reply) -> None:
    sealed = {"status": reply.status, "reply": call.seal.cipher.encrypt(reply.body)}
    kept = calls.update().filter_by(id=call.seal.id)
    kept = kept.where(calls.c.status.is_distinct_from(ERASED.status))
    conn.execute(kept.values(**sealed, words=kept_words.of(reply.body)))


def erase(conn: Connection, labels: Collection[str]) -> None:
    """Take out the replies that have a label. Their keys stay used."""
    gone = {"status": ERASED.status, "reply": None, "words": None, "fingerprint": ""}
    for test in kept_words.saying(calls, labels):
        conn.execute(calls.update().where(test).values(gone))


def attend(conn: Connection, call: Call, now: datetime) -> None:
    conn.execute(calls.update().filter_by(id=call.seal.id).values(attended_at=now))


def forget(conn: Connection, call: Call) -> None:
    conn.execute(calls.delete().filter_by(id=call.seal.id))


def tidy(conn: Connection, now: datetime) -> None:
    conn.execute(calls.delete().where(calls.c.created_at < now - KEPT_FOR))


def _add(conn: Connection, call: Call, now: datetime) -> bool:
    row = {"id": call.seal.id, "fingerprint": call.fingerprint, "created_at": now}
    return conn.scalar(insert_new(conn, calls).values(row).returning(calls.c.id)) is not None
