"""The record of a decision, for an appeal."""

from datetime import datetime
from typing import Literal

from pydantic import Field
from sqlalchemy import Connection, select

from cutline.db.statements import one
from cutline.db.tables.exams import exam_versions
from cutline.engine import Design
from cutline.engine.early_finish.rule import EarlyFinish
from cutline.engine.explanations import full_test, unlikely_decisions
from cutline.services.attempts import store
from cutline.services.banks import calibrations
from cutline.services.banks.calibrations import CalibrationSummary
from cutline.services.exams import versions
from cutline.services.exams.blueprint import Blueprint, Citation
from cutline.services.results import history, listing
from cutline.services.results.history import Action, Revision
from cutline.services.results.listing import AttemptSummary
from cutline.services.results.timeline import Timeline, timeline_of
from cutline.services.values import Value

# What the reader may know: everything, marks without answers, or neither.
Reader = Literal["author", "viewer", "candidate"]


class ErrorRates(Value):
    """How the design did when it was published."""

    basis: str = Field("simulated", description="Or `cross-validated`, on a pilot's answers.")
    examinees: int = Field(description="How many it was tried on.")
    false_pass: float
    false_fail: float
    accuracy_by_level: dict[str, float]


class Basis(Value):
    """The exam version that gave the latest result."""

    exam_version: int
    exam_version_id: str
    published_at: datetime
    levels: tuple[str, ...]
    cut_source: str | None = Field(description="The pass mark, and where it came from.")
    standard: Citation | None = Field(description="The study that set it, if one did.")
    topic_marks: dict[str, float] = Field(description="The share that masters each topic.")
    full_test: str | None = Field(
        description="The total that an adaptive exam predicts, if its levels come from one. The "
        "confidence is then the chance that the full test would give this level."
    )
    decision_rule: str | None = Field(
        description="The threshold, if the exam can give a level that is less likely than another."
    )
    early_finish: EarlyFinish | None = Field(description="The risks, if it could finish early.")
    guarantee: str | None = Field(description="What those risks promise, and what that assumes.")
    in_marks: bool = Field(description="False if each item is right or wrong, for one mark.")
    calibration: CalibrationSummary | None = Field(description="Null for a fixed exam.")
    design: Design | None
    error_rates: ErrorRates | None
    provisional: tuple[str, ...] = Field(description="Why results are provisional, if they are.")


class Receipt(Value):
    shown_at: datetime
    answered_at: datetime | None
    seconds: float | None
    blank: bool


class Event(Value):
    """A change to the attempt, as the candidate is told of it."""

    at: datetime
    event: history.Kind | Literal["decided"]
    level: str | None


class Record(Value):
    attempt: AttemptSummary
    time_zone: str
    extra_minutes: int
    basis: Basis
    receipts: list[Receipt] = Field(description="One for each item given, in order.")
    all_scored: bool = Field(description="False if any answered item was on trial or dropped.")
    events: list[Event]
    timeline: Timeline | None = Field(description="Null in the candidate's copy.")
    revisions: list[Revision] | None = Field(description="Null in the candidate's copy.")
    actions: list[Action] | None = Field(description="Null in the candidate's copy.")


def record(conn: Connection, attempt_id: str, reader: Reader) -> Record:
    """Candidates remember their answers, so any item's mark would tell them its key. So would a
    step in the probabilities, a small topic's score, two revisions' scores, or a staff note."""
    attempt = store.get(conn, attempt_id)
    timeline = timeline_of(conn, attempt, with_keys=reader == "author")
    revisions = history.revisions(conn, attempt_id)
    actions = history.actions(conn, attempt_id, with_keys=reader == "author")
    for_staff = reader != "candidate"
    summary = listing.get(conn, attempt_id)
    return Record(
        attempt=summary if for_staff else _without_topics(summary),
        time_zone=attempt.delivery.time_zone,
        extra_minutes=attempt.extra_minutes,
        basis=_basis(conn, revisions[-1].exam_version_id if revisions else attempt.version.id),
        receipts=[
            Receipt(
                shown_at=item.shown_at,
                answered_at=item.answered_at,
                seconds=item.seconds,
                blank=item.blank,
            )
            for item in timeline.items
        ],
        all_scored=not any(i.answered_at and (i.trial or i.dropped) for i in timeline.items),
        events=_events(revisions, actions),
        timeline=timeline if for_staff else None,
        revisions=revisions if for_staff else None,
        actions=actions if for_staff else None,
    )


def _without_topics(attempt: AttemptSummary) -> AttemptSummary:
    result = attempt.result and attempt.result.model_copy(update={"topics": {}})
    return attempt.model_copy(update={"result": result})


def _topic_marks(blueprint: Blueprint) -> dict[str, float]:
    topics = dict.fromkeys(filter(None, blueprint.form.topics.values())) if blueprint.levels else {}
    return {topic: float(share) for topic in topics if (share := blueprint.form.topic_mark(topic))}


def _events(revisions: list[Revision], actions: list[Action]) -> list[Event]:
    events = [Event(at=each.at, event=each.action, level=None) for each in actions]
    events += [Event(at=each.created_at, event="decided", level=each.level) for each in revisions]
    return sorted(events, key=lambda event: event.at)


def _basis(conn: Connection, version_id: str) -> Basis:
    version = versions.load(conn, version_id)
    columns = select(*exam_versions.c["created_at", "figures"])
    row = one(conn, columns.where(exam_versions.c.id == version_id), "version")
    facts, calibration_id = version.blueprint.form.facts, version.calibration_id
    return Basis(
        exam_version=version.number,
        exam_version_id=version.id,
        published_at=row.created_at,
        levels=version.blueprint.levels,
        cut_source=version.blueprint.cut_source,
        standard=version.blueprint.standard,
        topic_marks=_topic_marks(version.blueprint),
        full_test=version.procedure and full_test(version.procedure),
        decision_rule=version.procedure and unlikely_decisions(version.procedure),
        early_finish=facts.early_finish,
        guarantee=facts.early_finish and facts.early_finish.guarantee,
        in_marks=bool(version.blueprint.form.item_outcomes),
        calibration=calibrations.summary(conn, calibration_id) if calibration_id else None,
        design=facts.design,
        error_rates=row.figures
        and ErrorRates(**{k: row.figures[k] for k in ErrorRates.model_fields if k in row.figures}),
        provisional=facts.provisional,
    )
