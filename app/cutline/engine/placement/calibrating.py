"""A calibration from the questions' levels, and the same one refined by answers."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cutline.engine.arrays import Floats
from cutline.engine.calibration.levels import level_names
from cutline.engine.calibration.pilot import ENOUGH_IN_A_LEVEL, Fit, Pilot, with_parameters
from cutline.engine.calibration.posterior import Counts
from cutline.engine.calibration.steps import Outcomes, Steps, with_curves
from cutline.engine.model.calibration import Calibration, ItemParameters
from cutline.engine.placement.fitting import LabelledItems
from cutline.engine.placement.names import label_key
from cutline.engine.placement.scale import LevelScale
from cutline.marks import RIGHT_OR_WRONG
from cutline.wording import counted, listed

REASON = "The questions' levels are judged, not measured."
STANDARD = "the questions' own levels: people at a level usually get its questions right"
FEW_QUESTIONS = 5  # at a level
MEASURED_AFTER = 20  # answers to a question


@dataclass(frozen=True)
class Labelled:
    item: str
    level: str | None
    guessing: float
    marks: Outcomes = RIGHT_OR_WRONG


def fit_labelled(questions: Sequence[Labelled], levels: Sequence[str]) -> Fit:
    """A label that is not one of the `levels` counts as none."""
    levels = level_names(len(levels), levels)
    scale, marks = LevelScale.of(levels), tuple(each.marks for each in questions)
    steps = Steps(tuple(with_curves(own, np.ones(len(own), int)) for own in marks), marks)
    labels = _places([each.level for each in questions], levels)
    p = LabelledItems(scale, steps, labels, [each.guessing for each in questions]).curves()
    tabled = steps.tabled([each.item for each in questions], p, [0] * len(questions))
    items = tuple(
        item.model_copy(update={"level": None if k is None else levels[k], "c": own.guessing})
        for item, own, k in zip(tabled, questions, labels, strict=True)
    )
    calibration = Calibration(
        kind="pooled",
        method="labelled",
        items=items,
        levels=levels,
        **scale.fields(),
        cut_source=STANDARD,
        provisional=(REASON,),
    )
    return Fit(calibration, label_warnings(calibration))


def refine(pilot: Pilot, anchor: Calibration, earlier: Counts) -> Fit:
    """`pilot` lists the anchor's items first. `earlier` holds what the anchor had been told."""
    levels, steps = anchor.levels or (), pilot.sheets.steps
    new = [ItemParameters(item=name) for name in pilot.items[len(anchor.items) :]]
    known = [*anchor.items, *new]
    before = np.array([item.answers or 0 for item in known])
    # The answers are usually the earlier ones and more, and none may count twice.
    lacking = (1 - pilot.answers / before.clip(1)).clip(0)[steps.item] * (before[steps.item] > 0)
    earlier = Counts(earlier.right * lacking[:, None], earlier.given * lacking[:, None])
    labels = _places([item.level for item in known], levels)
    model = LabelledItems(LevelScale.of(levels), steps, labels, [item.c for item in known])
    p, people = model.refit(pilot.sheets, earlier)
    fitted = steps.tabled(pilot.items, p, np.maximum(pilot.answers, before).tolist())
    items = tuple(
        with_parameters(old, own.model_copy(update={"c": old.c}))
        for old, own in zip(known, fitted, strict=True)
    )
    changes = {"items": items, "provisional": _still_provisional(items, levels, people)}
    calibration = anchor.model_copy(update=changes)
    return Fit(calibration, label_warnings(calibration))


def label_warnings(calibration: Calibration) -> tuple[str, ...]:
    sizes = Counter(item.level for item in calibration.items)
    # A lowest level with no questions is for those who fall short of the next.
    levels = [name for k, name in enumerate(calibration.levels or ()) if k or sizes[name]]
    warnings = [
        f"{name} has {counted(sizes[name], 'question') if sizes[name] else 'no questions'}, so "
        "people near it are placed less surely. Ten or more at each level work well."
        for name in levels
        if sizes[name] < FEW_QUESTIONS
    ]
    bare = [i.item for i in calibration.items if not i.level and (i.answers or 0) < MEASURED_AFTER]
    if bare:
        warnings.append(
            "These questions have none of the exam's levels, and count for little until people "
            f"have answered them: {listed(bare)}."
        )
    return tuple(warnings)


def _places(labels: Sequence[str | None], levels: Sequence[str]) -> list[int | None]:
    places = {label_key(name): place for place, name in enumerate(levels)}
    return [places.get(label_key(label)) if label else None for label in labels]


def _still_provisional(
    items: Sequence[ItemParameters], levels: Sequence[str], people: Floats
) -> tuple[str, ...]:
    """Until most questions are measured, and every level that has questions has been seen."""
    used = {item.level for item in items}
    thin = [
        n for n, seen in zip(levels, people, strict=True) if n in used and seen < ENOUGH_IN_A_LEVEL
    ]
    unseen = f"Fewer than {ENOUGH_IN_A_LEVEL} people have been seen at {', '.join(thin)}."
    reasons = (unseen,) if thin else ()
    unmeasured = sum((item.answers or 0) < MEASURED_AFTER for item in items)
    if unmeasured <= len(items) / 3:
        return reasons
    few = f"{unmeasured} of the {len(items)} have fewer than {MEASURED_AFTER} answers."
    return (REASON, few, *reasons)
