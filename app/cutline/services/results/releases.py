"""Tell webhooks, and whoever polls, of each held result that comes out.

A release is often no event: a closing time passes. So held results are noted, and looked at in
the background.
"""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import Connection, exists, select

from cutline.db.statements import Row, insert_new
from cutline.db.tables.attempts import attempts
from cutline.db.tables.exams import examinees, exams
from cutline.db.tables.outbox import awaiting_release as awaiting
from cutline.services.attempts import store
from cutline.services.attempts.announcing import tell_webhooks
from cutline.services.attempts.model import given_out_by_closing
from cutline.services.exams.delivery import Delivery
from cutline.services.results.listing import AttemptSummary

BATCH = 25  # answers wait while one is written

_HOLDS = select(*exams.c["id", "delivery", "released_at", "last_closed_at"])
_AWAITED = _HOLDS.where(exists().where(awaiting.c.exam_id == exams.c.id))


def held_among(conn: Connection, listed: Sequence[AttemptSummary], now: datetime) -> set[str]:
    """The ids of those whose results are held, for a page of attempts at once."""
    theirs = _HOLDS.where(exams.c.id.in_({each.exam_id for each in listed}))
    closed = {exam.id: exam.last_closed_at for exam in conn.execute(theirs) if _holds(exam, now)}
    return {
        each.id
        for each in listed
        if each.status == "finished"
        and each.exam_id in closed
        and not given_out_by_closing(each.started_at, closed[each.exam_id])
    }


def hold_anew(conn: Connection, exam_id: str) -> None:
    """The exam has begun to hold its results, and those that were out too."""
    finished = select(*attempts.c["exam_id", "id"]).filter_by(
        exam_id=exam_id, status="finished", simulated=False
    )
    conn.execute(insert_new(conn, awaiting).from_select(["exam_id", "attempt_id"], finished))


def freed(conn: Connection, now: datetime) -> list[str]:
    """Some of the attempts whose hold has ended, in the order of locks."""
    for exam in conn.execute(_AWAITED).all():
        noted = select(awaiting.c.attempt_id).filter_by(exam_id=exam.id)
        if _holds(exam, now):
            if exam.last_closed_at is None:
                continue
            noted = noted.join(attempts, attempts.c.id == awaiting.c.attempt_id)
            noted = noted.where(attempts.c.started_at < exam.last_closed_at)
        if found := conn.scalars(noted.order_by(awaiting.c.attempt_id).limit(BATCH)).all():
            return list(found)
    return []


def announce(conn: Connection, attempt_ids: list[str], now: datetime) -> None:
    """Each goes as it stands now. One that was voided or reopened meanwhile has no result."""
    for attempt_id in attempt_ids:
        attempt = store.lock(conn, attempt_id)
        if attempt.is_held(now):
            continue
        note = awaiting.delete().filter_by(exam_id=attempt.exam_id, attempt_id=attempt.id)
        is_first = conn.execute(note).rowcount  # another worker may have found it too
        erased_at = conn.scalar(select(examinees.c.erased_at).filter_by(id=attempt.examinee.id))
        if is_first and attempt.status == "finished" and not erased_at:
            store.change(conn, attempt, reported_at=None)  # so that a poll gets it again
            tell_webhooks(conn, "attempt.released", attempt, now)


def _holds(exam: Row, now: datetime) -> bool:
    return Delivery.model_validate_json(exam.delivery).holds(exam.released_at, now)
