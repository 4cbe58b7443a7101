"""Whether the database has a recent backup."""

from fastapi import APIRouter

from cutline.services.work import backups
from cutline.services.work.backups import BackupStatus
from cutline.web.api.conventions.auth import Manager
from cutline.web.api.conventions.errors import refusals
from cutline.web.context import Context

router = APIRouter(tags=["Operations"])


@router.get("/backup-status", responses=refusals())
async def get_backup_status(context: Context, _caller: Manager) -> BackupStatus:
    """When the newest backup was made, and whether another is overdue."""
    days = context.settings.backup_warning_days
    return await context.db.read(backups.status, days, context.now())
