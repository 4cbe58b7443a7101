"""Only approved questions are given, and who may approve them."""

import pytest

from cutline.errors import Forbidden
from cutline.formats.banks.read import read_bank
from cutline.services.access import audit, users
from cutline.services.access.audit import Stamp
from cutline.services.banks import banks, items, overview
from cutline.services.banks.deleting import DeleteBank
from cutline.services.banks.exporting import ExportBank
from cutline.services.banks.importing import ImportBank, import_bank
from cutline.services.banks.items import ItemFields, ItemReview, read_fields
from cutline.services.banks.review import approving, notes
from cutline.services.banks.review.approving import ApproveAll
from cutline.services.corrections.key_correction import CorrectKey
from cutline.services.exams import versions
from cutline.services.work import uploads
from cutline.services.work.jobs import ClearLeftovers
from cutline.services.work.run import Run
from tests.support.sitting import refusing

HEAD = "item,question,A,B,answer"
BANK = f"{HEAD}\nQ1,One?,x,y,A\nQ2,Two?,x,y,B\n"
ADMIN, WRITER, THIRD, KEY = "admin@example.org", "writer@example.org", "c@example.org", "API key k"


class Desk:
    def __init__(self, hall, text=BANK):
        self.hall, self.db = hall, hall.db
        self.id = None
        self.id = self.upload(text).id

    def by(self, actor):
        return Stamp(actor, self.hall.stamp.now)

    def upload(self, text, actor=WRITER):
        run = Run(self.db, actor, lambda: self.hall.stamp.now)
        upload = run.hand_over(text if isinstance(text, bytes) else text.encode(), "bank")
        return import_bank(run, ImportBank(upload_id=upload.upload_id, bank_id=self.id))

    def export(self, format="csv"):
        file = self.hall.do(ExportBank(bank_id=self.id, format=format))
        return self.db.read(uploads.content, file.upload_id)[0]

    def get(self, name):
        return self.db.read(items.get, self.id, name)

    def add(self, name, actor=WRITER, **review):
        item = read_fields(ItemFields(item=name, question="New?", answer="yes"))
        return self.db.write(items.add, self.id, item, self.by(actor), ItemReview(**review))

    def edit(self, name, actor=WRITER, status="draft", **changes):
        item = read_fields(self.get(name).versions[0].fields.model_copy(update=changes))
        review = ItemReview(status=status)
        return self.db.write(items.edit, self.id, name, item, None, self.by(actor), review)

    def approve(self, name, actor, seen=None):
        return self.db.write(approving.approve_one, self.id, name, seen, self.by(actor))

    def require(self, required=True, actor=ADMIN):
        self.db.write(approving.require_second_approver, self.id, required, self.by(actor))

    def staff(self, *emails):
        for email in emails:
            role = "administrator" if email == ADMIN else "author"
            new = users.NewUser(email=email, name=email, role=role)
            self.db.write(users.create, new, None, self.hall.stamp)

    def given(self):
        active = self.db.read(banks.active_versions, self.id)
        return {name: each.item.text for name, each in active.items()}


@pytest.fixture
def desk(hall):
    return Desk(hall)


@pytest.fixture
def strict(desk):
    desk.staff(ADMIN, WRITER)
    desk.require()
    return desk


def test_a_draft_is_in_no_exam_until_it_is_approved(desk, hall):
    desk.add("Q3", status="draft")
    exam = hall.publish(bank_id=desk.id)
    assert list(hall.db.read(versions.load, exam.version_id).blueprint.items) == ["Q1", "Q2"]
    assert "Left out, as they are drafts: Q3." in exam.warnings
    with refusing("unknown_item", "drafts"):
        hall.publish(bank_id=desk.id, items=["Q3"])
    desk.approve("Q3", WRITER)
    again = hall.publish_again(exam)
    assert "Q3" in hall.db.read(versions.load, again.version_id).blueprint.items


