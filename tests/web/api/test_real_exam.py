"""The main job on a real licensure exam (Cizek & Wollack, 2016)."""

import csv
import random
from statistics import mean

from cutline.services.attempts import answering, views
from cutline.services.attempts.replies import Scores
from tests.support.exams import created, start, upload_bank

PASS_MARK = 117


def test_a_pilot_of_100_gives_short_attempts_that_agree_with_the_full_exam(
    site, api, shared, monkeypatch
):
    with (shared / "data/credential.csv").open() as file:
        names, *rows = csv.reader(file)
    chance = random.Random(1)
    monkeypatch.setattr("secrets.randbits", chance.getrandbits)
    chosen = chance.sample(rows, 160)
    pilot = "\n".join(",".join(row) for row in (names, *chosen[:100]))

    bank = upload_bank(api, "item,question,answer\n" + "".join(f"{n},{n}?,x\n" for n in names))
    calibration = api.post(
        f"/banks/{bank['id']}/calibrations",
        files={"file": ("pilot.csv", pilot)},
        data={"cut_scores": PASS_MARK},
    )
    new = {"title": "Licence", "calibration_id": created(calibration)["id"], "marking": "caller"}
    exam = created(api.post("/exams", json=new))

    def answer_all(conn, attempt_id, recorded):
        view = views.by_id(conn, attempt_id)
        while step := view.step:
            scores = Scores(
                {each.item.name: recorded[each.item.name] == "1" for each in step.items}
            )
            view = answering.answer(conn, attempt_id, step.number, scores, site.clock())

    def replay(attempt, row):
        site.db.write(answer_all, attempt["id"], dict(zip(names, row, strict=True)))
        attempt = api.get(f"/attempts/{attempt['id']}").json()
        return (
            row.count("1") >= PASS_MARK,
            attempt["result"]["level"] == "pass",
            attempt["answered"],
        )

    attempts = [start(api, exam, f"candidate-{number}") for number in range(60)]
    outcomes = list(map(replay, attempts, chosen[100:]))
    agreement = mean(truth == passed for truth, passed, _ in outcomes)
    length = mean(answered for *_, answered in outcomes)
    false_pass = mean(passed for truth, passed, _ in outcomes if not truth)
    false_fail = mean(not passed for truth, passed, _ in outcomes if truth)
    print(f"{agreement=:.3f} {false_pass=:.3f} {false_fail=:.3f} {length=:.1f}")
    assert agreement >= 0.9
    # The mean of 60 attempts has a standard error of 6 items. The study measures it closely.
    assert length < len(names) / 2
