"""From a file's responses and the user's options to a fit, or to a refusal that says why not."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict

from cutline.engine.calibration.anchored import recalibrate, usable_anchor
from cutline.engine.calibration.cut_scores import read_cut_scores, totals_needed
from cutline.engine.calibration.irt.logistic import fit_logistic
from cutline.engine.calibration.irt.rasch import fit_rasch
from cutline.engine.calibration.levels import (
    level_names,
    read_level_names,
    require_rising,
    true_levels,
)
from cutline.engine.calibration.pilot import Fit, Pilot, require_people
from cutline.engine.calibration.pooled import fit_pooled
from cutline.engine.calibration.proportions import fit_proportions
from cutline.engine.calibration.steps import Steps, times_earned, with_curves
from cutline.engine.calibration.worth import answers_out_of, worths_of
from cutline.engine.model.calibration import Calibration
from cutline.engine.responses import NOT_GIVEN, Responses
from cutline.errors import InvalidInput, TooLarge
from cutline.items.item import Item
from cutline.marks import exact
from cutline.wording import listed
from cutline.workflows.calibrating.placing import with_current_labels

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


def typed_options(
    levels: str | None, cut_scores: str | None, model: ModelName | None = None, priors: bool = True
) -> CalibrationOptions:
    """From a command or a REST form, with commas between the levels and between the cut scores."""
    return CalibrationOptions(
        model=model,
        levels=read_level_names(levels or "") or None,
        cut_scores=list(map(str, read_cut_scores(cut_scores or ""))) or None,
        priors=priors,
    )


@dataclass(frozen=True)
class Fitting:
    responses: Responses
    pilot: Pilot
    fit: Fit
    warnings: list[str]


def fit_afresh(
    responses: Responses, options: CalibrationOptions, bank: Mapping[str, Item]
) -> Fitting:
    responses, warnings = _without_empty_rows(responses)
    truth = true_levels(responses, options.levels, options.cut_scores)
    pilot = Pilot.of(responses, truth, item_dimensions(responses.items, bank))
    pilot = _with_curves_for_own_marks(pilot, bank)
    fit = _fitter(pilot, options)(pilot)
    if options.cut_scores and responses.levels and all(responses.levels):
        warnings.append("The cut scores were not used: every examinee has a level in the file.")
    calibration = _without_unanswered(fit.calibration, set())
    if options.levels and not truth:
        names = level_names(len(options.levels), options.levels)
        calibration = calibration.model_copy(update={"levels": names})
    return Fitting(responses, pilot, replace(fit, calibration=calibration), warnings)


def fit_on_anchor(
    responses: Responses, options: CalibrationOptions, bank: Mapping[str, Item], anchor: Calibration
) -> Fitting:
    _refuse_changes(options, anchor)
    responses, warnings = _without_empty_rows(responses)
    anchor = usable_anchor(anchor, responses)
    if anchor.method == "labelled":
        anchor = with_current_labels(anchor, list(bank.values()))
    responses, scaled = answers_out_of(responses, worths_of(anchor), "the earlier calibration")
    warnings += scaled
    known = {item.item: item.dimension for item in anchor.items}
    responses = responses.with_items(list(dict.fromkeys([*known, *responses.items])))
    dimensions = item_dimensions(responses.items, bank, known) if any(known.values()) else ()
    truth = true_levels(responses, anchor.levels) if anchor.levels else None
    pilot = Pilot.of(responses, truth, dimensions)
    fit = recalibrate(pilot, anchor)
    calibration = _without_unanswered(fit.calibration, set(known))
    return Fitting(responses, pilot, replace(fit, calibration=calibration), warnings)


def _with_curves_for_own_marks(pilot: Pilot, bank: Mapping[str, Item]) -> Pilot:
    """A half mark that a teacher gave by hand counts, but an exam could not use a curve for it."""
    if pilot.marks is None:
        return pilot
    curved = []
    for name, marks, scores in zip(pilot.items, pilot.marks, pilot.scores.T, strict=True):
        seen = times_earned(scores, marks)
        if name in bank and bank[name].type:
            possible = bank[name].possible_shares()
            seen *= [each / marks[-1] in possible for each in marks]
        curved.append(with_curves(marks, seen))
    return replace(pilot, known=Steps(tuple(curved), pilot.marks))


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


def item_dimensions(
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
    if len(pilot.sheets.steps.item) > MOST_IRT_ITEMS:
        steps = "" if pilot.sheets.steps.single else ", counting each mark above 0 as one"
        raise TooLarge(
            f"The {model} model fits at most {MOST_IRT_ITEMS:,} items{steps}. Use pooled."
        )
    if model == "rasch":
        return partial(fit_rasch, priors=options.priors)
    return partial(fit_logistic, model=model, priors=options.priors)


def _refuse_changes(options: CalibrationOptions, anchor: Calibration) -> None:
    mark, own_model = anchor.pass_mark, "pooled" if anchor.kind == "pooled" else anchor.method
    same_cuts = not options.cut_scores
    if mark and options.cut_scores:
        full = replace(Steps.of_items(anchor.items).full, out_of=exact(mark.out_of))
        same_cuts = totals_needed(options.cut_scores, full) == tuple(
            map(full.reaching, mark.totals)
        )
    same_levels = not options.levels or tuple(options.levels) == anchor.levels
    if not (same_cuts and same_levels and options.model in (None, own_model)):
        raise InvalidInput(
            "A recalibration keeps the earlier one's model, levels and cuts. Leave those out, or "
            "calibrate afresh to change them."
        )


def _without_unanswered(calibration: Calibration, anchored: set[str]) -> Calibration:
    items = tuple(item for item in calibration.items if item.answers or item.item in anchored)
    names, mark = {item.item for item in items}, calibration.pass_mark
    if empty := set(calibration.dimensions) - {item.dimension for item in items}:
        raise InvalidInput(f"No item of the dimension {listed(sorted(empty))} has any answers.")
    mark = mark and mark.model_copy(
        update={"items": tuple(name for name in mark.items if name in names)}
    )
    return calibration.model_copy(update={"items": items, "pass_mark": mark})