def test_a_bank_of_drafts_says_so_at_publishing(hall):
    desk = Desk(hall, f"{HEAD},status\nQ1,One?,x,y,A,Draft\n")
    with refusing("only_drafts", "Approve them"):
        hall.publish(bank_id=desk.id)


def test_a_program_that_says_nothing_of_status_adds_and_edits_as_before(desk):
    assert desk.add("Q3").status == desk.edit("Q3", status=None, question="Now?").status
    assert desk.given()["Q3"] == "Now?"


def test_exams_get_the_approved_version_while_an_edit_waits(desk, hall):
    edited = desk.edit("Q1", question="Half writ")
    hall.do(ClearLeftovers())
    assert (edited.version, edited.approved_version, desk.given()["Q1"]) == (2, 1, "One?")
    desk.approve("Q1", WRITER)
    assert desk.given()["Q1"] == "Half writ"


def test_an_edit_that_is_put_back_leaves_no_draft(desk):
    desk.edit("Q1", question="Other?")
    assert desk.edit("Q1", question="One?").status == "approved"


def test_what_changed_after_it_was_read_is_not_approved(desk, hall):
    seen = desk.edit("Q1", question="Read?").version_id
    revision = hall.db.read(overview.detail, desk.id).revision
    desk.edit("Q1", question="Unread?")
    with refusing("item_changed"):
        desk.approve("Q1", ADMIN, seen)
    with refusing("bank_changed"):
        hall.do(ApproveAll(bank_id=desk.id, revision=revision))
    assert hall.do(ApproveAll(bank_id=desk.id, revision=revision + 1)).approved == ["Q1"]


def test_a_retired_draft_comes_back_as_a_draft(desk, hall):
    desk.add("Q3", status="draft")
    for state in ("retired", "active"):
        hall.db.write(items.set_state, desk.id, "Q3", state, hall.stamp)
    assert desk.get("Q3").state == "draft"


def test_review_leaves_the_version_and_its_calibration_standing(hall):
    desk = Desk(hall, f"{HEAD},p_fail,p_pass\nQ1,One?,x,y,A,0.2,0.8\n")
    again = desk.upload(f"{HEAD},author,reference,comments\nQ1,One?,x,y,A,Me,p. 4,Fine\n")
    assert (again.changes.changed, desk.get("Q1").version) == ([], 1)
    desk.edit("Q1", answer="B")
    desk.edit("Q1", answer="A", question="One, reworded?")
    desk.approve("Q1", WRITER)
    assert hall.db.read(overview.detail, desk.id).calibrated == 1


def test_a_corrected_key_is_given_at_once_and_reaches_the_edit_that_waits(strict, hall):
    exam = hall.publish(bank_id=strict.id)
    seen = strict.edit("Q1", question="One, reworded?").version_id
    hall.do(CorrectKey(exam_id=exam.id, item="Q1", key=["B"], reason="Wrong key", preview=False))
    given, item = hall.db.read(banks.active_versions, strict.id)["Q1"].item, strict.get("Q1")
    assert (given.text, given.key) == ("One?", ("B",))
    assert (item.question, item.key, item.status) == ("One, reworded?", ["y"], "draft")
    assert [note.kind for note in item.notes] == ["key_corrected"]
    with refusing("item_changed"):
        strict.approve("Q1", ADMIN, seen)


def test_a_file_neither_approves_a_draft_in_silence_nor_undoes_a_waiting_edit(desk):
    desk.edit("Q1", question="Edited?")
    desk.add("Q3", status="draft")
    changes = desk.upload(BANK + "Q3,Changed?,x,y,A\nQ4,Four?,x,y,A\n").changes
    assert (changes.drafts, desk.get("Q1").question) == (["Q1", "Q3"], "Edited?")
    changes = desk.upload(f"{HEAD},status\nQ3,Changed?,x,y,A,approved\nQ4,Four?,x,y,A,draft\n")
    assert (changes.changes.approved, changes.changes.withdrawn) == (["Q3"], ["Q4"])
    assert desk.given() == {"Q3": "Changed?"}


