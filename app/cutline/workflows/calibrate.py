"""From a pilot's answers, or from judgements alone, to a calibration and its report."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict

from cutline.engine.analysis.findings import ItemFindings
from cutline.engine.analysis.items import Content, analyse_items, near_duplicates
from cutline.engine.arrays import Progress, part_of
from cutline.engine.calibration.anchored import recalibrate, usable_anchor
from cutline.engine.calibration.judged import Judgement, fit_judged
from cutline.engine.calibration.levels import (
    level_names,
    require_rising,
    totals_needed,
    true_levels,
)
from cutline.engine.calibration.logistic import fit_logistic
from cutline.engine.calibration.pilot import Fit, Pilot, require_people
from cutline.engine.calibration.pooled import fit_pooled
from cutline.engine.calibration.proportions import fit_proportions
from cutline.engine.calibration.rasch import fit_rasch
from cutline.engine.parameters import Calibration
from cutline.engine.responses import NOT_GIVEN, Responses
from cutline.errors import InvalidInput, TooLarge
from cutline.formats.text import listed
from cutline.items.item import Item
from cutline.workflows.calibrate_report import Report, build_report, cross_validate

ModelName = Literal["pooled", "proportions", "rasch", "2pl", "3pl"]

MOST_ITEMS = 5000
MOST_IRT_ITEMS = 2000
FEWEST_EXAMINEES_FOR_IRT = 10


class CalibrationOptions(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    model: ModelName | None = None  # pooled, or rasch where the items have dimensions
    levels: list[str] | None = None  # lowest first
    cut_scores: list[str] | None = None  # totals such as "117", or shares such as "70%"
    priors: bool = True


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
    bank = {item.name: item for item in items}
    responses, warnings = _without_empty_rows(responses)
    fitter = None
    if anchor:
        _refuse_changes(options, anchor)
        anchor = usable_anchor(anchor, responses)
        names = dict.fromkeys([*(item.item for item in anchor.items), *responses.items])
        responses = _with_items(responses, list(names))
        pilot = _anchored_pilot(responses, anchor, bank)
        fit = recalibrate(pilot, anchor)
    else:
        pilot = Pilot(
            responses.items,
            responses.scores,
            true_levels(responses, options.levels, options.cut_scores),
            _dimensions(responses.items, bank),
        )
        fitter = _fitter(pilot, options)
        fit = fitter(pilot)
        if options.cut_scores and pilot.truth and "total" not in pilot.truth.source:
            warnings.append("The cut scores were not used: every examinee has a level in the file.")
    if progress:
        progress(0.2)
    calibration = _described(_without_unanswered(fit.calibration, anchor), bank)
    if options.levels and not calibration.levels:
        calibration = calibration.model_copy(
            update={"levels": level_names(len(options.levels), options.levels)}
        )
    kept = [item.item for item in calibration.items]
    findings = analyse_items(_with_items(responses, kept), calibration, _contents(items))
    calibration = _withholding(calibration, findings)
    calibrated = set(kept)
    left_out = [name for name in dict.fromkeys([*bank, *responses.items]) if name not in calibrated]
    if left_out:
        warnings.append(f"These items have no answers, and were left out: {listed(left_out)}.")
    tested = fitter and cross_validate(pilot, fitter, calibration, part_of(progress, 0.3, 1.0))
    report = build_report(
        calibration, findings, [*warnings, *fit.warnings], pilot, tested, responses.groups
    )
    if progress:
        progress(1.0)
    return Calibrated(
        calibration,
        report.model_copy(update={"left_out": left_out, "log_likelihood": fit.log_likelihood}),
    )


def judge(items: Sequence[Item], options: CalibrationOptions) -> Calibrated:
    """A provisional calibration from the items' `difficulty` column and a pass mark."""
    bank, unjudged = (
        {item.name: item for item in items},
        [item.name for item in items if item.difficulty is None],
    )
    if len(unjudged) == len(items):
        raise InvalidInput(
            "Without a pilot's answers, the items need a `difficulty` column: easy, medium or "
            "hard, or the share of examinees expected to get each one right."
        )
    if not options.cut_scores:
        raise InvalidInput("A pass mark is never guessed: give cut scores, such as 60%.")
    if options.model not in (None, "pooled"):
        raise InvalidInput(f"The {options.model} model needs a pilot's answers.")
    if _dimensions(list(bank), bank):
        raise InvalidInput(
            "Items with dimensions need a pilot's answers. If they are subjects within one "
            "ability, call the column `topic`."
        )
    totals = totals_needed(options.cut_scores, len(items))
    judgements = [Judgement(item.name, item.difficulty, _guessing(item)) for item in items]
    calibration = _described(
        fit_judged(judgements, level_names(len(totals) + 1, options.levels), totals), bank
    )
    flags = near_duplicates(list(bank), _contents(items), {})
    findings = [
        ItemFindings(item=name, answers=0, flags=own) for name, own in zip(bank, flags, strict=True)
    ]
    warnings = [f"These items have no difficulty, and count as typical: {listed(unjudged)}."]
    return Calibrated(
        calibration, build_report(calibration, findings, warnings if unjudged else [])
    )


