"""What staff may do to one attempt, each time with a reason."""

from collections.abc import Callable
from datetime import timedelta
from typing import Annotated

from pydantic import Field, StringConstraints
from sqlalchemy import Connection, select

from cutline.db.statements import Row, locked, one
from cutline.db.tables.attempts import attempts
from cutline.db.tables.exams import enrolments, examinees
from cutline.errors import Conflict, InvalidInput
from cutline.services.access import audit
from cutline.services.access.audit import Stamp
from cutline.services.attempts import expiry, progress, store
from cutline.services.attempts.announcing import announce
from cutline.services.attempts.entry import starting
from cutline.services.attempts.entry.retaking import SET_ASIDE
from cutline.services.attempts.free import paper as papers
from cutline.services.attempts.model import Attempt
from cutline.services.corrections import voiding
from cutline.services.corrections.voiding import Undo
from cutline.services.exam_admin.accommodations import set_accommodations
from cutline.services.exams.kinds.kind import TIME_UP
from cutline.services.outbox.events import Event
from cutline.services.results import history
from cutline.services.results.recomputing import marked_at_deadline, settled_at, supported
from cutline.services.values import Value

Reason = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=2000),
    Field(
        description="Why. It is kept on the attempt's record.", examples=["The fire alarm rang."]
    ),
]
Minutes = Annotated[int, Field(ge=1, le=1440, examples=[10])]
_RESTORED_EVENTS: dict[str, Event] = {
    "finished": "attempt.rescored",
    "incomplete": "attempt.incomplete",
}


class AddTime(Value):
    minutes: Minutes
    reason: Reason


class Reopen(Value):
    minutes: Minutes | None = Field(
        None, description="From now. Needed if it had a deadline, unless it is void."
    )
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
    if not _may_reopen(conn, attempt) or enrolment.erased_at:
        raise Conflict("This attempt has nothing to go on with.", code="cannot_reopen")
    if attempt.status == "void":
        _restore(conn, enrolment, attempt, asked, stamp)
    else:
        _go_on(conn, attempt, asked, stamp)


def void(conn: Connection, attempt_id: str, asked: Void, stamp: Stamp) -> None:
    enrolment, attempt = _locked(conn, attempt_id, stamp)
    if attempt.status == "void":
        raise Conflict("This attempt is void already.", code="already_void")
    gives_back = asked.another_attempt and attempt.started_at is not None
    if gives_back:
        set_accommodations(conn, enrolment.id, None, enrolment.extra_attempts + 1, stamp)
    _void(conn, attempt, "voided", asked.reason, stamp, attempt_given=gives_back)


def settle(conn: Connection, attempt_id: str, asked: Settle, stamp: Stamp) -> None:
    """Decide an attempt that is incomplete, ran out of time, or is in review after a correction."""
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
        store.change(conn, attempt, review=None)
        _record(conn, attempt, stamp, "level_kept", asked.level or "", asked.reason)
        return
    found = supported(conn, attempt, store.steps(conn, attempt.id))
    outcome = found.outcome
    if outcome and asked.level and not (found.final and outcome.level == asked.level):
        outcome = settled_at(outcome, asked.level)
    reason = outcome.reason if outcome else "settled"
    progress.finish(conn, attempt, reason, outcome, found.step_count, stamp.now, actor=stamp.actor)
    _record(conn, attempt, stamp, "settled", asked.level or "", asked.reason)


def possible(conn: Connection, attempt_id: str) -> set[str]:
    """Which actions a page should offer."""
    attempt = store.get(conn, attempt_id)
    erased = conn.scalar(select(examinees.c.erased_at).filter_by(id=attempt.examinee.id))
    offers = {
        "add-time": attempt.status in ("ready", "open") and _is_timed(attempt),
        "reopen": _may_reopen(conn, attempt) and not erased,
        "void": attempt.status != "void",
        "settle": _may_settle(attempt),
    }
    return {name for name, offered in offers.items() if offered}


def undo_of(conn: Connection, attempt_id: str) -> Undo | None:
    """What restoring the attempt would put back, if it can be restored."""
    attempt = store.get(conn, attempt_id)
    restorable = attempt.status == "void" and "reopen" in possible(conn, attempt_id)
    return voiding.stored_undo(conn, attempt) if restorable else None


# By the names that they have in addresses.
BY_NAME: dict[str, tuple[type[Value], Callable[..., None]]] = {
    "add-time": (AddTime, add_time),
    "reopen": (Reopen, reopen),
    "void": (Void, void),
    "settle": (Settle, settle),
}


def _go_on(conn: Connection, attempt: Attempt, asked: Reopen, stamp: Stamp) -> None:
    _make_way(conn, attempt, asked.reason, stamp)
    if attempt.navigation == "free":
        papers.reopen(conn, attempt)
    timed, steps = attempt.deadline is not None, store.steps(conn, attempt.id)
    attempt = store.change(
        conn,
        attempt,
        status="open",
        deadline=stamp.now + timedelta(minutes=asked.minutes) if asked.minutes else None,
        active_at=stamp.now,
        close_call=False,
        **dict.fromkeys(("closed_at", "close_reason", "reported_at", "level", "review")),
    )
    if not steps or steps[-1].answered_at:
        attempt = progress.proceed(conn, attempt, stamp.now).attempt
    if attempt.status == "open" and timed and not asked.minutes:
        raise InvalidInput("This attempt is timed: say how many minutes it gets from now.")
    detail = f"{asked.minutes} min" if attempt.status == "open" and asked.minutes else ""
    _record(conn, attempt, stamp, "reopened", detail, asked.reason)


