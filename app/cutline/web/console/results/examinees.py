"""Find an examinee, see their attempts, correct or erase them."""

from fastapi import APIRouter, Response

from cutline.services.erasure import notes as erasure_notes
from cutline.services.erasure.erasure import Erased, EraseExaminee
from cutline.services.results import examinees, listing
from cutline.services.results.listing import AttemptFilter
from cutline.services.rosters import details
from cutline.web.console.forms import Form, Typed
from cutline.web.console.visit import Administrator, Author, Viewer, Visit
from cutline.web.console.waiting import job_of, progress_page, submit
from cutline.web.jobs import wait_for
from cutline.wording import counted

router = APIRouter(prefix="/examinees")

LONGEST_NOTE = 2000
USUAL_SECONDS = 5


@router.get("")
async def examinees_page(visit: Viewer, search: Typed = "", cursor: Typed = "") -> Response:
    found = await visit.db.read(examinees.newest, search.strip(), cursor)
    may_confirm = visit.login.user.role == "administrator"
    notes = await visit.db.read(erasure_notes.waiting) if may_confirm else []
    return visit.page("examinees/list.html", found=found, search=search, cursor=cursor, notes=notes)


@router.get("/erased/notes")
async def notes_page(visit: Administrator) -> Response:
    return await _notes_page(visit, Form())


@router.post("/erased/notes")
async def confirm_notes(visit: Administrator) -> Response:
    form = await Form.posted(visit.request)
    decisions = _decisions(form)
    if form.errors:
        return await _notes_page(visit, form)
    await visit.db.write(erasure_notes.confirm, decisions, visit.stamp)
    return visit.redirect("/console/examinees", f"{counted(len(decisions), 'note')} confirmed.")


@router.get("/erased/jobs/{job_id}")
async def erasing(visit: Administrator, job_id: str) -> Response:
    job = await job_of(visit, job_id, EraseExaminee)
    if not job.ended:
        return progress_page(visit, job, "Erasing", "examinees")
    path = "/erased/notes" if job.outcome(Erased).notes_to_confirm else ""
    return visit.redirect(f"/console/examinees{path}", "The examinee is erased.")


@router.get("/{examinee_id}")
async def examinee_page(visit: Viewer, examinee_id: str, cursor: Typed = "") -> Response:
    await visit.db.watch(details.state, examinee_id)
    return await _examinee_page(visit, examinee_id, cursor=cursor)


@router.post("/{examinee_id}/details")
async def correct_details(visit: Author, examinee_id: str) -> Response:
    await visit.db.watch(details.state, examinee_id)
    form = await Form.posted(visit.request)
    with form.collecting_errors():
        new = form.parse(details.Details, **{k: form[k].strip() or None for k in ("name", "email")})
        await visit.db.write(details.correct, examinee_id, new, visit.stamp)
        return visit.redirect(f"/console/examinees/{examinee_id}", "Your changes are saved.")
    return await _examinee_page(visit, examinee_id, form)


async def _examinee_page(
    visit: Visit, examinee_id: str, form: Form | None = None, cursor: str = ""
) -> Response:
    examinee = await visit.db.read(examinees.get, examinee_id)
    theirs = await visit.db.read(listing.newest, AttemptFilter(examinee_id=examinee.id), cursor)
    form = form or Form.showing({"name": examinee.name, "email": examinee.email})
    return visit.page(
        "examinees/examinee.html",
        status=form.status,
        examinee=examinee,
        attempts=theirs,
        cursor=cursor,
        form=form,
        can_correct=await visit.db.read(details.can_correct, examinee_id),
    )


@router.get("/{examinee_id}/erase")
async def erase_page(visit: Administrator, examinee_id: str) -> Response:
    return await _erase_page(visit, examinee_id, Form())


@router.post("/{examinee_id}/erase")
async def erase(visit: Administrator, examinee_id: str) -> Response:
    form = await Form.posted(visit.request)
    decisions = _decisions(form)
    if not form["understood"]:
        form.errors["understood"] = "Tick the box to confirm."
    if form.errors:
        return await _erase_page(visit, examinee_id, form)
    job_id = await submit(visit, EraseExaminee(examinee_id=examinee_id, decisions=decisions))
    await wait_for(visit.context, job_id, USUAL_SECONDS)
    return visit.redirect(f"/console/examinees/erased/jobs/{job_id}")


def _decisions(form: Form) -> dict[str, str | None]:
    decisions: dict[str, str | None] = {}
    for note_id in form.all("note"):
        choice, text = form[f"choice-{note_id}"], form[f"text-{note_id}"].strip()
        if choice == "rewrite" and not 0 < len(text) <= LONGEST_NOTE:
            form.errors[f"text-{note_id}"] = f"Write the note, in 1 to {LONGEST_NOTE:,} characters."
        elif choice:
            decisions[note_id] = text if choice == "rewrite" else None
    return decisions


async def _erase_page(visit: Visit, examinee_id: str, form: Form) -> Response:
    return visit.page(
        "examinees/erase.html",
        status=form.status,
        examinee=await visit.db.read(examinees.get, examinee_id),
        notes=await visit.db.read(erasure_notes.naming, examinee_id),
        form=form,
    )


async def _notes_page(visit: Visit, form: Form) -> Response:
    notes = await visit.db.read(erasure_notes.waiting)
    return visit.page("examinees/notes.html", status=form.status, notes=notes, form=form)
