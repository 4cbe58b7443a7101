"""Jobs that try designs before anything is published."""

from typing import Any

from pydantic import ConfigDict, Field

from cutline.engine import Calibration, CurvePoint, Design, Summary
from cutline.engine.arrays import part_of
from cutline.engine.design.keys import Stopping
from cutline.engine.design.leaning import WorseMistake, leaning
from cutline.engine.simulation.leaks import Leaks
from cutline.engine.simulation.length_tradeoff import curve_designs
from cutline.errors import InvalidInput, TooLarge
from cutline.services.banks import banks, calibrations
from cutline.services.exams.choosing import chosen_part, design_with_shares
from cutline.services.exams.content import AdaptiveChoices, Content
from cutline.services.exams.drafting import usable_part
from cutline.services.exams.pass_marks import with_pass_mark
from cutline.services.exams.presets import PRESETS, PresetName, with_preset, without_length
from cutline.services.exams.topic_marks import with_topic_marks
from cutline.services.values import Value
from cutline.services.work.jobs import JobRequest
from cutline.services.work.run import Run
from cutline.workflows.advice import Advice, advise
from cutline.workflows.figures import Assessor
from cutline.workflows.goals import Goal


class Aim(AdaptiveChoices):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [{"goal": "at most 5% false passes"}, {"goal": {"max_items": 15}}]
        }
    )

    goal: Goal | str = Field(
        description='Limits, or words such as "90% accurate" or "at most 15 questions".'
    )


class AdviseDesign(Aim, JobRequest):
    job_kind = "AdviseDesign"

    calibration_id: str


class TraceCurve(AdaptiveChoices, JobRequest):
    job_kind = "TraceCurve"

    calibration_id: str


class CompareDesigns(Content, JobRequest):
    job_kind = "CompareDesigns"

    calibration_id: str
    goal: Goal | str | None = None
    # What the console will publish the chosen design as.
    title: str = ""
    exam_id: str | None = None
    copy_of: str | None = None


class Curve(Value):
    curve: list[CurvePoint] = Field(description="From the shortest test to the longest.")


class Candidate(Value):
    """Publish one by sending its `design` and `preset`, with the same `worse_mistake`."""

    name: str = Field(
        description="A preset's, `own` for the design as given, or `goal` for the advice, "
        "which may not meet the goal."
    )
    design: dict[str, Any] = Field(description="Only the keys that it sets.")
    preset: PresetName | None = None
    stopping: Stopping | None = Field(None, description="How it stops, with every key resolved.")
    figures: Summary


class Comparison(Value):
    candidates: list[Candidate] = Field(description="Shortest first.")
    curve: list[CurvePoint] = Field(
        [], description="The standard design at other confidences, with nothing else changed."
    )
    levels: tuple[str, ...]
    advice: Advice | None = None
    leaks: Leaks | None = Field(
        None, description="What shared questions do to the standard design."
    )
    warnings: list[str]


def advise_design(run: Run, request: AdviseDesign) -> Advice:
    calibration, _ = _calibration(run, request.calibration_id, request)
    design = design_with_shares(request)
    return advise(calibration, request.goal, design, run.report, request.worse_mistake)


def trace(run: Run, request: TraceCurve) -> Curve:
    calibration, _ = _calibration(run, request.calibration_id, request)
    assessor, design = Assessor(calibration), design_with_shares(request) or Design()
    assessor.check(design)
    tried = assessor.each(_curve(calibration, design, request.worse_mistake), run.report)
    return Curve(curve=[CurvePoint.of(each.design, each.figures) for each in tried])


def compare_designs(run: Run, request: CompareDesigns) -> Comparison:
    """The presets, the design's own length if it has one, and the advice for the goal."""
    calibration, warnings = _calibration(run, request.calibration_id, request)
    assessor, worse = Assessor(calibration), request.worse_mistake
    own = design_with_shares(request) or Design()
    levels = assessor.check(leaning(calibration, own, worse)).levels or ()
    wanted, designs = [], []
    for name, design, preset in _to_compare(own):
        aimed = with_topic_marks(design, request.topic_marks, calibration)
        try:
            designs.append(assessor.check(with_preset(aimed, preset, calibration, worse)))
            wanted.append((name, design.model_dump(exclude_unset=True), preset))
        except (InvalidInput, TooLarge) as error:
            warnings.append(f"The preset '{name}' does not fit this bank. {error.message}")
    if any(preset == "standard" for *_, preset in wanted):
        # Without its two ends, the curve costs little more than the presets do.
        designs += _curve(calibration, without_length(own), worse)[1:-1]
    share = 0.3 if request.goal else 1.0
    tried = assessor.each(designs, part_of(run.report, 0, share))
    candidates = [
        Candidate(
            name=name,
            design=keys,
            preset=preset,
            stopping=each.design.stopping,
            figures=each.figures,
        )
        for (name, keys, preset), each in zip(wanted, tried, strict=False)
    ]
    advice = None
    if request.goal:
        advice = advise(assessor, request.goal, own, part_of(run.report, share, 1.0), worse)
        keys = advice.design.model_dump(exclude_defaults=True)
        stopping = assessor.check(advice.design).stopping
        candidates.append(
            Candidate(name="goal", design=keys, stopping=stopping, figures=advice.figures)
        )
    return Comparison(
        candidates=sorted(candidates, key=lambda candidate: candidate.figures.mean_items),
        curve=[CurvePoint.of(each.design, each.figures) for each in tried[len(wanted) :]],
        levels=levels,
        advice=advice,
        leaks=next(
            (
                assessor.leaks(each)
                for own, each in zip(wanted, tried, strict=False)
                if own[0] == "standard"
            ),
            None,
        ),
        warnings=[*warnings, *assessor.cautions(tried[0].figures)],
    )


def _curve(calibration: Calibration, design: Design, worse: WorseMistake | None) -> list[Design]:
    return [leaning(calibration, each, worse) for each in curve_designs(calibration, design)]


def _to_compare(own: Design) -> list[tuple[str, Design, PresetName | None]]:
    base = without_length(own)
    presets: list[tuple[str, Design, PresetName | None]] = [(n, base, n) for n in PRESETS]
    return presets if own.model_dump() == base.model_dump() else [*presets, ("own", own, None)]


def _calibration(
    run: Run, calibration_id: str, choices: AdaptiveChoices
) -> tuple[Calibration, list[str]]:
    stored = run.db.read(calibrations.load, calibration_id)
    versions = run.db.read(banks.active_versions, stored.bank_id)
    calibration, warnings = usable_part(stored, versions, choices.include_withheld)
    calibration, _, left_out = chosen_part(choices, calibration, versions)
    warnings += left_out
    return with_pass_mark(calibration, choices.cut_scores, choices.design), warnings
