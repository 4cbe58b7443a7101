"""The kinds of mail, and the queues of the outbox in which they wait."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Literal

from sqlalchemy import Connection, literal, select, true, union_all

from cutline.db.tables.outbox import outbox
from cutline.services.outbox.queueing import queue_many

# Stored as a message's event.
Purpose = Literal[
    "invitation",
    "reminder",
    "result",
    "notice",
    "class_invitation",
    "panel_invitation",
    "password",
    "reset",
    "test",
]
TITLES: dict[str, str] = {
    "invitation": "Invitation",
    "reminder": "Reminder",
    "result": "Result",
    "notice": "Notice to staff",
    "class_invitation": "Link to their page",
    "panel_invitation": "Link for a panellist",
    "password": "Password link",
    "reset": "Password reset",
    "test": "Test message",
}

# Each queue is served by itself, so a password link never waits behind a cohort's invitations.
EXAMS, ACCOUNTS, VISITORS = "mail", "mail-accounts", "mail-visitors"
NAMES = {EXAMS: "Mail about exams", ACCOUNTS: "Mail about accounts", VISITORS: "Mail to visitors"}
QUEUES = union_all(
    *(
        select(literal(key).label("id"), literal(name).label("name"), true().label("enabled"))
        for key, name in NAMES.items()
    )
).subquery("mail_queues")

IS_MAIL = outbox.c.kind == "mail"
# A link is known by its first letters, which give nothing away.
LINK_GIST = 8


def queue(conn: Connection, purpose: Purpose, now: datetime, **columns: str) -> str:
    return queue_each(conn, purpose, now, [columns])[0]


def queue_each(
    conn: Connection, purpose: Purpose, now: datetime, each: Sequence[Mapping[str, str]]
) -> list[str]:
    receiver_id = ACCOUNTS if purpose in ("password", "reset", "test") else EXAMS
    rows = [{"receiver_id": receiver_id, **columns} for columns in each]
    return queue_many(conn, "mail", purpose, now, rows)
