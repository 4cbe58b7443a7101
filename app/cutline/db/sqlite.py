"""SQLite: readers in a pool, and one writer."""

import asyncio
import shutil
import sqlite3
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from sqlalchemy import URL, Connection, create_engine, event
from sqlalchemy.exc import DBAPIError

from cutline.db.columns import to_json
from cutline.db.internals import greenlet_spawn
from cutline.db.sqlite_writer import LOCK_WAIT_SECONDS, Writer, driver_of, primary_code
from cutline.errors import InvalidInput

T = TypeVar("T")

# SQLite reuses its log's space, so small writes can outlast the disk for a while.
LEAST_FREE_BYTES = 2**20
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
        self._folder = Path(path).resolve().parent
        self._engine = create_engine(
            URL.create("sqlite", database=path),
            # sqlite3's savepoints are sound only when it begins no transaction of its own.
            connect_args={"isolation_level": None, "timeout": LOCK_WAIT_SECONDS},
            pool_size=connections + 2,
            max_overflow=-1,  # the event loop must never wait for the pool
            pool_use_lifo=True,  # the last connection used has its pages in memory
            hide_parameters=True,
            json_serializer=to_json,
        )
        event.listen(self._engine, "connect", _configure)
        self._readers = ThreadPoolExecutor(connections, "sqlite-reader")
        self._writer = Writer(self._engine)

    async def read(self, work: Callable[[Connection], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._readers, self._read, work)

    async def read_autocommit(self, work: Callable[[Connection], T]) -> T:
        with self._engine.connect() as conn:
            return await greenlet_spawn(work, conn)

    async def write(self, work: Callable[[Connection], T]) -> T:
        return await self._writer.write(work)

    async def close(self) -> None:
        await self._writer.close()
        self._readers.shutdown()
        self._engine.dispose()

    def full(self) -> bool:
        return shutil.disk_usage(self._folder).free < LEAST_FREE_BYTES

    def outage(self, error: Exception) -> str | None:
        cause = error.orig if isinstance(error, DBAPIError) else error
        return str(cause) if primary_code(cause) in OUTAGES else None

    def _read(self, work: Callable[[Connection], T]) -> T:
        with self._engine.connect() as conn:
            driver_of(conn).execute("BEGIN")
            return work(conn)


def _create_private(path: Path) -> None:
    """The file holds answer keys and examinees' links, so other users may not read it."""
    try:
        if not path.exists():
            if "?" in path.name:
                raise InvalidInput("CUTLINE_DATABASE_URL: a SQLite URL takes no options after ?.")
            path.touch(mode=0o600)
    except OSError as error:
        raise InvalidInput(f"Cannot create the database {path}: {error.strerror}.") from error


def _configure(driver: sqlite3.Connection, _record: object) -> None:
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"):
        driver.execute(f"PRAGMA {pragma}")
