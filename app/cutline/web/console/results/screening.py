"""An exam's screening and its flags."""

from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from fastapi import APIRouter, Response

from cutline.services.exams import exams
from cutline.services.monitoring.screening import flags, screenings
from cutline.services.monitoring.screening.flags import Clear, State
from cutline.services.monitoring.screening.screenings import ScreenExam
from cutline.web.console.forms import Form, Typed
from cutline.web.console.visit import Author, Viewer, Visit
from cutline.web.console.waiting import job_of, progress_page, submit

router = APIRouter(prefix="/exams/{exam_id}/results/screening")


@router.get("")
async def screening_page(
    visit: Viewer, exam_id: str, state: State = "open", cursor: Typed = ""
) -> Response:
    return await _page(visit, exam_id, Form(), state, cursor)


@router.post("")
async def screen(visit: Author, exam_id: str) -> Response:
    form, exam = await Form.posted(visit.request), await visit.db.read(exams.get, exam_id)
    zone = ZoneInfo(exam.delivery.time_zone)
    since, until = _midnight(form, "since", zone, 0), _midnight(form, "until", zone, 1)
    with form.collecting_errors("until"):
        if not form.errors:
            job_id = await submit(visit, ScreenExam(exam_id=exam_id, since=since, until=until))
            return visit.redirect(f"{_address(exam_id)}/jobs/{job_id}")
    return await _page(visit, exam_id, form)


@router.get("/jobs/{job_id}")
async def screened(visit: Author, exam_id: str, job_id: str) -> Response:
    job = await job_of(visit, job_id, ScreenExam)
    if not job.ended:
        return progress_page(visit, job, "Screening the attempts", "exams")
    if job.error:
        return await _page(visit, exam_id, Form(), refusal=job.error.message)
    return visit.redirect(_address(exam_id), "The attempts are screened.")


@router.get("/flags/{flag_id}")
async def flag_page(visit: Author, exam_id: str, flag_id: str) -> Response:
    return await _flag_page(visit, flag_id, Form())


@router.post("/flags/{flag_id}")
async def clear(visit: Author, exam_id: str, flag_id: str) -> Response:
    form = await Form.posted(visit.request)
    with form.collecting_errors():
        flag = await visit.db.write(flags.clear, flag_id, form.parse(Clear), visit.stamp)
        return visit.redirect(_address(flag.attempt.exam_id), "The flag is cleared.")
    return await _flag_page(visit, flag_id, form)


def _address(exam_id: str) -> str:
    return f"/console/exams/{exam_id}/results/screening"


def _midnight(form: Form, name: str, zone: ZoneInfo, days_later: int) -> datetime | None:
    if not (typed := form[name].strip()):
        return None
    try:
        return datetime.combine(date.fromisoformat(typed) + timedelta(days_later), time(), zone)
    except (ValueError, OverflowError):
        form.errors[name] = "Enter a date, such as 2030-06-01."
        return None


async def _page(
    visit: Visit,
    exam_id: str,
    form: Form,
    state: State = "open",
    cursor: str = "",
    refusal: str | None = None,
) -> Response:
    return visit.page(
        "results/screening.html",
        status=form.status,
        section="exams",
        exam=await visit.db.read(exams.get, exam_id),
        screening=await visit.db.read(screenings.latest, exam_id),
        flags=await visit.db.read(flags.of_exam, exam_id, state, cursor),
        state=state,
        cursor=cursor,
        form=form,
        refusal=refusal,
    )


async def _flag_page(visit: Visit, flag_id: str, form: Form) -> Response:
    flag = await visit.db.read(flags.get, flag_id)
    exam = await visit.db.read(exams.get, flag.attempt.exam_id)
    return visit.page(
        "results/flag.html", status=form.status, section="exams", exam=exam, flag=flag, form=form
    )
