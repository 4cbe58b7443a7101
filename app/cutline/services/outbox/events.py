"""What a webhook is told."""

from datetime import datetime
from typing import Literal, get_args

from pydantic import BaseModel, Field, JsonValue

from cutline.services.attempts.model import Result, Status

Event = Literal["attempt.finished", "attempt.incomplete", "attempt.rescored", "attempt.voided"]
EVENTS: tuple[Event, ...] = get_args(Event)


class AnnouncedAttempt(BaseModel):
    id: str
    exam_id: str
    examinee: str = Field(description="The person's identifier within `realm`.")
    examinee_id: str = Field(description="Cutline's own id for the person.")
    realm: str = Field(
        description="Who gave the identifier: empty for rosters and API callers. The same "
        "identifier from an open link or an LMS is another person."
    )
    verified: bool = Field(description="False where the person typed their own identifier.")
    status: Status
    answered: int
    result: Result | None = Field(description="The highest `revision` is the one that stands.")
    started_at: datetime | None
    closed_at: datetime | None
    close_reason: str | None
    metadata: dict[str, JsonValue] = Field(description="What the caller started the attempt with.")


class AttemptEvent(BaseModel):
    type: Event
    timestamp: datetime = Field(description="When it happened. Messages may arrive out of order.")
    data: AnnouncedAttempt


class PingEvent(BaseModel):
    type: Literal["webhook.ping"] = "webhook.ping"
    timestamp: datetime
    data: dict[str, JsonValue] = {}
