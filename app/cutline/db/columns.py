"""Column types that behave the same on SQLite and PostgreSQL."""

import json
import secrets
import time
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import DateTime, Dialect, MetaData, Text, TypeDecorator

from cutline.errors import InvalidInput

metadata = MetaData(
    naming_convention={
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "pk": "pk_%(table_name)s",
    }
)


_DECODER = json.JSONDecoder()


def from_json(text: str) -> Any:
    """`json.loads` less its checks for padding, which cost more than reading a step's marks."""
    return _DECODER.raw_decode(text)[0]


def new_id() -> str:
    """An id that sorts by creation, so that lists page by it. It is no secret."""
    return f"{time.time_ns() // 1000:013x}{secrets.token_hex(6)}"


class Words(TypeDecorator[str]):
    """Text, less what only one of the two databases could hold."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        if value is not None and ("\0" in value or not (value.isascii() or _encodable(value))):
            raise InvalidInput("The text holds a NUL or a broken Unicode character.")
        return value


def _encodable(value: str) -> bool:
    try:
        value.encode()
    except UnicodeEncodeError:
        return False
    return True


class Moment(TypeDecorator[datetime]):
    """A time with a zone, stored as UTC."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        # Several times faster than `replace`, and every answer reads dozens.
        return value and datetime.combine(value, value.time(), UTC)
