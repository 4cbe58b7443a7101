"""Banks: import, correct, list, export and delete."""

from typing import Annotated

from fastapi import APIRouter, Form, Query, Response, UploadFile
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from cutline.errors import InvalidInput
from cutline.formats.banks.export import Kind
from cutline.services.banks import banks, overview
from cutline.services.banks.deleting import DeleteBank
from cutline.services.banks.exporting import ExportBank, TemplateKind, template
from cutline.services.banks.importing import BankImported, ImportBank
from cutline.services.banks.overview import BankDetail, BankSummary
from cutline.services.banks.review import approving
from cutline.services.monitoring.watch import watching
from cutline.services.monitoring.watch.findings import BankWatch
from cutline.services.monitoring.watch.watching import WatchBank
from cutline.services.values import Name, Value
from cutline.services.work.run import MadeFile
from cutline.web.api.conventions.auth import Caller, Manager
from cutline.web.api.conventions.errors import refusals
from cutline.web.api.conventions.paging import Listing, Paging
from cutline.web.context import Context, Runtime
from cutline.web.files.downloads import described, download
from cutline.web.jobs import LARGEST_UPLOAD, run_job, send_file, store_upload

router = APIRouter(tags=["Banks"])

_MAPPING = TypeAdapter(dict[str, str])


class BankForm(BaseModel):
    file: UploadFile = Field(
        description="Word (.docx), numbered questions as text, CSV, xlsx, Moodle XML, GIFT, Aiken "
        "or QTI, alone or zipped with its media."
    )
    name: Name | None = Field(None, description="A new bank is named after its file by default.")
    mapping: str = Field(
        "",
        description="For a table refused as `unknown_columns`: a JSON object from its headings "
        "to Cutline's (`item`, `question`, `A`, `B` ..., `answer`, `topic`, `ignore`).",
        examples=['{"Aufgabe": "question", "Richtig": "answer"}'],
    )
    from_answers: bool = Field(
        False, description="The file holds marked answers: make a textless item of each column."
    )


class BankSettings(Value):
    name: Name | None = Field(None, examples=["Food safety"])
    second_approver: bool | None = Field(
        None,
        description="Someone other than the writer must approve. A key can switch this on, and "
        "only an administrator in the console can switch it off.",
    )


class ItemNames(Value):
    items: list[str] = Field(examples=[["Q17"]])


Upload = Annotated[BankForm, Form(media_type="multipart/form-data")]


@router.post("/banks", status_code=201, responses=refusals(), max_body_size=LARGEST_UPLOAD)
async def create_bank(context: Context, caller: Manager, form: Upload) -> BankImported:
    """Import a file as a new bank. Each item is imported, or listed in `skipped` with its cause."""
    return await _import(context, caller, form)


@router.post("/bank-previews", responses=refusals(404), max_body_size=LARGEST_UPLOAD)
async def preview_bank(
    context: Context,
    caller: Manager,
    form: Upload,
    bank_id: Annotated[str | None, Query(description="The bank that the file corrects.")] = None,
) -> BankImported:
    """What importing a file would do. No bank is made or changed."""
    return await _import(context, caller, form, bank_id, preview=True)


@router.put(
    "/banks/{bank_id}/file",
    responses=refusals(404, conflicts="bank_changed"),
    max_body_size=LARGEST_UPLOAD,
)
async def correct_bank(
    context: Context,
    caller: Manager,
    bank_id: str,
    form: Upload,
    revision: Annotated[
        int | None, Query(description="From a preview: refuse if the bank has changed since.")
    ] = None,
) -> BankImported:
    """Import a corrected file. Items are matched by name, and the changed ones get new versions.

    Published exams, running attempts and results do not change.
    """
    return await _import(context, caller, form, bank_id, revision=revision)


