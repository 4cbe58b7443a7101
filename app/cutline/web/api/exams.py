"""Exams."""

from fastapi import APIRouter

from cutline.services.exams.exams import Exam
from cutline.services.exams.publishing import NewExam, PublishExam
from cutline.web.api.auth import Manager
from cutline.web.api.errors import refusals
from cutline.web.context import Context
from cutline.web.jobs import run_job

router = APIRouter(tags=["Exams"])


@router.post("/exams", status_code=201, responses=refusals(404))
async def publish_exam(context: Context, caller: Manager, exam: NewExam) -> Exam:
    request = PublishExam(**exam.model_dump(exclude_unset=True))
    return await run_job(context, request, caller.stamp, Exam)
