"""Write the mail that carries a person's own link."""

from sqlalchemy import bindparam, select

from cutline.db.statements import Row
from cutline.db.tables.attempts import attempts
from cutline.db.tables.classes import class_exams, classes, pupils
from cutline.db.tables.exams import enrolments, examinees, exams
from cutline.db.tables.outbox import outbox
from cutline.services.exams.delivery import Delivery, Language
from cutline.services.mail.packing import Packing, about
from cutline.services.mail.queues import LINK_GIST
from cutline.services.outbox.letters import Letter

_INVITED = (
    select(
        *attempts.c["token", "status"],
        *examinees.c["name", "email"],
        *exams.c["title", "delivery", "stopped_at"],
        enrolments.c.extra_minutes,
    )
    .select_from(attempts.join(enrolments).join(examinees))
    .join(exams, exams.c.id == attempts.c.exam_id)
    .where(attempts.c.id == bindparam("key"), examinees.c.erased_at.is_(None))
)
NEWEST_DELIVERY = (
    select(exams.c.delivery)
    .join_from(class_exams, exams)
    .where(class_exams.c.class_id == classes.c.id)
    .order_by(class_exams.c.given_at.desc())
    .limit(1)
    .scalar_subquery()
)
_PUPIL = (
    select(pupils.c.token, *examinees.c["name", "email"], classes.c.name.label("title"))
    .add_columns(NEWEST_DELIVERY.label("delivery"))
    .select_from(pupils.join(classes).join(examinees))
    .where(pupils.c.id == bindparam("key"))
)


def write_invitation(packing: Packing, message: Row) -> Letter | None:
    """Or a reminder, which differs only in its words."""
    row = packing.conn.execute(_INVITED, {"key": message.attempt_id}).first()
    if row is None:  # they were erased or removed as it was queued
        packing.drop(message)
        return None
    delivery = Delivery.model_validate_json(row.delivery)
    if row.status not in (("ready",) if message.event == "reminder" else ("ready", "open")):
        packing.decline(message, "Their attempt had started or ended by then.")
    elif delivery.has_closed(packing.now, 0 if row.stopped_at else row.extra_minutes):
        packing.decline(message, "The exam had closed by then.")
    elif _is_current(packing, message, row):
        person = row.email, row.name, row.token, row.extra_minutes
        return invitation(message.event, row.title, delivery, *person)
    return None


def write_class_invitation(packing: Packing, message: Row) -> Letter | None:
    row = packing.conn.execute(_PUPIL, {"key": message.pupil_id}).first()
    if row is None:
        packing.drop(message)
    elif _is_current(packing, message, row):
        return class_invitation(row.title, row.delivery, row.email, row.name, row.token)
    return None


def invitation(
    purpose: str,
    title: str,
    delivery: Delivery,
    address: str,
    name: str | None,
    token: str,
    extra_minutes: int = 0,
) -> Letter:
    values = {
        "reminder": purpose == "reminder",
        "title": title,
        "delivery": delivery,
        "minutes": delivery.time_limit_minutes and delivery.time_limit_minutes + extra_minutes,
        "path": f"/take/{token}",
    }
    return Letter("take/mail/invitation.html", address, name, values, delivery.language)


def class_invitation(
    title: str, newest_delivery: str | None, address: str, name: str | None, token: str
) -> Letter:
    """In the language of the exam that the class was given last, as the pupil's page is."""
    language: Language = Delivery.model_validate_json(newest_delivery or "{}").language
    values = {"title": title, "path": f"/pupil/{token}"}
    return Letter("take/mail/class.html", address, name, values, language)


def _is_current(packing: Packing, message: Row, person: Row) -> bool:
    """If their address or link has changed while it waited, one with the new ones goes instead."""
    current = {"recipient": person.email, "gist": person.token[:LINK_GIST]}
    if current == {"recipient": message.recipient, "gist": message.gist}:
        return True
    twin = select(outbox.c.id).filter_by(event=message.event, **about(message) | current)
    if not person.email:
        packing.decline(message, "They have no email address any more.")
    elif packing.conn.scalar(twin.where(outbox.c.status.in_(("waiting", "delivered")))):
        packing.note(message, status="superseded")
    else:
        packing.replace(message, **current)
    return False
