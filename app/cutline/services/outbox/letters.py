"""What a message of mail is to say. The web layer has the templates, and puts it into words."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from datetime import datetime

from cutline.outbound.guard import CallFailed
from cutline.services.exams.delivery import Language
from cutline.services.organisation.looks import Look


@dataclass(frozen=True)
class Letter:
    template: str
    address: str
    name: str | None  # none where the address is not known to be theirs
    values: Mapping[str, object]  # links are paths, and may be secret
    language: Language = "en"


@dataclass(frozen=True)
class Envelope:
    id: str
    at: datetime
    look: Look
    letter: Letter


Post = Callable[[Envelope], Awaitable[None]]


async def no_post(_: Envelope) -> None:
    raise CallFailed("No mail server is set. Settings, Mail says how to set one.")
