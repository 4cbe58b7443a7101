"""From a bank's labelled questions to a placement calibration."""

from collections.abc import Iterable, Sequence

from cutline.engine.calibration.pilot import Fit
from cutline.engine.model.calibration import Calibration
from cutline.engine.placement.calibrating import Labelled, fit_labelled
from cutline.engine.placement.names import label_key, settled_levels
from cutline.items.item import Item


def guessing(item: Item) -> float:
    return min(item.guess_chance(), 0.75)


def fit_from_labels(items: Sequence[Item], levels: Sequence[str] | None) -> Fit:
    return fit_labelled(_questions(items), settled_levels([item.level for item in items], levels))


def with_current_labels(anchor: Calibration, items: Sequence[Item]) -> Calibration:
    """With the bank's labels as they are now, and the questions that it has gained."""
    levels = anchor.levels or ()
    if {label_key(item.level or "") for item in items}.isdisjoint(map(label_key, levels)):
        return anchor  # such as a table of keys alone
    fresh = fit_labelled(_questions(items), levels).calibration.items
    merged = {each.item: each for each in anchor.items}
    for each in fresh:
        if (old := merged.get(each.item)) and old.answers:
            each = old.model_copy(update={"level": each.level})
        merged[each.item] = each
    return anchor.model_copy(update={"items": tuple(merged.values())})


def _questions(items: Iterable[Item]) -> list[Labelled]:
    return [
        Labelled(each.name, each.level, guessing(each), each.possible_marks()) for each in items
    ]
