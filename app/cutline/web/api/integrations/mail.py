"""Mail to the people of an exam or a class, and the server that it goes through."""

from functools import partial

from fastapi import APIRouter
from pydantic import BaseModel, Field

from cutline.outbound.mail.message import Wording
from cutline.services.mail import accounts, automatic
from cutline.services.mail.accounts import Addressee
from cutline.services.mail.automatic import AutomaticMail
from cutline.services.mail.states import MailState
from cutline.services.mailings import previews, sending
from cutline.services.mailings.audiences import Mailing
from cutline.services.mailings.previews import Previewed
from cutline.services.mailings.sending import Outlook, Queued, SendMail
from cutline.services.outbox import messages
from cutline.services.outbox.messages import Message
from cutline.services.worker.message_kinds import KINDS
from cutline.web.api.conventions.auth import Caller, Manager
from cutline.web.api.conventions.errors import refusals
from cutline.web.context import Context, Runtime
from cutline.web.jobs import run_job

router = APIRouter(tags=["Mail"])

_NO_SERVER = "mail_not_set_up"
_NO_LINKS = f"{_NO_SERVER}, exam_archived, exam_closed, no_link"


class MailServer(BaseModel):
    ready: bool
    missing: list[str] = Field(description="The environment variables that must still be set.")
    sender: str | None


class ExamMail(BaseModel):
    automatic: AutomaticMail
    invitations: Outlook
    reminders: Outlook
    results: Outlook
    messages: dict[str, dict[str, int]] = Field(description="Counts by purpose, then by status.")


class ClassMail(BaseModel):
    invitations: Outlook
    preview: Wording


@router.get("/mail", responses=refusals())
async def get_mail_server(context: Context, _caller: Manager) -> MailServer:
    """Whether mail can be sent."""
    post = context.post
    return MailServer(ready=post.ready, missing=post.missing, sender=post.sender or None)


@router.post("/mail/test", status_code=202, responses=refusals(conflicts=_NO_SERVER))
async def send_test_mail(context: Context, caller: Manager, to: Addressee) -> Message:
    """Queue a test message. The outbox says how it went."""
    context.post.check_ready()
    message_id = await context.db.write(accounts.send_test, to.email, caller.stamp)
    return await context.db.read(messages.get, KINDS, message_id)


@router.post(
    "/exams/{exam_id}/invitations", status_code=202, responses=refusals(404, conflicts=_NO_LINKS)
)
async def send_invitations(context: Context, caller: Manager, exam_id: str) -> Queued:
    """Mail their own link to each person who has an address, has not started, and has not yet
    been sent that link at that address."""
    return await _send(context, caller, "invitation", exam_id)


@router.post(
    "/exams/{exam_id}/reminders", status_code=202, responses=refusals(404, conflicts=_NO_LINKS)
)
async def send_reminders(context: Context, caller: Manager, exam_id: str) -> Queued:
    """Remind each person who has not started. Nobody gets two within 12 hours."""
    return await _send(context, caller, "reminder", exam_id)


@router.post(
    "/exams/{exam_id}/result-mail",
    status_code=202,
    responses=refusals(404, conflicts=f"{_NO_SERVER}, no_result_shown"),
)
async def send_results(context: Context, caller: Manager, exam_id: str) -> Queued:
    """Mail each result that has not been mailed. One that is held waits for its release."""
    return await _send(context, caller, "result", exam_id)


@router.post(
    "/exams/{exam_id}/people/{enrolment_id}/invitation",
    status_code=202,
    responses=refusals(404, conflicts=f"{_NO_LINKS}, no_address"),
)
async def resend_invitation(
    context: Context, caller: Manager, exam_id: str, enrolment_id: str
) -> MailState:
    """Mail one person their link, whether or not they have had it."""
    context.post.check_ready()
    return await context.db.write(sending.invite_again, exam_id, enrolment_id, caller.stamp)


@router.get("/exams/{exam_id}/mail", responses=refusals(404))
async def get_exam_mail(context: Context, _caller: Manager, exam_id: str) -> ExamMail:
    """What the exam sends by itself, who is due each message, and what has been sent."""
    db, now = context.db, context.now()
    return ExamMail(
        automatic=await db.read(automatic.get, exam_id),
        invitations=await db.read(sending.outlook, "invitation", exam_id, now),
        reminders=await db.read(sending.outlook, "reminder", exam_id, now),
        results=await db.read(sending.outlook, "result", exam_id, now),
        messages=await db.read(sending.tally, exam_id),
    )


@router.put("/exams/{exam_id}/mail/automatic", responses=refusals(404, conflicts=_NO_SERVER))
async def set_automatic_mail(
    context: Context, caller: Manager, exam_id: str, wanted: AutomaticMail
) -> AutomaticMail:
    """Choose what is sent whenever someone finishes, from now on."""
    if wanted != AutomaticMail():
        context.post.check_ready()
    return await context.db.write(automatic.change, exam_id, wanted, caller.stamp)


@router.get("/exams/{exam_id}/mail/previews/{purpose}", responses=refusals(404))
async def preview_mail(
    context: Context, _caller: Manager, exam_id: str, purpose: Previewed
) -> Wording:
    """The message as it would go, with a stand-in for the person and their link."""
    write = partial(previews.of_exam, exam_id=exam_id, purpose=purpose)
    return await context.post.preview(context.db, write)


@router.get("/classes/{class_id}/mail", responses=refusals(404))
async def get_class_mail(context: Context, _caller: Manager, class_id: str) -> ClassMail:
    """How many pupils are due their lasting link, and the message that would carry it."""
    db = context.db
    return ClassMail(
        invitations=await db.read(sending.outlook, "class_invitation", class_id, context.now()),
        preview=await context.post.preview(db, partial(previews.of_class, class_id=class_id)),
    )


@router.post(
    "/classes/{class_id}/invitations",
    status_code=202,
    responses=refusals(404, conflicts=_NO_SERVER),
)
async def send_class_invitations(context: Context, caller: Manager, class_id: str) -> Queued:
    """Mail their lasting link to each pupil who has not yet been sent it at their address."""
    return await _send(context, caller, "class_invitation", class_id)


@router.post(
    "/classes/{class_id}/people/{pupil_id}/invitation",
    status_code=202,
    responses=refusals(404, conflicts=f"{_NO_SERVER}, no_address"),
)
async def resend_class_invitation(
    context: Context, caller: Manager, class_id: str, pupil_id: str
) -> MailState:
    """Mail one pupil their lasting link, whether or not they have had it."""
    context.post.check_ready()
    return await context.db.write(sending.invite_pupil_again, class_id, pupil_id, caller.stamp)


async def _send(context: Runtime, caller: Caller, mailing: Mailing, owner_id: str) -> Queued:
    context.post.check_ready()
    request = SendMail(mailing=mailing, owner_id=owner_id)
    return await run_job(context, request, caller.stamp, Queued)
