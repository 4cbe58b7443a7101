"""Put messages in the outbox. An attempt's last answer runs this, so statements are built once."""

from datetime import datetime

from sqlalchemy import Connection, bindparam, select

from cutline.db.columns import new_id
from cutline.db.tables.attempts import attempts
from cutline.db.tables.exams import enrolments, examinees
from cutline.db.tables.lti import lti_placements as placements
from cutline.db.tables.outbox import outbox, webhooks
from cutline.services.attempts import records
from cutline.services.attempts.model import Attempt
from cutline.services.outbox.events import AnnouncedAttempt, AttemptEvent, Event

_ADD = outbox.insert()
_LISTENERS = select(*webhooks.c["id", "events"]).where(webhooks.c.enabled)
_REALM = select(examinees.c.realm).where(examinees.c.id == bindparam("key"))
_GRADE_RECEIVER = (
    select(placements.c.platform_id)
    .join_from(enrolments, placements, placements.c.id == enrolments.c.placement)
    .where(enrolments.c.id == bindparam("key"), placements.c.takes_grades)
    # An erased examinee's identifier means nothing to the LMS any more.
    .join(examinees, examinees.c.id == enrolments.c.examinee_id)
    .where(examinees.c.erased_at.is_(None))
    # Once an instructor has put another exam behind the link, its grades are that exam's.
    .where(placements.c.exam_id == enrolments.c.exam_id)
)


def announce(conn: Connection, event: Event, attempt: Attempt, now: datetime) -> None:
    """Call in the transaction that changed `attempt`, once the change and any result are stored."""
    if attempt.simulated:
        return
    if listeners := [row.id for row in conn.execute(_LISTENERS).all() if event in row.events]:
        told = AttemptEvent(type=event, timestamp=now, data=_announced(conn, attempt))
        payload = told.model_dump_json()
        for webhook_id in listeners:
            queue(conn, "webhook", webhook_id, event, now, attempt_id=attempt.id, payload=payload)
    if attempt.revision:  # an attempt that never had a result changes no grade
        queue_grade(conn, event, attempt.enrolment_id, attempt.id, now)


def queue_grade(
    conn: Connection, event: str, enrolment_id: str, attempt_id: str, now: datetime
) -> str | None:
    """Note that the enrolment's grade must be sent, if it has an LMS that takes one."""
    platform_id = conn.scalar(_GRADE_RECEIVER, {"key": enrolment_id})
    if platform_id is None:
        return None
    about = {"attempt_id": attempt_id, "enrolment_id": enrolment_id}
    return queue(conn, "grade", platform_id, event, now, **about)


def queue(
    conn: Connection, kind: str, receiver_id: str, event: str, now: datetime, **columns: str
) -> str:
    message_id = new_id()
    row = {"id": message_id, "kind": kind, "receiver_id": receiver_id, "event": event, **columns}
    conn.execute(_ADD, {**row, "status": "waiting", "created_at": now, "due_at": now})
    return message_id


def forget_examinee(conn: Connection, examinee_id: str) -> None:
    """Delete every message about this person, sent or not."""
    theirs = select(attempts.c.id).join_from(attempts, enrolments)
    theirs = theirs.where(enrolments.c.examinee_id == examinee_id)
    conn.execute(outbox.delete().where(outbox.c.attempt_id.in_(theirs)))


def _announced(conn: Connection, attempt: Attempt) -> AnnouncedAttempt:
    return AnnouncedAttempt(
        id=attempt.id,
        exam_id=attempt.exam_id,
        examinee=attempt.examinee.identifier,
        examinee_id=attempt.examinee.id,
        realm=conn.execute(_REALM, {"key": attempt.examinee.id}).scalar_one(),
        verified=attempt.examinee.verified,
        status=attempt.status,
        answered=attempt.answered,
        result=records.result(conn, attempt),
        started_at=attempt.started_at,
        closed_at=attempt.closed_at,
        close_reason=attempt.close_reason,
        metadata=attempt.launch.metadata,
    )
