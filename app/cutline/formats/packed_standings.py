"""A result's standings as one short text, since a class's grid reads tens of thousands of them.

It is a letter for each topic, a space, and the topics as a JSON list. Most results of one exam
share that list, so a reader parses it once.
"""

import json
from collections.abc import Mapping
from functools import lru_cache

from cutline.engine import Standing

STANDINGS: dict[str, Standing] = {"m": "mastered", "n": "not_yet", "u": "unclear"}
_LETTERS = {standing: letter for letter, standing in STANDINGS.items()}


def pack(standings: Mapping[str, Standing]) -> str | None:
    if not standings:
        return None
    letters = "".join(_LETTERS[standing] for standing in standings.values())
    return f"{letters} {_listed(*standings)}"


@lru_cache(256)
def _listed(*topics: str) -> str:
    return json.dumps(topics, ensure_ascii=False, separators=(",", ":"))


def split(packed: str) -> tuple[str, str]:
    """The letters, and the text for `topics_in`."""
    letters, _, topics = packed.partition(" ")
    return letters, topics


def topics_in(text: str) -> list[str]:
    return list(json.loads(text))


def unpack(packed: str | None) -> dict[str, Standing]:
    if not packed:
        return {}
    letters, topics = split(packed)
    return {topic: STANDINGS[each] for topic, each in zip(topics_in(topics), letters, strict=True)}
