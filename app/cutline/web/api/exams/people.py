"""Rosters, personal links and accommodations."""

from typing import Annotated

from fastapi import APIRouter, Body, Query, Request, Response
from pydantic import Field

from cutline.services.exam_admin.accommodations import Accommodations
from cutline.services.rosters import people
from cutline.services.rosters.people import Enrolment, Place
from cutline.services.rosters.rosters import (
    InviteRoster,
    RosterRequest,
)
from cutline.web.api.conventions.auth import AnyCaller, Caller, Deliverer, Manager
from cutline.web.api.conventions.errors import refusals
from cutline.web.api.conventions.paging import Listing, Paging
from cutline.web.api.rosters import take_files, take_lists
from cutline.web.context import Context, attempt_url, runtime_of
from cutline.web.files.downloads import described
from cutline.web.files.links import SheetFormat, links_file

router = APIRouter(prefix="/exams/{exam_id}", tags=["People"])

Search = Annotated[
    str, Query(max_length=200, description="Part of an identifier, name, email or group.")
]


class PersonReply(Enrolment):
    url: str | None = Field(description="Their personal link. Null for a key that may not deliver.")


async def _inviting(exam_id: str) -> RosterRequest:
    return InviteRoster(exam_id=exam_id)


take_lists(
    router, _inviting, "invite_people", "Give each person a link. Someone who has one keeps it."
)
take_files(
    router,
    _inviting,
    "upload_roster",
    "Invite the people in a file. Uploading it again makes no duplicates.",
)


@router.get("/people", responses=refusals(404))
async def list_people(
    request: Request,
    context: Context,
    caller: AnyCaller,
    exam_id: str,
    paging: Paging,
    search: Search = "",
) -> Listing[PersonReply]:
    """Everyone with a place in the exam, in the order in which they were added."""
    page = await context.db.read(people.listing, exam_id, paging.cursor, paging.limit, search)
    data = await _replies(request, caller, exam_id, list(page.rows))
    return Listing(data=data, next_cursor=page.next_cursor)


@router.get("/links", response_class=Response, responses=described(".csv", ".xlsx") | refusals(404))
async def download_links(
    request: Request,
    _caller: Deliverer,
    exam_id: str,
    file_format: Annotated[SheetFormat, Query(alias="format")] = "csv",
    search: Search = "",
) -> Response:
    """Everyone who was invited, with their personal link."""
    return await links_file(request, exam_id, file_format, search)


@router.get("/people/{person_id}", responses=refusals(404))
async def get_person(
    request: Request, context: Context, caller: AnyCaller, exam_id: str, person_id: str
) -> PersonReply:
    """One person's link, accommodations and latest attempt."""
    place = await context.db.read(people.get, exam_id, person_id)
    return await _reply(request, caller, exam_id, place)


@router.patch("/people/{person_id}", responses=refusals(404))
async def set_accommodations(
    request: Request,
    context: Context,
    caller: Manager,
    exam_id: str,
    person_id: str,
    given: Annotated[Accommodations, Body(examples=[{"extra_minutes": 15}])],
) -> PersonReply:
    """Set their extra time and extra attempts, as totals. A running attempt's deadline moves."""
    place = await context.db.write(people.accommodate, exam_id, person_id, given, caller.stamp)
    return await _reply(request, caller, exam_id, place)


@router.post(
    "/people/{person_id}/link",
    responses=refusals(404, conflicts="no_attempts_left, already_passed, result_held"),
)
async def make_new_link(
    request: Request, context: Context, caller: Deliverer, exam_id: str, person_id: str
) -> PersonReply:
    """Replace the link to their current attempt or, if they have none, invite them to the next."""
    place = await context.db.write(people.new_link, exam_id, person_id, caller.stamp)
    return await _reply(request, caller, exam_id, place)


@router.delete(
    "/people/{person_id}", status_code=204, responses=refusals(404, conflicts="already_started")
)
async def remove_person(context: Context, caller: Manager, exam_id: str, person_id: str) -> None:
    """Withdraw the invitation of someone who has not started. Their link stops working."""
    await context.db.write(people.remove, exam_id, person_id, caller.stamp)


async def _replies(
    request: Request, caller: Caller, exam_id: str, places: list[Place]
) -> list[PersonReply]:
    if "results" not in caller.key.scopes:
        db = runtime_of(request).db
        places = await db.read(people.without_held_levels, exam_id, places, caller.stamp.now)
    return [_with_link(request, caller, place) for place in places]


async def _reply(request: Request, caller: Caller, exam_id: str, place: Place) -> PersonReply:
    return (await _replies(request, caller, exam_id, [place]))[0]


def _with_link(request: Request, caller: Caller, place: Place) -> PersonReply:
    token = place.token if "deliver" in caller.key.scopes else None
    url = attempt_url(request, token) if token else None
    return PersonReply(**place.model_dump(exclude={"token"}), url=url)
