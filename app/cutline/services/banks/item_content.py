"""An item as the API gives it: one shape for every type, so that a program can read any field."""

from typing import Literal

from cutline.items.item import Item, ItemType, Option
from cutline.items.ranges import NumberRange
from cutline.items.score import NOTHING, WHOLE, Share, Worth
from cutline.items.types.number import ListedRange
from cutline.items.types.order_scoring import Scoring
from cutline.items.types.parted import Part
from cutline.items.types.text import ListedText
from cutline.services.values import Value


class ItemContent(Value):
    name: str
    type: ItemType | None = None
    html: str | None = None
    text: str = ""
    options: tuple[Option, ...] = ()
    key: tuple[str, ...] = ()
    rejected: tuple[str, ...] = ()
    ranges: tuple[NumberRange, ...] = ()
    answers: tuple[ListedText | ListedRange, ...] = ()
    marks: Worth = WHOLE
    unit: str = ""
    case_sensitive: bool = False
    exact: bool = False
    wildcards: bool = False
    shuffle: bool = False
    parts: tuple[Part, ...] = ()
    all_or_nothing: bool = False
    penalty: Share = NOTHING
    counts_once: bool = False
    scoring: Scoring | None = None
    passage: str | None = None
    feedback: str | None = None
    media: tuple[str, ...] = ()
    topic: str | None = None
    testlet: str | None = None
    dimension: str | None = None
    enemies: tuple[str, ...] = ()
    difficulty: Literal["easy", "medium", "hard"] | float | None = None
    level: str | None = None


def content_of(item: Item) -> ItemContent:
    return ItemContent.model_validate(dict(item))
