"""Start, read and answer attempts."""

import json
from typing import Self

from fastapi import APIRouter, Request, Response
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    FiniteFloat,
    JsonValue,
    field_validator,
    model_validator,
)

from cutline.items.item import Answer
from cutline.services.access.keys import Key
from cutline.services.attempts import answering, views
from cutline.services.attempts.entry import starting
from cutline.services.attempts.entry.enrolling import Person
from cutline.services.attempts.free import revising
from cutline.services.attempts.model import Launch
from cutline.services.attempts.replies import Answers, Scores
from cutline.services.values import Name
from cutline.web.api.attempts.replies import (
    AttemptReply,
    FreeStepReply,
    attempt_reply,
    free_step_reply,
)
from cutline.web.api.conventions.auth import Deliverer, DelivererOrReader
from cutline.web.api.conventions.errors import refusals
from cutline.web.attempts import up_to_date
from cutline.web.context import Context, runtime_of

router = APIRouter(tags=["Attempts"])

LARGEST_METADATA = 4096


class NewAttempt(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        coerce_numbers_to_str=True,
        json_schema_extra={"examples": [{"examinee": "candidate-17", "metadata": {"order": 4}}]},
    )

    examinee: Name = Field(description="Your identifier for the person.")
    name: Name | None = Field(None, description="What pages call them.")
    update_people: bool = Field(
        False, description="True if a known identifier with another name is the same person."
    )
    start: bool = Field(True, description="False only invites: nothing is shown, no clock runs.")
    return_url: str | None = Field(
        None,
        max_length=2000,
        description="Where the result page leads back to. Its origin must be one of the key's.",
    )
    metadata: dict[str, JsonValue] = Field(
        {},
        description="Your own data, up to 4 kB. It comes back with the attempt and its webhooks.",
    )

    @field_validator("metadata")
    @classmethod
    def _small(cls, metadata: dict[str, JsonValue]) -> dict[str, JsonValue]:
        if (
            len(json.dumps(metadata, ensure_ascii=False, allow_nan=False).encode())
            > LARGEST_METADATA
        ):
            raise ValueError(f"must be {LARGEST_METADATA} bytes at most")
        return metadata

    def launch(self, key: Key) -> Launch:
        if self.return_url is not None:
            key.check_return_url(self.return_url)
        return Launch(return_url=self.return_url, frame_origins=key.origins, metadata=self.metadata)


class StepAnswers(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        coerce_numbers_to_str=True,
        json_schema_extra={"examples": [{"answers": {"Q17": "2"}}, {"scores": {"Q17": True}}]},
    )

    answers: dict[str, str | list[str] | dict[str, str | None] | None] | None = Field(
        None,
        description="By item: an option's id, a list of them, typed text, or null for none. "
        "For `match` and `gaps`, an object with an option's id or typed text for each part.",
    )
    scores: dict[str, int | FiniteFloat | bool] | None = Field(
        None, description="By item, where the caller marks: true, false or the marks earned."
    )
    revision: int | None = Field(
        None,
        ge=0,
        description="With `free` navigation: the step's `revision` as you last read it. Then a "
        "late retry, or another device, never replaces an answer that it has not seen.",
    )
    flagged: bool | None = Field(
        None, description="With `free` navigation: to come back to. It may be sent alone."
    )

    @model_validator(mode="after")
    def _one_of_the_two(self) -> Self:
        count = (self.answers is not None) + (self.scores is not None)
        if count > 1 or (count == 0 and self.flagged is None):
            raise ValueError("Send either answers or scores.")
        return self

    def reply(self) -> Answers | Scores | None:
        if self.answers is None:
            return None if self.scores is None else Scores(self.scores)
        given: dict[str, Answer] = {
            name: {part: each or "" for part, each in sent.items()}
            if isinstance(sent, dict)
            else sent
            for name, sent in self.answers.items()
        }
        return Answers(given)


@router.put(
    "/attempts/{attempt_id}/steps/{number}",
    responses=refusals(
        404,
        conflicts="already_answered, wrong_step, attempt_closed, attempt_not_started, "
        "answer_changed, forward_only, too_many_changes",
    ),
)
async def answer_step(
    request: Request, caller: Deliverer, attempt_id: str, number: int, body: StepAnswers
) -> AttemptReply:
    """The reply comes once the answers are on disk. Sending the same ones again is safe.

    With `free` navigation any step may be answered, and answered again. Null clears an answer.
    """
    db = runtime_of(request).db  # each dependency costs the commonest request a few per cent
    reply, now = body.reply(), caller.stamp.now
    view = await db.write(
        answering.answer, attempt_id, number, reply, now, body.revision, body.flagged
    )
    return attempt_reply(request, caller.key, view)


@router.get(
    "/attempts/{attempt_id}/steps/{number}",
    responses=refusals(404, conflicts="forward_only, attempt_not_started"),
)
async def get_step(
    request: Request, context: Context, caller: Deliverer, attempt_id: str, number: int
) -> FreeStepReply:
    """Any step of an attempt with `free` navigation, with its latest answers."""
    return free_step_reply(request, await context.db.read(revising.read_step, attempt_id, number))


@router.post(
    "/attempts/{attempt_id}/submit",
    responses=refusals(404, conflicts="forward_only, attempt_closed, attempt_not_started"),
)
async def submit_attempt(
    request: Request, context: Context, caller: Deliverer, attempt_id: str
) -> AttemptReply:
    """End an attempt with `free` navigation. Blanks count as wrong. Sending it again is safe."""
    view = await context.db.write(revising.submit, attempt_id, caller.stamp.now)
    return attempt_reply(request, caller.key, view)


@router.post(
    "/exams/{exam_id}/attempts",
    status_code=201,
    responses={
        200: {"model": AttemptReply, "description": "The attempt that this examinee has already"},
        **refusals(
            404,
            conflicts="no_attempts_left, retake_too_soon, already_passed, result_held, "
            "exam_not_open_yet, exam_closed, identity_conflict",
        ),
    },
)
async def start_attempt(
    request: Request,
    response: Response,
    context: Context,
    caller: Deliverer,
    exam_id: str,
    new: NewAttempt,
    update_people: bool = False,
) -> AttemptReply:
    """Start an attempt, or resume the one that this examinee has open."""
    view, created = await context.db.write(
        starting.begin,
        exam_id,
        Person(new.examinee, new.name, update=new.update_people or update_people),
        caller.stamp.now,
        launch=new.launch(caller.key),
        start_now=new.start,
    )
    response.status_code = 201 if created else 200
    return attempt_reply(request, caller.key, view)


@router.get("/attempts/{attempt_id}", responses=refusals(404))
async def get_attempt(
    request: Request, context: Context, caller: DelivererOrReader, attempt_id: str
) -> AttemptReply:
    """The pending step, or the result."""
    view = await up_to_date(context, await context.db.read_autocommit(views.by_id, attempt_id))
    return attempt_reply(request, caller.key, view)
