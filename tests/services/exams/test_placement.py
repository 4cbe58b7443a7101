import pytest

from cutline.formats.banks.export import export_bank
from cutline.formats.banks.read import read_bank
from cutline.services.banks import calibrations
from cutline.services.banks.importing import ImportBank, import_bank
from cutline.services.calibrating.placement import PublishPlacement, RefinePlacement
from cutline.services.results.recomputing import judged, marked_now
from tests.support.placement import CEFR, knows_up_to, labelled_csv
from tests.support.sitting import refusing


def place(hall, text, **fields):
    return hall.do(PublishPlacement(bank_id=hall.bank(text).id, title="English", **fields))


def labels(text):
    items = read_bank(text.encode(), "bank.csv").items
    return [(item.level, item.difficulty) for item in items]


@pytest.mark.parametrize("column", ["level", "Difficulty", "CEFR level"])
@pytest.mark.parametrize("names", [("a1", "B1.2"), ("Low", "Medium", "High"), ("1", "2")])
def test_names_are_levels_under_either_heading(column, names):
    assert labels(labelled_csv(names, 1, column)) == [(name, None) for name in names]


def test_answers_with_a_level_column_are_not_taken_for_a_bank():
    with refusing("unknown_columns"):
        labels("id,level,Q1,Q2,Q3\n1,A1,1,0,0\n2,B1,1,1,0")
    assert labels("item,level\nQ1,A1") == [("A1", None)]


def test_difficulties_stay_difficulties():
    found = labels(labelled_csv(("easy", "70%", "hard", "tricky"), 1, "difficulty"))
    assert found == [(None, "easy"), (None, 0.7), (None, "hard"), (None, None)]
    assert labels(labelled_csv(("easy", "Hard"), 1)) == [(None, "easy"), (None, "hard")]


@pytest.mark.parametrize("kind", ["csv", "xlsx", "qti"])
def test_levels_survive_export(kind):
    names = ["A2+", "Pre-A1", "3"]
    file = export_bank(read_bank(labelled_csv(names, 1).encode(), "b.csv").items, {}, kind)
    assert [each.level for each in read_bank(file.data, f"b.{file.extension}").items] == names


def test_labels_alone_publish_an_exam_and_one_step_refines_it(hall, db):
    exam = place(hall, labelled_csv(each=4) + "\nQ4-9,What is new?,this,x,y,z,A,yes,")
    assert (exam.levels, exam.placement, bool(exam.provisional)) == (CEFR, True, True)
    assert any("Q4-9" in warning for warning in exam.warnings)
    views = [hall.sit(hall.start(exam, f"p{k}"), knows_up_to(k)) for k in range(5)]

    def levels():
        attempts = [hall.attempt(view) for view in views]
        return tuple(
            db.read(lambda c, a=a: judged(c, a, marked_now(c, a))).outcome.level for a in attempts
        )

    assert levels() == CEFR
    grown = labelled_csv(each=5).replace("yes,A1", "yes,A2", 1)
    upload = hall.run().hand_over(grown.encode(), "bank.csv").upload_id
    import_bank(hall.run(), ImportBank(upload_id=upload, bank_id=exam.bank_id))
    refined = hall.do(RefinePlacement(exam_id=exam.id))
    before, after = (
        db.read(calibrations.load, e.calibration_id).calibration for e in (exam, refined)
    )
    items = {item.item: item for item in after.items}
    assert (refined.version, refined.levels, after.nodes) == (2, CEFR, before.nodes)
    assert (items["Q0-0"].level, items["Q3-4"].level, "Q4-9" in items) == ("A2", "B2", False)
    assert any(item.answers for item in after.items) and refined.provisional
    assert levels() == CEFR


def test_a_refusal_leaves_no_calibration(hall, db):
    bank = hall.bank(labelled_csv(("red", "green")))
    with refusing("level_order_unknown"):
        hall.do(PublishPlacement(bank_id=bank.id, title="Colours"))
    tiny = hall.bank("question,answer,level\nA?,true,A1\nB?,false,A2")
    with refusing("guessable_design"):
        hall.do(PublishPlacement(bank_id=tiny.id, title="Tiny"))
    assert not db.read(calibrations.of_bank, tiny.id).rows


def test_only_a_placement_exam_is_refined(hall):
    with refusing("not_placement"):
        hall.do(RefinePlacement(exam_id=hall.fixed().id))
