"""What every kind of exam answers: what comes next in an attempt, and what result it has."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import ClassVar, Literal, Self

from pydantic import Field

from cutline.engine import Design, Procedure, Standing
from cutline.engine.early_finish.rule import EarlyFinish
from cutline.items.score import Total
from cutline.marks import Mark, by_item, simplest
from cutline.services.exams.kinds.draws import Draws
from cutline.services.values import Value

KindName = Literal["adaptive", "fixed"]
Marks = Mapping[str, Mark]
# The marks that each item can give, rising to its worth. One that gives 0 or 1 is left out.
Outcomes = Mapping[str, tuple[Fraction, ...]]

# The constraint that gives way when a retake must show an item again, as the engine names it.
AVOID = "avoid"
TIME_UP = "time_up"


@dataclass(frozen=True)
class Evidence:
    """An attempt's marks so far. It says nothing of when, or how often, answers were given."""

    scored: Sequence[Marks]  # one for each answered step
    trials: Sequence[str] = ()  # the trial items given

    @property
    def marks(self) -> dict[str, Mark]:
        return by_item(self.scored)

    @classmethod
    def of(cls, parts: Sequence["Evidence"]) -> Self:
        scored = [marks for part in parts for marks in part.scored]
        return cls(scored, [name for part in parts if part.trials for name in part.trials])

    def __add__(self, later: "Evidence") -> "Evidence":
        return Evidence([*self.scored, *later.scored], [*self.trials, *later.trials])


# What decides an attempt: its draws, and its marks so far.
Case = tuple[Draws, Evidence]


class TopicResult(Value):
    score: Total
    out_of: Total
    standing: Standing = Field(
        description="Against the topic's pass mark. `unclear` where the answers cannot tell."
    )


@lru_cache(4096)
def topic_result(score: Mark, out_of: Mark, standing: Standing) -> TopicResult:
    """There are few different ones, and each is slow to make."""
    return TopicResult(score=score, out_of=out_of, standing=standing)


class Outcome(Value):
    level: str
    confidence: float | None = Field(
        None,
        description="The chance that the level is right: where the exam has a `full_test`, the "
        "chance that the full test would give this level.",
    )
    probabilities: dict[str, float] | None = None
    reason: str = Field(
        description="Why the attempt stopped, such as `confidence` (sure enough), `cannot_help` "
        "(the questions left would hardly ever change the level), `level_clear` (it finished "
        "early), `time_up` (the rest count as wrong) or `settled` (by staff)."
    )
    close_call: bool = False
    dimensions: dict[str, dict[str, float | None]] | None = Field(
        None, description="Each dimension's estimate, interval and chance of being above its cut."
    )
    score: Total = Field(description="The marks earned on the scored items.")
    out_of: Total = Field(description="The marks that those items are worth.")
    provisional: bool = False
    topics: dict[str, TopicResult] = Field(
        {}, description="By topic. Empty in a result that version 0.1.0 stored."
    )


@dataclass(frozen=True)
class Ask:
    items: tuple[str, ...]
    trial: bool = False
    relaxed: tuple[str, ...] = ()


@dataclass(frozen=True)
class End:
    reason: str
    outcome: Outcome | None  # None for a pilot without cut scores


@dataclass(frozen=True)
class PassMarks:
    totals: tuple[Mark, ...]  # the marks that each level above the first needs
    out_of: Mark  # where papers differ in this, their mean: each needs the same share of its own


@dataclass(frozen=True)
class Facts:
    """What pages and records say about a version. A kind leaves out what it does not have."""

    max_items: int  # trial items included
    always_max_items: bool = False
    adapts: bool = False  # the answers choose the questions
    pass_marks: PassMarks | None = None
    design: Design | None = None
    early_finish: EarlyFinish | None = None
    provisional: tuple[str, ...] = ()  # why its results may be revised
    dimensions: tuple[str, ...] = ()
    dropped: tuple[str, ...] = ()  # items whose answers count for nothing

    @property
    def ends_when_clear(self) -> bool:
        """Then an unfinished attempt only leans to a level, perhaps by quitting while ahead."""
        return self.adapts or self.early_finish is not None


class Kind(Value, ABC):
    """The fields are what a version stores. The methods are pure, so `verify` can replay them.

    They take many attempts at once, as the engine does. A live attempt is a list of one.
    """

    name: ClassVar[KindName]

    @property
    @abstractmethod
    def facts(self) -> Facts: ...

    @abstractmethod
    def next_moves(self, levels: Sequence[str], cases: Sequence[Case]) -> list[Ask | End]: ...

    @abstractmethod
    def outcomes_so_far(
        self, levels: Sequence[str], cases: Sequence[Case], reason: str
    ) -> Sequence[Outcome | None]:
        """The results of attempts that stop before `next_moves` ends them."""

    @abstractmethod
    def topic_results(
        self, cases: Sequence[Case], outcomes: Sequence[Outcome]
    ) -> list[dict[str, TopicResult]]:
        """The topics of the attempts that came to these outcomes."""

    @abstractmethod
    def topic_mark(self, topic: str) -> Fraction | None:
        """The share of a topic's marks that its standings are held against."""

    @property
    @abstractmethod
    def item_outcomes(self) -> Outcomes:
        """Empty if every scored item is right or wrong, and worth one mark."""

    def worth(self, item: str) -> Mark:
        return self._worths.get(item, 1)

    def worth_of(self, items: Collection[str]) -> Mark:
        return sum(map(self.worth, items)) if self._worths else len(items)

    def worths_differ(self, item_count: int) -> bool:
        return bool(self._worths) and self._commonest_worth_count < item_count

    @cached_property
    def _commonest_worth_count(self) -> int:
        return max(Counter(self._worths.values()).values())

    @cached_property
    def _worths(self) -> dict[str, Mark]:
        return {name: simplest(own[-1]) for name, own in self.item_outcomes.items() if own[-1] != 1}

    @property
    def procedure(self) -> Procedure | None:
        """The measurement model, if decisions rest on one."""
        return None

    @property
    @abstractmethod
    def topics(self) -> Mapping[str, str | None]:
        """By item. Those with no topic may be left out."""

    def after_key_correction(self, item: str) -> Self:
        """The same exam, once this item's key has proved wrong and been corrected."""
        return self
