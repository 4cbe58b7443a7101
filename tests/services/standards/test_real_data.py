"""Real answers and simulated panellists, against a calculation that shares no code."""

import csv
import math

import numpy as np
import pytest
from scipy.stats import sem

from cutline.services.calibrating.calibrating import CalibrateFromFile
from tests.support.panels import Panel, upload

PANELLISTS = 8


def by_regression(shares):
    """ICC(2,1) and ICC(2,k), from the variance components of a two-way least-squares fit."""
    k, n = shares.shape
    raters, questions = np.kron(np.eye(k), np.ones((n, 1))), np.kron(np.ones((k, 1)), np.eye(n))

    def unexplained(*factors):
        design = np.hstack(factors)
        fitted = design @ np.linalg.lstsq(design, shares.ravel())[0]
        return ((shares.ravel() - fitted) ** 2).sum()

    rest = unexplained(raters, questions)
    error = rest / ((n - 1) * (k - 1))
    of_questions = ((unexplained(raters) - rest) / (n - 1) - error) / k
    of_raters = ((unexplained(questions) - rest) / (k - 1) - error) / n
    return [of_questions / (of_questions + (of_raters + error) / size) for size in (1, k)]


@pytest.mark.parametrize(("data", "borderline"), [("credential", 117), ("matura", 17)])
def test_the_panels_figures_match_an_independent_calculation(hall, shared, data, borderline):
    lines = (shared / "data" / f"{data}.csv").read_text().splitlines()[:2001]
    bank = (shared / "data" / f"{data}_items.csv").read_text()
    worth = np.array([float(row.get("marks", 1)) for row in csv.DictReader(bank.splitlines())])
    earned = np.loadtxt(lines[1:], delimiter=",")
    totals, random = earned.sum(axis=1), np.random.default_rng(0)
    truth = earned[abs(totals - borderline) <= 2].mean(axis=0) / worth
    noise = random.normal(0, 0.1, (PANELLISTS, len(worth))) + random.normal(
        0, 0.04, (PANELLISTS, 1)
    )
    percents = np.clip(np.round(100 * (truth + noise)), 0, 100).astype(int)

    bank_id = hall.bank(bank).id
    answers, options = upload(hall, "\n".join(lines)), {"cut_scores": [borderline]}
    hall.do(CalibrateFromFile(bank_id=bank_id, upload_id=answers, options=options))
    study = Panel.on(hall, PANELLISTS, bank_id=bank_id)
    found = study.first_round(*([f"{each}%" for each in row] for row in percents))

    own = percents @ worth / 100
    assert found.recommended == pytest.approx(own.mean())
    assert found.pass_mark.value == math.ceil(own.mean())
    assert found.standard_error.value == pytest.approx(sem(own))
    agreement = [found.single_agreement, found.agreement.value]
    assert agreement == pytest.approx(by_regression(percents / 100))
    assert found.pass_rate.value == pytest.approx((totals >= math.ceil(own.mean())).mean())
    shares = [each.share_right for each in found.questions]
    assert shares == pytest.approx(earned.mean(axis=0) / worth)
