"""The outbox as staff see it, and sending a message again."""

import json
from collections import defaultdict
from collections.abc import Collection
from datetime import datetime
from typing import Literal

from pydantic import Field, JsonValue
from sqlalchemy import ColumnElement, Connection, func, or_, select

from cutline.db.statements import PAGE_SIZE, Page, Row, newest_first, one
from cutline.db.tables.attempts import attempts
from cutline.db.tables.exams import enrolments, examinees
from cutline.db.tables.lti import lti_platforms
from cutline.db.tables.outbox import outbox, webhooks
from cutline.errors import Conflict
from cutline.services.access import audit
from cutline.services.access.audit import Stamp
from cutline.services.outbox.announcing import queue_grade
from cutline.services.values import Value

Status = Literal["waiting", "delivered", "failed", "superseded"]

RESENT_GRADE = "grade.resent"

_MESSAGES = (
    select(
        outbox,
        func.coalesce(webhooks.c.name, lti_platforms.c.name, "").label("receiver"),
        func.coalesce(webhooks.c.enabled, lti_platforms.c.enabled).label("enabled"),
        func.coalesce(examinees.c.name, examinees.c.identifier).label("examinee"),
    )
    .outerjoin_from(outbox, webhooks, webhooks.c.id == outbox.c.receiver_id)
    .outerjoin(lti_platforms, lti_platforms.c.id == outbox.c.receiver_id)
    .outerjoin(attempts, attempts.c.id == outbox.c.attempt_id)
    .outerjoin(enrolments, enrolments.c.id == attempts.c.enrolment_id)
    .outerjoin(examinees, examinees.c.id == enrolments.c.examinee_id)
)


class Message(Value):
    id: str = Field(description="A webhook's receiver gets it as `webhook-id`.")
    kind: Literal["webhook", "grade"]
    receiver_id: str = Field(description="A webhook or an LMS registration.")
    receiver: str = Field(description="Its name.")
    event: str
    attempt_id: str | None
    examinee: str | None = Field(description="Their name, or else their identifier.")
    status: Status = Field(
        description="`failed` is tried no more until it is resent. `superseded` is a grade that "
        "a newer one replaced before it arrived."
    )
    tries: int
    error: str | None = Field(description="Why the last try failed.")
    created_at: datetime
    tried_at: datetime | None
    next_try_at: datetime | None = Field(description="Null too while the receiver is turned off.")
    payload: dict[str, JsonValue] | None = Field(description="A grade has none until it is tried.")


class MessageFilter(Value):
    status: Status | None = None
    receiver_id: str | None = None
    attempt_id: str | None = None


def get(conn: Connection, message_id: str) -> Message:
    return _message(_row(conn, message_id))


def search(
    conn: Connection, wanted: MessageFilter, cursor: str | None = None, limit: int = PAGE_SIZE
) -> Page[Message]:
    conditions = (outbox.c[name] == value for name, value in wanted if value)
    # The page is chosen before the joins, which would otherwise be made for every row.
    page = newest_first(conn, select(outbox.c.id).where(*conditions), outbox.c.id, cursor, limit)
    chosen = _MESSAGES.where(outbox.c.id.in_([row.id for row in page.rows]))
    rows = conn.execute(chosen.order_by(outbox.c.id.desc()))
    return Page([_message(row) for row in rows], page.next_cursor)


def backlog(conn: Connection) -> dict[str, dict[str, int]]:
    """How many of each receiver's messages are waiting, and how many have failed."""
    groups = outbox.c["receiver_id", "status"]
    query = select(*groups, func.count()).where(outbox.c.status.in_(("waiting", "failed")))
    counts: dict[str, dict[str, int]] = defaultdict(lambda: {"waiting": 0, "failed": 0})
    for row in conn.execute(query.group_by(*groups)):
        counts[row.receiver_id][row.status] = row[-1]
    return counts


def latest_grades(conn: Connection, enrolment_ids: Collection[str]) -> dict[str, Message]:
    """How each enrolment's grade stands with its LMS."""
    query = _MESSAGES.where(outbox.c.enrolment_id.in_(enrolment_ids)).order_by(outbox.c.id)
    latest = {row.enrolment_id: row for row in conn.execute(query) if row.status != "superseded"}
    return {enrolment_id: _message(row) for enrolment_id, row in latest.items()}


def grade_for(conn: Connection, attempt_id: str) -> Message | None:
    """How the grade that this attempt counts towards stands, if it came from an LMS."""
    theirs = conn.scalars(select(attempts.c.enrolment_id).filter_by(id=attempt_id)).all()
    return next(iter(latest_grades(conn, theirs).values()), None)


def resend(conn: Connection, message_id: str, stamp: Stamp) -> Message:
    """A webhook goes again as it was. A grade goes as it stands now, as a new message."""
    row = _row(conn, message_id)
    audit.record(conn, stamp, "message.resent", message_id, f"{row.event} to {row.receiver}")
    if row.kind == "webhook":
        _start_again(conn, stamp.now, outbox.c.id == message_id)
        return get(conn, message_id)
    queued_id = queue_grade(conn, RESENT_GRADE, row.enrolment_id, row.attempt_id, stamp.now)
    if queued_id is None:
        raise Conflict(
            "The link in the LMS takes no grade for this exam any more.", code="grade_not_wanted"
        )
    return get(conn, queued_id)


def resend_undelivered(conn: Connection, receiver_id: str | None, stamp: Stamp) -> int:
    """Try at once all that has failed or is waiting, and return how many messages that is."""
    chosen: list[ColumnElement[bool]] = [outbox.c.status.in_(("waiting", "failed"))]
    if receiver_id:
        chosen.append(outbox.c.receiver_id == receiver_id)
    count = _start_again(conn, stamp.now, *chosen)
    audit.record(conn, stamp, "outbox.resent", receiver_id or "", f"{count} messages")
    return count


def _start_again(conn: Connection, now: datetime, *conditions: ColumnElement[bool]) -> int:
    """A message that is on its way just now is left alone."""
    idle = or_(outbox.c.lease_until.is_(None), outbox.c.lease_until <= now)
    again = outbox.update().where(idle, *conditions)
    return conn.execute(again.values(status="waiting", due_at=now, tries=0)).rowcount


def _row(conn: Connection, message_id: str) -> Row:
    return one(conn, _MESSAGES.where(outbox.c.id == message_id), "message")


def _message(row: Row) -> Message:
    columns = {name: value for name, value in row._asdict().items() if name in Message.model_fields}
    columns["payload"] = row.payload and json.loads(row.payload)
    due = row.status == "waiting" and row.enabled
    return Message(**columns, next_try_at=row.due_at if due else None)
