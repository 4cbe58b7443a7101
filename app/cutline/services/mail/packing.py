"""What the writer of each kind of mail works with. Mail is written as it goes, from what is true
then, so the outbox holds no link and nothing out of date leaves it."""

from dataclasses import dataclass, field
from datetime import datetime

from sqlalchemy import Connection

from cutline.db.statements import Row
from cutline.db.tables.outbox import outbox
from cutline.services.mail import queues
from cutline.services.mail.visitors import Allowance


@dataclass
class Packing:
    """One batch. A writer returns a letter, or else ends its message with one of these."""

    conn: Connection
    now: datetime
    visitors: Allowance = field(default_factory=Allowance)

    def note(self, message: Row, **columns: object) -> None:
        self.conn.execute(outbox.update().filter_by(id=message.id).values(columns))

    def decline(self, message: Row, why: str) -> None:
        self.note(message, status="declined", error=why)

    def drop(self, message: Row) -> None:
        self.conn.execute(outbox.delete().filter_by(id=message.id))

    def replace(self, message: Row, **columns: str) -> None:
        """Other words need another Message-ID, or a mail program could hide them as a repeat."""
        self.note(message, status="superseded")
        queues.queue(self.conn, message.event, self.now, **about(message) | columns)


def about(message: Row) -> dict[str, str]:
    """The columns that say whom and what it concerns."""
    names = "receiver_id", "attempt_id", "pupil_id", "panellist_id", "user_id", "recipient"
    return {name: value for name in names if (value := getattr(message, name))}
