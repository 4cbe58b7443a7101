"""A class, its name and the exams that it was given."""

from datetime import datetime

from pydantic import Field
from sqlalchemy import Connection, func, select

from cutline.db.columns import new_id
from cutline.db.statements import PAGE_SIZE, Page, newest_first, one
from cutline.db.tables.attempts import attempts
from cutline.db.tables.classes import class_exams, classes, pupils
from cutline.db.tables.exams import enrolments, exams
from cutline.services.access import audit
from cutline.services.access.audit import Stamp
from cutline.services.values import Name, Value

MOST_OFFERED = 500
MOST_SUGGESTED = 3


class ClassSettings(Value):
    name: Name


class SavedClass(Value):
    id: str
    name: str
    created_at: datetime
    pupils: int
    exams: int


class GivenExam(Value):
    id: str
    title: str
    given_at: datetime
    archived_at: datetime | None
    finished: int = Field(description="How many of the class's pupils have finished it.")


# Each pupil's place in each of their class's exams. One in an LMS course is another place.
PLACES = pupils.join(enrolments, enrolments.c.examinee_id == pupils.c.examinee_id).join(
    class_exams,
    (class_exams.c.class_id == pupils.c.class_id)
    & (class_exams.c.exam_id == enrolments.c.exam_id)
    & (enrolments.c.placement == ""),
)
# As an expression, so that the query planner does not start from every finished attempt.
FINISHED = attempts.c.status.concat("") == "finished"
_CLASSES = select(
    classes,
    *(
        select(func.count()).where(table.c.class_id == classes.c.id).scalar_subquery().label(name)
        for name, table in (("pupils", pupils), ("exams", class_exams))
    ),
)


def create(conn: Connection, settings: ClassSettings, stamp: Stamp) -> SavedClass:
    class_id = new_id()
    conn.execute(classes.insert().values(id=class_id, name=settings.name, created_at=stamp.now))
    audit.record(conn, stamp, "class.created", class_id)
    return get(conn, class_id)


def rename(conn: Connection, class_id: str, settings: ClassSettings, stamp: Stamp) -> SavedClass:
    conn.execute(classes.update().filter_by(id=class_id).values(name=settings.name))
    renamed = get(conn, class_id)
    audit.record(conn, stamp, "class.renamed", class_id)
    return renamed


def get(conn: Connection, class_id: str) -> SavedClass:
    return SavedClass(**one(conn, _CLASSES.where(classes.c.id == class_id), "class")._asdict())


def check_exists(conn: Connection, class_id: str) -> None:
    one(conn, select(classes.c.id).filter_by(id=class_id), "class")


def newest(conn: Connection, cursor: str | None = None, limit: int = PAGE_SIZE) -> Page[SavedClass]:
    page = newest_first(conn, _CLASSES, classes.c.id, cursor, limit)
    return Page([SavedClass(**row._asdict()) for row in page.rows], page.next_cursor)


def given_exams(conn: Connection, class_id: str) -> list[GivenExam]:
    """The one given last comes first."""
    check_exists(conn, class_id)
    counts = (
        select(enrolments.c.exam_id, func.count(pupils.c.id.distinct()).filter(FINISHED))
        .select_from(PLACES.join(attempts, attempts.c.enrolment_id == enrolments.c.id))
        .where(pupils.c.class_id == class_id)
        .group_by(enrolments.c.exam_id)
    )
    finished = {row[0]: row[1] for row in conn.execute(counts)}
    query = (
        select(*exams.c["id", "title", "archived_at"], class_exams.c.given_at)
        .join_from(class_exams, exams)
        .where(class_exams.c.class_id == class_id)
        .order_by(class_exams.c.given_at.desc(), exams.c.id.desc())
    )
    return [GivenExam(**r._asdict(), finished=finished.get(r.id, 0)) for r in conn.execute(query)]


def exams_to_give(conn: Connection, class_id: str) -> list[tuple[str, str]]:
    """The ids and titles of the newest current exams that it does not have."""
    given = select(class_exams.c.exam_id).filter_by(class_id=class_id)
    query = select(*exams.c["id", "title"]).filter_by(archived_at=None)
    query = query.where(exams.c.id.not_in(given)).order_by(exams.c.id.desc()).limit(MOST_OFFERED)
    return [(row.id, row.title) for row in conn.execute(query)]


def by_whether_given(conn: Connection, exam_id: str) -> dict[bool, list[tuple[str, str]]]:
    """The ids and names of the newest classes, by whether they have this exam."""
    has_it = classes.c.id.in_(select(class_exams.c.class_id).filter_by(exam_id=exam_id))
    query = select(*classes.c["id", "name"], has_it.label("given")).order_by(classes.c.id.desc())
    rows = sorted(conn.execute(query.limit(MOST_OFFERED)), key=lambda row: row.name.casefold())
    return {given: [(r.id, r.name) for r in rows if r.given == given] for given in (True, False)}


def usual_for(conn: Connection, bank_id: str, exam_id: str) -> list[tuple[str, str]]:
    """The ids and names of the classes that lack this exam and last had another from its bank."""
    has_it = select(class_exams.c.class_id).filter_by(exam_id=exam_id)
    query = (
        select(*classes.c["id", "name"])
        .select_from(classes.join(class_exams).join(exams))
        .where(exams.c.bank_id == bank_id, classes.c.id.not_in(has_it))
        .group_by(*classes.c["id", "name"])
        .order_by(func.max(class_exams.c.given_at).desc(), classes.c.id)
    )
    return [(row.id, row.name) for row in conn.execute(query.limit(MOST_SUGGESTED))]
