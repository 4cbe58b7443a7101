"""The state of each thing that a form can change, to tell whether its page is out of date.

Each reader names the parts as a sentence would. With `hold`, it locks them until the write ends,
in the order of the service that will change them.
"""

import json
from collections.abc import Callable, Mapping
from typing import Any

from sqlalchemy import Connection, Table, select

from cutline.db.statements import lock_name, locked
from cutline.db.tables.access import users
from cutline.db.tables.attempts import attempts
from cutline.db.tables.banks import bank_items, banks
from cutline.db.tables.classes import classes, pupils
from cutline.db.tables.exams import enrolments, exams
from cutline.db.tables.lti import lti_platforms
from cutline.db.tables.outbox import exam_mail, webhooks
from cutline.db.tables.standards import standards

State = Mapping[str, object]
Reader = Callable[[Connection, str, bool], State]

_DELIVERY = {
    "the closing time": "closes_at",
    "the opening time": "opens_at",
    "the time zone": "time_zone",
    "the time limit": "time_limit_minutes",
    "the number of attempts": "max_attempts",
    "the wait before a retake": "retake_wait_days",
    "retakes after a pass": "retake_after_pass",
    "when examinees are told": "release",
    "the instructions": "instructions",
    "the language": "language",
    "what examinees are told": "feedback",
    "the messages": "messages",
    "the links": "next_steps",
    "the grades": "grades",
    "the limit on plays": "max_plays",
}
_OPEN_LINK = {
    "the open link": "access_code",
    "whether it is public": "public",
    "whether it asks for a name": "ask_name",
    "whether it asks for an address": "ask_email",
    "the line to agree to": "consent",
    "the websites": "frame_origins",
    "the most people in 24 hours": "joins_per_day",
}


def exam_settings(conn: Connection, exam_id: str, hold: bool) -> State:
    exam = _row(conn, exams, exam_id, hold)
    delivery = json.loads(exam.get("delivery", "{}"))
    for name in _OPEN_LINK.values():
        delivery.pop(name, None)
    named = {label: delivery.pop(name, None) for label, name in _DELIVERY.items()}
    # The messages and grades are typed level by level, and a new version may have other levels.
    others = {"the title": exam.get("title"), "the version": exam.get("version_id")}
    return named | others | {"the other settings": delivery}


def exam_version(conn: Connection, exam_id: str, hold: bool) -> State:
    """What the form for a new version starts from."""
    settings = exam_settings(conn, exam_id, hold)
    return {part: settings[part] for part in ("the version", "the title", "the time limit")}


def exam_item(conn: Connection, exam_and_item: str, hold: bool) -> State:
    """What the form for a key correction starts from. Its id is `EXAM/NAME`."""
    exam_id, _, name = exam_and_item.partition("/")
    bank = _row(conn, banks, _row(conn, exams, exam_id, hold=False).get("bank_id", ""), hold)
    listed = {"listing_id": bank.get("listing_id"), "name": name}
    return {"the item or its key": conn.scalar(select(bank_items.c.version_id).filter_by(**listed))}


def open_link(conn: Connection, exam_id: str, hold: bool) -> State:
    delivery = json.loads(_row(conn, exams, exam_id, hold).get("delivery", "{}"))
    return {label: delivery.get(name) for label, name in _OPEN_LINK.items()}


def accommodations(conn: Connection, enrolment_id: str, hold: bool) -> State:
    place = _row(conn, enrolments, enrolment_id, hold)
    return {
        "the extra time": place.get("extra_minutes"),
        "the extra attempts": place.get("extra_attempts"),
        "the extra plays": place.get("extra_plays"),
        "the exception for a retake": place.get("waived_after"),
    }


def attempt(conn: Connection, attempt_id: str, hold: bool) -> State:
    enrolment_id = _row(conn, attempts, attempt_id, hold=False).get("enrolment_id", "")
    extras = accommodations(conn, enrolment_id, hold)
    row = _row(conn, attempts, attempt_id, hold)
    result = [row.get(name) for name in ("revision", "level", "review")]
    return {"the attempt's status": row.get("status"), "the result": result, **extras}


def bank_name(conn: Connection, bank_id: str, hold: bool) -> State:
    return {"the name": _row(conn, banks, bank_id, hold).get("name")}


def class_name(conn: Connection, class_id: str, hold: bool) -> State:
    return {"the name": _row(conn, classes, class_id, hold).get("name")}


def study(conn: Connection, study_id: str, hold: bool) -> State:
    row = _row(conn, standards, study_id, hold)
    return {"the title": row.get("title"), "the description": row.get("candidate")}


def pupil_time(conn: Connection, pupil_id: str, hold: bool) -> State:
    if hold:
        lock_name(conn, "rosters")
    return {"the extra time": _row(conn, pupils, pupil_id, hold).get("extra_minutes")}


def member(conn: Connection, user_id: str, hold: bool) -> State:
    user = _row(conn, users, user_id, hold)
    return {
        "the name": user.get("name"),
        "the email address": user.get("email"),
        "the role": user.get("role"),
        "whether the account is disabled": user.get("disabled_at") is None,
    }


def webhook(conn: Connection, webhook_id: str, hold: bool) -> State:
    row = _row(conn, webhooks, webhook_id, hold)
    labels = {"name": "the name", "url": "the address", "events": "the events"}
    labels |= {"enabled": "whether it is on", "secret": "the secret"}
    return {label: row.get(name) for name, label in labels.items()}


def platform(conn: Connection, platform_id: str, hold: bool) -> State:
    row = _row(conn, lti_platforms, platform_id, hold)
    labels = {"name": "the name", "enabled": "whether it is on", "exam_ids": "the exams"}
    named = {label: row.pop(name, None) for name, label in labels.items()}
    return named | {"the connection's details": row}


def automatic_mail(conn: Connection, exam_id: str, hold: bool) -> State:
    _row(conn, exams, exam_id, hold)
    row = conn.execute(select(exam_mail).filter_by(exam_id=exam_id)).first()
    return {"result mail": bool(row and row.results), "who is told": row.notify if row else []}


def _row(conn: Connection, table: Table, row_id: str, hold: bool) -> dict[str, Any]:
    """Empty if there is none, which the page or the service then reports in its own words."""
    query = select(table).filter_by(id=row_id)
    row = conn.execute(locked(query) if hold else query).first()
    return row._asdict() if row else {}
