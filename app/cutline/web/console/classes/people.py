"""A class's roster, and each pupil's link and history."""

from functools import partial

from fastapi import APIRouter, Response

from cutline.services.classes import classes, grid, pupils
from cutline.services.classes.pupils import AddPupils, ExtraTime
from cutline.web.console.exams.people import Search
from cutline.web.console.forms import Form
from cutline.web.console.rosters import SLIPS_A_PAGE, RosterPages, adding_routes, links_are_local
from cutline.web.console.visit import Author, Viewer, Visit
from cutline.web.context import pupil_url
from cutline.web.files.links import SheetFormat, class_links_file

router = APIRouter(prefix="/classes/{class_id}")


@router.get("/people")
async def list_people(visit: Viewer, class_id: str, q: Search = "", cursor: str = "") -> Response:
    return await _people_page(visit, class_id, Form(), q.strip(), cursor)


@router.get("/links.{file_format}")
async def download_links(
    visit: Author, class_id: str, file_format: SheetFormat, q: Search = ""
) -> Response:
    return await class_links_file(visit.request, class_id, file_format, q, for_excel=True)


@router.get("/slips")
async def print_links(visit: Author, class_id: str, q: Search = "", cursor: str = "") -> Response:
    page = await visit.db.read(pupils.listing, class_id, cursor, SLIPS_A_PAGE, q)
    links = {pupil.id: pupil_url(visit.request, pupil.token) for pupil in page.rows}
    before, total = await visit.db.read(pupils.count, class_id, cursor, q)
    pages = await _pages(visit, class_id)
    return await pages.slips(links, people=page, before=before, total=total, q=q, times=None)


@router.get("/people/{pupil_id}")
async def show_pupil(visit: Viewer, class_id: str, pupil_id: str) -> Response:
    return await _pupil_page(visit, class_id, pupil_id)


@router.post("/people/{pupil_id}")
async def set_extra_time(visit: Author, class_id: str, pupil_id: str) -> Response:
    form = await Form.posted(visit.request)
    with form.collecting_errors():
        given = ExtraTime.model_validate({"extra_minutes": form["extra_minutes"].strip() or 0})
        await visit.db.write(
            pupils.set_extra_time, class_id, pupil_id, given.extra_minutes, visit.stamp
        )
        return visit.redirect(f"/console/classes/{class_id}/people/{pupil_id}", "Saved.")
    return await _pupil_page(visit, class_id, pupil_id, form)


@router.post("/people/{pupil_id}/link")
async def new_link(visit: Author, class_id: str, pupil_id: str) -> Response:
    path = f"/console/classes/{class_id}/people/{pupil_id}"
    pupil = await visit.db.read(pupils.get, class_id, pupil_id)
    await visit.confirm(
        f"Replace the link of {pupil.name or pupil.examinee}?",
        "It stops working at once, and so do their links to this class's exams, even one that "
        "they are sitting. The new link leads to all of them, with their answers kept.",
        "Replace the link",
        back=path,
    )
    await visit.db.write(pupils.new_link, class_id, pupil_id, visit.stamp)
    return visit.redirect(path, "The new link is below. Send it to them.")


@router.post("/people/{pupil_id}/remove")
async def remove(visit: Author, class_id: str, pupil_id: str) -> Response:
    path = f"/console/classes/{class_id}/people"
    pupil = await visit.db.read(pupils.get, class_id, pupil_id)
    await visit.confirm(
        f"Remove {pupil.name or pupil.examinee} from this class?",
        "Their link stops working, and they lose the class's exams that they have not started. "
        "Their results stay with the exams.",
        "Remove them",
        back=f"{path}/{pupil_id}",
    )
    await visit.db.write(pupils.remove, class_id, pupil_id, visit.stamp)
    return visit.redirect(path, "They are removed, and their link no longer works.")


async def _pages(visit: Author, class_id: str) -> RosterPages:
    name, empty = (await visit.db.read(classes.get, class_id)).name, AddPupils(class_id=class_id)
    people_page = partial(_people_page, visit, class_id)
    return RosterPages(visit, "class", "classes", name, empty, people_page)


async def _people_page(
    visit: Visit, class_id: str, form: Form, q: str = "", cursor: str = ""
) -> Response:
    return visit.page(
        "classes/people.html",
        status=form.status,
        form=form,
        saved=await visit.db.read(classes.get, class_id),
        people=await visit.db.read(pupils.listing, class_id, cursor, search=q),
        q=q,
        cursor=cursor,
        local_only=links_are_local(visit),
    )


async def _pupil_page(
    visit: Visit, class_id: str, pupil_id: str, form: Form | None = None
) -> Response:
    pupil = await visit.db.read(pupils.get, class_id, pupil_id)
    form = form or Form.showing({"extra_minutes": pupil.extra_minutes})
    return visit.page(
        "classes/pupil.html",
        status=form.status,
        form=form,
        saved=await visit.db.read(classes.get, class_id),
        pupil=pupil,
        link=pupil_url(visit.request, pupil.token),
        results=await visit.db.read(grid.history, class_id, pupil_id),
    )


router.include_router(adding_routes(_pages))