def _guessing(item: Item) -> float:
    if item.type is None:
        return 0.25  # nothing is known of the item, so allow for four options
    if not item.options:
        return 0.0
    return (
        min(len(item.key) / len(item.options), 0.75)
        if item.type == "choice"
        else 0.5 ** len(item.options)
    )


def _contents(items: Sequence[Item]) -> dict[str, Content]:
    def words(item: Item) -> str:
        options = sorted(option.text for option in item.options)
        return " ".join([item.text, *options, *item.media]) if item.text else ""

    return {item.name: Content(words(item), item.key) for item in items}


def _without_empty_rows(responses: Responses) -> tuple[Responses, list[str]]:
    if len(responses.items) > MOST_ITEMS:
        raise TooLarge(f"At most {MOST_ITEMS:,} items can be calibrated together.")
    answered = (responses.scores != NOT_GIVEN).any(axis=1)
    if not answered.any():
        raise InvalidInput("There are no answers to calibrate from.")
    if answered.all():
        return responses, []
    kept = replace(
        responses,
        examinees=tuple(compress(responses.examinees, answered)),
        scores=responses.scores[answered],
        levels=responses.levels and tuple(compress(responses.levels, answered)),
        groups=responses.groups and tuple(compress(responses.groups, answered)),
        choices=None if responses.choices is None else responses.choices[answered],
    )
    empty = list(compress(responses.examinees, ~answered))
    return kept, [f"These examinees have no answers, and were left out: {listed(empty)}."]


def _with_items(responses: Responses, names: Sequence[str]) -> Responses:
    """These items in this order. One that the responses lack was given to nobody."""
    places = {name: place for place, name in enumerate(responses.items)}
    columns, spare = [places.get(name, -1) for name in names], ((0, 0), (0, 1))
    choices, options = responses.choices, responses.options
    return replace(
        responses,
        items=tuple(names),
        scores=np.pad(responses.scores, spare, constant_values=NOT_GIVEN)[:, columns],
        choices=None
        if choices is None
        else np.pad(choices, spare, constant_values=NOT_GIVEN)[:, columns],
        options=options and tuple(options[column] if column >= 0 else () for column in columns),
    )


def _dimensions(
    names: Sequence[str], bank: Mapping[str, Item], known: Mapping[str, str | None] | None = None
) -> tuple[str, ...]:
    """Each item's dimension, or nothing where there are not several."""
    found = [
        (known or {}).get(name) or (bank[name].dimension if name in bank else None)
        for name in names
    ]
    if len(set(found) - {None}) < 2:
        return ()
    if lacking := [name for name, dimension in zip(names, found, strict=True) if not dimension]:
        raise InvalidInput(
            f"Some items have a dimension, but not {listed(lacking)}. Give every item one, or none."
        )
    return tuple(filter(None, found))


