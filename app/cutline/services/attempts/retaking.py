"""From a closed attempt's link to the same person's next attempt.

A retake's token is derived from the token that asked for it. So one personal link keeps working
through its own retakes, but never opens an attempt whose link staff issued or replaced.
"""

from datetime import datetime
from typing import Literal

from sqlalchemy import Connection, select

from cutline.db.tables.attempts import attempts
from cutline.errors import Conflict
from cutline.services.access.tokens import token_hash
from cutline.services.attempts import records, starting
from cutline.services.attempts.model import Attempt

Later = Literal["by_this_link", "by_another_link"]


def retake(conn: Connection, token: str, now: datetime) -> str:
    """The token to go on to: of a retake made now or earlier, or else the same one."""
    attempt = records.get_by_token(conn, token)
    # Staff may have voided the attempt because its link was in the wrong hands.
    if attempt.status not in ("finished", "incomplete"):
        return token
    if newest_token(conn, attempt.enrolment_id) == token:
        try:
            attempt.delivery.check_open(now, attempt.extra_minutes)
            invited, created = starting.invite(conn, attempt.enrolment_id, now, attempt.launch)
        except Conflict:
            return token
        if created:
            records.change(conn, invited, token=_next_token(token), simulated=attempt.simulated)
    return _last_reached(token, _tokens(conn, attempt.enrolment_id))


def later_attempt(conn: Connection, attempt: Attempt) -> Later | None:
    tokens = _tokens(conn, attempt.enrolment_id)
    if tokens[-1] == attempt.token:
        return None
    reached = _last_reached(attempt.token, tokens)
    return "by_this_link" if reached == tokens[-1] else "by_another_link"


def newest_token(conn: Connection, enrolment_id: str) -> str | None:
    return next(reversed(_tokens(conn, enrolment_id)), None)


def _tokens(conn: Connection, enrolment_id: str) -> list[str]:
    mine = select(*attempts.c["id", "token"]).where(attempts.c.enrolment_id == enrolment_id)
    # Sorted here, so that the query planner has only the enrolment's index to choose.
    return [token for _, token in sorted(conn.execute(mine).all())]


def _last_reached(token: str, tokens: list[str]) -> str:
    while (following := _next_token(token)) in tokens:
        token = following
    return token


def _next_token(token: str) -> str:
    return token_hash(f"retake {token}")[:48]
