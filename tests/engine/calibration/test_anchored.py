from functools import partial

import numpy as np
import pytest

from cutline.engine import Calibration, ItemParameters
from cutline.engine.calibration.anchored import recalibrate
from cutline.engine.calibration.irt.logistic import fit_logistic
from cutline.engine.calibration.irt.rasch import fit_rasch
from cutline.engine.calibration.judged import Judgement, fit_judged
from cutline.engine.calibration.pooled import fit_pooled
from cutline.engine.calibration.proportions import fit_proportions
from cutline.engine.calibration.views import curves_of
from cutline.errors import InvalidInput
from tests.support.pilots import Bank, pilot_of

FITS = {
    "pooled": fit_pooled,
    "rasch": fit_rasch,
    "2pl": partial(fit_logistic, model="2pl"),
    "3pl": partial(fit_logistic, model="3pl"),
    "proportions": fit_proportions,
}


def shares_right(calibration):
    curves = curves_of(calibration, calibration.items)
    return curves.p @ curves.prior


def sparse(bank, scores, share=0.4):
    return np.where(bank.generator.random(scores.shape) < share, scores, -1)


@pytest.mark.parametrize("model", FITS)
def test_an_abler_cohort_moves_neither_the_scale_nor_the_cuts(model):
    bank = Bank(50)
    _, first = bank.sit(300)
    anchor = FITS[model](pilot_of(first[:, :40], cut_scores=["50%"])).calibration
    later = sparse(bank, bank.sit(500, mean=0.8)[1])
    later[:, 0] = -1
    new = recalibrate(pilot_of(later), anchor).calibration
    assert new.model_copy(update={"items": anchor.items}) == anchor
    assert new.items[0] == anchor.items[0]
    # Taken at face value, this cohort would make every item look 0.15 easier.
    errors = shares_right(new) - first.mean(axis=0)
    assert abs(errors[:40].mean()) < 0.03
    # The mean of ten new items has a standard error of 0.014.
    assert abs(errors[40:].mean()) < (0.07 if model == "proportions" else 0.045)


def test_a_trial_item_joins_its_dimension_on_the_anchors_scale():
    bank, dimensions = Bank(24, slope_spread=0), ["x", "y"] * 12
    items = [ItemParameters(item=f"Q{n}", b=bank.b[n], dimension=dimensions[n]) for n in range(20)]
    anchor = Calibration(kind="irt", method="imported", items=items, dimensions=("x", "y"))
    new = recalibrate(
        pilot_of(bank.sit(500, mean=1.0)[1], dimensions=dimensions), anchor
    ).calibration
    assert [item.b for item in new.items[20:]] == pytest.approx(bank.b[20:], abs=0.35)
    assert [item.dimension for item in new.items] == dimensions


def test_answers_replace_judgements_and_the_pass_mark_stays():
    bank = Bank(40)
    anchor = fit_judged(
        [Judgement(f"Q{n}", "easy", 0.0) for n in range(40)], ("fail", "pass"), (22,)
    )
    _, scores = bank.sit(500)
    early = recalibrate(pilot_of(sparse(bank, scores[:12])), anchor).calibration
    assert early.method == "judged"
    assert early.provisional
    new = recalibrate(pilot_of(sparse(bank, scores)), early).calibration
    assert (new.method, new.provisional, new.pass_mark) == ("pooled", (), anchor.pass_mark)
    assert np.abs(shares_right(new) - scores.mean(axis=0)).mean() < 0.04
    assert new.prior[1] == pytest.approx((scores.sum(axis=1) >= 22).mean(), abs=0.06)


def test_the_same_few_answers_again_never_lift_the_provisional_mark():
    _, scores = Bank(20).sit(6)
    calibration = fit_judged(
        [Judgement(f"Q{n}", "medium", 0.0) for n in range(20)], ("fail", "pass"), (10,)
    )
    for _ in range(3):
        calibration = recalibrate(pilot_of(scores), calibration).calibration
    assert (calibration.method, calibration.items[0].answers) == ("judged", 6)


def test_scales_with_no_item_in_common_are_not_linked():
    anchor = Calibration(kind="irt", method="imported", items=[ItemParameters(item="Q0", b=0)])
    with pytest.raises(InvalidInput, match="nothing links"):
        recalibrate(pilot_of([[-1, 1], [-1, 0]]), anchor)


def test_items_on_several_dimensions_at_once_are_not_refitted():
    item = ItemParameters(item="Q0", slopes={"x": 1, "y": 1}, intercept=0)
    anchor = Calibration(kind="irt", method="imported", items=[item], dimensions=("x", "y"))
    with pytest.raises(InvalidInput, match="cannot be refitted"):
        recalibrate(pilot_of([[1], [0]]), anchor)


def test_a_weak_cohort_does_not_move_a_small_pilots_pass_mark_along_the_scale():
    def ability_at_the_mark(calibration):
        curves = curves_of(calibration, calibration.items)
        return np.interp(20, curves.p.sum(axis=0), curves.ability)

    bank = Bank(40)
    anchor = fit_pooled(pilot_of(bank.sit(60)[1], cut_scores=["50%"])).calibration
    new = recalibrate(pilot_of(sparse(bank, bank.sit(600, mean=-1.2)[1])), anchor).calibration
    assert ability_at_the_mark(new) == pytest.approx(ability_at_the_mark(anchor), abs=0.1)
