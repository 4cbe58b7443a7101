import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import binom, hypergeom

from cutline.engine import (
    Calibration,
    ItemParameters,
    advance,
    control_exposure,
    parse_design,
    prepare,
    simulate,
    simulated_cohort,
)
from cutline.engine.simulation.leaks import adaptive_leaks
from tests.support.exams import bank_csv


def test_the_figures_match_a_replay_through_the_live_engine():
    rng = np.random.default_rng(3)
    b = {f"Q{n}": rng.normal() for n in range(150)}
    items = tuple(ItemParameters(item=name, a=1.5, b=own) for name, own in b.items())
    bank = Calibration(kind="irt", method="imported", items=items, cuts=(0.0,))
    procedure = control_exposure(prepare(bank, parse_design({"stopping": {"max_items": 15}})), 0.3)

    def sit(ability, known=()):
        seed, steps = int(rng.integers(2**62)), []
        while (turn := advance(procedure, seed, steps)).items:
            (name,) = turn.items
            steps.append(
                {name: int(name in known or rng.random() < expit(1.5 * (ability - b[name])))}
            )
        return {name for step in steps for name in step}, turn.verdict.level == "pass"

    seen, leaks = [sit(rng.normal())[0] for _ in range(40)], adaptive_leaks(procedure, 600)
    for leak in leaks.shared:
        keys = (set().union(*rng.choice(seen, leak.sources, replace=False)) for _ in range(100))
        replayed = np.mean([sit(-abs(rng.normal()), known)[1] for known in keys])
        assert leak.pass_rate == pytest.approx(replayed, abs=0.12)
    assert leaks.unaided < 0.2 and leaks.shared[-1].pass_rate > 0.9


def passes(bank, length=20, needed=14, share=0.55):
    """Exactly, for someone who has one other random set."""
    known = np.arange(length + 1)
    overlap = hypergeom.pmf(known, bank, length, length)
    return overlap @ binom.sf(needed - known - 1, length - known, share)


def test_random_sets_match_the_exact_chance_and_the_bank_named_resists(hall):
    leaks = hall.fixed(bank_csv(60, calibrated=False), item_count=20, cut_scores=["70%"]).leaks
    one, unaided = leaks.shared[0], binom.sf(13, 20, 0.55)
    assert (leaks.unaided, one.pass_rate) == pytest.approx((unaided, passes(60)), abs=0.04)
    assert passes(one.bank_needed) - unaided == pytest.approx(0.1, abs=0.03)


def test_one_candidate_gives_away_an_exam_that_is_the_same_for_everyone(hall):
    assert [leak.pass_rate for leak in hall.fixed().leaks.shared] == [1, 1, 1]
    assert hall.fixed(cut_scores=[]).leaks is None


def test_a_low_cap_holds_in_a_large_bank():
    rng = np.random.default_rng(0)
    items = tuple(
        ItemParameters(item=f"Q{n}", a=rng.lognormal(0.3, 0.3), b=rng.normal()) for n in range(600)
    )
    bank = Calibration(kind="irt", method="imported", items=items, cuts=(0.0,))
    design = parse_design({"selection": {"max_exposure": 0.03}, "stopping": {"max_items": 12}})
    procedure = control_exposure(prepare(bank, design), 0.1)
    assert simulate(procedure, simulated_cohort(procedure, 500)).shown.max() / 500 < 0.11
