"""What a pupil's lasting link shows. Each result is what that attempt's own end page would show."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, select

from cutline.db.statements import one
from cutline.db.tables.attempts import attempts
from cutline.db.tables.classes import class_exams, classes, pupils
from cutline.db.tables.exams import enrolments, examinees, exams
from cutline.services.attempts import views
from cutline.services.attempts.entry.retaking import SET_ASIDE
from cutline.services.attempts.model import Attempt, Status
from cutline.services.certificates import issuing
from cutline.services.classes.classes import PLACES
from cutline.services.exams.delivery import Language
from cutline.services.results import feedback
from cutline.services.results.feedback import Ending


@dataclass(frozen=True)
class Listed:
    attempt: Attempt
    status: Status
    ending: Ending
    certified: bool

    def can_be_sat(self, exam_is_open: bool) -> bool:
        return self.status == "open" or (self.status == "ready" and exam_is_open)


@dataclass(frozen=True)
class OwnPage:
    class_name: str
    name: str
    attempts: list[Listed]  # of the exam that was given last first, and its latest attempt first

    @property
    def language(self) -> Language | None:
        return self.attempts[0].attempt.delivery.language if self.attempts else None


def of(conn: Connection, token: str, now: datetime) -> OwnPage:
    who = select(
        pupils.c.id, classes.c.name.label("class_name"), *examinees.c["name", "identifier"]
    )
    who = who.select_from(pupils.join(classes).join(examinees)).where(pupils.c.token == token)
    pupil = one(conn, who, "link")
    theirs = (
        select(attempts.c.id)
        .select_from(PLACES)
        .join(attempts, attempts.c.enrolment_id == enrolments.c.id)
        .join(exams, exams.c.id == enrolments.c.exam_id)
        .where(pupils.c.id == pupil.id, attempts.c.close_reason.is_distinct_from(SET_ASIDE))
        .where(attempts.c.started_at.is_not(None) | exams.c.archived_at.is_(None))
        .order_by(class_exams.c.given_at.desc(), exams.c.id.desc(), attempts.c.id.desc())
    )
    found = [views.by_id(conn, attempt_id) for attempt_id in conn.scalars(theirs).all()]
    listed = [
        Listed(
            v.attempt,
            v.attempt.seen_status(now),
            feedback.of(conn, v, now),
            issuing.offered(conn, v.attempt, now),
        )
        for v in found
    ]
    return OwnPage(pupil.class_name, pupil.name or pupil.identifier, listed)
