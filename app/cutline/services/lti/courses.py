"""An instructor's view of one link's learners. It never leaves the course that they came from."""

from dataclasses import dataclass

from sqlalchemy import Connection, func, select

from cutline.db.statements import PAGE_SIZE, one
from cutline.db.tables.attempts import attempts
from cutline.db.tables.exams import enrolments, examinees
from cutline.errors import NotFound
from cutline.services.access import audit
from cutline.services.access.audit import Stamp
from cutline.services.attempts import records
from cutline.services.attempts.model import Attempt, Result
from cutline.services.exams import exams
from cutline.services.exams.exams import Exam
from cutline.services.lti import grades, placements
from cutline.services.lti.placements import Placement
from cutline.services.outbox import messages
from cutline.services.outbox.announcing import queue_grade
from cutline.services.outbox.messages import Message


@dataclass(frozen=True)
class Learner:
    attempt: Attempt  # the best, or else the latest
    result: Result | None
    grade: float | None
    attempts_used: int
    delivery: Message | None


@dataclass(frozen=True)
class Results:
    placement: Placement
    course: list[Placement]
    exam: Exam
    learners: list[Learner]
    learner_count: int
    by_level: dict[str, int]  # each learner once, at their highest


def results(conn: Connection, own_id: str, wanted_id: str | None, offset: int) -> Results:
    course = placements.in_same_course(conn, placements.get(conn, own_id))
    placement = _among(course, wanted_id or own_id)
    assert placement.exam_id is not None
    exam = exams.get(conn, placement.exam_id)
    here = enrolments.c.exam_id == exam.id, enrolments.c.placement == placement.id
    by_name = func.lower(func.coalesce(examinees.c.name, examinees.c.identifier)), enrolments.c.id
    people = (
        select(enrolments.c.id).join_from(enrolments, examinees).where(*here).order_by(*by_name)
    )
    ids = conn.scalars(people.offset(offset).limit(PAGE_SIZE)).all()
    sat, deliveries = grades.attempts_of(conn, ids), messages.latest_grades(conn, ids)
    learners = [_learner(conn, sat[each], deliveries.get(each)) for each in ids if sat[each]]
    count = conn.execute(select(func.count()).where(*here)).scalar_one()
    return Results(placement, course, exam, learners, count, _by_level(conn, placement, exam))


def resend_grade(conn: Connection, own_id: str, attempt_id: str, stamp: Stamp) -> Placement:
    """Return the link that the attempt came through."""
    theirs = select(enrolments).join_from(attempts, enrolments).where(attempts.c.id == attempt_id)
    enrolment = one(conn, theirs, "attempt")
    course = placements.in_same_course(conn, placements.get(conn, own_id))
    placement = _among(course, enrolment.placement)
    if queue_grade(conn, messages.RESENT_GRADE, enrolment.id, attempt_id, stamp.now):
        audit.record(conn, stamp, "attempt.grade_resent", attempt_id)
    return placement


def _among(course: list[Placement], placement_id: str) -> Placement:
    for placement in course:
        if placement.id == placement_id:
            return placement
    raise NotFound("This course has no such exam.")


def _learner(conn: Connection, sat: list[Attempt], delivery: Message | None) -> Learner:
    started = [attempt for attempt in sat if attempt.started_at]
    best = grades.best_of(sat)
    shown = best.attempt if best else (started or sat)[-1]
    grade = best.grade if best else None
    return Learner(shown, records.result(conn, shown), grade, len(started), delivery)


def _by_level(conn: Connection, placement: Placement, exam: Exam) -> dict[str, int]:
    theirs = select(enrolments.c.id).filter_by(exam_id=exam.id, placement=placement.id)
    query = select(*attempts.c["enrolment_id", "level"]).where(attempts.c.enrolment_id.in_(theirs))
    reached = [row for row in conn.execute(query).all() if row.level in exam.levels]
    reached.sort(key=lambda row: exam.levels.index(row.level))
    highest = list({row.enrolment_id: row.level for row in reached}.values())
    return {level: highest.count(level) for level in exam.levels}
