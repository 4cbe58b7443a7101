"""Anyone can type any address into an open link, so mail to such addresses is bounded."""

from collections import Counter
from datetime import datetime, timedelta

from sqlalchemy import Connection, select

from cutline.db.tables.attempts import attempts
from cutline.db.tables.outbox import outbox
from cutline.outbound.mail.addresses import mailbox_of
from cutline.services.mail.queues import VISITORS

WINDOW = timedelta(days=1)
PER_MAILBOX, PER_EXAM, IN_ALL = 3, 200, 500

_LET_THROUGH = (
    select(outbox.c.recipient, attempts.c.exam_id)
    .join_from(outbox, attempts)
    .where(outbox.c.receiver_id == VISITORS, outbox.c.gist.is_not(None))
    .where(outbox.c.status.in_(("waiting", "delivered", "failed", "superseded")))
)


class Allowance:
    """For one batch. The lock on the visitors' queue keeps other workers from counting too."""

    def __init__(self) -> None:
        self._used: Counter[str] | None = None

    def take(self, conn: Connection, address: str, exam_id: str, now: datetime) -> str | None:
        """Count one more message, or say why it may not go."""
        if self._used is None:
            rows = conn.execute(_LET_THROUGH.where(outbox.c.due_at > now - WINDOW))
            self._used = Counter(key for to, exam in rows for key in (mailbox_of(to), exam, ""))
        bounds = {
            mailbox_of(address): (PER_MAILBOX, "this address"),
            exam_id: (PER_EXAM, "this exam's visitors"),
            "": (IN_ALL, "visitors"),
        }
        for key, (most, whom) in bounds.items():
            if self._used[key] >= most:
                return f"No more than {most} messages a day go to {whom}."
        self._used.update(bounds.keys())
        return None
