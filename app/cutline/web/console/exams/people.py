"""Who may sit an exam: personal links, accommodations and the open link."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from cutline.services.attempts.entry import starting
from cutline.services.classes import classes
from cutline.services.exam_admin.accommodations import Accommodations
from cutline.services.exams import exams
from cutline.services.rosters import people
from cutline.web.console.forms import Form
from cutline.web.console.rosters import links_are_local
from cutline.web.console.visit import Author, Viewer, Visit
from cutline.web.context import attempt_url, site_url
from cutline.web.files.links import SheetFormat, links_file

router = APIRouter(prefix="/exams/{exam_id}")

Search = Annotated[str, Query(max_length=200)]


@router.get("/people")
async def list_people(visit: Viewer, exam_id: str, q: Search = "", cursor: str = "") -> Response:
    return await people_page(visit, exam_id, Form(), q.strip(), cursor)


@router.get("/links.{file_format}")
async def download_links(
    visit: Author, exam_id: str, file_format: SheetFormat, q: Search = ""
) -> Response:
    return await links_file(visit.request, exam_id, file_format, q, for_excel=True)


@router.get("/people/{enrolment_id}")
async def person(visit: Author, exam_id: str, enrolment_id: str) -> Response:
    return await _person_page(visit, exam_id, enrolment_id)


@router.post("/people/{enrolment_id}")
async def accommodate(visit: Author, exam_id: str, enrolment_id: str) -> Response:
    form = await Form.posted(visit.request)
    with form.collecting_errors():
        typed = {name: form[name].strip() or 0 for name in Accommodations.model_fields}
        given = Accommodations.model_validate(typed)
        await visit.db.write(people.accommodate, exam_id, enrolment_id, given, visit.stamp)
        return visit.redirect(f"/console/exams/{exam_id}/people/{enrolment_id}", "Saved.")
    return await _person_page(visit, exam_id, enrolment_id, form)


@router.post("/people/{enrolment_id}/link")
async def new_link(visit: Author, exam_id: str, enrolment_id: str) -> Response:
    path = f"/console/exams/{exam_id}/people/{enrolment_id}"
    place = await visit.db.read(people.get, exam_id, enrolment_id)
    if place.status in ("ready", "open"):
        await visit.confirm(
            f"Replace the link of {place.name or place.examinee}?",
            "The link that they have stops working at once, even if they are sitting the exam. "
            "Their answers are kept.",
            "Replace the link",
            back=path,
        )
    await visit.db.write(people.new_link, exam_id, enrolment_id, visit.stamp)
    return visit.redirect(path, "The new link is below. Send it to them.")


@router.post("/people/{enrolment_id}/remove")
async def remove(visit: Author, exam_id: str, enrolment_id: str) -> Response:
    place = await visit.db.read(people.get, exam_id, enrolment_id)
    await visit.confirm(
        f"Remove {place.name or place.examinee} from this exam?",
        "Their link stops working. If you add them again, they get another.",
        "Remove them",
        back=f"/console/exams/{exam_id}/people/{enrolment_id}",
    )
    await visit.db.write(people.remove, exam_id, enrolment_id, visit.stamp)
    return to_people(visit, exam_id, "They are removed, and their link no longer works.")


def to_people(visit: Visit, exam_id: str, notice: str) -> Response:
    return visit.redirect(f"/console/exams/{exam_id}/people", notice)


async def people_page(
    visit: Visit, exam_id: str, form: Form, q: str = "", cursor: str = ""
) -> Response:
    exam = await visit.db.read(exams.get, exam_id)
    return visit.page(
        "exams/people.html",
        status=form.status,
        form=form,
        exam=exam,
        people=await visit.db.read(people.listing, exam_id, cursor, search=q),
        q=q,
        cursor=cursor,
        local_only=links_are_local(visit),
        classes=await visit.db.read(classes.by_whether_given, exam_id),
        open_url=f"{site_url(visit.request)}/open/{exam.open_token}",
    )


async def _person_page(
    visit: Visit, exam_id: str, enrolment_id: str, form: Form | None = None
) -> Response:
    place = await visit.db.read(people.get, exam_id, enrolment_id)
    form = form or Form.showing(place.model_dump(include=set(Accommodations.model_fields)))
    return visit.page(
        "exams/person.html",
        status=form.status,
        form=form,
        exam=await visit.db.read(exams.get, exam_id),
        person=place,
        retake_bar=(
            await visit.db.read(starting.allowance, enrolment_id, visit.stamp.now)
        ).retake_bar,
        take_url=attempt_url(visit.request, ""),
    )
