"""What load balancers and monitors ask. These routes lie outside /api/v1."""

from typing import Annotated

from fastapi import APIRouter, Depends, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST

from cutline.errors import DiskFull
from cutline.services.work import backlog, backups, readiness
from cutline.web.api.conventions.auth import Caller, Holding
from cutline.web.api.conventions.errors import refusals
from cutline.web.context import Context
from cutline.web.runtime import monitoring

router = APIRouter(tags=["Operations"])


@router.get("/healthz")
async def is_up() -> dict[str, str]:
    """200 once the server is up. It needs no key and asks no database."""
    return {"status": "ok"}


@router.get("/readyz", responses={503: refusals()[503]})
async def is_ready(context: Context) -> dict[str, str]:
    """200 while the database can store an answer. It needs no key."""
    await context.db.write(readiness.try_writing, context.now())
    if context.db.full():
        raise DiskFull
    return {"status": "ready"}


@router.get("/metrics", response_class=PlainTextResponse, responses=refusals())
async def metrics(
    context: Context, _key: Annotated[Caller, Depends(Holding("metrics"))]
) -> Response:
    """Requests, backlogs and the last backup, for Prometheus."""
    counts = await context.db.read(backlog.counts)
    days = context.settings.backup_warning_days
    backup = await context.db.read(backups.status, days, context.now())
    made_at = int(backup.last_made_at.timestamp()) if backup.last_made_at else 0
    counts |= {"backup_overdue": int(backup.overdue), "last_backup_timestamp_seconds": made_at}
    return Response(monitoring.exposition(counts), media_type=CONTENT_TYPE_LATEST)
