from datetime import UTC, date, datetime
from functools import partial
from io import BytesIO

import pytest
from sqlalchemy import select

from cutline.db.backup import restore_backup, write_backup
from cutline.db.database import connect
from cutline.db.tables.certificates import certificate_rules, certificates, earlier_names
from cutline.db.tables.screening import flags
from cutline.services.access import users
from cutline.services.attempts import store, views
from cutline.services.attempts.entry import starting
from cutline.services.attempts.entry.enrolling import Person
from cutline.services.attempts.model import Launch
from cutline.services.certificates import issuing, numbers, rules, standing
from cutline.services.certificates.issuing import NewCertificateRule
from cutline.services.certificates.rules import StoredRule
from cutline.services.certificates.standing import PublicCertificate
from cutline.services.corrections import actions
from cutline.services.corrections.key_correction import CorrectKey
from cutline.services.erasure.erasure import erase
from cutline.services.erasure.mentions import Names
from cutline.services.exam_admin import archiving, trying
from cutline.services.exam_admin.publishing import CopyChanges, copy_request
from cutline.services.mail import automatic
from cutline.services.mail.automatic import AutomaticMail
from tests.support.classes import add, new_class, page_of, pupils_of
from tests.support.databases import on_both_databases
from tests.support.sitting import Hall, refused

LEVELS = {"cut_scores": [2, 4], "levels": ["fail", "pass", "merit"]}


class Body(Hall):
    """Of four questions, two right are a pass and all four a merit."""

    def exam(self, level="pass", valid_months=None, **delivery):
        exam = self.fixed(**LEVELS, delivery=delivery)
        self.rule(exam, level, valid_months=valid_months)
        return exam

    def rule(self, exam, level, **terms):
        rule = NewCertificateRule(level=level, **terms)
        return self.db.write(issuing.set_rule, exam.id, rule, self.stamp)

    def begin(self, exam, who="s1", name="Ada King", **person):
        return self.db.write(starting.begin, exam.id, Person(who, name, **person), self.now)[0]

    def sat(self, exam, right=4, *who, **person):
        return self.sit(self.begin(exam, *who, **person), lambda name: int(name[1:]) <= right)

    def certificate(self, view):
        self.db.write(issuing.issue, view.attempt.exam_id, [view.attempt.id], self.now)
        return self.db.read(standing.of_attempt, view.attempt.id, self.now)

    def public(self, certificate):
        return self.db.read(standing.check, certificate.number, self.now)

    def offered(self, view):
        return self.db.read(issuing.offered, self.attempt(view), self.now)

    def act(self, view, name, **asked):
        model, service = actions.BY_NAME[name]
        self.db.write(service, view.attempt.id, model(reason="Agreed.", **asked), self.stamp)

    def rekey(self, exam, option):
        """Q1's right option is B."""
        asked = {"item": "Q1", "key": [option], "reason": "A misprint.", "preview": False}
        self.do(CorrectKey(exam_id=exam.id, **asked))


@pytest.fixture
def body(db):
    return Body(db)


@on_both_databases
def test_the_chosen_level_and_those_above_earn_one_number_each(body):
    exam = body.exam()
    sittings = [body.sat(exam, right, f"s{right}") for right in (1, 2, 4)]
    assert [body.offered(view) for view in sittings] == [False, True, True]
    due = body.db.read(issuing.due, exam.id, body.now).rows
    assert set(due) == {view.attempt.id for view in sittings[1:]}
    failed, passed, merit = map(body.certificate, sittings)
    assert (failed, merit.level, body.certificate(sittings[1])) == (None, "merit", passed)
    assert body.public(passed) == PublicCertificate(
        number=passed.number,
        status="valid",
        name="Ada King",
        title="Sums",
        level="pass",
        earned_on=date(2030, 6, 1),
    )
    for search, found in (("ADA", [merit, passed]), (merit.number.lower(), [merit]), ("%", [])):
        assert body.db.read(standing.listing, exam.id, body.now, search=search).rows == found


def test_the_lowest_level_or_an_unknown_one_cannot_be_chosen(body):
    exam = body.exam()
    assert {refused(body.rule, exam, level) for level in ("fail", "gold")} == {"invalid_input"}


