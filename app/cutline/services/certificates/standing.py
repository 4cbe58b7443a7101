"""What a certificate says and whether it still stands, worked out from its attempt each time."""

import calendar
from collections.abc import Collection
from datetime import date, datetime
from typing import Literal, NamedTuple
from zoneinfo import ZoneInfo

from pydantic import Field
from sqlalchemy import Connection, select

from cutline.db.statements import PAGE_SIZE, Page, Row, newest_first, one
from cutline.db.tables.attempts import attempts, results
from cutline.db.tables.certificates import certificates, earlier_names
from cutline.db.tables.exams import examinees
from cutline.services.attempts import store
from cutline.services.attempts.entry.identities import same_name
from cutline.services.attempts.model import Attempt
from cutline.services.certificates import numbers
from cutline.services.exams.delivery import Language
from cutline.services.exams.kinds.kind import Outcome
from cutline.services.values import Value
from cutline.spelling import folded

Status = Literal["valid", "expired", "void", "level_fell", "withdrawn", "under_review", "erased"]


class Terms(NamedTuple):
    """A row of `certificates`."""

    number: str
    attempt_id: str
    revision: int
    least_level: str | None
    valid_months: int | None


class PublicCertificate(Value):
    """All that anyone who has the number may learn. After erasure, only its status."""

    number: str
    status: Status = Field(
        description="Only `valid` stands. `under_review` is a reopened attempt, or a new result "
        "that is still held. `withdrawn` follows a change of rule that was applied to it."
    )
    name: str | None = None
    title: str | None = None
    level: str | None = Field(None, description="Null unless it is valid or has only expired.")
    earned_on: date | None = Field(None, description="The day of the sitting, in the exam's zone.")
    valid_until: date | None = Field(None, description="The last day on which it is valid.")
    level_changed: bool = Field(False, description="A printed copy may show another level.")


class Certificate(PublicCertificate):
    attempt_id: str
    exam_id: str
    examinee: str = Field(description="The person's identifier.")
    language: Language
    new_name: str | None = Field(
        None, description="What their LMS calls them now, if that is not the name that it bears."
    )


_ISSUED = (
    store.ATTEMPTS.add_columns(
        earlier_names.c.name.label("earlier_name"),
        *(column.label(f"issued_{column.name}") for column in certificates.c),
    )
    .join(certificates, certificates.c.attempt_id == attempts.c.id)
    .outerjoin(earlier_names, earlier_names.c.attempt_id == attempts.c.id)
)


def check(conn: Connection, typed_number: str, now: datetime) -> PublicCertificate:
    query = select(certificates).filter_by(number=numbers.as_stored(typed_number))
    row = one(conn, query, "certificate")
    found = of_attempt(conn, row.attempt_id, now) if row.attempt_id else None
    if found is None:
        return PublicCertificate(number=row.number, status="erased")
    return PublicCertificate(**found.model_dump(include=set(PublicCertificate.model_fields)))


def of_attempt(conn: Connection, attempt_id: str, now: datetime) -> Certificate | None:
    rows = conn.execute(_ISSUED.where(attempts.c.id == attempt_id)).all()
    return next(iter(_from_rows(conn, rows, now)), None)


def listing(
    conn: Connection,
    exam_id: str,
    now: datetime,
    cursor: str | None = None,
    limit: int = PAGE_SIZE,
    search: str = "",
) -> Page[Certificate]:
    """Newest first. `search` is a number, or part of a name, identifier, address or group."""
    query = _ISSUED.where(attempts.c.exam_id == exam_id)
    if search.strip():
        named = examinees.c.search_text.contains(folded(search.strip()), autoescape=True)
        named |= earlier_names.c.name.icontains(search.strip(), autoescape=True)
        query = query.where(named | (certificates.c.number == numbers.as_stored(search)))
    page = newest_first(conn, query, attempts.c.id, cursor, limit)
    return Page(_from_rows(conn, page.rows, now), page.next_cursor)


def status_of(attempt: Attempt, terms: Terms, now: datetime, level_changed: bool = False) -> Status:
    levels = attempt.version.blueprint.levels
    if attempt.status == "void":
        return "void"
    if terms.least_level is None:
        return "withdrawn"
    # Holding results anew takes back no certificate, but the page must not tell a later result.
    untold = attempt.is_held(now) and attempt.revision != terms.revision
    if attempt.status != "finished" or attempt.level is None or untold or not attempt.examinee.name:
        return "under_review"
    if terms.least_level not in levels[: levels.index(attempt.level) + 1]:
        return "level_fell" if level_changed else "withdrawn"
    until = _valid_until(attempt, terms)
    return "expired" if until and _day(attempt, now) > until else "valid"


def _from_rows(conn: Connection, rows: Collection[Row], now: datetime) -> list[Certificate]:
    found = []
    for row in rows:
        attempt, terms = store.attempt_from_row(conn, row), Terms(*row[-len(Terms._fields) :])
        changed = attempt.revision != terms.revision and len(_levels_since(conn, terms)) > 1
        status = status_of(attempt, terms, now, changed)
        tells_level = status in ("valid", "expired")
        name, new_name = attempt.examinee.name, None
        if row.earlier_name and name and not same_name(row.earlier_name, name):
            name, new_name = row.earlier_name, name
        found.append(
            Certificate(
                number=terms.number,
                status=status,
                name=name,
                new_name=new_name,
                title=attempt.title,
                level=attempt.level if tells_level else None,
                earned_on=_earned_on(attempt),
                valid_until=_valid_until(attempt, terms),
                level_changed=changed and tells_level,
                attempt_id=attempt.id,
                exam_id=attempt.exam_id,
                examinee=attempt.examinee.identifier,
                language=attempt.delivery.language,
            )
        )
    return found


def _levels_since(conn: Connection, terms: Terms) -> set[str]:
    query = select(results.c.outcome).filter_by(attempt_id=terms.attempt_id)
    outcomes = conn.scalars(query.where(results.c.revision >= terms.revision))
    return {Outcome.model_validate_json(outcome).level for outcome in outcomes}


def _earned_on(attempt: Attempt) -> date:
    """By the last answer, since a correction or a void moves the time of closing."""
    return _day(attempt, attempt.active_at or attempt.started_at or attempt.created_at)


def _valid_until(attempt: Attempt, terms: Terms) -> date | None:
    if terms.valid_months is None:
        return None
    earned = _earned_on(attempt)
    years, month = divmod(earned.month - 1 + terms.valid_months, 12)
    year, month = earned.year + years, month + 1
    return date(year, month, min(earned.day, calendar.monthrange(year, month)[1]))


def _day(attempt: Attempt, moment: datetime) -> date:
    return moment.astimezone(ZoneInfo(attempt.delivery.time_zone)).date()
