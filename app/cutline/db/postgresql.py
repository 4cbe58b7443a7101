"""PostgreSQL through asyncpg. Services run on the event loop and yield at each statement."""

from collections.abc import Callable
from typing import TypeVar

import asyncpg
from sqlalchemy import Connection, exc
from sqlalchemy.ext.asyncio import create_async_engine

from cutline.db.columns import from_json

T = TypeVar("T")

WAIT_SECONDS = 10
# SQLSTATE classes: connection, read-only standby, login, no such database, deadlock,
# resources (a full disk), shutdown, system error.
OUTAGES = ("08", "25006", "28", "3D", "40", "53", "57", "58")


class Postgresql:
    def __init__(self, url: str, connections: int) -> None:
        self._writer = create_async_engine(
            "postgresql+asyncpg://",
            # asyncpg reads libpq's URL options, such as sslmode; SQLAlchemy's URL parser does not.
            async_creator=lambda: asyncpg.connect(url, timeout=WAIT_SECONDS),
            pool_size=connections,
            max_overflow=0,
            pool_timeout=WAIT_SECONDS,
            hide_parameters=True,
            json_deserializer=from_json,
        )
        self._reader = self._writer.execution_options(isolation_level="REPEATABLE READ")
        self._glancer = self._writer.execution_options(isolation_level="AUTOCOMMIT")

    async def read(self, work: Callable[[Connection], T]) -> T:
        async with self._reader.connect() as conn:
            return await conn.run_sync(work)

    async def glance(self, work: Callable[[Connection], T]) -> T:
        async with self._glancer.connect() as conn:
            return await conn.run_sync(work)

    async def write(self, work: Callable[[Connection], T]) -> T:
        async with self._writer.begin() as conn:
            return await conn.run_sync(work)

    async def close(self) -> None:
        await self._writer.dispose()

    def outage(self, error: Exception) -> str | None:
        cause = error.orig if isinstance(error, exc.DBAPIError) else error
        if (
            isinstance(error, OSError | exc.TimeoutError)
            or getattr(error, "connection_invalidated", False)
            or (getattr(cause, "sqlstate", None) or "").startswith(OUTAGES)
        ):
            return str(cause) or type(cause).__name__
        return None
