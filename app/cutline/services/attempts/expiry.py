"""Attempts whose time ran out, or whose examinee walked away, close by themselves."""

from contextlib import suppress
from datetime import datetime

from sqlalchemy import Connection, and_, or_, select

from cutline.db.tables.attempts import attempts
from cutline.errors import InvalidInput
from cutline.services.attempts import progress, store
from cutline.services.attempts.form_submission import Submission, submit_locked
from cutline.services.attempts.model import GRACE, IDLE_LIMIT, Attempt

PER_SWEEP = 500


def lapsed_ids(conn: Connection, now: datetime) -> list[str]:
    may_idle = or_(attempts.c.navigation == "forward", attempts.c.deadline.is_(None))
    idle = and_(may_idle, attempts.c.active_at < now - IDLE_LIMIT)
    lapsed = or_(attempts.c.deadline < now - GRACE, idle)
    query = select(attempts.c.id).where(attempts.c.status == "open", lapsed)
    return list(conn.scalars(query.limit(PER_SWEEP)))


def close_if_lapsed(conn: Connection, attempt_id: str, now: datetime) -> Attempt:
    """Lock the attempt and return it, closed if it has lapsed."""
    attempt = store.lock(conn, attempt_id)
    reason = attempt.lapse(now)
    if reason == "time_up":
        return run_out_of_time(conn, attempt, now)
    return progress.abandon(conn, attempt, now).attempt if reason else attempt


def run_out_of_time(conn: Connection, attempt: Attempt, now: datetime) -> Attempt:
    """Close a locked attempt. A choice counts even if its page was asleep at the deadline."""
    if attempt.unsent and attempt.deadline:
        sent = Submission(store.last_step(conn, attempt.id).number, {}, time_up=True)
        with suppress(InvalidInput):  # no page offers such a choice, and it must not block closing
            attempt = submit_locked(conn, attempt, sent, attempt.deadline).view.attempt
    if attempt.status != "open":
        return attempt
    return progress.close_at_deadline(conn, attempt, now).attempt
