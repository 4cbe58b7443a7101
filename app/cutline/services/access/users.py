"""Staff accounts."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import StringConstraints
from sqlalchemy import Connection

from cutline.db.columns import new_id
from cutline.db.statements import insert_new
from cutline.db.tables.access import users
from cutline.errors import Conflict
from cutline.services.access import audit
from cutline.services.access.audit import Stamp
from cutline.services.values import Name, Value

Role = Literal["administrator", "author", "viewer"]
Email = Annotated[
    str,
    StringConstraints(
        strip_whitespace=True, to_lower=True, max_length=254, pattern=r"^[^@\s]+@[^@\s]+$"
    ),
]


class NewUser(Value):
    email: Email
    name: Name
    role: Role


@dataclass(frozen=True)
class User:
    id: str
    email: str
    name: str
    role: Role


def create(conn: Connection, new: NewUser, password_hash: str | None, stamp: Stamp) -> User:
    user = User(new_id(), new.email, new.name, new.role)
    row = {**vars(user), "password_hash": password_hash, "created_at": stamp.now}
    if conn.scalar(insert_new(conn, users).values(row).returning(users.c.id)) is None:
        raise Conflict(f"{new.email} has an account already.", code="email_taken")
    audit.record(conn, stamp, "user.created", user.id, f"{new.email}, {new.role}")
    return user
