"""The people in a class, and their lasting links."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

from pydantic import Field
from sqlalchemy import Connection, func, select

from cutline.db.columns import new_id
from cutline.db.statements import PAGE_SIZE, Page, Query, Row, locked, one
from cutline.db.tables.attempts import attempts
from cutline.db.tables.classes import pupils
from cutline.db.tables.exams import enrolments, examinees
from cutline.services.access import audit
from cutline.services.access.audit import Stamp
from cutline.services.access.tokens import new_token
from cutline.services.classes import places
from cutline.services.classes.classes import PLACES, check_exists
from cutline.services.exam_admin.accommodations import ExtraMinutes
from cutline.services.mail import states as mail_states
from cutline.services.mail.states import MailState
from cutline.services.results.listing import person_matches
from cutline.services.rosters import invitations
from cutline.services.rosters.rosters import RosterRequest
from cutline.services.values import Value


class Pupil(Value):
    id: str
    examinee_id: str
    examinee: str = Field(description="The identifier from the roster.")
    name: str | None
    email: str | None
    group: str | None
    extra_minutes: int = Field(description="Given in each of the class's exams.")
    mail: list[MailState] = Field([], description="The mailings of their link, newest first.")


class LinkedPupil(Pupil):
    token: str


class ExtraTime(Value):
    extra_minutes: ExtraMinutes


class AddPupils(RosterRequest):
    """Whoever is new to the class gets its exams, but for those that are archived."""

    job_kind = "AddPupils"
    action: ClassVar[str] = "class.people_added"

    class_id: str

    @property
    def subject_id(self) -> str:
        return self.class_id

    def present(self, conn: Connection) -> Query:
        check_exists(conn, self.class_id)
        return select(*pupils.c["examinee_id", "extra_minutes"]).filter_by(class_id=self.class_id)

    def batch_size(self, conn: Connection) -> int:
        return places.batch_size(conn, self.class_id)

    def admit(self, conn: Connection, minutes: Mapping[str, int], stamp: Stamp) -> int:
        present = self.present(conn).where(pupils.c.examinee_id.in_(minutes))
        before = {row.examinee_id: row.extra_minutes for row in conn.execute(present)}
        new = {key: extra for key, extra in minutes.items() if key not in before}
        # A list without extra time takes none away.
        timed = {key: extra for key, extra in minutes.items() if extra not in (0, before.get(key))}
        if new:
            rows = [
                {"id": new_id(), "examinee_id": key, "token": new_token(), "extra_minutes": extra}
                for key, extra in new.items()
            ]
            conn.execute(pupils.insert().values(class_id=self.class_id), rows)
        for exam_id in places.exam_ids(conn, self.class_id, current=True):
            places.place(conn, exam_id, new, stamp)
        _give_time(conn, self.class_id, timed, stamp)
        return len(new)


_PUPILS = select(
    *pupils.c["id", "examinee_id", "extra_minutes", "token"],
    examinees.c.identifier.label("examinee"),
    examinees.c.group_name.label("group"),
    *examinees.c["name", "email"],
).join_from(pupils, examinees)


def found(class_id: str, search: str) -> Query:
    return _PUPILS.where(pupils.c.class_id == class_id, person_matches(search))


def listing(
    conn: Connection,
    class_id: str,
    cursor: str | None = None,
    limit: int = PAGE_SIZE,
    search: str = "",
) -> Page[LinkedPupil]:
    """In the order in which they were added."""
    check_exists(conn, class_id)
    query = found(class_id, search).where(pupils.c.id > (cursor or ""))
    rows = conn.execute(query.order_by(pupils.c.id).limit(limit + 1)).all()
    next_cursor = rows[limit - 1].id if len(rows) > limit else None
    return Page(_with_mail(conn, rows[:limit]), next_cursor)


def count(conn: Connection, class_id: str, cursor: str, search: str) -> tuple[int, int]:
    """How many come before the page at `cursor`, and how many there are in all."""
    counts = func.count().filter(pupils.c.id <= cursor), func.count()
    before, total = conn.execute(found(class_id, search).with_only_columns(*counts)).one()
    return before, total


def get(conn: Connection, class_id: str, pupil_id: str) -> LinkedPupil:
    query = _PUPILS.where(pupils.c.class_id == class_id, pupils.c.id == pupil_id)
    return _with_mail(conn, [one(conn, query, "person in this class")])[0]


def _with_mail(conn: Connection, rows: Sequence[Row]) -> list[LinkedPupil]:
    mail = mail_states.of_pupils(conn, [row.id for row in rows])
    return [LinkedPupil(**row._asdict(), mail=mail[row.id]) for row in rows]


def set_extra_time(
    conn: Connection, class_id: str, pupil_id: str, minutes: int, stamp: Stamp
) -> LinkedPupil:
    invitations.lock(conn)
    pupil = get(conn, class_id, pupil_id)
    if minutes != pupil.extra_minutes:
        _give_time(conn, class_id, {pupil.examinee_id: minutes}, stamp)
        audit.record(conn, stamp, "class.extra_time_set", class_id, f"pupil {pupil_id}")
    return get(conn, class_id, pupil_id)


def new_link(conn: Connection, class_id: str, pupil_id: str, stamp: Stamp) -> LinkedPupil:
    """Whoever held the old link could read those of their attempts off it, so they go too."""
    invitations.lock(conn)
    get(conn, class_id, pupil_id)
    conn.execute(pupils.update().filter_by(id=pupil_id).values(token=new_token()))
    theirs = select(enrolments.c.id).select_from(PLACES).where(pupils.c.id == pupil_id)
    held = conn.scalars(locked(theirs.order_by(enrolments.c.id), enrolments)).all()
    sat = select(attempts.c.id).where(attempts.c.enrolment_id.in_(held)).order_by(attempts.c.id)
    for attempt_id in conn.scalars(sat).all():
        conn.execute(attempts.update().filter_by(id=attempt_id).values(token=new_token()))
    audit.record(conn, stamp, "class.link_replaced", class_id, f"pupil {pupil_id}")
    return get(conn, class_id, pupil_id)


def remove(conn: Connection, class_id: str, pupil_id: str, stamp: Stamp) -> None:
    """Their results stay with the exams, and return to the grid if they are added again."""
    invitations.lock(conn)
    places.leave(conn, class_id, [get(conn, class_id, pupil_id).examinee_id])
    audit.record(conn, stamp, "class.person_removed", class_id, f"pupil {pupil_id}")


def _give_time(conn: Connection, class_id: str, minutes: Mapping[str, int], stamp: Stamp) -> None:
    for key, extra in minutes.items():
        this = pupils.update().filter_by(class_id=class_id, examinee_id=key)
        conn.execute(this.values(extra_minutes=extra))
    for exam_id in places.exam_ids(conn, class_id, current=True) if minutes else ():
        invitations.give_time(conn, exam_id, minutes, stamp)
