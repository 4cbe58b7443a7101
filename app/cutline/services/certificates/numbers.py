"""A certificate's number. It is random, so it leads to nothing but the public page."""

import re
import secrets
import unicodedata

# No vowels to spell words, and no digit that looks like a letter. Sixteen of them are 74 bits.
LETTERS = "BCDFGHJKLMNPQRSTVWXZ34679"
LENGTH = 16


def new_number() -> str:
    return _grouped("".join(secrets.choice(LETTERS) for _ in range(LENGTH)))


def as_stored(typed: str) -> str:
    """Whatever its case, spaces, dashes and kind of digits, or with its address before it."""
    last = unicodedata.normalize("NFKC", typed).strip().rstrip("/").rpartition("/")[2]
    plain = re.sub(r"\d", lambda digit: str(int(digit[0])), last.upper())
    return _grouped(re.sub("[^A-Z0-9]", "", plain))


def _grouped(letters: str) -> str:
    return "-".join(re.findall(".{1,4}", letters))
