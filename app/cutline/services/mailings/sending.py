"""Staff press Send: for everyone who is due a message, or for one person again."""

from datetime import datetime

from pydantic import Field
from sqlalchemy import Connection, exists, func, select

from cutline.db.statements import Row
from cutline.db.tables.attempts import attempts
from cutline.db.tables.exams import enrolments, examinees
from cutline.db.tables.outbox import outbox
from cutline.errors import Conflict
from cutline.services.access import audit
from cutline.services.access.audit import Stamp
from cutline.services.classes import classes, pupils
from cutline.services.exams import exams
from cutline.services.mail import queues, states
from cutline.services.mail.automatic import result_columns
from cutline.services.mail.states import MailState
from cutline.services.mailings import audiences
from cutline.services.mailings.audiences import Mailing
from cutline.services.outbox.queueing import queue_again
from cutline.services.rosters import invitations, people
from cutline.services.values import Value
from cutline.services.work.jobs import JobRequest, Priority
from cutline.services.work.run import Run
from cutline.wording import counted

FAILURES_SHOWN = 50


class SendMail(JobRequest):
    job_kind = "SendMail"
    priority = Priority.URGENT

    mailing: Mailing
    owner_id: str  # the exam, or the class


class Queued(Value):
    queued: int = Field(description="Messages that this call put in the outbox.")
    without_address: int = Field(description="People whom it would concern, but for an address.")


class Outlook(Value):
    due: int = Field(description="How many messages sending it now would queue.")
    without_address: int
    obstacle: str | None = Field(description="Why it cannot be sent now.")


def outlook(conn: Connection, mailing: Mailing, owner_id: str, now: datetime) -> Outlook:
    obstacle = _obstacle(conn, mailing, owner_id, now)
    due, unaddressed = audiences.count(conn, mailing, owner_id, now)
    why_not = obstacle.message if obstacle else None
    return Outlook(due=0 if obstacle else due, without_address=unaddressed, obstacle=why_not)


def tally(conn: Connection, exam_id: str) -> dict[str, dict[str, int]]:
    """The exam's messages, by purpose and state."""
    groups = outbox.c["event", "status"]
    query = select(*groups, func.count()).join_from(attempts, outbox).group_by(*groups)
    counts: dict[str, dict[str, int]] = {}
    theirs = attempts.c.exam_id == exam_id, queues.IS_MAIL, outbox.c.status != "superseded"
    for row in conn.execute(query.where(*theirs)):
        counts.setdefault(row.event, {})[row.status] = row[-1]
    return counts


def failures(conn: Connection, exam_id: str) -> list[tuple[str, str, MailState]]:
    """The enrolment, name and message of some who are missing their newest one. Refusals first."""
    later = outbox.alias()
    same = (later.c[name] == outbox.c[name] for name in ("attempt_id", "event"))
    label = func.coalesce(examinees.c.name, examinees.c.identifier).label("label")
    query = (
        states.SHOWN.add_columns(attempts.c.enrolment_id, label)
        .select_from(attempts.join(outbox).join(enrolments).join(examinees))
        .where(attempts.c.exam_id == exam_id, outbox.c.error.is_not(None))
        .where(outbox.c.event != "notice", ~exists().where(*same, later.c.id > outbox.c.id))
        .order_by(outbox.c.status != "failed", outbox.c.id.desc())
    )
    rows = conn.execute(query.limit(FAILURES_SHOWN))
    return [(row.enrolment_id, row.label, states.state_of(row)) for row in rows]


def send_mail(run: Run, request: SendMail) -> Queued:
    mailing, owner_id, now, queued = request.mailing, request.owner_id, run.clock(), 0
    if obstacle := run.db.read(_obstacle, mailing, owner_id, now):
        raise obstacle
    due = audiences.everyone(mailing, owner_id).where(audiences.is_due(mailing, now))
    key = due.selected_columns.id

    def write(conn: Connection, ids: list[str]) -> None:
        nonlocal queued
        # Asked again under the lock, so that two who press Send at once mail nobody twice.
        invitations.lock(conn)
        rows = [_columns(mailing, row) for row in conn.execute(due.where(key.in_(ids)))]
        queued += len(_queue(conn, mailing, run.clock(), rows))

    ids = run.db.read(lambda conn: conn.scalars(due.order_by(key)).all())
    run.write_in_batches(write, ids, invitations.BATCH)
    if queued:
        run.db.write(_record, mailing, owner_id, queued, run.stamp)
    unaddressed = run.db.read(audiences.count, mailing, owner_id, now)[1]
    return Queued(queued=queued, without_address=unaddressed)


