"""How exams stand: their attempts by status, and what has changed under them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from pydantic import Field
from sqlalchemy import Connection, func, select

from cutline.db.statements import PAGE_SIZE, Page, Query, newest_first
from cutline.db.tables.attempts import attempts
from cutline.db.tables.banks import calibrations
from cutline.db.tables.exams import enrolments, exam_versions, examinees, exams
from cutline.services.attempts.entry.identities import STAFF_REALM
from cutline.services.banks.overview import BankSummary
from cutline.services.exam_admin.bank_changes import BankChanges, since_publishing
from cutline.services.exams.delivery import Delivery
from cutline.services.exams.exams import Exam
from cutline.services.exams.kinds.kind import KindName
from cutline.services.results.listing import OF_THE_ERASED, UNDECIDED, flagged_counts
from cutline.services.values import Value


class Counts(Value):
    ready: int = 0
    open: int = 0
    finished: int = 0
    incomplete: int = 0
    void: int = 0
    awaiting_decision: int = Field(0, description="Incomplete, or with its level in doubt.")
    flagged: int = Field(0, description="With an open flag from screening.")


class ExamSummary(Value):
    id: str
    title: str
    bank_id: str
    kind: KindName
    pilot: bool = Field(description="A fixed exam that gives no level.")
    version: int
    provisional: bool
    time_zone: str
    opens_at: datetime | None
    closes_at: datetime | None
    counts: Counts = Field(description="Its attempts by status.")
    created_at: datetime
    archived_at: datetime | None


@dataclass(frozen=True)
class Drift:
    """What a new version would take up."""

    changes: BankChanges
    calibration_id: str | None  # a newer one


def summaries(
    conn: Connection,
    cursor: str | None = None,
    limit: int = PAGE_SIZE,
    bank_id: str | None = None,
    archived: bool = False,
) -> Page[ExamSummary]:
    query = (
        select(exams, *exam_versions.c["number", "calibration_id"], calibrations.c.provisional)
        .add_columns(exam_versions.c.request)
        .join_from(exams, exam_versions, exam_versions.c.id == exams.c.version_id)
        .outerjoin(calibrations, calibrations.c.id == exam_versions.c.calibration_id)
        .where(exams.c.archived_at.is_not(None) if archived else exams.c.archived_at.is_(None))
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
            pilot=not (row.calibration_id or row.request.get("cut_scores")),
            version=row.number,
            provisional=bool(row.provisional),
            **Delivery.model_validate_json(row.delivery).model_dump(include=times),
            counts=counted[row.id],
            created_at=row.created_at,
            archived_at=row.archived_at,
        )
        for row in page.rows
    ]
    return Page(rows, page.next_cursor)


def counts(conn: Connection, exam_ids: Sequence[str] | None = None) -> dict[str, Counts]:
    """By exam, without the staff's own tries."""
    every: Query = select(
        *attempts.c["exam_id", "status"], func.count(), func.count().filter(UNDECIDED)
    ).group_by(*attempts.c["exam_id", "status"])
    # Counting all from the index and taking off these few is far quicker than a join.
    staff = select(examinees.c.id).where(examinees.c.realm == STAFF_REALM)
    theirs = select(enrolments.c.id).where(enrolments.c.examinee_id.in_(staff))
    tries = every.where(attempts.c.enrolment_id.in_(theirs))
    every = every if exam_ids is None else every.where(attempts.c.exam_id.in_(exam_ids))
    found: dict[str, Counter[str]] = defaultdict(Counter)
    for query, sign in ((every, 1), (tries, -1)):
        for exam_id, status, count, awaiting in conn.execute(query):
            found[exam_id].update({status: sign * count, "awaiting_decision": sign * awaiting})
    for exam_id, _, _, undecided in conn.execute(every.where(OF_THE_ERASED)):
        found[exam_id]["awaiting_decision"] -= undecided
    for exam_id, flagged in flagged_counts(conn, exam_ids).items():
        found[exam_id]["flagged"] = flagged
    wanted = [key for key, own in found.items() if own.total()] if exam_ids is None else exam_ids
    return {exam_id: Counts(**found[exam_id]) for exam_id in wanted}


def current_counts(conn: Connection) -> dict[str, Counts]:
    """Those of every exam that has attempts and is not archived."""
    archived = set(conn.scalars(select(exams.c.id).where(exams.c.archived_at.is_not(None))))
    return {exam_id: own for exam_id, own in counts(conn).items() if exam_id not in archived}


def drift(conn: Connection, exam: Exam, bank: BankSummary) -> Drift:
    newer = exam.calibration_id and bank.calibration_id != exam.calibration_id
    return Drift(since_publishing(conn, exam.id), bank.calibration_id if newer else None)
