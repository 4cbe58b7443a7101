"""Each form has one use. The first copy claims it, and later ones get the first one's reply."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, select

from cutline.db.statements import insert_new
from cutline.db.tables.forms import sent_forms
from cutline.services.access import kept_words
from cutline.services.access.sealing import Seal


@dataclass(frozen=True)
class Claim:
    reply: bytes | None  # None until the first copy has been handled, and empty after an erasure


def claim(conn: Connection, seal: Seal, until: datetime) -> bool:
    """True for only one of the copies, however many workers they reach at once."""
    first = insert_new(conn, sent_forms).values(id=seal.id, expires_at=until)
    return conn.scalar(first.returning(sent_forms.c.id)) is not None


def settle(conn: Connection, seal: Seal, reply: bytes) -> None:
    sealed = {"reply": seal.cipher.encrypt(reply), "words": kept_words.of(reply)}
    conn.execute(sent_forms.update().filter_by(id=seal.id).values(sealed))


def erase(conn: Connection, labels: Collection[str]) -> None:
    """Take out the pages and notices that have a label. Their forms stay used."""
    for test in kept_words.saying(sent_forms, labels):
        conn.execute(sent_forms.update().where(test).values(reply=b"", words=""))


def release(conn: Connection, seal: Seal) -> None:
    """A form that changed nothing can be sent again."""
    conn.execute(sent_forms.delete().filter_by(id=seal.id))


def keep(conn: Connection, seal: Seal, reply: bytes, until: datetime) -> None:
    claim(conn, seal, until)
    settle(conn, seal, reply)


def find(conn: Connection, seal: Seal, now: datetime) -> Claim | None:
    query = select(sent_forms.c.reply).filter_by(id=seal.id).where(sent_forms.c.expires_at > now)
    row = conn.execute(query).first()
    return Claim(row.reply and seal.cipher.decrypt(row.reply)) if row else None


def tidy(conn: Connection, now: datetime) -> None:
    conn.execute(sent_forms.delete().where(sent_forms.c.expires_at <= now))
