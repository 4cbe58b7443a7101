"""The one reader of many attempts' answered steps.

A *page* is what a step showed, and its answers and marks, without its number, its times or the
order of its options. Many people have the same page, so each different one is parsed only once.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from functools import lru_cache
from operator import attrgetter
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

from pydantic_core import from_json
from sqlalchemy import Connection, Text, bindparam, cast, func, select

from cutline.db.database import Reads
from cutline.db.statements import Row
from cutline.db.tables.attempts import attempts, steps
from cutline.services.attempts import store
from cutline.services.attempts.model import Step


class _Attempt(Protocol):
    @property
    def id(self) -> str: ...


A = TypeVar("A", bound=_Attempt)
T = TypeVar("T")

ATTEMPTS_PER_READ, ANSWERS_PER_READ = 500, 10_000
REMEMBERED_CHARACTERS = 8_000_000  # some 60,000 pages of one question

_ANSWER_COUNT = attrgetter("answered")
_NO_TIME = datetime.min.replace(tzinfo=UTC)
_BETWEEN_PAGES, _BETWEEN_PARTS = "\x1e", "\x1f"  # JSON can hold neither
_OPTION_ORDER = re.compile(r',"order":\[[^]]*\]')
_ANSWERED = steps.c.attempt_id.in_(bindparam("ids")), steps.c.answered_at.is_not(None)
_NUMBERED_PAGE = cast(steps.c.number, Text) + _BETWEEN_PAGES + cast(steps.c.shown, Text)
for _part in steps.c["answers", "marks", "remarks"]:
    _NUMBERED_PAGE += _BETWEEN_PARTS
    _NUMBERED_PAGE += func.coalesce(cast(_part, Text), "null")
# One text for each attempt is several times quicker than a row for each step.
_TEXTS = (
    select(steps.c.attempt_id, func.aggregate_strings(_NUMBERED_PAGE, _BETWEEN_PAGES))
    .where(*_ANSWERED)
    .group_by(steps.c.attempt_id)
    .order_by(steps.c.attempt_id)  # so that pages are met in the same order on any database
)
_TIMES = select(*steps.c["attempt_id", "number", "shown_at", "answered_at"]).where(*_ANSWERED)
_OVERDUE = (
    select(*steps.c["attempt_id", "number"])
    .join(attempts)
    .where(*_ANSWERED, steps.c.answered_at >= attempts.c.deadline)
)


class Answered(NamedTuple, Generic[T]):
    """One attempt's answered steps, in order."""

    numbers: Sequence[int]
    pages: list[T]


NOTHING = Answered[Any]((), [])


# The seconds from showing a step to its answer, by attempt and step number.
Waits = dict[tuple[str, int], float]


class Reader(Generic[T]):
    """Gives what `understand` makes of each page. That is shared, and must not be changed."""

    def __init__(self, understand: Callable[[Step], T]) -> None:
        self._known = _Known(understand)

    def each(
        self, db: Reads, rows: Sequence[A], answers: Callable[[A], int] = _ANSWER_COUNT
    ) -> Iterator[tuple[Sequence[A], dict[str, Answered[T]]]]:
        """These attempts a few at a time, parsed outside the transaction."""
        for few in short_runs(rows, answers):
            yield few, self.of(db.read(texts, [row.id for row in few]))

    def of(self, stored: Sequence[Row]) -> dict[str, Answered[T]]:
        """By attempt, from `texts`. One that has answered nothing is left out."""
        found, page = {}, self._known.__getitem__
        for attempt_id, text in stored:
            parts = text.split(_BETWEEN_PAGES)
            numbers, places = _in_order(*parts[::2])
            found[attempt_id] = Answered(numbers, list(map(page, map(parts.__getitem__, places))))
        return found


def texts(conn: Connection, attempt_ids: Sequence[str]) -> Sequence[Row]:
    return conn.execute(_TEXTS, {"ids": attempt_ids}).all()


def waits(conn: Connection, attempt_ids: Sequence[str]) -> Waits:
    rows = conn.execute(_TIMES, {"ids": attempt_ids}).all()
    return {
        (attempt, number): (end - start).total_seconds() for attempt, number, start, end in rows
    }


def overdue(conn: Connection, attempt_ids: Sequence[str]) -> set[tuple[str, int]]:
    """The attempt and number of each step that was answered at its deadline, or after it."""
    return {(attempt, number) for attempt, number in conn.execute(_OVERDUE, {"ids": attempt_ids})}


def short_runs(
    rows: Sequence[A], answers: Callable[[A], int] = _ANSWER_COUNT
) -> Iterator[Sequence[A]]:
    first = total = 0
    for place, count in enumerate(map(answers, rows), start=1):
        total += count
        if total >= ANSWERS_PER_READ or place in (first + ATTEMPTS_PER_READ, len(rows)):
            yield rows[first:place]
            first, total = place, 0


class _Known(dict[str, T]):
    def __init__(self, understand: Callable[[Step], T]) -> None:
        self._understand, self._characters = understand, 0

    def __missing__(self, text: str) -> T:
        if self._characters > REMEMBERED_CHARACTERS:
            self.clear()
            self._characters = 0
        self._characters += len(text)
        shown, *parts = text.split(_BETWEEN_PARTS)
        if (bare := _OPTION_ORDER.sub("", shown)) != shown:
            page = self[_BETWEEN_PARTS.join((bare, *parts))]
        else:
            answers, marks, later = map(from_json, parts)
            row = None, 0, shown, _NO_TIME, answers, marks, _NO_TIME, later
            page = self._understand(store.step_from_row(row))
        self[text] = page
        return page


@lru_cache(512)
def _in_order(*numbers: str) -> tuple[Sequence[int], Sequence[int]]:
    """Neither database promises an order. Gives the numbers, and their pages' places in a text."""
    found = sorted((int(number), 2 * place + 1) for place, number in enumerate(numbers))
    return tuple(number for number, _ in found), tuple(place for _, place in found)
