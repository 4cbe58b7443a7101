"""What a calibration found: overall, and item by item."""

from collections import Counter
from dataclasses import dataclass
from typing import Literal

from pydantic import Field
from sqlalchemy import Connection, select

from cutline.db.database import off_loop
from cutline.db.statements import PAGE_SIZE, Page, Query, Row, in_order, one
from cutline.db.tables.banks import bank_items, calibration_items, calibrations
from cutline.engine.analysis.findings import FlagCode, ItemFindings
from cutline.engine.model.calibration import ItemParameters
from cutline.services.banks import banks
from cutline.services.banks.calibrations import CalibrationSummary, summary
from cutline.services.values import Value
from cutline.workflows.calibrating.report import Report

Shown = Literal[FlagCode, "flagged", "withheld"]
BANDS = 10


class CalibrationDetail(CalibrationSummary):
    report: Report | None = Field(description="Null for imported parameters.")


class CalibratedItem(Value):
    item: str
    standing: Literal["current", "changed", "retired", "draft"] = Field(
        description="`changed`: its key or options have, so that it needs calibrating again."
    )
    parameters: ItemParameters
    findings: ItemFindings | None


@dataclass(frozen=True)
class Overall:
    report: Report | None  # less its items
    flags: Counter[str]  # the items under each of `Shown`
    by_share_right: list[int]  # the items in each tenth


def detail(conn: Connection, calibration_id: str) -> CalibrationDetail:
    report = _report(conn, calibration_id)
    if report:
        query = select(calibration_items.c.findings).filter_by(calibration_id=calibration_id)
        texts = conn.scalars(query.order_by(calibration_items.c.position)).all()
        report.items = off_loop(lambda: list(map(ItemFindings.model_validate_json, texts)))
    return CalibrationDetail(**dict(summary(conn, calibration_id)), report=report)


def overall(conn: Connection, calibration_id: str) -> Overall:
    flags, bands = Counter[str](), [0] * BANDS
    query = select(*calibration_items.c["flags", "withheld", "share_right"])
    query = query.filter_by(calibration_id=calibration_id)
    query = query.where(calibration_items.c.findings.is_not(None) | calibration_items.c.withheld)
    for row in conn.execute(query):
        flags.update(set(row.flags.split()), flagged=bool(row.flags), withheld=row.withheld)
        if row.share_right is not None:
            bands[min(int(row.share_right * BANDS), BANDS - 1)] += 1
    return Overall(_report(conn, calibration_id), +flags, bands)


def items(
    conn: Connection,
    calibration_id: str,
    shown: Shown | None = None,
    cursor: str | None = None,
    limit: int = PAGE_SIZE,
) -> Page[CalibratedItem]:
    query, flags = _items(conn, calibration_id), calibration_items.c.flags
    if shown == "withheld":
        query = query.where(calibration_items.c.withheld)
    elif shown == "flagged":
        query = query.where(flags != "")
    elif shown:
        query = query.where((" " + flags + " ").contains(f" {shown} ", autoescape=True))
    page = in_order(conn, query, calibration_items.c.position, cursor, limit)
    return Page([_item(row) for row in page.rows], page.next_cursor)


def item(conn: Connection, calibration_id: str, name: str) -> CalibratedItem | None:
    query = _items(conn, calibration_id).where(calibration_items.c.name == name)
    row = conn.execute(query).first()
    return _item(row) if row else None


def _report(conn: Connection, calibration_id: str) -> Report | None:
    query = select(calibrations.c.report).where(calibrations.c.id == calibration_id)
    text = one(conn, query, "calibration").report
    return Report.model_validate_json(text) if text else None


def _items(conn: Connection, calibration_id: str) -> Query:
    listed = banks.listed_in(conn, summary(conn, calibration_id).bank_id)
    return (
        select(calibration_items, bank_items.c.state, bank_items.c.marking_id.label("marking_now"))
        .outerjoin(bank_items, listed & (bank_items.c.name == calibration_items.c.name))
        .where(calibration_items.c.calibration_id == calibration_id)
    )


def _item(row: Row) -> CalibratedItem:
    in_use = "current" if row.marking_id == row.marking_now else "changed"
    return CalibratedItem(
        item=row.name,
        standing={"active": in_use, "draft": "draft"}.get(row.state, "retired"),
        parameters=ItemParameters.model_validate_json(row.parameters),
        findings=row.findings and ItemFindings.model_validate_json(row.findings),
    )
