"""Put the app together."""

import asyncio
import gc
import tempfile
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from datetime import datetime
from importlib.metadata import version

from fastapi import APIRouter, FastAPI
from fastapi.routing import iter_route_contexts
from fastapi.staticfiles import StaticFiles

from cutline.clock import utc_now
from cutline.db.database import Database
from cutline.db.patience import FOR_REQUESTS
from cutline.interpreter import tune_interpreter
from cutline.paths import STATIC
from cutline.services.exams import versions
from cutline.settings import Settings, read_settings
from cutline.web.api import operations
from cutline.web.api.attempts import attempts
from cutline.web.api.conventions.description import add_description
from cutline.web.api.conventions.idempotency import KeepReplies
from cutline.web.api.integrations.webhooks import outgoing
from cutline.web.api.router import PREFIX
from cutline.web.api.router import router as api
from cutline.web.console.router import front_door
from cutline.web.console.router import router as console
from cutline.web.console.sending.once import OneUse
from cutline.web.context import Runtime
from cutline.web.lti.router import router as lti
from cutline.web.panel.routes import router as panel
from cutline.web.rendering import problems
from cutline.web.runtime import housekeeping
from cutline.web.runtime.headers import DefaultHeaders
from cutline.web.runtime.limits import LinkLimit, SizeLimit
from cutline.web.runtime.look import WithLook
from cutline.web.runtime.monitoring import Monitored
from cutline.web.runtime.pulse import BEAT_SECONDS, Pulse
from cutline.web.runtime.server import stop_with_parent
from cutline.web.take.router import router as take


def create_worker_app() -> FastAPI:
    """The app, for a process that does nothing else."""
    settings = read_settings()
    app = create_app(settings)
    versions.limit_cache(settings.version_cache_mb)
    stop_with_parent()
    # FastAPI prepares routes at their first use, which would stall examinees for half a second.
    list(iter_route_contexts(app.routes))
    # Walking every imported module for garbage would stall all examinees for a tenth of a second.
    gc.collect()
    gc.freeze()
    tune_interpreter()
    return app


def create_app(
    settings: Settings | None = None,
    clock: Callable[[], datetime] = utc_now,
    front: APIRouter = front_door,
) -> FastAPI:
    chosen = settings or read_settings()

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        db = Database(chosen.database_url, chosen.database_connections, FOR_REQUESTS)
        app.state.runtime = Runtime(chosen, db, clock)
        # Uploads are spooled to this folder, which Python cannot choose once the disk is full.
        tempfile.gettempdir()
        pulse = Pulse(db, clock)
        beating = housekeeping.repeat(lambda _: pulse.beat(), app.state.runtime, BEAT_SECONDS)
        chores = [asyncio.create_task(beating), *housekeeping.start(app.state.runtime)]
        await app.state.runtime.kept_look.first_read()
        yield
        for chore in chores:
            chore.cancel()
        await asyncio.gather(*chores, return_exceptions=True)
        await pulse.stop()
        await db.close()

    app = FastAPI(
        title="Cutline",
        version=version("cutline"),
        lifespan=lifespan,
        generate_unique_id_function=lambda route: route.name,
        # FastAPI's own documentation pages load from a CDN.
        docs_url=None,
        redoc_url=None,
        # Spans would carry the secret in an attempt's address.
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    app.add_middleware(KeepReplies)
    app.add_middleware(OneUse)
    app.add_middleware(SizeLimit)
    app.add_middleware(LinkLimit)
    app.add_middleware(DefaultHeaders)
    app.add_middleware(WithLook)
    app.add_middleware(Monitored)
    problems.add_handlers(app)
    app.include_router(operations.router)
    # Routers are tried in order, and answers are by far the commonest request.
    app.include_router(attempts.router, prefix=PREFIX)
    app.include_router(take)
    app.include_router(api)
    app.include_router(console)
    app.include_router(lti)
    app.include_router(panel)
    app.include_router(front)
    app.webhooks.include_router(outgoing)
    add_description(app)
    app.mount("/static", StaticFiles(directory=STATIC))
    return app
