"""Rosters, personal links and accommodations."""

from typing import Annotated

from fastapi import APIRouter, Body, Form, Query, Request, Response, UploadFile
from fastapi.responses import JSONResponse
from pydantic import BaseModel, ConfigDict, Field

from cutline.errors import InvalidInput
from cutline.formats.people.rosters import RosterEntry
from cutline.services.access.users import Email
from cutline.services.exam_admin.accommodations import Accommodations, ExtraMinutes
from cutline.services.rosters import people
from cutline.services.rosters.matching import Choice
from cutline.services.rosters.people import Enrolment, Place
from cutline.services.rosters.plans import RosterPreview
from cutline.services.rosters.rosters import (
    Choices,
    Invited,
    InviteRoster,
    RosterOutcome,
    RosterRequest,
)
from cutline.services.values import Name, Value
from cutline.web.api.conventions.auth import AnyCaller, Caller, Deliverer, Manager
from cutline.web.api.conventions.errors import refusals
from cutline.web.api.conventions.paging import Listing, Paging
from cutline.web.context import Context, Runtime, attempt_url, runtime_of
from cutline.web.files.downloads import MEDIA_TYPES
from cutline.web.files.links import SheetFormat, links_file
from cutline.web.jobs import LARGEST_UPLOAD, run_job, store_upload

router = APIRouter(prefix="/exams/{exam_id}", tags=["People"])

LONGEST_LIST = 5000
INVITING = refusals(404, conflicts="identity_conflict, stale_preview") | {
    200: {"model": RosterPreview, "description": "The preview. Nothing was stored."}
}

Search = Annotated[
    str, Query(max_length=200, description="Part of an identifier, name, email or group.")
]


class NewPerson(Value):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    examinee: Name = Field(description="Your identifier, the same as when starting an attempt.")
    name: Name | None = None
    email: Email | None = None
    group: Name | None = None
    extra_minutes: ExtraMinutes = 0


class RosterFlags(BaseModel):
    """In the query or in the body."""

    preview: bool = Field(False, description="True only says what the list would do.")
    update_people: bool = Field(
        False, description="Rows that conflict with a known person are that person: update them."
    )
    keep_apart: bool = Field(False, description="Such rows are other people: add them.")


class RosterOptions(RosterFlags, Value):
    same_person: list[int] = Field([], description="Rows of the preview, chosen one by one.")
    someone_else: list[int] = []
    fingerprint: Name | None = Field(None, description="Of the preview that you chose from.")

    def choices(self, query: RosterFlags) -> Choices:
        update_people = self.update_people or query.update_people
        keep_apart = self.keep_apart or query.keep_apart
        if (update_people and keep_apart) or {*self.same_person} & {*self.someone_else}:
            raise InvalidInput("A row cannot be both the same person and someone else.")
        rows: dict[int, Choice] = dict.fromkeys(self.same_person, "same_person")
        rows.update(dict.fromkeys(self.someone_else, "someone_else"))
        apart: Choice | None = "someone_else" if keep_apart else None
        conflicts: Choice | None = "same_person" if update_people else apart
        return Choices(conflicts=conflicts, rows=rows, fingerprint=self.fingerprint)


class NewPeople(RosterOptions):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"people": [{"examinee": "candidate-17", "group": "A"}]}]}
    )

    people: list[NewPerson] = Field(min_length=1, max_length=LONGEST_LIST)


class RosterForm(RosterOptions):
    model_config = ConfigDict(extra="ignore")

    file: UploadFile = Field(
        description="CSV or xlsx, with examinee, name or email; group and extra_minutes too."
    )


class PersonReply(Enrolment):
    url: str | None = Field(description="Their personal link. Null for a key that may not deliver.")


@router.post("/people", status_code=201, responses=INVITING, response_model=Invited)
async def invite_people(
    context: Context,
    caller: Manager,
    exam_id: str,
    new: NewPeople,
    flags: Annotated[RosterFlags, Query()],
) -> Invited | Response:
    """Give each person a link. Someone who has one keeps it."""
    return await send_roster(context, caller, InviteRoster(exam_id=exam_id), new, flags)


@router.post(
    "/roster",
    status_code=201,
    responses=INVITING,
    response_model=Invited,
    max_body_size=LARGEST_UPLOAD,
)
async def upload_roster(
    context: Context,
    caller: Manager,
    exam_id: str,
    form: Annotated[RosterForm, Form(media_type="multipart/form-data")],
    flags: Annotated[RosterFlags, Query()],
) -> Invited | Response:
    """Invite the people in a file. Uploading it again makes no duplicates."""
    return await send_roster(context, caller, InviteRoster(exam_id=exam_id), form, flags)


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


async def send_roster(
    context: Runtime,
    caller: Caller,
    empty: RosterRequest,
    sent: NewPeople | RosterForm,
    flags: RosterFlags,
) -> Invited | Response:
    """`empty` says what they are added to."""
    asked: dict[str, object] = {"choices": sent.choices(flags)}
    if isinstance(sent, RosterForm):
        asked["upload_id"] = await store_upload(context, sent.file)
    else:
        asked["people"] = tuple(RosterEntry(**person.model_dump()) for person in sent.people)
    if preview := sent.preview or flags.preview:
        asked["preview"] = "always"
    request = empty.model_copy(update=asked)
    outcome = await run_job(context, request, caller.stamp, RosterOutcome)
    if preview and outcome.preview:
        return JSONResponse(outcome.preview.model_dump())
    return outcome.invited()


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
