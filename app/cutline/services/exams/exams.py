"""An exam as staff and integrators see it."""

from datetime import datetime
from typing import Any

from pydantic import Field
from sqlalchemy import Connection, select

from cutline.db.statements import one
from cutline.db.tables.exams import exam_versions, exams
from cutline.engine import Design, Summary
from cutline.engine.early_finish.rule import EarlyFinish
from cutline.engine.explanations import full_test
from cutline.engine.simulation.leaks import Leaks
from cutline.errors import NotFound
from cutline.services.exams import versions
from cutline.services.exams.blueprint import Citation, Marking
from cutline.services.exams.content import Content
from cutline.services.exams.delivery import Delivery
from cutline.services.exams.kinds.kind import KindName
from cutline.services.values import Value

EXPOSED = (
    "This exam is public, so anyone can sit it and copy its questions. Do not use them in an exam "
    "whose result matters."
)


class Exam(Value):
    id: str
    title: str
    bank_id: str
    calibration_id: str | None
    version_id: str
    version: int
    kind: KindName
    marking: Marking
    levels: tuple[str, ...]
    cut_source: str | None = Field(description="Where the pass mark came from.")
    standard: Citation | None = Field(None, description="The study that set it, if one did.")
    full_test: str | None = Field(
        None, description="The total that an adaptive exam predicts, if its levels come from one."
    )
    max_items: int
    early_finish: EarlyFinish | None = Field(None, description="Its risks, if it can.")
    design: Design | None = Field(description="The design with every default resolved.")
    figures: dict[str, Any] | None = Field(description="How the design did when it was tried.")
    leaks: Leaks | None = Field(
        None,
        description="What earlier candidates' questions are worth to a weak one. "
        "Null for a pilot, or a version from before this was tried.",
    )
    placement: bool = Field(False, description="Whether its levels come from its questions' own.")
    false_pass_any_attempt: float | None = Field(
        None,
        description="About the most that the chance of a false pass can be, over all the attempts "
        "that one person is allowed. Null without `figures`.",
    )
    provisional: tuple[str, ...] = Field(description="Why results are provisional, if they are.")
    warnings: list[str]
    delivery: Delivery
    open_token: str = Field(description="While it is on, the open link is /open/{open_token}.")
    created_at: datetime
    archived_at: datetime | None = None
    # For pages, which ask what a kind does, never which it is.
    adapts: bool = Field(False, exclude=True)
    drawn: bool = Field(False, exclude=True)
    ends_when_clear: bool = Field(False, exclude=True)


class PublishedVersion(Value):
    id: str
    number: int
    created_at: datetime
    request: Content = Field(description="What was asked for, before defaults were resolved.")
    figures: dict[str, Any] | None = Field(description="How the design did when it was tried.")
    leaks: Leaks | None = None
    warnings: list[str]


def get(conn: Connection, exam_id: str) -> Exam:
    shown = (column for column in exams.c if column.name in Exam.model_fields)
    query = select(*shown, *exam_versions.c["figures", "leaks", "warnings"]).join_from(
        exams, exam_versions, exam_versions.c.id == exams.c.version_id
    )
    row = one(conn, query.where(exams.c.id == exam_id), "exam")
    version = versions.load(conn, row.version_id)
    blueprint = version.blueprint
    facts = blueprint.form.facts
    delivery = Delivery.model_validate_json(row.delivery)
    figures = Summary.model_validate(row.figures) if row.figures and facts.design else None
    warnings = [*row.warnings, EXPOSED] if delivery.public else row.warnings
    return Exam(
        **row._asdict() | {"delivery": delivery, "warnings": warnings},
        false_pass_any_attempt=figures and figures.false_pass_in(delivery.max_attempts),
        calibration_id=version.calibration_id,
        version=version.number,
        kind=blueprint.form.name,
        marking=blueprint.marking,
        levels=blueprint.levels,
        cut_source=blueprint.cut_source,
        standard=blueprint.standard,
        full_test=version.procedure and full_test(version.procedure),
        placement=bool(version.procedure and version.procedure.calibration.method == "labelled"),
        max_items=version.max_items,
        early_finish=facts.early_finish,
        design=facts.design,
        provisional=facts.provisional,
        adapts=facts.adapts,
        drawn=version.max_items < len(blueprint.items),
        ends_when_clear=facts.ends_when_clear,
    )


def history(conn: Connection, exam_id: str) -> list[PublishedVersion]:
    """Every version, newest first."""
    columns = exam_versions.c[
        "id", "number", "created_at", "request", "figures", "leaks", "warnings"
    ]
    query = select(*columns).where(exam_versions.c.exam_id == exam_id)
    rows = conn.execute(query.order_by(exam_versions.c.number.desc())).all()
    if not rows:
        raise NotFound("There is no such exam.")
    return [PublishedVersion(**row._asdict()) for row in rows]
