"""Mail as a kind of outgoing message."""

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import partial

from sqlalchemy import Connection, select

from cutline.db.database import Database
from cutline.db.statements import Row
from cutline.db.tables.outbox import outbox
from cutline.errors import Conflict
from cutline.services.mail import accounts, queues
from cutline.services.mail.packing import Packing, about
from cutline.services.mail.queues import Purpose
from cutline.services.mailings import invitations, results
from cutline.services.organisation import looks
from cutline.services.outbox.kind import Carriers, Kind, Parcel
from cutline.services.outbox.letters import Envelope, Letter
from cutline.services.outbox.queueing import queue_again
from cutline.services.standards import letters

# Reading a result takes far longer than a link, and answers wait while a batch is packed.
RESULTS_A_BATCH = 4

_WRITERS: dict[Purpose, Callable[[Packing, Row], Letter | None]] = {
    "invitation": invitations.write_invitation,
    "reminder": invitations.write_invitation,
    "class_invitation": invitations.write_class_invitation,
    "panel_invitation": letters.write,
    "result": results.write_result,
    "notice": results.write_notice,
    "password": accounts.write_password,
    "reset": accounts.write_reset,
    "test": accounts.write_test,
}


class MailMessages(Kind):
    def subject(self, event: str) -> str:
        return queues.TITLES[event]

    def pack(
        self, conn: Connection, receiver_id: str, due: Sequence[Row], now: datetime
    ) -> list[Parcel]:
        packing, look = Packing(conn, now), looks.get(conn)
        if any(message.event in ("result", "notice") for message in due):
            due = due[:RESULTS_A_BATCH]
        return [
            Parcel(message, partial(_send, Envelope(message.id, now, look, letter)))
            for message in due
            if (letter := _WRITERS[message.event](packing, message))
        ]

    def resend(self, conn: Connection, message: Row, now: datetime) -> str:
        """One that has arrived goes as a new message, or a mail program would hide it."""
        if message.status == "held":
            raise Conflict("This message goes when its result is released.", code="result_held")
        if message.status != "delivered":
            queue_again(conn, now, outbox.c.id == message.id)
            return str(message.id)
        columns = about(message) | ({"gist": message.gist} if message.gist else {})
        going = select(outbox.c.id).filter_by(event=message.event, status="waiting", **columns)
        return conn.scalar(going) or queues.queue(conn, message.event, now, **columns)

    def refused_for_good(self, conn: Connection, receiver_id: str, now: datetime) -> None:
        """That is about one address, so the rest go on."""

    async def catch_up(self, db: Database, now: datetime) -> None:
        """All mail is queued where its cause is."""


MAIL = MailMessages(
    "mail",
    queues.QUEUES,
    receivers_page="mail",
    # Delivered mail stays, as it shows beside its person and keeps them from getting it twice.
    tidied_when="superseded",
    resend_warning=None,
)


async def _send(envelope: Envelope, carriers: Carriers) -> None:
    await carriers.post(envelope)
