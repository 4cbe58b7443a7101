"""Publish exams and their versions, and change their settings."""

from typing import Annotated

from fastapi import APIRouter, Body, Query, Request
from pydantic import ConfigDict, Field

from cutline.errors import Forbidden
from cutline.services.attempts import views
from cutline.services.attempts.entry import arrivals
from cutline.services.attempts.model import Launch
from cutline.services.calibrating.placement import NewPlacement, PublishPlacement, RefinePlacement
from cutline.services.exam_admin import archiving, overview, publishing, releasing, settings, trying
from cutline.services.exam_admin.archiving import DeleteExam
from cutline.services.exam_admin.overview import ExamSummary
from cutline.services.exam_admin.previewing import ExamPreview, PreviewExam
from cutline.services.exam_admin.publishing import CopyChanges, NewExam, PublishExam
from cutline.services.exam_admin.releasing import Releasing
from cutline.services.exam_admin.settings import ExamChanges
from cutline.services.exam_admin.shortening import ExamShortening, Replay, ShortenExam
from cutline.services.exams import exams
from cutline.services.exams.content import Choices
from cutline.services.exams.exams import Exam, PublishedVersion
from cutline.services.results import holding
from cutline.services.results.holding import Holding
from cutline.services.values import Value
from cutline.web.api.attempts.replies import AttemptReply, attempt_reply
from cutline.web.api.conventions.auth import AnyCaller, Deliverer, Manager
from cutline.web.api.conventions.errors import refusals
from cutline.web.api.conventions.paging import Listing, Paging
from cutline.web.context import Context
from cutline.web.jobs import run_job
from cutline.web.open_links import OpenLink, open_link_of

router = APIRouter(prefix="/exams", tags=["Exams"])


class Closing(Value):
    model_config = ConfigDict(json_schema_extra={"examples": [{"end_running": False}]})

    end_running: bool = Field(
        False, description="Give running attempts one more minute, in place of their own deadline."
    )


@router.post("", status_code=201, responses=refusals(404))
async def publish_exam(context: Context, caller: Manager, exam: NewExam) -> Exam:
    """Publish an adaptive exam from a calibration, or a fixed exam or pilot from a bank.

    The design is simulated first, which takes a few seconds. One that the bank cannot support is
    refused as `unsupported_design`, and one that guessers often pass as `guessable_design`.
    """
    request = PublishExam(**exam.model_dump(exclude_unset=True))
    return await run_job(context, request, caller.stamp, Exam)


@router.post("/preview", responses=refusals(404))
async def preview_exam(context: Context, caller: Manager, exam: NewExam) -> ExamPreview:
    """What publishing this would find, and one person's questions. No exam or attempt is stored."""
    request = PreviewExam(**exam.model_dump(exclude_unset=True))
    return await run_job(context, request, caller.stamp, ExamPreview)


@router.post("/placement", status_code=201, responses=refusals(404, conflicts="bank_changed"))
async def publish_placement(context: Context, caller: Manager, exam: NewPlacement) -> Exam:
    """Publish a provisional placement exam from the questions' levels, with no pilot or pass mark.

    Where the names do not tell their order and `levels` is empty, it is refused as
    `level_order_unknown`.
    """
    request = PublishPlacement(**exam.model_dump(exclude_unset=True))
    return await run_job(context, request, caller.stamp, Exam)


@router.post(
    "/{exam_id}/refine",
    status_code=201,
    responses=refusals(404, conflicts="bank_changed, exam_archived"),
)
async def refine_placement(context: Context, caller: Manager, exam_id: str) -> Exam:
    """Publish a placement exam's next version, from the bank as it is now and the answers so far.

    The levels stay on the same scale, and no earlier result changes.
    """
    return await run_job(context, RefinePlacement(exam_id=exam_id), caller.stamp, Exam)


@router.get("", responses=refusals())
async def list_exams(
    context: Context,
    _caller: AnyCaller,
    paging: Paging,
    bank_id: Annotated[str | None, Query(description="Only this bank's exams.")] = None,
    archived: Annotated[bool, Query(description="List the archived exams instead.")] = False,
) -> Listing[ExamSummary]:
    """Newest first."""
    page = await context.db.read(overview.summaries, paging.cursor, paging.limit, bank_id, archived)
    return Listing(data=list(page.rows), next_cursor=page.next_cursor)


@router.get("/{exam_id}", responses=refusals(404))
async def get_exam(context: Context, caller: AnyCaller, exam_id: str) -> Exam:
    """The current version and settings. A key that only reads results gets no access code."""
    exam = await context.db.read(exams.get, exam_id)
    if {"deliver", "manage"} & set(caller.key.scopes):
        return exam
    delivery = exam.delivery.model_copy(update={"access_code": None})
    return exam.model_copy(update={"delivery": delivery})


@router.patch("/{exam_id}", responses=refusals(404, conflicts="exam_archived"))
async def change_exam(
    context: Context, caller: Manager, exam_id: str, changes: ExamChanges
) -> Exam:
    """Change the title or settings. Running attempts gain any time this gives, and lose none."""
    return await context.db.write(settings.change, exam_id, changes, caller.stamp)


