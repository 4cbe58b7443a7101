import numpy as np
import pytest

from cutline.engine import Design, Outcomes, publish, simulate, simulated_cohort, summarise
from cutline.engine.simulation.effort import simulation_effort
from cutline.errors import InvalidInput, TooLarge
from tests.engine.banks import level_table, procedure_for, random_bank, rudner_table


def test_publishing_is_deterministic_and_caps_exposure():
    bank = level_table([(0.3, 0.6 + n / 400) for n in range(100)])
    publication = publish(bank, Design())
    assert publication == publish(bank, Design())
    assert publication.figures.max_exposure < 0.39
    assert publication.figures.guesser_pass_rates["guesses at random"] < 0.01
    assert publication.warnings == ()


def test_a_design_that_a_guesser_often_passes_is_refused():
    bank = level_table([(0.25, 0.6)] * 20)
    true_or_false = {"guesses at random": {item.item: 0.5 for item in bank.items}}
    with pytest.raises(InvalidInput, match=r"guesses at random.*Raise the pass mark") as refusal:
        publish(bank, Design(), true_or_false)
    assert refusal.value.code == "guessable_design"


def test_a_pattern_in_the_keys_is_refused_with_the_way_to_shuffle():
    bank = level_table([(0.25, 0.6)] * 20)
    all_first = {"always picks the first option": {item.item: 1.0 for item in bank.items}}
    with pytest.raises(InvalidInput, match="add a column headed “shuffle”"):
        publish(bank, Design(), all_first)


def test_assumed_guessing_warns_and_never_refuses():
    assert "guesses at random" in publish(rudner_table(), Design()).warnings[0]


@pytest.mark.parametrize("kind", ["table", "pooled", "3pl", "rasch2"])
def test_stated_confidence_and_expected_loss_are_true_under_the_model(kind):
    procedure = procedure_for(random_bank(kind), stopping={"max_items": 12})
    summary = summarise(simulate(procedure, simulated_cohort(procedure, 2500)))
    assert summary.mean_confidence == pytest.approx(summary.accuracy, abs=3 * summary.accuracy_se)
    assert summary.mean_expected_loss == pytest.approx(
        summary.mean_loss, abs=3 * summary.mean_loss_se
    )


def test_the_summary_counts_what_happened():
    zeros = np.zeros(10)
    summary = summarise(
        Outcomes(
            levels=("fail", "pass"),
            true_level=np.array([0] * 4 + [1] * 6),
            decided=np.array([0, 0, 0, 1, 0, 0, 1, 1, 1, 1]),
            ability=zeros,
            confidence=zeros,
            length=np.full(10, 2),
            reason=np.ones(10, int),
            loss=zeros,
            expected_loss=zeros,
            shown=np.array([10, 5, 5, 0]),
            shown_ineligible=np.zeros(4, int),
        )
    )
    assert summary.confusion == {"fail": {"fail": 3, "pass": 1}, "pass": {"fail": 2, "pass": 4}}
    assert (summary.accuracy, summary.false_pass, summary.false_fail) == (0.7, 1 / 4, 2 / 6)
    assert summary.balanced_accuracy == pytest.approx((3 / 4 + 4 / 6) / 2)
    assert summary.kappa == pytest.approx(0.4)
    assert summary.overlap == pytest.approx((45 + 10 + 10) / 45 / 2)  # shared items, over pairs
    assert (summary.max_exposure, summary.items_used) == (1, 3)


@pytest.mark.parametrize(("kind", "size"), [("rasch6", 6000), ("rasch", 50_000)])
def test_a_design_too_large_to_try_is_refused_before_it_is_built(kind, size, monkeypatch):
    monkeypatch.delattr("cutline.engine.simulation.effort.prepare")
    with pytest.raises(TooLarge, match=f"{size:,} items.*Use at most about"):
        publish(random_bank(kind, size), Design())


def test_a_costly_design_is_tried_on_fewer_examinees():
    many_levels = {"cuts": np.linspace(-2, 2, 49).tolist()}
    assert simulation_effort(procedure_for(random_bank("rasch", 100))) == 1
    assert simulation_effort(procedure_for(random_bank("rasch", 600), ability=many_levels)) == 0.1
