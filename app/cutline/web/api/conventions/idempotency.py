"""Make every POST safe to send again: with an Idempotency-Key, or after a 503."""

import asyncio
from contextlib import suppress

from fastapi import Request, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cutline.errors import Conflict, CutlineError, InvalidInput, Unavailable
from cutline.services.work.idempotency import ERASED, Call, Reply
from cutline.web import calls
from cutline.web.calls import Handling, Repeated
from cutline.web.context import runtime_of
from cutline.web.fingerprints import fingerprint
from cutline.web.rendering.problems import refusal

HEADER = "Idempotency-Key"
LONGEST_KEY = 255
JSON = "application/json"
SETTLING_TRIES = 60
REPLY_ERASED = (
    "This request was carried out already, and is not carried out again. Its reply is no longer "
    "kept, because someone whom it may have named has been erased."
)


async def recognise(request: Request, api_key: str, *, harmless_twice: bool) -> None:
    """Once the caller is known, and before the route runs: stop here if this is a retry."""
    handling = calls.current.get()
    if request.method != "POST" or handling is None:
        return
    key = request.headers.get(HEADER) or None
    if key and len(key) > LONGEST_KEY:
        raise InvalidInput(f"An {HEADER} has {LONGEST_KEY} characters at most.")
    if key or not harmless_twice:
        await handling.begin(Call(api_key, key, await fingerprint(request)))
    else:
        await handling.write.commit()  # nothing will be kept, so each write can stand alone


class KeepReplies:
    """Hold back a POST's reply until it is stored, and send it again to a retry."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") != "POST" or not scope["path"].startswith("/api/"):
            await self.app(scope, receive, send)
            return
        request = Request(scope)
        context = runtime_of(request)
        async with context.db.one_write() as write:
            handling = Handling(context, write)
            token = calls.current.set(handling)
            try:
                held = await self._carry_out(request, receive, handling)
            finally:
                calls.current.reset(token)

        # After a 503 the caller does not know the outcome, so the call stays for their retry.
        settled = held[0]["status"] == 503 or await _settled(handling, held)
        for message in held:
            await send(message)
        for _ in range(0 if settled else SETTLING_TRIES):
            await asyncio.sleep(calls.BEAT_SECONDS)
            if await _settled(handling, held):
                break

    async def _carry_out(
        self, request: Request, receive: Receive, handling: Handling
    ) -> list[Message]:
        held = list[Message]()

        async def hold(message: Message) -> None:
            held.append(message)

        try:
            await self.app(request.scope, receive, hold)
            if held[0]["status"] < 400:
                await handling.succeed(_success(held))
            else:
                await handling.refuse()
            return held
        except Repeated as repeated:
            instead = _replayed(request, repeated.reply)
        except CutlineError as error:
            instead = refusal(request, error)
        held.clear()
        await instead(request.scope, receive, hold)
        return held


def _replayed(request: Request, reply: Reply) -> Response:
    if reply == ERASED:
        return refusal(request, Conflict(REPLY_ERASED, code="reply_erased"))
    return Response(reply.body, reply.status, {"Idempotent-Replayed": "true"}, JSON)


async def _settled(handling: Handling, held: list[Message]) -> bool:
    with suppress(Unavailable):
        await handling.answered(_success(held))
        return True
    return False


def _success(messages: list[Message]) -> Reply | None:
    """Only a success is kept: a refused call created nothing, and may be mended and sent again."""
    start, *body = messages
    if start["status"] != 204 and (b"content-type", JSON.encode()) not in start["headers"]:
        return None
    return Reply(start["status"], b"".join(each["body"] for each in body))
