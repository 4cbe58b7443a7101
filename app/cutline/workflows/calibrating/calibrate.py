"""From a pilot's answers, or from judgements alone, to a calibration and its report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from cutline.engine.analysis.findings import ItemFindings
from cutline.engine.analysis.items import Content, analyse_items, near_duplicates
from cutline.engine.arrays import Progress, part_of
from cutline.engine.calibration.cut_scores import FullMarks, marks_needed
from cutline.engine.calibration.judged import Judgement, fit_judged
from cutline.engine.calibration.levels import UNKNOWN, level_names
from cutline.engine.calibration.pilot import Fit
from cutline.engine.calibration.topic_correlation import fit_topic_correlation
from cutline.engine.calibration.worth import allowing, worths_of
from cutline.engine.model.calibration import Calibration
from cutline.engine.model.kept_pilot import KeptPilot
from cutline.engine.responses import Responses
from cutline.errors import InvalidInput
from cutline.items.item import Item
from cutline.wording import listed
from cutline.workflows.calibrating.fitting import (
    CalibrationOptions,
    Fitting,
    ModelName,
    fit_afresh,
    fit_on_anchor,
    item_dimensions,
)
from cutline.workflows.calibrating.placing import fit_from_labels, guessing
from cutline.workflows.calibrating.report import Report, build_report

__all__ = ["Calibrated", "CalibrationOptions", "ModelName", "Report", "calibrate", "judge"]


@dataclass(frozen=True)
class Calibrated:
    calibration: Calibration
    report: Report


def calibrate(
    responses: Responses,
    options: CalibrationOptions,
    items: Sequence[Item] = (),
    anchor: Calibration | None = None,
    progress: Progress | None = None,
) -> Calibrated:
    """Fit a calibration or, given an `anchor`, refit that one on its own scale and cuts."""
    calibration, findings, fitting = fit_and_screen(responses, options, items, anchor)
    pilot = None if anchor else _kept_pilot(fitting, options)
    calibration = calibration.model_copy(update={"pilot": pilot})
    if progress:
        progress(0.3)
    kept = {item.item for item in calibration.items}
    named = dict.fromkeys([*(item.name for item in items), *responses.items])
    left_out = [name for name in named if name not in kept]
    report = build_report(calibration, findings, left_out, fitting, part_of(progress, 0.3, 1.0))
    return Calibrated(calibration, report)


def fit_and_screen(
    responses: Responses,
    options: CalibrationOptions,
    items: Sequence[Item] = (),
    anchor: Calibration | None = None,
) -> tuple[Calibration, list[ItemFindings], Fitting]:
    """The calibration, with faulty items withheld, and all that a report is then made from."""
    bank = {item.name: item for item in items}
    fitting = (
        fit_on_anchor(responses, options, bank, anchor)
        if anchor
        else fit_afresh(responses, options, bank)
    )
    calibration = _described(fitting.fit.calibration, bank)
    kept = fitting.responses.with_items([item.item for item in calibration.items])
    findings = analyse_items(kept, calibration, _contents(items), anchor)
    correlation = fit_topic_correlation(calibration, kept)
    calibration = calibration.model_copy(update={"topic_correlation": correlation})
    return _withholding(calibration, findings), findings, fitting


def judge(items: Sequence[Item], options: CalibrationOptions, by_level: bool = False) -> Calibrated:
    """A provisional calibration from the items' levels, or their difficulties and a pass mark."""
    bank = {item.name: item for item in items}
    if options.model not in (None, "pooled"):
        raise InvalidInput(f"The {options.model} model needs a pilot's answers.")
    if item_dimensions(list(bank), bank):
        raise InvalidInput(
            "Items with dimensions need a pilot's answers. If they are subjects within one "
            "ability, call the column `topic`."
        )
    if by_level or (any(item.level for item in items) and not options.cut_scores):
        fit = fit_from_labels(items, options.levels)
    else:
        fit = _fit_from_difficulties(items, options)
    calibration = _described(fit.calibration, bank)
    flags = near_duplicates(list(bank), _contents(items), {})
    findings = [
        ItemFindings(item=name, answers=0, flags=own) for name, own in zip(bank, flags, strict=True)
    ]
    report = build_report(calibration, findings)
    report.warnings.extend(fit.warnings)
    return Calibrated(calibration, report)


def _fit_from_difficulties(items: Sequence[Item], options: CalibrationOptions) -> Fit:
    unjudged = [item.name for item in items if item.difficulty is None]
    if len(unjudged) == len(items) and any(item.level for item in items):
        raise InvalidInput("The questions' own levels set the standard. Leave out the pass mark.")
    if len(unjudged) == len(items):
        raise InvalidInput(
            "Without a pilot's answers, the items need a `difficulty` column: easy, medium or "
            "hard, or the share of examinees expected to get each one right. For placement, give "
            "them a `level` column, with names such as A1 to C1."
        )
    if not options.cut_scores:
        raise InvalidInput("A pass mark is never guessed: give cut scores, such as 60%.")
    judgements = [
        Judgement(item.name, item.difficulty, guessing(item), item.possible_marks())
        for item in items
    ]
    totals = marks_needed(options.cut_scores, FullMarks.of(each.marks for each in judgements))
    calibration = fit_judged(judgements, level_names(len(totals) + 1, options.levels), totals)
    warning = f"These items have no difficulty, and count as typical: {listed(unjudged)}."
    return Fit(calibration, (warning,) if unjudged else ())


def _kept_pilot(fitting: Fitting, options: CalibrationOptions) -> KeptPilot | None:
    """None where a replay would mislead: on sparse sheets, a test could use only a few items."""
    if not fitting.pilot.nearly_complete:
        return None
    truth, source = fitting.pilot.truth, fitting.fit.calibration.cut_source
    levels = truth.index if truth else np.full(len(fitting.responses.scores), UNKNOWN)
    return KeptPilot.of(fitting.responses, levels, source, options.priors)


def _contents(items: Sequence[Item]) -> dict[str, Content]:
    def words(item: Item) -> str:
        options = sorted(option.text for option in item.options) or item.key
        return " ".join([item.text, *options, *item.media]) if item.text else ""

    return {item.name: Content(words(item), item.key) for item in items}


def _described(calibration: Calibration, bank: Mapping[str, Item]) -> Calibration:
    """Carry over the bank's topics, testlets and enemies, and marks that nobody has yet earned."""
    names, items = {item.item for item in calibration.items}, []
    for item in calibration.items:
        if source := bank.get(item.item):
            enemies = tuple(enemy for enemy in source.enemies if enemy in names)
            item = item.model_copy(
                update={
                    "topic": source.topic or item.topic,
                    "testlet": source.testlet or item.testlet,
                    "enemies": enemies or item.enemies,
                }
            )
        items.append(item)
    worths = worths_of(calibration)
    possible = {n: own.possible_marks() for n, own in bank.items() if own.marks == worths.get(n)}
    return allowing(calibration.model_copy(update={"items": tuple(items)}), possible)


def _withholding(calibration: Calibration, findings: Sequence[ItemFindings]) -> Calibration:
    items = tuple(
        item.model_copy(update={"withheld": True}) if finding.withheld else item
        for item, finding in zip(calibration.items, findings, strict=True)
    )
    return calibration.model_copy(update={"items": items})
