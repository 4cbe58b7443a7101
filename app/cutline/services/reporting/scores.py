"""A version's scores and their reliability, each with its sentence."""

from collections.abc import Sequence

from cutline.engine.simulation.summary import kappa
from cutline.marks import written
from cutline.services.exams.versions import Version
from cutline.services.reporting.counts import FEWEST_PEOPLE, too_few
from cutline.services.reporting.document import Figure, Paper, ScoreFigures, Unit
from cutline.services.reporting.measuring import (
    Measured,
    out_of,
    outside_commonest_level,
    paper_of,
)
from cutline.services.reporting.sittings import Sitting

_WHY: dict[Paper, str] = {
    "random_set": "each candidate had a different paper",
    "early_finish": "attempts stop once the level is clear",
    "adaptive": "the questions were chosen to suit each candidate",
}
_RELIABILITY: dict[Paper, str] = {
    "same": "Cronbach's alpha, with questions that go together counted as one",
    "random_set": "The expected correlation between two random papers",
    "early_finish": "Marginal reliability, from a Rasch model fitted to these answers",
    "adaptive": "Marginal reliability, from the exam's calibration",
}
_VERDICTS = (
    (0.9, "high"),
    (0.8, "good"),
    (0.7, "modest, and low for a qualification"),
    (float("-inf"), "too low to rank individuals by their scores"),
)


def scores(version: Version, first: Sequence[Sitting], found: Measured) -> ScoreFigures:
    paper, whole = paper_of(version), out_of(version)
    estimated = paper in ("early_finish", "adaptive")
    unit: Unit = "marks" if whole else "share"

    def figure(
        label: str,
        unit: Unit,
        value: float | None,
        says: str,
        method: str | None,
        usual: str | None,
    ) -> Figure:
        instead = f"Replaces {usual}, because {_WHY[paper]}." if usual else None
        made = Figure(
            label=label, unit=unit, value=value, says=says, method=method, instead=instead
        )
        return made.withheld(found.lacking) if value is None else made

    def on_scale(share: float | None) -> float | None:
        return None if share is None else share * (whole or 1)

    scale = f"out of {written(whole)} marks" if whole else "as a share of the marks"
    mean = figure(
        "Estimated mean" if estimated else "Mean",
        unit,
        on_scale(found.mean),
        f"What the average candidate would score on the whole test, {scale}."
        if estimated
        else f"The average score, {scale}.",
        None,
        "the mean of the marks earned" if estimated else None,
    )
    spread = figure(
        "Estimated standard deviation" if estimated else "Standard deviation",
        unit,
        on_scale(found.standard_deviation),
        f"About two candidates in three {'are truly' if estimated else 'scored'} within this "
        "distance of the mean.",
        None,
        "the spread of the marks earned" if estimated else None,
    )
    if not estimated and len(first) < FEWEST_PEOPLE:
        mean, spread = (e.withheld(too_few(len(first), FEWEST_PEOPLE)) for e in (mean, spread))
    verdict = next(words for least, words in _VERDICTS if round(found.reliability or 0, 2) >= least)
    if estimated and found.reliability and found.reliability < 0.8:
        verdict = "low, as is usual for an exam that stops once the level is clear, so judge it by "
        verdict += "its decision consistency"
    agreement, beyond_chance = _agreement(found)
    consistency = figure(
        "Decision consistency",
        "share",
        agreement,
        "The share of these candidates who would get the same result twice on two such exams, "
        "if they learnt nothing in between.",
        "Two simulated sittings by candidates like these, under the exam's own rules"
        if estimated
        else "Livingston and Lewis",
        "the formula for a paper of fixed length" if estimated else None,
    )
    chance = figure(
        "Consistency beyond chance",
        "coefficient",
        beyond_chance,
        "The same agreement on a scale where 0 is no better than chance and 1 is perfect.",
        "Cohen's kappa",
        None,
    )
    if not version.blueprint.levels:
        why = "Not given: it needs a pass mark, and this version is a pilot."
        consistency, chance = consistency.withheld(why), chance.withheld(why)
    elif agreement is not None and (others := outside_commonest_level(first)) < FEWEST_PEOPLE:
        chance = chance.withheld(
            too_few(others, FEWEST_PEOPLE, "results outside the commonest level")
        )
    return ScoreFigures(
        mean=mean,
        standard_deviation=spread,
        reliability=figure(
            "Reliability",
            "coefficient",
            found.reliability,
            "How far the differences between scores are real and not luck, on a scale up to 1: "
            f"this is {verdict}.",
            _RELIABILITY[paper],
            None if paper == "same" else "Cronbach's alpha",
        ),
        standard_error=figure(
            "Standard error of measurement",
            unit,
            on_scale(found.error),
            f"About two {'estimates' if estimated else 'scores'} in three are within this "
            "distance of the candidate's true score.",
            "Root mean posterior variance"
            if estimated
            else "Standard deviation × √(1 − reliability)",
            "the error of a total" if estimated else None,
        ),
        decision_consistency=consistency,
        kappa=chance,
    )


def _agreement(found: Measured) -> tuple[float | None, float | None]:
    if (table := found.retest) is None:
        return None, None
    return float(table.trace() / table.sum()), kappa(table)  # type: ignore[arg-type]
