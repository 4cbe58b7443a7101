"""Links that work once: to create the first administrator, set a password or register an LMS."""

from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, Connection, and_, select

from cutline.db.tables.access import one_time_links as links
from cutline.errors import NotFound
from cutline.services.access.audit import Stamp
from cutline.services.access.tokens import new_token, token_hash

LIFETIME = timedelta(days=1)
NEW_PASSWORD = "new password"


def issue(conn: Connection, purpose: str, subject: str, stamp: Stamp) -> str:
    """Return the link's secret. Earlier links for the same purpose and subject stop working."""
    withdraw(conn, purpose, subject)
    return add(conn, purpose, subject, stamp.actor, stamp.now + LIFETIME)


def add(conn: Connection, purpose: str, subject: str, made_by: str, expires_at: datetime) -> str:
    """One more link, beside any that are out already."""
    token = new_token()
    link = {"purpose": purpose, "subject": subject, "expires_at": expires_at, "made_by": made_by}
    conn.execute(links.insert().values(token_hash=token_hash(token), **link))
    return token


def twin(conn: Connection, hashed: str, now: datetime) -> str | None:
    """A new secret for a link that still works, which ends when that one does."""
    query = select(*links.c["purpose", "subject", "made_by", "expires_at"])
    row = conn.execute(query.filter_by(token_hash=hashed).where(links.c.expires_at > now)).first()
    return add(conn, *row) if row else None


def withdraw(conn: Connection, purpose: str, subject: str) -> None:
    conn.execute(links.delete().filter_by(purpose=purpose, subject=subject))


def withdraw_made_by(conn: Connection, actor: str) -> None:
    """Whoever loses their access must not keep a way back in."""
    conn.execute(links.delete().filter_by(made_by=actor))


def subject_of(conn: Connection, purpose: str, token: str, now: datetime) -> str:
    """Look without using the link up, since mail scanners open links too."""
    return _found(conn.scalar(select(links.c.subject).where(_valid(purpose, token, now))))


def redeem(conn: Connection, purpose: str, token: str, now: datetime) -> str:
    used = links.delete().where(_valid(purpose, token, now))
    return _found(conn.scalar(used.returning(links.c.subject)))


def _valid(purpose: str, token: str, now: datetime) -> ColumnElement[bool]:
    return and_(
        links.c.token_hash == token_hash(token),
        links.c.purpose == purpose,
        links.c.expires_at > now,
    )


def _found(subject: str | None) -> str:
    if subject is None:
        raise NotFound("This link has been used, has expired or was withdrawn. Ask for a new one.")
    return subject
