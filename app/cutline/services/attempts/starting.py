"""Invite someone to an attempt, and start it."""

import secrets
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, select

from cutline.db.columns import new_id
from cutline.db.statements import Row, locked, one
from cutline.db.tables.attempts import attempts
from cutline.db.tables.exams import enrolments, exams
from cutline.errors import Conflict
from cutline.services.access.tokens import new_token
from cutline.services.attempts import closing, enrolling, progress, records, views
from cutline.services.attempts.enrolling import Person
from cutline.services.attempts.model import Attempt, AttemptView, Launch
from cutline.services.exams import versions
from cutline.services.exams.delivery import Delivery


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
    conn: Connection, enrolment_id: str, now: datetime, launch: Launch | None = None
) -> tuple[Attempt, bool]:
    """The enrolment's ready or open attempt, locked, and whether it had to be made."""
    enrolment = _enrolment(conn, enrolment_id, lock=True)
    if current := _current(conn, enrolment_id, now):
        return (_relaunched(conn, current, launch) if launch else current), False
    _check_attempts_left(conn, enrolment_id)
    row = ready_row(enrolment_id, enrolment.exam_id, enrolment.version_id, now, launch)
    conn.execute(attempts.insert(), row)
    return records.get(conn, row["id"]), True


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
    attempt.delivery.check_open(now, attempt.extra_minutes)
    _check_attempts_left(conn, attempt.enrolment_id)
    # An invitation sent before the exam was mended gets the mended version.
    version_id = _enrolment(conn, attempt.enrolment_id).version_id
    if version_id != attempt.version.id:
        attempt = records.move_to(conn, attempt, versions.load(conn, version_id))
    attempt = records.change(
        conn,
        attempt,
        status="open",
        avoid=_items_seen(conn, attempt.enrolment_id),
        started_at=now,
        active_at=now,
        deadline=attempt.delivery.deadline(now, attempt.extra_minutes),
    )
    return progress.proceed(conn, attempt, [], now)


def start_if_allowed(conn: Connection, token: str, now: datetime) -> AttemptView:
    """For the start page, which says by itself why an attempt cannot start."""
    attempt = records.lock_by_token(conn, token)
    if attempt.version.blueprint.marking == "cutline":
        with suppress(Conflict):
            return start(conn, attempt, now)
    return views.view(conn, attempt)


def attempts_left(conn: Connection, enrolment_id: str) -> int:
    enrolment = _enrolment(conn, enrolment_id)
    allowed: int = Delivery.model_validate_json(enrolment.delivery).max_attempts
    extra: int = enrolment.extra_attempts
    return max(0, allowed + extra - len(_started(conn, enrolment_id)))


def _relaunched(conn: Connection, attempt: Attempt, launch: Launch) -> Attempt:
    """A caller who resumes an attempt loses nothing by leaving out what it sent the first time."""
    merged = attempt.launch.model_copy(update={name: value for name, value in launch if value})
    if merged != attempt.launch:
        records.change(conn, attempt, launch=merged.model_dump_json())
    return replace(attempt, launch=merged)


def _check_attempts_left(conn: Connection, enrolment_id: str) -> None:
    if not attempts_left(conn, enrolment_id):
        raise Conflict("This examinee has no attempts left.", code="no_attempts_left")


def _enrolment(conn: Connection, enrolment_id: str, *, lock: bool = False) -> Row:
    query = select(enrolments, *exams.c["version_id", "delivery"]).join_from(enrolments, exams)
    query = query.where(enrolments.c.id == enrolment_id)
    return one(conn, locked(query, enrolments) if lock else query, "enrolment")


def _current(conn: Connection, enrolment_id: str, now: datetime) -> Attempt | None:
    # Filtered here, so that the query planner has only the enrolment's index to choose.
    query = select(*attempts.c["id", "status"]).where(attempts.c.enrolment_id == enrolment_id)
    for row in conn.execute(query).all():
        if row.status in ("ready", "open"):
            attempt = closing.close_if_lapsed(conn, row.id, now)
            if attempt.status in ("ready", "open"):
                return attempt
    return None


def _started(conn: Connection, enrolment_id: str) -> list[str]:
    mine = attempts.c.enrolment_id == enrolment_id, attempts.c.started_at.is_not(None)
    return list(conn.scalars(select(attempts.c.id).where(*mine)))


def _items_seen(conn: Connection, enrolment_id: str) -> list[str]:
    steps = (step for each in _started(conn, enrolment_id) for step in records.steps(conn, each))
    return sorted({shown.name for step in steps for shown in step.shown.items})
