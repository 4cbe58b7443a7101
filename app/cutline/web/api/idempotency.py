"""Honour the Idempotency-Key header on every POST."""

import asyncio
import hashlib
from contextlib import suppress

from fastapi import Request, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cutline.errors import InvalidInput, Unavailable
from cutline.services.work import idempotency
from cutline.services.work.idempotency import Call, Reply
from cutline.web.context import runtime_of

HEADER = "Idempotency-Key"
LONGEST_KEY = 255
JSON = "application/json"


class Repeated(Exception):
    def __init__(self, reply: Reply) -> None:
        self.reply = reply


async def reserve(request: Request, api_key: str) -> None:
    """Once the caller is known, and before the route runs: stop here if this is a retry."""
    if request.method != "POST" or not (key := request.headers.get(HEADER)):
        return
    if len(key) > LONGEST_KEY:
        raise InvalidInput(f"An {HEADER} has {LONGEST_KEY} characters at most.")
    context, call = runtime_of(request), Call(api_key, key)
    fingerprint = await _fingerprint(request)
    if reply := await context.db.write(idempotency.reserve, call, fingerprint, context.now()):
        raise Repeated(reply)
    request.state.idempotent_call = call


async def _fingerprint(request: Request) -> str:
    digest = hashlib.sha256(repr((request.url.path, request.url.query)).encode())
    # A form is compared by its fields, because each retry draws a new multipart boundary.
    if fields := (await request.form()).multi_items():
        for name, value in fields:
            digest.update(repr((name, value if isinstance(value, str) else None)).encode())
            if not isinstance(value, str):
                content = await asyncio.to_thread(hashlib.file_digest, value.file, "sha256")  # type: ignore[arg-type]
                digest.update(content.digest())
                await value.seek(0)
    else:
        with suppress(RuntimeError):  # an empty form has been read to its end already
            digest.update(await request.body())
    return digest.hexdigest()


class KeepReplies:
    """Store the reply to a reserved call before it is sent, and send it again to a retry."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") != "POST" or not scope["path"].startswith("/api/"):
            await self.app(scope, receive, send)
            return
        request, held = Request(scope), list[Message]()

        async def hold_if_reserved(message: Message) -> None:
            if hasattr(request.state, "idempotent_call"):
                held.append(message)
            else:
                await send(message)

        try:
            await self.app(scope, receive, hold_if_reserved)
        except Repeated as repeated:
            reply = repeated.reply
            again = Response(reply.body, reply.status, {"Idempotent-Replayed": "true"}, JSON)
            await again(scope, receive, send)
        finally:
            if call := getattr(request.state, "idempotent_call", None):
                with suppress(Unavailable):
                    await runtime_of(request).db.write(idempotency.settle, call, _success(held))
        for message in held:
            await send(message)


def _success(messages: list[Message]) -> Reply | None:
    """Only a success is kept: a refused call created nothing, and may be mended and sent again."""
    if not messages or (b"content-type", JSON.encode()) not in messages[0]["headers"]:
        return None
    return Reply(messages[0]["status"], b"".join(each["body"] for each in messages[1:]))
