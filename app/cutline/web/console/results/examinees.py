"""Find an examinee, see their attempts, erase them."""

from fastapi import APIRouter, Response

from cutline.services.results import erasure, examinees, listing
from cutline.services.results.listing import AttemptFilter
from cutline.web.console.forms import Form, Typed
from cutline.web.console.visit import Administrator, Viewer, Visit

router = APIRouter(prefix="/examinees")


@router.get("")
async def examinees_page(visit: Viewer, search: Typed = "", cursor: Typed = "") -> Response:
    found = await visit.db.read(examinees.newest, search.strip(), cursor)
    return visit.page("examinees/list.html", found=found, search=search, cursor=cursor)


@router.get("/{examinee_id}")
async def examinee_page(visit: Viewer, examinee_id: str, cursor: Typed = "") -> Response:
    examinee = await visit.db.read(examinees.get, examinee_id)
    theirs = await visit.db.read(listing.newest, AttemptFilter(examinee_id=examinee.id), cursor)
    return visit.page("examinees/examinee.html", examinee=examinee, attempts=theirs, cursor=cursor)


@router.get("/{examinee_id}/erase")
async def erase_page(visit: Administrator, examinee_id: str) -> Response:
    return await _erase_page(visit, examinee_id, Form())


@router.post("/{examinee_id}/erase")
async def erase(visit: Administrator, examinee_id: str) -> Response:
    form = await Form.posted(visit.request)
    if not form["understood"]:
        form.errors["understood"] = "Tick the box to confirm."
        return await _erase_page(visit, examinee_id, form)
    await visit.db.write(erasure.erase, examinee_id, visit.stamp)
    return visit.redirect("/console/examinees", "The examinee is erased.")


async def _erase_page(visit: Visit, examinee_id: str, form: Form) -> Response:
    examinee = await visit.db.read(examinees.get, examinee_id)
    return visit.page("examinees/erase.html", status=form.status, examinee=examinee, form=form)