@pytest.mark.parametrize("format", ["csv", "xlsx", "qti"])
def test_status_author_reference_and_comments_come_back_from_an_export(desk, hall, format):
    desk.add("Q3", status="draft", author="=The board", reference="Handbook, p. 4")
    for text in ("Too easy?\nPerhaps.", "Keep it"):
        hall.db.write(notes.comment, desk.id, "Q3", notes.NewComment(comment=text), desk.by(ADMIN))
    file = desk.export(format)
    desk.upload(file)
    assert len(desk.get("Q3").notes) == 2
    copy = Desk(hall, file)
    item = copy.get("Q3")
    assert (item.status, item.author, item.reference) == ("draft", "=The board", "Handbook, p. 4")
    assert item.notes[0].text == f"{ADMIN}, {hall.stamp.now:%Y-%m-%d}: Too easy? Perhaps."
    assert copy.export() == desk.export()
    hall.do(DeleteBank(bank_id=copy.id))


def test_a_status_that_is_not_understood_is_a_draft_with_a_warning():
    found = read_bank(f"{HEAD},Status\nQ1,One?,x,y,A,Needs work\nQ2,Two?,x,y,A,\n".encode(), "b")
    assert {name: each.status for name, each in found.reviews.items()} == {"Q1": "draft"}
    assert "“Needs work”" in found.warnings[0]


@pytest.mark.parametrize("tag", ["status", "hidden"])
def test_moodles_draft_is_a_draft(tag):
    question = f"""<quiz><question type="shortanswer"><name><text>Q</text></name>
        <{tag}>draft</{tag}>
        <questiontext><text>Why?</text></questiontext>
        <answer fraction="100"><text>So</text></answer></question></quiz>"""
    assert read_bank(question.encode(), "quiz.xml").reviews["Q"].status == "draft"


def test_no_writer_approves_where_a_second_person_must(strict):
    strict.staff(THIRD)
    with refusing("second_approver"):
        strict.add("Q3", status="approved")
    strict.add("Q3")
    strict.edit("Q3", THIRD, question="Better?")
    for writer in (WRITER, THIRD):
        with refusing("second_approver"):
            strict.approve("Q3", writer)
    assert strict.approve("Q3", ADMIN).approved == ["Q3"]


def test_two_people_who_both_wrote_are_not_stuck(strict):
    strict.add("Q3")
    strict.edit("Q3", ADMIN, question="Better?")
    with refusing("second_approver"):
        strict.approve("Q3", ADMIN)
    assert strict.approve("Q3", WRITER).approved == ["Q3"]


def test_an_upload_is_no_way_round_the_second_person(strict):
    strict.upload(f"{HEAD},status\nQ1,Mine?,x,y,A,approved\nQ3,New?,x,y,A,approved\n")
    assert strict.given() == {"Q1": "One?"}
    with refusing("second_approver"):
        strict.approve("Q3", WRITER)


def test_a_key_is_no_way_round_the_second_person(strict):
    strict.add("Q3", KEY)
    strict.add("Q4")
    with refusing("second_approver"):
        strict.approve("Q4", KEY)
    assert strict.approve("Q3", WRITER).vouched == ["Q3"]
    with refusing("second_approver"):
        strict.approve("Q3", WRITER)
    assert strict.approve("Q3", ADMIN).approved == ["Q3"]


def test_only_an_administrator_switches_the_rule_off_and_that_is_audited(strict, db):
    for actor in (WRITER, KEY):
        with pytest.raises(Forbidden):
            strict.require(False, actor)
    strict.require(False)
    last = db.read(audit.entries, strict.id, None).rows[0]
    assert (last.action, last.actor) == ("bank.second_approver_dropped", ADMIN)
