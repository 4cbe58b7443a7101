"""Bytes to text, and lists of things for messages."""

import re
from collections.abc import Sequence
from itertools import islice

import chardetng_py
import webencodings

from cutline.errors import InvalidInput
from cutline.formats.limits import refuse_large_upload

_BEYOND_ASCII = re.compile(rb"(?m)^[^\n\x80-\xff]*+[\x80-\xff].*\n?")


def decode(data: bytes, filename: str, warnings: list[str] | None = None) -> str:
    """Read text as a browser would, with one kind of line end."""
    refuse_large_upload(data, filename)
    text: str
    # The detector is slow, and only the lines beyond ASCII tell it anything.
    sample = b"".join(line[0] for line in islice(_BEYOND_ASCII.finditer(data), 2000))
    # Thai is the one code page that the two libraries name differently.
    label = chardetng_py.detect(sample, allow_utf8=True).replace("cp874", "windows-874")
    text, encoding = webencodings.decode(data, label)
    if text.count("\0") > 1 + len(text) // 100 or "\ufffd\ufffd" in text or text.startswith("%PDF"):
        raise InvalidInput(f"{filename} cannot be read as text. Save it as UTF-8 text or as xlsx.")
    if warnings is not None and not encoding.name.startswith("utf"):
        warnings.append(
            f"{filename} does not say how its letters are encoded, and was read as "
            f"{encoding.name}. If accents look wrong, save it as UTF-8."
        )
    if warnings is not None and "\ufffd" in text:
        warnings.append(f"Some letters in {filename} are damaged, and show as \ufffd.")
    if not text.strip():
        raise InvalidInput(f"{filename} is empty.")
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "")


def listed(names: Sequence[str], most: int = 8) -> str:
    """The first few names, and how many more there are."""
    shown = ", ".join(name[:80] for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"
