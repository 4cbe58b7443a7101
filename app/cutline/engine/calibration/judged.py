"""A cautious calibration without a pilot, from judged difficulties and a pass mark."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from cutline.engine.arrays import Floats
from cutline.engine.calibration.boundaries import cuts_by_total, shares_by_total
from cutline.engine.calibration.cut_scores import describe_totals
from cutline.engine.calibration.pilot import pass_mark
from cutline.engine.calibration.pooled import node_fields
from cutline.engine.calibration.posterior import ABILITY, normal_weights
from cutline.engine.calibration.steps import Outcomes, Steps, with_curves
from cutline.engine.model.calibration import Calibration
from cutline.errors import InvalidInput
from cutline.marks import RIGHT_OR_WRONG, Marks

REASON = "The items' difficulties are judged, not measured."

# The share of a typical cohort that knows the answer, before any guessing.
_KNOWN = {"easy": 0.8, "medium": 0.55, "hard": 0.3}
# Low for a real item, so that no answer counts for much.
_SLOPE = 0.8
# Judged and measured difficulty agree only in part, so differences between judgements are shrunk.
_TRUST = 0.7
_WIDE = np.linspace(-10.0, 10.0, 201)


@dataclass(frozen=True)
class Judgement:
    item: str
    difficulty: str | float | None  # easy, medium, hard, or the expected share right
    guessing: float
    marks: Outcomes = RIGHT_OR_WRONG


def _known_share(judgement: Judgement) -> float:
    if judgement.difficulty is None:
        return np.nan
    if isinstance(judgement.difficulty, str):
        return _KNOWN[judgement.difficulty]
    known = (judgement.difficulty - judgement.guessing) / (1 - judgement.guessing)
    return min(max(known, 0.05), 0.97)


def fit_judged(
    judgements: Sequence[Judgement], levels: tuple[str, ...], totals: Sequence[Marks]
) -> Calibration:
    marks = tuple(judgement.marks for judgement in judgements)
    steps = Steps(tuple(with_curves(own, np.ones(len(own), int)) for own in marks), marks)
    known = np.array([_known_share(judgement) for judgement in judgements])
    typical = np.nanmean(known)
    known = typical + _TRUST * np.nan_to_num(known - typical)
    share_at = expit(_SLOPE * (ABILITY + _WIDE[:, None])) @ normal_weights(ABILITY)
    easiness = np.interp(known, share_at, _WIDE)[:, None]
    floor = np.array([judgement.guessing for judgement in judgements])[:, None]

    def curves(ability: Floats) -> Floats:
        share = (floor + (0.99 - floor) * expit(_SLOPE * (ability + easiness)))[steps.item]
        return steps.climbing(steps.reached_at(share))

    if steps.full.dividing(totals)[0] <= steps.expected_total(curves(_WIDE[:1]))[0]:
        raise InvalidInput(
            f"Guessing alone earns about {steps.worth @ floor[:, 0]:.0f} of {steps.worth.sum():g}, "
            f"which reaches the cut score of {float(totals[0]):g}. Set a higher one."
        )
    # Nothing is known of who will sit the exam, so ability is centred on the pass mark.
    cuts = cuts_by_total(_WIDE, curves(_WIDE), totals, steps)
    p = curves(ABILITY + min(float(cuts[0] + cuts[-1]) / 2, 4.0))
    prior = normal_weights(ABILITY, sd=max(1.0, float(np.ptp(cuts)) / 1.5))
    names = tuple(judgement.item for judgement in judgements)
    return Calibration(
        kind="pooled",
        method="judged",
        items=steps.tabled(names, p, [0] * len(names)),
        levels=levels,
        **node_fields(prior, shares_by_total(p, totals, steps.full.out_of, steps)),
        cut_source=describe_totals(totals, steps.full),
        pass_mark=pass_mark(totals, steps, names),
        provisional=(REASON,),
    )
