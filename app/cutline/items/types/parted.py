"""What matching and gaps share: several small questions in one item, each marked by its own type.

Parts are known by their place, from 1. An answer holds only the parts that were answered.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Annotated, Any, Self, TypeVar

from pydantic import BeforeValidator, Discriminator

from cutline.errors import InvalidInput
from cutline.items import spelling
from cutline.items.numbers import NumberFormat
from cutline.items.score import NOTHING, WHOLE, Exact, Share
from cutline.items.types import part_sums
from cutline.items.types.base import Answer, BaseItem, Fault, Frozen, Option
from cutline.items.types.choice import ChoiceItem
from cutline.items.types.number import NumberItem, typed_value
from cutline.items.types.text import TextItem

T = TypeVar("T")
Asked = ChoiceItem | TextItem | NumberItem

MOST_PARTS = 100
# Each part holds its own options, so one long list could be stored a hundred times.
MOST_CHARACTERS = 1_000_000


def _nameless(fields: Any) -> Any:
    return {"name": "", **fields} if isinstance(fields, dict) else fields


class Part(Frozen):
    html: str = ""  # what is to be matched; a gap has none
    text: str = ""
    weight: Exact = WHOLE  # against the other parts
    asks: Annotated[Asked, Discriminator("type"), BeforeValidator(_nameless)]


class PartedItem(BaseItem):
    key_fields = ("all_or_nothing", "penalty", "counts_once")
    order_tells_key = True

    parts: tuple[Part, ...]
    all_or_nothing: bool = False
    penalty: Share = NOTHING  # the share of its weight that a wrong part costs
    counts_once: bool = False  # whether an answer that is given again earns nothing

    def checked(self) -> Self:
        if not any(part.weight for part in self.parts):
            raise InvalidInput("none of its parts earns any marks")
        if self.penalty < 0 or any(part.weight < 0 for part in self.parts):
            raise InvalidInput("a part's weight or penalty is below zero")
        if len(self.parts) > MOST_PARTS:
            raise InvalidInput(f"it has more than {MOST_PARTS} parts")
        if sum(len(o.html) for part in self.parts for o in part.asks.options) > MOST_CHARACTERS:
            raise InvalidInput("its options are too long to repeat for each of its parts")
        return self

    @property
    def by_id(self) -> dict[str, Part]:
        return {str(place): part for place, part in enumerate(self.parts, start=1)}

    @property
    def options(self) -> tuple[Option, ...]:
        """Each option once, so that parts which share a list show it in the same order."""
        texts = {o.html: o.text for part in self.parts for o in part.asks.options}
        return tuple(
            Option(id=str(place), html=html, text=text)
            for place, (html, text) in enumerate(texts.items(), start=1)
        )

    @property
    def shuffle(self) -> bool:
        return any(part.asks.shuffle for part in self.parts)

    @property
    def is_true_or_false(self) -> bool:
        return False

    @property
    def has_typed_answers(self) -> bool:
        return not all(part.asks.options for part in self.parts)

    @property
    def key(self) -> tuple[str, ...]:
        """As `with_key` takes it."""
        return tuple(f"{id}: {key}" for id, part in self.by_id.items() for key in part.asks.key)

    def options_of(self, part: Part, shown: Sequence[Option]) -> tuple[Option, ...]:
        """A part's own options, in the order in which the examinee saw them."""
        if not part.asks.shuffle:
            return part.asks.options
        places = {option.html: place for place, option in enumerate(shown)}
        return tuple(sorted(part.asks.options, key=lambda option: places[option.html]))

    def read_answer(self, given: Answer, shown: Sequence[Option]) -> Answer:
        if not given:
            return None
        parts = self.by_id
        if not isinstance(given, dict) or not given.keys() <= parts.keys():
            raise InvalidInput(
                f"The answer must be an object whose keys are parts' ids, 1 to {len(parts)}.",
                code="unknown_part",
            )
        read = {
            id: part.asks.read_answer(given.get(id), self.options_of(part, shown))
            for id, part in parts.items()
        }
        return {id: value for id, value in read.items() if isinstance(value, str)} or None

    def read_form(self, values: Sequence[str]) -> Answer:
        given = by_part(values)
        return {id: given[id] for id in self.by_id if id in given} or None

    def most_form_values(self) -> int:
        return len(self.parts)

    def part_faults(self, given: Answer, number_format: NumberFormat) -> dict[str, Fault]:
        faults = {id: p.asks.fault(value, number_format) for id, p, value in self._answered(given)}
        return {id: fault for id, fault in faults.items() if fault}

    def fault(self, given: Answer, number_format: NumberFormat) -> Fault | None:
        faults = self.part_faults(given, number_format).values()
        worst_first: tuple[Fault, ...] = ("too_long", "unreadable_number", "missing")
        return next((fault for fault in worst_first if fault in faults), None)

    def part_shares(self, answer: Answer, number_format: NumberFormat) -> dict[str, Fraction]:
        """How much of its own weight each part earned."""
        shares, counted = {}, set()
        for id, part, value in self._answered(answer):
            shares[id] = part.asks.share_earned(value, number_format)
            if self.counts_once and value and shares[id]:
                meaning = _meaning(part, value, number_format)
                shares[id] *= meaning not in counted
                counted.add(meaning)
        return shares

    def share_earned(self, answer: Answer, number_format: NumberFormat) -> Fraction:
        shares = self.part_shares(answer, number_format)
        earned = (
            part.weight * (shares[id] or -self.penalty)
            for id, part, value in self._answered(answer)
            if value
        )
        share = sum(earned, NOTHING) / self._total_weight()
        return part_sums.settled(share, self._steps(), all_or_nothing=self.all_or_nothing)

    def possible_shares(self) -> set[Fraction]:
        return {NOTHING, WHOLE} if self.all_or_nothing else part_sums.possible(self._steps())

    def guess_chance(self) -> float:
        return self._mean_share([part.asks.options for part in self.parts])

    def first_option_chance(self) -> float:
        asked = (part.asks for part in self.parts)
        return self._mean_share([a.options if a.shuffle else a.options[:1] for a in asked])

    def _mean_share(self, picks: Sequence[Sequence[Option]]) -> float:
        """Of someone who takes any one of `picks` for each part, and leaves typed parts empty."""
        total, earned = self._total_weight(), []
        for part, options in zip(self.parts, picks, strict=True):
            shares = (part.asks.share_earned(option.id, "point") for option in options)
            earned.append([part.weight / total * (each or -self.penalty) for each in shares])
        return part_sums.mean(earned, all_or_nothing=self.all_or_nothing)

    def _total_weight(self) -> Fraction:
        return sum((part.weight for part in self.parts), NOTHING)

    def _steps(self) -> part_sums.Steps:
        total, cost = self._total_weight(), -self.penalty
        return tuple(
            frozenset(part.weight / total * each for each in (*part.asks.possible_shares(), cost))
            for part in self.parts
        )

    def answer_feedback(self, answer: Answer, number_format: NumberFormat) -> list[str]:
        return [
            f"{self.label(id)[0]} {html}"
            for id, part, value in self._answered(answer)
            for html in part.asks.answer_feedback(value, number_format)
        ]

    def without_feedback_on(self, answers: Collection[str]) -> Self:
        own: dict[str, list[str]] = {}
        for id, answer in map(self._split, answers):
            own.setdefault(id, []).append(answer)
        return self._changing(own, lambda asks, named: asks.without_feedback_on(named))

    def shares(self) -> dict[str, Fraction]:
        return {
            f"{id}: {answer}": share
            for id, part in self.by_id.items()
            for answer, share in part.asks.shares().items()
        }

    def with_shares(self, shares: Mapping[str, Fraction]) -> Self:
        own: dict[str, dict[str, Fraction]] = {id: {} for id in self.by_id}
        for entry, share in shares.items():
            id, answer = self._split(entry)
            own[id][answer] = share
        return self._changing(own, lambda asks, wanted: asks.with_shares(wanted))

    def label(self, id: str) -> tuple[str, str]:
        """What stands before a part's answer, as HTML and as text."""
        return f"[{id}]", f"[{id}]"

    def key_texts(self) -> list[str]:
        return [
            f"{self.label(id)[1]} {' | '.join(part.asks.key_texts())}"
            for id, part in self.by_id.items()
        ]

    def key_html(self, shown: Sequence[Option], number_format: NumberFormat) -> list[str]:
        return [
            self.line(id, part.asks.key_html(self.options_of(part, shown), number_format))
            for id, part in self.by_id.items()
        ]

    def answer_html(
        self, answer: Answer, shown: Sequence[Option], number_format: NumberFormat
    ) -> list[str]:
        return [
            self.line(id, part.asks.answer_html(value, part.asks.options, number_format))
            for id, part, value in (self._answered(answer) if answer else ())
        ]

    def line(self, id: str, answers: Sequence[str]) -> str:
        values = " | ".join(f"<bdi>{html}</bdi>" for html in answers)
        return f"{self.label(id)[0]} {values or '–'}"

    def with_part_keys(self, key: Sequence[str]) -> Self:
        """Each entry is a part's id, a colon and an answer. Parts that are not named stay."""
        keys: dict[str, list[str]] = {}
        for id, answer in map(self._split, filter(str.strip, key)):
            keys.setdefault(id, []).append(answer)
        if not keys:
            raise InvalidInput("Give the right answer.")
        changed = {id: new for id, new in keys.items() if set(new) != set(self.by_id[id].asks.key)}
        return self._changing(changed, lambda asks, wanted: asks.with_key(wanted))

    def _split(self, entry: str) -> tuple[str, str]:
        id, colon, answer = (piece.strip() for piece in entry.partition(":"))
        if not colon or id not in self.by_id:
            raise InvalidInput(
                f"Start each answer with its part's number, 1 to {len(self.parts)}, and a colon."
            )
        return id, answer

    def _changing(self, wanted: Mapping[str, T], change: Callable[[Asked, T], Asked]) -> Self:
        parts = self.by_id
        for id, value in wanted.items():
            named = parts[id].asks.model_copy(update={"name": f"part {id}"})  # for a refusal
            asks = change(named, value).model_copy(update={"name": ""})
            parts[id] = parts[id].model_copy(update={"asks": asks})
        return self.model_copy(update={"parts": tuple(parts.values())})

    def answer_form(self) -> object:
        return type(self), [(part.html, part.asks.answer_form()) for part in self.parts]

    def key_facts(self) -> dict[str, object]:
        total = self._total_weight()
        parts = [(part.weight / total, part.asks.key_facts()) for part in self.parts]
        return super().key_facts() | {"parts": parts}

    def _answered(self, answer: Answer) -> Iterator[tuple[str, Part, str | None]]:
        given: Mapping[str, str] = answer if isinstance(answer, dict) else {}
        return ((id, part, given.get(id)) for id, part in self.by_id.items())


def by_part(values: Sequence[str]) -> dict[str, str]:
    """A page's fields for one item, each of which is kept as its part's id, a colon and a value."""
    return {id: value for id, _, value in (each.partition(":") for each in values) if value}


def _meaning(part: Part, value: str, number_format: NumberFormat) -> object:
    """Equal for two ways of giving the same answer."""
    if isinstance(part.asks, ChoiceItem):
        return next(option.html for option in part.asks.options if option.id == value)
    if isinstance(part.asks, NumberItem):
        return typed_value(value, part.asks.unit, number_format)
    letters = spelling.without_vowel_signs(spelling.bare(value))
    return letters if part.asks.case_sensitive or part.asks.exact else letters.casefold()
