"""A design's figures. The report, the comparison, the advice and publishing all take them here.

They depend only on the calibration and the design, so each of those shows the very same numbers.
Where the calibration has kept its pilot, they are cross-validated on it; otherwise simulated.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from cutline.engine import (
    Calibration,
    Design,
    Outcomes,
    Procedure,
    Publication,
    Summary,
    prepare,
    publish,
    recorded_cohort,
    revise,
    simulated_cohort,
    summarise,
)
from cutline.engine.arrays import Progress, part_of
from cutline.engine.design.resolve_measurement import ITEM_COST
from cutline.engine.procedure import resolve, restopped
from cutline.engine.simulation.effort import affordable, prepare_to_simulate, refuse_if_too_large
from cutline.engine.simulation.exposure import control_exposure_roughly
from cutline.engine.simulation.leaks import Leaks, adaptive_leaks, weak_candidates
from cutline.engine.simulation.preflight import Tried
from cutline.engine.simulation.sitting import simulate_together
from cutline.workflows.calibrating.held_out import Fold, held_out

# The attempts behind one figure: what under a second allows, within these limits.
SECONDS, FEWEST_ATTEMPTS, MOST_ATTEMPTS = 0.75, 200, 2000
REPLAY_SECONDS, FEWEST_REPLAYS = 0.6, 100  # less, since the folds must be fitted as well
# A sitting draws its own items. More than this tell nothing new about a person.
MOST_SITTINGS = 8


@dataclass(frozen=True)
class Assessor:
    """Tries designs on one calibration, and fits its folds only once."""

    calibration: Calibration

    @cached_property
    def _folds(self) -> list[Fold]:
        return held_out(self.calibration)

    def check(self, design: Design) -> Design:
        """The design resolved, or a refusal at once if it does not fit or is too large to try."""
        resolved = resolve(self.calibration, design)
        refuse_if_too_large(self.calibration, resolved)
        return resolved

    def one(self, design: Design, progress: Progress | None = None) -> Tried:
        return self.each([design], progress)[0]

    def each(self, designs: Sequence[Design], progress: Progress | None = None) -> list[Tried]:
        """Designs that differ only in how soon they stop share one run."""
        resolved = list(map(self.check, designs))
        keys = [design.model_dump_json() for design in resolved]
        families: dict[str, dict[str, Design]] = defaultdict(dict)
        for key, design in zip(keys, resolved, strict=True):
            families[_usually_sure(design).model_dump_json()][key] = design
        tried: dict[str, Tried] = {}
        for number, family in enumerate(families.values()):
            stage = part_of(progress, number / len(families), (number + 1) / len(families))
            tried |= zip(family, self._family(list(family.values()), stage), strict=True)
        return [tried[key] for key in keys]

    def publish(
        self,
        design: Design,
        guessers: Mapping[str, Mapping[str, float]] | None = None,
        progress: Progress | None = None,
    ) -> Publication:
        tried = self.one(design, part_of(progress, 0, 0.5))
        publication = publish(self.calibration, design, guessers, part_of(progress, 0.5, 1), tried)
        flattery = _flattery(self.calibration, tried.figures)
        return replace(publication, warnings=(*publication.warnings, *flattery))

    def leaks(self, tried: Tried) -> Leaks | None:
        procedure = prepare(self.calibration, tried.design, tried.eligibility)
        return adaptive_leaks(procedure, weak_candidates(procedure))

    def cautions(self, figures: Summary) -> list[str]:
        """Why these figures may not hold for real examinees."""
        reasons = self.calibration.provisional
        provisional = [f"These figures are provisional. {reason}" for reason in reasons]
        return [*provisional, *_flattery(self.calibration, figures)]

    def _family(self, designs: list[Design], progress: Progress | None) -> list[Tried]:
        usual = prepare_to_simulate(self.calibration, _usually_sure(designs[0]))
        usual = control_exposure_roughly(usual)
        # The pilot's levels say nothing about other cuts on ability.
        if usual.design.ability.cuts == self.calibration.cuts and self._folds:
            figures = self._cross_validated(usual, designs, progress)
        else:
            count = affordable(usual, SECONDS, FEWEST_ATTEMPTS, MOST_ATTEMPTS)
            procedures = [restopped(usual, design) for design in designs]
            runs = simulate_together(procedures, simulated_cohort(usual, count), 0, progress)
            figures = list(map(summarise, runs))
        return [Tried(d, own, usual.eligibility) for d, own in zip(designs, figures, strict=True)]

    def _cross_validated(
        self, usual: Procedure, designs: list[Design], progress: Progress | None
    ) -> list[Summary]:
        attempts = affordable(usual, REPLAY_SECONDS, FEWEST_REPLAYS, MOST_ATTEMPTS)
        everyone = sum(len(fold.levels) for fold in self._folds)
        sittings = min(max(attempts // everyone, 1), MOST_SITTINGS)
        runs, people = [], []
        for number, fold in enumerate(self._folds):
            # More people are worth more than speed, so only a large pilot is cut short.
            count = min(len(fold.levels), 3 * attempts // (2 * len(self._folds)))
            rows = np.tile(np.arange(count), sittings)
            sheets = replace(fold.responses, scores=fold.responses.scores[rows])
            cohort = recorded_cohort(sheets, fold.levels[rows], fold.against)
            own = prepare(fold.calibration, _on(fold, usual.design), usual.eligibility)
            procedures = [restopped(own, _on(fold, design)) for design in designs]
            runs.append(simulate_together(procedures, cohort, seed=number))
            people.append(rows + number * everyone)
            if progress:
                progress((number + 1) / len(self._folds))
        who = np.concatenate(people)
        return [summarise(Outcomes.join(own), who) for own in zip(*runs, strict=True)]


def _usually_sure(resolved: Design) -> Design:
    """The design with its dials at their defaults. Its exposure control serves the whole family."""
    dials = Design().stopping.model_dump(include={"confidence", "too_high", "too_low"})
    return revise(resolved, stopping=dials, loss={"item_cost": ITEM_COST})


def _on(fold: Fold, resolved: Design) -> Design:
    """A fold has its own cuts on ability, as they were fitted too."""
    return revise(resolved, ability={"cuts": fold.calibration.cuts})


def _flattery(calibration: Calibration, figures: Summary) -> list[str]:
    if calibration.kind == "level_table" and figures.basis == "simulated":
        return ["A level table flatters: real examinees will be placed less accurately."]
    return []