def test_an_unverified_name_a_try_out_and_a_simulated_attempt_earn_none(body):
    exam = body.exam()
    tried = body.db.write(trying.try_exam, exam.id, Launch(), body.stamp, start_now=True)
    simulated = body.begin(exam, "simulated")
    body.db.write(store.change, simulated.attempt, simulated=True)
    typed = body.sat(exam, realm="open", verified=False)
    for view in (body.sit(simulated), body.sit(body.db.read(views.by_id, tried.id)), typed):
        assert view.attempt.level == "merit"
        assert (body.offered(view), body.certificate(view)) == (False, None)


def test_a_certificate_waits_for_a_name_and_follows_its_correction(body):
    exam = body.exam()
    view = body.sat(exam, 4, "s1", None)
    assert body.certificate(view) is None
    assert body.db.read(issuing.without_certificate, exam.id) == 1
    saved = new_class(body, "id,name\ns9,Bo Li")
    add(body, saved, "id,name\ns1,Ada Kinng", conflicts="same_person")
    first = body.certificate(view)
    add(body, saved, "id,name\ns1,Ada King", conflicts="same_person")
    assert (first.name, body.public(first).name) == ("Ada Kinng", "Ada King")


@on_both_databases
def test_a_new_name_from_an_lms_reaches_a_certificate_only_when_staff_accept_it(body):
    exam, other = body.exam(), body.exam()
    view = body.sat(exam, 4, "s1", "Ada King", realm="lms")
    for name in ("Cy Ng", "Bo Li"):  # before anyone has asked for the certificate
        body.begin(other, "s1", name, realm="lms")
    issued = body.certificate(view)
    assert (body.public(issued).name, issued.new_name) == ("Ada King", "Bo Li")
    assert body.db.read(standing.listing, exam.id, body.now, search="ada").rows == [issued]
    accept = partial(body.db.write, issuing.accept_name, view.attempt.id, stamp=body.stamp)
    assert refused(accept, "Cy Ng") == "name_changed"
    accept("Bo Li")
    assert (body.public(issued).name, body.certificate(view).new_name) == ("Bo Li", None)
    body.begin(other, "s1", "Di Fox", realm="lms")
    assert body.public(issued).name == "Bo Li"
    names = body.db.read(Names.of, view.attempt.examinee.id)
    assert names.possible_spans("Sat beside Li") == [(11, 13)]
    body.db.write(erase, view.attempt.examinee.id, body.stamp)
    assert body.db.read(lambda conn: conn.execute(select(earlier_names)).all()) == []


def test_a_copy_keeps_automatic_mail_and_with_the_same_levels_its_certificates(body):
    exam = body.exam(valid_months=6)
    head = users.NewUser(email="head@example.org", name="The Head", role="viewer")
    body.db.write(users.create, head, "a hash", body.stamp)
    mail = AutomaticMail(results=True, notify=[head.email])
    body.db.write(automatic.change, exam.id, mail, body.stamp)
    same, easier = (
        body.do(body.db.read(copy_request, exam.id, CopyChanges(**changes)))
        for changes in ({}, {"cut_scores": [1], "levels": ["fail", "pass"]})
    )
    assert body.db.read(rules.get, same.id) == body.db.read(rules.get, exam.id)
    assert body.db.read(rules.get, easier.id).level is None
    assert [body.db.read(automatic.get, copy.id) for copy in (same, easier)] == [mail, mail]


def test_it_is_valid_to_the_end_of_its_last_day_in_the_exams_zone(body):
    body.now = datetime(2030, 8, 30, 23, tzinfo=UTC)  # the 31st in Tokyo
    view = body.sat(body.exam(valid_months=6, time_zone="Asia/Tokyo"))
    issued = body.certificate(view)
    assert (issued.earned_on, issued.valid_until) == (date(2030, 8, 31), date(2031, 2, 28))
    body.now = datetime(2031, 2, 28, 14, 59, tzinfo=UTC)
    assert body.public(issued).status == "valid"
    body.wait(minutes=1)
    assert (body.public(issued).status, body.offered(view)) == ("expired", False)


