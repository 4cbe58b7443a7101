"""The routes that add people to an exam or a class, from a list or a file."""

from collections.abc import Awaitable, Callable
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Form, Query, Response, UploadFile
from fastapi.responses import JSONResponse
from pydantic import BaseModel, ConfigDict, Field

from cutline.errors import InvalidInput
from cutline.formats.people.rosters import RosterEntry
from cutline.services.access.users import Email
from cutline.services.exam_admin.accommodations import ExtraMinutes
from cutline.services.rosters.matching import Choice
from cutline.services.rosters.plans import RosterPreview
from cutline.services.rosters.rosters import (
    Choices,
    Invited,
    RosterOutcome,
    RosterRequest,
)
from cutline.services.values import Name, Value
from cutline.web.api.conventions.auth import Caller, Manager
from cutline.web.api.conventions.errors import refusals
from cutline.web.context import Context, Runtime
from cutline.web.jobs import LARGEST_UPLOAD, run_job, store_upload

LONGEST_LIST = 5000
_RESPONSES = refusals(404, conflicts="identity_conflict, stale_preview") | {
    200: {"model": RosterPreview, "description": "The preview. Nothing was stored."}
}
_ADDING: dict[str, Any] = {"status_code": 201, "responses": _RESPONSES, "response_model": Invited}

Target = Callable[..., Awaitable[RosterRequest]]  # a dependency that says what they are added to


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


def take_lists(router: APIRouter, target: Target, name: str, description: str) -> None:
    @router.post("/people", name=name, description=description, **_ADDING)
    async def add(
        context: Context,
        caller: Manager,
        empty: Annotated[RosterRequest, Depends(target)],
        new: NewPeople,
        flags: Annotated[RosterFlags, Query()],
    ) -> Invited | Response:
        return await _send(context, caller, empty, new, flags)


def take_files(router: APIRouter, target: Target, name: str, description: str) -> None:
    @router.post(
        "/roster", name=name, description=description, max_body_size=LARGEST_UPLOAD, **_ADDING
    )
    async def upload(
        context: Context,
        caller: Manager,
        empty: Annotated[RosterRequest, Depends(target)],
        form: Annotated[RosterForm, Form(media_type="multipart/form-data")],
        flags: Annotated[RosterFlags, Query()],
    ) -> Invited | Response:
        return await _send(context, caller, empty, form, flags)


async def _send(
    context: Runtime,
    caller: Caller,
    empty: RosterRequest,
    sent: NewPeople | RosterForm,
    flags: RosterFlags,
) -> Invited | Response:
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
