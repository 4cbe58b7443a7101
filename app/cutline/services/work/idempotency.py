"""The replies to calls that named an Idempotency-Key, kept so that a retry creates nothing."""

import base64
import hmac
from dataclasses import dataclass
from datetime import datetime, timedelta

from cryptography.fernet import Fernet
from sqlalchemy import Connection, select

from cutline.db.statements import insert_new
from cutline.db.tables.work import idempotent_calls as calls
from cutline.errors import Conflict, InvalidInput
from cutline.services.work.jobs import KEPT_FOR

# A call with no reply after this long died with its server.
LONGEST_CALL = timedelta(minutes=10)


@dataclass(frozen=True)
class Call:
    api_key: str
    idempotency_key: str

    @property
    def id(self) -> str:
        return self._derived("id").hex()

    @property
    def cipher(self) -> Fernet:
        """Replies hold names and secrets. Only the caller, who has both keys, can read them."""
        return Fernet(base64.urlsafe_b64encode(self._derived("cipher")))

    def _derived(self, use: str) -> bytes:
        return hmac.digest(
            self.api_key.encode(), f"{use} {self.idempotency_key}".encode(), "sha256"
        )


@dataclass(frozen=True)
class Reply:
    status: int
    body: bytes


def reserve(conn: Connection, call: Call, fingerprint: str, now: datetime) -> Reply | None:
    """The first call's reply, or None if this is the first call."""
    died = calls.c.status.is_(None), calls.c.created_at < now - LONGEST_CALL
    conn.execute(calls.delete().where(calls.c.id == call.id, *died))
    first = insert_new(conn, calls).values(id=call.id, fingerprint=fingerprint, created_at=now)
    if conn.scalar(first.returning(calls.c.id)):
        return None
    row = conn.execute(select(calls).filter_by(id=call.id)).first()
    if row and row.fingerprint != fingerprint:
        message = "This Idempotency-Key was used for a different request."
        raise InvalidInput(message, code="idempotency_key_reused")
    if row is None or row.status is None:
        message = "The first request with this Idempotency-Key is still running. Try again soon."
        raise Conflict(message, code="request_in_progress")
    return Reply(row.status, call.cipher.decrypt(row.reply))


def settle(conn: Connection, call: Call, reply: Reply | None) -> None:
    """Keep the reply, or with None free the key for another try."""
    if reply is None:
        conn.execute(calls.delete().filter_by(id=call.id))
    else:
        sealed = {"status": reply.status, "reply": call.cipher.encrypt(reply.body)}
        conn.execute(calls.update().filter_by(id=call.id).values(sealed))


def tidy(conn: Connection, now: datetime) -> None:
    conn.execute(calls.delete().where(calls.c.created_at < now - KEPT_FOR))
