import pytest

from cutline.services.banks import items
from cutline.services.banks.importing import ImportBank
from cutline.services.calibrating.calibrating import CalibrateFromFile
from cutline.services.corrections.key_correction import CorrectKey
from cutline.services.exam_admin.archiving import DeleteExam
from cutline.services.exam_admin.publishing import CopyChanges, copy_request
from cutline.services.exams import exams, versions
from cutline.services.results import appeal_record
from cutline.services.standards import studies
from cutline.services.work.jobs import ClearLeftovers
from tests.support.answer_sheets import marks, sheet
from tests.support.databases import on_both_databases
from tests.support.exams import bank_csv
from tests.support.panels import Panel, upload
from tests.support.sitting import refused, refusing

BANK = bank_csv(6, calibrated=False)
RATINGS = [90, 20, 90, 20, 90, 20]  # the topics alternate too


def replace_bank(hall, exam, text):
    hall.do(ImportBank(upload_id=upload(hall, text), bank_id=exam.bank_id))


def needed(hall, exam):
    return hall.db.read(versions.load, exam.version_id).blueprint.form.totals


def corrected(hall, exam, **marking):
    hall.do(CorrectKey(exam_id=exam.id, item="Q1", reason="A misprint.", preview=False, **marking))
    return hall.db.read(exams.get, exam.id)


@pytest.fixture
def exam(hall):
    return hall.fixed(BANK, cut_scores=["100%"])


@pytest.fixture
def study(hall, exam):
    return Panel.on(hall, exam_id=exam.id).finished(RATINGS, RATINGS, RATINGS)


def test_the_exam_and_its_appeal_records_cite_the_study(hall, exam, study):
    before = hall.sit(hall.start(exam, "before"))
    used = study.use(exam)
    assert (used.version, needed(hall, used), used.standard.recommended) == (2, (4,), 3.3)
    assert study.use(exam).version == 2
    after = hall.sit(hall.start(used, "after"))
    old, new = (
        hall.db.read(appeal_record.record, each.attempt.id, "candidate").basis
        for each in (before, after)
    )
    assert old.standard is None and new.standard.id == study.id
    assert "4 right out of 6" in new.cut_source and "“Spring panel”" in new.cut_source


def test_an_unfinished_study_sets_nothing(hall, exam):
    assert refused(Panel.on(hall, exam_id=exam.id).use, exam) == "study_unfinished"


@on_both_databases
def test_a_cited_study_stays_until_no_version_cites_it(hall, exam, study):
    hall.publish_again(study.use(exam), cut_scores=["100%"])
    assert refused(hall.db.write, studies.delete, study.id, hall.stamp) == "standard_in_use"
    hall.do(DeleteExam(exam_id=exam.id))
    hall.db.write(studies.delete, study.id, hall.stamp)


def test_the_citation_follows_new_versions_and_copies_until_the_mark_is_typed_over(
    hall, exam, study
):
    used = study.use(exam)
    assert hall.publish_again(used).standard == used.standard
    assert hall.do(hall.db.read(copy_request, exam.id, CopyChanges())).standard == used.standard
    typed = hall.publish_again(used, cut_scores=["80%"])
    assert typed.standard is None and "Spring" not in typed.cut_source
    assert "no longer cites" in typed.warnings[-1]


@pytest.mark.parametrize(
    ("choice", "total"),
    [
        ({"items": ["Q2", "Q4", "Q6"]}, 1),
        ({"topics": {"odd": 3, "even": 1}}, 3),
        ({"item_count": 3}, 2),
    ],
)
def test_part_of_the_questions_gets_the_mark_of_that_part(hall, exam, study, choice, total):
    part = hall.publish(bank_id=exam.bank_id, cut_scores=["100%"], **choice)
    assert needed(hall, study.use(part)) == (total,)


def test_higher_levels_keep_their_marks(hall, exam, study):
    graded = hall.publish_again(exam, cut_scores=["30%", "100%"], levels=["C", "B", "A"])
    used = study.use(graded)
    assert needed(hall, used) == (4, 6)
    assert "The lowest was set" in used.cut_source and "No study set the higher" in used.cut_source
    crowded = hall.publish_again(used, cut_scores=["30%", "60%"])
    with refusing("standard_does_not_apply", "at 4 marks, and the exam's next level starts at 4"):
        study.use(crowded)


def test_a_corrected_key_keeps_the_citation_and_a_corrected_worth_ends_it(hall, exam, study):
    study.use(exam)
    rekeyed = corrected(hall, exam, key=["A"])
    assert (rekeyed.version, rekeyed.standard.edited_since) == (3, ("Q1",))
    reweighed = corrected(hall, exam, marks=3)
    assert reweighed.standard is None and "Spring" not in reweighed.cut_source


def test_a_retired_question_leaves_the_mark_and_a_new_one_stays_out(hall, exam, study):
    replace_bank(hall, exam, bank_csv(7, calibrated=False))
    hall.db.write(items.set_state, exam.bank_id, "Q1", "retired", hall.stamp)
    assert study.detail().changed == {"Q1": "retired"}
    for used in (study.use(exam), study.use()):
        assert (used.max_items, needed(hall, used)) == (5, (3,))


