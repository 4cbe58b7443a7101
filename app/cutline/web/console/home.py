"""What is going on, and the next step for a newcomer."""

from fastapi import Response

from cutline.services.banks import overview as banks
from cutline.services.exam_admin import overview
from cutline.services.results import marks_check
from cutline.services.work import backups
from cutline.web.console.visit import Viewer

EXAMS_SHOWN = 8


async def home(visit: Viewer) -> Response:
    days = visit.context.settings.backup_warning_days
    return visit.page(
        "home/home.html",
        exams=await visit.db.read(overview.summaries, limit=EXAMS_SHOWN),
        sources=(await visit.db.read(banks.list_banks, None, None, 1)).rows,
        counts=await visit.db.read(overview.current_counts),
        marked_otherwise=await visit.db.read(marks_check.affected),
        backup=await visit.db.read(backups.status, days, visit.stamp.now),
        now=visit.stamp.now,
    )
