"""The list of exams, and each one's overview."""

from fastapi import APIRouter, Response

from cutline.engine import Figures
from cutline.formats.designs import write_design
from cutline.services.attempts.model import Launch
from cutline.services.banks import overview as banks
from cutline.services.classes import classes
from cutline.services.exam_admin import overview, trying
from cutline.services.exams import exams
from cutline.services.monitoring.watch import watching
from cutline.web.console.visit import Author, Viewer
from cutline.web.context import site_url

router = APIRouter(prefix="/exams")


@router.get("")
async def list_exams(visit: Viewer, cursor: str | None = None, archived: bool = False) -> Response:
    return visit.page(
        "exams/list.html",
        exams=await visit.db.read(overview.summaries, cursor, archived=archived),
        any_archived=(await visit.db.read(overview.summaries, limit=1, archived=True)).rows,
        archived=archived,
        cursor=cursor,
        now=visit.stamp.now,
    )


@router.get("/{exam_id}")
async def exam_overview(visit: Viewer, exam_id: str) -> Response:
    exam = await visit.db.read(exams.get, exam_id)
    source = await visit.db.read(banks.detail, exam.bank_id)
    return visit.page(
        "exams/overview.html",
        exam=exam,
        figures=Figures.model_validate(exam.figures) if exam.figures and exam.design else None,
        source=source,
        design=exam.design and write_design(exam.design).decode(),
        drift=await visit.db.read(overview.drift, exam, source),
        watched=await visit.db.read(watching.warnings, exam.bank_id, exam_id),
        counts=(await visit.db.read(overview.counts, [exam_id]))[exam_id],
        usual_classes=await visit.db.read(classes.usual_for, exam.bank_id, exam_id),
        versions=await visit.db.read(exams.history, exam_id),
        now=visit.stamp.now,
    )


@router.post("/{exam_id}/try")
async def try_exam(visit: Author, exam_id: str) -> Response:
    launch = Launch(return_url=f"{site_url(visit.request)}/console/exams/{exam_id}")
    attempt = await visit.db.write(trying.try_exam, exam_id, launch, visit.stamp)
    return visit.redirect(f"/take/{attempt.token}")
