"""Who is calling, and whether their key allows the call."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from cutline.errors import Forbidden, Unauthenticated
from cutline.services.access import keys
from cutline.services.access.audit import Stamp
from cutline.services.access.keys import Key, Scope
from cutline.web.api import idempotency
from cutline.web.context import runtime_of

_bearer = HTTPBearer(auto_error=False, description="A key from `cutline key create NAME`.")


@dataclass(frozen=True)
class Caller:
    key: Key
    stamp: Stamp


def holding(*scopes: Scope) -> Callable[..., Awaitable[Caller]]:
    """A dependency that lets in a key with any of `scopes`."""

    async def caller(
        request: Request, bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)]
    ) -> Caller:
        if bearer is None:
            raise Unauthenticated("Send an API key, as `Authorization: Bearer KEY`.")
        context = runtime_of(request)
        key = await context.db.read(keys.authenticate, bearer.credentials)
        if not any(scope in key.scopes for scope in scopes):
            raise Forbidden(f"This call needs a key with the scope {' or '.join(scopes)}.")
        await idempotency.reserve(request, bearer.credentials)
        return Caller(key, Stamp(f"API key {key.name}", context.now()))

    return caller


Deliverer = Annotated[Caller, Depends(holding("deliver"))]
Reader = Annotated[Caller, Depends(holding("results"))]
Manager = Annotated[Caller, Depends(holding("manage"))]
DelivererOrReader = Annotated[Caller, Depends(holding("deliver", "results"))]
AnyCaller = Annotated[Caller, Depends(holding("deliver", "results", "manage"))]
