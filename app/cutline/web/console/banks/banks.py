"""The list of banks, and each one's overview and settings."""

from fastapi import APIRouter, Response

from cutline.formats.banks.export import Kind
from cutline.services.banks import banks, overview
from cutline.services.banks.deleting import DeleteBank
from cutline.services.banks.exporting import ExportBank
from cutline.services.banks.review import approving
from cutline.services.calibrating import next_steps
from cutline.services.monitoring.watch import watching
from cutline.services.values import Name, Value
from cutline.services.work.run import MadeFile
from cutline.web.console.forms import Form
from cutline.web.console.visit import Author, Visit
from cutline.web.jobs import run_job, send_file

router = APIRouter(prefix="/banks")


class _Renaming(Value):
    name: Name


@router.get("")
async def list_banks(visit: Author, cursor: str | None = None) -> Response:
    page = await visit.db.read(overview.list_banks, None, cursor)
    return visit.page("banks/list.html", page=page, cursor=cursor)


@router.get("/{bank_id}")
async def show_bank(visit: Author, bank_id: str) -> Response:
    stage = await visit.db.read(next_steps.stage, bank_id)
    watched = await visit.db.read(watching.warnings, bank_id)
    return visit.page("banks/overview.html", bank=stage.bank, stage=stage, watched=watched)


@router.get("/{bank_id}/settings")
async def show_bank_settings(visit: Author, bank_id: str) -> Response:
    return await _settings_page(visit, bank_id)


@router.post("/{bank_id}/settings")
async def rename_bank(visit: Author, bank_id: str) -> Response:
    form = await Form.posted(visit.request)
    with form.collecting_errors():
        await visit.db.write(banks.rename, bank_id, form.parse(_Renaming).name, visit.stamp)
        return visit.redirect(f"/console/banks/{bank_id}/settings", "The bank is renamed.")
    return await _settings_page(visit, bank_id, form)


@router.post("/{bank_id}/delete")
async def delete_bank(visit: Author, bank_id: str) -> Response:
    form = await Form.posted(visit.request)
    if not form["sure"]:
        form.errors["sure"] = "Tick the box to confirm that the bank is to be deleted."
        return await _settings_page(visit, bank_id, form)
    with form.collecting_errors():
        await run_job(visit.context, DeleteBank(bank_id=bank_id), visit.stamp, DeleteBank)
        return visit.redirect("/console/banks", "The bank is deleted.")
    return await _settings_page(visit, bank_id, form)


@router.get("/{bank_id}/export")
async def export_bank(visit: Author, bank_id: str, format: Kind = "csv") -> Response:
    newest = (await visit.db.read(overview.detail, bank_id)).calibration_id
    request = ExportBank(bank_id=bank_id, format=format, calibration_id=newest)
    return send_file(visit.context, await run_job(visit.context, request, visit.stamp, MadeFile))


async def _settings_page(visit: Visit, bank_id: str, form: Form | None = None) -> Response:
    form, bank = form or Form(), await visit.db.read(overview.detail, bank_id)
    rule = await visit.db.read(approving.rule, bank_id)
    return visit.page("banks/settings.html", status=form.status, bank=bank, form=form, rule=rule)
