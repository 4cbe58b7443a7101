"""The people who have a place in an exam, and their links."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

from pydantic import Field
from sqlalchemy import Connection, func, select

from cutline.db.statements import PAGE_SIZE, Page, Query, Row, locked, one
from cutline.db.tables.attempts import attempts
from cutline.db.tables.exams import enrolments, examinees, exams
from cutline.errors import Conflict
from cutline.services.access import audit
from cutline.services.access.audit import Stamp
from cutline.services.access.tokens import new_token
from cutline.services.attempts import store
from cutline.services.attempts.entry import retake_rules, starting
from cutline.services.attempts.entry.identities import OWN_REALM
from cutline.services.attempts.entry.retaking import SET_ASIDE
from cutline.services.attempts.model import Status
from cutline.services.exam_admin.accommodations import (
    Accommodations,
    set_accommodations,
    set_extra_plays,
    waive_retake_rules,
)
from cutline.services.exam_admin.archiving import forget_unplaced
from cutline.services.exams.delivery import Delivery
from cutline.services.mail import states as mail_states
from cutline.services.mail.states import MailState
from cutline.services.results import holding
from cutline.services.results.listing import IS_EXAMINEE, person_matches
from cutline.services.rosters.invitations import remove_unused
from cutline.services.values import Value


class Enrolment(Value):
    id: str
    examinee_id: str
    examinee: str = Field(description="The identifier from the roster or the caller.")
    name: str | None
    email: str | None
    group: str | None
    verified: bool = Field(description="False for a name typed on the open link.")
    invited: bool = Field(description="False for someone who came by the open link or an LMS.")
    extra_minutes: int
    extra_attempts: int
    extra_plays: int
    retake_waived: bool = Field(description="Whether their next attempt is free of retake rules.")
    attempts_used: int
    attempts_left: int
    attempt_id: str | None = Field(description="Their current attempt, or else their latest.")
    status: Status | None
    level: str | None = Field(description="While it is held, null unless the key may read results.")
    deadline: datetime | None
    mail: list[MailState] = Field(description="What was mailed to them, newest first.")


class Place(Enrolment):
    token: str | None


_ENROLLED = (
    select(
        *enrolments.c["id", "examinee_id", "extra_minutes", "extra_attempts", "waived_after"],
        enrolments.c.extra_plays,
        examinees.c.identifier.label("examinee"),
        examinees.c.group_name.label("group"),
        *examinees.c["name", "email", "verified"],
        (examinees.c.realm == OWN_REALM).label("invited"),
    )
    .join_from(enrolments, examinees)
    .where(IS_EXAMINEE, examinees.c.erased_at.is_(None))
)
_ATTEMPTS = select(
    *attempts.c["id", "enrolment_id", "token", "status", "level", "started_at", "deadline"],
    attempts.c.close_reason,
)


def listing(
    conn: Connection,
    exam_id: str,
    cursor: str | None = None,
    limit: int = PAGE_SIZE,
    search: str = "",
    invited_only: bool = False,
) -> Page[Place]:
    """In the order in which they were added."""
    query = _found(exam_id, search, invited_only).where(enrolments.c.id > (cursor or ""))
    rows = conn.execute(query.order_by(enrolments.c.id).limit(limit + 1)).all()
    next_cursor = rows[limit - 1].id if len(rows) > limit else None
    return Page(_places(conn, exam_id, rows[:limit]), next_cursor)


def count_invited(conn: Connection, exam_id: str, cursor: str, search: str) -> tuple[int, int]:
    """How many come before the page at `cursor`, and how many there are in all."""
    counts = func.count().filter(enrolments.c.id <= cursor), func.count()
    before, total = conn.execute(_found(exam_id, search, True).with_only_columns(*counts)).one()
    return before, total


def get(conn: Connection, exam_id: str, enrolment_id: str) -> Place:
    query = _ENROLLED.where(enrolments.c.exam_id == exam_id, enrolments.c.id == enrolment_id)
    return _places(conn, exam_id, [one(conn, query, "person in this exam")])[0]


def without_held_levels(
    conn: Connection, exam_id: str, places: list[Place], now: datetime
) -> list[Place]:
    if not holding.of(conn, exam_id, now).results_held:
        return places
    return [
        place.model_copy(update={"level": None})
        if place.attempt_id and place.level and store.get(conn, place.attempt_id).is_held(now)
        else place
        for place in places
    ]


def accommodate(
    conn: Connection, exam_id: str, enrolment_id: str, given: Accommodations, stamp: Stamp
) -> Place:
    get(conn, exam_id, enrolment_id)
    set_accommodations(conn, enrolment_id, given.extra_minutes, given.extra_attempts, stamp)
    if given.extra_plays is not None:
        set_extra_plays(conn, enrolment_id, given.extra_plays, stamp)
    if given.retake_waived is not None:
        waive_retake_rules(conn, enrolment_id, given.retake_waived, stamp)
    return get(conn, exam_id, enrolment_id)


def new_link(conn: Connection, exam_id: str, enrolment_id: str, stamp: Stamp) -> Place:
    """Replace the link to their current attempt or, if they have none, invite them to the next."""
    get(conn, exam_id, enrolment_id)
    attempt, created = starting.invite(conn, enrolment_id, stamp.now, ahead=True)
    if not created:
        # The link to an earlier attempt leads on to this one, so it goes too.
        for each in conn.scalars(select(attempts.c.id).filter_by(enrolment_id=enrolment_id)).all():
            conn.execute(attempts.update().filter_by(id=each).values(token=new_token()))
    audit.record(conn, stamp, "attempt.invited" if created else "attempt.link_replaced", attempt.id)
    return get(conn, exam_id, enrolment_id)


def remove(conn: Connection, exam_id: str, enrolment_id: str, stamp: Stamp) -> None:
    """Withdraw an invitation. Whoever has started stays on record."""
    conn.execute(locked(select(enrolments.c.id).filter_by(id=enrolment_id)))
    conn.execute(locked(_ATTEMPTS.where(attempts.c.enrolment_id == enrolment_id)))
    place = get(conn, exam_id, enrolment_id)
    if place.attempts_used or not place.invited:
        raise Conflict(
            "Only someone who was invited and has not started can be removed. "
            "Void their attempt, or erase the examinee.",
            code="already_started",
        )
    remove_unused(conn, [enrolment_id])
    forget_unplaced(conn, [place.examinee_id])
    audit.record(conn, stamp, "exam.person_removed", exam_id, f"enrolment {enrolment_id}")


def _found(exam_id: str, search: str, invited_only: bool) -> Query:
    query = _ENROLLED.where(enrolments.c.exam_id == exam_id, person_matches(search))
    return query.where(_ENROLLED.selected_columns.invited) if invited_only else query


def _places(conn: Connection, exam_id: str, rows: Sequence[Row]) -> list[Place]:
    delivery = one(conn, select(exams.c.delivery).filter_by(id=exam_id), "exam").delivery
    allowed = Delivery.model_validate_json(delivery).max_attempts
    theirs = defaultdict(list)
    for attempt in conn.execute(_ATTEMPTS.where(attempts.c.enrolment_id.in_([r.id for r in rows]))):
        theirs[attempt.enrolment_id].append(attempt)
    mail = mail_states.of_enrolments(conn, [row.id for row in rows])
    return [_place(row, theirs[row.id], allowed, mail[row.id]) for row in rows]


def _place(row: Row, theirs: list[Row], allowed: int, mail: list[MailState]) -> Place:
    used = sum(attempt.started_at is not None for attempt in theirs)
    shown = (attempt for attempt in theirs if attempt.close_reason != SET_ASIDE)
    latest = max(shown, key=lambda a: (a.status in ("ready", "open"), a.id), default=None)
    columns = row._asdict()
    waived = retake_rules.is_waived(theirs, columns.pop("waived_after"))
    return Place(
        **columns,
        mail=mail,
        retake_waived=waived,
        attempts_used=used,
        attempts_left=max(0, allowed + row.extra_attempts - used),
        attempt_id=latest.id if latest else None,
        token=latest.token if latest else None,
        status=latest.status if latest else None,
        level=latest.level if latest and latest.status == "finished" else None,
        deadline=latest.deadline if latest and latest.status == "open" else None,
    )
