"""An attempt, its steps and its result."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from itertools import accumulate
from typing import Literal, NamedTuple, Self

from pydantic import JsonValue, field_validator

from cutline.items.item import Answer, Item, Option
from cutline.items.numbers import NumberFormat
from cutline.marks import Mark
from cutline.services.exams.delivery import Delivery, Navigation
from cutline.services.exams.kinds.kind import AVOID, Outcome
from cutline.services.exams.versions import Version
from cutline.services.values import Value

Status = Literal["ready", "open", "finished", "incomplete", "void"]
# After a key is corrected: the level is in doubt, or stands although the rule would have gone on.
Review = Literal["level_in_doubt", "more_questions"]

# An answer chosen at the last second needs time to arrive.
GRACE = timedelta(seconds=10)
IDLE_LIMIT = timedelta(days=1)


class Launch(Value):
    """What the system that started an attempt asked for."""

    return_url: str | None = None
    frame_origins: tuple[str, ...] = ()
    metadata: dict[str, JsonValue] = {}


class ShownItem(Value):
    name: str
    version_id: str
    order: tuple[str, ...] = ()  # the options' stable ids, as shown


class Shown(Value):
    items: tuple[ShownItem, ...]
    trial: bool = False
    relaxed: tuple[str, ...] = ()  # constraints that gave way because the bank ran low
    # Its answers are always read in this format, whatever becomes of the exam's setting.
    number_format: NumberFormat = "point"

    @field_validator("relaxed")
    @classmethod
    def _by_todays_names(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        """Version 0.1.0 stored `retake` for a fixed exam's `avoid`."""
        return tuple(AVOID if name == "retake" else name for name in names)


# A page's answers, by the item's position from 1, with no blank values.
Fields = Mapping[int, Sequence[str]]


class Unsent(Value):
    given: Fields
    chosen_at: datetime


class Remark(NamedTuple):
    """A later mark for a stored answer."""

    item: str
    version_id: str  # the item version whose key gave it
    mark: Mark
    after_revision: int  # results up to this one were reached without it


class Step(NamedTuple):
    number: int
    shown: Shown
    shown_at: datetime
    answers: dict[str, Answer] | None = None  # None too where the caller marks
    marks: dict[str, Mark] | None = None
    answered_at: datetime | None = None
    remarks: tuple[Remark, ...] = ()


class Result(Outcome):
    revision: int


@dataclass(frozen=True)
class Examinee:
    id: str
    identifier: str
    name: str | None
    verified: bool
    listed_with: tuple[str | None, ...] = ()  # identifier, address and group

    @property
    def details(self) -> list[str]:
        """What tells them from a namesake."""
        return [each for each in dict.fromkeys(self.listed_with) if each and each != self.label]

    @property
    def label(self) -> str:
        return self.name or self.identifier


class Attempt(NamedTuple):
    id: str
    token: str
    enrolment_id: str
    exam_id: str
    title: str
    delivery: Delivery
    version: Version
    examinee: Examinee
    extra_minutes: int
    resume_code: str | None  # as secret as the token
    status: Status
    seed: int
    avoid: list[str]
    launch: Launch
    simulated: bool
    answered: int
    created_at: datetime
    started_at: datetime | None
    deadline: datetime | None
    active_at: datetime | None
    closed_at: datetime | None
    close_reason: str | None
    revision: int
    level: str | None
    length: int | None = None
    close_call: bool = False
    review: Review | None = None
    reported_at: datetime | None = None
    marks_check: Literal["due", "differs", "kept", "unreadable"] | None = None
    seconds_given_back: int = 0
    unsent: str | None = None  # an `Unsent` as JSON, which most requests need not parse
    navigation: Navigation = "forward"
    on_question: int | None = None
    bookmarks: str | None = None  # `Bookmarks` as JSON
    released_at: datetime | None = None  # this and the rest are its exam's
    last_closed_at: datetime | None = None
    stopped_at: datetime | None = None

    @property
    def sat_at(self) -> datetime | None:
        """Its last answer, once it is closed. Rescoring, settling and voiding move `closed_at`."""
        return (self.active_at or self.started_at) if self.closed_at else None

    @property
    def late_minutes(self) -> int:
        """How long after the closing time its examinee may still start."""
        return 0 if self.stopped_at else self.extra_minutes

    @property
    def frame_origins(self) -> tuple[str, ...]:
        """The sites that may frame it. The exam's own are for those who came by its open link."""
        return self.delivery.frame_origins if self.resume_code else self.launch.frame_origins

    @property
    def may_leave(self) -> bool:
        """Whether its link can be given up, as a resume code would bring its examinee back."""
        return self.resume_code is not None and self.delivery.has_open_link

    def is_held(self, now: datetime) -> bool:
        """Whether it has finished, and its examinee may not yet learn how."""
        if self.status != "finished" or not self.delivery.holds(self.released_at, now):
            return False
        return not given_out_by_closing(self.started_at, self.last_closed_at)

    def lapse(self, now: datetime) -> Literal["time_up", "abandoned"] | None:
        """Why an attempt that is still stored as open takes no more answers."""
        if self.status != "open":
            return None
        if self.deadline and now > self.deadline + GRACE:
            return "time_up"
        if self.active_at and now > self.active_at + IDLE_LIMIT:
            # A paper that is left unsubmitted waits for its deadline, which submits it.
            return None if self.navigation == "free" and self.deadline else "abandoned"
        return None

    def takes_answers(self, now: datetime) -> bool:
        return self.status == "open" and not self.lapse(now)

    def overdue(self, now: datetime) -> bool:
        return self.deadline is not None and now >= self.deadline

    def seen_status(self, now: datetime) -> Status:
        """To its examinee it ends at the deadline, though an answer on its way may still count."""
        return "incomplete" if self.status == "open" and self.overdue(now) else self.status


