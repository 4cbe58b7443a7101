"""The report that comes with every calibration."""

from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np
from pydantic import BaseModel

from cutline.engine import (
    Design,
    Outcomes,
    Summary,
    control_exposure,
    prepare,
    recorded_cohort,
    simulate,
    simulated_cohort,
    summarise,
)
from cutline.engine.analysis.dif import FEWEST_IN_A_GROUP, comparable_groups
from cutline.engine.analysis.findings import ItemFindings
from cutline.engine.arrays import Progress
from cutline.engine.calibration.levels import UNKNOWN
from cutline.engine.calibration.pilot import Fit, Pilot, with_parameters
from cutline.engine.parameters import Calibration
from cutline.engine.responses import Responses
from cutline.errors import InvalidInput
from cutline.formats.text import listed

FOLDS = 5
ENOUGH_TESTED = 800
_ROUGHLY = 0.1  # the effort spent on fitting each exposure cap


class Report(BaseModel):
    method: str
    examinees: int
    cut_source: str | None
    provisional: list[str]
    warnings: list[str]
    level_counts: dict[str, int]  # the pilot's examinees at each level, lowest first
    # The default design's accuracy and length; None until there are cuts.
    figures: Summary | None
    # Cross-validated: on real examinees outside the fit. Simulated: on the model's own.
    figures_basis: Literal["cross-validated", "simulated"] | None
    items: list[ItemFindings]
    left_out: list[str] = []  # items without answers
    log_likelihood: float | None = None


def cross_validate(
    pilot: Pilot, fitter: Callable[[Pilot], Fit], full: Calibration, progress: Progress | None
) -> Summary | None:
    """Replay the default design on each fifth of the pilot, fitted on the other four.

    None where that would mislead: on sparse sheets, the test could use only a few of the items.
    """
    if pilot.truth is None or not pilot.nearly_complete:
        return None
    levels, outcomes = pilot.truth.index, []
    shuffled = np.random.default_rng(0).permutation(np.flatnonzero(levels != UNKNOWN))
    by_level = shuffled[np.argsort(levels[shuffled], kind="stable")]
    folds = min(max(FOLDS, len(by_level) // ENOUGH_TESTED), len(by_level))
    needed = min(folds, -(-ENOUGH_TESTED * folds // len(by_level)))
    for fold in range(needed):
        rows = by_level[fold::folds]
        try:
            fitted = fitter(pilot.rows(np.setdiff1d(np.arange(len(levels)), rows))).calibration
            procedure = control_exposure(prepare(_described_like(full, fitted), Design()), _ROUGHLY)
        except InvalidInput:
            return None
        tested = Responses(pilot.items, ("",) * len(rows), pilot.scores[rows])
        outcomes.append(simulate(procedure, recorded_cohort(tested, levels[rows]), seed=fold))
        if progress:
            progress((fold + 1) / needed)
    return summarise(Outcomes.join(outcomes))


def _described_like(full: Calibration, fitted: Calibration) -> Calibration:
    by_name = {item.item: item for item in fitted.items}
    items = tuple(with_parameters(item, by_name[item.item]) for item in full.items)
    return fitted.model_copy(update={"items": items})


def build_report(
    calibration: Calibration,
    findings: Sequence[ItemFindings],
    warnings: Sequence[str],
    pilot: Pilot | None = None,
    tested: Summary | None = None,
    groups: Sequence[str | None] | None = None,
) -> Report:
    warnings, figures, truth = list(warnings), tested, pilot.truth if pilot else None
    if figures is None:
        try:
            procedure = control_exposure(prepare(calibration, Design()), _ROUGHLY)
            figures = summarise(simulate(procedure, simulated_cohort(procedure, ENOUGH_TESTED)))
        except InvalidInput as error:
            warnings.append(f"Accuracy could not be estimated. {error.message}")
    if withheld := [item.item for item in calibration.items if item.withheld]:
        warnings.append(
            "These items work backwards or seem to have the wrong key, and are left out of "
            f"adaptive tests until someone decides: {listed(withheld)}."
        )
    if groups and any(groups) and len(comparable_groups(groups)) < len(set(groups) - {None, ""}):
        warnings.append(
            f"Groups of fewer than {FEWEST_IN_A_GROUP} examinees were not checked for unfair items."
        )
    return Report(
        method=calibration.method,
        examinees=len(pilot.scores) if pilot else 0,
        cut_source=calibration.cut_source,
        provisional=list(calibration.provisional),
        warnings=warnings,
        level_counts=dict(zip(truth.names, truth.counts.tolist(), strict=True)) if truth else {},
        figures=figures,
        figures_basis="cross-validated" if tested else "simulated" if figures else None,
        items=[
            finding.model_copy(update={"withheld": item.withheld})
            for finding, item in zip(findings, calibration.items, strict=True)
        ],
    )
