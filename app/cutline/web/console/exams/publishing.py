"""From a bank or calibration to a published exam, or to its next version.

A fixed exam takes one form. An adaptive one takes two: the choices, then the length. What was
asked for lives in the job, so a refusal can bring its form back.
"""

from collections import Counter

from fastapi import APIRouter, Response

from cutline.engine import Calibration, parse_design
from cutline.services.access import states
from cutline.services.banks import calibrations
from cutline.services.banks import overview as banks
from cutline.services.exam_admin import bank_changes
from cutline.services.exam_admin.previewing import PreviewExam
from cutline.services.exam_admin.publishing import (
    CopyChanges,
    PublishExam,
    copy_request,
    next_request,
    published_already,
)
from cutline.services.exams import choosing, drafting, exams, pass_marks
from cutline.services.exams.content import Choices
from cutline.services.exams.designing import CompareDesigns, Comparison
from cutline.services.exams.exams import Exam
from cutline.services.exams.kinds.mastery import FEWEST_QUESTIONS
from cutline.services.work.jobs import Job
from cutline.web.console.exams import (
    choices,
    design_fields,
    early_finish,
    goal_fields,
    ticking,
    topic_fields,
)
from cutline.web.console.forms import Form
from cutline.web.console.visit import Author, Visit
from cutline.web.console.waiting import job_of, progress_page, submit

router = APIRouter(prefix="/exams")

SUGGESTED_TRIAL_RATE = 0.2
_PUBLISHED_AS = {"title", "exam_id", "copy_of"}


@router.get("/new")
async def new_exam(
    visit: Author, bank_id: str = "", calibration_id: str = "", exam_id: str = "", copy_of: str = ""
) -> Response:
    if copy_of:
        request = await visit.db.read(copy_request, copy_of, CopyChanges())
        delivery = (await visit.db.read(exams.get, copy_of)).delivery
        form = _form_of(request, delivery.time_limit_minutes, navigation=delivery.navigation)
        return _kept_for_back(await _first_page(visit, form))
    if not (bank_id or calibration_id or exam_id):
        newest = await visit.db.read(banks.list_banks, None, None)
        return visit.page("exams/sources.html", sources=newest.rows)
    source = {"calibration_id": calibration_id} if calibration_id else {"bank_id": bank_id}
    if not exam_id:
        form = Form.showing(source)
        return _kept_for_back(await _first_page(visit, form, fresh=True))
    await _watch(visit, exam_id)
    changes = Choices.model_validate(source if bank_id or calibration_id else {})
    request = await visit.db.read(next_request, exam_id, changes)
    exam = await visit.db.read(exams.get, exam_id)
    replayed = early_finish.carried_over(visit.request.query_params)
    form = _form_of(request, exam.delivery.time_limit_minutes, **replayed)
    return _kept_for_back(await _first_page(visit, form))


@router.post("/new")
async def choose(visit: Author) -> Response:
    form = await Form.posted(visit.request)
    await _watch(visit, form["exam_id"])
    if form["do"]:
        form = ticking.updated(form)
        if form.errors or form["do"] not in ("done", "untick_all"):
            return await ticking.page(visit, form, await _bank_id(visit, form))
        return await _first_page(visit, form)
    with form.collecting_errors():
        if form["calibration_id"]:
            stored = await visit.db.read(calibrations.load, form["calibration_id"])
            if request := choices.adaptive_request(form, pass_marks.is_missing(stored.calibration)):
                return visit.redirect(f"/console/exams/designs/{await submit(visit, request)}")
        else:
            source = await visit.db.read(banks.detail, form["bank_id"])
            if fixed := choices.fixed_request(form, source.item_count):
                return visit.redirect(
                    f"/console/exams/publishing/{await _begin(visit, form, fixed)}"
                )
    return await _first_page(visit, form)


@router.get("/designs/{job_id}")
async def choose_length(visit: Author, job_id: str, change: bool = False) -> Response:
    job = await job_of(visit, job_id, CompareDesigns)
    if not job.ended:
        return progress_page(visit, job, "Trying each length of exam", "exams")
    asked = job.asked(CompareDesigns)
    await _watch(visit, asked.exam_id)
    if change or job.error:
        goal = goal_fields.values_of(asked.goal)
        form = choices.form_of(asked, **asked.model_dump(include=_PUBLISHED_AS), **goal)
        return await _first_page(visit, with_refusal(form, job))
    comparison = job.outcome(Comparison)
    names = [candidate.name for candidate in comparison.candidates]
    if comparison.advice and not comparison.advice.met:
        names.remove("goal")
    chosen = next(
        name for name in ("goal", "own", asked.preset, "standard", *names) if name in names
    )
    exam = await _earlier(visit, asked)
    limit = exam.delivery.time_limit_minutes if exam else None
    form = Form.showing({"length": chosen, "time_limit_minutes": limit})
    return _kept_for_back(await _length_page(visit, job, form))


