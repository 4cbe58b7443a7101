"""Examinees, and their places in exams."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, bindparam, exists, select, union_all

from cutline.db.columns import new_id
from cutline.db.statements import Row, insert_new, one
from cutline.db.tables.attempts import attempts
from cutline.db.tables.certificates import earlier_names
from cutline.db.tables.exams import enrolments, examinees, exams
from cutline.services.attempts.entry.identities import (
    OWN_REALM,
    IdentityConflict,
    same_name,
    stored_details,
)
from cutline.spelling import identifier_key

_EXAM = select(exams.c.id).filter_by(id=bindparam("key"))
_IN_REALM = select(
    examinees,
    exists()
    .where(enrolments.c.examinee_id == examinees.c.id, enrolments.c.exam_id == bindparam("exam"))
    .label("enrolled"),
).where(examinees.c.realm == bindparam("realm"))
_KNOWN_AS = union_all(
    _IN_REALM.where(examinees.c.identifier == bindparam("given")),
    _IN_REALM.where(
        examinees.c.identifier_key == bindparam("key"), examinees.c.listed_as == bindparam("given")
    ),
)
_ENROLMENT = select(enrolments.c.id).filter_by(
    **{name: bindparam(name) for name in ("exam_id", "examinee_id", "placement")}
)


@dataclass(frozen=True)
class Person:
    identifier: str
    name: str | None = None
    email: str | None = None
    group_name: str | None = None
    realm: str = OWN_REALM
    verified: bool = True
    update: bool = False  # whether the caller vouches that a new name is the same person's


def enrol(
    conn: Connection, exam_id: str, person: Person, now: datetime, placement: str = ""
) -> str:
    """The id of this person's enrolment, made if it is not there."""
    one(conn, _EXAM, "exam", key=exam_id)
    examinee_id = _examinee_id(conn, exam_id, person, now)
    place = {"exam_id": exam_id, "examinee_id": examinee_id, "placement": placement}
    conn.execute(insert_new(conn, enrolments), {"id": new_id(), **place})
    enrolment_id: str = conn.execute(_ENROLMENT, place).scalar_one()
    return enrolment_id


def _examinee_id(conn: Connection, exam_id: str, person: Person, now: datetime) -> str:
    row = _find(conn, exam_id, person)
    while row is None:
        new = {"id": new_id(), "realm": person.realm, "verified": person.verified}
        details = stored_details(person.identifier, person.name, person.email, person.group_name)
        added = insert_new(conn, examinees).returning(examinees.c.id)
        if examinee_id := conn.scalar(added, {**new, **details, "created_at": now}):
            return str(examinee_id)
        row = _find(conn, exam_id, person)  # another request has just made them
    _update(conn, row, person)
    return str(row.id)


def _find(conn: Connection, exam_id: str, person: Person) -> Row | None:
    """Rosters may list several people under one identifier: the name or the exam tells which."""
    given = person.identifier
    asked = {"exam": exam_id, "realm": person.realm, "given": given, "key": identifier_key(given)}
    return max(
        conn.execute(_KNOWN_AS, asked),
        key=lambda row: (not _renames(person, row), row.enrolled, row.identifier == given),
        default=None,
    )


def _renames(person: Person, row: Row) -> bool:
    return bool(person.name and row.name and not same_name(person.name, row.name))


def _update(conn: Connection, row: Row, person: Person) -> None:
    # An LMS never gives an identifier to a second person, so its word on a name is taken.
    vouched = person.update or person.realm != OWN_REALM
    if _renames(person, row) and not vouched:
        raise IdentityConflict(
            f"The examinee “{person.identifier}” is known by another name. If this is the same "
            "person, say update_people=true. If not, give them an identifier of their own."
        )
    stored = {column: getattr(row, column) for column in ("name", "email", "group_name")}
    details = {
        column: (getattr(person, column) if vouched or not old else None) or old
        for column, old in stored.items()
    }
    if details != stored:
        # Someone who is erased at this moment must not get a name back.
        change = examinees.update().filter_by(id=row.id, erased_at=None)
        changed = conn.execute(
            change.values(stored_details(row.identifier, **details, listed_as=row.listed_as))
        )
        if changed.rowcount and person.realm != OWN_REALM and _renames(person, row):
            _keep_earlier_name(conn, row)


def _keep_earlier_name(conn: Connection, row: Row) -> None:
    """Learners can rename themselves in some LMSs, which must not hand on a certificate."""
    theirs = select(attempts.c.id).join(enrolments).where(enrolments.c.examinee_id == row.id)
    sat = conn.scalars(theirs.where(attempts.c.started_at.is_not(None)).order_by(attempts.c.id))
    if kept := [{"attempt_id": each, "name": row.name} for each in sat]:
        conn.execute(insert_new(conn, earlier_names), kept)
