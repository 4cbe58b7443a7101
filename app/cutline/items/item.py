"""One version of one question. All HTML here is already safe to show."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

ItemType = Literal["choice", "multiple", "text", "number"]

# An option's id, a list of them, the typed text, or None for no answer.
Answer = str | list[str] | None

OPTION_IDS = tuple("ABCDEFGHIJKLMNOPQRSTUVWXYZ")


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Option(_Frozen):
    id: str  # stable within the item: A, B, C ... in the file's order
    html: str
    text: str


class NumberRange(_Frozen):
    low: float
    high: float
    label: str  # as a teacher would write it: "150", "3.14 ± 0.01"


class Item(_Frozen):
    name: str
    # A bank without text has no type, question or options: its caller shows and marks the items.
    type: ItemType | None = None
    html: str | None = None
    text: str = ""
    options: tuple[Option, ...] = ()
    key: tuple[str, ...] = ()  # the right options' ids, or the accepted texts
    ranges: tuple[NumberRange, ...] = ()
    case_sensitive: bool = False
    wildcards: bool = False  # whether * in an accepted text stands for any characters
    shuffle: bool = False
    passage: str | None = None
    feedback: str | None = None
    media: tuple[str, ...] = ()  # SHA-256 digests of the files that its HTML refers to

    topic: str | None = None
    testlet: str | None = None
    dimension: str | None = None
    enemies: tuple[str, ...] = ()
    difficulty: Literal["easy", "medium", "hard"] | float | None = None