def test_questions_that_the_panel_did_not_see_are_refused_by_name(hall, exam, study):
    study.use(exam)
    replace_bank(hall, exam, bank_csv(7, calibrated=False))
    wider = hall.publish_again(exam)
    assert wider.standard is None
    with refusing("standard_does_not_apply", "did not rate Q7"):
        study.use(wider)
    replace_bank(hall, exam, BANK.replace("What is 1 + 1?,1,", "What is 1 + 1?,77,"))
    assert study.detail().changed == {"Q1": "replaced"}
    with refusing("standard_does_not_apply", "rated Q1 with other options"):
        study.use(exam)


@pytest.mark.parametrize("model", ["pooled", "rasch"])
def test_an_adaptive_exam_takes_the_mark_and_keeps_it_through_a_correction(hall, model):
    bank = hall.bank(bank_csv(14, calibrated=False))
    options = {"cut_scores": ["50%"], "model": model}
    answers = upload(hall, sheet(marks(60, 14)))
    fitted = hall.do(CalibrateFromFile(bank_id=bank.id, upload_id=answers, options=options))
    exam = hall.publish(calibration_id=fitted.id, design={"stopping": {"max_items": 5}})
    used = Panel.on(hall, exam_id=exam.id).finished(60, 70, 80).use(exam)
    assert "10 right out of 14" in used.full_test and "Spring panel" in used.cut_source
    assert corrected(hall, exam, key=["A"]).standard.id == used.standard.id


def test_a_study_keeps_drafts_out_and_its_own_questions_alive(hall):
    bank = hall.bank("item,question,answer,status\nQ1,Two?,2,approved\nQ2,Three?,3,draft")
    study = Panel.on(hall, bank_id=bank.id)
    other = "item,question,answer\nQ9,Nine?,9"
    hall.do(ImportBank(upload_id=upload(hall, other), bank_id=bank.id))
    hall.do(ClearLeftovers())
    assert list(hall.db.read(studies.as_rated, study.id)) == ["Q1"]


def test_papers_of_unequal_worth_are_held_to_the_panels_share(hall):
    bank = hall.bank("item,marks\nQ1,1\nQ2,3\nQ3,4")
    ratings = ["50", "1,5", "2.6"]
    study = Panel.on(hall, bank_id=bank.id).finished(ratings, ratings, ratings)
    assert needed(hall, study.use()) == (5,)
    drawn = study.use(hall.publish(bank_id=bank.id, item_count=2))
    assert drawn.cut_source.startswith("57.5% of the marks") and drawn.levels == ("fail", "pass")


@pytest.mark.parametrize("key", ["D", "ACD"])
def test_a_key_with_other_shares_of_the_same_marks_keeps_the_citation(hall, key):
    rows = [f'Q{n},Which {n}?,w,x,y,z,"A,C",2,yes' for n in range(1, 5)]
    exam = hall.fixed("\n".join(["item,question,A,B,C,D,answer,marks,partial_credit", *rows]))
    used = Panel.on(hall, exam_id=exam.id).finished("55%", "55%", "55%").use(exam)
    rekeyed = corrected(hall, exam, key=list(key))
    assert needed(hall, used) == needed(hall, rekeyed) == (5,)
    assert rekeyed.standard.edited_since == ("Q1",)
    assert corrected(hall, exam, shares={}).standard is None


@pytest.mark.parametrize("model", ["pooled", "rasch"])
def test_a_share_between_two_totals_is_told_as_the_total_that_is_needed(hall, model):
    bank = hall.bank("item,marks\n" + "\n".join(f"Q{n},{1 + n // 14}" for n in range(1, 15)))
    scores = marks(60, 14)
    scores[:, -1] *= 2
    options = {"cut_scores": ["50%"], "model": model}
    answers = upload(hall, sheet(scores))
    fitted = hall.do(CalibrateFromFile(bank_id=bank.id, upload_id=answers, options=options))
    design = {"stopping": {"max_items": 5}}
    exam = hall.publish(calibration_id=fitted.id, cut_scores=["66.66%"], design=design)
    assert "a total of 10 marks out of 15" in exam.cut_source


def test_a_renamed_study_is_cited_by_its_new_title_from_the_next_version(hall, exam, study):
    used = study.use(exam)
    renaming = studies.StudyChanges(title="Autumn panel", candidate="Can just add.")
    hall.db.write(studies.change, study.id, renaming, hall.stamp)
    assert hall.db.read(exams.get, exam.id).standard.title == "Spring panel"
    assert hall.publish_again(used).standard.title == "Autumn panel"


def test_the_preview_of_a_corrected_worth_says_that_the_citation_would_end(hall, exam, study):
    study.use(exam)
    asked = {"exam_id": exam.id, "item": "Q1", "reason": "A misprint."}
    assert hall.do(CorrectKey(**asked, key=["C"])).lost_citations == []
    (warning,) = hall.do(CorrectKey(**asked, marks=2)).lost_citations
    assert "Sums" in warning and "“Spring panel”" in warning and "Q1" in warning
    assert hall.db.read(exams.get, exam.id).standard
    assert hall.do(CorrectKey(**asked, marks=2, preview=False)).lost_citations == [warning]
