"""The real attempts that began in a period, by the version that they sat."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from sys import intern
from typing import Self
from zoneinfo import ZoneInfo

from pydantic_core import from_json
from sqlalchemy import ColumnElement, Connection, and_, select

from cutline.db.database import Reads
from cutline.db.statements import Row
from cutline.db.tables.attempts import attempts, results
from cutline.db.tables.exams import enrolments, exam_versions, examinees
from cutline.services.corrections import corrected_versions
from cutline.services.exams import versions
from cutline.services.exams.exams import Exam
from cutline.services.exams.versions import Version
from cutline.services.results.listing import STANDING_RESULT

ATTEMPTS_PER_READ = 2000


@dataclass(frozen=True)
class Period:
    exam_id: str
    start: datetime
    end: datetime  # the first moment after it

    @classmethod
    def of(cls, exam_id: str, first_day: date, last_day: date, zone: str) -> Self:
        days = first_day, last_day + timedelta(days=1)
        start, end = (datetime.combine(day, time.min, ZoneInfo(zone)) for day in days)
        return cls(exam_id, start, end)

    @property
    def holds(self) -> ColumnElement[bool]:
        """By its start, because rescoring, settling and reopening all move an attempt's end."""
        began = attempts.c.started_at >= self.start, attempts.c.started_at < self.end
        return and_(attempts.c.exam_id == self.exam_id, ~attempts.c.simulated, *began)


@dataclass(slots=True)
class Sitting:
    id: str
    person: str
    group: str | None
    status: str
    reason: str | None
    started: float
    minutes: float
    length: int
    level: str | None
    share: float | None  # of the marks, in the result that stands
    in_doubt: bool
    first: bool = False

    @property
    def finished(self) -> bool:
        return self.status == "finished"


@dataclass(frozen=True)
class Edition:
    """A published version, with the versions that only corrected its marking."""

    ids: Sequence[str]  # oldest first, as are the numbers
    numbers: Sequence[int]
    published_at: datetime
    corrections: Sequence[Row]
    version: Version  # the last, whose keys count
    sittings: Sequence[Sitting] = ()


def read(db: Reads, exam: Exam, period: Period) -> list[Edition]:
    by_version: dict[str, list[Sitting]] = defaultdict(list)
    after = ""
    while page := db.read(_page, period, after):
        for version_id, *cells in page:
            by_version[version_id].append(_sitting(*cells))
        after = page[-1].id
    sat = db.read(_sat_before, period)
    everyone = (each for own in by_version.values() for each in own if each.status != "void")
    for each in sorted(everyone, key=lambda each: (each.started, each.id)):
        each.first = each.person not in sat
        sat.add(each.person)
    return [
        replace(edition, sittings=[each for one in edition.ids for each in by_version[one]])
        for edition in db.read(_editions, exam, set(by_version))
    ]


def _page(conn: Connection, period: Period, after: str) -> Sequence[Row]:
    query = (
        select(attempts.c.version_id, attempts.c.id, enrolments.c.examinee_id)
        .add_columns(examinees.c.group_name, *attempts.c["status", "close_reason"])
        .add_columns(*attempts.c["started_at", "active_at", "length", "level", "review"])
        .add_columns(results.c.outcome)
        .join_from(attempts, enrolments)
        .join(examinees)
        .outerjoin(results, STANDING_RESULT)
        .where(period.holds, attempts.c.id > after)
    )
    return conn.execute(query.order_by(attempts.c.id).limit(ATTEMPTS_PER_READ)).all()


def _sitting(
    attempt_id: str,
    person: str,
    group: str | None,
    status: str,
    reason: str | None,
    started_at: datetime,
    active_at: datetime | None,
    length: int | None,
    level: str | None,
    review: str | None,
    outcome: str | None,
) -> Sitting:
    result = from_json(outcome) if outcome else {}
    return Sitting(
        attempt_id,
        person,
        group and intern(group),
        intern(status),
        reason and intern(reason),
        started_at.timestamp(),
        ((active_at or started_at) - started_at).total_seconds() / 60,
        length or 0,
        level and intern(level),
        result["score"] / result["out_of"] if result.get("out_of") else None,
        review == "level_in_doubt",
    )


def _sat_before(conn: Connection, period: Period) -> set[str]:
    query = select(enrolments.c.examinee_id).join_from(attempts, enrolments)
    earlier = attempts.c.exam_id == period.exam_id, attempts.c.started_at < period.start
    return set(
        conn.scalars(query.where(*earlier, ~attempts.c.simulated, attempts.c.status != "void"))
    )


def _editions(conn: Connection, exam: Exam, sat: set[str]) -> list[Edition]:
    query = select(*exam_versions.c["id", "number", "created_at"]).filter_by(exam_id=exam.id)
    rows = {row.id: row for row in conn.execute(query.order_by(exam_versions.c.number))}
    successors = corrected_versions.successor_rows(conn, exam.bank_id)
    corrected = {row.successor_id for row in successors.values()}
    found = []
    for first in (row for row in rows.values() if row.id not in corrected):
        chain = corrected_versions.chain(successors, first.id)
        ids = [first.id, *(row.successor_id for row in chain)]
        if sat.intersection(ids):
            numbers, last = [rows[each].number for each in ids], versions.load(conn, ids[-1])
            found.append(Edition(ids, numbers, first.created_at, chain, last))
    return found
