"""What must be known about a design before anyone sits it."""

from collections.abc import Mapping
from dataclasses import dataclass

from cutline.engine.arrays import Progress, part_of
from cutline.engine.design.keys import Design
from cutline.engine.explanations import unlikely_decisions
from cutline.engine.model.calibration import Calibration
from cutline.engine.procedure import Procedure
from cutline.engine.simulation.cohorts import simulated_cohort
from cutline.engine.simulation.effort import affordable, prepare_to_simulate, simulation_effort
from cutline.engine.simulation.exposure import control_exposure, refine_exposure
from cutline.engine.simulation.guessing import (
    AT_RANDOM,
    assumed_guesses,
    pass_rate,
    with_leaked_answers,
)
from cutline.engine.simulation.leaks import Leaks, adaptive_leaks, weak_candidates
from cutline.engine.simulation.sitting import Outcomes, simulate
from cutline.engine.simulation.summary import Summary, summarise
from cutline.errors import InvalidInput

EXAMINEES, GUESSERS = 2000, 400
WORRYING_PASS_RATE, UNACCEPTABLE_PASS_RATE = 0.05, 0.2
EXPOSURE_TOLERANCE = 0.06
# These figures hang on the exposure control as it is published, and on having the whole bank.
_AS_DELIVERED = {"max_exposure", "items_used", "overlap", "reasons"}


class Figures(Summary):
    guesser_pass_rates: dict[str, float]
    """For each way of guessing, the share placed above the lowest level."""
    leaked_pass_rate: float
    """The same for a guesser who was told the answers to the ten most-shown items."""
    leaks: Leaks | None = None
    """The same for weak candidates who have what earlier ones saw."""


@dataclass(frozen=True)
class Tried:
    """A design whose figures are known, under roughly fitted exposure control."""

    design: Design  # resolved
    figures: Summary
    eligibility: dict[str, float]


@dataclass(frozen=True)
class Publication:
    design: Design  # resolved
    eligibility: dict[str, float]
    figures: Figures
    warnings: tuple[str, ...]


def publish(
    calibration: Calibration,
    design: Design,
    guessers: Mapping[str, Mapping[str, float]] | None = None,
    progress: Progress | None = None,
    tried: Tried | None = None,
) -> Publication:
    """Fit the exposure control and try the design on simulated examinees and guessers.

    `guessers` gives, for each way of guessing, each item's chance of being right. A design that
    they often pass is refused. Without them the chances are assumed, which can only warn.
    If the design was `tried` already, those figures stand.
    """
    procedure = prepare_to_simulate(calibration, design, tried.eligibility if tried else None)
    if tried:
        procedure = refine_exposure(procedure, part_of(progress, 0, 0.6))
        examinees = affordable(procedure, 0.35, 100, EXAMINEES // 2)
        attempts = affordable(procedure, 0.15, 50, GUESSERS)
    else:
        procedure = control_exposure(procedure, progress=part_of(progress, 0, 0.6))
        effort = simulation_effort(procedure)
        examinees, attempts = round(EXAMINEES * effort), round(GUESSERS * max(effort, 0.5))
    cohort = simulated_cohort(procedure, examinees)
    outcomes = simulate(procedure, cohort, progress=part_of(progress, 0.6, 0.9))
    figures = figures_of(procedure, outcomes, guessers, attempts, weak_candidates(procedure))
    if tried:
        kept = {name: value for name, value in tried.figures if name not in _AS_DELIVERED}
        figures = figures.model_copy(update=kept)
    for way, rate in figures.guesser_pass_rates.items():
        if guessers and rate > UNACCEPTABLE_PASS_RATE:
            raise InvalidInput(_guessable(procedure, way, rate), code="guessable_design")
    if progress:
        progress(1.0)
    warnings = design_warnings(procedure, figures, examinees)
    return Publication(procedure.design, procedure.eligibility, figures, warnings)


def figures_of(
    procedure: Procedure,
    outcomes: Outcomes,
    guessers: Mapping[str, Mapping[str, float]] | None,
    attempts: int,
    weak: int,
    seed: int = 0,
) -> Figures:
    """Summarise a run, and give each kind of guesser this many attempts, and each leak `weak`."""
    assumed = assumed_guesses(procedure)
    ways = {way: {**assumed, **own} for way, own in (guessers or {AT_RANDOM: {}}).items()}
    leaked = with_leaked_answers(procedure, next(iter(ways.values())), outcomes.shown)
    return Figures(
        **summarise(outcomes).model_dump(),
        guesser_pass_rates={
            way: pass_rate(procedure, chances, attempts, seed) for way, chances in ways.items()
        },
        leaked_pass_rate=pass_rate(procedure, leaked, attempts, seed),
        leaks=adaptive_leaks(procedure, weak),
    )


def design_warnings(procedure: Procedure, figures: Figures, attempts: int) -> tuple[str, ...]:
    """`attempts` is how many the exposure was counted on."""
    warnings = [
        _guessable(procedure, way, rate)
        for way, rate in figures.guesser_pass_rates.items()
        if rate > WORRYING_PASS_RATE
    ]
    if figures.leaked_pass_rate > UNACCEPTABLE_PASS_RATE:
        warnings.append(
            f"A guesser who was told the ten most-shown answers passes "
            f"{figures.leaked_pass_rate:.0%} of the time. A larger bank, longer tests or a lower "
            "`selection.max_exposure` would protect the exam."
        )
    cap = procedure.design.selection.max_exposure or 1.0
    if figures.max_exposure > cap + EXPOSURE_TOLERANCE + attempts**-0.5:
        warnings.append(
            f"The most-shown item reaches {figures.max_exposure:.0%} of examinees, above the cap "
            f"of {cap:.0%}. Add items, above all to small topics and dimensions."
        )
    if exhausted := figures.reasons.get("bank_exhausted"):
        warnings.append(f"{exhausted:.1%} of attempts run out of items before the test is done.")
    warnings += [
        f"Only {accuracy:.0%} of examinees at level '{level}' are placed there. More items near "
        "that level, longer tests or fewer levels would help."
        for level, accuracy in figures.accuracy_by_level.items()
        if accuracy < 0.5
    ]
    if oversized := int((procedure.testlets.sizes > procedure.max_items).sum()):
        warnings.append(f"Testlets longer than `stopping.max_items` are never given: {oversized}.")
    if threshold := unlikely_decisions(procedure):
        warnings.append(threshold)
    return tuple(warnings)


def _guessable(procedure: Procedure, way: str, rate: float) -> str:
    found = f"Someone who {way} is placed above '{procedure.levels[0]}' {rate:.0%} of the time."
    if way != AT_RANDOM:
        return (
            f"{found} Press “Shuffle all options” on the bank's Questions tab, or vary where the "
            "right one is. In a spreadsheet, add a column headed “shuffle” with “yes” in each row."
        )
    return (
        f"{found} Raise the pass mark, `stopping.min_items` or `stopping.confidence`, or add "
        "items that are harder to guess."
    )
