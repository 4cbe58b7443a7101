"""What every type of item has, and what each must say for itself."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from cutline.errors import InvalidInput
from cutline.items.numbers import NumberFormat
from cutline.items.score import MOST_SHARES, NOTHING, WHOLE, Score, Share, Worth, score_of

if TYPE_CHECKING:
    from cutline.items.item import Item

# An option's id, a list of them, the text as it was typed, one of those for each part, or None.
Answer = str | list[str] | dict[str, str] | None
# Why a page asks for an answer again.
Fault = Literal["missing", "unreadable_number", "too_long", "unordered"]

_ALL_OR_NOTHING = {NOTHING, WHOLE}


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


def _is_none(value: object) -> bool:
    return value is None


class Listed(Frozen):
    """An answer that the item's author foresaw."""

    share: Share | None = Field(None, exclude_if=_is_none)  # None leaves its marks to the key
    feedback: str | None = Field(None, exclude_if=_is_none)  # HTML, for whoever gives it

    def without_feedback(self) -> Self:
        return self.model_copy(update={"feedback": None})


class Option(Listed):
    id: str  # stable within the item: A, B, C ... in the file's order
    html: str
    text: str


class BaseItem(Frozen, ABC):
    """All HTML here is already safe to show.

    Each type also has `type`, `options`, `shuffle` and `key`, as fields or as properties. Where a
    method takes `shown`, that is the item's options in the order in which the examinee saw them.
    """

    title: ClassVar[str]  # the type's name for staff
    key_hint: ClassVar[str]  # how staff give a corrected key
    key_fields: ClassVar[tuple[str, ...]]  # the fields that say which answers are right
    order_tells_key: ClassVar[bool] = False  # whether its options, as written, give the key away

    name: str
    html: str | None = None
    text: str = ""
    passage: str | None = None
    feedback: str | None = None
    marks: Worth = WHOLE
    media: tuple[str, ...] = ()  # SHA-256 digests of the files that its HTML refers to

    topic: str | None = None
    testlet: str | None = None
    dimension: str | None = None
    enemies: tuple[str, ...] = ()
    difficulty: Literal["easy", "medium", "hard"] | float | None = None
    level: str | None = None  # people at this level usually get it right

    def checked(self) -> Self:
        """Raises InvalidInput if it cannot be asked."""
        return self

    @abstractmethod
    def read_answer(self, given: Answer, shown: Sequence[Option]) -> Answer:
        """What an examinee sent, as it is stored. Raises InvalidInput if it has the wrong shape."""

    @abstractmethod
    def read_form(self, values: Sequence[str]) -> Answer:
        """What a page's fields hold, as a program would send it."""

    def most_form_values(self) -> int:
        """How many values a page can send for it."""
        return 1

    @property
    def has_typed_answers(self) -> bool:
        """Whether an answer may hold the examinee's own words."""
        return False

    def fault(self, given: Answer, number_format: NumberFormat) -> Fault | None:
        """Why the examinee should be asked again, while there is time for that."""
        return None if given else "missing"

    @abstractmethod
    def share_earned(self, answer: Answer, number_format: NumberFormat) -> Fraction:
        """One of `possible_shares`, given the format in force when it was typed. Never raises."""

    def mark(self, answer: Answer, number_format: NumberFormat) -> Score:
        """Mark a stored answer."""
        return score_of(self.share_earned(answer, number_format), self.marks)

    def possible_shares(self) -> set[Fraction]:
        """Every share of its worth that an answer can earn: at most MOST_SHARES."""
        return _ALL_OR_NOTHING.union(self.shares().values())

    def possible_marks(self) -> tuple[Fraction, ...]:
        """Rising from 0 to its worth."""
        shares = self.possible_shares() | _ALL_OR_NOTHING
        if len(shares) == 2:
            return NOTHING, self.marks
        return tuple(sorted({score_of(share, self.marks).marks for share in shares}))

    @property
    def is_right_or_wrong(self) -> bool:
        """Whether it gives one mark or none."""
        return self.marks == 1 and len(self.possible_shares()) == 2

    def shares(self) -> dict[str, Fraction]:
        """The answers that have a share of their own, each written as in a key."""
        return {}

    def with_shares(self, shares: Mapping[str, Fraction]) -> Self:
        """The same item with just these `shares`. Raises InvalidInput if they do not fit."""
        if shares:
            raise InvalidInput(f"The single answers of {self.name} have no shares of their own.")
        return self

    def answer_feedback(self, answer: Answer, number_format: NumberFormat) -> list[str]:
        """What the author wrote for this very answer, as HTML."""
        return []

    def without_feedback_on(self, answers: Collection[str]) -> Self:
        """The same item with nothing said of these answers, each written as in a key."""
        return self

    @abstractmethod
    def guess_chance(self) -> float:
        """The mean share of its marks that a random guess earns."""

    def first_option_chance(self) -> float:
        """The mean share earned by always picking the first option shown."""
        return 0.0

    def tick_all_share(self) -> float | None:
        """The partial credit for ticking every option, where there is any."""
        return None

    def single_choices(self) -> tuple[str, ...]:
        """The ids that an answer is one of, where an analysis of the options makes sense."""
        return ()

    @abstractmethod
    def key_texts(self) -> list[str]:
        """The right options' text, or the accepted answers."""

    @abstractmethod
    def key_html(self, shown: Sequence[Option], number_format: NumberFormat) -> list[str]:
        """The key for an examinee to read, with no word of Cutline's own."""

    @abstractmethod
    def answer_html(
        self, answer: Answer, shown: Sequence[Option], number_format: NumberFormat
    ) -> list[str]:
        """A stored answer for a person to read."""

    @abstractmethod
    def with_key(self, key: Sequence[str]) -> "Item":
        """The same question with a corrected key. Raises InvalidInput if the key does not fit."""

    @abstractmethod
    def answer_form(self) -> object:
        """Equal for two items if an answer to one can be marked by the other."""

    def key_facts(self) -> dict[str, object]:
        """Equal for two items that mark alike, in whatever order their keys were written."""
        values = {name: getattr(self, name) for name in self.key_fields}
        return {name: set(v) if isinstance(v, tuple) else v for name, v in values.items()}

    def question_fields(self) -> dict[str, object]:
        """The fields that every type has."""
        return {name: getattr(self, name) for name in BaseItem.model_fields}


class WithoutOptions(BaseItem):
    @property
    def has_typed_answers(self) -> bool:
        return True

    @property
    def options(self) -> tuple[Option, ...]:
        return ()

    @property
    def is_true_or_false(self) -> bool:
        return False

    @property
    def shuffle(self) -> bool:
        return False


def check_partial(shares: Mapping[str, Fraction]) -> None:
    """For types whose answers each earn one share."""
    if not all(0 <= share < 1 for share in shares.values()):
        raise InvalidInput(
            "A partly right answer earns from 0% to under 100%. Put a fully right one in the key."
        )
    if len(shares) > MOST_SHARES - 2:
        raise InvalidInput(f"An item has at most {MOST_SHARES - 2} partly right answers.")


def distinct(key: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, (" ".join(part.split()) for part in key))))
