"""PostgreSQL through asyncpg. Services run on the event loop and yield at each statement."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import TypeVar

import asyncpg
from sqlalchemy import Connection, event, exc
from sqlalchemy.engine import ExceptionContext
from sqlalchemy.ext.asyncio import create_async_engine

from cutline.db.columns import to_json
from cutline.db.internals import greenlet_spawn
from cutline.db.patience import Patience
from cutline.db.postgresql_url import read_url, wrong_url

T = TypeVar("T")

WAIT_SECONDS = 10
# SQLSTATE classes: connection, read-only standby, idle too long, login, no such database,
# deadlock, resources (a full disk), shutdown, system error.
OUTAGES = ("08", "25006", "25P03", "28", "3D", "40", "53", "57", "58")


class _Connection(asyncpg.Connection):  # type: ignore[misc]
    async def close(self, *, timeout: float | None = None) -> None:
        """Say goodbye without waiting for a reply, which a silent connection would never give."""
        self.terminate()


class Postgresql:
    def __init__(self, url: str, connections: int, patience: Patience | None) -> None:
        self._target, self._patience = read_url(url), patience
        self._engine = create_async_engine(
            "postgresql+asyncpg://",
            # asyncpg reads libpq's URL options, such as sslmode; SQLAlchemy's URL parser does not.
            async_creator=self._connect,
            pool_size=connections,
            max_overflow=0,
            pool_timeout=WAIT_SECONDS,
            hide_parameters=True,
            json_serializer=to_json,
        )
        event.listen(self._engine.sync_engine, "handle_error", _distrust_pool_after_silence)
        self._writer = self._engine.sync_engine
        self._reader = self._writer.execution_options(isolation_level="REPEATABLE READ")
        self._glancer = self._writer.execution_options(isolation_level="AUTOCOMMIT")

    async def read(self, work: Callable[[Connection], T]) -> T:
        return await greenlet_spawn(_run, self._reader.connect, work)

    async def read_autocommit(self, work: Callable[[Connection], T]) -> T:
        return await greenlet_spawn(_run, self._glancer.connect, work)

    async def write(self, work: Callable[[Connection], T]) -> T:
        return await greenlet_spawn(_run, self._writer.begin, work)

    async def close(self) -> None:
        await self._engine.dispose()

    def full(self) -> bool:
        return False  # its disk is not ours to look at, and its writes fail at once

    def outage(self, error: Exception) -> str | None:
        cause = error.orig if isinstance(error, exc.DBAPIError) else error
        if (
            isinstance(error, OSError | exc.TimeoutError)
            or getattr(error, "connection_invalidated", False)
            or (getattr(cause, "sqlstate", None) or "").startswith(OUTAGES)
        ):
            return str(cause) or type(cause).__name__
        return None

    async def _connect(self) -> asyncpg.Connection:
        try:
            driver = await asyncpg.connect(
                self._target.dsn,
                timeout=self._target.connect_seconds,
                command_timeout=self._patience and self._patience.reply_seconds,
                connection_class=_Connection,
            )
        except (asyncpg.PostgresError, asyncpg.ClientConfigurationError) as error:
            if self.outage(error):
                raise
            raise wrong_url(f"{error.args[0]}.") from error
        except OSError:  # a refused certificate is a ValueError too
            raise
        except (ValueError, OverflowError) as error:  # its text can quote part of the password
            raise wrong_url(
                "the host or port cannot be read. Write @ : / ? # in a password as %XX."
            ) from error
        except asyncpg.TargetServerAttributeNotMatched as error:
            raise ConnectionError(error) from error
        if self._patience:
            # Otherwise the server would keep a silent connection's locks for hours.
            seconds = self._patience.idle_seconds
            await driver.execute(f"SET idle_in_transaction_session_timeout = '{seconds}s'")
        return driver


def _distrust_pool_after_silence(context: ExceptionContext) -> None:
    """What silenced one connection, such as a failover, has probably silenced the others too."""
    if isinstance(context.original_exception, TimeoutError):
        context.invalidate_pool_on_disconnect = True


def _run(
    connection: Callable[[], AbstractContextManager[Connection]], work: Callable[[Connection], T]
) -> T:
    """All in one greenlet: SQLAlchemy's async wrappers would start five."""
    with connection() as conn:
        return work(conn)
