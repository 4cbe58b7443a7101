"""Calibrations: fit, read, download, and classify answer sheets with them."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, Query, Response, UploadFile
from pydantic import BaseModel, Field

from cutline.errors import InvalidInput
from cutline.formats.designs import read_design
from cutline.formats.responses.read import Blanks
from cutline.services.banks import calibrations, reports
from cutline.services.banks.calibrations import CalibrationSummary, FileFormat
from cutline.services.banks.reports import CalibratedItem, CalibrationDetail, Shown
from cutline.services.calibrating.calibrating import (
    CalibrateFromAttempts,
    CalibrateFromDifficulty,
    CalibrateFromFile,
)
from cutline.services.calibrating.scoring import ScoreSheets, SheetsScored
from cutline.services.work.jobs import JobRequest
from cutline.web.api.conventions.auth import Manager
from cutline.web.api.conventions.errors import refusals
from cutline.web.api.conventions.paging import Listing, Paging
from cutline.web.context import Context, Runtime
from cutline.web.files.downloads import described, download
from cutline.web.jobs import LARGEST_UPLOAD, run_job, send_file, store_upload
from cutline.workflows.calibrating.calibrate import ModelName
from cutline.workflows.calibrating.fitting import typed_options
from cutline.workflows.score import Scores

router = APIRouter(tags=["Calibrations"])

_MULTIPART = Form(media_type="multipart/form-data")


class _Reading(BaseModel):
    blanks: Blanks | None = Field(
        None,
        description="What empty cells mean: a file with any is refused as `blanks_ambiguous` "
        "without it. `all-wrong` counts `NA` as wrong too.",
    )
    by_position: bool = Field(
        False, description="Match columns to items by order, after `unmatched_columns`."
    )


class _Fitting(BaseModel):
    source: Literal["file", "attempts", "difficulty"] = Field(
        "file",
        description="`attempts`: the answers given in this bank's exams. `difficulty`: no pilot, "
        "but the items' levels, or their judged difficulties and `cut_scores`, for a provisional "
        "calibration.",
    )
    file: UploadFile | None = Field(
        None, description="Responses, a parameter table or a JSON calibration."
    )
    model: ModelName | None = Field(None, description="`pooled`, or `rasch` with dimensions.")
    levels: str = Field("", description="Lowest first, with commas.", examples=["fail,pass"])
    cut_scores: str = Field(
        "",
        description="Totals or shares, with commas. From attempts, a fixed exam's own by default.",
        examples=["70%"],
    )
    levels_file: UploadFile | None = Field(
        None, description="A table with the columns `examinee` and `level`."
    )
    anchor_id: str | None = Field(
        None,
        description="The calibration whose scale and cuts to keep. From attempts at an adaptive "
        "exam, the exam's own by default, unless `cut_scores` or `levels_file` is given.",
    )
    exam_id: str | None = Field(None, description="Use the attempts at this exam only.")


class CalibrationForm(_Reading, _Fitting):
    pass


class SheetsForm(_Reading):
    file: UploadFile = Field(description="One row for each examinee: marks, or raw answers.")
    design: str = Field("", description="A design, as JSON or TOML, for its cuts, prior and loss.")


@router.post(
    "/banks/{bank_id}/calibrations",
    status_code=201,
    responses=refusals(404),
    max_body_size=LARGEST_UPLOAD,
)
async def create_calibration(
    context: Context, caller: Manager, bank_id: str, form: Annotated[CalibrationForm, _MULTIPART]
) -> CalibrationDetail:
    """Calibrate the items in use, and report on them. Exams and results do not change."""
    request = await _request(context, bank_id, form)
    return await run_job(context, request, caller.stamp, CalibrationDetail)


@router.get("/banks/{bank_id}/calibrations", responses=refusals(404))
async def list_calibrations(
    context: Context, _caller: Manager, bank_id: str, paging: Paging
) -> Listing[CalibrationSummary]:
    """Newest first."""
    page = await context.db.read(calibrations.of_bank, bank_id, paging.cursor, paging.limit)
    return Listing(data=list(page.rows), next_cursor=page.next_cursor)


@router.get("/calibrations/{calibration_id}", responses=refusals(404))
async def get_calibration(
    context: Context, _caller: Manager, calibration_id: str
) -> CalibrationDetail:
    """A calibration with its whole report."""
    return await context.db.read(reports.detail, calibration_id)


@router.get("/calibrations/{calibration_id}/items", responses=refusals(404))
async def list_calibrated_items(
    context: Context,
    _caller: Manager,
    calibration_id: str,
    paging: Paging,
    flag: Annotated[
        Shown | None, Query(description="One flag, any (`flagged`), or the items left out.")
    ] = None,
) -> Listing[CalibratedItem]:
    """Each item's parameters, curve, option analysis and flags."""
    page = await context.db.read(reports.items, calibration_id, flag, paging.cursor, paging.limit)
    return Listing(data=list(page.rows), next_cursor=page.next_cursor)


@router.get(
    "/calibrations/{calibration_id}/export",
    response_class=Response,
    responses=refusals(404) | described(".json", ".csv"),
)
async def export_calibration(
    context: Context, _caller: Manager, calibration_id: str, format: FileFormat = "json"
) -> Response:
    """The file that Cutline's commands read, or the parameter table, which `pooled` has not."""
    data, filename = await context.db.read(calibrations.as_file, calibration_id, format)
    return download([data], filename)


@router.post(
    "/calibrations/{calibration_id}/scores",
    response_model=Scores,
    responses=refusals(404) | described(".csv"),
    max_body_size=LARGEST_UPLOAD,
)
async def score_sheets(
    context: Context,
    caller: Manager,
    calibration_id: str,
    form: Annotated[SheetsForm, _MULTIPART],
    format: FileFormat = "json",
) -> Response:
    """Classify finished answer sheets, as `cutline score` does. No result is stored.

    Items that have been retired, or whose key has changed since the calibration, do not count.
    """
    request = ScoreSheets(
        calibration_id=calibration_id,
        design=read_design(form.design.encode(), "design"),
        upload_id=await store_upload(context, form.file),
        blanks=form.blanks,
        by_position=form.by_position,
        format=format,
    )
    return send_file(context, (await run_job(context, request, caller.stamp, SheetsScored)).file)


async def _request(context: Runtime, bank_id: str, form: CalibrationForm) -> JobRequest:
    _refuse_unused(form)
    options = typed_options(form.levels, form.cut_scores, form.model)
    if form.source == "difficulty":
        return CalibrateFromDifficulty(bank_id=bank_id, options=options)
    levels_id = await store_upload(context, form.levels_file) if form.levels_file else None
    if form.source == "attempts":
        return CalibrateFromAttempts(
            bank_id=bank_id,
            options=options,
            anchor_id=form.anchor_id,
            levels_upload_id=levels_id,
            exam_id=form.exam_id,
        )
    if form.file is None:
        raise InvalidInput("Send a file, or set source to attempts or difficulty.")
    return CalibrateFromFile(
        bank_id=bank_id,
        options=options,
        anchor_id=form.anchor_id,
        levels_upload_id=levels_id,
        upload_id=await store_upload(context, form.file),
        blanks=form.blanks,
        by_position=form.by_position,
    )


def _refuse_unused(form: CalibrationForm) -> None:
    others = {
        "file": ("exam_id",),
        "attempts": ("file", "blanks", "by_position"),
        "difficulty": ("file", "blanks", "by_position", "exam_id", "anchor_id", "levels_file"),
    }
    if unused := [name for name in others[form.source] if getattr(form, name)]:
        raise InvalidInput(f"With source {form.source}, leave out {' and '.join(unused)}.")
