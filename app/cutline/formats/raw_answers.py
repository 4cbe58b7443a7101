"""Mark a file's raw answers with the items' keys."""

import re
from collections import Counter
from dataclasses import dataclass

from cutline.errors import InvalidInput
from cutline.formats.option_keys import Meanings, Style, meanings, settle
from cutline.items.item import OPTION_IDS, Item
from cutline.items.marking import comparable, mark

_ANY_OPTION = dict.fromkeys(OPTION_IDS, "")


@dataclass(frozen=True)
class Marked:
    """What each distinct answer to one item means."""

    scores: dict[str, bool]  # without the answers that cannot be read
    options: tuple[str, ...] = ()
    choices: dict[str, int] | None = None


def option_meanings(item: Item, answers: set[str]) -> dict[str, Meanings]:
    options = {option.id: option.text for option in item.options}
    return {answer: meanings(answer, options) for answer in answers} if options else {}


def mark_choices(item: Item, found: dict[str, Meanings], habit: Counter[Style]) -> Marked:
    ids = tuple(option.id for option in item.options)
    by_text = habit["text"] > habit["number"]
    chosen = {
        answer: sorted(settle(answer, meaning, habit))
        for answer, meaning in found.items()
        if meaning and not (by_text and meaning.keys() == {"number"})
    }
    scores = {answer: mark(item, picked) for answer, picked in chosen.items()}
    if item.type != "choice":
        return Marked(scores)
    choices = {
        answer: ids.index(picked[0]) for answer, picked in chosen.items() if len(picked) == 1
    }
    return Marked(scores, ids, choices)


def mark_typed(item: Item, answers: set[str]) -> Marked:
    scores = {}
    for answer in answers:
        try:
            scores[answer] = mark(item, answer)
        except InvalidInput:
            continue
    return Marked(scores)


def mark_by_key(item: Item, answers: set[str]) -> Marked:
    """For an item known only by its key, in which B and 2 are the same option."""
    keys = {_code(key) for key in item.key}
    codes = {answer: _code(answer) for answer in sorted(answers)}
    scores = {answer: code in keys for answer, code in codes.items()}
    if not all(key in OPTION_IDS for key in keys):
        return Marked(scores)
    ids = sorted({*keys, *codes.values()} & set(OPTION_IDS))
    numbered = item.key[0][0].isdigit()
    labels = tuple(str(OPTION_IDS.index(id) + 1) if numbered else id for id in ids)
    return Marked(
        scores, labels, {answer: ids.index(id) for answer, id in codes.items() if id in ids}
    )


def _code(answer: str) -> str:
    ids = next(iter(meanings(answer, _ANY_OPTION).values()), None)
    return ",".join(sorted(ids)) if ids else re.sub(r"^(-?\d+)\.0+$", r"\1", comparable(answer))
