"""SQLite: readers in a pool, and one writer thread that commits waiting requests together."""

import asyncio
import sqlite3
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar, cast

from sqlalchemy import URL, Connection, create_engine, event
from sqlalchemy.exc import DBAPIError

from cutline.errors import InvalidInput

T = TypeVar("T")
Work = Callable[[Connection], Any]

LOCK_WAIT_SECONDS = 20
LARGEST_GROUP = 64
OUTAGES = {
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_NOTADB,
    sqlite3.SQLITE_READONLY,
}


class Sqlite:
    def __init__(self, path: str, connections: int) -> None:
        _create_private(Path(path))
        self._engine = create_engine(
            URL.create("sqlite", database=path),
            # sqlite3's savepoints are sound only when it begins no transaction of its own.
            connect_args={"isolation_level": None, "timeout": LOCK_WAIT_SECONDS},
            pool_size=connections + 1,
            hide_parameters=True,
        )
        event.listen(self._engine, "connect", _configure)
        self._readers = ThreadPoolExecutor(connections, "sqlite-reader")
        self._writer = ThreadPoolExecutor(1, "sqlite-writer")
        self._waiting: list[tuple[Work, asyncio.Future[Any]]] = []
        self._draining: asyncio.Task[None] | None = None

    async def read(self, work: Callable[[Connection], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._readers, self._read, work)

    async def write(self, work: Callable[[Connection], T]) -> T:
        done: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._waiting.append((work, done))
        if self._draining is None or self._draining.done():
            self._draining = asyncio.create_task(self._drain())
        return await done

    async def close(self) -> None:
        if self._draining:
            await self._draining
        self._readers.shutdown()
        self._writer.shutdown()
        self._engine.dispose()

    def outage(self, error: Exception) -> str | None:
        cause = error.orig if isinstance(error, DBAPIError) else error
        primary_code = getattr(cause, "sqlite_errorcode", 0) & 0xFF
        return str(cause) if primary_code in OUTAGES else None

    def _read(self, work: Callable[[Connection], T]) -> T:
        with self._engine.connect() as conn:
            _driver(conn).execute("BEGIN")
            return work(conn)

    async def _drain(self) -> None:
        loop = asyncio.get_running_loop()
        while self._waiting:
            group, self._waiting = self._waiting[:LARGEST_GROUP], self._waiting[LARGEST_GROUP:]
            try:
                outcomes = await loop.run_in_executor(
                    self._writer, self._commit, [work for work, _ in group]
                )
            except Exception as error:
                outcomes = [(None, error)] * len(group)
            for (_, done), (value, failure) in zip(group, outcomes, strict=True):
                if done.cancelled():
                    continue
                if failure:
                    done.set_exception(failure)
                else:
                    done.set_result(value)

    def _commit(self, group: list[Work]) -> list[tuple[Any, Exception | None]]:
        """Nobody hears back before the commit, so a crash here loses nothing acknowledged."""
        outcomes: list[tuple[Any, Exception | None]] = []
        with self._engine.begin() as conn:
            driver = _driver(conn)
            # SQLite ignores FOR UPDATE: taking the write lock first stands in for every row lock.
            driver.execute("BEGIN IMMEDIATE")
            for work in group:
                driver.execute("SAVEPOINT work")
                try:
                    outcomes.append((work(conn), None))
                except Exception as error:
                    if not driver.in_transaction:  # a full disk undoes the whole group
                        raise
                    driver.execute("ROLLBACK TO work")
                    outcomes.append((None, error))
                driver.execute("RELEASE work")
        return outcomes


def _driver(conn: Connection) -> sqlite3.Connection:
    return cast(sqlite3.Connection, conn.connection.driver_connection)


def _create_private(path: Path) -> None:
    """The file holds answer keys and examinees' links, so other users may not read it."""
    try:
        if not path.exists():
            path.touch(mode=0o600)
    except OSError as error:
        raise InvalidInput(f"Cannot create the database {path}: {error.strerror}.") from error


def _configure(driver: sqlite3.Connection, _record: object) -> None:
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"):
        driver.execute(f"PRAGMA {pragma}")