@router.post("/{exam_id}/close", responses=refusals(404))
async def close_exam(
    context: Context, caller: Manager, exam_id: str, closing: Closing | None = None
) -> Exam:
    """Set the closing time to now. To open it again, change `delivery.closes_at`."""
    end_running = closing is not None and closing.end_running
    return await context.db.write(settings.close_now, exam_id, end_running, caller.stamp)


@router.get("/{exam_id}/release", responses=refusals(404))
async def get_release(context: Context, caller: AnyCaller, exam_id: str) -> Holding:
    """What examinees may not see yet."""
    return await context.db.read(holding.of, exam_id, caller.stamp.now)


@router.post("/{exam_id}/release", responses=refusals(404))
async def release_results(
    context: Context, caller: Manager, exam_id: str, asked: Releasing | None = None
) -> Holding:
    """Show held results, and later ones as they come. Sending it again changes nothing."""
    return await context.db.write(releasing.release, exam_id, asked or Releasing(), caller.stamp)


@router.post("/{exam_id}/archive", responses=refusals(404, conflicts="exam_in_progress"))
async def archive_exam(context: Context, caller: Manager, exam_id: str) -> Exam:
    """Close the exam and take it off the list. Its people and results stay."""
    return await context.db.write(archiving.archive, exam_id, caller.stamp)


@router.post("/{exam_id}/restore", responses=refusals(404))
async def restore_exam(context: Context, caller: Manager, exam_id: str) -> Exam:
    """Put an archived exam back on the list. It stays closed."""
    return await context.db.write(archiving.restore, exam_id, caller.stamp)


@router.delete("/{exam_id}", status_code=204, responses=refusals(404, conflicts="exam_has_results"))
async def delete_exam(context: Context, caller: Manager, exam_id: str) -> None:
    """Delete an exam that nobody but staff has started, with its versions and invitations."""
    await run_job(context, DeleteExam(exam_id=exam_id), caller.stamp, DeleteExam)


@router.post("/{exam_id}/access-code", responses=refusals(404))
async def make_access_code(context: Context, caller: Manager, exam_id: str) -> Exam:
    """Turn the open link on with a new code. Setting `delivery.access_code` null turns it off."""
    return await context.db.write(settings.set_open_link, exam_id, True, caller.stamp)


@router.get("/{exam_id}/open-link", responses=refusals(404))
async def get_open_link(
    request: Request, context: Context, caller: Manager, exam_id: str
) -> OpenLink:
    """Its address, and HTML that frames it. Its settings are in the exam's `delivery`."""
    exam = await context.db.read(exams.get, exam_id)
    joined = await context.db.read(arrivals.count_today, exam_id, caller.stamp.now)
    return open_link_of(request, exam, joined)


@router.get("/{exam_id}/versions", responses=refusals(404), response_model_exclude_unset=True)
async def list_exam_versions(
    context: Context, _caller: Manager, exam_id: str
) -> Listing[PublishedVersion]:
    """Every version, newest first, on one page."""
    return Listing(data=await context.db.read(exams.history, exam_id), next_cursor=None)


@router.post("/{exam_id}/versions", status_code=201, responses=refusals(404))
async def publish_exam_version(
    context: Context,
    caller: Manager,
    exam_id: str,
    changes: Annotated[Choices, Body(examples=[{}, {"calibration_id": "CALIBRATION"}])],
) -> Exam:
    """Publish the bank as it is now. Fields that are left out keep the last version's choices.

    Settings, people and links stay. Attempts that have started keep their version.
    """
    request = await context.db.read(publishing.next_request, exam_id, changes)
    return await run_job(context, request, caller.stamp, Exam)


@router.post("/{exam_id}/copies", status_code=201, responses=refusals(404))
async def copy_exam(
    context: Context,
    caller: Manager,
    exam_id: str,
    changes: Annotated[CopyChanges | None, Body(examples=[{}, {"title": "Week 2"}])] = None,
) -> Exam:
    """Publish a new exam with this one's choices and settings, from the bank as it is now.

    It has none of this one's people, results, links or access code, or dates that have passed.
    """
    request = await context.db.read(publishing.copy_request, exam_id, changes or CopyChanges())
    return await run_job(context, request, caller.stamp, Exam)


@router.post("/{exam_id}/shorten", responses=refusals(404))
async def shorten_exam(
    context: Context,
    caller: Manager,
    exam_id: str,
    asked: Annotated[Replay | None, Body(examples=[{}, {"too_high": 0.01}])] = None,
) -> ExamShortening:
    """Replay a fixed exam's complete attempts, as `cutline shorten` does. No result changes."""
    request = ShortenExam(exam_id=exam_id, **(asked or Replay()).model_dump())
    return await run_job(context, request, caller.stamp, ExamShortening)


@router.post("/{exam_id}/tries", status_code=201, responses=refusals(404))
async def try_exam(
    request: Request, context: Context, caller: Deliverer, exam_id: str
) -> AttemptReply:
    """Start an attempt that counts in no result or calibration, even if the exam is closed."""
    if "manage" not in caller.key.scopes:
        raise Forbidden("This call needs a key with both the scopes deliver and manage.")
    launch = Launch(frame_origins=caller.key.origins)
    attempt = await context.db.write(trying.try_exam, exam_id, launch, caller.stamp, start_now=True)
    return attempt_reply(request, caller.key, await context.db.read(views.by_id, attempt.id))
