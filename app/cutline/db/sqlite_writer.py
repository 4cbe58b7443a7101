"""The one writer of a process, which commits the requests that are waiting together.

Writes run on the event loop, and only the wait for the disk goes to a thread. Two threads that
both run Python hand over the interpreter at every statement, which costs more than it saves.
"""

import asyncio
import sqlite3
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar, cast

from sqlalchemy import Connection, Engine

from cutline.db.internals import greenlet_spawn

T = TypeVar("T")
Work = Callable[[Connection], Any]
Request = tuple[Work, asyncio.Future[Any]]

LOCK_WAIT_SECONDS = 20
LOCK_POLL_SECONDS = 0.001
LARGEST_GROUP = 64


class Writer:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._conn: Connection | None = None
        self._thread = ThreadPoolExecutor(1, "sqlite-writer")
        self._waiting: list[Request] = []
        self._draining: asyncio.Task[None] | None = None

    async def write(self, work: Callable[[Connection], T]) -> T:
        done: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._waiting.append((work, done))
        if self._draining is None or self._draining.done():
            self._draining = asyncio.create_task(self._drain())
        return await done

    async def close(self) -> None:
        if self._draining:
            await self._draining
        self._disconnect()
        self._thread.shutdown()

    async def _drain(self) -> None:
        while self._waiting:
            group: list[Request] = []
            try:
                conn = self._conn = self._conn or await self._in_thread(self._connect)
                await _begin(conn)
                group = self._take_group()
                outcomes = await greenlet_spawn(_run_group, conn, [work for work, _ in group])
                # Nobody hears back before the commit, so a crash loses nothing acknowledged.
                await self._in_thread(conn.commit)
            except Exception as error:
                group = group or self._take_group()
                outcomes = [(None, error)] * len(group)
                self._disconnect()
            for (_, done), (value, failure) in zip(group, outcomes, strict=True):
                if done.cancelled():
                    continue
                if failure:
                    done.set_exception(failure)
                else:
                    done.set_result(value)
            await asyncio.sleep(0)  # the replies go out, and other processes can take the lock

    async def _in_thread(self, call: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._thread, call)

    def _take_group(self) -> list[Request]:
        group, self._waiting = self._waiting[:LARGEST_GROUP], self._waiting[LARGEST_GROUP:]
        return group

    def _connect(self) -> Connection:
        conn = self._engine.connect()
        driver_of(conn).execute("PRAGMA busy_timeout=0")  # `_begin` waits without blocking
        return conn

    def _disconnect(self) -> None:
        """Closing undoes an unfinished transaction, and keeps the connection out of the pool."""
        conn, self._conn = self._conn, None
        if conn:
            conn.invalidate()
            conn.close()


def driver_of(conn: Connection) -> sqlite3.Connection:
    return cast(sqlite3.Connection, conn.connection.driver_connection)


def primary_code(error: BaseException | None) -> int:
    code: int = getattr(error, "sqlite_errorcode", 0)
    return code & 0xFF


async def _begin(conn: Connection) -> None:
    """SQLite ignores FOR UPDATE: taking the write lock first stands in for every row lock."""
    deadline = time.monotonic() + LOCK_WAIT_SECONDS
    while True:
        try:
            driver_of(conn).execute("BEGIN IMMEDIATE")
            break
        except sqlite3.OperationalError as error:
            if primary_code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
        await asyncio.sleep(LOCK_POLL_SECONDS)
    conn.begin()


def _run_group(conn: Connection, group: list[Work]) -> list[tuple[Any, Exception | None]]:
    driver = driver_of(conn)
    outcomes: list[tuple[Any, Exception | None]] = []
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
