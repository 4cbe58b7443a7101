"""Screening an exam's attempts, and clearing its flags."""

from typing import Annotated

from fastapi import APIRouter, Body

from cutline.services.monitoring.screening import flags, screenings
from cutline.services.monitoring.screening.flags import Clear, Flag, State
from cutline.services.monitoring.screening.screenings import Period, ScreenExam, Screening
from cutline.web.api.conventions.auth import Manager, Reader
from cutline.web.api.conventions.errors import refusals
from cutline.web.api.conventions.paging import Listing, Paging
from cutline.web.context import Context
from cutline.web.jobs import run_job

router = APIRouter(tags=["Screening"])


@router.post("/exams/{exam_id}/screening", responses=refusals(404))
async def screen_exam(
    context: Context,
    caller: Manager,
    exam_id: str,
    asked: Annotated[Period | None, Body(examples=[{}, {"since": "2030-06-01T00:00:00Z"}])] = None,
) -> Screening:
    """Flag similar answers and implausible speed. No result changes, and no flag is raised twice.

    Too few attempts are refused with `too_little_data`, and a message that says how many it needs.
    """
    request = ScreenExam(exam_id=exam_id, **dict(asked or Period()))
    return await run_job(context, request, caller.stamp, Screening)


@router.get("/exams/{exam_id}/screening", responses=refusals(404))
async def get_screening(context: Context, caller: Reader, exam_id: str) -> Screening:
    """The latest screening."""
    return await context.db.read(screenings.get, exam_id)


@router.get("/exams/{exam_id}/flags", responses=refusals(404))
async def list_flags(
    context: Context, caller: Reader, exam_id: str, paging: Paging, state: State | None = None
) -> Listing[Flag]:
    """Newest first. They are for staff: show none to an examinee."""
    page = await context.db.read(flags.of_exam, exam_id, state, paging.cursor, paging.limit)
    return Listing(data=list(page.rows), next_cursor=page.next_cursor)


@router.post("/flags/{flag_id}/clear", responses=refusals(404, conflicts="already_cleared"))
async def clear_flag(context: Context, caller: Manager, flag_id: str, asked: Clear) -> Flag:
    """Take it out of the review queue. Screening again does not bring it back."""
    return await context.db.write(flags.clear, flag_id, asked, caller.stamp)
