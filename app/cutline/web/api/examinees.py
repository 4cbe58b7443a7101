"""The people who sit exams."""

from typing import Annotated

from fastapi import APIRouter, Query

from cutline.services.results import erasure, examinees
from cutline.services.results.examinees import ExamineeSummary
from cutline.web.api.auth import Manager, Reader
from cutline.web.api.errors import refusals
from cutline.web.api.paging import Listing, Paging
from cutline.web.context import Context

router = APIRouter(tags=["Examinees"])

Search = Annotated[
    str | None, Query(max_length=200, description="Part of a name, identifier, email or group.")
]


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


@router.delete("/examinees/{examinee_id}", status_code=204, responses=refusals(404))
async def erase_examinee(context: Context, caller: Manager, examinee_id: str) -> None:
    """Remove their personal data for good, and end their links. Nameless results stay."""
    await context.db.write(erasure.erase, examinee_id, caller.stamp)
