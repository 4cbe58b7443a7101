"""Passwords, and the one-time links through which they are set. There is no default one."""

from datetime import datetime
from functools import cache
from typing import Annotated

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError
from pydantic import StringConstraints
from sqlalchemy import Connection

from cutline.db.tables.access import users as user_table
from cutline.errors import Conflict
from cutline.services.access import audit, links, logins, users
from cutline.services.access.audit import Stamp
from cutline.services.access.tokens import new_token
from cutline.services.access.users import NewUser, User

FIRST_ADMINISTRATOR = "first administrator"
NEW_PASSWORD = "new password"
SHORTEST = 12

Password = Annotated[str, StringConstraints(min_length=SHORTEST, max_length=200)]

_hasher = PasswordHasher()


def hash_password(password: str) -> str:
    """Slow on purpose, as `matches` is: call them outside transactions and the event loop."""
    return _hasher.hash(password)


def matches(password_hash: str | None, password: str) -> bool:
    try:
        # An unknown address takes as long as a known one, so timing does not tell them apart.
        return _hasher.verify(password_hash or _decoy(), password.encode(errors="replace"))
    except VerificationError:
        return False


@cache
def _decoy() -> str:
    return hash_password(new_token())


def setup_link(conn: Connection, now: datetime) -> str | None:
    """The path at which the first administrator is created, while there is none."""
    if users.has_administrator(conn):
        return None
    # A subject of its own keeps one server's start from undoing the link that another printed.
    return f"/console/setup/{links.issue(conn, FIRST_ADMINISTRATOR, new_token(), now)}"


def check_setup_link(conn: Connection, token: str, now: datetime) -> None:
    links.subject_of(conn, FIRST_ADMINISTRATOR, token, now)
    if users.has_administrator(conn):
        raise Conflict("Cutline has an administrator already. Sign in at /console.")


def create_first_administrator(
    conn: Connection, token: str, new: NewUser, password_hash: str, now: datetime
) -> User:
    check_setup_link(conn, token, now)
    links.redeem(conn, FIRST_ADMINISTRATOR, token, now)
    return users.create(conn, new, password_hash, Stamp(new.email, now))


def password_link(conn: Connection, user_id: str, stamp: Stamp) -> str:
    user = users.get(conn, user_id).user
    audit.record(conn, stamp, "user.password_link_made", user.id, user.email)
    return f"/console/password/{links.issue(conn, NEW_PASSWORD, user.id, stamp.now)}"


def invite(conn: Connection, new: NewUser, stamp: Stamp) -> tuple[User, str]:
    user = users.create(conn, new, None, stamp)
    return user, password_link(conn, user.id, stamp)


def owner_of_link(conn: Connection, token: str, now: datetime) -> User:
    account = users.get(conn, links.subject_of(conn, NEW_PASSWORD, token, now))
    if account.disabled:
        raise Conflict("This account is disabled. Ask an administrator to enable it.")
    return account.user


def set_by_link(conn: Connection, token: str, password_hash: str, now: datetime) -> User:
    user = owner_of_link(conn, token, now)
    links.redeem(conn, NEW_PASSWORD, token, now)
    set_password(conn, user, password_hash, now)
    return user


def set_password(conn: Connection, user: User, password_hash: str, now: datetime) -> None:
    """Whoever knew the old one is signed out."""
    conn.execute(user_table.update().filter_by(id=user.id).values(password_hash=password_hash))
    logins.end_all(conn, user.id)
    audit.record(conn, Stamp(user.email, now), "user.password_set", user.id)
