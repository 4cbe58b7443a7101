"""Lists of attempts, with all that must be said wherever a result appears."""

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated

from pydantic import AwareDatetime, Field, JsonValue
from sqlalchemy import ColumnElement, Connection, and_, case, func, or_, select

from cutline.db.statements import PAGE_SIZE, Page, Query, Row, newest_first, one
from cutline.db.tables.attempts import attempts, results
from cutline.db.tables.exams import enrolments, exam_versions, examinees, exams
from cutline.db.tables.screening import flags
from cutline.services.attempts.entry.identities import ERASED_REALM, STAFF_REALM
from cutline.services.attempts.model import Launch, Result, Review, Status
from cutline.services.exams.kinds.kind import Outcome
from cutline.services.values import Value
from cutline.spelling import folded

Text = Annotated[str, Field(max_length=200)]

FEW_PEOPLE = 1000
UNDECIDED = or_(attempts.c.status == "incomplete", attempts.c.review == "level_in_doubt")
# Voiding an attempt answers its flags, and restoring it opens them again.
FLAG_IS_OPEN = and_(flags.c.cleared_at.is_(None), attempts.c.status != "void")
FLAGGED = (
    select(attempts.c.id)
    .join(flags, flags.c.attempt_id == attempts.c.id)
    .where(FLAG_IS_OPEN)
    .correlate(None)
)
# Nobody is left to ask or to tell, so their attempts wait for nothing.
OF_THE_ERASED = attempts.c.enrolment_id.in_(
    select(enrolments.c.id).join(examinees).where(examinees.c.realm == ERASED_REALM).correlate(None)
)
# Staff who try an exam out are no examinees.
IS_EXAMINEE = examinees.c.realm != STAFF_REALM
_THEIR_EXAMINEE = (
    select(examinees.c.id)
    .join_from(examinees, enrolments)
    .where(enrolments.c.id == attempts.c.enrolment_id)
)
NOT_A_TRY_OUT = or_(~attempts.c.simulated, _THEIR_EXAMINEE.where(IS_EXAMINEE).exists())

# Going forward only, it is the first that they have not answered.
ON_QUESTION = case(
    (attempts.c.status != "open", None),
    (attempts.c.navigation == "free", attempts.c.on_question),
    else_=attempts.c.answered + 1,
).label("on_question")

STANDING_RESULT = and_(
    results.c.attempt_id == attempts.c.id,
    results.c.revision == attempts.c.revision,
    attempts.c.level.is_not(None),
)
SUMMARIES = select(
    *attempts.c["id", "exam_id", "status", "simulated", "answered", "review", "revision"],
    *attempts.c["started_at", "active_at", "deadline", "closed_at", "close_reason", "launch"],
    ON_QUESTION,
    exams.c.title,
    exam_versions.c.number,
    enrolments.c.examinee_id,
    *examinees.c["identifier", "name", "email", "group_name", "verified", "erased_at"],
    results.c.outcome,
).select_from(
    attempts.join(enrolments)
    .join(examinees)
    .join(exams, exams.c.id == attempts.c.exam_id)
    .join(exam_versions, exam_versions.c.id == attempts.c.version_id)
    .outerjoin(results, STANDING_RESULT)
)


class AttemptFilter(Value):
    exam_id: Text | None = None
    examinee_id: Text | None = None
    examinee: Text | None = Field(None, description="Exactly this identifier.")
    search: Text | None = Field(None, description="Part of a name, identifier, email or group.")
    status: Status | None = None
    level: Text | None = None
    started: bool = Field(False, description="Leave out those who are only invited.")
    awaiting_decision: bool = Field(False, description="Incomplete, or with its level in doubt.")
    flagged: bool = Field(False, description="Only those with an open flag from screening.")
    review: Review | None = None
    close_call: bool = Field(False, description="Only close calls.")
    simulated: bool | None = None
    active_before: AwareDatetime | None = Field(
        None, description="Only those who have done nothing since this time."
    )


class AttemptSummary(Value):
    id: str
    exam_id: str
    exam_title: str
    exam_version: int
    examinee_id: str
    examinee: str
    name: str | None
    email: str | None
    group: str | None
    name_verified: bool = Field(description="False if they typed their own name on an open link.")
    erased: bool
    simulated: bool = Field(description="No person sat it.")
    status: Status
    answered: int
    on_question: int | None = Field(
        description="From 1. Null unless it is open, and while its examinee is on the summary."
    )
    result: Result | None
    review: Review | None = Field(description="What a corrected key has left for staff to decide.")
    started_at: datetime | None
    active_at: datetime | None = Field(description="The last answer, move, start or reopening.")
    deadline: datetime | None
    closed_at: datetime | None = Field(description="When it closed, or its result last changed.")
    close_reason: str | None
    metadata: dict[str, JsonValue]

    @property
    def label(self) -> str:
        return "Erased examinee" if self.erased else self.name or self.examinee

    def is_quiet(self, since: datetime) -> bool:
        return self.status == "open" and self.active_at is not None and self.active_at < since


