"""The outbox as staff see it, and sending a message again."""

import json
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

from pydantic import Field, JsonValue
from sqlalchemy import ColumnElement, Connection, func, select

from cutline.db.statements import PAGE_SIZE, Page, Row, newest_first, one
from cutline.db.tables.attempts import attempts
from cutline.db.tables.exams import enrolments, examinees
from cutline.db.tables.outbox import outbox
from cutline.errors import NotFound
from cutline.services.access import audit
from cutline.services.access.audit import Stamp
from cutline.services.outbox.kind import Kind, KindName, Status
from cutline.services.outbox.queueing import queue_again
from cutline.services.values import Value
from cutline.wording import counted

_MESSAGES = (
    select(outbox, func.coalesce(examinees.c.name, examinees.c.identifier).label("examinee"))
    .outerjoin_from(outbox, attempts, attempts.c.id == outbox.c.attempt_id)
    .outerjoin(enrolments, enrolments.c.id == attempts.c.enrolment_id)
    .outerjoin(examinees, examinees.c.id == enrolments.c.examinee_id)
)


class Message(Value):
    id: str = Field(description="A webhook's receiver gets it as `webhook-id`.")
    kind: KindName
    receiver_id: str = Field(description="A webhook, an LMS registration or a queue of mail.")
    receiver: str = Field(description="Its name.")
    recipient: str | None = Field(description="The address that mail goes to.")
    event: str
    attempt_id: str | None
    examinee: str | None = Field(description="Their name, or else their identifier.")
    status: Status = Field(
        description="`held` waits for its result's release. "
        "`failed` is tried no more until it is resent. `declined` is a grade that "
        "has no column, or whose place a teacher's own grade holds, or mail that may not go. "
        "`superseded` is a grade or mail that a newer one replaced before it arrived, or a grade "
        "whose column has gone."
    )
    tries: int
    error: str | None = Field(description="Why the last try failed, or why it was declined.")
    created_at: datetime
    tried_at: datetime | None
    next_try_at: datetime | None = Field(description="Null too while the receiver is turned off.")
    payload: dict[str, JsonValue] | None = Field(
        description="A grade has none until it is tried. Mail has none."
    )


class MessageFilter(Value):
    status: Status | None = None
    receiver_id: str | None = None
    attempt_id: str | None = None


def get(conn: Connection, kinds: Sequence[Kind], message_id: str) -> Message:
    for message in matching(conn, kinds, outbox.c.id == message_id):
        return message
    raise NotFound("There is no such message.")


def matching(
    conn: Connection, kinds: Sequence[Kind], *conditions: ColumnElement[bool]
) -> list[Message]:
    """Newest first."""
    rows = conn.execute(_MESSAGES.where(*conditions).order_by(outbox.c.id.desc())).all()
    known = receivers(conn, kinds)
    return [_message(row, known.get(row.receiver_id)) for row in rows]


def receivers(conn: Connection, kinds: Sequence[Kind]) -> dict[str, Row]:
    """Each one's name, and whether it is enabled."""
    queries = (select(*kind.receivers.c["id", "name", "enabled"]) for kind in kinds)
    return {row.id: row for query in queries for row in conn.execute(query.order_by("name"))}


def search(
    conn: Connection,
    kinds: Sequence[Kind],
    wanted: MessageFilter,
    cursor: str | None = None,
    limit: int = PAGE_SIZE,
) -> Page[Message]:
    conditions = (outbox.c[name] == value for name, value in wanted if value)
    # The page is chosen before the joins, which would otherwise be made for every row.
    page = newest_first(conn, select(outbox.c.id).where(*conditions), outbox.c.id, cursor, limit)
    chosen = outbox.c.id.in_([row.id for row in page.rows])
    return Page(matching(conn, kinds, chosen), page.next_cursor)


def backlog(conn: Connection) -> dict[str, dict[str, int]]:
    """How many of each receiver's messages are waiting, and how many have failed."""
    groups = outbox.c["receiver_id", "status"]
    query = select(*groups, func.count()).where(outbox.c.status.in_(("waiting", "failed")))
    counts: dict[str, dict[str, int]] = defaultdict(lambda: {"waiting": 0, "failed": 0})
    for row in conn.execute(query.group_by(*groups)):
        counts[row.receiver_id][row.status] = row[-1]
    return counts


def resend(conn: Connection, kinds: Sequence[Kind], message_id: str, stamp: Stamp) -> Message:
    row = one(conn, select(outbox).filter_by(id=message_id), "message")
    (kind,) = (each for each in kinds if each.name == row.kind)
    going = get(conn, kinds, kind.resend(conn, row, stamp.now))
    audit.record(conn, stamp, "message.resent", message_id, f"{row.event} to {going.receiver}")
    return going


def resend_undelivered(conn: Connection, receiver_id: str | None, stamp: Stamp) -> int:
    """Try at once all that has failed or is waiting, and return how many messages that is."""
    chosen: list[ColumnElement[bool]] = [outbox.c.status.in_(("waiting", "failed"))]
    if receiver_id:
        chosen.append(outbox.c.receiver_id == receiver_id)
    count = queue_again(conn, stamp.now, *chosen)
    audit.record(conn, stamp, "outbox.resent", receiver_id or "", counted(count, "message"))
    return count


def _message(row: Row, receiver: Row | None) -> Message:
    columns = {name: value for name, value in row._asdict().items() if name in Message.model_fields}
    columns["payload"] = row.payload and json.loads(row.payload)
    due = row.status == "waiting" and receiver is not None and receiver.enabled
    name = "" if receiver is None else receiver.name
    return Message(**columns, receiver=name, next_try_at=row.due_at if due else None)
