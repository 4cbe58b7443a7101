"""How the mail to a person stands, for the lists that show it beside them."""

from collections import defaultdict
from collections.abc import Collection
from datetime import datetime

from pydantic import Field
from sqlalchemy import Connection, select

from cutline.db.statements import Query, Row
from cutline.db.tables.attempts import attempts
from cutline.db.tables.outbox import outbox
from cutline.services.mail.queues import IS_MAIL, Purpose
from cutline.services.outbox.kind import Status
from cutline.services.values import Value

SHOWN = select(
    *outbox.c["id", "event", "recipient", "status", "error", "created_at", "tried_at"]
).where(IS_MAIL, outbox.c.status != "superseded")


class MailState(Value):
    id: str = Field(description="The message in the outbox.")
    purpose: Purpose
    to: str | None
    status: Status = Field(
        description="`delivered` means that the mail server took it. One that is `waiting` with "
        "an `error` is tried again, and one that `failed` or was `declined` is not."
    )
    error: str | None
    at: datetime = Field(description="When it was last tried, or else queued.")


def of_enrolments(conn: Connection, ids: Collection[str]) -> dict[str, list[MailState]]:
    query = SHOWN.add_columns(attempts.c.enrolment_id.label("owner")).join_from(attempts, outbox)
    return _by_owner(
        conn, query.where(attempts.c.enrolment_id.in_(ids), outbox.c.event != "notice")
    )


def of_pupils(conn: Connection, ids: Collection[str]) -> dict[str, list[MailState]]:
    query = SHOWN.add_columns(outbox.c.pupil_id.label("owner"))
    return _by_owner(conn, query.where(outbox.c.pupil_id.in_(ids)))


def of_panellists(conn: Connection, ids: Collection[str]) -> dict[str, list[MailState]]:
    query = SHOWN.add_columns(outbox.c.panellist_id.label("owner"))
    return _by_owner(conn, query.where(outbox.c.panellist_id.in_(ids)))


def of_account(conn: Connection, user_id: str) -> MailState | None:
    """The newest password link."""
    query = SHOWN.where(outbox.c.user_id == user_id, outbox.c.attempt_id.is_(None))
    row = conn.execute(query.order_by(outbox.c.id.desc()).limit(1)).first()
    return state_of(row) if row else None


def get(conn: Connection, message_id: str) -> MailState:
    return state_of(conn.execute(SHOWN.where(outbox.c.id == message_id)).one())


def _by_owner(conn: Connection, query: Query) -> dict[str, list[MailState]]:
    """Newest first."""
    found = defaultdict(list)
    for row in sorted(conn.execute(query), key=lambda row: row.id, reverse=True):
        found[row.owner].append(state_of(row))
    return found


def state_of(row: Row) -> MailState:
    return MailState(
        id=row.id,
        purpose=row.event,
        to=row.recipient,
        status=row.status,
        error=row.error,
        at=row.tried_at or row.created_at,
    )
