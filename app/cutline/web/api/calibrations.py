"""Calibrations."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, UploadFile
from pydantic import BaseModel, Field

from cutline.services.banks.calibrating import CalibrateFromFile, CalibrationMade
from cutline.web.api.auth import Manager
from cutline.web.api.errors import refusals
from cutline.web.context import Context
from cutline.web.jobs import LARGEST_UPLOAD, run_job, store_upload
from cutline.workflows.calibrate import CalibrationOptions

router = APIRouter(tags=["Calibrations"])


class CalibrationForm(BaseModel):
    file: UploadFile = Field(description="Responses, a parameter table or a JSON calibration.")
    model: Literal["pooled", "proportions", "rasch", "2pl", "3pl"] | None = None
    levels: str = Field("", description="Lowest first, with commas.", examples=["fail,pass"])
    cut_scores: str = Field("", description="Totals or shares, with commas.", examples=["70%"])
    blanks: Literal["wrong", "not-given"] | None = None
    by_position: bool = Field(False, description="Match columns to items by order, not by name.")


@router.post(
    "/banks/{bank_id}/calibrations",
    status_code=201,
    responses=refusals(404),
    max_body_size=LARGEST_UPLOAD,
)
async def create_calibration(
    context: Context,
    caller: Manager,
    bank_id: str,
    form: Annotated[CalibrationForm, Form(media_type="multipart/form-data")],
) -> CalibrationMade:
    request = CalibrateFromFile(
        bank_id=bank_id,
        upload_id=await store_upload(context, form.file),
        options=CalibrationOptions(
            model=form.model, levels=_listed(form.levels), cut_scores=_listed(form.cut_scores)
        ),
        blanks=form.blanks,
        by_position=form.by_position,
    )
    return await run_job(context, request, caller.stamp, CalibrationMade)


def _listed(text: str) -> list[str] | None:
    return [part.strip() for part in text.split(",")] if text.strip() else None
