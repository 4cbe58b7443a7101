"""The parts of SQLAlchemy that are not public. Only this module uses them; its version is capped.

Services are plain functions that run on the event loop, in SQLAlchemy's greenlets.
"""

from typing import NoReturn

from sqlalchemy import Connection
from sqlalchemy.engine.interfaces import DBAPICursor
from sqlalchemy.util.concurrency import await_, greenlet_spawn, in_greenlet  # noqa: TID251

__all__ = ["await_", "greenlet_spawn", "in_greenlet", "raise_as_executed"]


def raise_as_executed(
    conn: Connection, error: BaseException, sql: str, cursor: DBAPICursor
) -> NoReturn:
    """Treat a driver's error as `conn.execute` would: wrap it, and drop lost connections."""
    conn._handle_dbapi_exception(error, sql, None, cursor, None)
