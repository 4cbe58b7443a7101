"""Messages that wait for an exam's results to be released."""

from datetime import datetime

from sqlalchemy import Connection, exists, select

from cutline.db.statements import Row
from cutline.db.tables.exams import exams
from cutline.db.tables.outbox import outbox
from cutline.services.exams.delivery import Delivery

_HELD = outbox.c.status == "held"
_THE_EXAMS = _HELD, outbox.c.held_for == exams.c.id
# The exam closed and was reopened since it was held. A held message's `due_at` is when that was.
_CLOSED_SINCE = outbox.c.due_at < exams.c.last_closed_at
_WAITED_FOR = select(
    *exams.c["id", "delivery", "released_at"],
    exists().where(*_THE_EXAMS, _CLOSED_SINCE).label("closed_since"),
).where(exists().where(*_THE_EXAMS))


def hold(conn: Connection, message: Row, exam_id: str, now: datetime) -> None:
    this = outbox.update().filter_by(id=message.id)
    conn.execute(this.values(status="held", held_for=exam_id, due_at=now))


def freed_exams(conn: Connection, now: datetime) -> list[str]:
    """Asked afresh each round, so no closing time that moves or release in a race is missed."""
    return [
        exam.id
        for exam in conn.execute(_WAITED_FOR)
        if exam.closed_since
        or not Delivery.model_validate_json(exam.delivery).holds(exam.released_at, now)
    ]


def let_go(conn: Connection, exam_id: str, now: datetime) -> None:
    """Their week of retries starts now. Any that must still wait is held again at its turn."""
    held = outbox.update().where(_HELD, outbox.c.held_for == exam_id)
    conn.execute(held.values(status="waiting", due_at=now, created_at=now))
