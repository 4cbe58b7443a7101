"""Mail to the people of an exam or a class."""

from functools import partial
from typing import get_args

from fastapi import APIRouter, Response

from cutline.services.access import users
from cutline.services.classes import classes
from cutline.services.exams import exams
from cutline.services.mail import automatic
from cutline.services.mail.automatic import AutomaticMail
from cutline.services.mailings import previews, sending
from cutline.services.mailings.audiences import ExamMailing, Mailing
from cutline.services.mailings.previews import Previewed
from cutline.services.mailings.sending import Queued, SendMail
from cutline.services.results import holding
from cutline.web.console.forms import Form
from cutline.web.console.rosters import links_are_local
from cutline.web.console.visit import Author, Visit
from cutline.web.jobs import run_job
from cutline.wording import counted

router = APIRouter()


@router.get("/exams/{exam_id}/mail")
async def exam_mail(visit: Author, exam_id: str) -> Response:
    return await _exam_page(visit, exam_id, Form())


@router.post("/exams/{exam_id}/mail")
async def change_automatic_mail(visit: Author, exam_id: str) -> Response:
    form = await Form.posted(visit.request)
    with form.collecting_errors():
        wanted = AutomaticMail(results=bool(form["results"]), notify=tuple(form.all("notify")))
        if wanted != AutomaticMail():
            visit.context.post.check_ready()
        await visit.db.write(automatic.change, exam_id, wanted, visit.stamp)
        return visit.redirect(f"/console/exams/{exam_id}/mail", "Saved.")
    return await _exam_page(visit, exam_id, form)


@router.post("/exams/{exam_id}/mail/{mailing}")
async def send_to_exam(visit: Author, exam_id: str, mailing: ExamMailing) -> Response:
    return await _send(visit, mailing, exam_id, f"/console/exams/{exam_id}/mail")


@router.post("/exams/{exam_id}/people/{enrolment_id}/invitation")
async def invite_again(visit: Author, exam_id: str, enrolment_id: str) -> Response:
    visit.context.post.check_ready()
    await visit.db.write(sending.invite_again, exam_id, enrolment_id, visit.stamp)
    path = f"/console/exams/{exam_id}/people/{enrolment_id}"
    return visit.redirect(path, "Their link is on its way.")


@router.get("/classes/{class_id}/mail")
async def class_mail(visit: Author, class_id: str) -> Response:
    db, post = visit.db, visit.context.post
    return visit.page(
        "mail/class.html",
        section="classes",
        saved=await db.read(classes.get, class_id),
        post=post,
        local_only=links_are_local(visit),
        outlook=await db.read(sending.outlook, "class_invitation", class_id, visit.stamp.now),
        preview=await post.preview(db, partial(previews.of_class, class_id=class_id)),
    )


@router.post("/classes/{class_id}/mail")
async def send_to_class(visit: Author, class_id: str) -> Response:
    return await _send(visit, "class_invitation", class_id, f"/console/classes/{class_id}/people")


@router.post("/classes/{class_id}/people/{pupil_id}/invitation")
async def invite_pupil_again(visit: Author, class_id: str, pupil_id: str) -> Response:
    visit.context.post.check_ready()
    await visit.db.write(sending.invite_pupil_again, class_id, pupil_id, visit.stamp)
    path = f"/console/classes/{class_id}/people/{pupil_id}"
    return visit.redirect(path, "Their link is on its way.")


async def _send(visit: Visit, mailing: Mailing, owner_id: str, back: str) -> Response:
    visit.context.post.check_ready()
    request = SendMail(mailing=mailing, owner_id=owner_id)
    queued = (await run_job(visit.context, request, visit.stamp, Queued)).queued
    nothing = "Nothing was sent, as everyone who has an address has had it."
    return visit.redirect(back, f"Queued {counted(queued, 'message')}." if queued else nothing)


async def _exam_page(visit: Visit, exam_id: str, form: Form) -> Response:
    db, post, now = visit.db, visit.context.post, visit.stamp.now
    chosen = await db.read(automatic.get, exam_id)
    typed = {"results": form["results"], "notify": form.all("notify")}
    return visit.page(
        "mail/exam.html",
        status=form.status,
        section="exams",
        form=form,
        exam=await db.read(exams.get, exam_id),
        post=post,
        local_only=links_are_local(visit),
        chosen=typed if form.errors else chosen,
        colleagues=[each.user for each in await db.read(users.all_accounts) if not each.disabled],
        held=(await db.read(holding.of, exam_id, now)).results_held,
        tally=await db.read(sending.tally, exam_id),
        failures=await db.read(sending.failures, exam_id),
        outlooks={
            each: await db.read(sending.outlook, each, exam_id, now)
            for each in get_args(ExamMailing)
        },
        previews={
            each: await post.preview(db, partial(previews.of_exam, exam_id=exam_id, purpose=each))
            for each in get_args(Previewed)
        },
    )
