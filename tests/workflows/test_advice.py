import pytest

from cutline.engine import (
    Calibration,
    ItemParameters,
    parse_design,
    prepare,
    simulate,
    simulated_cohort,
    summarise,
)
from cutline.errors import InvalidInput
from cutline.workflows.advice import Goal, advise, parse_goal

ITEMS = [ItemParameters(item=f"Q{n}", p=(0.4, 0.7)) for n in range(30)]
TABLE = Calibration(kind="level_table", method="imported", items=ITEMS, levels=("fail", "pass"))
BASE = parse_design({"selection": {"max_exposure": 1, "top": 3}})


def advised(goal):
    """The advice, and how its design does on other examinees."""
    advice = advise(TABLE, goal, BASE)
    procedure = prepare(TABLE, advice.design)
    return advice, summarise(simulate(procedure, simulated_cohort(procedure, 3000, 9), 9))


def test_an_accuracy_is_reached_without_needless_length():
    advice, figures = advised("90% accurate")
    assert advice.met
    assert 0.89 < figures.accuracy < 0.935
    assert advice.design.selection.top == 3


def test_false_passes_are_held_down_without_failing_everyone():
    advice, figures = advised("at most 3% false passes")
    assert advice.met
    assert figures.false_pass < 0.035
    assert figures.false_fail < 0.2


def test_a_length_is_delivered_even_below_the_usual_minimum():
    advice, figures = advised("about 6 questions")
    assert advice.met
    assert figures.mean_items == pytest.approx(6, abs=1)


def test_a_goal_beyond_the_bank_gets_the_best_that_it_can_do():
    advice, figures = advised("99.5% accurate")
    assert not advice.met
    assert "cannot" in advice.message
    assert figures.mean_items == 30


def test_a_goal_is_read_whole_or_refused():
    assert parse_goal("90% Accurate, at most 2.5 % false-passes, about 15 items") == Goal(
        accuracy=0.9, false_pass=0.025, items=15
    )
    for text in ("very good", "100% accurate", "90% accurate in 20 minutes"):
        with pytest.raises(InvalidInput, match="is not clear"):
            parse_goal(text)
