"""Add people to an exam by name, and print their slips."""

from functools import partial

from fastapi import APIRouter, Response

from cutline.services.exams import exams
from cutline.services.rosters import people
from cutline.services.rosters.rosters import InviteRoster
from cutline.web.console.exams.people import Search, people_page
from cutline.web.console.rosters import SLIPS_A_PAGE, RosterPages, adding_routes
from cutline.web.console.visit import Author
from cutline.web.context import attempt_url

router = APIRouter(prefix="/exams/{exam_id}")


@router.get("/slips")
async def print_links(visit: Author, exam_id: str, q: Search = "", cursor: str = "") -> Response:
    page = await visit.db.read(people.listing, exam_id, cursor, SLIPS_A_PAGE, q, invited_only=True)
    links = {p.id: attempt_url(visit.request, p.token) for p in page.rows if p.token}
    before, total = await visit.db.read(people.count_invited, exam_id, cursor, q)
    delivery = (await visit.db.read(exams.get, exam_id)).delivery
    pages = await _pages(visit, exam_id)
    return await pages.slips(links, people=page, before=before, total=total, q=q, times=delivery)


async def _pages(visit: Author, exam_id: str) -> RosterPages:
    title, empty = (await visit.db.read(exams.get, exam_id)).title, InviteRoster(exam_id=exam_id)
    return RosterPages(visit, "exam", "exams", title, empty, partial(people_page, visit, exam_id))


router.include_router(adding_routes(_pages))
