"""The report's statistics, against independent calculations."""

from fractions import Fraction

import numpy as np
import pytest
from scipy import optimize, stats
from scipy.special import expit

from cutline.engine.reporting import estimates
from cutline.engine.reporting.answers import Answers
from tests.support.reports import bank_of, really, report_on, reported, sat_by


def cronbach(scores):
    covariance, k = np.cov(scores.T), scores.shape[1]
    return k / (k - 1) * (1 - covariance.trace() / covariance.sum())


def livingston_lewis(totals, out_of, cut, reliability):
    """As published, with a whole effective length, and the beta's moments solved numerically."""
    mean, variance = totals.mean(), totals.var()
    n = round((mean * (out_of - mean) - reliability * variance) / (variance * (1 - reliability)))
    x = totals / out_of * n
    moments = [np.prod([(x - j) / (n - j) for j in range(r)], axis=0).mean() for r in range(1, 5)]

    def misfit(p):
        a, b, low, high = p
        points = np.linspace(0, 1, 2001)[1::2]
        weights, scores = points ** (a - 1) * (1 - points) ** (b - 1), low + (high - low) * points
        return [np.average(scores**r, weights=weights) / m - 1 for r, m in enumerate(moments, 1)]

    bounds = ([0.1, 0.1, -9, 0.6], [999, 999, 0.5, 9])
    fit = optimize.least_squares(misfit, [3, 3, 0.05, 0.95], bounds=bounds, gtol=1e-14)
    a, b, low, high = fit.x
    if low < 0 or high > 1 or np.abs(fit.fun).max() > 1e-8:
        size = (moments[0] - moments[1]) / (moments[1] - moments[0] ** 2)
        a, b, low, high = moments[0] * size, (1 - moments[0]) * size, 0, 1
    true = stats.beta(a, b, low, high - low).rvs(20_000, random_state=0)
    needed = (cut - 0.5) / out_of * n + 0.5
    below, above = (stats.binom.sf(k - 1, n, true) for k in (int(needed), int(needed) + 1))
    passing = below + (above - below) * (needed % 1)
    return np.mean(passing**2 + (1 - passing) ** 2)


@pytest.mark.parametrize(("name", "cut"), [("credential", 117), ("matura", 17)])
def test_reliability_and_consistency_match_an_independent_calculation(hall, shared, name, cut):
    scores = np.loadtxt(shared / f"data/{name}.csv", int, delimiter=",", skiprows=1)
    totals, worths = scores.sum(axis=1), scores.max(axis=0)
    exam = hall.fixed(bank_of(len(worths), marks=worths), cut_scores=[f"{cut} marks"])
    (version,) = report_on(hall, sat_by(hall, exam, scores)).versions
    found, alpha = version.scores, cronbach(scores)
    assert version.outcomes.all_attempts.pass_rate.value == pytest.approx(np.mean(totals >= cut))
    assert found.mean.value == pytest.approx(totals.mean())
    assert found.standard_deviation.value == pytest.approx(totals.std(ddof=1))
    assert found.reliability.value == pytest.approx(alpha)
    assert found.standard_error.value == pytest.approx(totals.std(ddof=1) * np.sqrt(1 - alpha))
    expected = livingston_lewis(totals, worths.sum(), cut, alpha)
    assert found.decision_consistency.value == pytest.approx(expected, abs=0.005)
    for line, own, worth in zip(version.content.items, scores.T, worths, strict=True):
        assert line.share_right == pytest.approx(own.mean() / worth)
        assert line.discrimination == pytest.approx(np.corrcoef(own, totals - own)[0, 1])


DIFFICULTIES = np.linspace(-1.5, 1.5, 16)


def cohort(people, mean=0.0):
    """Each person's answers, and their true chances."""
    chance = np.random.default_rng(1)
    right = expit(1.5 * (chance.normal(mean, 1, (people, 1)) - DIFFICULTIES))
    return (chance.random(right.shape) < right).astype(int), right


