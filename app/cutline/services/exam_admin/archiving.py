"""Put an exam away with its results, or delete one that has none."""

from collections.abc import Sequence

from sqlalchemy import Connection, exists, select

from cutline.db.statements import locked
from cutline.db.tables.attempts import attempts, changes, reopened_steps, results, steps
from cutline.db.tables.classes import class_exams, pupils
from cutline.db.tables.exams import enrolments, exam_versions, examinees
from cutline.db.tables.exams import exams as exam_table
from cutline.db.tables.reviews import corrections
from cutline.db.tables.visits import plays
from cutline.errors import Conflict
from cutline.services.access import audit
from cutline.services.access.audit import Stamp
from cutline.services.attempts.entry import arrivals
from cutline.services.attempts.entry.identities import STAFF_REALM
from cutline.services.exam_admin import settings
from cutline.services.exams import exams
from cutline.services.exams.exams import Exam
from cutline.services.work import jobs
from cutline.services.work.jobs import JobRequest
from cutline.services.work.run import Run

_ON_RECORD = (
    select(attempts.c.id)
    .join_from(attempts, enrolments)
    .join(examinees)
    .where(attempts.c.started_at.is_not(None), examinees.c.realm != STAFF_REALM)
)


class DeleteExam(JobRequest):
    job_kind = "DeleteExam"

    exam_id: str


def archive(conn: Connection, exam_id: str, stamp: Stamp) -> Exam:
    """Close the exam and take it off the lists. Its people and results stay."""
    exam = settings.lock(conn, exam_id)
    if exam.archived_at:
        return exam
    if conn.scalar(_ON_RECORD.where(attempts.c.exam_id == exam_id, attempts.c.status == "open")):
        raise Conflict(
            "Someone is sitting this exam. Close it, and archive it when they have finished.",
            code="exam_in_progress",
        )
    if exam.delivery.window(stamp.now) != "closed":
        settings.close_now(conn, exam_id, False, stamp)
    this = exam_table.update().filter_by(id=exam_id)
    conn.execute(this.values(archived_at=stamp.now, stopped_at=stamp.now))
    audit.record(conn, stamp, "exam.archived", exam_id)
    return exams.get(conn, exam_id)


def restore(conn: Connection, exam_id: str, stamp: Stamp) -> Exam:
    """Put it back on the lists. It stays closed."""
    if settings.lock(conn, exam_id).archived_at:
        conn.execute(exam_table.update().filter_by(id=exam_id).values(archived_at=None))
        audit.record(conn, stamp, "exam.restored", exam_id)
    return exams.get(conn, exam_id)


def has_results(conn: Connection, exam_id: str) -> bool:
    """Whether anyone but staff has started it, even if that attempt is void or erased."""
    return conn.scalar(_ON_RECORD.where(attempts.c.exam_id == exam_id).limit(1)) is not None


def delete_exam(run: Run, request: DeleteExam) -> DeleteExam:
    """A long roster goes in short writes, so that other exams' answers do not wait."""
    exam_id = request.exam_id
    places = run.db.write(_begin_deleting, exam_id, run.stamp)
    run.write_in_batches(lambda conn, ids: _remove_places(conn, exam_id, ids), places)
    run.db.write(_remove_exam, exam_id, run.stamp)
    return request


def lock_places(conn: Connection, ids: list[str]) -> None:
    """These enrolments and their attempts, so that none of them starts."""
    for table, key in ((enrolments, enrolments.c.id), (attempts, attempts.c.enrolment_id)):
        conn.execute(locked(select(table.c.id).where(key.in_(ids)).order_by(table.c.id)))


def delete_places(conn: Connection, ids: list[str]) -> None:
    """They must be locked, and hold no result that is on record."""
    these = enrolments.c.id.in_(ids)
    people = conn.scalars(select(enrolments.c.examinee_id).where(these)).all()
    theirs = select(attempts.c.id).where(attempts.c.enrolment_id.in_(ids))
    for table in (changes, plays, reopened_steps, steps, results):
        conn.execute(table.delete().where(table.c.attempt_id.in_(theirs)))
    conn.execute(attempts.delete().where(attempts.c.enrolment_id.in_(ids)))
    arrivals.forget(conn, ids)
    conn.execute(enrolments.delete().where(these))
    forget_unplaced(conn, people)


def forget_unplaced(conn: Connection, examinee_ids: Sequence[str]) -> None:
    """Delete those of them who are left in no exam and no class."""
    nowhere = (
        ~exists().where(each.c.examinee_id == examinees.c.id) for each in (enrolments, pupils)
    )
    conn.execute(examinees.delete().where(examinees.c.id.in_(examinee_ids), *nowhere))


def _begin_deleting(conn: Connection, exam_id: str, stamp: Stamp) -> list[str]:
    settings.lock(conn, exam_id)
    _refuse_if_sat(conn, exam_id)
    archive(conn, exam_id, stamp)
    return _places(conn, exam_id)


def _remove_places(conn: Connection, exam_id: str, ids: list[str]) -> None:
    lock_places(conn, ids)
    # Someone may have been starting as the exam was closed.
    if conn.scalar(_ON_RECORD.where(enrolments.c.id.in_(ids)).limit(1)):
        _refuse_if_sat(conn, exam_id)
    delete_places(conn, ids)


def _remove_exam(conn: Connection, exam_id: str, stamp: Stamp) -> None:
    # A full lock, which also holds back anyone who is being enrolled.
    conn.execute(select(exam_table.c.id).filter_by(id=exam_id).with_for_update())
    title = exams.get(conn, exam_id).title
    _remove_places(conn, exam_id, _places(conn, exam_id))
    its_versions = select(exam_versions.c.id).filter_by(exam_id=exam_id)
    conn.execute(corrections.delete().where(corrections.c.version_id.in_(its_versions)))
    conn.execute(class_exams.delete().filter_by(exam_id=exam_id))
    conn.execute(exam_versions.delete().filter_by(exam_id=exam_id))
    conn.execute(exam_table.delete().filter_by(id=exam_id))
    audit.record(conn, stamp, "exam.deleted", exam_id, title)
    jobs.clear_leftovers_soon(conn, stamp.now)


def _places(conn: Connection, exam_id: str) -> list[str]:
    return list(conn.scalars(select(enrolments.c.id).filter_by(exam_id=exam_id)))


def _refuse_if_sat(conn: Connection, exam_id: str) -> None:
    if has_results(conn, exam_id):
        raise Conflict(
            "This exam has been sat, so it stays on record. Archive it instead.",
            code="exam_has_results",
        )
