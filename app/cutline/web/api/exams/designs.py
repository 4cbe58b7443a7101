"""Try designs before publishing one."""

from typing import Annotated

from fastapi import APIRouter, Body

from cutline.services.exams.content import AdaptiveChoices
from cutline.services.exams.designing import (
    AdviseDesign,
    Aim,
    CompareDesigns,
    Comparison,
    Curve,
    TraceCurve,
)
from cutline.web.api.conventions.auth import Manager
from cutline.web.api.conventions.errors import refusals
from cutline.web.context import Context
from cutline.web.jobs import run_job
from cutline.workflows.advice import Advice

router = APIRouter(prefix="/calibrations/{calibration_id}", tags=["Designs"])

Chosen = Annotated[AdaptiveChoices, Body(examples=[{}, {"worse_mistake": "false_pass"}])]


@router.post("/curve", responses=refusals(404))
async def trace_curve(
    context: Context, caller: Manager, calibration_id: str, choices: Chosen
) -> Curve:
    """Accuracy and both error rates against length, as the confidence asked for rises.

    Under the `risk` rule, as the price of an item falls.
    """
    request = TraceCurve(calibration_id=calibration_id, **choices.model_dump(exclude_unset=True))
    return await run_job(context, request, caller.stamp, Curve)


@router.post("/comparison", responses=refusals(404))
async def compare_presets(
    context: Context, caller: Manager, calibration_id: str, choices: Chosen
) -> Comparison:
    """How each preset does with this design, from a quick check to certification."""
    given = choices.model_dump(exclude_unset=True)
    request = CompareDesigns(calibration_id=calibration_id, **given)
    return await run_job(context, request, caller.stamp, Comparison)


@router.post("/advice", responses=refusals(404))
async def advise_design(context: Context, caller: Manager, calibration_id: str, aim: Aim) -> Advice:
    """The design that meets a goal, or comes nearest. The search can take a minute."""
    request = AdviseDesign(calibration_id=calibration_id, **aim.model_dump(exclude_unset=True))
    return await run_job(context, request, caller.stamp, Advice)
