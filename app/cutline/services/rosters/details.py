"""Correct the name or address of someone on a roster, who keeps their links and results."""

from pydantic import ConfigDict, Field
from sqlalchemy import Connection, select

from cutline.db.statements import Row, locked, one
from cutline.db.tables.exams import examinees
from cutline.errors import Conflict
from cutline.services.access import audit
from cutline.services.access.audit import Stamp
from cutline.services.access.users import Email
from cutline.services.attempts.entry.identities import OWN_REALM, stored_details
from cutline.services.values import Name, Value


class Details(Value):
    model_config = ConfigDict(json_schema_extra={"examples": [{"email": "ada@example.org"}]})

    name: Name | None = Field(None, description="What is left out stays, and null removes it.")
    email: Email | None = None


def can_correct(conn: Connection, examinee_id: str) -> bool:
    return bool(_person(conn, examinee_id, hold=False).realm == OWN_REALM)


def state(conn: Connection, examinee_id: str, hold: bool) -> dict[str, object]:
    """What the form shows, to tell whether its page is out of date."""
    person = _person(conn, examinee_id, hold)
    return {"their name": person.name, "their address": person.email}


def correct(conn: Connection, examinee_id: str, new: Details, stamp: Stamp) -> None:
    person = _person(conn, examinee_id, hold=True)
    if person.realm != OWN_REALM:
        raise Conflict(
            "Only someone who was added by staff or the API can be corrected here.",
            code="not_on_a_roster",
        )
    before = {"name": person.name, "email": person.email}
    after = before | new.model_dump(exclude_unset=True)
    if after == before:
        return
    identifier, listed_as = _labels(conn, person, after)
    columns = stored_details(identifier, **after, group_name=person.group_name, listed_as=listed_as)
    conn.execute(examinees.update().filter_by(id=examinee_id).values(columns))
    audit.record(conn, stamp, "examinee.corrected", examinee_id)


def _labels(conn: Connection, person: Row, after: dict[str, str | None]) -> tuple[str, str | None]:
    """Their identifier and other label. A list without ids must find them by the corrected text."""
    corrected = {old.casefold(): new for k, new in after.items() if (old := getattr(person, k))}
    new = corrected.get(person.identifier.casefold())
    if new and new != person.identifier:
        if conn.scalar(select(examinees.c.id).filter_by(realm=OWN_REALM, identifier=new)):
            return person.identifier, new
        return new, person.identifier  # so that the old list and old programs find them too
    return person.identifier, corrected.get((person.listed_as or "").casefold()) or person.listed_as


def _person(conn: Connection, examinee_id: str, hold: bool) -> Row:
    query = select(examinees).filter_by(id=examinee_id)
    return one(conn, locked(query) if hold else query, "examinee")
