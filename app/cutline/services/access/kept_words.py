"""Find a sealed reply by what it says, which only its caller can read."""

import re
from collections.abc import Iterable, Iterator
from hashlib import blake2s
from urllib.parse import unquote

from sqlalchemy import ColumnElement, Table, and_, or_

# An address or an identifier is one word. A line break that JSON has escaped is none.
_WORD = re.compile(r"\\[nrt]|(\w+(?:[.@-]\w+)*)")
_LABELS_PER_TEST = 50  # SQLite limits how deep a condition may be


def of(reply: bytes) -> str:
    return " ".join(_hashes(reply.decode(errors="replace")))


def saying(table: Table, labels: Iterable[str]) -> Iterator[ColumnElement[bool]]:
    """Tests that together find each reply with all the words of any label."""
    # A reply that was kept without its words may say anything.
    yield table.c.words.is_(None) & table.c.reply.is_not(None)
    tests = [and_(*map(table.c.words.contains, own)) for own in map(_hashes, labels) if own]
    for first in range(0, len(tests), _LABELS_PER_TEST):
        yield or_(*tests[first : first + _LABELS_PER_TEST])


def _hashes(text: str) -> list[str]:
    """Too short to give a secret away, and sorted so that they make no sentence."""
    words = set(_WORD.findall(unquote(text).casefold())) - {""}
    return sorted(blake2s(word.encode(), digest_size=4).hexdigest() for word in words)
