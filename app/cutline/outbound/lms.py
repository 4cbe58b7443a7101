"""Calls to an LMS that every LTI service needs: its keys, and an access token."""

import asyncio
import secrets
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Annotated, Any, TypeVar

import httpx
from cachetools import TTLCache
from joserfc import jwt
from joserfc.errors import JoseError
from joserfc.jwk import RSAKey
from pydantic import BaseModel, StringConstraints, TypeAdapter, ValidationError

from cutline.outbound.client import Client, Refused, describe
from cutline.outbound.guard import CallFailed

T = TypeVar("T")

KEY_SET_SECONDS = 3600
REFETCHES_A_MINUTE = 10
MESSAGE_SECONDS = 300
# Tokens are dated a little early, or an LMS whose clock is behind would refuse them.
BACKDATE_SECONDS = 10
RENEW_EARLY = timedelta(minutes=1)

BearerToken = Annotated[str, StringConstraints(pattern=r"^[\x21-\x7e]+$")]


@dataclass(frozen=True)
class Credentials:
    token_url: str
    audience: str
    client_id: str
    key: RSAKey


class _KeySet(BaseModel):
    keys: list[dict[str, Any]]


class _Grant(BaseModel):
    access_token: BearerToken
    expires_in: int = 3600


def sign(claims: Mapping[str, Any], key: RSAKey, now: datetime) -> str:
    issued = int(now.timestamp()) - BACKDATE_SECONDS
    dated = {**claims, "iat": issued, "exp": issued + MESSAGE_SECONDS}
    return jwt.encode({"alg": "RS256", "kid": key.kid}, dated, key)


def read_reply(reply: httpx.Response, shape: type[T], what: str) -> T:
    """`what` names the thing asked for, such as "its keys"."""
    asked = f"Asked for {what} at {reply.request.url.copy_with(query=None)}, the LMS answered"
    if not reply.is_success:
        raise Refused(f"{asked} {describe(reply)}.", reply)
    try:
        return TypeAdapter(shape).validate_json(reply.content)
    except ValidationError as error:
        place = ".".join(map(str, error.errors()[0]["loc"]))
        fault = f"without a usable '{place}'" if place else "with something else"
        raise CallFailed(f"{asked} {fault}.") from error


class Lms:
    """Remembers keys and tokens, and asks for each once however many callers want it."""

    def __init__(self, client: Client) -> None:
        self.client = client
        self._keys: TTLCache[str, list[RSAKey]] = TTLCache(1000, KEY_SET_SECONDS)
        self._refetches: TTLCache[str, int] = TTLCache(1000, 60)
        self._tokens: dict[tuple[str, ...], tuple[str, datetime]] = {}
        self._turns: defaultdict[object, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def keys(self, url: str, stale: list[RSAKey] | None = None) -> list[RSAKey]:
        """Keys that failed, passed as `stale`, are fetched anew: not often, as anyone can ask."""
        if (known := self._keys.get(url)) is not None and known is not stale:
            return known
        try:
            async with asyncio.timeout(2 * self.client.seconds), self._turns[url]:
                return await self._fetched_keys(url, stale)
        except TimeoutError as error:
            raise CallFailed(f"The LMS did not give its keys at {url} in time.") from error

    async def send(
        self, request: httpx.Request, credentials: Credentials, scope: str, now: datetime
    ) -> httpx.Response:
        """Send with an access token for `scope`."""
        name = (credentials.token_url, credentials.client_id, scope)
        async with self._turns[name]:
            if name not in self._tokens or self._tokens[name][1] <= now:
                self._tokens[name] = await self._new_token(credentials, scope, now)
            request.headers["Authorization"] = f"Bearer {self._tokens[name][0]}"
        reply = await self.client.send(request)
        if reply.status_code in (httpx.codes.UNAUTHORIZED, httpx.codes.FORBIDDEN):
            self._tokens.pop(name, None)
        return reply

    async def _fetched_keys(self, url: str, stale: list[RSAKey] | None) -> list[RSAKey]:
        if (known := self._keys.get(url)) is not None:
            refetches = self._refetches.get(url, 0)
            if known is not stale or refetches >= REFETCHES_A_MINUTE:
                return known
            self._refetches[url] = refetches + 1
        request = httpx.Request("GET", url, headers={"Accept": "application/json"})
        keys = []
        for entry in read_reply(await self.client.send(request), _KeySet, "its keys").keys:
            with suppress(JoseError, ValueError, TypeError):  # a set may hold other kinds of key
                keys.append(RSAKey.import_key(entry))
        self._keys[url] = keys
        return keys

    async def _new_token(
        self, credentials: Credentials, scope: str, now: datetime
    ) -> tuple[str, datetime]:
        claims = {
            "iss": credentials.client_id,
            "sub": credentials.client_id,
            "aud": credentials.audience,
            "jti": secrets.token_hex(16),
        }
        form = {
            "grant_type": "client_credentials",
            "client_assertion_type": "urn:ietf:params:oauth:client-assertion-type:jwt-bearer",
            "client_assertion": sign(claims, credentials.key, now),
            "scope": scope,
        }
        reply = await self.client.send(httpx.Request("POST", credentials.token_url, data=form))
        if reply.status_code in (httpx.codes.BAD_REQUEST, httpx.codes.UNAUTHORIZED):
            raise CallFailed(
                f"The LMS gave no access token: {describe(reply)}. Check that the tool is turned "
                "on there and may send grades, that the LMS can fetch Cutline's key set "
                "(/lti/jwks), and the token audience."
            )
        grant = read_reply(reply, _Grant, "an access token")
        lifetime = timedelta(seconds=min(max(grant.expires_in, 0), 3600))
        return grant.access_token, now + lifetime - RENEW_EARLY
