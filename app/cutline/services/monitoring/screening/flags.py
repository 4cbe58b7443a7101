"""The flags that wait for staff. None of this may reach an examinee or change a result."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field, StringConstraints
from sqlalchemy import Connection, select

from cutline.db.statements import PAGE_SIZE, Page, Row, locked, newest_first, one
from cutline.db.tables.attempts import attempts
from cutline.db.tables.screening import flags
from cutline.engine.analysis.screening.flags import Kind
from cutline.errors import Conflict
from cutline.services.access import audit
from cutline.services.access.audit import Stamp
from cutline.services.exams import exams
from cutline.services.results import listing
from cutline.services.results.listing import FLAG_IS_OPEN, AttemptSummary
from cutline.services.values import Value

State = Literal["open", "cleared", "voided"]

_FLAGS = select(flags).join(attempts, attempts.c.id == flags.c.attempt_id)
_IN_STATE = {
    "open": FLAG_IS_OPEN,
    "cleared": flags.c.cleared_at.is_not(None),
    "voided": flags.c.cleared_at.is_(None) & (attempts.c.status == "void"),
}


class Clear(Value):
    note: Annotated[
        str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2000)
    ] = Field(description="What was checked. Only staff see it.", examples=["They sat far apart."])


class ScreeningFlag(Value):
    id: str
    kind: Kind
    state: State = Field(description="`voided` while its attempt is void and it is not cleared.")
    why: str = Field(description="The evidence in plain words. It names nobody.")
    attempt: AttemptSummary
    other_attempt: AttemptSummary | None = Field(
        description="For `similar_answers`, the attempt that it is like, unless that was erased."
    )
    raised_at: datetime
    cleared_at: datetime | None
    cleared_by: str | None
    note: str | None


def get(conn: Connection, flag_id: str) -> ScreeningFlag:
    return _described(conn, [one(conn, _FLAGS.where(flags.c.id == flag_id), "flag")])[0]


def of_exam(
    conn: Connection,
    exam_id: str,
    state: State | None = None,
    cursor: str | None = None,
    limit: int = PAGE_SIZE,
) -> Page[ScreeningFlag]:
    exams.get(conn, exam_id)
    query = _FLAGS.where(flags.c.exam_id == exam_id, *([_IN_STATE[state]] if state else []))
    page = newest_first(conn, query, flags.c.id, cursor, limit)
    return Page(_described(conn, list(page.rows)), page.next_cursor)


def of_attempt(conn: Connection, attempt_id: str) -> list[ScreeningFlag]:
    query = _FLAGS.where(flags.c.attempt_id == attempt_id).order_by(flags.c.kind)
    return _described(conn, list(conn.execute(query)))


def clear(conn: Connection, flag_id: str, asked: Clear, stamp: Stamp) -> ScreeningFlag:
    row = one(conn, locked(select(flags).filter_by(id=flag_id)), "flag")
    if row.cleared_at:
        raise Conflict(f"{row.cleared_by} has cleared this flag already.", code="already_cleared")
    cleared = {"cleared_at": stamp.now, "cleared_by": stamp.actor, "note": asked.note}
    conn.execute(flags.update().filter_by(id=flag_id).values(cleared))
    audit.record(conn, stamp, "attempt.flag_cleared", row.attempt_id)
    return get(conn, flag_id)


def erase(conn: Connection, attempt_id: str) -> None:
    """Its own flags go. Others' flags stay, with nothing to say whom they were like."""
    conn.execute(flags.delete().filter_by(attempt_id=attempt_id))
    conn.execute(
        flags.update().filter_by(other_attempt_id=attempt_id).values(other_attempt_id=None)
    )


def _described(conn: Connection, rows: list[Row]) -> list[ScreeningFlag]:
    ids = {each for row in rows for each in (row.attempt_id, row.other_attempt_id) if each}
    named = listing.named(conn, list(ids)) if ids else {}

    def described(row: Row) -> ScreeningFlag:
        attempt = named[row.attempt_id]
        waiting: State = "voided" if attempt.status == "void" else "open"
        return ScreeningFlag(
            **{
                name: value
                for name, value in row._asdict().items()
                if name in ScreeningFlag.model_fields
            },
            state="cleared" if row.cleared_at else waiting,
            attempt=attempt,
            other_attempt=named.get(row.other_attempt_id),
        )

    return list(map(described, rows))
