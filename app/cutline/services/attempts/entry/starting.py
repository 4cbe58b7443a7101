"""Invite someone to an attempt, and start it."""

import secrets
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, select

from cutline.db.columns import new_id
from cutline.db.statements import Row, locked, one
from cutline.db.tables.attempts import attempts
from cutline.db.tables.exams import enrolments, exams
from cutline.errors import Conflict
from cutline.services.access.tokens import new_token
from cutline.services.attempts import expiry, progress, store, views
from cutline.services.attempts.entry import arrivals, enrolling, retake_rules
from cutline.services.attempts.entry.arrivals import Elsewhere
from cutline.services.attempts.entry.enrolling import Person
from cutline.services.attempts.entry.retake_rules import Bar
from cutline.services.attempts.model import Attempt, AttemptView, Launch
from cutline.services.exams import versions
from cutline.services.exams.delivery import Delivery

# A whole cohort starts at once, so these are built once.
_ENROLMENT = (
    select(enrolments, *exams.c["version_id", "delivery"])
    .join_from(enrolments, exams)
    .where(enrolments.c.id == bindparam("key"))
)
_LOCKED_ENROLMENT = locked(_ENROLMENT, enrolments)
_ATTEMPTS = select(*attempts.c["id", "status", "started_at"]).where(
    attempts.c.enrolment_id == bindparam("key")
)
_ADD = attempts.insert()


class Allowance(NamedTuple):
    attempts_left: int
    retake_bar: Bar | None  # what keeps them from an attempt that they have left


def begin(
    conn: Connection,
    exam_id: str,
    person: Person,
    now: datetime,
    *,
    launch: Launch | None = None,
    placement: str = "",
    start_now: bool = True,
) -> tuple[AttemptView, bool]:
    """This person's current attempt or a new one, and whether it is new."""
    enrolment_id = enrolling.enrol(conn, exam_id, person, now, placement)
    attempt, created = invite(conn, enrolment_id, now, launch)
    return (start(conn, attempt, now) if start_now else views.view(conn, attempt)), created


def invite(
    conn: Connection,
    enrolment_id: str,
    now: datetime,
    launch: Launch | None = None,
    *,
    ahead: bool = False,
) -> tuple[Attempt, bool]:
    """The enrolment's ready or open attempt, locked, and whether it had to be made.

    With `ahead` it is made during a waiting period too. Its start page then gives the date.
    """
    enrolment = lock_enrolment(conn, enrolment_id)
    earlier = _attempts(conn, enrolment_id)
    if current := _current(conn, earlier, now):
        return (_relaunched(conn, current, launch) if launch else current), False
    _check_attempts_left(conn, enrolment, earlier)
    bar = _bar(conn, enrolment, earlier, now)
    if bar and not (ahead and bar.reason == "wait"):
        raise bar.refusal()
    row = ready_row(enrolment_id, enrolment.exam_id, enrolment.version_id, now, launch)
    conn.execute(_ADD, row)
    return store.get(conn, row["id"]), True


def lock_enrolment(conn: Connection, enrolment_id: str) -> Row:
    return one(conn, _LOCKED_ENROLMENT, "enrolment", key=enrolment_id)


def ready_row(
    enrolment_id: str, exam_id: str, version_id: str, now: datetime, launch: Launch | None = None
) -> dict[str, Any]:
    return {
        "id": new_id(),
        "token": new_token(),
        "enrolment_id": enrolment_id,
        "exam_id": exam_id,
        "version_id": version_id,
        "status": "ready",
        "seed": secrets.randbits(63),
        "avoid": [],
        "launch": (launch or Launch()).model_dump_json(),
        "created_at": now,
    }


