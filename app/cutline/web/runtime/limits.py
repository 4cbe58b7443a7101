"""Limits on the size and the rate of requests."""

import time
from collections import Counter

from fastapi import Request
from starlette.middleware.body_limit import MAX_BODY_SIZE_SCOPE_KEY, RequestBodyLimitMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cutline.errors import TooLarge, TooManyRequests
from cutline.web.rendering.problems import refusal

LARGEST_BODY = 2**20  # routes that take a file allow more
REQUESTS_A_MINUTE = 1200


class SizeLimit:
    """Starlette's limit, with its bare refusal replaced by one that states the limit."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = RequestBodyLimitMiddleware(app, LARGEST_BODY)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        limit = None

        async def hold_back_refusal(message: Message) -> None:
            nonlocal limit
            if message.get("status") == 413 and _PLAIN_TEXT in message["headers"]:
                limit = scope.get(MAX_BODY_SIZE_SCOPE_KEY, LARGEST_BODY)
            if limit is None:
                await send(message)

        await self.app(scope, receive, hold_back_refusal)
        if limit is not None:
            error = TooLarge(f"This is too large. The limit here is {limit // 2**20} MB.")
            await refusal(Request(scope), error)(scope, receive, send)


_PLAIN_TEXT = (b"content-type", b"text/plain; charset=utf-8")


class LinkLimit:
    """Counted for each examinee's link, not each address: a whole school may share one."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app
        self._counts = Counter[int]()
        self._reset_at = 0.0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = scope.get("path", "")
        by_link = path.startswith(("/take/", "/pupil/", "/panel/"))
        if by_link and self._count(path.split("/")[2]) > REQUESTS_A_MINUTE:
            error = TooManyRequests("This link has been opened too often. Wait a minute.")
            await refusal(Request(scope), error)(scope, receive, send)
        else:
            await self.app(scope, receive, send)

    def _count(self, token: str) -> int:
        if (now := time.monotonic()) >= self._reset_at:
            self._counts, self._reset_at = Counter(), now + 60
        self._counts[hash(token)] += 1
        return self._counts[hash(token)]
