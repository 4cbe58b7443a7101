import json
import random
from fractions import Fraction as F

import pytest
from sqlalchemy import select

from cutline.db.tables.attempts import steps
from cutline.services.attempts.replies import Scores
from cutline.services.calibrating.calibrating import CalibrateFromAttempts
from cutline.services.corrections.verifying import verify
from cutline.services.exams import versions as exam_versions
from cutline.services.exams.paper_marks import pass_rate
from cutline.services.results import timeline
from cutline.services.results.in_bulk import exports
from cutline.services.results.in_bulk.responses import stored_responses
from cutline.services.results.listing import AttemptFilter
from tests.support.databases import on_both_databases
from tests.support.marks import calibrated, choose, edit, standing, versions, weighed_bank
from tests.support.results import IN_ORDER
from tests.support.sitting import names, refusing


def fixed(hall, *worths, cut, half=(), text=True, **fields):
    bank = weighed_bank(hall, *worths, half=half, text=text)
    return hall.publish(bank_id=bank.id, cut_scores=[cut], **fields)


def exported(hall, exam, content):
    export = hall.db.read(exports.prepare, exam.id, content, "csv", AttemptFilter())
    return b"".join(exports.chunks(hall.db, export, AttemptFilter())).decode().splitlines()


def assert_verifies(hall, results):
    found = verify(hall.db)
    assert (found.mismatches, found.unverifiable, found.verified) == ([], [], results)


@on_both_databases
def test_marks_reach_the_result_the_timeline_the_exports_and_calibration(hall):
    exam = fixed(hall, 3, 1, 2, half=["Q1"], cut="3.5 marks")
    view = choose(hall, hall.start(exam, "ann"), "BCA")
    assert standing(hall, view) == ("pass", F(7, 2), 6)
    assert standing(hall, choose(hall, hall.start(exam, "bob"), "CAA")) == ("fail", 3, 6)
    assert '"score":3.5,"out_of":6,' in view.result.model_dump_json()
    told = hall.db.read(timeline.timeline, view.attempt.id, with_keys=True)
    assert [(i.right, i.score, i.out_of) for i in told.items] == [
        (False, F(3, 2), 3),
        (False, 0, 1),
        (True, 2, 2),
    ]
    assert not told.corrected_since_result
    assert exported(hall, exam, "answers")[1:] == ["ann,,1.5,0,2", "bob,,0,1,2"]
    assert ",pass,,3.5,6," in exported(hall, exam, "results")[2]
    gathered = stored_responses(hall.run(), exam_id=exam.id)
    assert gathered.marks == ((0, F(3, 2), 3), (0, 1), (0, 2))
    assert gathered.earned().tolist() == [[1.5, 0, 2], [0, 1, 2]]
    assert_verifies(hall, 2)


@pytest.mark.parametrize(
    ("worths", "cut", "options", "level"),
    [
        ([0.1] * 10, "80%", "A" * 8 + "CC", "pass"),  # as floats, eight tenths fall short
        ([0.7, 0.1, 0.2, 1], "1 mark", "AAAC", "pass"),
        ([1 / 3] * 6, "1", "AAACCC", "pass"),
        ([1 / 3] * 6, "50.01%", "AAACCC", "fail"),
    ],
)
def test_no_float_decides_a_pass(hall, worths, cut, options, level):
    view = choose(hall, hall.start(fixed(hall, *worths, cut=cut)), options)
    assert view.result.level == level


@pytest.mark.parametrize("cut", ["50%", "3 marks"])
def test_a_random_set_needs_the_same_share_of_its_own_marks(hall, cut):
    worths = {"Q1": 1, "Q2": 1, "Q3": 5, "Q4": 5}
    exam = fixed(hall, *worths.values(), cut=cut, item_count=2)
    assert any("50% of the marks of the questions given" in each for each in exam.warnings)
    for person in range(12):
        view = hall.start(exam, f"person {person}")
        first = names(view)[0]
        view = choose(hall, view, "A")
        earned, out_of = worths[first], worths[first] + worths[names(view)[0]]
        level = "pass" if 2 * earned >= out_of else "fail"
        assert standing(hall, choose(hall, view, "C")) == (level, earned, out_of)


def test_when_time_runs_out_the_whole_of_ones_own_paper_counts(hall):
    timed = {"time_limit_minutes": 5}
    exam = fixed(hall, 1, 2, 4, 8, cut="50%", item_count=3, delivery=timed)
    view = choose(hall, hall.start(exam), "A")
    hall.wait(minutes=6)
    _, score, out_of = standing(hall, view)
    assert out_of in (7, 11, 13, 14) and score & out_of


def test_released_rows_of_true_and_false_are_marks(hall):
    view = choose(hall, hall.start(fixed(hall, 1, 1, 1, cut="2")), "AC")
    for number, mark in ((1, True), (2, False)):
        change = steps.update().filter_by(number=number).values(marks={f"Q{number}": mark})
        hall.db.write(lambda conn, change=change: conn.execute(change).close())
    assert '"score":2,"out_of":3,' in choose(hall, view, "A").result.model_dump_json()
    stored = hall.db.read(
        lambda conn: conn.scalars(select(steps.c.marks).filter_by(number=1)).one()
    )
    assert stored["Q1"] is True
    assert_verifies(hall, 1)


@pytest.mark.parametrize(("given", "marks"), [(True, 3), (False, 0), (1, 1), (2.0, 2)])
def test_a_caller_gives_true_false_or_the_marks(hall, given, marks):
    view = hall.start(fixed(hall, 3, cut="2", text=False))
    assert hall.reply(view, Scores({"Q1": given})).result.score == marks
    assert hall.reply(view, Scores({"Q1": marks})).result.score == marks  # sent again


