"""Try a design on simulated examinees, or on real ones' recorded answers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel

from cutline.engine import (
    Calibration,
    Cohort,
    CurvePoint,
    Design,
    Figures,
    Outcomes,
    Procedure,
    Responses,
    Summary,
    control_exposure,
    prepare,
    recorded_cohort,
    simulate,
    simulated_cohort,
    trace_curve,
)
from cutline.engine.arrays import Progress, part_of
from cutline.engine.calibration.cut_scores import FullMarks
from cutline.engine.calibration.levels import true_levels
from cutline.engine.calibration.worth import reconciled
from cutline.engine.design.keys import Ability, Loss
from cutline.engine.simulation.effort import prepare_to_simulate
from cutline.engine.simulation.preflight import design_warnings, figures_of
from cutline.engine.simulation.summary import (
    Band,
    along_ability,
    along_confidence,
    cross_table,
    kappa,
)
from cutline.errors import InvalidInput
from cutline.marks import plain
from cutline.wording import counted, listed
from cutline.workflows.figures import Assessor
from cutline.workflows.score import calibrated_columns

EXAMINEES, RETESTED, GUESSERS, WEAK = 5000, 2000, 1000, 400


class Consistency(BaseModel):
    """How often two sittings by the same person end at the same level."""

    agreement: float
    kappa: float


class SimulationReport(Figures):
    replayed: bool
    # On the calibration's own pilot: the figures that its report and publishing give.
    cross_validated: Summary | None = None
    consistency: Consistency | None  # a recorded examinee cannot sit a second time
    by_ability: list[Band]
    by_confidence: list[Band]
    exposure: dict[str, float]  # most shown first
    curve: list[CurvePoint] | None
    design: Design  # resolved
    warnings: list[str]


@dataclass(frozen=True)
class Trial:
    """A design, and the people to try it on."""

    procedure: Procedure
    cohort: Cohort
    seed: int
    warnings: tuple[str, ...] = ()


def simulated_trial(
    calibration: Calibration,
    design: Design,
    examinees: int | None = None,
    seed: int = 0,
    truth: Calibration | None = None,
) -> Trial:
    """Examinees are drawn from, and answer by, `truth`; the design believes `calibration`."""
    only_truth_has_scale = truth is not None and truth.kind == "irt" and calibration.kind != "irt"
    believed = design.model_copy(update={"ability": Ability()}) if only_truth_has_scale else design
    procedure = prepare_to_simulate(calibration, believed)
    actual = procedure if truth is None else _true_procedure(truth, design, procedure)
    return Trial(procedure, simulated_cohort(actual, examinees or EXAMINEES, seed), seed)


def _true_procedure(truth: Calibration, design: Design, believed: Procedure) -> Procedure:
    known = {item.item for item in truth.items}
    usable = [item.item for item in believed.calibration.items if not item.withheld]
    if missing := [name for name in usable if name not in known]:
        raise InvalidInput(f"The true parameters lack these items: {listed(missing)}.")
    ability, loss = Ability(), Loss()
    if truth.kind == "irt":
        cuts = design.ability.cuts or truth.cuts or believed.design.ability.cuts
        ability = design.ability.model_copy(update={"cuts": cuts, "level_table": False})
        loss = design.loss
    own = Design(levels=believed.levels, prior=design.prior, ability=ability, loss=loss)
    try:
        return prepare(truth, own)
    except InvalidInput as error:
        raise InvalidInput(f"With the true parameters: {error.message}", code=error.code) from None


def replayed_trial(
    calibration: Calibration,
    design: Design,
    responses: Responses,
    cut_scores: Sequence[str] | None = None,
    examinees: int | None = None,
    seed: int = 0,
) -> Trial:
    """True levels come from the file's `level` column, or from cut scores on its totals."""
    calibration, responses, scaled = reconciled(calibration, responses)
    procedure = prepare_to_simulate(calibration, design)
    known, warnings = calibrated_columns(calibration, responses)
    warnings += scaled
    mark, out_of = calibration.pass_mark, plain(FullMarks.of(responses.outcomes).out_of)
    if not cut_scores and mark and (mark.out_of, mark.items) == (out_of, known.items):
        cut_scores = [str(total) for total in mark.totals]
    truth = true_levels(responses, procedure.levels, cut_scores)
    if truth is None:
        raise InvalidInput(
            "A replay needs each examinee's true level. Give the responses a `level` column, "
            "or give cut scores on the total (--cut-scores)."
        )
    levels = np.where((known.scores >= 0).any(axis=1), truth.index, -1)
    usable = np.flatnonzero(levels >= 0)
    if not len(usable):
        raise InvalidInput("No examinee has both a level and an answer to a calibrated item.")
    if left_out := len(levels) - len(usable):
        warnings.append(f"Left out, with no level or no answers: {counted(left_out, 'examinee')}.")
    if examinees is not None:
        # At random, because files are often sorted by score.
        levels[np.random.default_rng(seed).permutation(usable)[examinees:]] = -1
        if examinees > len(usable):
            warnings.append(f"Only {counted(len(usable), 'examinee')} can be replayed.")
    cohort = recorded_cohort(known, levels, "full_test" if truth.totals else "recorded_level")
    return Trial(procedure, cohort, seed, tuple(warnings))


def run_trial(
    trial: Trial, *, curve: bool = False, progress: Progress | None = None
) -> SimulationReport:
    cohort, seed, replayed = trial.cohort, trial.seed, trial.cohort.given is not None
    work = np.cumsum([0, 3500, len(cohort), RETESTED, 3 * len(cohort) * curve])
    stages = [part_of(progress, *work[k : k + 2] / work[-1]) for k in range(4)]
    procedure = control_exposure(trial.procedure, progress=stages[0])
    outcomes = simulate(procedure, cohort, seed, stages[1])
    figures = figures_of(procedure, outcomes, None, GUESSERS, WEAK, seed)
    shown = outcomes.shown / len(cohort)
    return SimulationReport(
        **figures.model_dump(),
        replayed=replayed,
        cross_validated=_cross_validated(procedure),
        consistency=None if replayed else _consistency(procedure, trial, outcomes, stages[2]),
        by_ability=along_ability(outcomes),
        by_confidence=along_confidence(outcomes),
        exposure={procedure.items[i]: shown[i] for i in np.argsort(-shown, kind="stable")},
        curve=trace_curve(procedure, cohort, seed=seed, progress=stages[3]) if curve else None,
        design=procedure.design,
        warnings=[*trial.warnings, *design_warnings(procedure, figures, len(cohort))],
    )


def _cross_validated(procedure: Procedure) -> Summary | None:
    if procedure.calibration.pilot is None:
        return None
    figures = Assessor(procedure.calibration).one(procedure.design).figures
    return figures if figures.basis == "cross-validated" else None


def _consistency(
    procedure: Procedure, trial: Trial, first: Outcomes, progress: Progress | None
) -> Consistency:
    again = simulate(procedure, trial.cohort, ~trial.seed, progress, RETESTED).decided
    table = cross_table(first.decided[: len(again)], again, len(procedure.levels))
    return Consistency(agreement=table.trace() / table.sum(), kappa=kappa(table))
