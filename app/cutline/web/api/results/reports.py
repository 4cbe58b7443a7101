"""Make and read technical reports."""

from fastapi import APIRouter

from cutline.services.reporting import reports
from cutline.services.reporting.document import ReportHeading, TechnicalReport
from cutline.services.reporting.making import Days, MadeReport, MakeReport
from cutline.web.api.conventions.auth import Manager, Reader
from cutline.web.api.conventions.errors import refusals
from cutline.web.api.conventions.paging import Listing, Paging
from cutline.web.context import Context
from cutline.web.jobs import run_job

router = APIRouter(prefix="/exams/{exam_id}/reports", tags=["Results"])


@router.post("", status_code=201, responses=refusals(404, conflicts="rescoring_unfinished"))
async def make_report(
    context: Context, caller: Manager, exam_id: str, days: Days
) -> TechnicalReport:
    """The technical report on the attempts that started on these days. It is kept as it is made."""
    request = MakeReport(exam_id=exam_id, **days.model_dump())
    made = await run_job(context, request, caller.stamp, MadeReport)
    return await context.db.read(reports.get, exam_id, made.id)


@router.get("", responses=refusals(404))
async def list_reports(
    context: Context, caller: Reader, exam_id: str, paging: Paging
) -> Listing[ReportHeading]:
    """Newest first."""
    page = await context.db.read(reports.newest, exam_id, paging.cursor, paging.limit)
    return Listing(data=list(page.rows), next_cursor=page.next_cursor)


@router.get("/{report_id}", responses=refusals(404))
async def get_report(
    context: Context, caller: Reader, exam_id: str, report_id: str
) -> TechnicalReport:
    """As it was at `made_at`. Make another to count what has changed since."""
    return await context.db.read(reports.get, exam_id, report_id)


@router.delete("/{report_id}", status_code=204, responses=refusals(404))
async def delete_report(context: Context, caller: Manager, exam_id: str, report_id: str) -> None:
    await context.db.write(reports.delete, exam_id, report_id, caller.stamp)
