"""A bank's closed attempts, with their marks and times.

They are dated by their start, because rescoring and settling move an attempt's end.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import islice

import numpy as np
from sqlalchemy import ColumnElement, Connection, func, select

from cutline.db.database import Reads
from cutline.db.statements import Row
from cutline.db.tables.attempts import attempts
from cutline.db.tables.banks import calibrations
from cutline.db.tables.exams import enrolments, exam_versions, examinees, exams
from cutline.engine.arrays import Floats
from cutline.services.attempts.model import Bookmarks
from cutline.services.results.in_bulk import pages, sheets
from cutline.services.results.in_bulk.pages import Answered, Waits
from cutline.services.results.in_bulk.sheets import MarkedPage, Sheet

TIMED_PER_READ = 200


@dataclass(frozen=True)
class Timed:
    sheet: Sheet
    shown: frozenset[str]  # as scored items
    seconds: dict[str, float]


def watched_calibration(conn: Connection, bank_id: str) -> Row | None:
    """The newest that an exam still runs on, or else the bank's newest."""
    in_use = select(exam_versions.c.calibration_id).join(
        exams, exams.c.version_id == exam_versions.c.id
    )
    in_use = in_use.where(exams.c.bank_id == bank_id, exams.c.archived_at.is_(None))
    query = select(*calibrations.c["id", "method", "created_at"]).filter_by(bank_id=bank_id)
    query = query.order_by(calibrations.c.id.desc()).limit(1)
    used = conn.execute(query.where(calibrations.c.id.in_(in_use))).first()
    return used or conn.execute(query).first()


def count_since(conn: Connection, bank_id: str, since: datetime) -> int:
    query = select(func.count()).where(_closed(bank_id), attempts.c.started_at >= since)
    return conn.execute(query).scalar_one()


def latest_since(conn: Connection, bank_id: str, since: datetime, most: int) -> Sequence[Row]:
    """Oldest first."""
    return _rows(conn, _closed(bank_id) & (attempts.c.started_at >= since), most, latest=True)[::-1]


def first_since(conn: Connection, bank_id: str, since: datetime, most: int) -> Sequence[Row]:
    return _rows(conn, _closed(bank_id) & (attempts.c.started_at >= since), most, latest=False)


def latest_before(conn: Connection, bank_id: str, moment: datetime, most: int) -> Sequence[Row]:
    return _rows(conn, _closed(bank_id) & (attempts.c.started_at < moment), most, latest=True)


def read(db: Reads, rows: Sequence[Row], keys: Mapping[str, str]) -> list[Timed]:
    """Marked by the item versions that `keys` gives by name."""
    found = []
    marked = sheets.these_by_keys(db, rows, keys)
    while few := list(islice(marked, TIMED_PER_READ)):
        times = db.read(pages.waits, [sheet.attempt.id for sheet, _ in few])
        for sheet, given in few:
            scored = (page.step.shown for page in given.pages if not page.step.shown.trial)
            shown = frozenset(item.name for each in scored for item in each.items)
            found.append(Timed(sheet, shown, _seconds(sheet, given, times)))
    return found


def seconds_of(found: Sequence[Timed], names: Sequence[str]) -> Floats:
    """Attempts × items, with NaN for none."""
    columns = {name: column for column, name in enumerate(names)}
    seconds = np.full((len(found), len(names)), np.nan)
    for row, each in enumerate(found):
        for name in each.seconds.keys() & columns.keys():
            seconds[row, columns[name]] = each.seconds[name]
    return seconds


def _seconds(sheet: Sheet, given: Answered[MarkedPage], times: Waits) -> dict[str, float]:
    """A page's time is shared among its items. One that was skipped says nothing about pace."""
    spent = None
    if sheet.attempt.navigation == "free":
        spent = Bookmarks.model_validate_json(sheet.attempt.bookmarks or "{}").seconds
    found = {}
    for number, (step, _, _) in zip(*given, strict=True):
        whole = times.get((sheet.attempt.id, number), 0) if spent is None else spent.get(number, 0)
        for name in (each.name for each in step.shown.items):
            if whole > 0 and name in sheet.marks and (step.answers is None or step.answers[name]):
                found[name] = whole / len(step.shown.items)
    return found


def _closed(bank_id: str) -> ColumnElement[bool]:
    return (
        attempts.c.exam_id.in_(select(exams.c.id).filter_by(bank_id=bank_id))
        & attempts.c.status.in_(("finished", "incomplete"))
        & (attempts.c.answered > 0)
        & ~attempts.c.simulated
    )


def _rows(conn: Connection, which: ColumnElement[bool], most: int, latest: bool) -> Sequence[Row]:
    order = (column.desc() if latest else column for column in attempts.c["started_at", "id"])
    query = (
        select(*attempts.c["id", "version_id", "answered", "deadline", "started_at"])
        .add_columns(*attempts.c["navigation", "bookmarks"], examinees.c.group_name)
        .join_from(attempts, enrolments)
        .join(examinees)
    )
    return conn.execute(query.where(which).order_by(*order).limit(most)).all()
