"""Numbers as people type them, and the ranges that an item accepts."""

import math
import re
import sys
import unicodedata
from decimal import Decimal
from typing import Literal

from cutline.errors import InvalidInput
from cutline.items.item import NumberRange

_SIGNS = str.maketrans({"−": "-", "–": "-", "٫": ".", "٬": " ", "’": " ", "'": " "})
_EXPONENT = r"(?:[eE][+-]?\d{1,3})?"
_POINT = re.compile(rf"[+-]?(?:\d+\.?\d*|\.\d+){_EXPONENT}")
_COMMA = re.compile(rf"[+-]?\d*,\d+{_EXPONENT}")
_GROUPED = re.compile(r"([+-]?[1-9]\d{0,2}([ ,.])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d+))?")
_LONGEST = 400

MARGIN = re.compile(r"(.+?)(?:±|\+/?-)([^%]+)(%?)")
_SPAN = re.compile(r"(.+?)(?:\.\.|\bto\b)(.+)")
BOUNDS = re.compile(r"(?:([^<≤]+)(<=?|≤))?\s*x\s*(?:(<=?|≤)([^<≤]+))?")

# Stands for an open end: stored items hold no infinity.
UNBOUNDED = sys.float_info.max


def readings(text: str) -> list[Decimal]:
    """What a typed number may mean. `1,234` has two readings, the decimal comma's first."""
    text = text.strip().translate(_SIGNS)
    # Superscripts would fold into digits, and turn 10² into 102.
    if len(text) > _LONGEST or any(unicodedata.category(letter) == "No" for letter in text):
        return []
    text = re.sub(r"^([+-]) ", r"\1", unicodedata.normalize("NFKC", text))
    found = []
    if _POINT.fullmatch(text):
        found.append(Decimal(text))
    else:
        if _COMMA.fullmatch(text):
            found.append(Decimal(text.replace(",", ".")))
        if grouped := _GROUPED.fullmatch(text):
            whole, separator, fraction = grouped.groups()
            found.append(Decimal(f"{whole.replace(separator, '')}.{fraction or 0}"))
    return [value for value in found if math.isfinite(value)]


def read_number(text: str, comma: Literal["decimal", "unknown"] = "decimal") -> Decimal:
    """The one meaning of a number in a file."""
    found = readings(text)
    if not found:
        raise InvalidInput(f"“{text.strip()[:40]}” is not a number")
    if len(found) > 1 and comma == "unknown":
        either, other = map(written, found)
        raise InvalidInput(f"“{text.strip()}” may mean {either} or {other}: write one of those")
    return found[0]


def written(value: Decimal) -> str:
    value = value.normalize() + 0
    return f"{value:f}" if -12 < value.adjusted() < 21 else f"{value.normalize():e}"


def around(value: Decimal, margin: Decimal = Decimal(0), *, percent: bool = False) -> NumberRange:
    margin = abs(margin)
    reach = abs(value) * margin / 100 if percent else margin
    label = written(value)
    if margin:
        label += f" ± {written(margin)}{'%' if percent else ''}"
    low, high = max(float(value - reach), -UNBOUNDED), min(float(value + reach), UNBOUNDED)
    return NumberRange(low=low, high=high, label=label)


def between(
    low: Decimal | None, high: Decimal | None, *, open_low: bool = False, open_high: bool = False
) -> NumberRange:
    """The range from `low` to `high`; None is no bound, and an open end is itself left out."""
    if low is not None and high is not None and not (open_low or open_high):
        low, high = sorted((low, high))
        if low == high:
            return around(low)
        label = f"{written(low)} to {written(high)}"
        return NumberRange(low=float(low), high=float(high), label=label)
    least, most, label = -UNBOUNDED, UNBOUNDED, "x"
    if low is not None:
        least = math.nextafter(float(low), UNBOUNDED) if open_low else float(low)
        label = f"{written(low)} {'<' if open_low else '≤'} x"
    if high is not None:
        most = math.nextafter(float(high), -UNBOUNDED) if open_high else float(high)
        label += f" {'<' if open_high else '≤'} {written(high)}"
    if least > most or label == "x":
        raise InvalidInput(f"the range “{label}” holds no number, or every number")
    return NumberRange(low=least, high=most, label=label)


def read_range(text: str, comma: Literal["decimal", "unknown"] = "decimal") -> NumberRange:
    """Read `5`, `5 ± 0.1`, `5 ± 2%`, `1 to 5`, `1..5` or `1 < x ≤ 5`: any range's own label."""
    text = text.strip()[: 3 * _LONGEST]
    if found := MARGIN.fullmatch(text):
        value, margin = read_number(found[1], comma), read_number(found[2], comma)
        return around(value, margin, percent=bool(found[3]))
    if found := _SPAN.fullmatch(text):
        return between(read_number(found[1], comma), read_number(found[2], comma))
    if found := BOUNDS.fullmatch(text):
        low, high = (read_number(end, comma) if end else None for end in found.group(1, 4))
        return between(low, high, open_low=found[2] == "<", open_high=found[3] == "<")
    return around(read_number(text, comma))
