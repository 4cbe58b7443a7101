"""An exam's technical reports."""

from fastapi import APIRouter, Response

from cutline.errors import Conflict, InvalidInput
from cutline.services.exams import exams
from cutline.services.reporting import reports
from cutline.services.reporting.making import MadeReport, MakeReport
from cutline.web.console import waiting
from cutline.web.console.forms import Form, Typed
from cutline.web.console.visit import Author, Viewer, Visit
from cutline.web.files.downloads import download

router = APIRouter(prefix="/exams/{exam_id}/reports")


@router.get("")
async def reports_page(visit: Viewer, exam_id: str, cursor: Typed = "") -> Response:
    return await _list(visit, exam_id, None, cursor)


@router.post("")
async def make_report(visit: Author, exam_id: str) -> Response:
    form = await Form.posted(visit.request)
    await visit.db.read(exams.get, exam_id)
    with form.collecting_errors():
        job_id = await waiting.submit(visit, form.parse(MakeReport, exam_id=exam_id))
        return visit.redirect(f"{_address(exam_id)}/making/{job_id}")
    return await _list(visit, exam_id, form)


@router.get("/making/{job_id}")
async def making_page(visit: Author, exam_id: str, job_id: str) -> Response:
    job = await waiting.job_of(visit, job_id, MakeReport)
    if not job.ended:
        return waiting.progress_page(visit, job, "Making the technical report", "exams")
    if isinstance(job.error, InvalidInput | Conflict):
        form = Form.showing(job.asked(MakeReport).model_dump())
        form.errors[""] = job.error.message
        return await _list(visit, exam_id, form)
    return visit.redirect(f"{_address(exam_id)}/{job.outcome(MadeReport).id}")


@router.get("/{report_id}")
async def report_page(visit: Viewer, exam_id: str, report_id: str) -> Response:
    report = await visit.db.read(reports.get, exam_id, report_id)
    return visit.page(
        "reports/report.html",
        section="exams",
        report=report,
        changed=await visit.db.read(reports.changed_since, report),
    )


@router.get("/{report_id}/json")
async def report_file(visit: Viewer, exam_id: str, report_id: str) -> Response:
    report = await visit.db.read(reports.get, exam_id, report_id)
    name = f"{report.title} {report.first_day} to {report.last_day}.json".replace("/", "-")
    return download(iter([report.model_dump_json(indent=2).encode()]), name)


@router.post("/{report_id}/delete")
async def delete_report(visit: Author, exam_id: str, report_id: str) -> Response:
    await visit.confirm(
        "Delete this report?",
        "A new one for the same days will count whatever has changed since, and so may differ.",
        "Delete the report",
        back=f"{_address(exam_id)}/{report_id}",
    )
    await visit.db.write(reports.delete, exam_id, report_id, visit.stamp)
    return visit.redirect(_address(exam_id), "The report is deleted.")


def _address(exam_id: str) -> str:
    return f"/console/exams/{exam_id}/reports"


async def _list(visit: Visit, exam_id: str, form: Form | None, cursor: str = "") -> Response:
    exam = await visit.db.read(exams.get, exam_id)
    form = form or Form.showing(reports.past_year(visit.stamp, exam.delivery.time_zone))
    kept = await visit.db.read(reports.newest, exam_id, cursor)
    values = {"exam": exam, "form": form, "reports": kept, "cursor": cursor}
    return visit.page("reports/list.html", status=form.status, section="exams", **values)
