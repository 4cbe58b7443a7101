"""PostgreSQL through asyncpg. Services run on the event loop and yield at each statement."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import TypeVar

import asyncpg
from sqlalchemy import Connection, exc
from sqlalchemy.ext.asyncio import create_async_engine
from sqlalchemy.util import greenlet_spawn

from cutline.db.columns import from_json

T = TypeVar("T")

WAIT_SECONDS = 10
# SQLSTATE classes: connection, read-only standby, login, no such database, deadlock,
# resources (a full disk), shutdown, system error.
OUTAGES = ("08", "25006", "28", "3D", "40", "53", "57", "58")


class Postgresql:
    def __init__(self, url: str, connections: int) -> None:
        self._engine = create_async_engine(
            "postgresql+asyncpg://",
            # asyncpg reads libpq's URL options, such as sslmode; SQLAlchemy's URL parser does not.
            async_creator=lambda: asyncpg.connect(url, timeout=WAIT_SECONDS),
            pool_size=connections,
            max_overflow=0,
            pool_timeout=WAIT_SECONDS,
            hide_parameters=True,
            json_deserializer=from_json,
        )
        self._writer = self._engine.sync_engine
        self._reader = self._writer.execution_options(isolation_level="REPEATABLE READ")
        self._glancer = self._writer.execution_options(isolation_level="AUTOCOMMIT")

    async def read(self, work: Callable[[Connection], T]) -> T:
        return await greenlet_spawn(_run, self._reader.connect, work)

    async def glance(self, work: Callable[[Connection], T]) -> T:
        return await greenlet_spawn(_run, self._glancer.connect, work)

    async def write(self, work: Callable[[Connection], T]) -> T:
        return await greenlet_spawn(_run, self._writer.begin, work)

    async def close(self) -> None:
        await self._engine.dispose()

    def outage(self, error: Exception) -> str | None:
        cause = error.orig if isinstance(error, exc.DBAPIError) else error
        if (
            isinstance(error, OSError | exc.TimeoutError)
            or getattr(error, "connection_invalidated", False)
            or (getattr(cause, "sqlstate", None) or "").startswith(OUTAGES)
        ):
            return str(cause) or type(cause).__name__
        return None


def _run(
    connection: Callable[[], AbstractContextManager[Connection]], work: Callable[[Connection], T]
) -> T:
    """All in one greenlet: SQLAlchemy's async wrappers would start five."""
    with connection() as conn:
        return work(conn)
