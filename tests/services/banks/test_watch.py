"""The bank watch, on attempts that were really sat."""

from types import SimpleNamespace

import numpy as np

from cutline.engine import parse_design
from cutline.services.corrections.key_correction import CorrectKey
from cutline.services.monitoring.watch import describing, watching
from cutline.services.monitoring.watch.reading import Timed
from cutline.services.monitoring.watch.watching import WatchBank
from cutline.services.results.in_bulk.sheets import Sheet

BANK = "item,question,A,B,answer,irt_a,irt_b\n" + "".join(
    f"Q{n},Question {n}?,right,wrong,A,1,{1.5 if n == 1 else 0}\n" for n in range(1, 8)
)


def sit(hall, exam, number, generator):
    """Everybody knows Q1, and the later half answer it at once."""
    view, chance = hall.start(exam, f"c{number}"), 1 / (1 + np.exp(-generator.normal()))
    while view.step:
        leaked = view.step.items[0].item.name == "Q1"
        hall.wait(seconds=(4 if leaked and number >= 22 else 30) * generator.lognormal(0, 0.3))
        view = hall.answer(view, bool(leaked or generator.random() < chance))


def test_a_leaked_question_is_flagged_by_itself_charted_and_retired_in_one_step(hall, db):
    exam, generator = hall.fixed(BANK), np.random.default_rng(1)
    bank_id = exam.bank_id
    for number in range(44):
        if number == 29:
            early = db.read(watching.up_to_date, bank_id, hall.now)
            assert "29 attempts have closed" in early.too_little_data
            assert "At least 30" in early.too_little_data
            assert db.read(watching.due, hall.now) == []
        hall.wait(days=number == 22)
        sit(hall, exam, number, generator)
    assert db.read(watching.due, hall.now) == [bank_id]

    (item,) = hall.do(WatchBank(bank_id=bank_id)).items
    assert (item.item, item.easier, item.quicker, item.share_right) == ("Q1", True, True, 1)
    assert [(each.answers, each.seconds < 10) for each in item.periods] == [(22, False), (22, True)]
    assert db.read(watching.due, hall.now) == []
    assert "Q1" in db.read(watching.warnings, bank_id, exam.id)[0]

    assert db.write(watching.retire, bank_id, ["Q1", "Q2"], hall.stamp) == ["Q1"]
    assert db.read(watching.warnings, bank_id) == []
    found = db.read(watching.up_to_date, bank_id, hall.now)
    assert [each.id for each in db.read(watching.still_giving, bank_id, found)] == [exam.id]


def test_rescoring_does_not_turn_old_attempts_into_new_ones(hall, db):
    exam = hall.fixed(BANK)
    hall.wait(days=-1)  # before the calibration
    sit(hall, exam, 0, np.random.default_rng(1))
    hall.wait(days=2)
    hall.do(CorrectKey(exam_id=exam.id, item="Q2", key=["B"], reason="Wrong.", preview=False))
    assert db.read(watching.up_to_date, exam.bank_id, hall.now).attempts == 0


def test_exposure_over_the_cap_is_found_among_the_attempts_at_the_current_version():
    design = parse_design({"selection": {"max_exposure": 0.35}})
    exam = SimpleNamespace(id="e", title="Sums", version_id="v2", design=design)

    def attempt(version_id, *shown):
        return Timed(Sheet(SimpleNamespace(version_id=version_id), {}, {}), frozenset(shown), {})

    cohort = [attempt("v2", "Q1", f"Q{2 + n % 3}") for n in range(60)] + [attempt("v1", "Q2")] * 90
    found = describing.exposure(exam, cohort)
    assert (found.attempts, found.shown) == (60, {"Q1": 1})
    assert "cap of 35%" in found.warning


def test_a_bank_without_a_calibration_says_what_it_needs(hall):
    found = hall.do(WatchBank(bank_id=hall.fixed().bank_id))
    assert "About 100 attempts" in found.too_little_data