def test_a_void_takes_it_away_and_restoring_gives_the_same_one_back(body):
    view = body.sat(body.exam(valid_months=12))
    issued = body.certificate(view)
    body.wait(days=3)
    body.act(view, "void")
    assert (body.public(issued).status, body.public(issued).level) == ("void", None)
    body.act(view, "reopen")
    assert body.certificate(view) == issued


def test_a_level_falls_only_once_confirmed_and_may_rise_again(body):
    exam = body.exam()
    passed, merit, unasked = (body.sat(exam, n, who) for n, who in ((2, "a"), (4, "b"), (2, "c")))
    low, high = body.certificate(passed), body.certificate(merit)
    body.wait(days=3)
    body.rekey(exam, "D")
    assert body.attempt(passed).review == "level_in_doubt"
    assert (body.certificate(passed), body.certificate(unasked)) == (low, None)
    body.act(passed, "settle", level="fail")
    body.act(merit, "settle", level="pass")
    fallen, lowered = body.public(low), body.public(high)
    assert (fallen.status, fallen.level) == ("level_fell", None)
    assert (lowered.status, lowered.level, lowered.level_changed) == ("valid", "pass", True)
    body.rekey(exam, "B")
    assert body.certificate(passed) == low.model_copy(update={"level_changed": True})
    assert body.certificate(unasked).status == "valid"


def test_a_rise_earns_one_that_is_dated_from_the_sitting(body):
    exam = body.exam()
    body.rekey(exam, "D")
    view = body.sit(body.begin(exam), lambda name: name == "Q2")
    assert body.certificate(view) is None
    body.wait(days=30)
    body.do(
        CorrectKey(exam_id=exam.id, item="Q1", key=list("ABCD"), reason="Unclear.", preview=False)
    )
    assert body.certificate(view).earned_on == date(2030, 6, 1)


def test_a_reopened_attempt_is_under_review_until_its_new_result_is_released(body):
    exam = body.exam(time_limit_minutes=10)
    view = body.answer(body.answer(body.begin(exam)))
    body.wait(minutes=11)
    assert body.attempt(view).level == "pass"
    issued = body.certificate(view)
    body.act(view, "reopen", minutes=5)
    assert body.public(issued).status == "under_review"
    body.change(exam, release="by_staff")
    body.sit(view)
    assert (body.public(issued).status, body.public(issued).level) == ("under_review", None)
    body.change(exam, release="at_once")
    assert (body.public(issued).status, body.public(issued).level) == ("valid", "merit")


def test_a_held_result_earns_none_until_released_and_holding_anew_takes_none_back(body):
    exam = body.exam(release="by_staff")
    view = body.sat(exam)
    assert (body.offered(view), body.certificate(view)) == (False, None)
    body.change(exam, release="at_once")
    issued = body.certificate(view)
    assert body.offered(view)
    body.change(exam, release="by_staff")
    assert (body.public(issued).status, body.offered(view)) == ("valid", False)


def test_a_flag_from_screening_does_not_show_in_a_certificate(body):
    exam = body.exam()
    view = body.sat(exam)
    about = {"exam_id": exam.id, "attempt_id": view.attempt.id, "raised_at": body.now}
    flag = flags.insert().values(id="1", kind="fast", why="Very quick.", **about)
    body.db.write(lambda conn: conn.execute(flag).rowcount)
    assert (body.offered(view), body.certificate(view).status) == (True, "valid")


def test_an_exam_that_tells_no_level_gives_certificates_only_through_staff(body):
    view = body.sat(body.exam(feedback="nothing"))
    assert (body.certificate(view).status, body.offered(view)) == ("valid", False)


@on_both_databases
def test_erasure_leaves_a_number_that_says_so_and_leads_to_no_result(body):
    exam = body.exam(valid_months=12)
    view = body.sat(exam)
    issued = body.certificate(view)
    body.db.write(erase, view.attempt.examinee.id, body.stamp)
    assert body.public(issued) == PublicCertificate(number=issued.number, status="erased")
    body.rule(exam, "pass", apply_to_issued=True)
    assert body.certificate(view) is None
    rows = body.db.read(lambda conn: conn.execute(select(certificates)).all())
    assert rows == [(issued.number, None, None, None, None)]
    assert body.db.read(issuing.without_certificate, exam.id) == 0