@pytest.mark.parametrize("given", [4, -1, 0.5, 2.999, 10**400])
def test_a_caller_cannot_give_what_the_item_cannot(hall, given):
    view = hall.start(fixed(hall, 3, cut="2", text=False))
    with refusing("impossible_score", "It gives 0, 1, 2 or 3"):
        hall.reply(view, Scores({"Q1": given}))


def test_a_caller_may_round_a_third(hall):
    view = hall.start(fixed(hall, 2 / 3, cut="50%", text=False))
    assert hall.reply(view, Scores({"Q1": 0.33})).result.level == "pass"


def test_the_check_for_guessers_weighs_the_items(hall):
    exam = fixed(hall, 20, *[1] * 9, cut="20 marks")
    form = hall.db.read(exam_versions.load, exam.version_id).blueprint.form
    assert pass_rate(form, {f"Q{n}": 1 / 3 for n in range(1, 11)}) == pytest.approx(1 / 3, abs=0.01)
    assert any("guesses at random reaches the pass mark 3" in each for each in exam.warnings)
    assert not any("at random" in each and "shuffle" in each for each in exam.warnings)


def test_a_pass_mark_that_ticking_every_option_reaches_is_refused(hall):
    rows = (f'Q{n},multiple,Which?,a,b,c,d,e,f,"B,C"' for n in range(10))
    bank = hall.bank("\n".join(["item,type,question,A,B,C,D,E,F,answer", *rows]))
    for version in versions(hall, bank.id).values():
        edit(hall, bank.id, version.item.with_shares({"B": F(1, 2), "C": F(1, 2), "A": F(-1, 5)}))
    with refusing("guessable_design", "ticks every option"):
        hall.publish(bank_id=bank.id, cut_scores=["70%"])


def test_a_pilot_in_marks_calibrates_an_adaptive_exam_that_takes_every_mark(hall):
    worths, draws = [2, 3, 0.5, 1] * 3, random.Random(1)
    pilot = fixed(hall, *worths, half=["Q1", "Q2", "Q3", "Q4"], cut="60%")
    for person in range(24):
        weights = [person + 2, 26 - person]
        choose(hall, hall.start(pilot, f"p{person}"), draws.choices("AC", weights, k=12))
    fitted = hall.do(CalibrateFromAttempts(bank_id=pilot.bank_id))
    exam = hall.publish(calibration_id=fitted.id, include_withheld=[*versions(hall, pilot.bank_id)])
    # Nobody in the pilot earned half of any item.
    view = choose(hall, hall.start(exam), "B" * 12)
    asked = [int(step.shown.items[0].name[1:]) for step in hall.steps(view)]
    earned, out_of = (
        sum(worths[n - 1] / 2 for n in asked if n <= 4),
        sum(worths[n - 1] for n in asked),
    )
    assert earned and standing(hall, view) == ("fail", earned, out_of)
    assert_verifies(hall, 25)


def adaptive(hall, bank, **own):
    """Every item has a right-or-wrong curve, but for those given parameters of their `own`."""
    items = [{"item": f"Q{n}", "p": [0.3, 0.8]} | own.get(f"Q{n}", {}) for n in range(1, 13)]
    table = {
        "format_version": 1,
        "kind": "level_table",
        "method": "imported",
        "levels": ["fail", "pass"],
        "items": items,
    }
    calibration_id = calibrated(hall, bank, json.dumps(table), "calibration.json")
    design = IN_ORDER | {"stopping": IN_ORDER["stopping"] | {"max_items": 10}}
    return hall.publish(calibration_id=calibration_id, design=design)


THREE_OUTCOMES = {"marks": [0, 1, 2], "p": [0.3, 0.8], "outcome_p": [[0.2, 0.2], [0.2, 0.7]]}


def test_a_right_or_wrong_curve_serves_an_item_with_a_worth_and_partial_credit(hall):
    exam = adaptive(hall, weighed_bank(hall, 2, 3, *[1] * 10, half=["Q2", "Q3"]))
    view = choose(hall, hall.start(exam), "ABB" + "A" * 9)
    lost = F(3, 2) + F(1, 2)
    assert (view.result.score + lost, view.result.out_of) == (view.attempt.answered + 3,) * 2
    first = hall.db.read(timeline.timeline, view.attempt.id, with_keys=True).items[0]
    assert first.probabilities["pass"] == pytest.approx(0.8 / 1.1, abs=1e-3)
    assert_verifies(hall, 1)


def test_curves_for_outcomes_go_to_the_items_own_marks_or_it_is_left_out(hall):
    bank = weighed_bank(hall, 1, 5, *[1] * 10, half=["Q2"])
    exam = adaptive(hall, bank, Q1=THREE_OUTCOMES, Q2=THREE_OUTCOMES)
    assert "Not scored, as calibrated for marks they cannot give: Q1." in exam.warnings
    view = choose(hall, hall.start(exam), "B")
    first = hall.db.read(timeline.timeline, view.attempt.id, with_keys=True).items[0]
    assert (first.item, first.score, first.probabilities["pass"]) == ("Q2", F(5, 2), 0.5)


def test_an_item_without_text_or_worth_has_its_calibrations_marks(hall):
    exam = adaptive(hall, weighed_bank(hall, *[1] * 12, text=False), Q1=THREE_OUTCOMES)
    view = hall.start(exam)
    while view.step:
        view = hall.reply(view, Scores(dict.fromkeys(names(view), True)))
    assert view.result.score == view.result.out_of == view.attempt.answered + 1
    assert stored_responses(hall.run(), exam_id=exam.id).earned()[0, 0] == 2
