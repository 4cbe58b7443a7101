from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from functools import partial

import pytest
from sqlalchemy import select

from cutline.db.tables.outbox import outbox
from cutline.errors import NotFound
from cutline.services.access import passwords, users
from cutline.services.attempts.entry import starting
from cutline.services.attempts.entry.enrolling import Person
from cutline.services.attempts.entry.open_link import REALM
from cutline.services.certificates import issuing
from cutline.services.classes import pupils
from cutline.services.corrections import actions
from cutline.services.corrections.key_correction import CorrectKey
from cutline.services.erasure import erasure
from cutline.services.exam_admin import archiving, releasing
from cutline.services.mail import accounts, automatic, visitors
from cutline.services.mail.automatic import AutomaticMail
from cutline.services.mailings import sending
from cutline.services.rosters import details, people
from tests.support.classes import new_class, pupils_of
from tests.support.databases import on_both_databases
from tests.support.people import invite, places
from tests.support.sitting import refused

ROSTER = "id,name,email\ns1,Ada King,ada@example.org\ns2,Bo Li,bo@example.org\ns3,Cy Ng,"


def with_roster(hall, **fields):
    exam = hall.fixed(**fields)
    invite(hall.db, exam.id, ROSTER)
    return exam


def stored(hall):
    return repr(hall.db.read(lambda conn: conn.execute(select(outbox)).all()))


def turn_on(hall, exam, **wanted):
    hall.db.write(automatic.change, exam.id, AutomaticMail(**wanted), hall.stamp)


def visit(hall, exam, number, address, name="Buy pills at pills.example"):
    person = Person(f"guest-{number}", name, address, realm=REALM, verified=False)
    return hall.sit(hall.db.write(starting.begin, exam.id, person, hall.now)[0])


def colleague(hall, password_hash="a hash", email="head@example.org"):
    new = users.NewUser(email=email, name="The Head", role="viewer")
    return hall.db.write(users.create, new, password_hash, hall.stamp)


@on_both_databases
def test_each_person_is_mailed_their_own_link_once_however_often_send_is_pressed(hall):
    exam = with_roster(hall)
    with ThreadPoolExecutor(3) as pool:
        assert sum(pool.map(lambda _: hall.send("invitation", exam), range(3))) == 2
    ada, bo, cy = places(hall.db, exam.id)
    assert [mail.path for mail in hall.arrived()] == [f"/take/{ada.token}", f"/take/{bo.token}"]
    assert ada.token not in stored(hall)
    assert [[m.status for m in each.mail] for each in places(hall.db, exam.id)] == [
        ["delivered"],
        ["delivered"],
        [],
    ]
    assert hall.send("invitation", exam) == 0
    assert hall.db.read(sending.outlook, "invitation", exam.id, hall.now).without_address == 1
    assert refused(hall.db.write, sending.invite_again, exam.id, cy.id, hall.stamp) == "no_address"
    for _ in range(2):
        hall.db.write(sending.invite_again, exam.id, bo.id, hall.stamp)
    assert [mail.recipients for mail in hall.arrived()] == [["bo@example.org"]]


@pytest.mark.parametrize("in_time", [True, False])
def test_a_new_address_or_link_is_mailed_and_an_old_one_never(hall, in_time):
    exam = with_roster(hall)
    hall.send("invitation", exam)
    if not in_time:
        hall.arrived()
    moved = "id,name,email\ns1,Ada King,king@example.org"
    invite(hall.db, exam.id, moved, conflicts="same_person")
    ada, bo, _ = places(hall.db, exam.id)
    bo = hall.db.write(people.new_link, exam.id, bo.id, hall.stamp)
    if not in_time:
        assert hall.send("invitation", exam) == 2
    assert [(mail.recipients, mail.path) for mail in hall.arrived()] == [
        (["bo@example.org"], f"/take/{bo.token}"),
        (["king@example.org"], f"/take/{ada.token}"),
    ]
    invite(hall.db, exam.id, "new@example.org")
    assert hall.send("invitation", exam) == 1


def test_a_closed_or_archived_exam_invites_nobody(hall):
    exam = with_roster(hall)
    hall.send("invitation", exam)
    hall.close(exam)
    assert (hall.arrived(), hall.statuses()) == ([], ["declined"] * 2)
    assert refused(hall.send, "reminder", exam) == "exam_closed"
    hall.db.write(archiving.archive, exam.id, hall.stamp)
    assert refused(hall.send, "invitation", exam) == "exam_archived"
    hall.do(archiving.DeleteExam(exam_id=exam.id))
    assert hall.messages() == []


@on_both_databases
def test_reminders_go_to_those_who_have_not_started_and_not_twice_running(hall):
    exam = with_roster(hall)
    invite(hall.db, exam.id, "gone@example.org")
    hall.inbox.refusals = {"gone@example.org": "550 No such user"}
    hall.send("invitation", exam)
    assert hall.send("reminder", exam) == 0
    hall.arrived()
    ((_, label, state),) = hall.db.read(sending.failures, exam.id)
    assert (label, state.status) == ("gone@example.org", "failed")
    assert (hall.send("reminder", exam), hall.send("reminder", exam)) == (2, 0)
    hall.start(exam, "s1")
    (mail,) = hall.arrived()
    assert (mail.recipients, mail["Subject"]) == (["bo@example.org"], "Reminder: Sums")
    assert hall.send("reminder", exam) == 0
    hall.wait(hours=13)
    assert hall.send("reminder", exam) == 1
    hall.db.write(sending.invite_again, exam.id, places(hall.db, exam.id)[-1].id, hall.stamp)
    assert "failed" not in hall.statuses()


