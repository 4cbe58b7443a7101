"""The people who sit exams."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field

from cutline.services.corrections.actions import Reason
from cutline.services.erasure import notes
from cutline.services.erasure.erasure import Erased, EraseExaminee
from cutline.services.erasure.notes import Note
from cutline.services.results import examinees
from cutline.services.results.examinees import ExamineeSummary
from cutline.services.rosters import details
from cutline.services.values import Value
from cutline.web.api.conventions.auth import Manager, Reader
from cutline.web.api.conventions.errors import refusals
from cutline.web.api.conventions.paging import Listing, Paging
from cutline.web.context import Context
from cutline.web.jobs import run_job

router = APIRouter(tags=["Examinees"])

Search = Annotated[
    str | None, Query(max_length=200, description="Part of a name, identifier, email or group.")
]


class Decided(Value):
    text: Reason | None = Field(
        description="What it is to say. Null keeps it as it is.", examples=["Copied from [erased]."]
    )


@router.get("/examinees", responses=refusals())
async def list_examinees(
    context: Context, caller: Reader, paging: Paging, search: Search = None
) -> Listing[ExamineeSummary]:
    """Newest first. Those who were erased are left out."""
    page = await context.db.read(examinees.newest, search, paging.cursor, paging.limit)
    return Listing(data=list(page.rows), next_cursor=page.next_cursor)


@router.get("/examinees/{examinee_id}", responses=refusals(404))
async def get_examinee(context: Context, caller: Reader, examinee_id: str) -> ExamineeSummary:
    """Their attempts are at `/attempts?examinee_id=`."""
    return await context.db.read(examinees.get, examinee_id)


@router.patch(
    "/examinees/{examinee_id}",
    status_code=204,
    responses=refusals(404, conflicts="not_on_a_roster"),
)
async def correct_examinee(
    context: Context, caller: Manager, examinee_id: str, new: details.Details
) -> None:
    """Correct their name or address. Their links and results stay.

    An identifier that was that name or address is corrected with it. The old one still finds them.
    """
    await context.db.write(details.correct, examinee_id, new, caller.stamp)


@router.get("/examinees/{examinee_id}/notes", responses=refusals(404))
async def list_notes_naming(context: Context, caller: Manager, examinee_id: str) -> Listing[Note]:
    """Notes outside their own attempts that may name them. Erasing them leaves these to confirm."""
    return Listing(data=await context.db.read(notes.naming, examinee_id), next_cursor=None)


@router.delete("/examinees/{examinee_id}", status_code=204, responses=refusals(404))
async def erase_examinee(context: Context, caller: Manager, examinee_id: str) -> None:
    """Remove their personal data for good, and end their links. Nameless results stay.

    Other notes that may name them are not changed: confirm each one at `/erasure-notes`.
    """
    await run_job(context, EraseExaminee(examinee_id=examinee_id), caller.stamp, Erased)


@router.get("/erasure-notes", responses=refusals())
async def list_notes_to_confirm(context: Context, caller: Manager) -> Listing[Note]:
    """Notes that may name someone who has been erased."""
    return Listing(data=await context.db.read(notes.waiting), next_cursor=None)


@router.put("/erasure-notes/{note_id}", status_code=204, responses=refusals(404))
async def confirm_note(context: Context, caller: Manager, note_id: str, decided: Decided) -> None:
    """Rewrite the note wherever it stands, or keep it."""
    await context.db.write(notes.confirm_one, note_id, decided.text, caller.stamp)
