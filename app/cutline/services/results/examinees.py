"""The people who sit exams."""

from datetime import datetime

from pydantic import Field
from sqlalchemy import Connection, func, select

from cutline.db.statements import PAGE_SIZE, Page, Row, newest_first, one
from cutline.db.tables.attempts import attempts
from cutline.db.tables.exams import enrolments, examinees
from cutline.services.attempts.entry import arrivals
from cutline.services.attempts.entry.arrivals import Consent
from cutline.services.results.listing import IS_EXAMINEE, person_matches
from cutline.services.values import Value


class ExamineeSummary(Value):
    id: str
    identifier: str = Field(description="From a roster, an API call or an LMS.")
    name: str | None
    email: str | None
    group: str | None
    name_verified: bool = Field(description="False if they typed their own name on an open link.")
    consent: Consent | None = Field(description="What they agreed to there, if it asked.")
    simulated: bool
    attempts: int = Field(description="How many they have started.")
    created_at: datetime
    erased_at: datetime | None

    @property
    def label(self) -> str:
        return "Erased examinee" if self.erased_at else self.name or self.identifier


def get(conn: Connection, examinee_id: str) -> ExamineeSummary:
    row = one(conn, select(examinees).where(examinees.c.id == examinee_id), "examinee")
    return _with_counts(conn, [row])[0]


def newest(
    conn: Connection, search: str | None, cursor: str | None = None, limit: int = PAGE_SIZE
) -> Page[ExamineeSummary]:
    query = select(examinees).where(IS_EXAMINEE, examinees.c.erased_at.is_(None))
    query = query.where(person_matches(search)) if search else query
    page = newest_first(conn, query, examinees.c.id, cursor, limit)
    return Page(_with_counts(conn, list(page.rows)), page.next_cursor)


def _with_counts(conn: Connection, rows: list[Row]) -> list[ExamineeSummary]:
    kinds = enrolments.c.examinee_id, attempts.c.simulated
    query = select(*kinds, func.count(attempts.c.started_at)).join(attempts).group_by(*kinds)
    groups = conn.execute(query.where(kinds[0].in_([row.id for row in rows]))).all()
    counts = {(examinee_id, simulated): count for examinee_id, simulated, count in groups}
    consents = arrivals.consents(conn, [row.id for row in rows if not row.verified])
    return [
        ExamineeSummary(
            id=row.id,
            identifier=row.identifier,
            name=row.name,
            email=row.email,
            group=row.group_name,
            name_verified=row.verified,
            consent=consents.get(row.id),
            simulated=(row.id, True) in counts,
            attempts=counts.get((row.id, True), 0) + counts.get((row.id, False), 0),
            created_at=row.created_at,
            erased_at=row.erased_at,
        )
        for row in rows
    ]
