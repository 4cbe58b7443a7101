"""Who is calling, and whether their key allows the call."""

import json
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request
from fastapi.security import HTTPBearer

from cutline.db.columns import check_unbroken
from cutline.errors import Forbidden, Unauthenticated
from cutline.services.access import keys
from cutline.services.access.audit import Stamp
from cutline.services.access.keys import Key, Scope
from cutline.web.api.conventions import idempotency
from cutline.web.context import runtime_of


@dataclass(frozen=True)
class Caller:
    key: Key
    stamp: Stamp


class Holding(HTTPBearer):
    """A dependency that lets in a key with any of `scopes`."""

    def __init__(self, *scopes: Scope) -> None:
        description = "A key from `cutline key create NAME`."
        super().__init__(scheme_name="key", description=description, auto_error=False)
        self.scopes = scopes

    async def __call__(self, request: Request) -> Caller:  # type: ignore[override]
        bearer = await super().__call__(request)
        if bearer is None:
            raise Unauthenticated("Send an API key, as `Authorization: Bearer KEY`.")
        context = runtime_of(request)
        key = await context.db.shared_read_autocommit(keys.authenticate, bearer.credentials)
        if not any(scope in key.scopes for scope in self.scopes):
            raise Forbidden(f"This call needs a key with the scope {' or '.join(self.scopes)}.")
        await _refuse_broken_text(request)
        # Starting an attempt again resumes it, and a whole cohort does that at once.
        harmless_twice = "manage" not in self.scopes
        await idempotency.recognise(request, bearer.credentials, harmless_twice=harmless_twice)
        return Caller(key, Stamp(key.actor, context.now()))


async def _refuse_broken_text(request: Request) -> None:
    """JSON can spell half of a character, which nothing could store or show."""
    if "json" in request.headers.get("content-type", "").lower():
        with suppress(ValueError, RecursionError, RuntimeError):  # a route that takes no JSON
            if not (body := await request.body()).isascii() or b"\\" in body:
                check_unbroken(json.dumps(await request.json(), ensure_ascii=False))


Deliverer = Annotated[Caller, Depends(Holding("deliver"))]
Reader = Annotated[Caller, Depends(Holding("results"))]
Manager = Annotated[Caller, Depends(Holding("manage"))]
DelivererOrReader = Annotated[Caller, Depends(Holding("deliver", "results"))]
AnyCaller = Annotated[Caller, Depends(Holding("deliver", "results", "manage"))]
