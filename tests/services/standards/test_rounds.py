from fractions import Fraction

import pytest

from cutline.db.tables.outbox import outbox
from cutline.services.banks.deleting import DeleteBank
from cutline.services.mail.packing import Packing
from cutline.services.organisation import looks
from cutline.services.standards import letters, panel, studies
from cutline.services.work.jobs import ClearLeftovers
from cutline.web.rendering.mail import word
from tests.support.databases import on_both_databases
from tests.support.exams import bank_csv
from tests.support.panels import Panel
from tests.support.reports import bank_of, sat_by
from tests.support.sitting import refused, refusing


@pytest.fixture
def study(hall):
    return Panel.on(hall, 4, bank_id=hall.bank(bank_csv(5, calibrated=False)).id)


def test_a_round_needs_three_who_have_finished_and_says_so(study):
    study.rate(0, 50), study.rate(1, 60), study.rate(2, [70] * 4)
    with refusing("too_few_panellists", "at least 3 .* has 2"):
        study.close(1)


def test_someone_who_has_not_finished_is_left_out_and_named(study):
    study.rate(3, [5, 5])
    first = study.first_round()
    assert (first.recommended, first.pass_mark.value, first.left_out) == (3, 3, ["Panellist 4"])
    assert first.pass_rate.value is None and "at least 30" in first.pass_rate.meaning


def test_round_two_starts_from_round_one_and_counts_those_who_hand_it_in(study):
    study.first_round(50, 60, 70, 99)
    assert set(study.seat(0).current.values()) == {Fraction(1, 2)}
    study.rate(0, [51], 2)
    study.hand_in(0, 1, 2)
    first, second = study.close(2).rounds
    assert (len(first.panellists), second.left_out) == (4, ["Panellist 4"])
    assert (second.recommended_exactly, second.pass_mark.value) == ("901/300", 4)
    assert "rounded up" in second.pass_mark.meaning


def test_closing_twice_does_not_close_the_next_round(study):
    assert refused(study.close, 2) == "round_not_open"
    study.first_round()
    study.hand_in(0, 1, 2)
    assert study.close(1).round == 2


def test_a_page_of_a_closed_round_changes_neither_round(study):
    study.first_round()
    before = study.seat(0).ratings
    assert refused(study.rate, 0, 90, 1) == "round_closed"
    assert study.seat(0).ratings == before


def test_one_bad_rating_or_a_blank_loses_no_other(study):
    study.rate(0, [10])
    assert list(study.rate(0, ["", "lots", "0,3"])) == [2]
    assert study.seat(0).current == {1: Fraction(1, 10), 3: Fraction(3, 10)}


@on_both_databases
def test_late_changes_to_the_panel_reach_only_the_open_round(study):
    first = study.first_round()
    study.act(panel.remove, 0)
    study.add("Latecomer", "latecomer")
    assert len(study.members) == 5
    assert refused(study.hand_in, 4) == "unrated"
    study.rate(4, 80, 2)
    study.hand_in(1, 2, 4)
    assert [first.recommended, 3.5] == [each.recommended for each in study.close(2).rounds]
    assert refused(study.seat, 0) == "not_found"
    assert refused(study.act, panel.remove, 1) == refused(study.add, "Later") == "round_closed"


def test_a_revoked_or_renewed_link_stops_working_and_the_ratings_stay(study):
    study.rate(0, 50)
    study.act(panel.revoke_link, 0)
    assert refused(study.rate, 0, [60]) == "not_found"
    study.members[0] = study.act(panel.renew_link, 0)
    assert study.seat(0).panellist.finished


def test_mail_carries_only_the_link_that_works_and_tells_of_round_two(hall, study):
    def posted(conn):
        waiting = conn.execute(outbox.select().filter_by(status="waiting")).all()
        written = filter(None, [letters.write(Packing(conn, hall.now), each) for each in waiting])
        said = [str(word(each, looks.get(conn), "https://exams.example.org")) for each in written]
        conn.execute(outbox.update().values(status="delivered"))
        return said

    new = [panel.NewPanellist(name=name, email=f"{name}@example.org") for name in ("a", "b")]
    study.members += hall.db.write(panel.add, study.id, new, hall.stamp, mail=True)
    renewed = hall.db.write(panel.renew_link, study.id, study.members[4].id, hall.stamp, mail=True)
    study.act(panel.mail_link, 4)
    study.act(panel.remove, 5)
    (invitation,) = hall.db.write(posted)
    assert f"https://exams.example.org/panel/{renewed.token}" in invitation
    study.rate(0, 50), study.rate(1, 60), study.rate(2, 70)
    study.close(1, mail=True), study.close(1, mail=True)
    (news,) = hall.db.write(posted)
    assert "Round 2 is open" in news


def test_a_study_goes_with_its_bank(hall, study):
    hall.do(DeleteBank(bank_id=study.finished(50, 60, 70, 80).detail().bank_id))
    hall.do(ClearLeftovers())
    assert refused(hall.db.read, studies.get, study.id) == "not_found"


def test_only_first_attempts_at_fixed_exams_count_as_real_results(hall, monkeypatch):
    monkeypatch.setattr("cutline.services.standards.figures.FEWEST_PEOPLE", 3)
    bank = hall.bank(bank_csv(12))
    delivery = {"max_attempts": 2, "time_limit_minutes": 5}
    fixed = hall.publish(bank_id=bank.id, cut_scores=["90%"], delivery=delivery)
    early = hall.publish(bank_id=bank.id, cut_scores=["75%"], early_finish={})
    for exam in (hall.publish(calibration_id=bank.calibration_id), early):
        hall.sit(hall.start(exam, "other"))
    hall.sit(hall.start(fixed, "strong"))
    hall.sit(hall.start(fixed, "weak"), right=False)
    assert hall.sit(hall.start(fixed, "weak")).attempt.level == "pass"
    slow = hall.answer(hall.start(fixed, "slow"))
    hall.wait(minutes=10)
    hall.attempt(slow)
    first = Panel.on(hall, bank_id=bank.id).first_round()
    assert (first.questions[0].answers, first.questions[0].share_right) == (3, 2 / 3)
    assert (first.questions[-1].answers, first.questions[-1].share_right) == (2, None)
    assert first.pass_rate.value == 1 / 3


def test_a_result_rests_on_the_description_that_its_report_prints(hall):
    def describe(candidate):
        changes = studies.StudyChanges(candidate=candidate)
        hall.db.write(studies.change, study.id, changes, hall.stamp)

    study = Panel.on(hall, bank_id=hall.fixed().bank_id)
    study.first_round()
    study.hand_in(0, 1, 2)
    describe("Can add.\nCannot divide.")
    assert refused(study.close, 2) == "too_few_panellists"
    study.hand_in(0, 1, 2)
    describe("Can add.\r\nCannot divide.")
    assert study.close(2).candidate == "Can add.\nCannot divide."
    assert refused(describe, "Can do anything.") == "round_closed"


def test_a_pass_rate_that_the_error_does_not_move_is_given_no_range(hall):
    exam = sat_by(hall, hall.fixed(bank_of(4)), [[1, 1, 1, 1], [1, 0, 0, 0]] * 15)
    found = Panel.on(hall, exam_id=exam.id).first_round(59, 60, 61).pass_rate
    assert "50% would pass at this mark, and as many if" in found.meaning