class Change(NamedTuple):
    """An answer to one item, in an attempt with free navigation."""

    step: int
    revision: int
    item: str
    answer: Answer
    mark: Mark | None  # only where the caller marks
    blank: bool
    at: datetime

    @classmethod
    def to(cls, step: Step, revision: int, item: str, answer: Answer, at: datetime) -> "Change":
        return cls(step.number, revision, item, answer, None, answer is None, at)


class Flag(NamedTuple):
    on: bool
    at: datetime


class Bookmarks(Value):
    step: int | None = 1  # None on the summary
    flags: dict[int, Flag] = {}
    seconds: dict[int, float] = {}  # over all visits to each step

    @classmethod
    def of(cls, attempt: Attempt) -> Self:
        return cls.model_validate_json(attempt.bookmarks or "{}")


@dataclass(frozen=True)
class Paper:
    """All the steps of an attempt with free navigation, and what has been done on them."""

    steps: Sequence[Step]
    latest: Mapping[str, Change]  # by item
    bookmarks: Bookmarks

    @cached_property
    def first_questions(self) -> list[int]:
        """The number of each step's first question, and then the number after the last."""
        return list(accumulate((len(step.shown.items) for step in self.steps), initial=1))

    def step(self, number: int | None) -> Step | None:
        return self.steps[number - 1] if number and 1 <= number <= len(self.steps) else None

    def revision(self, step: Step) -> int:
        return max((change.revision for change in self._of(step)), default=0)

    def answered(self, step: Step) -> int:
        return sum(not change.blank for change in self._of(step))

    def is_flagged(self, step: Step) -> bool:
        flag = self.bookmarks.flags.get(step.number)
        return flag is not None and flag.on

    def differs(self, change: Change) -> bool:
        last = self.latest.get(change.item)
        return (change.answer, change.mark) != ((last.answer, last.mark) if last else (None, None))

    def _of(self, step: Step) -> list[Change]:
        return [self.latest[each.name] for each in step.shown.items if each.name in self.latest]


@dataclass(frozen=True)
class PendingItem:
    item: Item
    options: tuple[Option, ...]  # as shown: examinees know each by its position, from 1


@dataclass(frozen=True)
class PendingStep:
    number: int
    items: tuple[PendingItem, ...]
    number_format: NumberFormat

    @property
    def has_parts(self) -> bool:
        return any(hasattr(each.item, "parts") for each in self.items)

    @property
    def passages(self) -> list[str]:
        return list(dict.fromkeys(each.item.passage for each in self.items if each.item.passage))


@dataclass(frozen=True)
class AttemptView:
    attempt: Attempt
    step: PendingStep | None = None
    result: Result | None = None
    paper: Paper | None = None  # with free navigation; then no `step` stands for the summary


def given_out_by_closing(started_at: datetime | None, last_closed_at: datetime | None) -> bool:
    """Reopening an exam for a latecomer takes back no result that closing gave out."""
    return bool(last_closed_at and started_at and started_at < last_closed_at)
