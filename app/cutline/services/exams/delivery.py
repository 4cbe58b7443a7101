"""When and how an exam may be sat. Unlike a version, these settings can change at any time."""

import re
from datetime import datetime, timedelta
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, AwareDatetime, Field, model_validator

from cutline.errors import Conflict, InvalidInput
from cutline.items.numbers import NumberFormat
from cutline.services.values import Origin, Value

Language = Literal["en", "es", "ar"]
Navigation = Literal["forward", "free"]
Release = Literal["at_once", "after_close", "by_staff"]
Window = Literal["not_open_yet", "open", "closed"]
Asked = Literal["required", "optional", "no"]

PUBLIC_JOINS = 1000
JOINS_WITH_A_CODE = 10_000
_LINK = re.compile(r"(https?://[^\s/\\?#]|mailto:|tel:)\S+", re.IGNORECASE)


def _known_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError) as error:
        raise ValueError(f"'{name}' is not a time zone such as Europe/Madrid") from error
    return name


def _in_range(moment: datetime) -> datetime:
    if not 2000 <= moment.year <= 2200:
        raise ValueError("the year must be from 2000 to 2200")
    return moment


Time = Annotated[AwareDatetime, AfterValidator(_in_range)]


def _safe_link(text: str) -> str:
    link = text.strip()
    if not (_LINK.fullmatch(link) and link.isprintable()):
        raise ValueError("must start with https://, http://, mailto: or tel:, and have no spaces")
    return link


class NextStep(Value):
    url: Annotated[str, Field(max_length=2000), AfterValidator(_safe_link)]
    label: str = Field("", max_length=100, description="The button's words, if not the usual.")


