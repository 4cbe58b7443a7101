"""Read results: lists, timelines, records, summaries and files."""

import re
from collections.abc import Sequence
from typing import Annotated, Literal

from fastapi import APIRouter, Query
from fastapi.responses import StreamingResponse
from pydantic import AwareDatetime, BeforeValidator, Field

from cutline.db.statements import PAGE_SIZE
from cutline.services.exam_admin import live
from cutline.services.exam_admin.live import LiveSitting
from cutline.services.results import (
    appeal_record,
    history,
    listing,
    polling,
    releases,
    summary,
    timeline,
)
from cutline.services.results.appeal_record import Record
from cutline.services.results.history import Action, Revision
from cutline.services.results.in_bulk import exports
from cutline.services.results.listing import AttemptFilter, AttemptSummary
from cutline.services.results.summary import ResultsSummary
from cutline.services.results.timeline import Timeline
from cutline.web.api.conventions.auth import Reader
from cutline.web.api.conventions.errors import refusals
from cutline.web.api.conventions.paging import LARGEST_PAGE, Listing
from cutline.web.context import Context
from cutline.web.files.downloads import MEDIA_TYPES
from cutline.web.files.exports import export_response
from cutline.web.marks import QUICK_CHECK, check_marks

router = APIRouter(tags=["Results"])

_FILE = {
    200: {
        "description": "The file",
        "content": {MEDIA_TYPES[".csv"]: {}, MEDIA_TYPES[".xlsx"]: {}},
    },
    **refusals(404),
}


def _with_its_plus(time: object) -> object:
    """In an address, the + of an offset that was not escaped arrives as a space."""
    return re.sub(r"(T\S+) ", r"\1+", time) if isinstance(time, str) else time


Time = Annotated[AwareDatetime, BeforeValidator(_with_its_plus)]


class _Filter(AttemptFilter):
    active_before: Time | None = Field(
        None, description=AttemptFilter.model_fields["active_before"].description
    )


class AttemptQuery(_Filter):
    finished_since: Time | None = Field(
        None,
        description="Only attempts that closed or whose result changed at this time or later.",
        examples=["2027-01-31T09:00:00Z"],
    )
    cursor: str | None = Field(None, description="From the page before.", max_length=200)
    limit: int = Field(PAGE_SIZE, ge=1, le=LARGEST_PAGE)


class ListedAttempt(AttemptSummary):
    held: bool = Field(description="True if the examinee may not be told the result yet.")


async def with_held(context: Context, rows: Sequence[AttemptSummary]) -> list[ListedAttempt]:
    held = await context.db.read(releases.held_among, rows, context.now())
    return [ListedAttempt(**vars(each), held=each.id in held) for each in rows]


class ResultsQuery(_Filter):
    format: exports.Format = "csv"


@router.get("/attempts", responses=refusals())
async def list_attempts(
    context: Context, caller: Reader, wanted: Annotated[AttemptQuery, Query()]
) -> Listing[ListedAttempt]:
    """Newest first or, with `finished_since`, oldest change first.

    To poll, read every page, then ask again from the latest `closed_at` that you have seen. You
    miss nothing: an attempt comes again when it is settled, rescored, released or voided. It may
    also come again unchanged, so keep the latest copy of each `id`.
    """
    db, since = context.db, wanted.finished_since
    if since is None:
        page = await db.read(listing.newest, wanted, wanted.cursor, wanted.limit)
    else:
        while await db.write(polling.line_up, context.now()):
            pass
        page = await db.read(polling.finished_since, wanted, since, wanted.cursor, wanted.limit)
    return Listing(data=await with_held(context, page.rows), next_cursor=page.next_cursor)


@router.get("/attempts/{attempt_id}/timeline", responses=refusals(404))
async def get_timeline(context: Context, caller: Reader, attempt_id: str) -> Timeline:
    """Each item with its time, its mark and the probabilities after it, and scores by topic.

    Questions, answers and keys are there only if the API key may also manage.
    """
    with_keys = "manage" in caller.key.scopes
    return await context.db.read(timeline.timeline, attempt_id, with_keys=with_keys)


@router.get("/attempts/{attempt_id}/record", responses=refusals(404))
async def get_record(
    context: Context, caller: Reader, attempt_id: str, copy: Literal["staff", "candidate"] = "staff"
) -> Record:
    """The record of the decision, for an appeal. The candidate's copy gives no key away."""
    staff: appeal_record.Reader = "author" if "manage" in caller.key.scopes else "viewer"
    return await context.db.read(
        appeal_record.record, attempt_id, staff if copy == "staff" else copy
    )


@router.get("/attempts/{attempt_id}/revisions", responses=refusals(404))
async def list_revisions(context: Context, caller: Reader, attempt_id: str) -> Listing[Revision]:
    """Every result that the attempt has had, oldest first, on one page."""
    return Listing(data=await context.db.read(history.revisions, attempt_id), next_cursor=None)


@router.get("/attempts/{attempt_id}/actions", responses=refusals(404))
async def list_actions(context: Context, caller: Reader, attempt_id: str) -> Listing[Action]:
    """What staff did to the attempt and why, oldest first, on one page."""
    await context.db.read(listing.get, attempt_id)
    with_keys = "manage" in caller.key.scopes
    found = await context.db.read(history.actions, attempt_id, with_keys=with_keys)
    return Listing(data=found, next_cursor=None)


@router.get("/exams/{exam_id}/summary", responses=refusals(404))
async def get_results_summary(context: Context, caller: Reader, exam_id: str) -> ResultsSummary:
    """Counts by status, level and length, and the most-shown items."""
    await check_marks(context.db, exam_id, QUICK_CHECK)
    return await context.db.read(summary.summarise, exam_id)


@router.get("/exams/{exam_id}/live", responses=refusals(404))
async def get_live_sitting(
    context: Context,
    caller: Reader,
    exam_id: str,
    quiet_minutes: Annotated[int, Query(ge=1, le=1440)] = live.QUIET_MINUTES,
) -> LiveSitting:
    """Who is on which question now, and who has gone quiet.

    To page through everyone, use `GET /attempts` with `status=open`.
    """
    return await context.db.read(live.watch, exam_id, context.now(), quiet_minutes)


@router.get("/exams/{exam_id}/results", responses=_FILE, response_class=StreamingResponse)
async def export_results(
    context: Context, caller: Reader, exam_id: str, wanted: Annotated[ResultsQuery, Query()]
) -> StreamingResponse:
    """A file with one row for each attempt that the filters let through."""
    return await export_response(context.db, exam_id, "results", wanted.format, wanted)


@router.get("/exams/{exam_id}/answers", responses=_FILE, response_class=StreamingResponse)
async def export_answers(
    context: Context, caller: Reader, exam_id: str, format: exports.Format = "csv"
) -> StreamingResponse:
    """Closed attempts' marks (1, 0 or NA), as `cutline calibrate` reads them."""
    return await export_response(context.db, exam_id, "answers", format, AttemptFilter())
