"""Upload a bank or a corrected copy: choose the file, look at the preview, confirm."""

from io import BytesIO

from fastapi import APIRouter, Response, UploadFile

from cutline.errors import Conflict, CutlineError
from cutline.formats.banks.read import COLUMNS
from cutline.services.banks import banks
from cutline.services.banks.exporting import TemplateKind, template
from cutline.services.banks.importing import BankImported, ImportBank
from cutline.services.work.jobs import Job
from cutline.web.console.forms import Form
from cutline.web.console.visit import Author, Visit
from cutline.web.console.waiting import job_of, progress_page, submit
from cutline.web.files.downloads import download
from cutline.web.jobs import LARGEST_UPLOAD, store_upload

router = APIRouter(prefix="/banks")


@router.get("/template")
def download_template(_visit: Author, format: TemplateKind = "xlsx") -> Response:
    data, filename = template(format)
    return download([data], filename)


@router.get("/new")
async def choose_bank_file(visit: Author, bank_id: str | None = None) -> Response:
    return await _upload_page(visit, bank_id, Form())


@router.post("/new", max_body_size=LARGEST_UPLOAD)
async def upload_bank(visit: Author, bank_id: str | None = None) -> Response:
    form = await Form.posted(visit.request)
    chosen, pasted = form.file("file"), _pasted(form["text"])
    if chosen and pasted:
        form.errors["file"] = "Choose a file or paste questions, but not both."
    elif (file := chosen or pasted) is None:
        form.errors["file"] = "Choose a file, or paste questions."
    else:
        with form.collecting_errors("file"):
            upload_id = await store_upload(visit.context, file)
            return await _start(
                visit, ImportBank(upload_id=upload_id, bank_id=bank_id, preview=True)
            )
    return await _upload_page(visit, bank_id, form)


@router.get("/imports/{job_id}")
async def show_import(visit: Author, job_id: str) -> Response:
    job = await job_of(visit, job_id, ImportBank)
    asked = job.asked(ImportBank)
    if not job.ended:
        title = "Reading the file" if asked.preview else "Importing the items"
        return progress_page(visit, job, title, "banks")
    if isinstance(job.error, Conflict) and job.error.code == "already_imported":
        return visit.redirect(f"/console/banks/{asked.upload_id}")
    if job.error or asked.preview:
        return await _preview_page(visit, job, Form())
    done = job.outcome(BankImported)
    if asked.from_answers:
        return visit.redirect(
            f"/console/banks/{done.id}/calibrate/file?upload_id={asked.upload_id}"
        )
    notice = "The bank is updated." if asked.bank_id else "The bank is imported."
    return visit.redirect(f"/console/banks/{done.id}", notice)


@router.post("/imports/{job_id}")
async def confirm_import(visit: Author, job_id: str) -> Response:
    job, form = await job_of(visit, job_id, ImportBank), await Form.posted(visit.request)
    if job.error:  # from the page that says the bank has changed
        again = {"preview": True, "revision": None}
        return await _start(visit, job.asked(ImportBank).model_copy(update=again))
    if not job.ended:
        return await _preview_page(visit, job, form)
    with form.collecting_errors():
        seen = job.outcome(BankImported).revision
        changes = {"name": form["name"].strip() or None, "preview": False, "revision": seen}
        return await _start(visit, ImportBank.model_validate(dict(job.asked(ImportBank)) | changes))
    return await _preview_page(visit, job, form)


@router.post("/imports/{job_id}/columns")
async def map_columns(visit: Author, job_id: str) -> Response:
    job, form = await job_of(visit, job_id, ImportBank), await Form.posted(visit.request)
    pairs = zip(form.all("heading"), form.all("meaning"), strict=False)
    mapping = {heading: meaning for heading, meaning in pairs if meaning}
    changes = {"mapping": mapping, "from_answers": False, "preview": True, "revision": None}
    return await _start(visit, job.asked(ImportBank).model_copy(update=changes))


@router.post("/imports/{job_id}/answers")
async def read_as_answers(visit: Author, job_id: str) -> Response:
    upload_id = (await job_of(visit, job_id, ImportBank)).asked(ImportBank).upload_id
    return await _start(visit, ImportBank(upload_id=upload_id, from_answers=True, preview=True))


def _pasted(text: str) -> UploadFile | None:
    data = text.encode("utf-8-sig", errors="replace")
    file = UploadFile(BytesIO(data), size=len(data), filename="Pasted questions")
    return file if text.strip() else None


async def _start(visit: Visit, request: ImportBank) -> Response:
    return visit.redirect(f"/console/banks/imports/{await submit(visit, request)}")


async def _upload_page(visit: Visit, bank_id: str | None, form: Form) -> Response:
    bank = await visit.db.read(banks.get, bank_id) if bank_id else None
    return visit.page("banks/upload.html", status=form.status, bank=bank, form=form)


async def _preview_page(visit: Visit, job: Job, form: Form) -> Response:
    asked = job.asked(ImportBank)
    bank = await visit.db.read(banks.get, asked.bank_id) if asked.bank_id else None
    values = {"job": job, "asked": asked, "bank": bank, "meanings": COLUMNS}
    if job.error:
        columns = _columns(job.error, asked)
        return visit.page("banks/import_refused.html", status=422, columns=columns, **values)
    if not job.ended:
        return visit.redirect(f"/console/banks/imports/{job.id}")
    found = job.outcome(BankImported)
    return visit.page(
        "banks/import_preview.html", status=form.status, found=found, form=form, **values
    )


def _columns(error: CutlineError, asked: ImportBank) -> dict[str, str]:
    """Each heading with an example. For a table inside a zip, only the headings are known."""
    headings = vars(error).get("found") or asked.mapping or ()
    return vars(error).get("columns") or dict.fromkeys(headings, "")
