"""What staff may do to attempts and their results."""

from typing import Annotated

from fastapi import APIRouter, Body

from cutline.services.corrections import actions, marking_changes
from cutline.services.corrections.actions import AddTime, Reopen, Settle, Void
from cutline.services.corrections.bulk_actions import Acted, ActOnMany, ManyActions
from cutline.services.corrections.key_correction import CorrectKey, FinishRescoring, KeyCorrection
from cutline.services.corrections.marking_changes import MarkAgain, MarkingApplied, MarkingChange
from cutline.services.corrections.remarking import Rescored
from cutline.services.monitoring.screening import flags, screenings
from cutline.services.monitoring.screening.flags import Clear, ScreeningFlag, State
from cutline.services.monitoring.screening.screenings import Period, ScreenExam, Screening
from cutline.services.results import listing
from cutline.web.api.conventions.auth import Manager, Reader
from cutline.web.api.conventions.errors import refusals
from cutline.web.api.conventions.paging import Listing, Paging
from cutline.web.api.results.results import ListedAttempt, with_held
from cutline.web.context import Context
from cutline.web.jobs import run_job
from cutline.web.marks import check_marks

router = APIRouter(tags=["Reviews"])


async def _as_it_stands(context: Context, attempt_id: str) -> ListedAttempt:
    (listed,) = await with_held(context, [await context.db.read(listing.get, attempt_id)])
    return listed


@router.post(
    "/attempts/{attempt_id}/add-time",
    responses=refusals(404, conflicts="attempt_closed, no_time_limit"),
)
async def add_time(
    context: Context, caller: Manager, attempt_id: str, asked: AddTime
) -> ListedAttempt:
    """Move the deadline. The minutes are added to the examinee's extra time in this exam."""
    await context.db.write(actions.add_time, attempt_id, asked, caller.stamp)
    return await _as_it_stands(context, attempt_id)


@router.post(
    "/attempts/{attempt_id}/reopen",
    responses=refusals(404, conflicts="cannot_reopen, another_attempt_open"),
)
async def reopen_attempt(
    context: Context, caller: Manager, attempt_id: str, asked: Reopen
) -> ListedAttempt:
    """Let an attempt that the rule has not decided go on, by the same link, or restore a void one.

    A reopened attempt has no level until it finishes again. A restored one is exactly as it was
    before it was made void; `minutes` then lets one that had not finished go on.
    """
    await context.db.write(actions.reopen, attempt_id, asked, caller.stamp)
    return await _as_it_stands(context, attempt_id)


@router.post("/attempts/{attempt_id}/void", responses=refusals(404, conflicts="already_void"))
async def void_attempt(
    context: Context, caller: Manager, attempt_id: str, asked: Void
) -> ListedAttempt:
    """The attempt earns no level and counts in no chart or calibration. It stays on record."""
    await context.db.write(actions.void, attempt_id, asked, caller.stamp)
    return await _as_it_stands(context, attempt_id)


@router.post(
    "/attempts/{attempt_id}/settle", responses=refusals(404, conflicts="nothing_to_settle")
)
async def settle_attempt(
    context: Context, caller: Manager, attempt_id: str, asked: Settle
) -> ListedAttempt:
    """Choose the level of an attempt that is incomplete, ran out of time, or has a `review`.

    The timeline's `supports` says what its answers point to.
    """
    await context.db.write(actions.settle, attempt_id, asked, caller.stamp)
    return await _as_it_stands(context, attempt_id)


@router.post("/exams/{exam_id}/attempt-actions", responses=refusals(404))
async def act_on_many_attempts(
    context: Context, caller: Manager, exam_id: str, asked: ManyActions
) -> Acted:
    """Do one staff action to many of the exam's attempts. One that is refused stops no other."""
    return await run_job(context, ActOnMany(**dict(asked), exam_id=exam_id), caller.stamp, Acted)