@router.post("/designs/{job_id}")
async def publish_adaptive(visit: Author, job_id: str) -> Response:
    job = await job_of(visit, job_id, CompareDesigns)
    if job.status != "done":
        return visit.redirect(f"/console/exams/designs/{job_id}")
    form = await Form.posted(visit.request)
    delivery = choices.time_limit(form)
    chosen = next((c for c in job.outcome(Comparison).candidates if c.name == form["length"]), None)
    if chosen is None:
        form.errors["length"] = "Choose how long the exam is."
    if chosen is None or form.errors:
        return await _length_page(visit, job, form)
    asked = job.asked(CompareDesigns).model_dump(exclude_unset=True, exclude={"goal"})
    picked = {"design": parse_design(chosen.design), "preset": chosen.preset, "delivery": delivery}
    await _watch(visit, asked.get("exam_id"))
    with form.collecting_errors():
        begun = await _begin(visit, form, PublishExam.model_validate(asked | picked))
        return visit.redirect(f"/console/exams/designs/{job_id}/{chosen.name}/{begun}")
    return await _length_page(visit, job, form)


@router.get("/designs/{job_id}/{length}/{publishing_id}")
async def publishing_adaptive(
    visit: Author, job_id: str, length: str, publishing_id: str
) -> Response:
    job = await job_of(visit, publishing_id, PublishExam, PreviewExam)
    if job.kind == PublishExam.job_kind and not job.error:
        return published(visit, job)
    limit = job.asked(PublishExam).delivery.time_limit_minutes
    form = with_refusal(Form.showing({"length": length, "time_limit_minutes": limit}), job)
    return await _length_page(visit, await job_of(visit, job_id, CompareDesigns), form)


@router.get("/publishing/{job_id}")
async def publishing_fixed(visit: Author, job_id: str) -> Response:
    job = await job_of(visit, job_id, PublishExam, PreviewExam)
    if job.kind == PublishExam.job_kind and not job.error:
        return published(visit, job)
    asked = job.asked(PublishExam)
    await _watch(visit, asked.exam_id)
    form = _form_of(asked, asked.delivery.time_limit_minutes, navigation=asked.delivery.navigation)
    return await _first_page(visit, with_refusal(form, job))


async def _watch(visit: Visit, exam_id: str | None) -> None:
    if exam_id:
        await visit.db.watch(states.exam_version, exam_id)


async def _earlier(visit: Visit, asked: CompareDesigns) -> Exam | None:
    exam_id = asked.exam_id or asked.copy_of
    return await visit.db.read(exams.get, exam_id) if exam_id else None


async def _bank_id(visit: Visit, form: Form) -> str:
    if not form["calibration_id"]:
        return form["bank_id"]
    return (await visit.db.read(calibrations.load, form["calibration_id"])).bank_id


async def _begin(visit: Visit, form: Form, request: PublishExam) -> str:
    """Publish or preview, and give the end of the address that follows it."""
    if form["preview"]:
        preview = PreviewExam(**request.model_dump(exclude_unset=True))
        return f"{await submit(visit, preview)}/preview"
    if not request.exam_id:
        await confirm_if_twin(visit, request.title, request.bank_id, request.calibration_id)
    if not (request.exam_id or request.copy_of):
        defaults = {"time_zone": visit.time_zone}
        if await _tells_topics(visit, request):
            defaults["feedback"] = "topics"
        delivery = request.delivery.model_copy(update=defaults)
        request = request.model_copy(update={"delivery": delivery})
    return await submit(visit, request)


async def confirm_if_twin(
    visit: Visit, title: str, bank_id: str | None, calibration_id: str | None = None
) -> None:
    # Going back through the steps draws new forms, so nothing else shows it to be a repeat.
    request = PublishExam(title=title, bank_id=bank_id, calibration_id=calibration_id)
    if twin := await visit.db.read(published_already, request):
        await visit.confirm(
            f"Publish a second exam called “{title}”?",
            "An exam of this title was already published from this bank. The second would "
            "have its own links and results. To change the first, give it a new version.",
            "Publish another",
            back=f"/console/exams/{twin}",
        )


