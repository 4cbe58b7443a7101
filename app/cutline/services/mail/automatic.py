"""The mail that an exam sends by itself. A last answer runs `follow`, so it is one lookup."""

from datetime import datetime

from pydantic import ConfigDict, Field
from sqlalchemy import Connection, bindparam, select

from cutline.db.statements import insert_new, one
from cutline.db.tables.access import users
from cutline.db.tables.attempts import attempts
from cutline.db.tables.exams import enrolments, examinees, exams
from cutline.db.tables.outbox import exam_mail, outbox
from cutline.errors import InvalidInput
from cutline.services.access import audit
from cutline.services.access.audit import Stamp
from cutline.services.access.users import Email
from cutline.services.mail import queues
from cutline.services.outbox.events import Event
from cutline.services.values import Value
from cutline.wording import counted

MOST_NOTIFIED = 20  # each adds a row to the last answer's transaction

_CHOSEN = select(exam_mail).filter_by(exam_id=bindparam("key"))
_MAILED = select(outbox.c.id).filter_by(attempt_id=bindparam("key"), event="result").limit(1)
_PERSON = (
    select(*examinees.c["email", "verified"])
    .select_from(attempts.join(enrolments).join(examinees))
    .where(attempts.c.id == bindparam("key"))
)
_STAFF = select(*users.c["id", "email"]).filter_by(disabled_at=None).order_by(users.c.id)


class AutomaticMail(Value):
    model_config = ConfigDict(json_schema_extra={"examples": [{"results": True, "notify": []}]})

    results: bool = Field(False, description="Mail each person their result, once it is released.")
    notify: tuple[Email, ...] = Field(
        (),
        max_length=MOST_NOTIFIED,
        description="The addresses of the members of staff who are told whenever someone finishes.",
    )


def get(conn: Connection, exam_id: str) -> AutomaticMail:
    one(conn, select(exams.c.id).filter_by(id=exam_id), "exam")
    if (row := conn.execute(_CHOSEN, {"key": exam_id}).first()) is None:
        return AutomaticMail()
    staff = conn.execute(_STAFF.where(users.c.id.in_(row.notify)))
    return AutomaticMail(results=row.results, notify=tuple(each.email for each in staff))


def change(conn: Connection, exam_id: str, wanted: AutomaticMail, stamp: Stamp) -> AutomaticMail:
    get(conn, exam_id)
    staff = {row.email: row.id for row in conn.execute(_STAFF)}
    if unknown := set(wanted.notify) - staff.keys():
        raise InvalidInput(
            f"{min(unknown)} is not the address of a member of staff. A notice holds a result, "
            "so invite them first, if only as a viewer."
        )
    row = {"results": wanted.results, "notify": sorted({staff[each] for each in wanted.notify})}
    conn.execute(insert_new(conn, exam_mail).values(exam_id=exam_id, **row))
    conn.execute(exam_mail.update().filter_by(exam_id=exam_id).values(row))
    notified = counted(len(set(wanted.notify)), "address", "addresses")
    detail = f"results {'on' if wanted.results else 'off'}, notices to {notified}"
    audit.record(conn, stamp, "exam.mail_changed", exam_id, detail)
    return get(conn, exam_id)


def follow(conn: Connection, event: Event, exam_id: str, attempt_id: str, now: datetime) -> None:
    """Note that there may be something to tell. What that is, is worked out when it goes."""
    chosen = conn.execute(_CHOSEN, {"key": exam_id}).first()
    first = event == "attempt.finished"
    if chosen and first:
        staff = [{"attempt_id": attempt_id, "user_id": each} for each in chosen.notify]
        queues.queue_each(conn, "notice", now, staff)
    # Whoever was mailed a result hears of a change to it, whatever the setting is now.
    if (chosen and chosen.results) or (not first and conn.scalar(_MAILED, {"key": attempt_id})):
        person = conn.execute(_PERSON, {"key": attempt_id}).one()
        if person.email:
            about = result_columns(attempt_id, person.email, person.verified)
            queues.queue(conn, "result", now, **about)


def result_columns(attempt_id: str, address: str, verified: bool) -> dict[str, str]:
    receiver_id = queues.EXAMS if verified else queues.VISITORS
    return {"attempt_id": attempt_id, "recipient": address, "receiver_id": receiver_id}
