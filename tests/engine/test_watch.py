"""The statistics of the bank watch."""

from fractions import Fraction

import numpy as np
import pytest
from scipy.stats import false_discovery_control

from cutline.engine import Calibration, Design, ItemParameters, Responses, prepare, simulated_cohort
from cutline.engine.analysis.watch.comparing import over_cap, watch
from cutline.engine.analysis.watch.drift import discoveries
from cutline.engine.analysis.watch.pace import quicker_items
from cutline.workflows.studies.leaks import CASES, leaks


def test_most_leaked_items_are_flagged_and_an_abler_cohort_is_not_taken_for_a_leak():
    cases = {name: CASES[name] for name in ("fixed, leak", "fixed, honest, abler")}
    leak, abler = leaks(None, runs=1, cases=cases).rows
    assert leak.found >= 15
    assert leak.others <= 3
    assert (leak.cohort_warned, abler.others, abler.cohort_warned) == (0, 0, 1)


def bank(answers=300, **more):
    items = (ItemParameters(item=f"Q{n}", b=0, answers=answers, **more) for n in range(30))
    return Calibration(kind="irt", method="2pl", items=tuple(items), cuts=(0.0,))


def sheets(calibration, people):
    cohort = simulated_cohort(prepare(calibration, Design()), people, 1)
    scores = cohort.sheets(np.random.default_rng(1))
    return Responses(cohort.items, ("",) * people, scores, marks=cohort.marks)


def test_what_a_small_pilot_could_have_missed_is_not_flagged():
    cohort = sheets(bank(), 400)
    cohort.scores[::3, 0] = 1
    assert list(watch(bank(1000), cohort).easier_since) == [0]
    assert watch(bank(15), cohort).easier_since == {}


def test_a_recent_leak_is_not_lost_among_older_attempts():
    cohort = sheets(bank(), 2400)
    cohort.scores[-300::2, 0] = 1
    assert watch(bank(), cohort).easier_since == {0: 2100}


def test_an_item_with_partial_credit_is_watched_too():
    calibration = bank(marks=(0, 1, 2), thresholds=(-0.5, 0.5))
    cohort = sheets(calibration, 300)
    assert cohort.marks[0] == tuple(map(Fraction, range(3)))
    cohort.scores[::2, 4] = 2
    assert list(watch(calibration, cohort).easier_since) == [4]


def test_quicker_people_do_not_make_quicker_items():
    generator = np.random.default_rng(2)
    length = generator.normal(3.5, 0.4, 40)
    before, now = (
        np.exp(length + generator.normal(mean, 0.3, (200, 1)) + generator.normal(0, 0.5, (200, 40)))
        for mean in (0, -0.5)
    )
    now[:, 7] /= 2
    now[generator.random(now.shape) < 0.5] = np.nan
    pace = quicker_items(before, now)
    assert np.flatnonzero(discoveries(pace.p_values, 0.01)).tolist() == [7]
    assert pace.ratio[7] == pytest.approx(0.5, abs=0.08)


def test_the_number_of_items_is_allowed_for_as_scipy_does():
    p_values = np.random.default_rng(3).random(200) ** 4
    assert (discoveries(p_values, 0.05) == (false_discovery_control(p_values) <= 0.05)).all()


def test_exposure_is_over_its_cap_only_beyond_chance():
    assert over_cap(np.array([60, 42, 35]), 100, 0.35).tolist() == [True, False, False]
