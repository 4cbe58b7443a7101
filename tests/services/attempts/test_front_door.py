import csv
from datetime import timedelta

import pytest
from pydantic import ValidationError

from cutline.services.access.tokens import new_token
from cutline.services.attempts import store
from cutline.services.attempts.entry import arrivals, open_link, retaking, signing_out, starting
from cutline.services.attempts.entry.enrolling import Person
from cutline.services.attempts.entry.open_link import Visitor
from cutline.services.erasure.erasure import erase
from cutline.services.exam_admin import unstarted
from cutline.services.exam_admin.archiving import DeleteExam
from cutline.services.exams.delivery import Delivery
from cutline.services.exams.exams import EXPOSED
from cutline.services.results import examinees, feedback
from cutline.services.results.in_bulk import exports
from cutline.services.results.listing import AttemptFilter
from tests.support.databases import on_both_databases
from tests.support.sitting import refused

ADA = {"name": "Ada King", "email": "ada@example.org"}


def public(hall, **delivery):
    return hall.fixed(delivery={"public": True} | delivery)


def join(hall, exam, secret=None, **details):
    found = hall.db.read(open_link.find, exam.open_token)
    return hall.db.write(open_link.join, found, Visitor(secret or new_token(), **details), hall.now)


def start(hall, token):
    return hall.db.write(starting.start_if_allowed, token, hall.now)


def test_a_code_and_being_public_replace_each_other_and_a_copy_has_neither(hall):
    exam = public(hall)
    assert EXPOSED in exam.warnings
    assert hall.publish_again(exam).delivery.public
    assert not hall.fixed(copy_of=exam.id).delivery.has_open_link
    coded = hall.change(exam, access_code="ABC123")
    assert not coded.delivery.public and EXPOSED not in coded.warnings
    assert hall.change(exam, public=False).delivery.access_code == "ABC123"
    assert hall.change(exam, public=True).delivery.access_code is None
    assert not hall.change(exam, access_code=None).delivery.has_open_link


@pytest.mark.parametrize(
    "settings",
    [
        {"public": True, "access_code": "ABC123"},
        *({"frame_origins": [o]} for o in ("*", "https://*.a.org", "https://a.org; img-src *")),
        *(
            {"next_steps": {"pass": {"url": url}}}
            for url in ("javascript:alert(1)", "data:text/html,a", "//a.org", "https://a.org/\nb")
        ),
    ],
)
def test_unsafe_settings_are_refused(settings):
    with pytest.raises(ValidationError):
        Delivery(**settings)


def test_only_the_same_secret_and_details_find_an_attempt_and_only_while_it_runs(hall):
    exam = public(hall, max_attempts=9)
    token = join(hall, exam, "tab", **ADA)
    view = start(hall, token)
    assert join(hall, exam, "tab", name="ada king", email="Ada@example.org") == token
    assert join(hall, exam, "another tab", **ADA) != token
    assert join(hall, exam, "tab", **ADA | {"name": "Next Visitor"}) != token
    hall.sit(view)
    after = join(hall, exam, "tab", **ADA)
    hall.wait(hours=2)
    assert len({token, after, join(hall, exam, "tab", **ADA)}) == 3


def test_a_typed_address_never_meets_someone_on_a_roster(hall):
    exam = public(hall)
    listed = Person(ADA["email"], "Ada Lovelace", ADA["email"])
    known = hall.db.write(starting.begin, exam.id, listed, hall.now)[0]
    visitor = start(hall, join(hall, exam, **ADA)).attempt.examinee
    assert visitor.id != known.attempt.examinee.id and not visitor.verified
    assert hall.attempt(known).examinee == known.attempt.examinee


@on_both_databases
def test_joining_afresh_with_the_same_details_escapes_no_retake_rule(hall):
    exam = public(hall, max_attempts=2, retake_wait_days=1)
    token, spare = join(hall, exam, **ADA), join(hall, exam, **ADA)
    first = hall.sit(start(hall, token))
    again = {"name": "KING, Ada", "email": "ada+2@example.org"}
    assert refused(join, hall, exam, **again) == "already_sat"
    assert start(hall, spare).attempt.status == "ready"
    assert start(hall, join(hall, exam, **ADA | {"name": "Her Brother"})).step
    hall.wait(days=2)
    hall.sit(start(hall, join(hall, exam, **again)))
    hall.wait(days=2)
    assert refused(join, hall, exam, **ADA) == "already_sat"
    assert hall.db.write(retaking.retake, token, hall.now) == token
    hall.accommodate(first, attempts=1)
    assert start(hall, join(hall, exam, **ADA)).step


@pytest.mark.parametrize("passes", [True, False])
def test_a_refusal_does_not_tell_a_stranger_who_passed(hall, passes):
    exam = public(hall, max_attempts=3, retake_after_pass=False)
    token = join(hall, exam, **ADA)
    hall.sit(start(hall, token), passes)
    assert refused(join, hall, exam, **ADA) == "already_sat"
    assert (hall.db.write(retaking.retake, token, hall.now) == token) == passes


def test_a_name_alone_is_held_to_the_rules_only_in_its_own_tab(hall):
    exam = public(hall)
    hall.sit(start(hall, join(hall, exam, "tab", name="Sam Lee")))
    assert refused(join, hall, exam, "tab", name="Sam Lee") == "already_sat"
    assert start(hall, join(hall, exam, name="Sam Lee")).step


