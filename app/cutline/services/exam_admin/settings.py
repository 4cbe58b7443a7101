"""Change an exam's title and delivery settings, which needs no new version."""

import secrets
from collections.abc import Mapping
from datetime import datetime, timedelta

from pydantic import ConfigDict, Field
from sqlalchemy import Connection, bindparam, select

from cutline.db.statements import Row, locked, one
from cutline.db.tables.attempts import attempts
from cutline.db.tables.exams import enrolments
from cutline.db.tables.exams import exams as exam_table
from cutline.errors import Conflict
from cutline.services.access import audit
from cutline.services.access.audit import Stamp
from cutline.services.attempts.model import GRACE
from cutline.services.exams import exams
from cutline.services.exams.delivery import Delivery
from cutline.services.exams.exams import Exam
from cutline.services.results import releases
from cutline.services.values import Name, Value, checked

# Easy to read from a board: no vowels to spell words, and no 0, 1, 2, 5 or 8 to take for letters.
CODE_LETTERS = "BCDFGHJKLMNPQRSTVWXZ34679"
# Long enough for a page that is open to send the answer that is chosen on it.
LAST_CALL = timedelta(minutes=1)


class ExamChanges(Value):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {"delivery": {"closes_at": "2030-06-01T17:00:00+02:00", "max_attempts": 2}}
            ]
        }
    )

    title: Name | None = None
    delivery: Delivery = Field(
        Delivery(),
        description="Settings that are left out stay, and null clears one. "
        "`messages`, `next_steps` and `grades` are replaced whole.",
    )


def lock(conn: Connection, exam_id: str) -> Exam:
    this = select(exam_table.c.id).filter_by(id=exam_id)
    one(conn, locked(this), "exam")
    return exams.get(conn, exam_id)


def change(conn: Connection, exam_id: str, changes: ExamChanges, stamp: Stamp) -> Exam:
    """Running attempts gain any time that the change gives, and lose none."""
    exam = lock(conn, exam_id)
    before = exam.delivery
    delivery = checked(Delivery, dict(before) | changes.delivery.as_changes())
    delivery.check_levels(exam.levels)
    delivery.check_navigation(exam.ends_when_clear)
    if exam.archived_at and not (delivery.closes_at and delivery.closes_at <= stamp.now):
        raise Conflict("This exam is archived. Restore it to open it again.", code="exam_archived")
    title = changes.title or exam.title
    changed = [name for name, value in delivery if value != getattr(before, name)]
    changed += ["title"] if title != exam.title else []
    if not changed:
        return exam
    this = exam_table.update().filter_by(id=exam_id)
    conn.execute(this.values(title=title, delivery=delivery.model_dump_json()))
    if "release" in changed:
        conn.execute(this.values(released_at=None, keys_released_at=None, last_closed_at=None))
        if delivery.holds(None, stamp.now):
            releases.hold_anew(conn, exam_id)
    elif "closes_at" in changed and before.has_closed(stamp.now):
        # It may be open to new people, so keys wait again. Results that were out stay out.
        conn.execute(this.values(keys_released_at=None))
        released_at = conn.scalar(select(exam_table.c.released_at).filter_by(id=exam_id))
        if before.holds_results and not before.holds(released_at, stamp.now):
            conn.execute(this.values(last_closed_at=stamp.now))
        if not delivery.has_closed(stamp.now):  # another sitting, which has had no release
            conn.execute(this.values(released_at=None))
    if not delivery.has_closed(stamp.now):
        conn.execute(this.values(stopped_at=None))
    if {"closes_at", "time_limit_minutes"} & set(changed):
        _extend_running(conn, exam_id, before, delivery, stamp.now)
    audit.record(conn, stamp, "exam.settings_changed", exam_id, ", ".join(changed))
    return exams.get(conn, exam_id)


def new_access_code() -> str:
    return "-".join("".join(secrets.choice(CODE_LETTERS) for _ in range(4)) for _ in range(2))


def set_open_link(conn: Connection, exam_id: str, on: bool, stamp: Stamp) -> Exam:
    """Turning it on makes a new access code, and the old one stops working."""
    changes = ExamChanges(delivery=Delivery(access_code=new_access_code() if on else None))
    return change(conn, exam_id, changes, stamp)


def close_now(conn: Connection, exam_id: str, end_running: bool, stamp: Stamp) -> Exam:
    exam = lock(conn, exam_id)
    window = exam.delivery.window(stamp.now)
    if window != "closed":
        opens_at = exam.delivery.opens_at
        opened = opens_at if opens_at and opens_at < stamp.now else None
        closed = Delivery(opens_at=opened, closes_at=stamp.now)
        exam = change(conn, exam_id, ExamChanges(delivery=closed), stamp)
    conn.execute(exam_table.update().filter_by(id=exam_id).values(stopped_at=stamp.now))
    if end_running:
        end = stamp.now + LAST_CALL
        running = _running(conn, exam_id, stamp.now)
        _set_deadlines(conn, {row.id: min(row.deadline or end, end) for row in running})
    audit.record(conn, stamp, "exam.closed", exam_id, "running attempts ended" * end_running)
    return exam


def _extend_running(
    conn: Connection, exam_id: str, before: Delivery, after: Delivery, now: datetime
) -> None:
    deadlines: dict[str, datetime | None] = {}
    unbounded = [each.model_copy(update={"closes_at": None}) for each in (before, after)]
    for row in _running(conn, exam_id, now):
        if row.deadline is None:
            continue
        given_back = timedelta(seconds=row.seconds_given_back)
        # Someone who was left to finish after the closing time is held by the time limit alone.
        last = row.deadline - given_back - timedelta(minutes=row.extra_minutes)
        finishing = all(each.closes_at and each.closes_at < last for each in (before, after))
        rules = unbounded if finishing else (before, after)
        old, new = (each.deadline(row.started_at, row.extra_minutes) for each in rules)
        if old and (new is None or new > old):
            deadlines[row.id] = new and max(new + given_back, row.deadline)
    _set_deadlines(conn, deadlines)
    # A paper that was waiting for its deadline must not count as abandoned once it has none.
    if untimed := [{"key": key} for key, deadline in deadlines.items() if deadline is None]:
        papers = attempts.update().filter_by(id=bindparam("key"), navigation="free")
        conn.execute(papers.values(active_at=now), untimed)


def _running(conn: Connection, exam_id: str, now: datetime) -> list[Row]:
    query = (
        select(*attempts.c["id", "started_at", "deadline", "seconds_given_back"])
        .add_columns(enrolments.c.extra_minutes)
        .join_from(attempts, enrolments)
        .where(attempts.c.exam_id == exam_id, attempts.c.status == "open")
        .order_by(attempts.c.id)
    )
    rows = conn.execute(locked(query, attempts))
    return [row for row in rows if not row.deadline or now <= row.deadline + GRACE]


def _set_deadlines(conn: Connection, deadlines: Mapping[str, datetime | None]) -> None:
    if deadlines:
        rows = [{"key": key, "deadline": deadline} for key, deadline in deadlines.items()]
        conn.execute(attempts.update().where(attempts.c.id == bindparam("key")), rows)
