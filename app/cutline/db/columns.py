"""Column types that behave the same on SQLite and PostgreSQL."""

import json
import secrets
import time
from datetime import UTC, datetime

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


def to_json(value: object) -> str:
    """What JSON columns store. Escaping would let in a broken character that no page can show."""
    text = json.dumps(value)
    if "\\ud" in text:
        check_unbroken(json.dumps(value, ensure_ascii=False))
    return text


def check_unbroken(text: str) -> None:
    try:
        text.encode()
    except UnicodeEncodeError:
        message = "The text holds a broken Unicode character, such as half of an emoji."
        raise InvalidInput(message) from None


def new_id() -> str:
    """An id that sorts by creation, so that lists page by it. It is no secret."""
    return f"{time.time_ns() // 1000:013x}{secrets.token_hex(6)}"


class SafeText(TypeDecorator[str]):
    """Text, less what only one of the two databases could hold."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        if value is not None:
            check_unbroken(value)
            if "\0" in value:
                raise InvalidInput("The text holds a NUL character.")
        return value


class UtcDateTime(TypeDecorator[datetime]):
    """A time with a zone, stored as UTC."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)
