"""Shades of any colour that keep to the contrast that WCAG 2.2 AA asks for."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated

from pydantic import AfterValidator

Rgb = tuple[int, ...]

# No ground that a page puts text on is darker than this, whether it is fixed or the tint.
DARKEST_GROUND = 0.86
TEXT_CONTRAST = 4.5


def _as_hex(text: str) -> str:
    found = re.fullmatch(r"#?([0-9a-f]{3}|[0-9a-f]{6})", text.strip().lower())
    if not found:
        raise ValueError("Write the colour as a hex code, such as #0d5c63")
    return "#" + "".join(digit * (6 // len(found[1])) for digit in found[1])


Colour = Annotated[str, AfterValidator(_as_hex)]


@dataclass(frozen=True)
class Shades:
    given: str  # as chosen, and so only for decoration
    brand: str  # text on any light ground, and the ground of white text
    dark: str  # likewise, for emphasis and hovering
    tint: str  # a ground for any text


CUTLINE = Shades("#0d5c63", "#0d5c63", "#093f45", "#e8f3f2")


@lru_cache(16)
def shades_of(colour: str) -> Shades:
    """A colour that is dark enough is used as it is."""
    given = tuple(bytes.fromhex(colour[1:]))
    lightest_text = (DARKEST_GROUND + 0.05) / TEXT_CONTRAST - 0.05
    darker = (_mixed(given, 0, share / 100) for share in range(101))
    brand = next(each for each in darker if _luminance(each) <= lightest_text)
    lighter = (_mixed(given, 255, share / 100) for share in range(88, 101))
    tint = next(each for each in lighter if _luminance(each) >= DARKEST_GROUND)
    return Shades(
        *("#" + bytes(each).hex() for each in (given, brand, _mixed(brand, 0, 0.3), tint))
    )


def _mixed(colour: Rgb, grey: int, share: float) -> Rgb:
    return tuple(round(part + (grey - part) * share) for part in colour)


def _luminance(colour: Rgb) -> float:
    shares = (part / 255 for part in colour)
    red, green, blue = (s / 12.92 if s <= 0.04045 else ((s + 0.055) / 1.055) ** 2.4 for s in shares)
    return float(0.2126 * red + 0.7152 * green + 0.0722 * blue)
