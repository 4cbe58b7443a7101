"""Publish an exam with the pass mark that a study gives its questions."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import ConfigDict, Field

from cutline.engine.calibration.cut_scores import FullMarks, totals_needed
from cutline.errors import InvalidInput
from cutline.marks import exact, written
from cutline.services.banks import banks, calibrations
from cutline.services.banks.item_versions import ItemVersion
from cutline.services.exam_admin import publishing
from cutline.services.exam_admin.publishing import PublishExam
from cutline.services.exams import choosing, drafting, exams
from cutline.services.exams import versions as exam_versions
from cutline.services.exams.content import Choices
from cutline.services.exams.delivery import Delivery
from cutline.services.exams.exams import Exam
from cutline.services.exams.kinds.fixed import Fixed
from cutline.services.standards import citing
from cutline.services.standards.citing import DoesNotApply, Mark, Standard, Test
from cutline.services.values import Name, Value
from cutline.services.work.jobs import JobRequest
from cutline.services.work.run import Run

Versions = Mapping[str, ItemVersion]


class Use(Value):
    model_config = ConfigDict(json_schema_extra={"examples": [{}, {"exam_id": "EXAM"}]})

    exam_id: str | None = Field(
        None, description="Gets a new version. Without it, the rated questions make a fixed exam."
    )
    title: Name | None = Field(None, description="For a new exam. By default, the bank's name.")
    delivery: Delivery = Field(Delivery(), description="Only the settings that are to differ.")


class UseStandard(Use, JobRequest):
    job_kind = "UseStandard"

    study_id: str


def use_standard(run: Run, use: UseStandard) -> Exam:
    standard = run.db.read(citing.load, use.study_id)
    bank = run.db.read(banks.get, standard.study.bank_id)
    versions = run.db.read(banks.active_versions, bank.id)
    try:
        if use.exam_id is None:
            rated = tuple(name for name in standard.rated if name in versions)
            if not rated:
                raise DoesNotApply("Every question that the panel rated is out of use.")
            items = rated if len(rated) < len(versions) else None
            request = PublishExam(title=use.title or bank.name, bank_id=bank.id, items=items)
        else:
            exam = run.db.read(exams.get, use.exam_id)
            if exam.bank_id != bank.id:
                raise InvalidInput("The exam was made from another bank than the study.")
            request = _next_version(run, exam, versions)
            if exam.standard and exam.standard.id == use.study_id:
                return exam
        marked = _adaptive if request.calibration_id else _fixed
        changes = marked(run, request, standard, versions)
        changes |= {"standard_id": use.study_id, "delivery": use.delivery}
        return publishing.publish_exam(run, request.model_copy(update=changes))
    except DoesNotApply as reason:
        raise DoesNotApply(f"The study cannot set this pass mark. {reason.message}") from None


def _next_version(run: Run, exam: Exam, versions: Versions) -> PublishExam:
    """Questions that have joined the bank since stay out of a fixed exam: only its mark changes."""
    request = run.db.read(publishing.next_request, exam.id, Choices())
    held = run.db.read(exam_versions.load, exam.version_id).blueprint.items
    if request.calibration_id or request.topics or request.items or versions.keys() <= held.keys():
        return request
    return request.model_copy(update={"items": tuple(name for name in held if name in versions)})


def _fixed(
    run: Run, request: PublishExam, standard: Standard, versions: Versions
) -> dict[str, Any]:
    unmarked: dict[str, Any] = {
        "cut_scores": (),
        "levels": (),
        "early_finish": None,
        "topic_marks": {},
    }
    form = drafting.draft_fixed(request.model_copy(update=unmarked), versions).blueprint.form
    assert isinstance(form, Fixed)
    mark = standard.mark_on(Test.of_fixed(form), versions)
    return {"cut_scores": _below(request.cut_scores[1:], mark)}


def _adaptive(
    run: Run, request: PublishExam, standard: Standard, versions: Versions
) -> dict[str, Any]:
    stored = run.db.read(calibrations.load, request.calibration_id or "")
    usable, _ = drafting.usable_part(stored, versions, request.include_withheld)
    calibration, _, _ = choosing.chosen_part(request, usable, versions)
    total = calibration.total
    unmarked = calibration.model_copy(update={"pass_mark": None})
    mark = standard.mark_on(Test.of_calibration(unmarked), versions)
    if total and not request.cut_scores and exact(total.totals[0]) == mark.needed:
        return {}
    if calibration.kind == "level_table":
        raise DoesNotApply(
            "The exam's calibration has only a table of levels, whose mark cannot be moved. "
            f"Calibrate from answers with the pass mark {mark.cut_score}, and publish with that."
        )
    higher = request.cut_scores[1:] or tuple(
        f"{n} marks" for n in (total.totals[1:] if total else ())
    )
    design = request.design
    if design and design.ability.cuts:
        ability = design.ability.model_copy(update={"cuts": None})
        design = design.model_copy(update={"ability": ability})
    return {"cut_scores": _below(higher, mark), "design": design}


def _below(higher: Sequence[str | float], mark: Mark) -> tuple[str | float, ...]:
    """The study's mark, and then the exam's own higher ones."""
    if higher and mark.tick:
        following = totals_needed(higher[:1], FullMarks(mark.found.out_of, mark.tick))[0]
        if following <= mark.needed:
            raise DoesNotApply(
                f"It sets only the lowest one, at {written(mark.needed)} marks, and the exam's "
                f"next level starts at {written(following)}. Raise that in a new version first."
            )
    return (mark.cut_score, *higher)
