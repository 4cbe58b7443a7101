"""The ways to run a service: `read` and `write`, each one transaction, and `read_autocommit`."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Hashable, Iterator
from contextlib import asynccontextmanager, contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar

from anyio import from_thread
from anyio.from_thread import BlockingPortal, start_blocking_portal
from sqlalchemy import Connection
from sqlalchemy.exc import StatementError

from cutline.db.internals import await_, in_greenlet
from cutline.db.open_write import OpenWrite
from cutline.db.patience import Patience
from cutline.errors import CutlineError, InvalidInput, Unavailable

P = ParamSpec("P")
T = TypeVar("T")

log = logging.getLogger(__name__)
_open = ContextVar[OpenWrite | None]("open_write", default=None)


class Backend(Protocol):
    async def read(self, work: Callable[[Connection], T]) -> T: ...
    async def read_autocommit(self, work: Callable[[Connection], T]) -> T: ...
    async def write(self, work: Callable[[Connection], T]) -> T: ...
    async def close(self) -> None: ...
    def full(self) -> bool:
        """Whether the disk is known to have no room left."""

    def outage(self, error: Exception) -> str | None:
        """Why the database cannot serve at all, or None if the error is about the work."""


class Database:
    def __init__(self, url: str, connections: int = 10, patience: Patience | None = None) -> None:
        self._backend = _backend(url, connections, patience)
        self._unstarted: dict[Hashable, asyncio.Task[Any]] = {}
        self.before_each_write: Callable[[], Awaitable[None]] | None = None

    async def read(
        self, service: Callable[Concatenate[Connection, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Run `service` on one snapshot."""
        with self._refusals():
            read = _joined(reading=True) or self._backend.read
            return await read(lambda conn: service(conn, *args, **kwargs))

    async def read_autocommit(
        self, service: Callable[Concatenate[Connection, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """A cheaper `read` with no snapshot, for a few lookups by key that need not agree."""
        with self._refusals():
            read = _joined(reading=True) or self._backend.read_autocommit
            return await read(lambda conn: service(conn, *args, **kwargs))

    async def shared_read_autocommit(self, service: Callable[[Connection, str], T], key: str) -> T:
        """One read for all who ask the same before it starts, so nobody gets a stale answer."""

        def started(conn: Connection) -> T:
            del self._unstarted[service, key]
            return service(conn, key)

        async def look() -> T:
            try:
                return await self.read_autocommit(started)
            finally:
                if self._unstarted.get((service, key)) is asyncio.current_task():
                    del self._unstarted[service, key]

        if (service, key) not in self._unstarted:
            self._unstarted[service, key] = asyncio.create_task(look())
        shared: asyncio.Task[T] = self._unstarted[service, key]
        return await asyncio.shield(shared)

    async def write(
        self, service: Callable[Concatenate[Connection, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Run `service`, and return only when its changes are on disk. An error undoes them all."""
        with self._refusals():
            write = _joined(reading=False) or self._new_write
            return await write(lambda conn: service(conn, *args, **kwargs))

    @asynccontextmanager
    async def one_write(self) -> AsyncIterator[OpenWrite]:
        """Until it ends, this task's writes and later reads share it. It must be committed."""

        async def transaction(work: Callable[[Connection], None]) -> None:
            with self._refusals():
                await self._new_write(work)

        token = _open.set(write := OpenWrite(transaction))
        try:
            yield write
        finally:
            _open.reset(token)
            await write.undo()

    def full(self) -> bool:
        return self._backend.full()

    async def close(self) -> None:
        await self._backend.close()

    async def _new_write(self, work: Callable[[Connection], T]) -> T:
        if self.before_each_write:
            await self.before_each_write()
        return await self._backend.write(work)

    @contextmanager
    def _refusals(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if isinstance(error, StatementError) and isinstance(error.orig, CutlineError):
                raise error.orig from None
            if cause := self._backend.outage(error):
                log.error("The database is unavailable: %s", cause)
                raise Unavailable(
                    "The database is unavailable. Try again in a moment.",
                    code="database_unavailable",
                ) from error
            raise


def _joined(*, reading: bool) -> Callable[[Callable[[Connection], T]], Awaitable[T]] | None:
    write = _open.get()
    return write.run if write and not write.ended and (write.begun or not reading) else None


class Reads(Protocol):
    """The database, for long work that reads it in many short transactions."""

    def read(
        self, service: Callable[Concatenate[Connection, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T: ...


class Transactions(Reads, Protocol):
    def write(
        self, service: Callable[Concatenate[Connection, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T: ...


class BlockingDatabase:
    """The same two calls for code that has no event loop: commands and jobs."""

    def __init__(self, database: Database, portal: BlockingPortal) -> None:
        self._database = database
        self._portal = portal

    def read(
        self, service: Callable[Concatenate[Connection, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        return self._portal.call(partial(self._database.read, service, *args, **kwargs))

    def write(
        self, service: Callable[Concatenate[Connection, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        return self._portal.call(partial(self._database.write, service, *args, **kwargs))


class ThreadReads:
    """Reads for a thread that a server's event loop started, such as one that streams a file."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def read(
        self, service: Callable[Concatenate[Connection, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        return from_thread.run(partial(self._database.read, service, *args, **kwargs))


@contextmanager
def connect(url: str, patience: Patience | None = None) -> Iterator[BlockingDatabase]:
    database = Database(url, 2, patience)
    with start_blocking_portal() as portal:
        try:
            yield BlockingDatabase(database, portal)
        finally:
            portal.call(database.close)


def off_loop(work: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """Compute inside a service without stalling the event loop, on which most of them run."""
    if in_greenlet():
        return await_(asyncio.to_thread(work, *args, **kwargs))
    return work(*args, **kwargs)


def _backend(url: str, connections: int, patience: Patience | None) -> Backend:
    scheme, _, rest = url.partition("://")
    if scheme == "sqlite" and rest.startswith("/") and rest[1:] not in ("", ":memory:"):
        from cutline.db.sqlite import Sqlite

        return Sqlite(rest[1:], connections)
    if scheme in ("postgresql", "postgres"):
        from cutline.db.postgresql import Postgresql

        return Postgresql(url, connections, patience)
    raise InvalidInput("CUTLINE_DATABASE_URL must be sqlite:///PATH or postgresql://...")
