"""What an examinee is told at the end. What the exam's settings withhold is never loaded."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection

from cutline.items.numbers import NumberFormat
from cutline.marks import Mark
from cutline.services.attempts import store
from cutline.services.attempts.entry import retaking, starting
from cutline.services.attempts.entry.retake_rules import Bar
from cutline.services.attempts.model import Attempt, AttemptView, Result
from cutline.services.exams.delivery import NextStep
from cutline.services.results import holding
from cutline.services.results.entries import entries
from cutline.services.results.timeline import Question, question_of
from cutline.services.results.topics import ToldTopic, to_work_on, told

# A skill is called above or below its standard only with this much probability behind it.
SURE = 0.8


@dataclass(frozen=True)
class Reviewed:
    number: int
    passage: str | None
    question: Question | None
    mark: Mark
    worth: Mark
    feedback: str | None
    true_or_false: bool


@dataclass(frozen=True)
class Feedback:
    topics: Sequence[ToldTopic]
    to_work_on: Sequence[str]
    skills: dict[str, bool | None]  # whether each dimension meets its cut; None if too close
    answers: Sequence[Reviewed]
    in_marks: bool  # False if each item is right or wrong, for one mark
    number_format: NumberFormat


@dataclass(frozen=True)
class Ending:
    attempts_left: int = 0
    later_attempt: retaking.Later | None = None
    result: Result | None = None
    message: str | None = None  # what staff wrote for its level
    next_step: NextStep | None = None
    feedback: Feedback | None = None
    held: bool = False  # there is a result to come
    held_until: datetime | None = None  # None if it is for staff to release it, or to close
    keys_held: bool = False
    retake_bar: Bar | None = None


def of(conn: Connection, view: AttemptView, now: datetime) -> Ending:
    attempt = view.attempt
    if attempt.seen_status(now) not in ("finished", "incomplete"):
        return Ending()
    allowed = attempt.delivery.feedback if attempt.status == "finished" else "nothing"
    # A pilot has no level to wait for.
    to_tell = allowed in ("topics", "answers") or (allowed == "level" and view.result is not None)
    held = to_tell and attempt.is_held(now)
    if held:
        allowed = "nothing"
    keys_held = allowed == "answers" and holding.of(conn, attempt.exam_id, now).keys_held
    with_keys = allowed == "answers" and not keys_held
    result = None if allowed == "nothing" else view.result
    message, next_step = _for_level(conn, attempt, result.level) if result else (None, None)
    allowance = starting.allowance(conn, attempt.enrolment_id, now)
    return Ending(
        attempts_left=allowance.attempts_left,
        later_attempt=retaking.later_attempt(conn, attempt),
        result=result,
        message=message,
        next_step=next_step,
        feedback=_feedback(conn, view, with_keys) if allowed in ("topics", "answers") else None,
        held=held,
        held_until=attempt.delivery.results_due if held else None,
        keys_held=keys_held,
        retake_bar=allowance.retake_bar,
    )


def _for_level(
    conn: Connection, attempt: Attempt, level: str
) -> tuple[str | None, NextStep | None]:
    """Messages go by the newest version's names for the levels, which may not be this one's."""
    newest = store.newest_version(conn, attempt).blueprint.levels
    carried = attempt.delivery.by_new_levels(newest, attempt.version.blueprint.levels)
    return carried["messages"].get(level), carried["next_steps"].get(level)


def _feedback(conn: Connection, view: AttemptView, with_keys: bool) -> Feedback:
    attempt = view.attempt
    given = entries(conn, attempt)
    answers = [
        Reviewed(
            number,
            e.item.passage,
            question_of(e),
            e.mark or 0,
            e.worth,
            e.item.feedback,
            e.item.is_true_or_false,
        )
        for number, e in enumerate(given, start=1)
        if e.scored and with_keys
    ]
    has_one_cut = len(attempt.version.blueprint.levels) == 2
    dimensions = (view.result and has_one_cut and view.result.dimensions) or {}
    topics = told(conn, attempt, view.result, given)
    # Where the dimensions are the topics, each is told once, by its standing.
    judged = {each.topic for each in topics if each.standing}
    skills = {n: _meets_cut(each["above_cut"]) for n, each in dimensions.items() if n not in judged}
    return Feedback(
        topics,
        to_work_on(attempt.version, view.result, topics),
        skills if len(dimensions) > 1 else {},
        answers,
        bool(attempt.version.blueprint.form.item_outcomes),
        attempt.delivery.numbers,
    )


def _meets_cut(chance: float | None) -> bool | None:
    return None if chance is None or 1 - SURE < chance < SURE else chance >= SURE
