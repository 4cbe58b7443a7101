"""This worker's copy of the organisation's look, so that no page has to read it.

It is read again every second, which is how a change made through another worker arrives.
"""

import asyncio
from contextlib import suppress
from contextvars import ContextVar

from starlette.types import ASGIApp, Receive, Scope, Send

from cutline.db.database import Database
from cutline.formats.io.logos import LogoFiles
from cutline.services.organisation import looks
from cutline.services.organisation.looks import Look

REFRESH_SECONDS = 1.0

# No template variable, since imported macros cannot see those. A look is frozen.
page_look = ContextVar("page_look", default=Look())  # noqa: B039


class KeptLook:
    def __init__(self) -> None:
        self.look = Look()
        self.files: LogoFiles | None = None
        self._read = asyncio.Event()
        self._reading = asyncio.Lock()  # or a slow read could put back an older look

    async def refresh(self, db: Database) -> None:
        async with self._reading:
            look = await db.read_autocommit(looks.get)
            if look.logo != self.look.logo:
                look, self.files = await db.read(lambda c: (looks.get(c), looks.logo_files(c)))
            self.look = look
        self._read.set()

    async def first_read(self) -> None:
        """A server starts without it if the database is away."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self._read.wait(), REFRESH_SECONDS)


class WithLook:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            # Never reset: the page for a crash is drawn outside every middleware.
            page_look.set(scope["app"].state.runtime.kept_look.look)
        await self.app(scope, receive, send)
