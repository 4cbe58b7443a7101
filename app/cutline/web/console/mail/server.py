"""The mail server: whether there is one, how to set it, and a message to test it."""

from fastapi import APIRouter, Response

from cutline.services.mail import accounts, queues
from cutline.services.mail.accounts import Addressee
from cutline.services.outbox import messages
from cutline.web.console.forms import Form
from cutline.web.console.visit import Administrator, Visit

router = APIRouter(prefix="/settings/mail")


@router.get("")
async def mail_server(visit: Administrator) -> Response:
    return await _page(visit, Form.showing({"email": visit.login.user.email}))


@router.post("/test")
async def send_test(visit: Administrator) -> Response:
    form = await Form.posted(visit.request)
    with form.collecting_errors():
        visit.context.post.check_ready()
        address = form.parse(Addressee).email
        message_id = await visit.db.write(accounts.send_test, address, visit.stamp)
        return visit.redirect(f"/console/settings/outbox/{message_id}")
    return await _page(visit, form)


async def _page(visit: Visit, form: Form) -> Response:
    return visit.page(
        "settings/mail.html",
        status=form.status,
        form=form,
        post=visit.context.post,
        queues=queues.NAMES,
        backlog=await visit.db.read(messages.backlog),
    )