@on_both_databases
def test_joins_are_bounded_for_each_network_and_exam_but_coming_back_is_not(hall):
    exam = public(hall, joins_per_day=4)
    first = join(hall, exam, "tab", address="2001:db8::1")
    join(hall, exam, address="2001:db8:0:1::2")
    assert refused(join, hall, exam, address="2001:db8::3") == "network_full"
    for _ in range(2):
        join(hall, exam, address="")
    assert refused(join, hall, exam, address="192.0.2.1") == "exam_full"
    assert join(hall, exam, "tab") == first
    hall.wait(days=1)
    assert join(hall, exam, address="2001:db8::3")


def test_consent_keeps_its_wording_and_time_until_the_person_is_erased(hall):
    exam, then = public(hall, consent="You may write to me."), hall.now
    who = hall.sit(start(hall, join(hall, exam, **ADA))).attempt.examinee.id
    hall.wait(hours=1)
    hall.change(exam, consent="Something else.")
    consent = hall.db.read(examinees.get, who).consent
    assert (consent.wording, consent.given_at) == ("You may write to me.", then)
    hall.db.write(erase, who, hall.stamp)
    assert hall.db.read(examinees.get, who).consent is None
    assert hall.db.read(arrivals.count_today, exam.id, hall.now) == 0


def exported(hall, exam):
    export = hall.db.read(exports.prepare, exam.id, "results", "csv", AttemptFilter())
    text = b"".join(exports.chunks(hall.db, export, AttemptFilter())).decode("utf-8-sig")
    return list(csv.DictReader(text.splitlines()))


def test_the_results_export_has_each_consent_once_any_was_asked(hall):
    exam = public(hall)
    join(hall, exam, name="Bo Li")
    assert "consent" not in exported(hall, exam)[0]
    hall.change(exam, consent="You may write to me.")
    who = hall.sit(start(hall, join(hall, exam, **ADA))).attempt.examinee.id
    hall.change(exam, consent="")
    given = [(row["consent"], row["consent_at"]) for row in exported(hall, exam)]
    assert given == [("You may write to me.", hall.now.isoformat()), ("", "")]
    hall.db.write(erase, who, hall.stamp)
    assert "write to me" not in str(exported(hall, exam))


@on_both_databases
def test_visitors_who_never_start_are_deleted_30_days_after_they_could_have(hall):
    exam, later = public(hall), public(hall)
    join(hall, exam, **ADA)
    join(hall, later, name="Early Bird")
    hall.change(later, opens_at=hall.now + timedelta(days=10))
    hall.sit(start(hall, join(hall, exam, name="Has Sat")))
    last_moment = join(hall, exam, name="Just In Time")
    hall.wait(days=30)
    assert hall.db.read(unstarted.due, hall.now) == []
    hall.wait(minutes=1)
    found = hall.db.read(unstarted.due, hall.now)
    start(hall, last_moment)
    hall.db.write(unstarted.clear, found)
    left = {each.name for each in hall.db.read(examinees.newest, None).rows}
    assert left == {"Early Bird", "Has Sat", "Just In Time"}
    assert hall.db.read(unstarted.due, hall.now) == []


def test_an_exam_that_was_joined_but_not_started_can_be_deleted(hall):
    exam = public(hall)
    join(hall, exam, **ADA)
    hall.do(DeleteExam(exam_id=exam.id))
    assert hall.db.read(examinees.newest, None).rows == []


def test_signing_out_leaves_only_the_resume_code(hall):
    exam = public(hall)
    attempt = hall.sit(start(hall, join(hall, exam, **ADA))).attempt
    assert hall.db.write(signing_out.sign_out, attempt.token) == exam.open_token
    assert refused(hall.db.read, store.get_by_token, attempt.token) == "not_found"
    token = hall.db.read(open_link.resume, exam.id, attempt.resume_code)
    assert hall.db.read(store.get_by_token, token).id == attempt.id
    assert hall.db.write(signing_out.sign_out, hall.start(exam).attempt.token) is None


def test_a_tabs_next_user_signs_out_whoever_finished_there_but_nobody_who_is_sitting(hall):
    exam = public(hall)
    tokens = {name: join(hall, exam, name=name) for name in ("done", "sitting", "elsewhere")}
    for name, token in tokens.items():
        hall.db.write(signing_out.note_tab, token, "other" if name == "elsewhere" else "tab")
        view = start(hall, token)
        if name != "sitting":
            hall.sit(view)
    assert hall.db.read(signing_out.finished_in, exam.id, "tab") == [tokens["done"]]


def test_a_levels_link_is_told_only_with_the_level(hall):
    exam = public(hall, next_steps={"pass": {"url": "https://example.org/b1"}})
    passed, failed = (hall.sit(hall.start(exam, str(right)), right) for right in (True, False))
    assert hall.db.read(feedback.of, passed, hall.now).next_step.url == "https://example.org/b1"
    assert hall.db.read(feedback.of, failed, hall.now).next_step is None
    hall.change(exam, release="by_staff")
    held = hall.sit(hall.start(exam, "later"))
    assert hall.db.read(feedback.of, held, hall.now).next_step is None
