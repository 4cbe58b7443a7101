"""Correct a wrong key: find the item, give the right answer, preview, apply."""

from fastapi import APIRouter, Response

from cutline.services.access import states
from cutline.services.banks import items
from cutline.services.corrections import corrected_versions, marking_changes
from cutline.services.corrections.key_correction import CorrectKey, FinishRescoring
from cutline.services.corrections.marking_changes import MarkAgain
from cutline.services.corrections.remarking import Rescored
from cutline.services.exams import exams
from cutline.services.results import listing
from cutline.services.work.jobs import Job, JobRequest
from cutline.web.console.forms import Form, Typed
from cutline.web.console.results import marking_fields
from cutline.web.console.visit import Author, Visit
from cutline.web.console.waiting import job_of, progress_page, submit
from cutline.web.marks import check_marks

router = APIRouter(prefix="/exams/{exam_id}/results/corrections")


@router.get("")
async def find_item(
    visit: Author, exam_id: str, search: Typed = "", cursor: Typed = ""
) -> Response:
    exam = await visit.db.read(exams.get, exam_id)
    found = await visit.db.read(items.search, exam.bank_id, items.ItemFilter(search=search), cursor)
    kept = await visit.db.read(marking_changes.any_kept, exam_id)
    values = {"exam": exam, "found": found, "search": search, "cursor": cursor, "kept": kept}
    return visit.page("results/corrections/find.html", status=200, section="exams", **values)


@router.get("/new")
async def key_page(visit: Author, exam_id: str, item: Typed, version: Typed = "") -> Response:
    await visit.db.watch(states.exam_item, f"{exam_id}/{item}")
    return await _key_page(visit, exam_id, item, version, Form())


@router.post("/new")
async def preview(visit: Author, exam_id: str, item: Typed, version: Typed = "") -> Response:
    await visit.db.watch(states.exam_item, f"{exam_id}/{item}")
    form = await Form.posted(visit.request)
    key = (*form.all("option"), *form["accepted"].splitlines(), *_typed_for_parts(form))
    held = await visit.db.read(corrected_versions.held_item, exam_id, item, version or None)
    marking = marking_fields.new_marking(form, held.item, key)
    with form.collecting_errors():
        request = form.parse(
            CorrectKey, exam_id=exam_id, item=item, item_version_id=version or None, **marking
        )
        if not form.errors:
            return await _follow(visit, exam_id, request)
    return await _key_page(visit, exam_id, item, version, form)


@router.post("/finish")
async def finish(visit: Author, exam_id: str) -> Response:
    return await _follow(visit, exam_id, FinishRescoring(exam_id=exam_id))


@router.get("/marking")
async def marking_page(visit: Author, exam_id: str, cursor: Typed = "") -> Response:
    await check_marks(visit.context.db, exam_id)
    form = Form.showing({"reason": "Typed answers are marked by today's rules."})
    return await _marking_page(visit, exam_id, cursor, form)


@router.post("/marking")
async def preview_marking(visit: Author, exam_id: str) -> Response:
    form = await Form.posted(visit.request)
    with form.collecting_errors():
        return await _follow(visit, exam_id, form.parse(MarkAgain, exam_id=exam_id, preview=True))
    return await _marking_page(visit, exam_id, "", form)


@router.post("/marking/keep")
async def keep_marks(visit: Author, exam_id: str) -> Response:
    await visit.db.write(marking_changes.keep, exam_id, visit.stamp)
    notice = "The marks stay as they are. Those answers are still listed under Correct a key."
    return visit.redirect(f"/console/exams/{exam_id}/results", notice)


@router.get("/{job_id}")
async def outcome_page(visit: Author, exam_id: str, job_id: str) -> Response:
    job = await job_of(visit, job_id, CorrectKey, MarkAgain, FinishRescoring)
    if not job.ended:
        return progress_page(visit, job, "Going through the attempts", "exams")
    rescored = None if job.error else job.outcome(Rescored)
    changed = [change.attempt_id for change in rescored.changes] if rescored else []
    return visit.page(
        "results/corrections/outcome.html",
        section="exams",
        exam=await visit.db.read(exams.get, exam_id),
        asked=None if job.kind == FinishRescoring.job_kind else _asked(job),
        of_key=job.kind != MarkAgain.job_kind,
        error=job.error,
        rescored=rescored,
        attempts=await visit.db.read(listing.named, changed),
    )


@router.post("/{job_id}")
async def apply(visit: Author, exam_id: str, job_id: str) -> Response:
    job = await job_of(visit, job_id, CorrectKey, MarkAgain)
    agreed = {
        "preview": False,
        "preview_id": job.outcome(Rescored).preview_id,
        "confirm_lower": tuple((await Form.posted(visit.request)).all("confirm_lower")),
    }
    return await _follow(visit, exam_id, _asked(job).model_copy(update=agreed))


def _typed_for_parts(form: Form) -> list[str]:
    boxes = (name for name in form.data if name.startswith("accepted-"))
    lines = ((name.partition("-")[2], line) for name in boxes for line in form[name].splitlines())
    return [f"{part}: {line}" for part, line in lines if line.strip()]


def _asked(job: Job) -> CorrectKey | MarkAgain:
    return job.asked(CorrectKey) if job.kind == CorrectKey.job_kind else job.asked(MarkAgain)


async def _follow(visit: Visit, exam_id: str, request: JobRequest) -> Response:
    job_id = await submit(visit, request)
    return visit.redirect(f"/console/exams/{exam_id}/results/corrections/{job_id}")


async def _marking_page(visit: Visit, exam_id: str, cursor: str, form: Form) -> Response:
    changes = await visit.db.read(marking_changes.newest, exam_id, cursor)
    return visit.page(
        "results/corrections/marking.html",
        status=form.status,
        section="exams",
        exam=await visit.db.read(exams.get, exam_id),
        changes=changes,
        attempts=await visit.db.read(listing.named, [each.attempt_id for each in changes.rows]),
        cursor=cursor,
        form=form,
    )


async def _key_page(visit: Visit, exam_id: str, name: str, version: str, form: Form) -> Response:
    exam = await visit.db.read(exams.get, exam_id)
    item = (await visit.db.read(corrected_versions.held_item, exam_id, name, version or None)).item
    return visit.page(
        "results/corrections/key.html",
        status=form.status,
        section="exams",
        exam=exam,
        item=item,
        key=item.key_texts(),
        shown=marking_fields.shown_for(item),
        form=form,
    )
