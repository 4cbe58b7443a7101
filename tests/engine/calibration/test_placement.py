from fractions import Fraction

import numpy as np
import pytest
from scipy.special import expit

from cutline.engine import Design, Responses, classify, prepare
from cutline.engine.placement.calibrating import Labelled, fit_labelled
from cutline.engine.placement.names import propose, settled_levels, widths
from cutline.engine.placement.scale import LevelScale
from cutline.errors import InvalidInput
from cutline.workflows.calibrating.fitting import CalibrationOptions, fit_on_anchor
from cutline.workflows.studies.placement import WORLDS, study_world
from tests.support.placement import CEFR


@pytest.mark.parametrize(
    ("labels", "levels"),
    [
        ("c1|a1|B2|A2|b1|A1", "A1|A2|B1|B2|C1"),
        ("B1.2|A2+|pre a1|B1.1|A2|A1|C2|C1|B2", "Pre-A1|A1|A2|A2+|B1.1|B1.2|B2|C1|C2"),
        ("A1|B2|A2", "A1|A2|B1|B2"),
        ("B2|B1|B1-", "Below B1-|B1-|B1|B2"),
        ("advanced|Beginner|intermediate", "Beginner|intermediate|advanced"),
        (
            "Upper-intermediate|Pre-Intermediate|Elementary",
            "Elementary|Pre-Intermediate|Upper-intermediate",
        ),
        ("Level 10|Level 1|level 9", "Level 1|level 9|Level 10"),
        ("Year 4|Year 3", "Below Year 3|Year 3|Year 4"),
    ],
)
def test_names_that_tell_their_order_need_no_confirming(labels, levels):
    assert settled_levels(labels.split("|"), None) == tuple(levels.split("|"))


@pytest.mark.parametrize(
    "labels", ["red|green", "1|2|3", "N5|N4", "Set 1|Set 2", "A1|A2|Bl", "A|B"]
)
def test_an_order_that_cannot_be_known_is_never_guessed(labels):
    names = labels.split("|")
    assert not propose(names).certain
    with pytest.raises(InvalidInput, match="lowest first"):
        settled_levels(names, None)
    assert settled_levels(names, names) == tuple(names)


@pytest.mark.parametrize(
    "given", [["B1", "A2", "A1"], ["low", "high"], ["C2", "A1", "A2"], ["A1", "a1", "A2"]]
)
def test_levels_that_contradict_the_labels_are_refused(given):
    with pytest.raises(InvalidInput):
        settled_levels(["A1", "A2", "B1"], given)


def test_parts_of_a_band_share_its_width():
    assert widths(["Below A2", "A2", "A2+", "B1"]) == [1, 0.5, 0.5, 1]


def questions(levels=CEFR, each=12, **fields):
    fields = {"guessing": 0.25} | fields
    return [
        Labelled(f"Q{k}-{n}", name, **fields) for k, name in enumerate(levels) for n in range(each)
    ]


def level_of(calibration, knows, worth=1):
    marks = {item.item: worth * knows(item.item) for item in calibration.items}
    return classify(prepare(calibration, Design()), marks).level


def four_in_five_up_to(level):
    """And one in three of the next level's, and one in four beyond."""

    def knows(name):
        own, number = map(int, name[1:].split("-"))
        return {0: number % 5 > 0, 1: number % 3 == 0}.get(
            own - level, own < level or number % 4 == 0
        )

    return knows


@pytest.mark.parametrize("marks", [(0, 1), (0, 1, 2, 3)])
def test_someone_is_placed_at_the_highest_level_that_they_usually_get_right(marks):
    bank = questions(marks=tuple(map(Fraction, marks)))
    calibration = fit_labelled(bank, CEFR).calibration
    placed = [level_of(calibration, four_in_five_up_to(k), marks[-1]) for k in range(5)]
    assert tuple(placed) == CEFR and calibration.provisional


def test_a_guesser_falls_below_a_bank_that_starts_higher_up():
    bank = questions(CEFR[2:])
    fit = fit_labelled(bank, settled_levels([each.level for each in bank], None))
    assert level_of(fit.calibration, four_in_five_up_to(-2)) == "Below B1"
    assert not fit.warnings


def test_a_level_with_no_questions_is_named_and_can_be_given():
    fit = fit_labelled([q for q in questions() if q.level != "B1"], CEFR)
    assert "B1 has no questions" in fit.warnings[0]
    assert level_of(fit.calibration, four_in_five_up_to(2)) == "B1"


def test_a_weak_cohort_mends_a_wrong_label_and_does_not_move_the_levels():
    rng, bank = np.random.default_rng(1), questions()
    b = np.repeat(np.arange(5.0), 12) + np.tile(np.linspace(-0.5, 0.5, 12), 5)
    b[30] = 0  # labelled B1, but as easy as A1
    first, nodes = fit_labelled(bank, CEFR).calibration, LevelScale.of(CEFR).nodes

    def chances(ability):
        return 0.25 + 0.75 * expit(1.6 * (ability[:, None] - b))

    scores = (rng.random((400, 60)) < chances(rng.normal(1, 0.8, 400))).astype(np.int8)
    answers = Responses(tuple(each.item for each in bank), ("",) * 400, scores)
    refined = fit_on_anchor(answers, CalibrationOptions(), {}, first).fit.calibration
    totals = np.sum([item.p for item in refined.items], axis=0)
    cuts = np.arange(1.0, 4)
    assert np.interp(chances(cuts).sum(axis=1), totals, nodes) == pytest.approx(cuts, abs=0.2)
    assert (
        np.interp(0.5, nodes, first.items[30].p)
        < 0.45
        < 0.65
        < np.interp(0.5, nodes, refined.items[30].p)
    )
    assert refined.nodes == first.nodes and refined.provisional[-1].endswith("C1.")

    again = fit_on_anchor(answers, CalibrationOptions(), {}, refined).fit.calibration
    assert again == refined  # the same answers do not count twice


def test_with_a_third_of_the_labels_wrong_the_confidence_is_true():
    placed = study_world(WORLDS[2], banks=1, examinees=400).labels
    assert placed.right > 0.75 and placed.within_one > 0.98
    assert placed.confidence == pytest.approx(placed.right, abs=0.07)
