"""What a webhook can be told of."""

from datetime import datetime
from typing import Literal, get_args

from pydantic import BaseModel, JsonValue

Event = Literal[
    "attempt.finished",
    "attempt.incomplete",
    "attempt.rescored",
    "attempt.voided",
    "attempt.released",
]
EVENTS: tuple[Event, ...] = get_args(Event)


class PingEvent(BaseModel):
    type: Literal["webhook.ping"] = "webhook.ping"
    timestamp: datetime
    data: dict[str, JsonValue] = {}
