"""Turn what staff ask for into a blueprint, or say why the bank cannot support it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

from pydantic import Field, model_validator

from cutline.engine import Design, publish
from cutline.engine.calibration.levels import describe_totals, level_names, totals_needed
from cutline.engine.parameters import Calibration
from cutline.errors import InvalidInput
from cutline.items.item import Item
from cutline.items.marking import first_option_chance, guess_chance
from cutline.services.banks.calibrations import StoredCalibration
from cutline.services.banks.item_versions import ItemVersion
from cutline.services.exams.blueprint import Adaptive, Blueprint, Fixed, Marking, Testlet
from cutline.services.values import Name, Value

NAMES_LISTED = 10


class Content(Value):
    """What an exam version is made from."""

    calibration_id: str | None = Field(None, description="Makes an adaptive exam.")
    design: Design | None = None
    trial_rate: float = Field(
        0.0, ge=0, le=1, description="Unscored, uncalibrated items to give for each scored one."
    )
    include_withheld: tuple[str, ...] = Field(
        (), description="Items to use although the calibration found that they work backwards."
    )
    bank_id: str | None = Field(None, description="Makes a fixed exam or pilot.")
    cut_scores: tuple[float | str, ...] = Field(
        (), description='For a fixed exam: totals such as 117, or shares such as "70%".'
    )
    levels: tuple[Name, ...] = Field((), description="A fixed exam's levels, lowest first.")
    item_count: int | None = Field(
        None, ge=1, description="Give each examinee of a fixed exam a random subset of this size."
    )
    marking: Marking | None = Field(
        None, description="`cutline` by default; `caller` for a bank without text."
    )

    @model_validator(mode="after")
    def _adaptive_or_fixed(self) -> Self:
        if (self.calibration_id is None) == (self.bank_id is None):
            raise ValueError("Give either calibration_id (adaptive) or bank_id (fixed).")
        if self.calibration_id is not None and (self.cut_scores or self.levels or self.item_count):
            raise ValueError("cut_scores, levels and item_count are for a fixed exam (bank_id).")
        if self.bank_id is not None and (self.design or self.trial_rate or self.include_withheld):
            raise ValueError("design, trial_rate and include_withheld need a calibration_id.")
        return self


@dataclass(frozen=True)
class Draft:
    blueprint: Blueprint
    figures: dict[str, Any] | None
    warnings: list[str]


def draft_fixed(content: Content, versions: Mapping[str, ItemVersion]) -> Draft:
    items = [version.item for version in versions.values()]
    length = content.item_count or len(items)
    if not 0 < length <= len(items):
        raise _unsupported(f"The exam needs {length or 1} items, but the bank has {len(items)}.")
    testlets = _testlets(items, items)
    if length < min(len(testlet.items) for testlet in testlets):
        raise _unsupported(f"Every testlet in the bank has more than {length} items.")
    totals = totals_needed(content.cut_scores, length)
    if content.levels and not totals:
        raise _unsupported("Levels need cut scores: a pass mark is never guessed.")
    blueprint = Blueprint(
        items={name: version.id for name, version in versions.items()},
        marking=_marking(content, items),
        levels=level_names(len(totals) + 1, content.levels) if totals else (),
        cut_source=f"Set when publishing: {describe_totals(totals, length)}" if totals else None,
        form=Fixed(testlets=testlets, length=length, drawn=length < len(items), totals=totals),
    )
    warnings = [
        f"Someone who {habit} can expect to reach the pass mark. Raise it, or mix the keys."
        for habit, chances in (guessers(items) or {}).items()
        if totals and sum(chances.values()) * length / len(items) >= totals[0]
    ]
    return Draft(blueprint, None, warnings)


def draft_adaptive(
    content: Content,
    stored: StoredCalibration,
    versions: Mapping[str, ItemVersion],
    progress: Callable[[float], None],
) -> Draft:
    calibration, warnings = usable_part(stored, versions, content.include_withheld)
    scored = [versions[parameters.item].item for parameters in calibration.items]
    publication = publish(calibration, content.design or Design(), guessers(scored), progress)

    calibrated = {item.name for item in scored}
    items = [version.item for version in versions.values()]
    trials = [item for item in items if content.trial_rate and item.name not in calibrated]
    if content.trial_rate and not trials:
        warnings.append("Every item is calibrated, so there are no trial items to give.")
    blueprint = Blueprint(
        items={item.name: versions[item.name].id for item in (*scored, *trials)},
        marking=_marking(content, [*scored, *trials]),
        levels=publication.design.levels or (),
        cut_source=_cut_source(content, calibration),
        form=Adaptive(
            calibration=calibration,
            design=publication.design,
            eligibility=publication.eligibility,
            trials=_testlets(trials, items),
            trial_rate=content.trial_rate,
        ),
    )
    figures = publication.figures.model_dump(mode="json")
    return Draft(blueprint, figures, [*warnings, *publication.warnings])


def usable_part(
    stored: StoredCalibration,
    versions: Mapping[str, ItemVersion],
    include_withheld: tuple[str, ...] = (),
) -> tuple[Calibration, list[str]]:
    """The calibration of the items that are still in the bank, with the same key and options."""
    usable, stale = [], []
    for parameters in stored.calibration.items:
        version = versions.get(parameters.item)
        if version is None or version.marking_id != stored.marking_ids[parameters.item]:
            stale.append(parameters.item)
            continue
        item = version.item
        current = {
            "topic": item.topic or parameters.topic,
            "testlet": item.testlet or parameters.testlet,
            "enemies": item.enemies or parameters.enemies,
            "withheld": parameters.withheld and item.name not in include_withheld,
        }
        usable.append(parameters.model_copy(update=current))
    if not usable:
        raise _unsupported("Every calibrated item has been retired or changed. Calibrate again.")
    warnings = []
    if stale:
        warnings.append(f"Not scored, as retired or changed since calibration: {_some(stale)}.")
    if withheld := [parameters.item for parameters in usable if parameters.withheld]:
        warnings.append(f"Left out until someone decides about them: {_some(withheld)}.")
    return stored.calibration.model_copy(update={"items": tuple(usable)}), warnings


def guessers(items: list[Item]) -> dict[str, dict[str, float]] | None:
    if any(item.type is None for item in items):
        return None
    return {
        "guesses at random": {item.name: guess_chance(item) for item in items},
        "always picks the first option": {item.name: first_option_chance(item) for item in items},
    }


def _testlets(items: Iterable[Item], bank: Iterable[Item]) -> tuple[Testlet, ...]:
    enemies = defaultdict(set)
    for item in bank:
        for enemy in item.enemies:
            enemies[item.name].add(enemy)
            enemies[enemy].add(item.name)
    groups = defaultdict(list)
    for item in items:
        groups[item.testlet or (item.name,)].append(item.name)
    return tuple(
        Testlet(items=tuple(names), enemies=tuple(sorted({e for n in names for e in enemies[n]})))
        for names in groups.values()
    )


def _marking(content: Content, items: list[Item]) -> Marking:
    without_text = [item.name for item in items if item.html is None]
    if without_text and content.marking == "cutline":
        raise _unsupported(
            f"Cutline cannot show or mark items that have no question ({_some(without_text)}). "
            "Set marking to 'caller', or upload the questions."
        )
    return content.marking or ("caller" if without_text else "cutline")


def _cut_source(content: Content, calibration: Calibration) -> str:
    if content.design and content.design.ability.cuts:
        return f"Set when publishing: cuts on ability at {content.design.ability.cuts}"
    return calibration.cut_source or "The levels of the imported parameters"


def _some(names: list[str]) -> str:
    more = len(names) - NAMES_LISTED
    return ", ".join(names[:NAMES_LISTED]) + (f" and {more} more" if more > 0 else "")


def _unsupported(message: str) -> InvalidInput:
    return InvalidInput(message, code="unsupported_design")
