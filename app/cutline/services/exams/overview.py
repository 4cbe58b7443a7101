"""How exams stand: their attempts by status, and what has changed under them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from pydantic import Field
from sqlalchemy import Connection, func, select

from cutline.db.statements import PAGE_SIZE, Page, newest_first
from cutline.db.tables.attempts import attempts
from cutline.db.tables.banks import bank_items, banks, calibrations
from cutline.db.tables.exams import enrolments, exam_versions, examinees, exams
from cutline.services.exams import versions
from cutline.services.exams.delivery import Delivery
from cutline.services.exams.exams import Exam
from cutline.services.exams.trying import STAFF_REALM
from cutline.services.values import Value


class Counts(Value):
    ready: int = 0
    open: int = 0
    finished: int = 0
    incomplete: int = 0
    void: int = 0


class ExamSummary(Value):
    id: str
    title: str
    bank_id: str
    kind: Literal["adaptive", "fixed"]
    version: int
    provisional: bool
    time_zone: str
    opens_at: datetime | None
    closes_at: datetime | None
    counts: Counts = Field(description="Its attempts by status.")
    created_at: datetime


@dataclass(frozen=True)
class Source:
    """A bank, as something to make an exam from."""

    id: str
    name: str
    item_count: int
    calibration_id: str | None  # the newest


@dataclass(frozen=True)
class Drift:
    """What a new version would take up."""

    changed: int  # items edited or retired
    added: int
    calibration_id: str | None  # a newer one


def summaries(
    conn: Connection, cursor: str | None = None, limit: int = PAGE_SIZE, bank_id: str | None = None
) -> Page[ExamSummary]:
    query = (
        select(exams, *exam_versions.c["number", "calibration_id"], calibrations.c.provisional)
        .join_from(exams, exam_versions, exam_versions.c.id == exams.c.version_id)
        .outerjoin(calibrations, calibrations.c.id == exam_versions.c.calibration_id)
    )
    query = query.where(exams.c.bank_id == bank_id) if bank_id else query
    page = newest_first(conn, query, exams.c.id, cursor, limit)
    counted = counts(conn, [row.id for row in page.rows])
    times = {"time_zone", "opens_at", "closes_at"}
    rows = [
        ExamSummary(
            id=row.id,
            title=row.title,
            bank_id=row.bank_id,
            kind="adaptive" if row.calibration_id else "fixed",
            version=row.number,
            provisional=bool(row.provisional),
            **Delivery.model_validate_json(row.delivery).model_dump(include=times),
            counts=counted[row.id],
            created_at=row.created_at,
        )
        for row in page.rows
    ]
    return Page(rows, page.next_cursor)


def counts(conn: Connection, exam_ids: Sequence[str] | None = None) -> dict[str, Counts]:
    """By exam, without the staff's own tries."""
    key = attempts.c["exam_id", "status"]
    every = select(*key, func.count()).group_by(*key)
    every = every if exam_ids is None else every.where(attempts.c.exam_id.in_(exam_ids))
    found: dict[str, Counter[str]] = defaultdict(Counter)
    for exam_id, status, count in conn.execute(every):
        found[exam_id][status] = count
    # Counting all from the index and taking off these few is far quicker than a join.
    staff = select(examinees.c.id).where(examinees.c.realm == STAFF_REALM)
    theirs = select(enrolments.c.id).where(enrolments.c.examinee_id.in_(staff))
    for exam_id, status in conn.execute(select(*key).where(attempts.c.enrolment_id.in_(theirs))):
        found[exam_id][status] -= 1
    return {exam_id: Counts(**found[exam_id]) for exam_id in exam_ids or list(found)}


def sources(conn: Connection, bank_id: str | None = None, limit: int = PAGE_SIZE) -> list[Source]:
    """The newest banks, or the one asked for."""
    active = select(func.count()).where(
        bank_items.c.listing_id == banks.c.listing_id, bank_items.c.state == "active"
    )
    newest = select(func.max(calibrations.c.id)).where(calibrations.c.bank_id == banks.c.id)
    query = select(*banks.c["id", "name"], active.scalar_subquery(), newest.scalar_subquery())
    query = query if bank_id is None else query.where(banks.c.id == bank_id)
    return [Source(*row) for row in conn.execute(query.order_by(banks.c.id.desc()).limit(limit))]


def drift(conn: Connection, exam: Exam, source: Source) -> Drift:
    query = (
        select(*bank_items.c["name", "version_id"])
        .join_from(bank_items, banks, banks.c.listing_id == bank_items.c.listing_id)
        .where(banks.c.id == exam.bank_id, bank_items.c.state == "active")
    )
    current = {row[0]: row[1] for row in conn.execute(query).all()}
    frozen = versions.load(conn, exam.version_id).blueprint.items
    newer = exam.calibration_id and source.calibration_id != exam.calibration_id
    return Drift(
        changed=sum(current.get(name) != version_id for name, version_id in frozen.items()),
        added=len(current.keys() - frozen.keys()) if exam.kind == "fixed" else 0,
        calibration_id=source.calibration_id if newer else None,
    )
