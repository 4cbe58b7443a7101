from math import exp

import pytest

from tests.support.databases import on_both_databases
from tests.support.exams import (
    adaptive_exam,
    bank_csv,
    created,
    fixed_exam,
    refusal,
    sit,
    start,
    upload_bank,
)

# Without an exposure cap there is nothing to fit, so publishing is quick.
SHORT = {"stopping": {"min_items": 6, "max_items": 8}, "selection": {"max_exposure": 1}}


def first_is_right(count, options="A,B", extra="", shuffle="no"):
    """A bank in the order that many files have: the right answer first."""
    header = f"item,question,{options},answer,shuffle" + (",p_fail,p_pass" if extra else "")
    cells = ",".join(f"option {letter}" for letter in options.split(","))
    rows = [f"Q{n},Question {n}?,{cells},A,{shuffle}{extra}" for n in range(count)]
    return "\n".join([header, *rows])


def ability_table(count=12):
    return "item,b\n" + "\n".join(f"Q{n},{n / 4 - 1.5}" for n in range(count))


def publish(api, text, **fields):
    bank = upload_bank(api, text)
    source = {"calibration_id": bank["calibration_id"]}
    source = source if bank["calibration_id"] else {"bank_id": bank["id"]}
    return api.post("/exams", json={"title": "Exam", **source, **fields})


def test_a_design_that_the_bank_cannot_support_is_refused_with_the_reason(api):
    response = publish(api, bank_csv(12), design={"stopping": {"min_items": 30}})
    assert refusal(response) == (422, "unsupported_design")
    assert "only 12 items" in response.json()["detail"]
    assert api.get("/exams").json()["data"] == []


def test_an_adaptive_design_that_random_guessers_often_pass_is_refused(api):
    coins = first_is_right(12, extra=",0.3,0.6", shuffle="yes")
    response = publish(api, coins, design=SHORT)
    assert refusal(response) == (422, "guessable_design")
    assert "guesses at random" in response.json()["detail"]


def test_always_picking_the_first_option_passes_only_where_options_are_not_shuffled(api):
    fixed_order, shuffled = (first_is_right(12, "A,B,C,D", ",0.4,0.85", s) for s in ("no", "yes"))
    response = publish(api, fixed_order, design=SHORT)
    assert refusal(response) == (422, "guessable_design")
    assert "always picks the first option" in response.json()["detail"]
    figures = created(publish(api, shuffled, design=SHORT))["figures"]
    assert max(figures["guesser_pass_rates"].values()) < 0.05


def test_a_fixed_exam_that_guessers_usually_pass_is_refused_and_one_they_may_pass_warns(api):
    coins = first_is_right(10, shuffle="yes")
    assert refusal(publish(api, coins, cut_scores=["50%"])) == (422, "guessable_design")
    assert refusal(publish(api, first_is_right(10), cut_scores=["90%"]))[1] == "guessable_design"
    # 176 of the 1,024 ways to toss ten coins have seven heads or more.
    assert "17% of the time" in created(publish(api, coins, cut_scores=["70%"]))["warnings"][0]
    assert created(publish(api, coins, cut_scores=["90%"]))["warnings"] == []


def test_the_answers_that_a_classmate_saw_buy_no_pass_by_default(api):
    exam = adaptive_exam(api, bank_csv(80))
    assert exam["figures"]["max_exposure"] < 0.42
    assert exam["figures"]["leaked_pass_rate"] < 0.1
    seen = []
    sit(api, start(api, exam, "classmate"), lambda name: seen.append(name) or True)
    copied = sit(api, start(api, exam, "copier"), lambda name: name in seen[:6])
    assert copied["result"]["level"] == "fail"


def test_a_pass_mark_is_never_guessed_and_a_percentage_becomes_the_matching_ability(api):
    assert "no pass mark" in publish(api, ability_table(), design=SHORT).json()["detail"]
    exam = created(publish(api, ability_table(), design=SHORT, cut_scores=["75%"]))
    (cut,) = exam["design"]["ability"]["cuts"]
    expected_total = sum(1 / (1 + exp(n / 4 - 1.5 - cut)) for n in range(12))
    assert expected_total == pytest.approx(8.5, abs=0.01)  # where a total rounds up to 9
    assert "9 right out of 12" in exam["cut_source"]
    assert refusal(publish(api, bank_csv(12), cut_scores=["70%"]))[1] == "unsupported_design"


