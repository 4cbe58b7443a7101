"""What the outbox asks of a kind of message. `worker.message_kinds` lists the kinds."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from sqlalchemy import Connection, FromClause

from cutline.db.database import Database
from cutline.db.statements import Row
from cutline.outbound.guard import CallFailed
from cutline.outbound.lms import Lms
from cutline.services.outbox.letters import Post

KindName = Literal["webhook", "grade", "mail"]  # stored with each message
Status = Literal["waiting", "held", "delivered", "failed", "declined", "superseded"]


class Declined(CallFailed):
    """The message has no place at its receiver. Nothing is broken, so it is not tried again."""


@dataclass(frozen=True)
class Carriers:
    """What a message may use on its way."""

    db: Database
    lms: Lms
    post: Post


@dataclass(frozen=True)
class Parcel:
    """A message that is ready to go. `send` runs outside any transaction, and raises to fail."""

    message: Row
    send: Callable[[Carriers], Awaitable[None]]


@dataclass(frozen=True, eq=False)
class Kind(ABC):
    name: KindName
    receivers: FromClause  # with the columns id, name and enabled
    receivers_page: str  # where staff find them, under Settings
    tidied_when: Status  # messages in this state are deleted after a month
    resend_warning: str | None  # what staff must agree to before they send one again

    @abstractmethod
    def subject(self, event: str) -> str:
        """What staff see a message called."""

    @abstractmethod
    def pack(
        self, conn: Connection, receiver_id: str, due: Sequence[Row], now: datetime
    ) -> list[Parcel]:
        """Those of the due messages that go now. At least one must be packed, ended or deleted."""

    @abstractmethod
    def resend(self, conn: Connection, message: Row, now: datetime) -> str:
        """Do what staff mean by sending it again, and return the id of the message that goes."""

    @abstractmethod
    def refused_for_good(self, conn: Connection, receiver_id: str, now: datetime) -> None:
        """The receiver has answered that trying a message again would not help."""

    @abstractmethod
    async def catch_up(self, db: Database, now: datetime) -> None:
        """Queue any messages that no transaction announces. It runs once a round."""
