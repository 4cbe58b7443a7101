from cutline.db.tables.attempts import steps
from cutline.services.corrections.key_correction import CorrectKey
from cutline.services.corrections.verifying import verify
from tests.support.results import miskeyed


def test_a_corrected_key_does_not_move_when_an_attempt_was_sat(hall):
    exam = hall.fixed(miskeyed(4, calibrated=False))
    view, then = hall.sit(hall.start(exam), right=False), hall.now
    hall.wait(days=40)
    for option in "BC":  # one of them changes their marks
        hall.do(CorrectKey(exam_id=exam.id, item="Q1", key=[option], reason="Oh.", preview=False))
    attempt = hall.attempt(view)
    assert (attempt.sat_at, attempt.closed_at) == (then, hall.now)


def test_an_impossible_mark_is_a_finding_and_the_rest_are_still_verified(hall):
    exam = hall.adaptive()
    spoilt, *_ = (hall.sit(hall.start(exam, who)) for who in "abc")
    (name,) = hall.steps(spoilt)[0].marks
    first = steps.update().filter_by(attempt_id=spoilt.attempt.id, number=1)
    hall.db.write(lambda conn: conn.execute(first.values(marks={name: 7})))
    found = verify(hall.db)
    assert {each.attempt_id for each in found.mismatches} == {spoilt.attempt.id}
    assert any("no decision" in each.detail and name in each.detail for each in found.mismatches)
    assert (found.attempts, found.verified) == (3, 2)