def test_mail_is_in_the_exams_language_and_markup_stays_text(hall):
    title, closing = "<b>جبر</b> & co", hall.now + timedelta(days=1)
    exam = hall.fixed(title=title, delivery={"language": "ar", "closes_at": closing})
    invite(hall.db, exam.id, "name,email\n<i>Zoë</i>,zoe@example.org")
    hall.send("invitation", exam)
    (mail,) = hall.arrived()
    assert mail["Subject"] == f"رابطك إلى {title}"
    assert mail["To"].addresses[0].display_name == "<i>Zoë</i>"
    assert title in mail.text and "مرحبًا <i>Zoë</i>،" in mail.text and "09:00 (UTC)" in mail.text
    assert 'lang="ar" dir="rtl"' in mail.html
    assert "<b>" not in mail.html and "<i>" not in mail.html


@on_both_databases
def test_pupils_are_mailed_their_page_and_erasure_reaches_sent_and_waiting_mail(hall):
    exam = hall.fixed()
    saved = new_class(hall, ROSTER, [exam])
    ada, bo, _ = pupils_of(hall, saved)
    assert (hall.send("class_invitation", saved), hall.send("class_invitation", saved)) == (2, 0)
    assert [mail.path for mail in hall.arrived()] == [f"/pupil/{ada.token}", f"/pupil/{bo.token}"]
    hall.db.write(pupils.new_link, saved.id, bo.id, hall.stamp)
    assert (hall.send("class_invitation", saved), hall.send("invitation", exam)) == (1, 2)
    hall.db.write(erasure.erase, bo.examinee_id, hall.stamp)
    assert "bo@" not in stored(hall)
    assert [mail.recipients for mail in hall.arrived()] == [["ada@example.org"]]


@on_both_databases
@pytest.mark.parametrize("release", ["by_staff", "after_close"])
def test_a_held_result_is_mailed_only_once_released(hall, release):
    delivery = {"release": release, "closes_at": hall.now + timedelta(hours=1)}
    exam = with_roster(hall, delivery=delivery | {"messages": {"pass": "Well done.\nSee you."}})
    turn_on(hall, exam, results=True)
    hall.sit(hall.start(exam, "s1"))
    voided = hall.sit(hall.start(exam, "s2"))
    assert (hall.arrived(), hall.statuses(), hall.send("result", exam)) == ([], ["held"] * 2, 0)
    hall.db.write(actions.void, voided.attempt.id, actions.Void(reason="Copied"), hall.stamp)
    assert hall.arrived() == []
    if release == "by_staff":
        hall.db.write(releasing.release, exam.id, releasing.Releasing(), hall.stamp)
    (mail,) = hall.arrived(hours=0 if release == "by_staff" else 2)
    assert "Your result:\npass\n\nWell done.\nSee you.\n" in mail.text
    assert "pass" not in mail["Subject"]


def test_whoever_was_mailed_a_result_hears_of_a_void_and_of_its_undoing(hall):
    exam = with_roster(hall)
    attempt_id = hall.sit(hall.start(exam, "s1"), right=False).attempt.id
    assert (hall.arrived(), hall.send("result", exam), hall.send("result", exam)) == ([], 1, 0)
    assert "\nfail\n" in hall.arrived()[0].text
    hall.db.write(actions.void, attempt_id, actions.Void(reason="Staff's words"), hall.stamp)
    (mail,) = hall.arrived()
    assert "cancelled" in mail.text and "Staff's words" not in mail.text
    hall.db.write(actions.reopen, attempt_id, actions.Reopen(reason="A slip"), hall.stamp)
    (mail,) = hall.arrived()
    assert "\nfail\n" in mail.text and mail["Subject"] == "A change to your result in Sums"
    hall.db.write(automatic.follow, "attempt.rescored", exam.id, attempt_id, hall.now)
    assert hall.arrived() == []


def test_a_corrected_key_mails_only_a_changed_level_with_its_certificate_and_next_step(hall):
    onward = {"next_steps": {"pass": {"url": "https://school.example/enrol?a=1&b=2"}}}
    bank = "item,question,A,B,answer\nq,One?,yes,no,A\nr,Two?,yes,no,A"
    exam = with_roster(hall, text=bank, cut_scores=[1], delivery=onward)
    hall.db.write(issuing.set_rule, exam.id, issuing.NewCertificateRule(level="pass"), hall.stamp)
    turn_on(hall, exam, results=True)
    token = hall.sit(hall.start(exam, "s1"), right=False).attempt.token
    hall.sit(hall.start(exam, "s2"))
    failed, _ = hall.arrived()
    assert "certificate" not in failed.text
    hall.do(CorrectKey(exam_id=exam.id, item="q", key=["B"], reason="A typo", preview=False))
    (mail,) = hall.arrived()
    assert mail["Subject"].startswith("A change") and "\npass\n" in mail.text
    assert f"/take/{token}/certificate\n" in mail.text and "enrol?a=1&b=2\n" in mail.text


