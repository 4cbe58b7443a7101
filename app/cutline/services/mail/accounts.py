"""Mail about staff accounts: password links, and the message that tests the server."""

from datetime import datetime, timedelta

from pydantic import Field
from sqlalchemy import Connection, func, select

from cutline.db.statements import Row
from cutline.db.tables.outbox import outbox
from cutline.services.access import audit, links, users
from cutline.services.access.audit import Stamp
from cutline.services.access.tokens import token_hash
from cutline.services.access.users import Email
from cutline.services.mail import queues
from cutline.services.mail.packing import Packing
from cutline.services.outbox.letters import Letter
from cutline.services.values import Value

RESET_LIFETIME = timedelta(hours=1)
RESETS_AN_HOUR = 3


class Addressee(Value):
    email: Email = Field(examples=["office@example.org"])


def send_password_link(conn: Connection, user_id: str, path: str, now: datetime) -> None:
    """Only the link's hash waits in the outbox. The message gets a twin of it as it goes."""
    address, hashed = users.get(conn, user_id).user.email, token_hash(path.rpartition("/")[2])
    queues.queue(conn, "password", now, user_id=user_id, recipient=address, gist=hashed)


def ask_for_reset(conn: Connection, address: str, now: datetime) -> None:
    """It looks no account up, so that nothing about the reply can depend on there being one."""
    queues.queue(conn, "reset", now, recipient=address)


def send_test(conn: Connection, address: str, stamp: Stamp) -> str:
    message_id = queues.queue(conn, "test", stamp.now, recipient=address)
    audit.record(conn, stamp, "mail.tested", message_id)
    return message_id


def write_password(packing: Packing, message: Row) -> Letter | None:
    # The lock keeps a link from being withdrawn while its twin is made.
    account = users.get(packing.conn, message.user_id, lock=True)
    if token := links.twin(packing.conn, message.gist, packing.now):
        return _with_link("reset" if account.password_hash else "welcome", account, token, "a day")
    packing.decline(message, "Its link has been used, has expired or was withdrawn.")
    return None


def write_reset(packing: Packing, message: Row) -> Letter | None:
    conn, now = packing.conn, packing.now
    found = users.by_email(conn, message.recipient)
    account = found and users.get(conn, found.user.id, lock=True)
    # An invitation that was withdrawn must not be replaced by asking for a reset.
    if not account or account.disabled or not account.password_hash:
        packing.drop(message)
        return None
    if now > message.created_at + RESET_LIFETIME:
        packing.decline(message, "It could not be sent within an hour of being asked for.")
        return None
    user = account.user
    if message.user_id is None:
        recent = select(func.count()).where(outbox.c.user_id == user.id, outbox.c.event == "reset")
        recent = recent.where(outbox.c.created_at > now - timedelta(hours=1))
        if conn.execute(recent).scalar_one() >= RESETS_AN_HOUR:
            packing.drop(message)
            return None
        packing.note(message, user_id=user.id)
        audit.record(conn, Stamp("Cutline", now), "user.reset_asked_for", user.id, user.email)
    token = links.add(conn, links.NEW_PASSWORD, user.id, user.email, now + RESET_LIFETIME)
    return _with_link("reset", account, token, "an hour")


def write_test(_: Packing, message: Row) -> Letter:
    return Letter("mail/test.html", message.recipient, None, {})


def _with_link(template: str, account: users.Account, token: str, lifetime: str) -> Letter:
    user = account.user
    values = {"path": f"/console/password/{token}", "lifetime": lifetime, "user": user}
    return Letter(f"mail/{template}.html", user.email, user.name, values)
