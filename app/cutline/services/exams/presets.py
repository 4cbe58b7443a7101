"""Ready choices of length and strictness, from a quick check to certification."""

from dataclasses import dataclass
from typing import Any, Literal

from cutline.engine import Calibration, Design, parse_design

PresetName = Literal["quick", "standard", "thorough", "certification"]

WORSE = 2.0  # the price of the worse mistake, where the other's is 1
LENGTH_KEYS = {"loss": {"item_cost"}, "stopping": {"min_items", "max_items"}}


@dataclass(frozen=True)
class Preset:
    item_cost: float
    min_items: int
    max_items: int
    strict: bool = False


# The standard one is the design's own defaults.
PRESETS: dict[PresetName, Preset | None] = {
    "quick": Preset(0.004, 8, 16),
    "standard": None,
    "thorough": Preset(0.0003, 16, 60),
    "certification": Preset(0.0001, 30, 80, strict=True),
}


def with_preset(design: Design | None, name: PresetName | None, calibration: Calibration) -> Design:
    """The keys that `design` sets stand. The preset's lengths shrink to fit a small bank."""
    design = design or Design()
    preset = PRESETS[name] if name else None
    if preset is None:
        return design
    own = design.model_dump(exclude_unset=True, exclude_none=True)
    usable = sum(not item.withheld for item in calibration.items)
    most = design.stopping.max_items or max(
        min(preset.max_items, usable), design.stopping.min_items or 1
    )
    fewest = min(preset.min_items, most, max(usable * 3 // 4, 1))
    loss: dict[str, Any] = {"item_cost": preset.item_cost}
    if preset.strict and not own.get("loss", {}).keys() & {"false_pass", "false_fail", "matrix"}:
        loss["false_pass"] = WORSE
    own["loss"] = loss | own.get("loss", {})
    own["stopping"] = {"min_items": fewest, "max_items": most} | own.get("stopping", {})
    return parse_design(own)


def without_length(design: Design) -> Design:
    return parse_design(design.model_dump(exclude_unset=True, exclude=LENGTH_KEYS))