@router.post(
    "/exams/{exam_id}/key-corrections",
    responses=refusals(404, conflicts="nothing_to_correct, exam_changed"),
)
async def correct_key(
    context: Context, caller: Manager, exam_id: str, asked: KeyCorrection
) -> Rescored:
    """Preview a corrected key or, with `preview` false, apply it to the bank and all its exams.

    Fixed exams are marked again; adaptive ones drop the item. A level falls only if its attempt
    is in `confirm_lower`. If the call is cut off, send it again.
    """
    return await run_job(
        context, CorrectKey(**dict(asked), exam_id=exam_id), caller.stamp, Rescored
    )


@router.post("/exams/{exam_id}/key-corrections/finish", responses=refusals(404))
async def finish_rescoring(context: Context, caller: Manager, exam_id: str) -> Rescored:
    """Rescore the attempts that an interrupted correction has not reached. No level falls."""
    return await run_job(context, FinishRescoring(exam_id=exam_id), caller.stamp, Rescored)


@router.get("/exams/{exam_id}/marking-changes", responses=refusals(404))
async def list_marking_changes(
    context: Context, caller: Manager, exam_id: str, paging: Paging
) -> Listing[MarkingChange]:
    """Typed answers that today's rules would mark otherwise. `limit` counts attempts."""
    await check_marks(context.db, exam_id)
    page = await context.db.read(marking_changes.newest, exam_id, paging.cursor, paging.limit)
    return Listing(data=list(page.rows), next_cursor=page.next_cursor)


@router.post(
    "/exams/{exam_id}/marking-changes",
    responses=refusals(404, conflicts="nothing_to_correct, exam_changed"),
)
async def apply_marking_changes(
    context: Context, caller: Manager, exam_id: str, asked: MarkingApplied
) -> Rescored:
    """Preview what today's rules do to those attempts or, with `preview` false, apply them.

    A level falls only if its attempt is in `confirm_lower`. If the call is cut off, send it again.
    """
    return await run_job(context, MarkAgain(**dict(asked), exam_id=exam_id), caller.stamp, Rescored)


@router.post("/exams/{exam_id}/marking-changes/keep", status_code=204, responses=refusals(404))
async def keep_marks(context: Context, caller: Manager, exam_id: str) -> None:
    """Leave those marks as they are, and end the notices. The change can still be applied."""
    await check_marks(context.db, exam_id)
    await context.db.write(marking_changes.keep, exam_id, caller.stamp)


@router.post("/exams/{exam_id}/screening", responses=refusals(404))
async def screen_exam(
    context: Context,
    caller: Manager,
    exam_id: str,
    asked: Annotated[Period | None, Body(examples=[{}, {"since": "2030-06-01T00:00:00Z"}])] = None,
) -> Screening:
    """Flag similar answers and implausible speed. No result changes, and no flag is raised twice.

    Too few attempts are refused with `too_little_data`, and a message that says how many it needs.
    """
    request = ScreenExam(exam_id=exam_id, **dict(asked or Period()))
    return await run_job(context, request, caller.stamp, Screening)


@router.get("/exams/{exam_id}/screening", responses=refusals(404))
async def get_screening(context: Context, caller: Reader, exam_id: str) -> Screening:
    """The latest screening."""
    return await context.db.read(screenings.get, exam_id)


@router.get("/exams/{exam_id}/flags", responses=refusals(404))
async def list_flags(
    context: Context, caller: Reader, exam_id: str, paging: Paging, state: State | None = None
) -> Listing[ScreeningFlag]:
    """Newest first. They are for staff: show none to an examinee."""
    page = await context.db.read(flags.of_exam, exam_id, state, paging.cursor, paging.limit)
    return Listing(data=list(page.rows), next_cursor=page.next_cursor)


@router.post("/flags/{flag_id}/clear", responses=refusals(404, conflicts="already_cleared"))
async def clear_flag(
    context: Context, caller: Manager, flag_id: str, asked: Clear
) -> ScreeningFlag:
    """Take it out of the review queue. Screening again does not bring it back."""
    return await context.db.write(flags.clear, flag_id, asked, caller.stamp)
