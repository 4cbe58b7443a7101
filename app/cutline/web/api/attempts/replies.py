"""An attempt as the API shows it."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from fastapi import Request
from pydantic import BaseModel, Field, JsonValue

from cutline.items.content.formulas import for_every_browser
from cutline.items.content.html import with_media_prefix
from cutline.items.item import Answer, ItemType, Option
from cutline.items.numbers import NumberFormat
from cutline.items.score import Total
from cutline.services.access.keys import Key
from cutline.services.attempts import marks, views
from cutline.services.attempts.free import as_sent
from cutline.services.attempts.model import (
    AttemptView,
    Paper,
    PendingItem,
    PendingStep,
    Result,
    Status,
    Step,
)
from cutline.services.exams.delivery import Navigation
from cutline.services.exams.versions import Version
from cutline.web.context import attempt_url, runtime_of


class OptionReply(BaseModel):
    id: str = Field(description="The position shown, from 1.")
    html: str


class PartReply(BaseModel):
    id: str = Field(description="Its place, from 1. A gap is `<span data-gap=ID>` in the item.")
    html: str = Field(description="What is to be matched. Empty for a gap.")
    type: Literal["choice", "text", "number"]
    options: list[OptionReply] = Field(description="Empty for a typed gap.")
    unit: str | None = Field(description="What to show beside a number's box.")


class ItemReply(BaseModel):
    item: str
    type: ItemType | None
    html: str | None = Field(description="Null in a bank without text.")
    marks: Total = Field(description="What it is worth.")
    options: list[OptionReply]
    parts: list[PartReply] = Field(description="Empty except for `match` and `gaps`.")
    unit: str | None = Field(description="What to show beside a number's box.")


class StepReply(BaseModel):
    number: int
    passage: str | None
    items: list[ItemReply]
    number_format: NumberFormat = Field(
        description="The decimal mark by which an answer such as `1.500` or `1,500` is read."
    )


class StepState(BaseModel):
    number: int
    answered: bool = Field(description="Whether each of its items has an answer.")
    flagged: bool
    revision: int = Field(description="It rises whenever an answer to it is stored.")


class FreeStepReply(StepReply, StepState):
    answers: dict[str, Answer] | None = Field(description="As sent. Null where the caller marks.")
    scores: dict[str, Total | None] | None = Field(description="Null unless the caller marks.")


class AttemptReply(BaseModel):
    id: str
    exam_id: str
    examinee: str
    status: Status
    url: str | None = Field(description="The examinee's own link; null unless the key may deliver.")
    answered: int = Field(description="Items answered so far.")
    navigation: Navigation
    step: StepReply | None = Field(
        description="What to answer; null unless the key may deliver. With `free` navigation it "
        "follows the one answered last, and is null after the last of all: then submit."
    )
    steps: list[StepState] | None = Field(description="Null unless it is open and `free`.")
    result: Result | None = Field(description="While `held`, null unless the key may read results.")
    held: bool = Field(description="True while the examinee may not be told the result.")
    started_at: datetime | None
    deadline: datetime | None
    closed_at: datetime | None = Field(description="When it closed, or its result last changed.")
    metadata: dict[str, JsonValue]


def attempt_reply(request: Request, key: Key, view: AttemptView) -> AttemptReply:
    attempt = view.attempt
    url = attempt_url(request, attempt.token) if "deliver" in key.scopes else None
    held = attempt.is_held(runtime_of(request).now())
    return AttemptReply(
        id=attempt.id,
        exam_id=attempt.exam_id,
        examinee=attempt.examinee.identifier,
        status=attempt.status,
        url=url,
        answered=attempt.answered,
        step=_step(view.step, attempt.version, f"{url}/media/") if view.step and url else None,
        navigation=attempt.navigation if attempt.started_at else attempt.delivery.navigation,
        steps=[_state(view.paper, step) for step in view.paper.steps] if view.paper else None,
        result=None if held and "results" not in key.scopes else view.result,
        held=held,
        started_at=attempt.started_at,
        deadline=attempt.deadline,
        closed_at=attempt.closed_at,
        metadata=attempt.launch.metadata,
    )


def free_step_reply(request: Request, view: AttemptView) -> FreeStepReply:
    attempt, paper, step = view.attempt, view.paper, view.step
    assert paper and step
    media = f"{attempt_url(request, attempt.token)}/media/"
    answers, by_caller = as_sent.answers(paper, step), attempt.version.blueprint.marking == "caller"
    scores = {name: paper.latest[name].mark if name in paper.latest else None for name in answers}
    return FreeStepReply(
        **vars(_step(step, attempt.version, media))
        | vars(_state(paper, paper.steps[step.number - 1])),
        answers=None if by_caller else answers,
        scores=scores if by_caller else None,
    )


def _state(paper: Paper, step: Step) -> StepState:
    return StepState(
        number=step.number,
        answered=paper.answered(step) == len(step.shown.items),
        flagged=paper.is_flagged(step),
        revision=paper.revision(step),
    )


def _step(step: PendingStep, version: Version, media: str) -> StepReply:
    return StepReply(
        number=step.number,
        passage=_shown("".join(step.passages), media) or None,
        items=[_item(shown, version, media) for shown in step.items],
        number_format=step.number_format,
    )


def _item(shown: PendingItem, version: Version, media: str) -> ItemReply:
    item = shown.item
    parts = [
        PartReply(
            id=id,
            html=_shown(part.html, media),
            type=part.asks.type,
            options=_options(options, media),
            unit=getattr(part.asks, "unit", "") or None,
        )
        for id, part, options in views.parts_of(shown)
    ]
    return ItemReply(
        item=item.name,
        type=item.type,
        marks=marks.worth(version, item),
        unit=getattr(item, "unit", "") or None,
        html=item.html and _shown(item.html, media),
        options=[] if parts else _options(shown.options, media),
        parts=parts,
    )


def _options(shown: Sequence[Option], media: str) -> list[OptionReply]:
    return [
        OptionReply(id=str(position), html=_shown(option.html, media))
        for position, option in enumerate(shown, start=1)
    ]


def _shown(html: str, media: str) -> str:
    return with_media_prefix(for_every_browser(html), media)