def _fitter(pilot: Pilot, options: CalibrationOptions) -> Callable[[Pilot], Fit]:
    """The model's fit, once it is clear that this pilot can support it."""
    model = options.model or ("rasch" if pilot.dimensions else "pooled")
    if pilot.dimensions and model != "rasch":
        raise InvalidInput(
            f"The items have dimensions ({listed(list(dict.fromkeys(pilot.dimensions)))}), which "
            f"the {model} model would ignore, passing people who fall short on one. Use the rasch "
            "model or, if they are subjects within one ability, call the column `topic`."
        )
    if np.count_nonzero(pilot.answers) < 2:
        raise InvalidInput("A calibration needs answers to at least two items.")
    if model == "proportions":
        return fit_proportions
    if pilot.truth:
        require_people(pilot.truth)
        if options.levels and not pilot.truth.totals:
            require_rising(pilot.truth, pilot.sheets)
    if model == "pooled":
        return fit_pooled
    if len(pilot.scores) < FEWEST_EXAMINEES_FOR_IRT:
        raise InvalidInput(
            f"The {model} model needs at least {FEWEST_EXAMINEES_FOR_IRT} examinees, "
            f"and there are {len(pilot.scores)}."
        )
    if len(pilot.items) > MOST_IRT_ITEMS:
        raise TooLarge(f"The {model} model fits at most {MOST_IRT_ITEMS:,} items. Use pooled.")
    if model == "rasch":
        return partial(fit_rasch, priors=options.priors)
    return partial(fit_logistic, model=model, priors=options.priors)


def _refuse_changes(options: CalibrationOptions, anchor: Calibration) -> None:
    mark, own_model = anchor.pass_mark, "pooled" if anchor.method == "judged" else anchor.method
    same_cuts = not options.cut_scores or (
        mark and totals_needed(options.cut_scores, mark.out_of) == mark.totals
    )
    same_levels = not options.levels or tuple(options.levels) == anchor.levels
    if not (same_cuts and same_levels and options.model in (None, own_model)):
        raise InvalidInput(
            "A recalibration keeps the earlier one's model, levels and cuts. Leave those out, or "
            "calibrate afresh to change them."
        )


def _anchored_pilot(responses: Responses, anchor: Calibration, bank: Mapping[str, Item]) -> Pilot:
    known = {item.item: item.dimension for item in anchor.items}
    dimensions = (
        _dimensions(responses.items, bank, known)
        if len(anchor.dimensions) > 1 and not anchor.items[0].slopes
        else ()
    )
    truth = true_levels(responses, anchor.levels) if anchor.levels else None
    return Pilot(responses.items, responses.scores, truth, dimensions)


def _without_unanswered(calibration: Calibration, anchor: Calibration | None) -> Calibration:
    anchored = {item.item for item in anchor.items} if anchor else set()
    items = tuple(item for item in calibration.items if item.answers or item.item in anchored)
    names, mark = {item.item for item in items}, calibration.pass_mark
    if empty := set(calibration.dimensions) - {item.dimension for item in items}:
        raise InvalidInput(f"No item of the dimension {listed(sorted(empty))} has any answers.")
    mark = mark and mark.model_copy(
        update={"items": tuple(name for name in mark.items if name in names)}
    )
    return calibration.model_copy(update={"items": items, "pass_mark": mark})


def _described(calibration: Calibration, bank: Mapping[str, Item]) -> Calibration:
    """Carry over the bank's topics, testlets and enemies."""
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
    return calibration.model_copy(update={"items": tuple(items)})


def _withholding(calibration: Calibration, findings: Sequence[ItemFindings]) -> Calibration:
    items = tuple(
        item.model_copy(update={"withheld": True}) if finding.withheld else item
        for item, finding in zip(calibration.items, findings, strict=True)
    )
    return calibration.model_copy(update={"items": items})
