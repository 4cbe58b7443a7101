"""Examinees, and their places in exams."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, bindparam, select

from cutline.db.columns import new_id
from cutline.db.statements import insert_new, one
from cutline.db.tables.exams import enrolments, examinees, exams

# The realm of rosters and API callers, who share one set of identifiers.
OWN_REALM = ""

_EXAM = select(exams.c.id).filter_by(id=bindparam("key"))
_EXAMINEE = select(examinees).filter_by(
    realm=bindparam("realm"), identifier=bindparam("identifier")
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


def enrol(
    conn: Connection, exam_id: str, person: Person, now: datetime, placement: str = ""
) -> str:
    """The id of this person's enrolment, made if it is not there."""
    one(conn, _EXAM, "exam", key=exam_id)
    examinee_id = _examinee_id(conn, person, now)
    place = {"exam_id": exam_id, "examinee_id": examinee_id, "placement": placement}
    conn.execute(insert_new(conn, enrolments), {"id": new_id(), **place})
    enrolment_id: str = conn.execute(_ENROLMENT, place).scalar_one()
    return enrolment_id


def _examinee_id(conn: Connection, person: Person, now: datetime) -> str:
    conn.execute(insert_new(conn, examinees), {"id": new_id(), "created_at": now, **vars(person)})
    row = conn.execute(_EXAMINEE, {"realm": person.realm, "identifier": person.identifier}).one()
    details = {"name": person.name, "email": person.email, "group_name": person.group_name}
    if news := {k: v for k, v in details.items() if v is not None and v != getattr(row, k)}:
        conn.execute(examinees.update().where(examinees.c.id == row.id).values(news))
    examinee_id: str = row.id
    return examinee_id
