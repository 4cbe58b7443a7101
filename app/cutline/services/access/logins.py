"""Staff logins: one row for each signed-in browser, so that any can be revoked."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import Connection, select

from cutline.db.columns import new_id
from cutline.db.statements import Row
from cutline.db.tables.access import logins, users
from cutline.services.access.tokens import new_token, token_hash
from cutline.services.access.users import User

LIFETIME = timedelta(hours=12)


@dataclass(frozen=True)
class Login:
    id: str
    csrf_token: str
    user: User


def begin(conn: Connection, user_id: str, browser: str, now: datetime) -> str:
    """Return the secret for the browser's cookie."""
    token = new_token()
    conn.execute(
        logins.insert().values(
            id=new_id(),
            token_hash=token_hash(token),
            user_id=user_id,
            csrf_token=new_token(),
            browser=browser[:200],
            created_at=now,
            expires_at=now + LIFETIME,
        )
    )
    return token


def find(conn: Connection, token: str, now: datetime) -> Login | None:
    query = (
        select(*logins.c["id", "csrf_token"], *users.c["id", "email", "name", "role"])
        .join_from(logins, users)
        .where(logins.c.token_hash == token_hash(token))
        .where(logins.c.expires_at > now, users.c.disabled_at.is_(None))
    )
    row = conn.execute(query).first()
    return Login(row[0], row[1], User(*row[2:])) if row else None


def of_user(conn: Connection, user_id: str, now: datetime) -> Sequence[Row]:
    query = select(*logins.c["id", "browser", "created_at"]).filter_by(user_id=user_id)
    return conn.execute(query.where(logins.c.expires_at > now).order_by(logins.c.id.desc())).all()


def end(conn: Connection, user_id: str, login_id: str) -> None:
    conn.execute(logins.delete().filter_by(user_id=user_id, id=login_id))


def end_all(conn: Connection, user_id: str) -> None:
    conn.execute(logins.delete().filter_by(user_id=user_id))


def tidy(conn: Connection, now: datetime) -> None:
    conn.execute(logins.delete().where(logins.c.expires_at < now))
