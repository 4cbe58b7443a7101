"""An attempt item by item: what was asked, when, and how the probabilities moved."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from fractions import Fraction
from statistics import median_low

import numpy as np
from pydantic import Field
from sqlalchemy import Connection

from cutline.db.database import off_loop
from cutline.engine import NOT_GIVEN, Procedure, Responses, classify_sheets
from cutline.items.score import Total
from cutline.services.attempts import store
from cutline.services.attempts.free import changes
from cutline.services.attempts.listening import plays
from cutline.services.attempts.listening.plays import Play
from cutline.services.attempts.model import Attempt, Bookmarks, Change, Step
from cutline.services.exams.kinds.kind import Outcome
from cutline.services.results import history
from cutline.services.results.entries import Entry, entries
from cutline.services.results.recomputing import supported
from cutline.services.results.stopping_bounds import BoundsAt, bounds_of
from cutline.services.results.topics import TopicScore, topic_scores
from cutline.services.values import Value

LONG_GAP_SECONDS = 300
LONG_GAP_MEDIANS = 4


class Question(Value):
    """Safe HTML, in which media are at `media/DIGEST`."""

    html: str
    answer: list[str] | None = Field(description="As given; null if the caller marked, or erased.")
    key: list[str]
    feedback: list[str] = Field([], description="What the author wrote for this very answer.")


class GivenAnswer(Value):
    at: datetime
    blank: bool = Field(description="The answer was cleared.")
    answer: list[str] | None = Field(description="As in `question`, and null where that is.")
    score: Total | None = Field(description="Null unless the caller marked.")


class TimelineItem(Value):
    step: int
    item: str
    item_version: int
    item_version_id: str
    topic: str | None
    shown_at: datetime
    answered_at: datetime | None
    seconds: float | None = Field(
        description="Spent on the whole step: since any reopening, or with `free` navigation over "
        "all visits to it."
    )
    long_gap: bool = Field(description="Over five minutes an item, and four times their usual.")
    blank: bool = Field(description="The step was sent with no answer to this item.")
    right: bool | None = Field(description="Full marks by today's key; null if not answered.")
    score: Total | None = Field(description="The marks earned, likewise.")
    out_of: Total = Field(description="What the item is worth.")
    remarked: bool = Field(description="A correction changed the mark.")
    trial: bool = Field(description="Given unscored, to calibrate it.")
    dropped: bool = Field(description="Its key proved wrong, so it counts for nothing.")
    relaxed: tuple[str, ...] = Field(description="Constraints that gave way for it.")
    probabilities: dict[str, float] | None = Field(description="Of each level, after this answer.")
    question: Question | None = Field(description="Null unless the key may manage.")
    changes: list[GivenAnswer] = Field(
        [], description="With `free` navigation, each answer that it has had, oldest first."
    )
    flagged: bool = Field(False, description="The examinee marked it to come back to.")
    plays: list[Play] = Field([], description="Of its recordings, where the exam limits them.")


class Timeline(Value):
    items: list[TimelineItem]
    topics: list[TopicScore] = Field(description="As the result that stands counts them.")
    corrected_since_result: bool = Field(description="The items' marks are newer than that result.")
    decided: bool = Field(description="Whether these answers are enough for the exam's rule.")
    bounds: list[BoundsAt] | None = Field(
        description="The marks beside those that would have ended it. Null unless the exam can "
        "finish early. They depend on the order of the attempt's own marks."
    )
    supports: Outcome | None = Field(
        description="What they give by today's keys. If undecided, a fixed exam counts unanswered "
        "items wrong, but one that can finish early goes by its share of the marks. Null for a "
        "pilot without levels."
    )


def timeline(conn: Connection, attempt_id: str, *, with_keys: bool) -> Timeline:
    return timeline_of(conn, store.get(conn, attempt_id), with_keys=with_keys)


def timeline_of(conn: Connection, attempt: Attempt, *, with_keys: bool) -> Timeline:
    """An answer beside its mark gives the key away, so answers come only `with_keys`."""
    given = entries(conn, attempt)
    procedure = attempt.version.procedure
    probabilities = off_loop(_probabilities, procedure, given) if procedure else {}
    resumed = history.times_resumed(conn, attempt.id)
    seconds = {entry.step.number: _seconds(entry.step, resumed) for entry in given}
    if attempt.navigation == "free":
        spent = Bookmarks.of(attempt).seconds
        seconds = {number: spent.get(number, 0.0) for number in seconds}
    paces = [_pace(e.step, seconds[e.step.number]) for e in given if e.step.answered_at]
    long_gap = max(LONG_GAP_SECONDS, LONG_GAP_MEDIANS * median_low(paces or [0]))
    items = [
        _item(
            entry,
            probabilities.get(entry.item.name),
            seconds[entry.step.number],
            long_gap,
            with_keys,
        )
        for entry in given
    ]
    if attempt.navigation == "free":
        items = _with_changes(conn, attempt, given, items, with_keys)
    if played := plays.history(conn, attempt.id):
        items = [_with_plays(e, item, played) for e, item in zip(given, items, strict=True)]
    steps = store.steps(conn, attempt.id)
    found = supported(conn, attempt, steps)
    topics = topic_scores(conn, attempt, given)
    return Timeline(
        items=items,
        topics=topics,
        corrected_since_result=any(map(_corrected_since_result, given)),
        decided=found.decided,
        bounds=bounds_of(conn, attempt, steps),
        supports=found.outcome,
    )


def _with_changes(
    conn: Connection,
    attempt: Attempt,
    given: Sequence[Entry],
    items: Sequence[TimelineItem],
    with_keys: bool,
) -> list[TimelineItem]:
    made: dict[str, list[Change]] = defaultdict(list)
    for change in changes.of_attempt(conn, attempt.id):
        own = made[change.item]
        last = (own[-1].answer, own[-1].mark, own[-1].blank) if own else (None, None, True)
        if (change.answer, change.mark, change.blank) != last:
            own.append(change)
    flagged = {number for number, flag in Bookmarks.of(attempt).flags.items() if flag.on}
    return [
        item.model_copy(
            update={
                "changes": [_given(entry, change, with_keys) for change in made[item.item]],
                "flagged": item.step in flagged,
            }
        )
        for entry, item in zip(given, items, strict=True)
    ]


def _with_plays(entry: Entry, item: TimelineItem, played: dict[int, list[Play]]) -> TimelineItem:
    own = [play for play in played.get(item.step, ()) if play.recording in entry.item.media]
    return item.model_copy(update={"plays": own})


def _given(entry: Entry, change: Change, with_keys: bool) -> GivenAnswer:
    answer = None
    if with_keys and change.answer is not None:
        number_format = entry.step.shown.number_format
        answer = entry.item.answer_html(change.answer, entry.options, number_format)
    return GivenAnswer(at=change.at, blank=change.blank, answer=answer, score=change.mark)


def _corrected_since_result(entry: Entry) -> bool:
    if entry.counted is None:
        return entry.scored
    return not entry.scored or (entry.counted.marks, entry.counted.worth) != (
        entry.mark,
        entry.worth,
    )


def _item(
    entry: Entry,
    probabilities: dict[str, float] | None,
    seconds: float,
    long_gap: float,
    with_keys: bool,
) -> TimelineItem:
    step = entry.step
    return TimelineItem(
        step=step.number,
        item=entry.item.name,
        item_version=entry.version_number,
        item_version_id=entry.version_id,
        topic=entry.item.topic,
        shown_at=step.shown_at,
        answered_at=step.answered_at,
        seconds=seconds if step.answered_at else None,
        long_gap=_pace(step, seconds) > long_gap,
        blank=step.answers is not None and entry.answer is None,
        right=entry.right,
        score=entry.mark,
        out_of=entry.worth,
        remarked=entry.mark != (step.marks or {}).get(entry.item.name),
        trial=step.shown.trial,
        dropped=entry.dropped,
        relaxed=step.shown.relaxed,
        probabilities=probabilities,
        question=question_of(entry) if with_keys else None,
    )


def question_of(entry: Entry) -> Question | None:
    item = entry.item
    if item.html is None:
        return None
    read_as = entry.read_as
    answer = item.answer_html(entry.answer, entry.options, read_as)
    key = item.key_html(entry.options, entry.step.shown.number_format)
    return Question(
        html=item.html,
        answer=answer if entry.step.answers else None,
        key=key,
        feedback=item.answer_feedback(entry.answer, read_as),
    )


def _seconds(step: Step, resumed: Sequence[datetime]) -> float:
    """Time in which nobody could answer is not the examinee's."""
    answered_at = step.answered_at or step.shown_at
    since = max([step.shown_at, *(moment for moment in resumed if moment <= answered_at)])
    # Two workers' clocks may differ a little.
    return max(0.0, (answered_at - since).total_seconds())


def _pace(step: Step, seconds: float) -> float:
    return seconds / len(step.shown.items)


def _probabilities(procedure: Procedure, given: Sequence[Entry]) -> dict[str, dict[str, float]]:
    """After each scored item: sheet k holds the first k answers."""
    marks = {entry.item.name: entry.mark or 0 for entry in given if entry.scored}
    if not marks:
        return {}
    names = tuple(marks)
    so_far = np.where(np.tri(len(names), dtype=bool), 0, NOT_GIVEN).astype(np.int8)
    earned = tuple((Fraction(mark),) for mark in marks.values())  # each item's one outcome
    verdicts = classify_sheets(procedure, Responses(names, names, so_far, marks=earned))
    return {name: v.probabilities for name, v in zip(names, verdicts, strict=True) if v}