def invite_again(conn: Connection, exam_id: str, enrolment_id: str, stamp: Stamp) -> MailState:
    """Mail one person the link to their current attempt, whether or not they have had it."""
    invitations.lock(conn)
    place = people.get(conn, exam_id, enrolment_id)
    if obstacle := _obstacle(conn, "invitation", exam_id, stamp.now):
        raise obstacle
    is_current = place.invited and place.status in ("ready", "open")
    if not (is_current and place.attempt_id and place.token):
        raise Conflict("They have no personal link that can be sat.", code="no_link")
    _record(conn, "invitation", exam_id, 1, stamp)
    about = {"attempt_id": place.attempt_id}
    return _again(conn, "invitation", place.email, place.token, stamp.now, **about)


def invite_pupil_again(conn: Connection, class_id: str, pupil_id: str, stamp: Stamp) -> MailState:
    invitations.lock(conn)
    pupil = pupils.get(conn, class_id, pupil_id)
    _record(conn, "class_invitation", class_id, 1, stamp)
    return _again(conn, "class_invitation", pupil.email, pupil.token, stamp.now, pupil_id=pupil_id)


def _again(
    conn: Connection, mailing: Mailing, address: str | None, token: str, now: datetime, **about: str
) -> MailState:
    if not address:
        raise Conflict("They have no email address. Add them again with one.", code="no_address")
    columns = {**about, "recipient": address, "gist": token[: queues.LINK_GIST]}
    waiting = select(outbox.c.id).filter_by(event=mailing, status="waiting", **columns)
    if message_id := conn.scalar(waiting):
        queue_again(conn, now, outbox.c.id == message_id)
    return states.get(conn, message_id or _queue(conn, mailing, now, [columns])[0])


def _queue(
    conn: Connection, mailing: Mailing, now: datetime, rows: list[dict[str, str]]
) -> list[str]:
    """A refusal needs nobody's attention once another message has taken its place."""
    owner = _owner_column(mailing)
    theirs = select(*outbox.c["id", "event", "status"])
    theirs = theirs.where(outbox.c[owner].in_([row[owner] for row in rows]))
    if failed := [key for key, *state in conn.execute(theirs) if state == [mailing, "failed"]]:
        conn.execute(outbox.update().where(outbox.c.id.in_(failed)).values(status="superseded"))
    return queues.queue_each(conn, mailing, now, rows)


def _owner_column(mailing: Mailing) -> str:
    return "pupil_id" if mailing == "class_invitation" else "attempt_id"


def _obstacle(conn: Connection, mailing: Mailing, owner_id: str, now: datetime) -> Conflict | None:
    if mailing == "class_invitation":
        classes.check_exists(conn, owner_id)
        return None
    exam = exams.get(conn, owner_id)
    if mailing == "result":
        if exam.delivery.feedback == "nothing" or not exam.levels:
            return Conflict("This exam tells examinees no result.", code="no_result_shown")
        return None
    if exam.archived_at:
        return Conflict("This exam is archived. Restore it first.", code="exam_archived")
    if exam.marking == "caller":
        return Conflict("This exam's links cannot be sat in a browser.", code="no_link")
    if exam.delivery.window(now) == "closed":
        return Conflict("This exam has closed. Open it again first.", code="exam_closed")
    return None


def _columns(mailing: Mailing, row: Row) -> dict[str, str]:
    if mailing == "result":
        return result_columns(row.id, row.email, row.verified)
    key = _owner_column(mailing)
    return {key: row.id, "recipient": row.email, "gist": row.token[: queues.LINK_GIST]}


def _record(conn: Connection, mailing: Mailing, owner_id: str, count: int, stamp: Stamp) -> None:
    action = "class.mailed" if mailing == "class_invitation" else "exam.mailed"
    audit.record(conn, stamp, action, owner_id, counted(count, mailing.removeprefix("class_")))
