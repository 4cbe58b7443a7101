"""Stored calibrations, which never change."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, select

from cutline.db.columns import new_id
from cutline.db.database import off_loop
from cutline.db.statements import one
from cutline.db.tables.banks import calibrations
from cutline.engine.parameters import Calibration
from cutline.services.access import audit
from cutline.services.access.audit import Stamp
from cutline.services.banks.item_versions import ItemVersion
from cutline.services.values import Value


class CalibrationSummary(Value):
    id: str
    bank_id: str
    method: str
    source: str
    levels: list[str]
    item_count: int
    provisional: bool
    created_at: datetime


SUMMARIES = select(*(calibrations.c[name] for name in CalibrationSummary.model_fields))


@dataclass(frozen=True)
class NewCalibration:
    """A calibration made ready to store, outside the transaction."""

    method: str
    source: str
    levels: list[str]
    item_count: int
    provisional: bool
    marking_ids: dict[str, str]
    content: str
    report: str | None


@dataclass(frozen=True)
class StoredCalibration:
    bank_id: str
    calibration: Calibration
    marking_ids: dict[str, str]  # the keys and options that it was fitted to


def new(
    calibration: Calibration,
    versions: Mapping[str, ItemVersion],
    source: str,
    report: str | None = None,
) -> NewCalibration:
    return NewCalibration(
        method=calibration.method,
        source=source,
        levels=list(calibration.levels or ()),
        item_count=len(calibration.items),
        provisional=bool(calibration.provisional),
        marking_ids={item.item: versions[item.item].marking_id for item in calibration.items},
        content=calibration.model_dump_json(),
        report=report,
    )


def add(conn: Connection, bank_id: str, calibration: NewCalibration, stamp: Stamp) -> str:
    calibration_id = new_id()
    conn.execute(
        calibrations.insert().values(
            id=calibration_id, bank_id=bank_id, created_at=stamp.now, **vars(calibration)
        )
    )
    audit.record(conn, stamp, "bank.calibrated", bank_id, calibration.method)
    return calibration_id


def summary(conn: Connection, calibration_id: str) -> CalibrationSummary:
    row = one(conn, SUMMARIES.where(calibrations.c.id == calibration_id), "calibration")
    return CalibrationSummary(**row._asdict())


def load(conn: Connection, calibration_id: str) -> StoredCalibration:
    columns = select(*calibrations.c["bank_id", "content", "marking_ids"])
    row = one(conn, columns.where(calibrations.c.id == calibration_id), "calibration")
    calibration = off_loop(Calibration.model_validate_json, row.content)
    return StoredCalibration(row.bank_id, calibration, row.marking_ids)