@router.get("/banks", responses=refusals())
async def list_banks(
    context: Context,
    _caller: Manager,
    paging: Paging,
    name: Annotated[str | None, Query(description="Only banks of exactly this name.")] = None,
) -> Listing[BankSummary]:
    """Newest first."""
    page = await context.db.read(overview.list_banks, name, paging.cursor, paging.limit)
    return Listing(data=list(page.rows), next_cursor=page.next_cursor)


@router.get("/banks/{bank_id}", responses=refusals(404))
async def get_bank(context: Context, _caller: Manager, bank_id: str) -> BankDetail:
    """A bank's counts and topics, and its newest calibration."""
    return await context.db.read(overview.detail, bank_id)


@router.patch("/banks/{bank_id}", responses=refusals(404))
async def rename_bank(
    context: Context, caller: Manager, bank_id: str, new: BankSettings
) -> BankDetail:
    """Rename a bank, or change who may approve its items. Examinees never see its name."""
    if new.second_approver is not None:
        change = approving.require_second_approver
        await context.db.write(change, bank_id, new.second_approver, caller.stamp)
    if new.name:
        await context.db.write(banks.rename, bank_id, new.name, caller.stamp)
    return await context.db.read(overview.detail, bank_id)


@router.delete(
    "/banks/{bank_id}", status_code=204, responses=refusals(404, conflicts="bank_in_use")
)
async def delete_bank(context: Context, caller: Manager, bank_id: str) -> None:
    """Delete a bank, its items and its calibrations for good, unless an exam was made from it."""
    await run_job(context, DeleteBank(bank_id=bank_id), caller.stamp, DeleteBank)


@router.get(
    "/banks/{bank_id}/export",
    response_class=Response,
    responses=refusals(404) | described(".csv", ".xlsx", ".zip"),
)
async def export_bank(
    context: Context,
    caller: Manager,
    bank_id: str,
    format: Kind = "csv",
    calibration_id: Annotated[
        str | None, Query(description="Add this calibration's parameters to a table.")
    ] = None,
) -> Response:
    """The items in use and the drafts, with their keys. QTI 2.1, or media, make it a zip."""
    request = ExportBank(bank_id=bank_id, format=format, calibration_id=calibration_id)
    return send_file(context, await run_job(context, request, caller.stamp, MadeFile))


@router.get("/banks/{bank_id}/watch", responses=refusals(404))
async def watch_bank(context: Context, caller: Manager, bank_id: str) -> BankWatch:
    """Items that have become easier or quicker, a cohort unlike the pilot, and over-exposure."""
    found = await context.db.read(watching.up_to_date, bank_id, caller.stamp.now)
    return found or await run_job(context, WatchBank(bank_id=bank_id), caller.stamp, BankWatch)


@router.post("/banks/{bank_id}/watch/retirements", responses=refusals(404))
async def retire_flagged_items(
    context: Context, caller: Manager, bank_id: str, which: ItemNames
) -> ItemNames:
    """Retire those of these items that the watch has flagged, and list them."""
    retired = await context.db.write(watching.retire, bank_id, which.items, caller.stamp)
    return ItemNames(items=retired)


@router.get(
    "/bank-template", response_class=Response, responses=refusals() | described(".csv", ".xlsx")
)
def get_bank_template(_caller: Manager, format: TemplateKind = "csv") -> Response:
    """A small bank with one item of each type, to fill in."""
    data, filename = template(format)
    return download([data], filename)


async def _import(
    context: Runtime,
    caller: Caller,
    form: BankForm,
    bank_id: str | None = None,
    preview: bool = False,
    revision: int | None = None,
) -> BankImported:
    try:
        mapping = _MAPPING.validate_json(form.mapping or "{}")
    except ValidationError:
        raise InvalidInput('mapping must be a JSON object, as {"Aufgabe": "question"}.') from None
    request = ImportBank(
        upload_id=await store_upload(context, form.file),
        name=form.name,
        bank_id=bank_id,
        mapping=mapping,
        from_answers=form.from_answers,
        preview=preview,
        revision=revision,
    )
    return await run_job(context, request, caller.stamp, BankImported)
