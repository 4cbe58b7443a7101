"""What staff may do to one attempt, each time with a reason."""

from datetime import timedelta
from typing import Annotated

from pydantic import Field, StringConstraints
from sqlalchemy import Connection, select

from cutline.db.statements import Row, locked, one
from cutline.db.tables.attempts import attempts
from cutline.db.tables.exams import enrolments, examinees
from cutline.errors import Conflict, InvalidInput
from cutline.services import outbox
from cutline.services.access import audit
from cutline.services.access.audit import Stamp
from cutline.services.attempts import closing, progress, records
from cutline.services.attempts.model import Attempt
from cutline.services.exams.accommodations import set_accommodations
from cutline.services.results import history
from cutline.services.results.standing import Standing, settled_at, standing
from cutline.services.values import Value

Reason = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=2000),
    Field(
        description="Why. It is kept on the attempt's record.", examples=["The fire alarm rang."]
    ),
]
Minutes = Annotated[int, Field(ge=1, le=1440, examples=[10])]


class AddTime(Value):
    minutes: Minutes
    reason: Reason


class Reopen(Value):
    minutes: Minutes | None = Field(None, description="From now. Needed if it had a deadline.")
    reason: Reason


class Void(Value):
    another_attempt: bool = Field(False, description="Give back the attempt that this one used.")
    reason: Reason


class Settle(Value):
    level: str | None = Field(None, description="Null only for a pilot, which has no levels.")
    reason: Reason


def add_time(conn: Connection, attempt_id: str, asked: AddTime, stamp: Stamp) -> None:
    enrolment, attempt = _locked(conn, attempt_id, stamp)
    if attempt.status not in ("ready", "open"):
        raise Conflict("This attempt has closed. Reopen it instead.", code="attempt_closed")
    if not _is_timed(attempt):
        raise Conflict("This attempt has no time limit to add to.", code="no_time_limit")
    set_accommodations(conn, enrolment.id, enrolment.extra_minutes + asked.minutes, None, stamp)
    _record(conn, attempt, stamp, "time_added", f"{asked.minutes} min", asked.reason)


def reopen(conn: Connection, attempt_id: str, asked: Reopen, stamp: Stamp) -> None:
    """The same link goes on from where it stopped. Reopening a void attempt restores it."""
    enrolment, attempt = _locked(conn, attempt_id, stamp)
    steps = records.steps(conn, attempt.id)
    if not _may_reopen(attempt, standing(conn, attempt, steps)) or enrolment.erased_at:
        raise Conflict("This attempt has nothing to go on with.", code="cannot_reopen")
    theirs = select(attempts.c.status).where(attempts.c.enrolment_id == enrolment.id)
    if {"ready", "open"} & set(conn.scalars(theirs)):
        raise Conflict(
            "This examinee has another attempt waiting or running. Void that one first.",
            code="another_attempt_open",
        )
    timed, started = attempt.deadline is not None, attempt.started_at is not None
    attempt = records.change(
        conn,
        attempt,
        status="open" if started else "ready",
        deadline=stamp.now + timedelta(minutes=asked.minutes)
        if started and asked.minutes
        else None,
        active_at=stamp.now if started else None,
        close_call=False,
        **dict.fromkeys(("closed_at", "close_reason", "reported_at", "level", "review")),
    )
    if steps and steps[-1].answered_at:
        attempt = progress.proceed(conn, attempt, steps, stamp.now).attempt
    if attempt.status == "open" and timed and not asked.minutes:
        raise InvalidInput("This attempt is timed: say how many minutes it gets from now.")
    detail = f"{asked.minutes} min" if attempt.status == "open" and asked.minutes else ""
    _record(conn, attempt, stamp, "reopened", detail, asked.reason)


def void(conn: Connection, attempt_id: str, asked: Void, stamp: Stamp) -> None:
    enrolment, attempt = _locked(conn, attempt_id, stamp)
    if attempt.status == "void":
        raise Conflict("This attempt is void already.", code="already_void")
    gives_back = asked.another_attempt and attempt.started_at is not None
    if gives_back:
        set_accommodations(conn, enrolment.id, None, enrolment.extra_attempts + 1, stamp)
    outbox.announce(conn, "attempt.voided", make_void(conn, attempt, stamp), stamp.now)
    detail = "another attempt allowed" if gives_back else ""
    _record(conn, attempt, stamp, "voided", detail, asked.reason)


def make_void(conn: Connection, attempt: Attempt, stamp: Stamp) -> Attempt:
    return records.change(
        conn,
        attempt,
        status="void",
        closed_at=stamp.now,
        close_reason="voided",
        close_call=False,
        **dict.fromkeys(("reported_at", "level", "review")),
    )


def settle(conn: Connection, attempt_id: str, asked: Settle, stamp: Stamp) -> None:
    """Decide an incomplete attempt, or one that a corrected key has left for review."""
    _, attempt = _locked(conn, attempt_id, stamp)
    if not _may_settle(attempt):
        raise Conflict("This attempt awaits no decision.", code="nothing_to_settle")
    levels = attempt.version.blueprint.levels
    if asked.level not in (levels or (None,)):
        raise InvalidInput(
            f"Choose one of the exam's levels: {', '.join(levels)}."
            if levels
            else "This pilot has no levels, so leave the level out."
        )
    if attempt.status == "finished" and asked.level == attempt.level:
        records.change(conn, attempt, review=None)
        _record(conn, attempt, stamp, "level_kept", asked.level or "", asked.reason)
        return
    found = standing(conn, attempt, records.steps(conn, attempt.id))
    outcome = found.outcome
    if outcome and asked.level and not (found.decided and outcome.level == asked.level):
        outcome = settled_at(outcome, asked.level)
    reason = outcome.reason if outcome else "settled"
    progress.finish(conn, attempt, reason, outcome, found.step_count, stamp.now, actor=stamp.actor)
    _record(conn, attempt, stamp, "settled", asked.level or "", asked.reason)


def possible(conn: Connection, attempt_id: str) -> set[str]:
    """Which actions a page should offer."""
    attempt = records.get(conn, attempt_id)
    offers = {
        "add-time": attempt.status in ("ready", "open") and _is_timed(attempt),
        "reopen": _may_reopen(attempt, standing(conn, attempt, records.steps(conn, attempt_id))),
        "void": attempt.status != "void",
        "settle": _may_settle(attempt),
    }
    return {name for name, offered in offers.items() if offered}


def _is_timed(attempt: Attempt) -> bool:
    if attempt.started_at:
        return attempt.deadline is not None
    return bool(attempt.delivery.time_limit_minutes or attempt.delivery.closes_at)


def _may_settle(attempt: Attempt) -> bool:
    return attempt.status == "incomplete" or attempt.review is not None


def _may_reopen(attempt: Attempt, found: Standing) -> bool:
    if attempt.status == "finished":
        return not found.decided
    return attempt.status in ("incomplete", "void")


def _locked(conn: Connection, attempt_id: str, stamp: Stamp) -> tuple[Row, Attempt]:
    """The enrolment is locked before the attempt, as everywhere."""
    query = select(enrolments, examinees.c.erased_at).join(examinees).join(attempts)
    query = locked(query.where(attempts.c.id == attempt_id), enrolments)
    enrolment = one(conn, query, "attempt")
    return enrolment, closing.close_if_lapsed(conn, attempt_id, stamp.now)


def _record(
    conn: Connection, attempt: Attempt, stamp: Stamp, action: history.Kind, detail: str, reason: str
) -> None:
    history.note(conn, attempt.id, stamp, action, detail, reason)
    audit.record(conn, stamp, f"attempt.{action}", attempt.id, detail)