class Delivery(Value):
    instructions: str = Field("", max_length=5000, description="Plain text for the start page.")
    language: Language = Field("en", description="The language of the examinee's pages.")
    number_format: NumberFormat | None = Field(
        None,
        description="How a typed `1,500` or `1.500` is read: with a decimal `point` or a decimal "
        "`comma`. By default as in the language, which is a comma only in Spanish.",
    )
    time_zone: Annotated[str, AfterValidator(_known_zone)] = Field(
        "UTC", description="The zone in which pages show times."
    )
    opens_at: Time | None = None
    closes_at: Time | None = Field(None, description="No attempt that starts can run past it.")
    time_limit_minutes: int | None = Field(None, ge=1, le=1440)
    max_attempts: int = Field(1, ge=1, le=1000, description="One is used once an item is shown.")
    retake_wait_days: int = Field(
        0, ge=0, le=3650, description="Days of 24 hours from a last answer to the next attempt."
    )
    retake_after_pass: bool = Field(
        True, description="False allows no retake after any level above the lowest."
    )
    navigation: Navigation = Field(
        "forward",
        description="With `free`, an examinee may go back and change answers, and then submits. "
        "It is for a fixed exam that does not finish early. An attempt keeps what it started with.",
    )
    feedback: Literal["nothing", "level", "topics", "answers"] = Field(
        "level",
        description="What the examinee is told at the end, each adding to the one before: "
        "the level and its message, results by topic, then every item with its key.",
    )
    release: Release | None = Field(
        None,
        description="When an examinee may see the result and keys. By default the result shows at "
        "once, and keys once nobody can sit the exam. `at_once` shows keys at once too.",
    )
    messages: dict[str, Annotated[str, Field(max_length=2000)]] = Field(
        {}, description="Plain text to show with each level."
    )
    next_steps: dict[str, NextStep] = Field({}, description="A link to show with each level.")
    grades: dict[str, Annotated[float, Field(ge=0, le=100)]] = Field(
        {}, description="The grade out of 100 that each level sends to an LMS."
    )
    access_code: str | None = Field(
        None, min_length=6, max_length=64, description="Setting one turns the open link on."
    )
    public: bool = Field(
        False,
        description="Turns the open link on with no code, so anyone can see the exam's questions. "
        "Setting this clears `access_code`, and setting or clearing that turns this off.",
    )
    ask_name: Asked = Field("required", description="Whether the open link asks for a name.")
    ask_email: Asked = Field("no", description="Whether it asks for an email address.")
    consent: str = Field("", max_length=1000, description="A line to tick before joining by it.")
    frame_origins: tuple[Origin, ...] = Field(
        (),
        max_length=20,
        description="The sites that may frame it, and the attempts that it makes.",
    )
    joins_per_day: int | None = Field(
        None,
        ge=1,
        le=100_000,
        description="The most who may join by it in 24 hours: by default 1,000, or 10,000 with a "
        "code. One network gets half.",
    )
    max_plays: int | None = Field(
        None, ge=1, le=20, description="How often each sound or film of a step may be played."
    )

    @model_validator(mode="after")
    def _one_way_in(self) -> Self:
        if self.public and self.access_code:
            raise ValueError("A public exam has no access code. Set only one of the two.")
        return self

    @model_validator(mode="after")
    def _closes_after_opening(self) -> Self:
        if self.opens_at and self.closes_at and self.closes_at <= self.opens_at:
            raise ValueError("The closing time must come after the opening time.")
        return self

    @property
    def numbers(self) -> NumberFormat:
        """The number format in force."""
        return self.number_format or ("comma" if self.language == "es" else "point")

    @property
    def has_open_link(self) -> bool:
        return self.public or self.access_code is not None

    @property
    def join_limit(self) -> int:
        return self.joins_per_day or (PUBLIC_JOINS if self.public else JOINS_WITH_A_CODE)

    def as_changes(self) -> dict[str, Any]:
        """The settings that were given. One way of opening the link replaces the other."""
        given = self.model_dump(exclude_unset=True)
        if self.public or "access_code" in given:
            given |= {"public": self.public, "access_code": self.access_code}
        return given

    def window(self, now: datetime) -> Window:
        if self.opens_at and now < self.opens_at:
            return "not_open_yet"
        return "closed" if self.closes_at and now >= self.closes_at else "open"

    @property
    def holds_results(self) -> bool:
        return self.release in ("after_close", "by_staff")

    @property
    def results_due(self) -> datetime | None:
        """When held results come out with no help from staff."""
        return self.closes_at if self.release == "after_close" else None

    def holds(self, released_at: datetime | None, now: datetime) -> bool:
        """Whether a result reached now would be kept from its examinee."""
        due = self.results_due is not None and now >= self.results_due
        return self.holds_results and released_at is None and not due

    def check_open(self, now: datetime, extra_minutes: int = 0) -> None:
        if self.opens_at and now < self.opens_at:
            raise Conflict("This exam has not opened yet.", code="exam_not_open_yet")
        if self.has_closed(now, extra_minutes):
            raise Conflict("This exam has closed.", code="exam_closed")

    def has_closed(self, now: datetime, extra_minutes: int = 0) -> bool:
        return bool(self.closes_at and now >= self.closes_at + timedelta(minutes=extra_minutes))

    def deadline(self, started_at: datetime, extra_minutes: int) -> datetime | None:
        ends = [self.closes_at] if self.closes_at else []
        if self.time_limit_minutes:
            ends.append(started_at + timedelta(minutes=self.time_limit_minutes))
        return min(ends) + timedelta(minutes=extra_minutes) if ends else None

    def check_navigation(self, ends_when_clear: bool) -> None:
        if self.navigation == "free" and ends_when_clear:
            raise InvalidInput(
                "An exam that adapts or finishes early acts on each answer as it comes, so nobody "
                "can go back in it. Set `delivery.navigation` to `forward`.",
                code="forward_only",
            )

    def check_levels(self, levels: tuple[str, ...]) -> None:
        if unknown := {*self.messages, *self.next_steps, *self.grades} - set(levels):
            raise InvalidInput(
                f"There is a message, link or grade for '{min(unknown)}', which is not a level of "
                f"this exam ({', '.join(levels) or 'it has none'})."
            )
        if levels and self.grades.get(levels[0]):
            raise InvalidInput(
                f"The grade for '{levels[0]}' must be 0: an LMS may take any more as a pass."
            )

    def by_new_levels(self, old: tuple[str, ...], new: tuple[str, ...]) -> dict[str, Any]:
        """What goes with each level, for a version whose levels were renamed, added or removed."""
        same_count = len(old) == len(new)
        renamed = dict(zip(old, new, strict=True)) if same_count else {name: name for name in new}
        grades = {renamed[name]: grade for name, grade in self.grades.items() if name in renamed}
        return {
            "messages": {renamed[n]: text for n, text in self.messages.items() if n in renamed},
            "next_steps": {renamed[n]: to for n, to in self.next_steps.items() if n in renamed},
            "grades": {
                name: grade for name, grade in grades.items() if name != new[0] or not grade
            },
        }