def test_an_exam_that_shows_no_result_mails_none(hall):
    exam = with_roster(hall, delivery={"feedback": "nothing"})
    turn_on(hall, exam, results=True)
    hall.sit(hall.start(exam, "s1"))
    assert (hall.arrived(), refused(hall.send, "result", exam)) == ([], "no_result_shown")


def test_staff_are_told_a_visitors_name_address_and_level_but_the_visitor_no_typed_word(hall):
    exam, head = hall.fixed(), colleague(hall)
    assert refused(turn_on, hall, exam, notify=["stranger@example.org"]) == "invalid_input"
    turn_on(hall, exam, results=True, notify=[head.email])
    token = visit(hall, exam, 1, "walk.in@example.org").attempt.token
    notice, result = hall.arrived()
    assert (
        "Name: Buy pills at pills.example\nEmail: walk.in@example.org\nLevel: pass" in notice.text
    )
    whole = result.text + result.html + str(result.message.items())
    assert "pass" in result.text and "pills" not in whole and token not in whole


@on_both_databases
def test_mail_to_visitors_is_bounded_by_mailbox_by_exam_and_in_all(hall, monkeypatch):
    for name, most in {"PER_MAILBOX": 2, "PER_EXAM": 3, "IN_ALL": 4}.items():
        monkeypatch.setattr(visitors, name, most)
    bank = "item,question,A,B,answer\nq,One?,yes,no,A"
    first, second = (hall.fixed(bank, cut_scores=[1]) for _ in range(2))
    for exam, addresses, sent in (
        (first, ["ab@example.org", "A.B+1@example.org", "ab+2@EXAMPLE.org"], 2),
        (first, ["c@example.org", "d@example.org", "not one"], 1),
        (second, ["e@example.org", "f@example.org"], 1),
    ):
        turn_on(hall, exam, results=True)
        for address in addresses:
            visit(hall, exam, address, address)
        assert len(hall.arrived()) == sent
    hall.wait(hours=25)
    assert (hall.send("result", second), len(hall.arrived())) == (1, 1)


@on_both_databases
def test_a_reset_reaches_only_an_account_in_use_and_only_so_often(hall):
    head = colleague(hall)
    colleague(hall, None, "invited@example.org")
    for address in ["nobody@example.org", "invited@example.org", *[head.email] * 5]:
        hall.db.write(accounts.ask_for_reset, address, hall.now)
    mail = hall.arrived()
    assert [each.recipients for each in mail] == [[head.email]] * accounts.RESETS_AN_HOUR
    first, second, _ = (each.path.rpartition("/")[2] for each in mail)
    assert first not in stored(hall) and "nobody" not in stored(hall)
    with pytest.raises(NotFound):
        hall.db.read(passwords.owner_of_link, first, hall.now + timedelta(minutes=61))
    assert hall.db.write(passwords.set_by_link, first, "new hash", hall.now) == head
    with pytest.raises(NotFound):
        hall.db.read(passwords.owner_of_link, second, hall.now)


def test_a_staff_invitation_that_is_withdrawn_while_it_waits_is_not_sent(hall):
    kept, withdrawn = (colleague(hall, None, f"{name}@example.org") for name in ("kept", "gone"))
    for user in (kept, withdrawn):
        path = hall.db.write(passwords.password_link, user.id, hall.stamp)
        hall.db.write(accounts.send_password_link, user.id, path, hall.now)
    hall.db.write(users.change_access, withdrawn.id, "administrator", False, hall.stamp)
    (mail,) = hall.arrived()
    assert hall.db.read(passwords.owner_of_link, mail.path.rpartition("/")[2], hall.now) == kept


def test_a_corrected_address_is_mailed_and_a_corrected_list_finds_the_same_person(hall):
    exam = hall.fixed()
    invite(hall.db, exam.id, "name,email\nAda King,ada@exmaple.org")
    hall.send("invitation", exam)
    hall.arrived()
    [ada] = places(hall.db, exam.id)
    correct = partial(hall.db.write, details.correct, stamp=hall.stamp)
    correct(ada.examinee_id, details.Details(email="ada@example.org"))
    invite(hall.db, exam.id, "name,email\nAda King,ada@example.org")
    assert [each.examinee for each in places(hall.db, exam.id)] == ["ada@example.org"]
    assert hall.send("invitation", exam) == 1
    [mail] = hall.arrived()
    assert (mail.recipients, mail.path) == (["ada@example.org"], f"/take/{ada.token}")
    assert hall.start(exam, "ada@exmaple.org").attempt.token == ada.token
    hall.db.write(erasure.erase, ada.examinee_id, hall.stamp)
    assert refused(correct, ada.examinee_id, details.Details(name="Ada")) == "not_on_a_roster"
