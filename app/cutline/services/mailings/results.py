"""Write the mail that tells of a result: to its examinee, and to staff."""

from dataclasses import dataclass

from sqlalchemy import Connection, select

from cutline.db.statements import Row, one
from cutline.db.tables.exams import examinees
from cutline.db.tables.outbox import outbox
from cutline.outbound.mail.addresses import Undeliverable
from cutline.services.access import users
from cutline.services.attempts import views
from cutline.services.attempts.entry.identities import OWN_REALM
from cutline.services.attempts.model import Attempt
from cutline.services.certificates import issuing
from cutline.services.exams.delivery import Delivery, NextStep
from cutline.services.mail.packing import Packing
from cutline.services.outbox import holding
from cutline.services.outbox.letters import Letter
from cutline.services.results import feedback
from cutline.services.results.feedback import Ending

_CANCELLED = "cancelled"


@dataclass(frozen=True)
class Told:
    """No more than the attempt's last page shows. With no level, the attempt was cancelled."""

    title: str
    level: str | None = None
    message: str | None = None
    provisional: bool = False
    close_call: bool = False
    revised: bool = False
    path: str | None = None
    next_step: NextStep | None = None
    certificate: bool = False


@dataclass(frozen=True)
class Notice:
    title: str
    name: str | None
    identifier: str | None
    address: str | None
    verified: bool
    level: str | None
    provisional: bool
    held: bool
    path: str


def write_result(packing: Packing, message: Row) -> Letter | None:
    conn, now = packing.conn, packing.now
    view = views.by_id(conn, message.attempt_id)
    attempt, person = view.attempt, _person(conn, view.attempt)
    if person.erased_at:
        packing.drop(message)
        return None
    ending = feedback.of(conn, view, now)
    if ending.held:
        holding.hold(conn, message, attempt.exam_id, now)
        return None
    earlier = _earlier(conn, message)
    was_told = any(each.status == "delivered" for each in earlier)
    gist = _gist(attempt, ending, was_told)
    if not (gist and person.email):
        packing.note(message, status="superseded")
        return None
    if message.gist is None:
        if earlier and (earlier[0].gist, earlier[0].recipient) == (gist, person.email):
            packing.note(message, status="superseded")  # what they were told still holds
            return None
        if not person.verified and (why := _bound_reached(packing, person.email, attempt)):
            packing.decline(message, why)
            return None
        packing.note(message, gist=gist, recipient=person.email)
    elif (message.gist, message.recipient) != (gist, person.email):
        packing.replace(message, recipient=person.email)
        return None
    told = _told(packing, attempt, ending, person, any(_differs(each, gist) for each in earlier))
    # A visitor's name is the visitor's own words, and the address may be a stranger's.
    return result(told, attempt.delivery, person.email, person.name if person.verified else None)


def result(told: Told, delivery: Delivery, address: str, name: str | None) -> Letter:
    return Letter("take/mail/result.html", address, name, {"told": told}, delivery.language)


def write_notice(packing: Packing, message: Row) -> Letter | None:
    view = views.by_id(packing.conn, message.attempt_id)
    attempt, account = view.attempt, users.get(packing.conn, message.user_id)
    person = _person(packing.conn, attempt)
    if person.erased_at or account.disabled or attempt.status != "finished":
        packing.drop(message)
        return None
    packing.note(message, recipient=account.user.email)
    notice = Notice(
        attempt.title,
        person.name,
        person.identifier if person.realm == OWN_REALM else None,
        person.email,
        person.verified,
        attempt.level,
        bool(view.result and view.result.provisional),
        attempt.is_held(packing.now),
        f"/console/attempts/{attempt.id}",
    )
    return to_staff(notice, account.user.email, account.user.name)


def to_staff(notice: Notice, address: str, name: str | None) -> Letter:
    return Letter("mail/notice.html", address, name, {"notice": notice})


def _person(conn: Connection, attempt: Attempt) -> Row:
    return one(conn, select(examinees).filter_by(id=attempt.examinee.id), "examinee")


def _earlier(conn: Connection, message: Row) -> list[Row]:
    """The attempt's other results that have gone or are going, newest first."""
    query = select(outbox).filter_by(attempt_id=message.attempt_id)
    rows = conn.execute(query.order_by(outbox.c.id.desc()))
    others = (row for row in rows if row.event == "result" and row.id != message.id and row.gist)
    return [row for row in others if row.status in ("waiting", "delivered")]


def _gist(attempt: Attempt, ending: Ending, was_told: bool) -> str | None:
    if ending.result:
        return f"level {ending.result.level}"
    return _CANCELLED if attempt.status == "void" and was_told else None


def _differs(earlier: Row, gist: str) -> bool:
    return bool(earlier.status == "delivered" and earlier.gist != gist)


def _bound_reached(packing: Packing, address: str, attempt: Attempt) -> str | None:
    try:
        return packing.visitors.take(packing.conn, address, attempt.exam_id, packing.now)
    except Undeliverable as fault:
        return fault.message


def _told(packing: Packing, attempt: Attempt, ending: Ending, person: Row, revised: bool) -> Told:
    if ending.result is None:
        return Told(attempt.title)
    return Told(
        attempt.title,
        ending.result.level,
        ending.message,
        bool(ending.result.provisional),
        ending.result.close_call,
        revised,
        # Others came by an LMS, which vouches for them, or typed an address that may be wrong.
        path=f"/take/{attempt.token}" if person.realm == OWN_REALM else None,
        next_step=ending.next_step,
        certificate=issuing.offered(packing.conn, attempt, packing.now),
    )
