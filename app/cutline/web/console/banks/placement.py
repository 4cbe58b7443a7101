"""From a bank whose questions have levels to a placement exam in one form, and its refining."""

from fastapi import APIRouter, Response

from cutline.engine.calibration.levels import read_level_names
from cutline.services.banks import overview
from cutline.services.calibrating.placement import PublishPlacement, RefinePlacement, proposal_for
from cutline.web.console.exams import choices
from cutline.web.console.exams.publishing import confirm_if_twin, published, with_refusal
from cutline.web.console.forms import Form
from cutline.web.console.visit import Author, Visit
from cutline.web.console.waiting import job_of, submit

router = APIRouter()


@router.get("/banks/placing/{job_id}")
async def show_placing(visit: Author, job_id: str) -> Response:
    job = await job_of(visit, job_id, PublishPlacement, RefinePlacement)
    if not job.error:
        return published(visit, job)
    if job.kind == RefinePlacement.job_kind:
        exam_id = job.asked(RefinePlacement).exam_id
        return visit.page("exams/not_refined.html", exam_id=exam_id, reason=job.error.message)
    asked = job.asked(PublishPlacement)
    typed = {"title": asked.title, "levels": "\n".join(asked.levels)}
    form = Form.showing(typed | {"time_limit_minutes": asked.delivery.time_limit_minutes})
    return await _page(visit, asked.bank_id, with_refusal(form, job))


@router.get("/banks/{bank_id}/placement")
async def show_placement(visit: Author, bank_id: str) -> Response:
    return await _page(visit, bank_id, None)


@router.post("/banks/{bank_id}/placement")
async def publish_placement(visit: Author, bank_id: str) -> Response:
    form = await Form.posted(visit.request)
    known = proposal_for(await visit.db.read(overview.detail, bank_id)).certain
    if not (known or form["in_order"]):
        form.errors["in_order"] = "Put the levels in order, lowest first, and tick this."
    delivery = choices.time_limit(form).model_copy(update={"time_zone": visit.time_zone})
    with form.collecting_errors():
        levels = read_level_names(form["levels"])
        request = form.parse(PublishPlacement, bank_id=bank_id, levels=levels, delivery=delivery)
        if not form.errors:
            await confirm_if_twin(visit, request.title, bank_id=bank_id)
            return visit.redirect(f"/console/banks/placing/{await submit(visit, request)}")
    return await _page(visit, bank_id, form)


@router.post("/exams/{exam_id}/refine")
async def refine_placement(visit: Author, exam_id: str) -> Response:
    job_id = await submit(visit, RefinePlacement(exam_id=exam_id))
    return visit.redirect(f"/console/banks/placing/{job_id}")


async def _page(visit: Visit, bank_id: str, form: Form | None) -> Response:
    bank = await visit.db.read(overview.detail, bank_id)
    proposal = proposal_for(bank)
    form = form or Form.showing({"title": bank.name, "levels": "\n".join(proposal.levels)})
    values = {"form": form, "source": bank, "proposal": proposal}
    return visit.page("exams/placement.html", status=form.status, **values)
