"""Erase an examinee. Their marks and results stay, with nothing to say whose they were."""

from sqlalchemy import Connection, select

from cutline.db.statements import locked, one
from cutline.db.tables.attempts import attempts, steps
from cutline.db.tables.classes import pupils
from cutline.db.tables.exams import enrolments, examinees
from cutline.db.tables.reviews import attempt_actions
from cutline.services.access import audit, sent_forms
from cutline.services.access.audit import Stamp
from cutline.services.access.tokens import new_token
from cutline.services.attempts import marks, store
from cutline.services.attempts.entry import arrivals
from cutline.services.attempts.entry.identities import ERASED_REALM, stored_details
from cutline.services.attempts.free import paper as papers
from cutline.services.attempts.model import Attempt, Launch
from cutline.services.banks import item_versions
from cutline.services.certificates import issuing
from cutline.services.corrections.actions import Reason
from cutline.services.corrections.voiding import make_void
from cutline.services.erasure import copies as erasure_copies
from cutline.services.erasure import notes
from cutline.services.erasure.mentions import Names
from cutline.services.monitoring.screening import flags
from cutline.services.outbox import queueing
from cutline.services.rosters import invitations
from cutline.services.values import Value
from cutline.services.work import idempotency
from cutline.services.work.jobs import JobRequest
from cutline.services.work.run import Run


class EraseExaminee(JobRequest):
    job_kind = "EraseExaminee"

    examinee_id: str
    decisions: dict[str, Reason | None] = {}  # by note, its new text, or None to keep it


class Erased(Value):
    notes_to_confirm: int


def erase_examinee(run: Run, request: EraseExaminee) -> Erased:
    copies = erasure_copies.find(run.db, run.db.read(Names.of, request.examinee_id))

    def write(conn: Connection) -> None:
        erase(conn, request.examinee_id, run.stamp)
        erasure_copies.remove(conn, copies)
        notes.confirm(conn, request.decisions, run.stamp)

    run.db.write(write)
    return Erased(notes_to_confirm=len(run.db.read(notes.waiting)))


def erase(conn: Connection, examinee_id: str, stamp: Stamp) -> None:
    """Erasing someone again changes nothing."""
    invitations.lock(conn)  # or a class could be giving them an exam
    this = examinees.c.id == examinee_id
    person = one(conn, locked(select(examinees).where(this)), "examinee")
    if person.erased_at:
        return
    theirs = select(enrolments.c.id).where(enrolments.c.examinee_id == examinee_id)
    enrolment_ids = conn.scalars(locked(theirs.order_by(enrolments.c.id))).all()
    sat = select(attempts.c.id).where(attempts.c.enrolment_id.in_(enrolment_ids))
    attempt_ids = conn.scalars(sat.order_by(attempts.c.id)).all()
    called = Names.of(conn, examinee_id).telling
    notes.hold_for_confirming(conn, examinee_id)
    for attempt_id in attempt_ids:
        _erase_attempt(conn, store.lock(conn, attempt_id), stamp)
    idempotency.erase(conn, [*called, examinee_id, *enrolment_ids, *attempt_ids])
    sent_forms.erase(conn, called)
    conn.execute(enrolments.update().filter_by(examinee_id=examinee_id).values(resume_code=None))
    arrivals.forget(conn, enrolment_ids)
    conn.execute(pupils.delete().filter_by(examinee_id=examinee_id))
    queueing.forget_examinee(conn, examinee_id)
    nobody = {"realm": ERASED_REALM, "erased_at": stamp.now}
    conn.execute(
        examinees.update().where(this).values(stored_details(f"erased-{examinee_id}") | nobody)
    )
    audit.record(conn, stamp, "examinee.erased", examinee_id)


def _erase_attempt(conn: Connection, attempt: Attempt, stamp: Stamp) -> None:
    if attempt.status in ("ready", "open"):
        make_void(conn, attempt, stamp)
    store.change(conn, attempt, token=new_token(), launch=Launch().model_dump_json(), unsent=None)
    if attempt.marks_check:  # no typed answer is left to mark otherwise
        store.change(conn, attempt, marks_check="due")
    conn.execute(attempt_actions.update().filter_by(attempt_id=attempt.id).values(reason=None))
    issuing.forget(conn, attempt.id)
    flags.erase(conn, attempt.id)
    typed = []
    for step in store.steps(conn, attempt.id):
        items = (item_versions.load(conn, shown.version_id).item for shown in step.shown.items)
        if not any(item.has_typed_answers for item in items):
            continue
        typed.append(step.number)
        if step.answers:
            # With the answers gone, these marks are all that a later reader has.
            marked = marks.with_corrected_keys(conn, attempt.version, step, attempt.revision)
            store.save_remarks(conn, attempt.id, marked)
            this = steps.update().filter_by(attempt_id=attempt.id, number=step.number)
            conn.execute(this.values(answers=None))
    if attempt.navigation == "free":
        papers.erase(conn, attempt.id, typed)
