"""The levels that a bank's labels name, their order where the names tell it, and their widths."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from cutline.errors import InvalidInput
from cutline.wording import listed

_BANDS = ("Pre-A1", "A1", "A2", "B1", "B2", "C1", "C2")
_CEFR = re.compile(r"(prea1|a0|[abc][12])(?:[.,]?([1-9]))?([+-]?)")
_NUMBERED = re.compile(r"(\D*?)(\d{1,4})(\D*)")
# What is counted upwards everywhere. A set, a band or a bare 1 is the best in some schools.
_COUNTED_UP = {
    "year", "grade", "level", "stage", "step", "book", "unit", "keystage", "ks", "hsk", "topik",
    "niveau", "nivel", "livello", "stufe", "klasse",
}  # fmt: skip
_LADDERS = [
    ladder.split()
    for ladder in (
        "absolutebeginner beginner falsebeginner elementary preintermediate intermediate "
        "upperintermediate preadvanced advanced proficiency",
        "starter elementary lowerintermediate intermediate upperintermediate advanced expert",
        "beginner basic intermediate advanced expert",
        "novice intermediate advanced superior distinguished",
        "belowbasic basic proficient advanced",
        "foundation intermediate higher",
        "low medium high",
    )
]
# The span of the whole of A1 to C2. More levels than this are taken to divide it more finely.
_MOST_BANDS = 6


@dataclass(frozen=True)
class Proposal:
    """The levels to publish with, lowest first. Unless `certain`, someone must confirm them."""

    levels: tuple[str, ...]
    questions: tuple[int, ...]
    certain: bool


def label_key(label: str) -> str:
    """The same for spellings of one level, such as `Pre-A1` and `pre a1`. `B1-` keeps its sign."""
    return re.sub(r"[\s_]+|[-‐–](?=\s*[^\W\d])", "", label.casefold())


def propose(labels: Iterable[str | None]) -> Proposal:
    spellings: dict[str, str] = {}
    counts = Counter[str]()
    for label in filter(None, labels):
        key = label_key(label)
        spellings.setdefault(key, _as_usually_written(label))
        counts[key] += 1
    names = list(spellings.values())
    known = _in_known_order(names)
    if known and len(names) > 1:
        levels = _with_floor(_with_missing_bands(known))
    else:
        levels = known or _in_likely_order(names)
    questions = tuple(counts[label_key(name)] for name in levels)
    return Proposal(tuple(levels), questions, certain=known is not None)


def settled_levels(labels: Sequence[str | None], given: Sequence[str] | None) -> tuple[str, ...]:
    """The levels that were `given`, checked, or else those whose order is beyond doubt."""
    proposal = propose(labels)
    used = {label_key(label) for label in labels if label}
    if len(used) < 2:
        raise InvalidInput(
            "Placement needs questions at two levels at least. Give them a `level` column, with "
            "names such as A1 to C1."
        )
    if not given and not proposal.certain:
        raise InvalidInput(
            f"The order of the levels {listed(proposal.levels, 20)} cannot be told from their "
            "names. Name the levels, lowest first.",
            code="level_order_unknown",
        )
    levels = tuple(name.strip() for name in given or proposal.levels)
    if len(set(map(label_key, levels))) < len(levels):
        raise InvalidInput(f"A level is named twice in {', '.join(levels)}.")
    if len(with_questions := [name for name in levels if label_key(name) in used]) < 2:
        raise InvalidInput(
            "At least two of the levels must be named as the questions have them: "
            f"{listed(proposal.levels, 20)}."
        )
    for named in ([name for name in levels if _cefr(name)], with_questions):
        if (order := _on_a_known_scale(named)) and order != named:
            raise InvalidInput(f"Name the levels lowest first: {', '.join(order)}.")
    return levels


def widths(levels: Sequence[str]) -> list[float]:
    """In CEFR bands. B1.1 and B1.2 share one, and so do A2 and A2+."""
    places = [_cefr(name) for name in levels]
    if sum(map(bool, places)) < 2:
        return [min(1.0, _MOST_BANDS / len(levels))] * len(levels)
    sharing = Counter(place[0] for place in places if place)
    return [1 / sharing[place[0]] if place else 1.0 for place in places]


def _cefr(name: str) -> tuple[int, int, int] | None:
    """The band, the part of it, and the sign."""
    if not (found := _CEFR.fullmatch(label_key(name))):
        return None
    band = 0 if found[1] in ("prea1", "a0") else _BANDS.index(found[1].upper())
    return band, int(found[2] or 0), {"-": -1, "": 0, "+": 1}[found[3]]


def _as_usually_written(label: str) -> str:
    key = label_key(label)
    return key.upper().replace("PREA1", _BANDS[0]) if _cefr(label) else label


def _on_a_known_scale(names: Sequence[str]) -> list[str] | None:
    places = {name: place for name in names if (place := _cefr(name))}
    if len(set(places.values())) == len(names):
        return sorted(names, key=places.__getitem__)
    for ladder in _LADDERS:
        if set(map(label_key, names)) <= set(ladder):
            return sorted(names, key=lambda name: ladder.index(label_key(name)))
    return None


def _in_known_order(names: Sequence[str]) -> list[str] | None:
    if (order := _on_a_known_scale(names)) is not None:
        return order
    parts = [_NUMBERED.fullmatch(label_key(name)) for name in names]
    forms = {(found[1], found[3]) if found else None for found in parts}
    if len(forms) == 1 and (form := forms.pop()) and form[0] in _COUNTED_UP:
        return _in_likely_order(names)
    return None


def _in_likely_order(names: Sequence[str]) -> list[str]:
    """By their numbers, so that 10 follows 9. Names without any stay in the order given."""
    if not any(character.isdigit() for name in names for character in name):
        return list(names)
    return sorted(names, key=lambda name: re.sub(r"\d+", lambda n: n[0].zfill(9), label_key(name)))


def _with_missing_bands(names: list[str]) -> list[str]:
    """People are at B1 whether or not a question is."""
    bands = [place[0] for name in names if (place := _cefr(name))]
    if not bands:
        return names
    missing = [_BANDS[band] for band in range(bands[0], bands[-1]) if band not in bands]
    return _in_known_order([*names, *missing]) or names


def _with_floor(names: list[str]) -> list[str]:
    """Unless the lowest level is where learners start, those short of it need their own."""
    key = label_key(names[0])
    if place := _cefr(key):
        is_start = place[0] <= _BANDS.index("A1")
    elif numbered := _NUMBERED.fullmatch(key):
        is_start = int(numbered[2]) <= 1
    else:
        is_start = "intermediate" not in key and key not in ("advanced", "proficient", "medium")
    return names if is_start else [f"Below {names[0]}", *names]
