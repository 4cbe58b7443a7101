"""Rosters, personal links and accommodations."""

from typing import Annotated

from fastapi import APIRouter, Body, File, Query, Request, Response, UploadFile
from pydantic import ConfigDict, Field

from cutline.formats.rosters import RosterEntry
from cutline.services.access.users import Email
from cutline.services.exams import people
from cutline.services.exams.accommodations import Accommodations, ExtraMinutes
from cutline.services.exams.people import Enrolment, Place
from cutline.services.exams.rosters import Invited, InviteRoster
from cutline.services.values import Name, Value
from cutline.web.api.auth import AnyCaller, Caller, Deliverer, Manager
from cutline.web.api.errors import refusals
from cutline.web.api.paging import Listing, Paging
from cutline.web.context import Context, attempt_url
from cutline.web.downloads import MEDIA_TYPES
from cutline.web.jobs import LARGEST_UPLOAD, run_job, store_upload
from cutline.web.links import SheetFormat, links_file

router = APIRouter(prefix="/exams/{exam_id}", tags=["People"])

LONGEST_LIST = 5000


class NewPerson(Value):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    examinee: Name = Field(description="Your identifier, the same as when starting an attempt.")
    name: Name | None = None
    email: Email | None = None
    group: Name | None = None
    extra_minutes: ExtraMinutes = 0


class NewPeople(Value):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"people": [{"examinee": "candidate-17", "group": "A"}]}]}
    )

    people: list[NewPerson] = Field(min_length=1, max_length=LONGEST_LIST)


class PersonReply(Enrolment):
    url: str | None = Field(description="Their personal link. Null for a key that may not deliver.")


@router.post("/people", status_code=201, responses=refusals(404))
async def invite_people(context: Context, caller: Manager, exam_id: str, new: NewPeople) -> Invited:
    """Give each person a link. Someone who has one keeps it, and their details are updated."""
    entries = tuple(RosterEntry(**person.model_dump()) for person in new.people)
    request = InviteRoster(exam_id=exam_id, people=entries)
    return await run_job(context, request, caller.stamp, Invited)


@router.post("/roster", status_code=201, responses=refusals(404), max_body_size=LARGEST_UPLOAD)
async def upload_roster(
    context: Context,
    caller: Manager,
    exam_id: str,
    file: Annotated[
        UploadFile,
        File(description="CSV or xlsx, with examinee, name or email; group and extra_minutes too."),
    ],
) -> Invited:
    """Invite the people in a file. Uploading it again makes no duplicates."""
    request = InviteRoster(exam_id=exam_id, upload_id=await store_upload(context, file))
    return await run_job(context, request, caller.stamp, Invited)


@router.get("/people", responses=refusals(404))
async def list_people(
    request: Request,
    context: Context,
    caller: AnyCaller,
    exam_id: str,
    paging: Paging,
    search: Annotated[
        str, Query(max_length=200, description="Part of an identifier, name, email or group.")
    ] = "",
) -> Listing[PersonReply]:
    """Everyone with a place in the exam, in the order in which they were added."""
    page = await context.db.read(people.listing, exam_id, paging.cursor, paging.limit, search)
    data = [_reply(request, caller, place) for place in page.rows]
    return Listing(data=data, next_cursor=page.next_cursor)


@router.get(
    "/links",
    response_class=Response,
    responses={200: {"content": {MEDIA_TYPES[s]: {} for s in (".csv", ".xlsx")}}, **refusals(404)},
)
async def download_links(
    request: Request,
    _caller: Deliverer,
    exam_id: str,
    file_format: Annotated[SheetFormat, Query(alias="format")] = "csv",
) -> Response:
    """Everyone who was invited, with their personal link."""
    return await links_file(request, exam_id, file_format)


@router.get("/people/{person_id}", responses=refusals(404))
async def get_person(
    request: Request, context: Context, caller: AnyCaller, exam_id: str, person_id: str
) -> PersonReply:
    """One person's link, accommodations and latest attempt."""
    return _reply(request, caller, await context.db.read(people.get, exam_id, person_id))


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
    return _reply(request, caller, place)


@router.post("/people/{person_id}/link", responses=refusals(404, conflicts="no_attempts_left"))
async def make_new_link(
    request: Request, context: Context, caller: Deliverer, exam_id: str, person_id: str
) -> PersonReply:
    """Replace the link to their current attempt or, if they have none, invite them to the next."""
    place = await context.db.write(people.new_link, exam_id, person_id, caller.stamp)
    return _reply(request, caller, place)


@router.delete(
    "/people/{person_id}", status_code=204, responses=refusals(404, conflicts="already_started")
)
async def remove_person(context: Context, caller: Manager, exam_id: str, person_id: str) -> None:
    """Withdraw the invitation of someone who has not started. Their link stops working."""
    await context.db.write(people.remove, exam_id, person_id, caller.stamp)


def _reply(request: Request, caller: Caller, place: Place) -> PersonReply:
    token = place.token if "deliver" in caller.key.scopes else None
    url = attempt_url(request, token) if token else None
    return PersonReply(**place.model_dump(exclude={"token"}), url=url)
