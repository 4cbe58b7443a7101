"""One attempt: its timeline, its record, and what staff may do to it."""

from typing import Any, Literal

from fastapi import APIRouter, Response

from cutline.items.content.html import with_media_prefix
from cutline.services.attempts import store, views
from cutline.services.corrections import actions
from cutline.services.lti import courses
from cutline.services.monitoring.screening import flags
from cutline.services.results import appeal_record
from cutline.web.attempts import up_to_date
from cutline.web.console.forms import Form
from cutline.web.console.results.certificates import about_attempt
from cutline.web.console.visit import Author, Viewer, Visit
from cutline.web.files.media import media_response

router = APIRouter(prefix="/attempts/{attempt_id}")

Name = Literal["add-time", "reopen", "void", "settle"]
NOTICES: dict[Name, str] = {
    "add-time": "The time is added.",
    "reopen": "The attempt is reopened.",
    "void": "The attempt is void.",
    "settle": "Your decision is recorded.",
}


@router.get("")
async def attempt_page(visit: Viewer, attempt_id: str) -> Response:
    grade = await visit.db.read(courses.delivery_for, attempt_id)
    certificate = await about_attempt(visit, attempt_id)
    raised = await visit.db.read(flags.of_attempt, attempt_id)
    return await _page(visit, attempt_id, "attempt", flags=raised, **certificate, grade=grade)


@router.get("/record")
async def record_page(
    visit: Viewer, attempt_id: str, copy: Literal["staff", "candidate"] = "staff"
) -> Response:
    return await _page(visit, attempt_id, "record", for_candidate=copy == "candidate")


@router.get("/media/{digest}")
async def attempt_media(visit: Author, attempt_id: str, digest: str) -> Response:
    attempt = await visit.db.read(store.get, attempt_id)
    return media_response(visit.request, await visit.db.read(views.media, attempt.token, digest))


@router.get("/actions/{name}")
async def action_page(visit: Author, attempt_id: str, name: Name) -> Response:
    undo = await visit.db.read(actions.undo_of, attempt_id)
    return await _page(visit, attempt_id, f"actions/{name}", form=Form(), undo=undo)


@router.post("/actions/{name}")
async def act(visit: Author, attempt_id: str, name: Name) -> Response:
    asked, service = actions.BY_NAME[name]
    undo = await visit.db.read(actions.undo_of, attempt_id)
    notice = "The attempt is restored." if undo else NOTICES[name]
    form = await Form.posted(visit.request)
    with form.collecting_errors():
        await visit.db.write(service, attempt_id, form.parse(asked), visit.stamp)
        return visit.redirect(f"/console/attempts/{attempt_id}", notice)
    return await _page(visit, attempt_id, f"actions/{name}", form=form, undo=undo, status=422)


async def _page(
    visit: Visit, attempt_id: str, template: str, *, for_candidate: bool = False, **values: Any
) -> Response:
    await up_to_date(visit.context, await visit.db.read(views.by_id, attempt_id))
    staff: appeal_record.Reader = "viewer" if visit.login.user.role == "viewer" else "author"
    found = await visit.db.read(
        appeal_record.record, attempt_id, "candidate" if for_candidate else staff
    )
    return visit.page(
        f"results/{template}.html",
        section="exams",
        record=found,
        attempt=found.attempt,
        possible=await visit.db.read(actions.possible, attempt_id) if staff == "author" else (),
        now=visit.stamp.now,
        with_media=lambda html: with_media_prefix(html, f"/console/attempts/{attempt_id}/media/"),
        **values,
    )
