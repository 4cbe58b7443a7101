"""Extra time, attempts and plays, and an exception to the rules on retakes, for one person."""

from datetime import timedelta
from typing import Annotated

from pydantic import Field
from sqlalchemy import Connection, select

from cutline.db.statements import locked, one
from cutline.db.tables.attempts import attempts
from cutline.db.tables.exams import enrolments
from cutline.services.access import audit
from cutline.services.access.audit import Stamp
from cutline.services.attempts import expiry, store
from cutline.services.attempts.entry import retake_rules
from cutline.services.values import Value

ExtraMinutes = Annotated[
    int, Field(ge=0, le=7 * 24 * 60, description="Added to the time limit and the closing time.")
]
ExtraAttempts = Annotated[int, Field(ge=0, le=1000, description="Added to the exam's limit.")]


class Accommodations(Value):
    """One that is left out stays as it is."""

    extra_minutes: ExtraMinutes | None = None
    extra_attempts: ExtraAttempts | None = None
    extra_plays: int | None = Field(
        None, ge=0, le=100, description="Added to the exam's limit on plays of each recording."
    )
    retake_waived: bool | None = Field(
        None, description="Frees their next attempt from the waiting period and the rule on passes."
    )


def set_accommodations(
    conn: Connection,
    enrolment_id: str,
    extra_minutes: int | None,
    extra_attempts: int | None,
    stamp: Stamp,
) -> None:
    """Set the person's totals; None keeps one. A running attempt's deadline moves with them."""
    this = enrolments.c.id == enrolment_id
    before = one(conn, locked(select(enrolments).where(this)), "enrolment")
    minutes = before.extra_minutes if extra_minutes is None else extra_minutes
    retakes = before.extra_attempts if extra_attempts is None else extra_attempts
    if (minutes, retakes) == (before.extra_minutes, before.extra_attempts):
        return
    if minutes != before.extra_minutes:
        _move_deadline(conn, enrolment_id, timedelta(minutes=minutes - before.extra_minutes), stamp)
    conn.execute(
        enrolments.update().where(this).values(extra_minutes=minutes, extra_attempts=retakes)
    )
    detail = f"enrolment {enrolment_id}: {minutes} extra minutes, {retakes} extra attempts"
    audit.record(conn, stamp, "exam.accommodations_set", before.exam_id, detail)


def set_extra_plays(conn: Connection, enrolment_id: str, plays: int, stamp: Stamp) -> None:
    this = enrolments.c.id == enrolment_id
    before = one(conn, locked(select(enrolments).where(this)), "enrolment")
    if plays != before.extra_plays:
        conn.execute(enrolments.update().where(this).values(extra_plays=plays))
        detail = f"enrolment {enrolment_id}: {plays} extra plays"
        audit.record(conn, stamp, "exam.accommodations_set", before.exam_id, detail)


def waive_retake_rules(conn: Connection, enrolment_id: str, waived: bool, stamp: Stamp) -> None:
    this = enrolments.c.id == enrolment_id
    before = one(conn, locked(select(enrolments).where(this)), "enrolment")
    theirs = select(*attempts.c["id", "status", "started_at"]).filter_by(enrolment_id=enrolment_id)
    earlier = conn.execute(theirs).all()
    if waived == retake_rules.is_waived(earlier, before.waived_after):
        return
    used = sum(row.started_at is not None for row in earlier)
    conn.execute(enrolments.update().where(this).values(waived_after=used if waived else None))
    action = "exam.retake_rules_waived" if waived else "exam.retake_waiver_withdrawn"
    audit.record(conn, stamp, action, before.exam_id, f"enrolment {enrolment_id}")


def _move_deadline(conn: Connection, enrolment_id: str, by: timedelta, stamp: Stamp) -> None:
    theirs = select(*attempts.c["id", "status"]).where(attempts.c.enrolment_id == enrolment_id)
    for row in conn.execute(theirs).all():
        # Ready ones are locked too: one that is starting now must get the new time or be seen open.
        if row.status in ("ready", "open"):
            attempt = expiry.close_if_lapsed(conn, row.id, stamp.now)
            if attempt.status == "open" and attempt.deadline:
                store.change(conn, attempt, deadline=attempt.deadline + by)
