"""A class's roster and its lasting links."""

from typing import Annotated

from fastapi import APIRouter, Body, Query, Request, Response
from pydantic import Field

from cutline.services.classes import grid, pupils
from cutline.services.classes.grid import PastResult
from cutline.services.classes.pupils import AddPupils, ExtraTime, LinkedPupil, Pupil
from cutline.services.rosters.rosters import RosterRequest
from cutline.web.api.conventions.auth import AnyCaller, Caller, Deliverer, Manager, Reader
from cutline.web.api.conventions.errors import refusals
from cutline.web.api.conventions.paging import Listing, Paging
from cutline.web.api.exams.people import Search
from cutline.web.api.rosters import take_files, take_lists
from cutline.web.context import Context, pupil_url
from cutline.web.files.downloads import described
from cutline.web.files.links import SheetFormat, class_links_file

router = APIRouter(prefix="/classes/{class_id}", tags=["Classes"])


class PupilReply(Pupil):
    url: str | None = Field(description="Their lasting link. Null for a key that may not deliver.")


async def _adding(class_id: str) -> RosterRequest:
    return AddPupils(class_id=class_id)


take_lists(
    router,
    _adding,
    "add_pupils",
    "Give each person a lasting link and the class's exams. Someone who is here keeps theirs.",
)
take_files(
    router,
    _adding,
    "upload_class_roster",
    "Add the people in a file. Uploading it again makes no duplicates, and removes nobody.",
)


@router.get("/people", responses=refusals(404))
async def list_pupils(
    request: Request,
    context: Context,
    caller: AnyCaller,
    class_id: str,
    paging: Paging,
    search: Search = "",
) -> Listing[PupilReply]:
    """In the order in which they were added."""
    page = await context.db.read(pupils.listing, class_id, paging.cursor, paging.limit, search)
    data = [_reply(request, caller, pupil) for pupil in page.rows]
    return Listing(data=data, next_cursor=page.next_cursor)


@router.get("/links", response_class=Response, responses=described(".csv", ".xlsx") | refusals(404))
async def download_class_links(
    request: Request,
    _caller: Deliverer,
    class_id: str,
    file_format: Annotated[SheetFormat, Query(alias="format")] = "csv",
    search: Search = "",
) -> Response:
    """Every pupil, with their lasting link."""
    return await class_links_file(request, class_id, file_format, search)


@router.get("/people/{pupil_id}", responses=refusals(404))
async def get_pupil(
    request: Request, context: Context, caller: AnyCaller, class_id: str, pupil_id: str
) -> PupilReply:
    """One pupil and their link."""
    return _reply(request, caller, await context.db.read(pupils.get, class_id, pupil_id))


@router.get("/people/{pupil_id}/results", responses=refusals(404))
async def list_pupil_results(
    context: Context, _caller: Reader, class_id: str, pupil_id: str
) -> Listing[PastResult]:
    """All the results that their line of the grid rests on, oldest first."""
    return Listing(data=await context.db.read(grid.history, class_id, pupil_id), next_cursor=None)


@router.patch("/people/{pupil_id}", responses=refusals(404))
async def set_pupil_extra_time(
    request: Request,
    context: Context,
    caller: Manager,
    class_id: str,
    pupil_id: str,
    given: Annotated[ExtraTime, Body(examples=[{"extra_minutes": 15}])],
) -> PupilReply:
    """Set their extra time in each of the class's current and later exams."""
    minutes = given.extra_minutes
    pupil = await context.db.write(pupils.set_extra_time, class_id, pupil_id, minutes, caller.stamp)
    return _reply(request, caller, pupil)


@router.post("/people/{pupil_id}/link", responses=refusals(404))
async def replace_pupil_link(
    request: Request, context: Context, caller: Deliverer, class_id: str, pupil_id: str
) -> PupilReply:
    """Replace their lasting link, and with it the links to their attempts at the class's exams."""
    pupil = await context.db.write(pupils.new_link, class_id, pupil_id, caller.stamp)
    return _reply(request, caller, pupil)


@router.delete("/people/{pupil_id}", status_code=204, responses=refusals(404))
async def remove_pupil(context: Context, caller: Manager, class_id: str, pupil_id: str) -> None:
    """Their link and unused invitations go. Their results stay with the exams."""
    await context.db.write(pupils.remove, class_id, pupil_id, caller.stamp)


def _reply(request: Request, caller: Caller, pupil: LinkedPupil) -> PupilReply:
    url = pupil_url(request, pupil.token) if "deliver" in caller.key.scopes else None
    return PupilReply(**pupil.model_dump(exclude={"token"}), url=url)
