"""Who is due a message that staff send to many. Whoever has had it drops out, so Send is safe to
press again, and a person who is added later, or has a new address or link, comes in."""

from datetime import datetime, timedelta
from typing import Literal

from sqlalchemy import ColumnElement, Connection, and_, exists, func, or_, select

from cutline.db.statements import Query
from cutline.db.tables.attempts import attempts
from cutline.db.tables.classes import pupils
from cutline.db.tables.exams import enrolments, examinees
from cutline.db.tables.outbox import outbox
from cutline.services.attempts.entry.identities import OWN_REALM
from cutline.services.mail.queues import LINK_GIST

ExamMailing = Literal["invitation", "reminder", "result"]
Mailing = Literal["invitation", "reminder", "result", "class_invitation"]

BETWEEN_REMINDERS = timedelta(hours=12)

HAS_ADDRESS = func.coalesce(examinees.c.email, "") != ""
_SITTINGS = (
    select(attempts.c.id, attempts.c.token, *examinees.c["email", "verified"])
    .select_from(attempts.join(enrolments).join(examinees))
    .where(examinees.c.erased_at.is_(None), ~attempts.c.simulated)
)
_PUPILS = select(pupils.c.id, pupils.c.token, *examinees.c["email", "verified"]).join_from(
    pupils, examinees
)
# An expression, so that no planner prefers an index on the status to the person's own few rows.
_STANDS = outbox.c.status.concat("").in_(("waiting", "held", "delivered", "failed"))


def everyone(mailing: Mailing, owner_id: str) -> Query:
    """All whom it concerns, with or without an address. `owner_id` is the exam or the class."""
    if mailing == "class_invitation":
        return _PUPILS.where(pupils.c.class_id == owner_id)
    theirs = _SITTINGS.where(attempts.c.exam_id == owner_id)
    if mailing == "result":
        return theirs.where(attempts.c.status == "finished", attempts.c.level.is_not(None))
    return theirs.where(attempts.c.status == "ready", examinees.c.realm == OWN_REALM)


def is_due(mailing: Mailing, now: datetime) -> ColumnElement[bool]:
    to_them = outbox.c.recipient == examinees.c.email, _STANDS
    if mailing == "class_invitation":
        had = outbox.c.pupil_id == pupils.c.id, _carries(pupils.c.token)
        return HAS_ADDRESS & ~exists().where(*to_them, *had)
    match mailing:
        case "invitation":
            like_it = and_(outbox.c.event == "invitation", _carries(attempts.c.token))
        case "result":
            like_it = outbox.c.event == "result"
        case "reminder":
            lately = outbox.c.event == "reminder", outbox.c.due_at > now - BETWEEN_REMINDERS
            # Nor is anyone reminded whose invitation is still on its way, or was refused.
            like_it = or_(and_(*lately), outbox.c.status != "delivered")
    return HAS_ADDRESS & ~exists().where(*to_them, outbox.c.attempt_id == attempts.c.id, like_it)


def count(conn: Connection, mailing: Mailing, owner_id: str, now: datetime) -> tuple[int, int]:
    """How many are due it, and how many it concerns who have no address."""
    counts = func.count().filter(is_due(mailing, now)), func.count().filter(~HAS_ADDRESS)
    due, unaddressed = conn.execute(everyone(mailing, owner_id).with_only_columns(*counts)).one()
    return due, unaddressed


def _carries(token: ColumnElement[str]) -> ColumnElement[bool]:
    return outbox.c.gist == func.substr(token, 1, LINK_GIST)
