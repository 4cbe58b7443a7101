"""What every route works with."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Annotated

from fastapi import Depends, Request

from cutline.db.database import Database
from cutline.outbound.client import Client
from cutline.outbound.lms import Lms
from cutline.settings import Settings
from cutline.web.post import PostOffice
from cutline.web.runtime.look import KeptLook
from cutline.web.runtime.throttle import Throttle


@dataclass(frozen=True)
class Runtime:
    settings: Settings
    db: Database
    now: Callable[[], datetime]
    throttle: Throttle = field(default_factory=Throttle)
    kept_look: KeptLook = field(default_factory=KeptLook)

    @cached_property
    def lms(self) -> Lms:
        return Lms(self.outbound)

    @cached_property
    def post(self) -> PostOffice:
        return PostOffice(self.settings, self.now)

    @cached_property
    def outbound(self) -> Client:
        return Client(self.settings.trusted_networks)


def runtime_of(request: Request) -> Runtime:
    runtime: Runtime = request.app.state.runtime
    return runtime


async def _runtime(request: Request) -> Runtime:  # async, or FastAPI would call it in a thread
    return runtime_of(request)


Context = Annotated[Runtime, Depends(_runtime)]


def site_url(request: Request) -> str:
    """The address that people reach Cutline at, without a final slash."""
    return (runtime_of(request).settings.public_url or str(request.base_url)).rstrip("/")


def attempt_url(request: Request, token: str) -> str:
    return f"{site_url(request)}/take/{token}"


def pupil_url(request: Request, token: str) -> str:
    return f"{site_url(request)}/pupil/{token}"