def test_turning_them_on_reaches_earlier_results_and_turning_them_off_takes_none_back(body):
    exam = body.exam(None)
    earlier = body.sat(exam)
    assert not body.offered(earlier)
    body.rule(exam, "pass")
    body.rule(exam, None)  # before they have asked for it
    later = body.sat(exam, 4, "s2")
    assert (body.offered(earlier), body.certificate(earlier).status) == (True, "valid")
    assert (body.offered(later), body.certificate(later)) == (False, None)


@on_both_databases
def test_new_terms_reach_issued_certificates_only_on_request_and_that_can_be_undone(body):
    exam = body.exam(valid_months=12)
    sittings = body.sat(exam, 2), body.sat(exam, 4, "s2")

    def after(level, **terms):
        body.rule(exam, level, **terms)
        return [(c.status, c.valid_until.year) for c in map(body.certificate, sittings)]

    assert after("merit", valid_months=24) == [("valid", 2031)] * 2
    issued = [body.certificate(view).number for view in sittings]
    stricter = after("merit", valid_months=24, apply_to_issued=True)
    assert stricter == [("withdrawn", 2032), ("valid", 2032)]
    assert after(None, apply_to_issued=True) == [("withdrawn", 2032)] * 2
    assert after("pass") == [("valid", 2032)] * 2
    assert [body.certificate(view).number for view in sittings] == issued


def test_a_retake_takes_none_away_and_the_pupils_page_offers_each(body):
    exam = body.exam(max_attempts=3)
    saved = new_class(body, exams=[exam])
    first, failed, better = (body.certificate(body.sat(exam, right)) for right in (2, 0, 4))
    assert (body.public(first).status, failed, better.level) == ("valid", None, "merit")
    ada = next(pupil for pupil in pupils_of(body, saved) if pupil.name == "Ada King")
    assert [each.certified for each in page_of(body, ada).attempts] == [True, False, True]


def test_the_rule_follows_renamed_levels_and_a_certificate_keeps_its_own(body):
    exam = body.exam()
    earlier = body.sat(exam, 2)
    body.publish_again(exam, cut_scores=[2, 4], levels=["no", "yes", "gold"])
    assert body.db.read(rules.get, exam.id).level == "yes"
    assert body.certificate(earlier).level == "pass"
    assert body.certificate(body.sat(exam, 2, "s2")).level == "yes"
    rule = StoredRule("B1", ("A1", "A2", "B1"), None)
    others = [("A2", "B1", "B2"), ("B1", "B2", "C1"), ("low", "high")]
    assert [rule.level_among(levels) for levels in others] == ["B1", None, None]


def test_certificates_outlast_archiving_and_a_backup_and_bar_deleting(body, tmp_path):
    exam, unsat = body.exam(), body.exam()
    issued = body.certificate(body.sat(exam))
    body.db.write(archiving.archive, exam.id, body.stamp)
    assert refused(body.do, archiving.DeleteExam(exam_id=exam.id)) == "exam_has_results"
    body.do(archiving.DeleteExam(exam_id=unsat.id))
    body.db.read(write_backup, backup := BytesIO(), body.now)
    with connect(f"sqlite:///{tmp_path}/restored.db") as restored:
        restored.write(restore_backup, backup)
        assert restored.read(standing.check, issued.number, body.now).status == "valid"
        ruled = restored.read(lambda conn: conn.scalars(select(certificate_rules.c.exam_id)).all())
    assert ruled == [exam.id]


@pytest.mark.parametrize(
    "typed",
    [
        "bcdf ghjk lmnp 3467",
        " BCDF–GHJK–LMNP–٣٤٦٧\u200f",
        "https://exams.example.org/certificates/BCDF-GHJK-LMNP-3467/",
    ],
)
def test_a_number_is_read_however_it_is_typed(typed):
    assert numbers.as_stored(typed) == "BCDF-GHJK-LMNP-3467"
