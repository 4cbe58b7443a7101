"""Tell other systems of a change to an attempt. A last answer runs this, so it is kept light."""

from datetime import datetime

from pydantic import BaseModel, Field, JsonValue
from sqlalchemy import Connection, bindparam, select

from cutline.db.statements import insert_new
from cutline.db.tables.exams import enrolments, examinees
from cutline.db.tables.lti import lti_placements as placements
from cutline.db.tables.outbox import awaiting_release
from cutline.services.attempts import store
from cutline.services.attempts.model import Attempt, Result, Status
from cutline.services.mail import automatic
from cutline.services.outbox import webhooks
from cutline.services.outbox.events import Event
from cutline.services.outbox.queueing import queue

# The enrolments whose grades go to an LMS.
GRADED = (
    select(placements.c.platform_id.label("receiver_id"), enrolments.c.id.label("enrolment_id"))
    .join_from(enrolments, placements, placements.c.id == enrolments.c.placement)
    .where(placements.c.takes_grades)
    # An erased examinee's identifier means nothing to the LMS any more.
    .join(examinees, examinees.c.id == enrolments.c.examinee_id)
    .where(examinees.c.erased_at.is_(None))
)
_GRADE_RECEIVER = GRADED.where(enrolments.c.id == bindparam("key"))
_REALM = select(examinees.c.realm).where(examinees.c.id == bindparam("key"))


class AnnouncedAttempt(BaseModel):
    id: str
    exam_id: str
    examinee: str = Field(description="The person's identifier within `realm`.")
    examinee_id: str = Field(description="Cutline's own id for the person.")
    realm: str = Field(
        description="Who gave the identifier: empty for rosters and API callers. The same "
        "identifier from an open link or an LMS is another person."
    )
    verified: bool = Field(description="False where the person typed their own identifier.")
    status: Status
    answered: int
    result: Result | None = Field(description="The highest `revision` is the one that stands.")
    held: bool = Field(description="True if the examinee may not be told the result yet.")
    started_at: datetime | None
    closed_at: datetime | None
    close_reason: str | None
    metadata: dict[str, JsonValue] = Field(description="What the caller started the attempt with.")


class AttemptEvent(BaseModel):
    type: Event
    timestamp: datetime = Field(description="When it happened. Messages may arrive out of order.")
    data: AnnouncedAttempt


def announce(conn: Connection, event: Event, attempt: Attempt, now: datetime) -> None:
    """Call in the transaction that changed `attempt`, once the change and any result are stored."""
    if attempt.simulated:
        return
    tell_webhooks(conn, event, attempt, now)
    if attempt.is_held(now):
        note = {"exam_id": attempt.exam_id, "attempt_id": attempt.id}
        conn.execute(insert_new(conn, awaiting_release), note)
    if attempt.revision:  # an attempt that never had a result changes no grade
        queue_grade(conn, event, attempt.enrolment_id, attempt.id, now)
        automatic.follow(conn, event, attempt.exam_id, attempt.id, now)


def tell_webhooks(conn: Connection, event: Event, attempt: Attempt, now: datetime) -> None:
    if listeners := webhooks.listening_to(conn, event):
        told = AttemptEvent(type=event, timestamp=now, data=_announced(conn, attempt, now))
        payload = told.model_dump_json()
        for webhook_id in listeners:
            queue(conn, "webhook", webhook_id, event, now, attempt_id=attempt.id, payload=payload)


def queue_grade(
    conn: Connection, event: str, enrolment_id: str, attempt_id: str, now: datetime
) -> str | None:
    """Note that the enrolment's grade may have changed, if it has an LMS that takes one."""
    platform_id = conn.scalar(_GRADE_RECEIVER, {"key": enrolment_id})
    if platform_id is None:
        return None
    about = {"attempt_id": attempt_id, "enrolment_id": enrolment_id}
    return queue(conn, "grade", platform_id, event, now, **about)


def _announced(conn: Connection, attempt: Attempt, now: datetime) -> AnnouncedAttempt:
    return AnnouncedAttempt(
        id=attempt.id,
        exam_id=attempt.exam_id,
        examinee=attempt.examinee.identifier,
        examinee_id=attempt.examinee.id,
        realm=conn.execute(_REALM, {"key": attempt.examinee.id}).scalar_one(),
        verified=attempt.examinee.verified,
        status=attempt.status,
        answered=attempt.answered,
        result=store.result(conn, attempt),
        held=attempt.is_held(now),
        started_at=attempt.started_at,
        closed_at=attempt.closed_at,
        close_reason=attempt.close_reason,
        metadata=attempt.launch.metadata,
    )
