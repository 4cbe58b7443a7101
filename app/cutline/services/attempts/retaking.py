"""From one closed attempt's link to the same person's next attempt."""

from datetime import datetime

from sqlalchemy import Connection, select

from cutline.db.tables.attempts import attempts
from cutline.errors import Conflict
from cutline.services.attempts import records, starting
from cutline.services.attempts.model import Attempt


def retake(conn: Connection, token: str, now: datetime) -> str:
    """The token of the later attempt, which is made if there is none and one is allowed."""
    attempt = records.get_by_token(conn, token)
    # Staff may have voided the attempt because its link was in the wrong hands.
    if attempt.status == "void":
        return token
    if later := later_token(conn, attempt):
        return later
    try:
        attempt.delivery.check_open(now, attempt.extra_minutes)
        return starting.invite(conn, attempt.enrolment_id, now, attempt.launch)[0].token
    except Conflict:
        return token


def later_token(conn: Connection, attempt: Attempt) -> str | None:
    newest = newest_token(conn, attempt.enrolment_id)
    return None if newest == attempt.token else newest


def newest_token(conn: Connection, enrolment_id: str) -> str | None:
    mine = select(*attempts.c["id", "token"]).where(attempts.c.enrolment_id == enrolment_id)
    # Sorted here, so that the query planner has only the enrolment's index to choose.
    return max(conn.execute(mine).tuples().all(), default=(None, None))[1]