@pytest.mark.parametrize("kind", ["random_set", "early_finish", "adaptive"])
def test_a_replaced_figure_says_so_and_agrees_with_a_real_retest(hall, kind):
    if kind == "adaptive":
        bank = bank_of(16, irt_a=[1.5] * 16, irt_b=DIFFICULTIES)
        exam = hall.adaptive(bank, cut_scores=["60%"], design={"stopping": {"max_items": 6}})
    else:
        way = {"item_count": 8} if kind == "random_set" else {"early_finish": {}}
        exam = hall.fixed(bank_of(16), cut_scores=["60%"], **way)
    sheets, right = cohort(200, mean=0.5)
    (version,) = report_on(hall, sat_by(hall, exam, sheets)).versions
    assert version.paper == kind
    assert "Cronbach" in version.scores.reliability.instead
    for name, real in really(hall, exam, right, 10).items():
        margin = 0.08 if name == "reliability" else 0.03
        assert reported(version, name) == pytest.approx(real, abs=margin), name


def test_an_estimates_error_and_reliability_are_the_real_ones():
    sheets, right = cohort(2000)
    # Whoever gets the first six all right or all wrong stops there.
    person, item = np.nonzero((np.arange(16) < 6) | (sheets[:, :6].sum(1, keepdims=True) % 6 > 0))
    worths, values = [Fraction(1)] * 16, [Fraction(0), Fraction(1)]
    answers = Answers(2000, worths, values, person, item, sheets[person, item])
    found = estimates.estimate(answers, estimates.fitted_curves(answers), np.ones(16))
    true = right.mean(axis=1)
    assert found.error == pytest.approx(np.sqrt(np.mean((found.shares - true) ** 2)), rel=0.05)
    assert found.reliability == pytest.approx(np.corrcoef(found.shares, true)[0, 1] ** 2, abs=0.02)


def test_questions_that_go_together_count_as_one(hall):
    scores = cohort(80)[0][:, :8].repeat(2, axis=1)
    exam = hall.fixed(bank_of(16, testlet=[f"T{n // 2}" for n in range(16)]))
    found = report_on(hall, sat_by(hall, exam, scores)).versions[0].scores
    assert found.reliability.value == pytest.approx(cronbach(scores[:, ::2]))


def test_too_little_data_says_how_much_is_needed(hall):
    exam = sat_by(hall, hall.fixed(bank_of(16)), cohort(12)[0])
    (version,) = report_on(hall, exam).versions
    assert version.scores.mean.value is not None
    for figure in ("reliability", "standard_error", "decision_consistency", "kappa"):
        own = getattr(version.scores, figure)
        assert own.value is None
        assert "needs 50" in own.says and "has 12" in own.says
    assert {(e.share_right, e.discrimination) for e in version.content.items} == {(None, None)}


def test_scores_that_do_not_differ_have_no_reliability(hall):
    exam = sat_by(hall, hall.fixed(bank_of(4)), np.ones((60, 4), int))
    found = report_on(hall, exam).versions[0].scores
    assert (found.standard_deviation.value, found.reliability.value) == (0, None)
    assert "scores that differ" in found.decision_consistency.says


def test_a_pilot_has_scores_and_no_pass_rate(hall):
    scores = cohort(60)[0]
    report = report_on(hall, sat_by(hall, hall.fixed(bank_of(16), cut_scores=[]), scores))
    (version,) = report.versions
    assert (report.outcomes, version.pass_mark) == (None, None)
    assert version.scores.mean.value == pytest.approx(scores.sum(axis=1).mean())
    assert "pilot" in version.scores.decision_consistency.says


def test_a_large_cohorts_answers_are_sampled_and_its_results_all_count(hall, monkeypatch):
    monkeypatch.setattr("cutline.services.reporting.making.MOST_ANSWERS", 16 * 100)
    scores = cohort(200)[0]
    (version,) = report_on(hall, sat_by(hall, hall.fixed(bank_of(16)), scores)).versions
    assert version.scores.mean.value == pytest.approx(scores.sum(axis=1).mean())
    assert version.scores.reliability.value == pytest.approx(cronbach(scores), abs=0.04)
    assert "100 of the 200" in version.notes[0]


@pytest.mark.parametrize("others", [[], ["tiny"]])
def test_a_question_that_favours_a_group_is_flagged(hall, others):
    scores = cohort(400)[0]
    scores[250:, 2] &= np.arange(150) % 3 == 0
    exam = hall.fixed(bank_of(16, topic=["a"] * 12 + ["b"] * 4))
    groups = others + ["x"] * (250 - len(others)) + ["y"] * 150
    content = report_on(hall, sat_by(hall, exam, scores, groups)).versions[0].content
    assert [e.item for e in content.items if "dif" in [flag.code for flag in e.flags]] == ["Q2"]
    assert [(e.mean_given, e.share_of_marks) for e in content.topics] == [(12, 0.75), (4, 0.25)]
