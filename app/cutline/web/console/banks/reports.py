"""A calibration's report: overall, the table of items, and each item's analysis."""

from functools import partial

from fastapi import APIRouter, Response

from cutline.errors import NotFound
from cutline.items.content.html import with_media_prefix
from cutline.services.banks import banks, calibrations, items, reports
from cutline.services.banks.calibrations import FileFormat
from cutline.services.banks.reports import Shown
from cutline.services.calibrating import next_steps
from cutline.services.calibrating.calibrating import file_as_read
from cutline.services.exams.pass_marks import who_passes
from cutline.web.console.visit import Author, Visit
from cutline.web.files.downloads import download
from cutline.web.rendering.pages import BANK_MEDIA

router = APIRouter(prefix="/calibrations/{calibration_id}")

WITHHELD_SHOWN = 10


@router.get("")
async def show_report(visit: Author, calibration_id: str) -> Response:
    shared = await frame(visit, calibration_id)
    calibration = await visit.db.read(calibrations.summary, calibration_id)
    withheld = await visit.db.read(reports.items, calibration_id, "withheld", limit=WITHHELD_SHOWN)
    names = [row.item for row in withheld.rows]
    return visit.page(
        "banks/report.html",
        status=200,
        overall=await visit.db.read(reports.overall, calibration_id),
        withheld=withheld,
        headings=await visit.db.read(items.headings, calibration.bank_id, names),
        stage=await visit.db.read(next_steps.stage, calibration.bank_id),
        who_passes=who_passes(await visit.db.read(calibrations.dimensions, calibration_id)),
        **shared,
    )


@router.get("/items")
async def list_findings(
    visit: Author, calibration_id: str, flag: Shown | None = None, cursor: str | None = None
) -> Response:
    shared = await frame(visit, calibration_id)
    page = await visit.db.read(reports.items, calibration_id, flag, cursor)
    bank_id = (await visit.db.read(calibrations.summary, calibration_id)).bank_id
    return visit.page(
        "banks/report_items.html",
        status=200,
        overall=await visit.db.read(reports.overall, calibration_id),
        page=page,
        headings=await visit.db.read(items.headings, bank_id, [row.item for row in page.rows]),
        flag=flag,
        cursor=cursor,
        **shared,
    )


@router.get("/item")
async def show_findings(visit: Author, calibration_id: str, name: str) -> Response:
    calibration = await visit.db.read(calibrations.summary, calibration_id)
    if (found := await visit.db.read(reports.item, calibration_id, name)) is None:
        raise NotFound("This calibration has no such item.")
    return visit.page(
        "banks/report_item.html",
        status=200,
        found=found,
        item=await visit.db.read(items.get, calibration.bank_id, name),
        with_media=partial(with_media_prefix, prefix=BANK_MEDIA),
        **await frame(visit, calibration_id),
    )


@router.get("/export")
async def export_calibration(
    visit: Author, calibration_id: str, format: FileFormat = "json"
) -> Response:
    data, filename = await visit.db.read(calibrations.as_file, calibration_id, format)
    return download([data], filename)


async def frame(visit: Visit, calibration_id: str) -> dict[str, object]:
    """What every page of a calibration shows at its top."""
    calibration = await visit.db.read(calibrations.summary, calibration_id)
    return {
        "calibration": calibration,
        "bank": await visit.db.read(banks.get, calibration.bank_id),
        "from_file": await visit.db.read(file_as_read, calibration_id),
    }