async def _tells_topics(visit: Visit, request: PublishExam) -> bool:
    """Not in a pilot, nor where a topic is so small that its marks give keys away."""
    if request.calibration_id:
        bank_id = (await visit.db.read(calibrations.load, request.calibration_id)).bank_id
    elif request.bank_id and request.cut_scores:
        bank_id = request.bank_id
    else:
        return False
    bank = await visit.db.read(choosing.labels_in_use, bank_id)
    names = choosing.within(request, bank)
    sizes = Counter(topic for name in names if (topic := bank[name].topic))
    wanted = {} if request.calibration_id else choosing.wanted_topics(request)
    share = (request.item_count or len(names)) / max(len(names), 1)
    asked = [wanted.get(topic, size * share) for topic, size in sizes.items()]
    return round(min(asked, default=0)) >= FEWEST_QUESTIONS


def _kept_for_back(page: Response) -> Response:
    """Back then shows the very form that was sent, even with no script. It holds no secret."""
    page.headers["Cache-Control"] = "private, no-cache"
    return page


def _form_of(request: PublishExam, time_limit: int | None, **typed: str) -> Form:
    return choices.form_of(
        request,
        **request.model_dump(include=_PUBLISHED_AS),
        time_limit_minutes=time_limit,
        pilot=None if request.cut_scores or "cut_scores" in typed else "true",
        **typed,
    )


def with_refusal(form: Form, job: Job) -> Form:
    if job.error:
        form.errors[""] = job.error.message
    return form


def published(visit: Visit, job: Job) -> Response:
    if not job.ended:
        return progress_page(visit, job, "Checking and publishing the exam", "exams")
    exam = job.outcome(Exam)
    notice = (
        f"Version {exam.version} is published." if exam.version > 1 else "The exam is published."
    )
    return visit.redirect(f"/console/exams/{exam.id}", notice)


async def _first_page(visit: Visit, form: Form, *, fresh: bool = False) -> Response:
    if not form["calibration_id"]:
        source = await visit.db.read(banks.detail, form["bank_id"])
        content = await _content(visit, form, source.id, None)
        return visit.page(
            "exams/fixed.html", status=form.status, form=form, source=source, fresh=fresh, **content
        )
    stored = await visit.db.read(calibrations.load, form["calibration_id"])
    calibration = stored.calibration
    little_known = drafting.little_known(calibration)
    return visit.page(
        "exams/adaptive.html",
        status=form.status,
        form=form,
        fresh=fresh,
        source=await visit.db.read(banks.detail, stored.bank_id),
        calibration=calibration,
        needs_pass_mark=pass_marks.is_missing(calibration),
        who_passes=pass_marks.who_passes(calibration.dimensions),
        withheld=[(item.item, item.item) for item in calibration.items if item.withheld],
        goal_in_use=any(form[name] for name in form.data if name.startswith("goal_")),
        advanced_in_use=any(
            form[each.key] for each in design_fields.FIELDS if each.key != "decides"
        ),
        trial_rate=form["trial_rate"] or str(SUGGESTED_TRIAL_RATE if little_known else 0.0),
        design_fields=design_fields.FIELDS,
        **await _content(visit, form, stored.bank_id, calibration),
    )


async def _content(
    visit: Visit, form: Form, bank_id: str, calibration: Calibration | None
) -> dict[str, object]:
    bank, earlier = (
        await visit.db.read(choosing.labels_in_use, bank_id),
        form["exam_id"] or form["copy_of"],
    )
    return {
        "topic_rows": topic_fields.rows(form, bank, calibration),
        "ticked": topic_fields.ticked(form),
        "changes": earlier
        and (await visit.db.read(bank_changes.since_publishing, earlier)).in_words,
    }


async def _length_page(visit: Visit, job: Job, form: Form) -> Response:
    asked = job.asked(CompareDesigns)
    exam = await _earlier(visit, asked)
    return visit.page(
        "exams/length.html",
        status=form.status,
        form=form,
        job_id=job.id,
        asked=asked,
        attempts=exam.delivery.max_attempts if exam else 1,
        comparison=job.outcome(Comparison),
    )
