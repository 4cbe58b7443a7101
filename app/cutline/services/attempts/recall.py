"""What this process last stored for a running attempt, so that an answer need not read it all back.

An entry is used only while the attempt's row is as that write left it. So another worker's answer,
a correction or an undone transaction costs one more read, and nothing else.
"""

import threading
from typing import NamedTuple, TypeVar

from cachetools import LRUCache

from cutline.services.attempts.model import Attempt, Paper, Step
from cutline.services.exams.kinds.kind import Evidence

LIMIT_BYTES = 32 * 2**20
# Roughly, an entry's own size, and what each step adds. Marks are shared between attempts.
_ENTRY_BYTES, _MARKS_BYTES, _PAPER_STEP_BYTES = 1000, 8, 500


class Position(NamedTuple):
    """Of an attempt that goes forward only."""

    answered: Evidence
    pending: Step


T = TypeVar("T", Position, Paper)
_Entry = tuple[tuple[object, ...], Position | Paper]


def _size(entry: _Entry) -> int:
    _, kept = entry
    if isinstance(kept, Paper):
        return min(LIMIT_BYTES, _ENTRY_BYTES + _PAPER_STEP_BYTES * len(kept.steps))
    return _ENTRY_BYTES + _MARKS_BYTES * kept.pending.number


_entries = LRUCache[str, _Entry](LIMIT_BYTES, _size)
_lock = threading.Lock()


def remember(attempt: Attempt, kept: Position | Paper) -> None:
    with _lock:
        _entries[attempt.id] = _state(attempt), kept


def recall(attempt: Attempt, kind: type[T]) -> T | None:
    with _lock:
        state, kept = _entries.get(attempt.id, (None, None))
    return kept if isinstance(kept, kind) and state == _state(attempt) else None


def forget(attempt: Attempt) -> None:
    with _lock:
        _entries.pop(attempt.id, None)


def _state(attempt: Attempt) -> tuple[object, ...]:
    """Whatever changes an attempt's steps, answers or marks changes one of these."""
    return (
        attempt.status,
        attempt.answered,
        attempt.active_at,
        attempt.version.id,
        attempt.revision,
        attempt.marks_check,
        attempt.examinee.identifier,  # erasure replaces it
    )