def test_presets_run_from_quick_to_a_longer_and_stricter_certification(api):
    calibration_id = upload_bank(api, bank_csv(24))["calibration_id"]
    asked = {"design": {"selection": {"max_exposure": 1}}}
    compared = api.post(f"/calibrations/{calibration_id}/comparison", json=asked).json()
    names = [candidate["name"] for candidate in compared["candidates"]]
    assert names == ["quick", "standard", "thorough", "certification"]
    quick, *_, strict = compared["candidates"]
    assert strict["figures"]["false_pass"] < quick["figures"]["false_pass"]
    chosen = {
        "calibration_id": calibration_id,
        "design": strict["design"],
        "preset": "certification",
    }
    exam = created(api.post("/exams", json={"title": "Licence", **chosen}))
    assert (exam["design"]["loss"]["false_pass"], exam["max_items"]) == (2, 24)
    assert exam["figures"]["mean_items"] == pytest.approx(strict["figures"]["mean_items"], abs=0.3)


def test_the_curve_lengthens_as_items_get_cheaper_and_advice_meets_a_goal(api):
    path = f"/calibrations/{upload_bank(api, bank_csv(10))['calibration_id']}"
    design = {"stopping": {"min_items": 2}, "selection": {"max_exposure": 1}}
    curve = api.post(f"{path}/curve", json={"design": design}).json()["curve"]
    assert curve[0]["mean_items"] < curve[-1]["mean_items"]
    assert curve[0]["accuracy"] < curve[-1]["accuracy"]
    goal = {"design": design, "goal": "at most 5% false passes"}
    advice = api.post(f"{path}/advice", json=goal).json()
    assert advice["met"] and advice["figures"]["false_pass"] <= 0.05
    assert refusal(api.post(f"{path}/advice", json={"goal": "good"})) == (422, "invalid_input")


@on_both_databases
def test_a_new_version_keeps_the_choices_and_settings_and_leaves_running_attempts_alone(api):
    delivery = {"time_limit_minutes": 20, "messages": {"pass": "Well done"}, "grades": {"pass": 80}}
    exam = fixed_exam(api, delivery=delivery, item_count=3, cut_scores=[3])
    running = start(api, exam)
    path = f"/exams/{exam['id']}/versions"
    second = created(api.post(path, json={"cut_scores": [1], "levels": ["not yet", "ready"]}))
    assert (second["version"], second["max_items"]) == (2, 3)
    assert second["delivery"] == exam["delivery"] | {
        "messages": {"ready": "Well done"},
        "grades": {"ready": 80},
    }
    assert sit(api, running)["result"]["level"] == "pass"
    assert sit(api, start(api, exam, "later"))["result"]["level"] == "ready"
    assert [v["request"]["cut_scores"] for v in api.get(path).json()["data"]] == [[1], [3]]
    pilot = created(api.post(path, json={"cut_scores": [], "levels": []}))
    assert pilot["delivery"]["messages"] == pilot["delivery"]["grades"] == {}
    assert refusal(api.post(path, json={"bank_id": upload_bank(api)["id"]}))[0] == 422


def test_items_with_few_answers_ride_as_trials_in_a_provisional_exam_and_never_repeat(api):
    header, *rows = bank_csv(20, calibrated=False).splitlines()
    bank = upload_bank(api, "\n".join([f"{header},difficulty", *(f"{r},medium" for r in rows)]))
    judged = api.post(
        f"/banks/{bank['id']}/calibrations", data={"source": "difficulty", "cut_scores": "70%"}
    )
    design = {**SHORT, "stopping": {"rule": "fixed", "max_items": 8}}
    new = {"calibration_id": created(judged)["id"], "design": design, "trial_rate": 0.5}
    exam = created(api.post("/exams", json={"title": "Judged", **new}))
    seen = []
    ended = sit(api, start(api, exam), lambda name: seen.append(name) or True)
    assert exam["provisional"] and ended["result"]["out_of"] == 8
    assert len(seen) == len(set(seen)) > 8


@pytest.mark.parametrize("kind", ["adaptive", "fixed"])
def test_a_retake_avoids_the_items_seen_before(api, kind):
    twice = {"max_attempts": 2}
    if kind == "fixed":
        exam = fixed_exam(api, bank_csv(12, calibrated=False), item_count=6, delivery=twice)
    else:
        exam = adaptive_exam(api, bank_csv(20), design=SHORT, delivery=twice)
    first, second = set(), set()
    for seen in (first, second):
        sit(api, start(api, exam), lambda name, seen=seen: seen.add(name) or False)
    assert len(second) >= 6 and first.isdisjoint(second)
