"""A form acts once, and is followed by a redirect.

Two requests are copies of one form if they come from the same drawing of a page and have the same
address and fields. So a form that was mended, or changed after Back, is a new one.
"""

import asyncio
import json
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta

from fastapi import Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from starlette.datastructures import URL, Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cutline.errors import Conflict, Unavailable
from cutline.services.access import logins, sent_forms
from cutline.services.access.sealing import Seal
from cutline.services.access.tokens import new_token
from cutline.web.console.cookies import LOGIN_COOKIE, set_remark
from cutline.web.console.sending.tokens import FIELD, FormToken
from cutline.web.context import runtime_of
from cutline.web.fingerprints import fingerprint

# A page that answers a form may hold a secret. It outlasts a double click or a reload, and no more.
PAGE_KEPT_FOR = timedelta(minutes=1)
PAGE_PARAMETER = "sent"
POLL_SECONDS = 0.05
PATIENCE_SECONDS = 30

REPEATED = "That form had been sent already, so it counted only once."
PAGE_GONE = "That page was shown only once."


class Answered(Exception):
    """Ends a request with a reply that is no refusal."""

    def __init__(self, response: Response) -> None:
        self.response = response


@dataclass
class Sending:
    """The first copy of a form, while its route runs."""

    seal: Seal
    may_have_changed: bool = False


async def claim(request: Request, token: FormToken) -> Sending:
    """Before the route runs: stop here if this is a copy."""
    context, seal = runtime_of(request), await _seal(request, token)
    await context.db.write(sent_forms.tidy, context.now())
    while not await context.db.write(sent_forms.claim, seal, context.now() + logins.LIFETIME):
        await _follow_first(request, seal)
    request.state.sending = sending = Sending(seal)
    return sending


async def follow_if_copy(request: Request) -> None:
    """For a form whose login has ended, which its first copy may have done."""
    if request.headers.get("content-type") == "application/x-www-form-urlencoded":
        await _follow_first(request, await _seal(request, await FormToken.sent(request)))


async def _seal(request: Request, token: FormToken) -> Seal:
    return Seal(f"{token.csrf}.{token.page}", await fingerprint(request, but_for=FIELD))


async def _follow_first(request: Request, seal: Seal) -> None:
    """Land where the first copy did. Return only if there is none, or it changed nothing."""
    context = runtime_of(request)
    for _ in range(round(PATIENCE_SECONDS / POLL_SECONDS)):
        first = await context.db.read(sent_forms.find, seal, context.now())
        if first is None:
            return
        if first.reply is not None:
            if not (headers := json.loads(first.reply or "[]")):
                break
            response = Response(status_code=303)
            response.raw_headers = [(name.encode(), value.encode()) for name, value in headers]
            set_remark(request, response, REPEATED)
            raise Answered(response)
        await asyncio.sleep(POLL_SECONDS)
    raise Conflict(
        "This form was sent already, and may have taken effect. Go back and look before you send "
        "it again.",
        code="outcome_unknown",
    )


class OneUse:
    """Store where a form led before the browser hears of it, and serve the pages kept for that."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not scope.get("path", "").startswith("/console"):
            await self.app(scope, receive, send)
            return
        request = Request(scope)
        if request.method == "POST":
            await self._post(request, receive, send)
        elif page_id := request.query_params.get(PAGE_PARAMETER):
            await (await _kept_page(request, page_id))(scope, receive, send)
        else:
            await self.app(scope, receive, send)

    async def _post(self, request: Request, receive: Receive, send: Send) -> None:
        held = list[Message]()

        async def hold(message: Message) -> None:
            held.append(message)

        try:
            await self.app(request.scope, receive, hold)
        except Answered as answered:
            await answered.response(request.scope, receive, hold)
        finally:
            if sending := getattr(request.state, "sending", None):
                with suppress(Unavailable):  # the reply still tells what happened
                    if redirect := await _settle(request, sending, held):
                        held.clear()
                        await redirect(request.scope, receive, hold)
        for message in held:
            await send(message)


async def _settle(request: Request, sending: Sending, reply: list[Message]) -> Response | None:
    """Record how the first copy ended. If with a page, return the redirect to send instead."""
    db, redirect = runtime_of(request).db, None
    status, headers = (reply[0]["status"], reply[0]["headers"]) if reply else (500, [])
    if status == 200 and Headers(raw=headers).get("content-type", "").startswith("text/html"):
        redirect = await _keep_page(request, b"".join(each["body"] for each in reply[1:]))
        redirect.raw_headers += [pair for pair in headers if pair[0] == b"set-cookie"]
        headers = redirect.raw_headers
    if status == 303 or (redirect and sending.may_have_changed):
        landing = [(name.decode(), value.decode()) for name, value in headers]
        await db.write(sent_forms.settle, sending.seal, json.dumps(landing).encode())
    elif status >= 500 and sending.may_have_changed:
        await db.write(sent_forms.settle, sending.seal, b"[]")
    else:
        await db.write(sent_forms.release, sending.seal)
    return redirect


async def _keep_page(request: Request, html: bytes) -> Response:
    context, page_id = runtime_of(request), new_token()
    seal = Seal(request.cookies.get(LOGIN_COOKIE, ""), page_id)
    await context.db.write(sent_forms.keep, seal, html, context.now() + PAGE_KEPT_FOR)
    address = URL(own_address(request)).include_query_params(**{PAGE_PARAMETER: page_id})
    return RedirectResponse(address, 303)


async def _kept_page(request: Request, page_id: str) -> Response:
    context, login = runtime_of(request), request.cookies.get(LOGIN_COOKIE, "")
    with suppress(Unavailable):
        kept = await context.db.read(sent_forms.find, Seal(login, page_id), context.now())
        signed_in = await context.db.read(logins.find, login, context.now())
        if kept and kept.reply and signed_in:
            return HTMLResponse(kept.reply)
    response = RedirectResponse(own_address(request), 303)
    set_remark(request, response, PAGE_GONE)
    return response


def own_address(request: Request) -> str:
    """The path and query that were asked for, less the name of a kept page."""
    url = request.url.remove_query_params(PAGE_PARAMETER)
    return f"{url.path}?{url.query}" if url.query else url.path
