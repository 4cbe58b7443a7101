"""Whether an answer is right."""

import re
import unicodedata

from cutline.errors import InvalidInput
from cutline.items.item import Answer, Item
from cutline.items.numbers import readings

# Phones curl quotes as people type, and pasted text brings invisible marks.
_LOOKALIKES = str.maketrans("‘’ʼ“”−‐‑", "'''\"\"---", "\u200b\u200e\u200f\u00ad\ufeff")
# Compatibility folding would make x² equal x2, so raised and lowered characters are spared it.
_ON_THE_LINE = re.compile("[^²³¹\u2070-\u209f]+")
_WILDCARD = re.compile(r"(?<!\\)\*")


def mark(item: Item, answer: Answer) -> bool:
    """Mark an answer that names options by their stable ids. No answer is wrong."""
    if answer is None:
        return False
    given = [answer] if isinstance(answer, str) else answer
    if item.type == "multiple":
        return set(given) == set(item.key)
    if len(given) != 1:
        return False
    if item.type == "number":
        return _number_is_right(item, given[0])
    if item.type == "text":
        return _text_is_right(item, given[0])
    return given[0] in item.key


def comparable(text: str, *, case_sensitive: bool = False) -> str:
    """Text without the differences that a teacher overlooks."""
    if not text.isascii():
        text = text.translate(_LOOKALIKES)
        text = _ON_THE_LINE.sub(lambda run: unicodedata.normalize("NFKC", run[0]), text)
    if not case_sensitive:
        # Turkish İ folds to an i with a second dot.
        text = unicodedata.normalize("NFC", text.casefold().replace("i\u0307", "i"))
    return " ".join(text.split())


def key_texts(item: Item) -> list[str]:
    """The right options' text, or the accepted answers."""
    if item.type == "number":
        return [accepted.label for accepted in item.ranges]
    if item.options:
        return [option.text for option in item.options if option.id in item.key]
    return list(item.key)


def guess_chance(item: Item) -> float:
    """The chance that a random guess is right."""
    if item.type == "choice":
        return len(item.key) / len(item.options)
    if item.type == "multiple":
        return 1 / ((1 << len(item.options)) - 1)
    return 0.0


def first_option_chance(item: Item) -> float:
    """The chance of being right by always picking the first option shown."""
    may_be_first = item.options if item.shuffle else item.options[:1]
    return sum(mark(item, option.id) for option in may_be_first) / max(len(may_be_first), 1)


def same_marking(old: Item, new: Item) -> bool:
    """Whether a calibration of `old` still holds: type, key and options are unchanged."""
    return _marking(old) == _marking(new)


def same_question(old: Item, new: Item) -> bool:
    """Whether the two ask the same thing, so that an answer to one is an answer to the other."""
    return all(
        getattr(old, part) == getattr(new, part) for part in ("type", "passage", "html", "options")
    )


def _marking(item: Item) -> tuple[object, ...]:
    ranges = {(accepted.low, accepted.high) for accepted in item.ranges}
    options = [(option.id, option.html) for option in item.options]
    return item.type, set(item.key), ranges, options, item.case_sensitive, item.wildcards


def _number_is_right(item: Item, typed: str) -> bool:
    if not typed.strip():
        return False
    values = readings(typed)
    if not values:
        raise InvalidInput(
            f"“{typed.strip()[:40]}” cannot be read as a number. "
            "Use digits alone, such as 12, -3 or 0.75, with no units.",
            code="unreadable_number",
        )
    # 1,234 is right under either reading. Asking which was meant only when it matters would
    # tell the examinee that one of the two is the key.
    return any(span.low <= float(value) <= span.high for value in values for span in item.ranges)


def _text_is_right(item: Item, typed: str) -> bool:
    typed, *keys = (
        comparable(text, case_sensitive=item.case_sensitive) for text in (typed, *item.key)
    )
    if item.wildcards and typed:
        return any(_fits(typed, key) for key in keys)
    return typed in keys


def _fits(typed: str, pattern: str) -> bool:
    """Match * in one pass: a regular expression could backtrack for ever on a long answer."""
    first, *rest = (part.replace("\\*", "*") for part in _WILDCARD.split(pattern))
    if not rest:
        return typed == first
    if not typed.startswith(first):
        return False
    position = len(first)
    for part in rest[:-1]:
        position = typed.find(part, position)
        if position < 0:
            return False
        position += len(part)
    return typed[position:].endswith(rest[-1])
