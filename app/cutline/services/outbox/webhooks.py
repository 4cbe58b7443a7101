"""The addresses that are told when attempts end, and the kind of message that they get."""

import base64
import secrets
from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import partial

from pydantic import Field
from sqlalchemy import Connection, select

from cutline.db.columns import new_id
from cutline.db.database import Database
from cutline.db.statements import Row, one
from cutline.db.tables.outbox import outbox, webhooks
from cutline.errors import Conflict
from cutline.outbound.client import WebAddress
from cutline.outbound.webhooks import post
from cutline.services.access import audit
from cutline.services.access.audit import Stamp
from cutline.services.outbox.events import EVENTS, Event, PingEvent
from cutline.services.outbox.kind import Carriers, Kind, Parcel
from cutline.services.outbox.leases import hasten
from cutline.services.outbox.queueing import queue, queue_again
from cutline.services.values import Name, Value

MOST_WEBHOOKS = 20  # each adds a row to the last answer's transaction
OLD_SECRET_LIFETIME = timedelta(days=1)

_LISTENERS = select(*webhooks.c["id", "events"]).where(webhooks.c.enabled)


class WebhookSettings(Value):
    name: Name = Field(examples=["Student records"])
    url: WebAddress = Field(examples=["https://records.example.org/cutline"])
    events: tuple[Event, ...] = Field(EVENTS, min_length=1, max_length=len(EVENTS))
    enabled: bool = Field(
        True, description="While it is off it gets no new messages, and waiting ones are held."
    )


class Webhook(WebhookSettings):
    id: str
    created_at: datetime


def create(conn: Connection, new: WebhookSettings, stamp: Stamp) -> tuple[Webhook, str]:
    """Return the webhook and its signing secret, which is not shown again."""
    if len(all_webhooks(conn)) >= MOST_WEBHOOKS:
        raise Conflict(
            f"There are {MOST_WEBHOOKS} webhooks already. Delete one first.",
            code="too_many_webhooks",
        )
    webhook, secret = Webhook(id=new_id(), created_at=stamp.now, **vars(new)), _new_secret()
    conn.execute(webhooks.insert().values(secret=secret, **vars(webhook)))
    audit.record(conn, stamp, "webhook.created", webhook.id, new.name)
    return webhook, secret


def all_webhooks(conn: Connection) -> list[Webhook]:
    return [_webhook(row) for row in conn.execute(select(webhooks).order_by(webhooks.c.id.desc()))]


def get(conn: Connection, webhook_id: str) -> Webhook:
    return _webhook(_row(conn, webhook_id))


def change(conn: Connection, webhook_id: str, settings: WebhookSettings, stamp: Stamp) -> Webhook:
    _update(conn, webhook_id, **vars(settings))
    audit.record(conn, stamp, "webhook.changed", webhook_id, settings.name)
    hasten(conn, webhook_id, stamp.now)
    return get(conn, webhook_id)


def delete(conn: Connection, webhook_id: str, stamp: Stamp) -> None:
    name = get(conn, webhook_id).name
    conn.execute(outbox.delete().where(outbox.c.receiver_id == webhook_id))
    conn.execute(webhooks.delete().where(webhooks.c.id == webhook_id))
    audit.record(conn, stamp, "webhook.deleted", webhook_id, name)


def replace_secret(conn: Connection, webhook_id: str, stamp: Stamp) -> str:
    """For a day messages carry both signatures, so that the receiver can change over."""
    row, secret = _row(conn, webhook_id), _new_secret()
    until = stamp.now + OLD_SECRET_LIFETIME
    _update(conn, webhook_id, secret=secret, old_secret=row.secret, old_secret_until=until)
    audit.record(conn, stamp, "webhook.secret_replaced", webhook_id, row.name)
    return secret


def ping(conn: Connection, webhook_id: str, now: datetime) -> str:
    """Queue a test message, and return its id."""
    event = PingEvent(timestamp=now)
    receiver_id = get(conn, webhook_id).id
    return queue(conn, "webhook", receiver_id, event.type, now, payload=event.model_dump_json())


def listening_to(conn: Connection, event: Event) -> list[str]:
    return [row.id for row in conn.execute(_LISTENERS).all() if event in row.events]


class WebhookMessages(Kind):
    def subject(self, event: str) -> str:
        return event

    def pack(
        self, conn: Connection, receiver_id: str, due: Sequence[Row], now: datetime
    ) -> list[Parcel]:
        row = _row(conn, receiver_id)
        changing_over = row.old_secret and now < row.old_secret_until
        signing = [row.secret, row.old_secret] if changing_over else [row.secret]

        async def send(message: Row, carriers: Carriers) -> None:
            await post(carriers.lms.client, row.url, signing, message.id, message.payload, now)

        return [Parcel(message, partial(send, message)) for message in due]

    def resend(self, conn: Connection, message: Row, now: datetime) -> str:
        """It goes again as it was, under the same id."""
        message_id: str = message.id
        queue_again(conn, now, outbox.c.id == message_id)
        return message_id

    def refused_for_good(self, conn: Connection, receiver_id: str, now: datetime) -> None:
        """A receiver that answers 410 Gone is asking to be turned off."""
        if _update(conn, receiver_id, enabled=False):
            stamp = Stamp("Cutline", now)
            audit.record(conn, stamp, "webhook.turned_off", receiver_id, "It answered 410 Gone.")

    async def catch_up(self, db: Database, now: datetime) -> None:
        """Each event is announced where it happens, so none is ever missed."""


WEBHOOKS = WebhookMessages(
    "webhook", webhooks, receivers_page="webhooks", tidied_when="delivered", resend_warning=None
)


def _row(conn: Connection, webhook_id: str) -> Row:
    return one(conn, select(webhooks).where(webhooks.c.id == webhook_id), "webhook")


def _update(conn: Connection, webhook_id: str, **columns: object) -> int:
    return conn.execute(webhooks.update().filter_by(id=webhook_id).values(columns)).rowcount


def _webhook(row: Row) -> Webhook:
    return Webhook(**{name: getattr(row, name) for name in Webhook.model_fields})


def _new_secret() -> str:
    return f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}"
