"""One transaction that stays open for several services, and for the code between them."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, TypeVar

from sqlalchemy import Connection

from cutline.db.internals import await_, greenlet_spawn

T = TypeVar("T")


class _Undo(Exception):
    pass


class OpenWrite:
    """It begins with its first write. On SQLite all other writes wait for it, so end it soon."""

    def __init__(self, write: Callable[[Callable[[Connection], None]], Awaitable[None]]) -> None:
        loop = asyncio.get_running_loop()
        self._write = write
        self._turn = asyncio.Lock()
        self._transaction: asyncio.Future[None] | None = None
        self._conn: asyncio.Future[Connection] = loop.create_future()
        self._keep: asyncio.Future[bool] = loop.create_future()

    @property
    def ended(self) -> bool:
        return self._keep.done()

    @property
    def begun(self) -> bool:
        return self._transaction is not None

    async def run(self, work: Callable[[Connection], T]) -> T:
        """An error undoes only this work, as it would in a transaction of its own."""
        self._transaction = self._transaction or asyncio.ensure_future(self._write(self._hold))
        either: list[asyncio.Future[Any]] = [self._conn, self._transaction]
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        if self._transaction.done():
            self._transaction.result()  # raises why it could not begin

        def nested(conn: Connection) -> T:
            with conn.begin_nested():
                return work(conn)

        async with self._turn:
            return await greenlet_spawn(nested, self._conn.result())

    async def commit(self) -> None:
        if not self.ended:
            self._keep.set_result(True)
            if self._transaction:
                await self._transaction

    async def undo(self) -> None:
        if not self.ended:
            self._keep.set_result(False)
            if self._transaction:
                with suppress(Exception):  # however it ends, nothing is kept
                    await self._transaction

    def _hold(self, conn: Connection) -> None:
        self._conn.set_result(conn)
        if not await_(self._keep):
            raise _Undo
