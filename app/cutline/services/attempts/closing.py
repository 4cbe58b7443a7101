"""Attempts whose time ran out, or whose examinee walked away, close by themselves."""

from datetime import datetime

from sqlalchemy import Connection, or_, select

from cutline.db.tables.attempts import attempts
from cutline.services.attempts import progress, records
from cutline.services.attempts.model import GRACE, IDLE_LIMIT, Attempt

PER_SWEEP = 500


def lapsed_ids(conn: Connection, now: datetime) -> list[str]:
    lapsed = or_(attempts.c.deadline < now - GRACE, attempts.c.active_at < now - IDLE_LIMIT)
    query = select(attempts.c.id).where(attempts.c.status == "open", lapsed)
    return list(conn.scalars(query.limit(PER_SWEEP)))


def close_if_lapsed(conn: Connection, attempt_id: str, now: datetime) -> Attempt:
    """Lock the attempt and return it, closed if it has lapsed."""
    attempt = records.lock(conn, attempt_id)
    reason = attempt.lapse(now)
    return progress.leave_incomplete(conn, attempt, reason, now).attempt if reason else attempt
