"""Take the answers to one step.

That is three operations in one transaction: `with_reply` puts the answers on the step,
`marks.marked` marks them, and `progress.proceed` stores the step and what follows it.
"""

from datetime import datetime

from sqlalchemy import Connection

from cutline.errors import Conflict, InvalidInput
from cutline.services.attempts import marks, progress, store, views
from cutline.services.attempts.free import revising
from cutline.services.attempts.model import Attempt, AttemptView, Step
from cutline.services.attempts.replies import Answers, Scores, refuse_unreadable, with_reply


def answer(
    conn: Connection,
    attempt_id: str,
    number: int,
    reply: Answers | Scores | None,
    now: datetime,
    revision: int | None = None,
    flagged: bool | None = None,
) -> AttemptView:
    attempt = store.lock(conn, attempt_id)
    if attempt.navigation == "free" or flagged is not None or reply is None:
        return revising.answer(
            conn, attempt, number, reply, now, revision=revision, flagged=flagged
        )
    return answer_locked(conn, attempt, progress.step(conn, attempt, number), number, reply, now)


def answer_locked(
    conn: Connection,
    attempt: Attempt,
    step: Step | None,
    number: int,
    reply: Answers | Scores,
    now: datetime,
) -> AttemptView:
    """The same reply again changes nothing, so whoever got no response can safely resend."""
    if step and step.answered_at:
        if not _repeats(conn, attempt, step, reply):
            raise Conflict(f"Step {number} has another answer already.", code="already_answered")
        return views.view(conn, attempt)

    if attempt.status == "ready":
        raise Conflict("This attempt has not started.", code="attempt_not_started")
    if attempt.status != "open" or attempt.lapse(now):
        raise Conflict("This attempt has closed.", code="attempt_closed")
    if step is None:
        pending = store.last_step(conn, attempt.id).number
        raise Conflict(f"The step to answer is {pending}, not {number}.", code="wrong_step")

    step = with_reply(conn, attempt, step, reply)._replace(answered_at=now)
    in_time = attempt.deadline is None or now < attempt.deadline
    if isinstance(reply, Answers) and in_time and not reply.final:
        refuse_unreadable(conn, step)
    step = marks.marked(conn, step)
    return progress.proceed(conn, attempt, now, answered=step)


def _repeats(conn: Connection, attempt: Attempt, step: Step, reply: Answers | Scores) -> bool:
    try:
        return with_reply(conn, attempt, step, reply) == step
    except InvalidInput:
        return False
