"""Exams as staff and integrators see them, and changes to their settings."""

from datetime import datetime
from typing import Any, Literal

from pydantic import Field
from sqlalchemy import Connection, select

from cutline.db.statements import one
from cutline.db.tables.exams import exam_versions, exams
from cutline.engine import Design
from cutline.errors import InvalidInput
from cutline.services.access import audit
from cutline.services.access.audit import Stamp
from cutline.services.exams import versions
from cutline.services.exams.blueprint import Adaptive, Marking
from cutline.services.exams.delivery import Delivery
from cutline.services.values import Value


class Exam(Value):
    id: str
    title: str
    bank_id: str
    calibration_id: str | None
    version_id: str
    version: int
    kind: Literal["adaptive", "fixed"]
    marking: Marking
    levels: tuple[str, ...]
    cut_source: str | None = Field(description="Where the pass mark came from.")
    max_items: int
    design: Design | None = Field(description="The design with every default resolved.")
    figures: dict[str, Any] | None = Field(description="How the design did in simulation.")
    provisional: tuple[str, ...] = Field(description="Why results are provisional, if they are.")
    warnings: list[str]
    delivery: Delivery
    open_token: str = Field(description="With an access code, the open link is /open/{open_token}.")
    created_at: datetime


def get(conn: Connection, exam_id: str) -> Exam:
    query = select(exams, *exam_versions.c["figures", "warnings"]).join_from(
        exams, exam_versions, exam_versions.c.id == exams.c.version_id
    )
    row = one(conn, query.where(exams.c.id == exam_id), "exam")
    version = versions.load(conn, row.version_id)
    blueprint = version.blueprint
    adaptive = blueprint.form if isinstance(blueprint.form, Adaptive) else None
    return Exam(
        **row._asdict() | {"delivery": Delivery.model_validate_json(row.delivery)},
        calibration_id=version.calibration_id,
        version=version.number,
        kind="adaptive" if adaptive else "fixed",
        marking=blueprint.marking,
        levels=blueprint.levels,
        cut_source=blueprint.cut_source,
        max_items=version.max_items,
        design=adaptive.design if adaptive else None,
        provisional=adaptive.calibration.provisional if adaptive else (),
    )


def change_settings(
    conn: Connection, exam_id: str, title: str, delivery: Delivery, stamp: Stamp
) -> Exam:
    """Running attempts keep the deadline that they started with."""
    check_levels(delivery, get(conn, exam_id).levels)
    change = exams.update().where(exams.c.id == exam_id)
    conn.execute(change.values(title=title, delivery=delivery.model_dump_json()))
    audit.record(conn, stamp, "exam.settings_changed", exam_id, title)
    return get(conn, exam_id)


def check_levels(delivery: Delivery, levels: tuple[str, ...]) -> None:
    if unknown := (delivery.messages.keys() | delivery.grades.keys()) - set(levels):
        raise InvalidInput(
            f"There is a message or grade for '{min(unknown)}', which is not a level of this exam "
            f"({', '.join(levels) or 'it has none'})."
        )
    if levels and delivery.grades.get(levels[0]):
        raise InvalidInput(
            f"The grade for '{levels[0]}' must be 0: an LMS may take any higher grade as a pass."
        )
