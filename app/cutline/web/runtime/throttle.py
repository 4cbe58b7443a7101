"""Limits on guessing. Only failures count, so a school behind one address is not locked out.

Each worker counts for itself: with several, a guesser gets that many times the limit.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from fastapi import Request
from limits import parse
from limits.storage import MemoryStorage
from limits.strategies import MovingWindowRateLimiter

from cutline.errors import TooManyRequests


class Throttle:
    def __init__(self) -> None:
        self._limiter = MovingWindowRateLimiter(MemoryStorage())

    def count(self, limit: str, *who: str) -> None:
        """Count every request, where there is no right or wrong one."""
        if not self._limiter.hit(parse(limit), *who):
            raise TooManyRequests("There have been too many requests. Wait a minute.")

    @contextmanager
    def until_right(self, limit: str, *who: str) -> Iterator[None]:
        """Count a try before it is checked, so many at once gain nothing. Success resets it."""
        if not self._limiter.hit(parse(limit), *who):
            raise _too_many()
        yield
        self._limiter.clear(parse(limit), *who)

    @contextmanager
    def on_failure(self, limit: str, *who: str) -> Iterator[None]:
        """Count the tries that raise. For an address, which many people may share."""
        if not self._limiter.test(parse(limit), *who):
            raise _too_many()
        try:
            yield
        except Exception:
            self._limiter.hit(parse(limit), *who)
            raise


def address_of(request: Request) -> str:
    return request.client.host if request.client else ""


def _too_many() -> TooManyRequests:
    return TooManyRequests("There have been too many wrong tries. Wait a few minutes.")