def start(conn: Connection, attempt: Attempt, now: datetime) -> AttemptView:
    """Start a locked attempt's clock and store its first step. Starting again changes nothing."""
    if attempt.status != "ready":
        return views.view(conn, attempt)
    attempt.delivery.check_open(now, attempt.late_minutes)
    enrolment = one(conn, _ENROLMENT, "enrolment", key=attempt.enrolment_id)
    if enrolment.resume_code:
        arrivals.lock_person(conn, enrolment.id)
    earlier = _attempts(conn, attempt.enrolment_id)
    _check_attempts_left(conn, enrolment, earlier)
    if bar := _bar(conn, enrolment, earlier, now):
        raise bar.refusal()
    # An invitation sent before the exam was mended gets the mended version.
    if enrolment.version_id != attempt.version.id:
        attempt = store.move_to(conn, attempt, versions.load(conn, enrolment.version_id))
    attempt = store.change(
        conn,
        attempt,
        status="open",
        avoid=_items_seen(conn, [*earlier, *_elsewhere(conn, enrolment).started]),
        started_at=now,
        active_at=now,
        deadline=attempt.delivery.deadline(now, attempt.extra_minutes),
    )
    return progress.begin(conn, attempt, now)


def start_if_allowed(conn: Connection, token: str, now: datetime) -> AttemptView:
    """For the start page, which says by itself why an attempt cannot start."""
    attempt = store.lock_by_token(conn, token)
    view = views.view(conn, attempt)
    if view.attempt.version.blueprint.marking == "cutline":
        with suppress(Conflict):
            return start(conn, attempt, now)
    return view


def attempts_left(conn: Connection, enrolment_id: str) -> int:
    enrolment = one(conn, _ENROLMENT, "enrolment", key=enrolment_id)
    return _left(conn, enrolment, _attempts(conn, enrolment_id))


def allowance(conn: Connection, enrolment_id: str, now: datetime) -> Allowance:
    enrolment = one(conn, _ENROLMENT, "enrolment", key=enrolment_id)
    earlier = _attempts(conn, enrolment_id)
    left = _left(conn, enrolment, earlier)
    return Allowance(left, _bar(conn, enrolment, earlier, now) if left else None)


def _bar(conn: Connection, enrolment: Row, earlier: Sequence[Row], now: datetime) -> Bar | None:
    earlier = [*earlier, *_elsewhere(conn, enrolment).started]
    if not any(row.started_at for row in earlier):
        return None
    delivery = Delivery.model_validate_json(enrolment.delivery)
    return retake_rules.bar(conn, delivery, earlier, enrolment.waived_after, now)


def _relaunched(conn: Connection, attempt: Attempt, launch: Launch) -> Attempt:
    """A caller who resumes an attempt loses nothing by leaving out what it sent the first time."""
    merged = attempt.launch.model_copy(update={name: value for name, value in launch if value})
    if merged != attempt.launch:
        store.change(conn, attempt, launch=merged.model_dump_json())
    return attempt._replace(launch=merged)


def _attempts(conn: Connection, enrolment_id: str) -> Sequence[Row]:
    """All of them: with a filter on status, the query planner might choose the wrong index."""
    return conn.execute(_ATTEMPTS, {"key": enrolment_id}).all()


def _elsewhere(conn: Connection, enrolment: Row) -> Elsewhere:
    return arrivals.elsewhere(conn, enrolment.id) if enrolment.resume_code else Elsewhere()


def _left(conn: Connection, enrolment: Row, earlier: Sequence[Row]) -> int:
    delivery = Delivery.model_validate_json(enrolment.delivery)
    allowed: int = _elsewhere(conn, enrolment).leaves(delivery) + enrolment.extra_attempts
    return max(0, allowed - sum(row.started_at is not None for row in earlier))


def _check_attempts_left(conn: Connection, enrolment: Row, earlier: Sequence[Row]) -> None:
    if not _left(conn, enrolment, earlier):
        raise Conflict("This examinee has no attempts left.", code="no_attempts_left")


def _current(conn: Connection, earlier: Sequence[Row], now: datetime) -> Attempt | None:
    for row in earlier:
        if row.status in ("ready", "open"):
            attempt = expiry.close_if_lapsed(conn, row.id, now)
            if attempt.status in ("ready", "open"):
                return attempt
    return None


def _items_seen(conn: Connection, earlier: Sequence[Row]) -> list[str]:
    steps = (step for row in earlier if row.started_at for step in store.steps(conn, row.id))
    return sorted({shown.name for step in steps for shown in step.shown.items})
