"""Grades as a kind of outgoing message: put each in its column, sparing a teacher's own."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, select

from cutline.db.database import Database
from cutline.db.statements import Row, one
from cutline.db.tables.exams import enrolments, examinees
from cutline.db.tables.lti import lti_platforms
from cutline.db.tables.outbox import outbox
from cutline.errors import Conflict
from cutline.outbound.client import Refused
from cutline.outbound.gradebook import Gradebook, Score, same_grade
from cutline.outbound.guard import CallFailed
from cutline.outbound.lms import Credentials
from cutline.services.attempts.announcing import queue_grade
from cutline.services.lti import placements, platforms, signing
from cutline.services.lti.gradebook import grades, regrading, scales, scores
from cutline.services.lti.placements import Placement
from cutline.services.lti.platforms import Platform
from cutline.services.outbox import holding
from cutline.services.outbox.kind import Carriers, Declined, Kind, Parcel

NO_COLUMN = "The link has no grade column. Its instructor can open the activity to see what to do."
NO_COLUMN_POSSIBLE = (
    "The LMS would not add a grade column for this link. In Canvas only an assignment can have "
    "one, so add the exam as an assignment."
)


class GradeMessages(Kind):
    def subject(self, event: str) -> str:
        return "Grade"

    def pack(
        self, conn: Connection, receiver_id: str, due: Sequence[Row], now: datetime
    ) -> list[Parcel]:
        platform = platforms.get(conn, receiver_id)
        parcels, turns = [], set()
        for message in due:
            learner = _learner(conn, message.enrolment_id)
            if learner.erased_at:  # while this message was being queued
                conn.execute(outbox.delete().filter_by(id=message.id))
                continue
            placement = placements.get(conn, learner.placement)
            earned = grades.earned(conn, placement, learner.examinee_id)
            # It is worked out only when it goes, so the LMS gets one grade, after any corrections.
            if held := next((a for a in earned.attempts if a.level and a.is_held(now)), None):
                holding.hold(conn, message, held.exam_id, now)
                continue
            # One at a time for each learner, and for a link whose column may have to be made.
            turn = placement.id, placement.line_item_url and learner.examinee_id
            if turn not in turns:
                turns.add(turn)
                if score := scores.work_out(conn, message, placement, learner, earned.best, now):
                    is_late = message.tries > 0 or score.was_held
                    sending = _Sending(platform, placement, score, is_late, now)
                    parcels.append(Parcel(message, sending.send))
        return parcels

    def resend(self, conn: Connection, message: Row, now: datetime) -> str:
        """The grade goes as it stands now, as a new message."""
        if message.status == "held":
            raise Conflict("This grade goes when its result is released.", code="result_held")
        queued_id = queue_grade(conn, scores.RESENT, message.enrolment_id, message.attempt_id, now)
        if queued_id is None:
            raise Conflict("The link in the LMS takes no grades any more.", code="grade_not_wanted")
        return queued_id

    def refused_for_good(self, conn: Connection, receiver_id: str, now: datetime) -> None:
        """That is about one learner or course, so the LMS stays on for the others."""

    async def catch_up(self, db: Database, now: datetime) -> None:
        """An exam knows nothing of LMSs, so a level's new grade is noticed here."""
        for exam_id in await db.read(scales.changed_exams):
            await db.write(_regrade, exam_id, now)


GRADES = GradeMessages(
    "grade",
    lti_platforms,
    receivers_page="lms",
    # A delivered grade stays, as its attempt shows it and the next grade is compared with it.
    tidied_when="superseded",
    resend_warning="It replaces any grade that a teacher has entered in the LMS. Moodle goes on "
    "showing a teacher's edit until they untick Overridden for that grade.",
)


@dataclass(frozen=True)
class _Sending:
    platform: Platform
    placement: Placement
    score: Score
    is_late: bool  # it is a retry, or was held
    now: datetime

    async def send(self, carriers: Carriers) -> None:
        db, lms = carriers.db, carriers.lms
        platform, placement = self.platform, self.placement
        audience = platform.token_audience or platform.token_url
        key = await signing.current_key(db, self.now)
        credentials = Credentials(platform.token_url, audience, platform.client_id, key)
        gradebook = Gradebook(lms, credentials, placement.scopes, self.now)
        column = placement.line_item_url
        if column is None:
            column = await self._find_column(gradebook)
            await db.write(placements.set_column, placement, column, self.now)
        try:
            await self._put(gradebook, column)
        except Refused as refusal:
            if refusal.status == 404 and await gradebook.is_deleted(column):
                await db.write(placements.set_column, placement, None, self.now)
                raise CallFailed(
                    "The grade column has been deleted. Cutline will look for another."
                ) from refusal
            raise

    async def _find_column(self, gradebook: Gradebook) -> str:
        """A link may lack one on purpose, so one is added only if an instructor has asked."""
        container, link_id = self.placement.line_items_url, self.placement.resource_link_id
        if container and (found := await gradebook.find_line_item(container, link_id)):
            return found
        if not (container and self.placement.column_asked_at):
            raise Declined(NO_COLUMN)
        label = self.placement.title or "Cutline exam"
        if added := await gradebook.add_line_item(container, link_id, label):
            return added
        raise Declined(NO_COLUMN_POSSIBLE)

    async def _put(self, gradebook: Gradebook, column: str) -> None:
        score = self.score
        teachers = await self._other_grade(gradebook, column, *(score.replaces or ()))
        # Beneath an override the score does no harm, and is there if the teacher clears that.
        harmless = self.placement.keeps_overrides
        if teachers is not None and not (harmless or self._may_replace(teachers)):
            raise Declined(
                f"The LMS shows {teachers:g} out of 100, which Cutline did not send. It is left "
                "in place, as it may be a teacher's own grade."
            )
        await gradebook.put_score(column, score)
        # Moodle answers that all is well, and goes on showing a teacher's override.
        if (
            teachers is not None
            and (kept := await self._other_grade(gradebook, column)) is not None
        ):
            raise Declined(
                f"The LMS took the grade, but still shows {kept:g} out of 100. In Moodle a "
                "teacher's edit stands until they untick Overridden for that grade."
            )

    async def _other_grade(self, gradebook: Gradebook, column: str, *own: float) -> float | None:
        """What the LMS shows, if that is neither this score nor one of `own`."""
        for shown in await gradebook.shown_grades(column, self.score.user_id) or ():
            if not any(same_grade(shown, each) for each in (self.score.grade, *own)):
                return shown
        return None

    def _may_replace(self, teachers: float) -> bool:
        """A teacher's grade gives way when someone says so, or to a new attempt that beats it."""
        if self.score.replaces is None:
            return True
        beaten = self.score.new_submission and (self.score.grade or 0) > teachers
        # By now the teacher may have graded this very attempt. A 0 marks work as missing.
        return beaten and (not self.is_late or teachers == 0)


def _regrade(conn: Connection, exam_id: str, now: datetime) -> None:
    if scales.take_in_change(conn, exam_id):
        regrading.queue_exam(conn, exam_id, now)


def _learner(conn: Connection, enrolment_id: str) -> Row:
    query = select(
        *enrolments.c["placement", "examinee_id"], *examinees.c["identifier", "erased_at"]
    )
    query = query.join_from(enrolments, examinees).where(enrolments.c.id == enrolment_id)
    return one(conn, query, "enrolment")
