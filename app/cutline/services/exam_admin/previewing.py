"""One person's questions in an exam that is not published. No exam or attempt is stored."""

import secrets
from collections.abc import Mapping
from itertools import cycle

from pydantic import Field

from cutline.engine.simulation.leaks import Leaks
from cutline.services.banks.item_versions import ItemVersion
from cutline.services.exam_admin import publishing
from cutline.services.exam_admin.publishing import PublishExam
from cutline.services.exams.blueprint import Blueprint
from cutline.services.exams.delivery import Delivery
from cutline.services.exams.kinds.draws import Draws
from cutline.services.exams.kinds.finishing_early import FinishingEarly
from cutline.services.exams.kinds.fixed import Fixed
from cutline.services.exams.kinds.kind import Ask, Evidence, Marks
from cutline.services.values import Value
from cutline.services.work.run import Run


class PreviewExam(PublishExam):
    job_kind = "PreviewExam"


class PreviewedItem(Value):
    item: str
    version_id: str
    topic: str | None
    options: tuple[str, ...] = Field(description="Their ids, in the order shown.")


class ExamPreview(Value):
    steps: list[list[PreviewedItem]] = Field(
        description="One draw. In an adaptive exam, for someone right on two steps in three."
    )
    same_for_everyone: bool
    worths_differ: bool = Field(description="Whether examinees are told each question's marks.")
    levels: tuple[str, ...]
    cut_source: str | None
    delivery: Delivery
    leaks: Leaks | None = None
    warnings: list[str]


def preview_exam(run: Run, request: PreviewExam) -> ExamPreview:
    """It is refused wherever publishing would be."""
    _, versions, draft = publishing.drafted(run, request)
    blueprint, seed = draft.blueprint, secrets.randbits(62)
    form = blueprint.form
    return ExamPreview(
        steps=[
            [_shown(blueprint, seed, versions, name) for name in names]
            for names in _steps(blueprint, seed)
        ],
        same_for_everyone=type(form) is Fixed and not form.drawn,
        worths_differ=blueprint.worths_differ,
        levels=blueprint.levels,
        cut_source=blueprint.cut_source,
        delivery=run.db.read(publishing.delivery_of, request, blueprint, run.stamp.now),
        leaks=draft.leaks,
        warnings=draft.warnings,
    )


def _steps(blueprint: Blueprint, seed: int) -> list[tuple[str, ...]]:
    form = blueprint.form
    if isinstance(form, FinishingEarly):
        return [testlet.items for testlet in form.sitting(Draws(seed)).order]
    if isinstance(form, Fixed):
        return [testlet.items for testlet in form.remaining(Draws(seed), {})]
    steps, scored, trials = [], list[Marks](), list[str]()
    rights = cycle((True, True, False))
    while isinstance(move := blueprint.next_move(seed, (), Evidence(scored, trials)), Ask):
        steps.append(move.items)
        if move.trial:
            trials += move.items
        else:
            right = next(rights)
            scored.append({name: form.worth(name) * right for name in move.items})
    return steps


def _shown(
    blueprint: Blueprint, seed: int, versions: Mapping[str, ItemVersion], name: str
) -> PreviewedItem:
    item = versions[name].item
    order = [option.id for option in item.options]
    return PreviewedItem(
        item=name,
        version_id=versions[name].id,
        topic=item.topic,
        options=tuple(blueprint.option_order(seed, name, order) if item.shuffle else order),
    )