def get(conn: Connection, attempt_id: str) -> AttemptSummary:
    return summary_of(one(conn, SUMMARIES.where(attempts.c.id == attempt_id), "attempt"))


def named(conn: Connection, attempt_ids: list[str]) -> dict[str, AttemptSummary]:
    return {row.id: summary_of(row) for row in _rows_of(conn, attempt_ids)}


def newest(
    conn: Connection, wanted: AttemptFilter, cursor: str | None = None, limit: int = PAGE_SIZE
) -> Page[AttemptSummary]:
    page = newest_rows(conn, wanted, cursor, limit)
    return Page([summary_of(row) for row in page.rows], page.next_cursor)


def newest_rows(
    conn: Connection, wanted: AttemptFilter, cursor: str | None, limit: int
) -> Page[Row]:
    page = newest_first(conn, ids_of(conn, wanted), attempts.c.id, cursor, limit)
    return Page(_rows_of(conn, [row.id for row in page.rows]), page.next_cursor)


def ids_of(conn: Connection, wanted: AttemptFilter) -> Query:
    """Ids alone, so that only one page's rows are joined to the other tables."""
    equal = {
        "exam_id": wanted.exam_id,
        "status": wanted.status,
        "level": wanted.level,
        "review": wanted.review,
        "simulated": wanted.simulated,
        "close_call": wanted.close_call or None,
    }
    tests = [attempts.c[name] == value for name, value in equal.items() if value is not None]
    if wanted.started:
        tests.append(attempts.c.status != "ready")
    if wanted.active_before:
        tests.append(attempts.c.active_at < wanted.active_before)
    if wanted.flagged:
        tests.append(attempts.c.id.in_(FLAGGED))
    if wanted.awaiting_decision:
        tests.append(UNDECIDED)
    if wanted.awaiting_decision or wanted.review:
        tests.append(~OF_THE_ERASED)
    known = {"id": wanted.examinee_id, "identifier": wanted.examinee}
    person = [examinees.c[name] == value for name, value in known.items() if value is not None]
    if wanted.search:
        person.append(person_matches(wanted.search))
    if person:
        tests.append(_sat_by(conn, and_(*person)))
    return select(attempts.c.id).where(NOT_A_TRY_OUT, *tests)


def flagged_counts(conn: Connection, exam_ids: Sequence[str] | None = None) -> dict[str, int]:
    """By exam, the attempts that have an open flag."""
    query = FLAGGED.with_only_columns(flags.c.exam_id, func.count(attempts.c.id.distinct()))
    query = query if exam_ids is None else query.where(flags.c.exam_id.in_(exam_ids))
    return {row[0]: row[1] for row in conn.execute(query.group_by(flags.c.exam_id))}


def person_matches(search: str) -> ColumnElement[bool]:
    """Every word is somewhere in their identifier, name, email or group."""
    words = folded(search).replace(",", " ").split()[:5]
    return and_(True, *(examinees.c.search_text.contains(word, autoescape=True) for word in words))


def summary_of(row: Row) -> AttemptSummary:
    """`row` comes from `SUMMARIES`."""
    columns = row._asdict()
    take = columns.pop
    outcome, revision = take("outcome"), take("revision")
    return AttemptSummary(
        exam_title=take("title"),
        exam_version=take("number"),
        examinee=take("identifier"),
        group=take("group_name"),
        name_verified=take("verified"),
        erased=take("erased_at") is not None,
        result=outcome and Result(**vars(Outcome.model_validate_json(outcome)), revision=revision),
        metadata=Launch.model_validate_json(take("launch")).metadata,
        **columns,
    )


def _sat_by(conn: Connection, person: ColumnElement[bool]) -> ColumnElement[bool]:
    """A few people are best found first; with many, a page fills sooner from the attempts."""
    found = conn.scalars(select(examinees.c.id).where(person).limit(FEW_PEOPLE + 1)).all()
    if len(found) > FEW_PEOPLE:
        return _THEIR_EXAMINEE.where(person).exists()
    theirs = select(enrolments.c.id).where(enrolments.c.examinee_id.in_(found))
    return attempts.c.enrolment_id.in_(theirs)


def _rows_of(conn: Connection, attempt_ids: list[str]) -> list[Row]:
    query = SUMMARIES.where(attempts.c.id.in_(attempt_ids)).order_by(attempts.c.id.desc())
    return list(conn.execute(query))
