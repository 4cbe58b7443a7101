"""What the check of stored marks has found. `corrections/marking_changes.py` makes the check."""

from sqlalchemy import Connection, func, select

from cutline.db.statements import Query
from cutline.db.tables.attempts import attempts
from cutline.db.tables.exams import exams as exam_table
from cutline.services.values import Value


class Affected(Value):
    exam_id: str
    title: str
    attempts: int


def affected(conn: Connection, exam_id: str | None = None) -> list[Affected]:
    """The exams that have such answers, as far as the check has come."""
    exam = exam_table.c["id", "title"]
    query = (
        attempts_checked_as(exam_id, "differs")
        .join(exam_table)
        .with_only_columns(*exam, func.count().label("size"))
    )
    rows = conn.execute(query.group_by(*exam).order_by(exam_table.c.id))
    return [Affected(exam_id=row.id, title=row.title, attempts=row.size) for row in rows]


def attempts_checked_as(exam_id: str | None, *marks_checks: str) -> Query:
    query = select(attempts.c.id).where(attempts.c.marks_check.in_(marks_checks))
    return query.where(attempts.c.exam_id == exam_id) if exam_id else query