def _restore(
    conn: Connection, enrolment: Row, attempt: Attempt, asked: Reopen, stamp: Stamp
) -> None:
    """With `minutes`, one that had not finished then goes on with a new deadline."""
    undo = voiding.stored_undo(conn, attempt)
    if undo.attempt_given:
        set_accommodations(conn, enrolment.id, None, max(0, enrolment.extra_attempts - 1), stamp)
    attempt = voiding.put_back(conn, attempt, undo)
    _record(conn, attempt, stamp, "restored", "", asked.reason)
    if asked.minutes and attempt.status in ("open", "incomplete"):
        _go_on(conn, attempt, asked, stamp)
        return
    # Nobody could answer it while it was void.
    is_open_paper = attempt.navigation == "free" and attempt.status == "open"
    if is_open_paper or attempt.lapse(stamp.now) == "abandoned":
        attempt = store.change(conn, attempt, active_at=stamp.now)
    if attempt.lapse(stamp.now):  # so its unanswered questions are not held against it either
        progress.leave_incomplete(conn, attempt, TIME_UP, stamp.now)
    attempt = expiry.close_if_lapsed(conn, attempt.id, stamp.now)
    if attempt.status in ("ready", "open"):
        _make_way(conn, attempt, asked.reason, stamp)
    elif undo.attempt_given and not starting.attempts_left(conn, enrolment.id):
        _set_aside(conn, _others_waiting(conn, attempt, stamp), asked.reason, stamp)
    caught_up = voiding.catch_up(conn, attempt, undo, stamp)
    # A new result, or closing just now, has been announced already.
    if undo.status in _RESTORED_EVENTS and caught_up.revision == attempt.revision:
        announce(conn, _RESTORED_EVENTS[undo.status], caught_up, stamp.now)


def _make_way(conn: Connection, attempt: Attempt, reason: str, stamp: Stamp) -> None:
    """Nobody has two attempts under way. One that has not started gives way to one that has."""
    others = _others_waiting(conn, attempt, stamp)
    if any(other.started_at or not attempt.started_at for other in others):
        raise Conflict(
            "This examinee has another attempt waiting or running. Void that one first.",
            code="another_attempt_open",
        )
    _set_aside(conn, others, reason, stamp)


def _others_waiting(conn: Connection, attempt: Attempt, stamp: Stamp) -> list[Attempt]:
    """Locked, so that none starts meanwhile."""
    theirs = select(*attempts.c["id", "status"]).filter_by(enrolment_id=attempt.enrolment_id)
    others = [
        expiry.close_if_lapsed(conn, row.id, stamp.now)
        for row in conn.execute(theirs).all()
        if row.status in ("ready", "open") and row.id != attempt.id
    ]
    return [other for other in others if other.status in ("ready", "open")]


def _set_aside(conn: Connection, others: list[Attempt], reason: str, stamp: Stamp) -> None:
    for other in others:
        if other.status == "ready":
            _void(conn, other, SET_ASIDE, reason, stamp)


def _void(
    conn: Connection,
    attempt: Attempt,
    why: str,
    reason: str,
    stamp: Stamp,
    *,
    attempt_given: bool = False,
) -> None:
    undo = voiding.undo_for(conn, attempt, attempt_given=attempt_given).model_dump_json()
    announce(conn, "attempt.voided", voiding.make_void(conn, attempt, stamp, why), stamp.now)
    detail = voiding.ATTEMPT_GIVEN if attempt_given else ""
    _record(conn, attempt, stamp, "voided", detail, reason, undo)


def _is_timed(attempt: Attempt) -> bool:
    if attempt.started_at:
        return attempt.deadline is not None
    return bool(attempt.delivery.time_limit_minutes or attempt.delivery.closes_at)


def _may_settle(attempt: Attempt) -> bool:
    undecided = attempt.status == "incomplete" or attempt.review is not None
    return undecided or marked_at_deadline(attempt)


def _may_reopen(conn: Connection, attempt: Attempt) -> bool:
    if attempt.status == "finished":
        return not supported(conn, attempt, store.steps(conn, attempt.id)).decided
    return attempt.status in ("incomplete", "void")


def _locked(conn: Connection, attempt_id: str, stamp: Stamp) -> tuple[Row, Attempt]:
    """The enrolment is locked before the attempt, as everywhere."""
    query = select(enrolments, examinees.c.erased_at).join(examinees).join(attempts)
    query = locked(query.where(attempts.c.id == attempt_id), enrolments)
    enrolment = one(conn, query, "attempt")
    return enrolment, expiry.close_if_lapsed(conn, attempt_id, stamp.now)


def _record(
    conn: Connection,
    attempt: Attempt,
    stamp: Stamp,
    action: history.Kind,
    detail: str,
    reason: str,
    undo: str | None = None,
) -> None:
    history.note(conn, attempt.id, stamp, action, detail, reason, undo)
    audit.record(conn, stamp, f"attempt.{action}", attempt.id, detail)
