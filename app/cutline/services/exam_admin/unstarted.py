"""Clear away visitors who joined by an open link and never started, with all that they typed."""

from datetime import datetime, timedelta

from sqlalchemy import Connection, exists, select

from cutline.db.tables.attempts import attempts
from cutline.db.tables.exams import exams
from cutline.db.tables.visits import arrivals
from cutline.services.exam_admin import archiving
from cutline.services.exams.delivery import Delivery

KEPT_FOR = timedelta(days=30)
BATCH = 100

_STARTED = exists().where(
    attempts.c.enrolment_id == arrivals.c.enrolment_id, attempts.c.started_at.is_not(None)
)
_UNSTARTED = select(arrivals.c.enrolment_id).where(~_STARTED)


def due(conn: Connection, now: datetime) -> list[str]:
    """A batch of their enrolments. The days count only once the exam has opened."""
    since = now - KEPT_FOR
    old = _UNSTARTED.where(arrivals.c.at < since)
    joined = select(*exams.c["id", "delivery"]).where(
        exams.c.id.in_(old.with_only_columns(arrivals.c.exam_id))
    )
    opened = [
        row.id
        for row in conn.execute(joined)
        if Delivery.model_validate_json(row.delivery).window(since) != "not_open_yet"
    ]
    return list(conn.scalars(old.where(arrivals.c.exam_id.in_(opened)).limit(BATCH)))


def clear(conn: Connection, enrolment_ids: list[str]) -> None:
    """Whoever has started since they were found stays."""
    archiving.lock_places(conn, enrolment_ids)
    still = _UNSTARTED.where(arrivals.c.enrolment_id.in_(enrolment_ids))
    archiving.delete_places(conn, list(conn.scalars(still)))
