"""Answer files whose cells are the marks earned."""

from fractions import Fraction

import pytest

from cutline.engine import Design
from cutline.engine.calibration.irt.logistic import fit_logistic
from cutline.engine.calibration.irt.rasch import fit_rasch
from cutline.engine.calibration.pilot import Pilot
from cutline.errors import InvalidInput
from cutline.formats.banks.read import read_bank
from cutline.formats.parameters import holds_parameters, read_calibration
from cutline.formats.people.rosters import read_roster
from cutline.items.types.textless import TextlessItem
from cutline.services.exams.pass_marks import with_pass_mark
from cutline.workflows.score import score_responses, score_rows
from tests.formats.test_response_layouts import MARKED, RAW, case
from tests.formats.test_responses import read
from tests.support.parts import chosen, gaps, match, order, typed

TOOLS = {"ms": "Microsoft Forms", "google": "Google Forms", "zipgrade": "ZipGrade"}
COLOURS = read_bank(b"item,question,A,B,C,answer\nQ1,Sky?,red,blue,grey,B\n", "b").items[0]


def worth(*worths):
    return [TextlessItem(name=f"Q{n}", marks=each) for n, each in enumerate(worths, 1)]


def marks(text, **options):
    found = read(text, **options).responses
    return [
        [own[score] if score >= 0 else None for own, score in zip(found.outcomes, row, strict=True)]
        for row in found.scores
    ]


@pytest.mark.parametrize("name", MARKED + RAW)
def test_a_report_is_named_with_what_it_holds(shared, name):
    bank = read_bank((shared / "cases" / "bank.csv").read_bytes(), "bank.csv")
    found, tool = case(shared, name, items=bank.items if name in RAW else None), name.split("-")[0]
    tool = tool.removesuffix(".csv")
    out_of = ", worth 6 marks" if tool == "canvas" else ""
    assert found.warnings[0] == (
        f"{name} was read as a report from {TOOLS.get(tool, tool.title())}: "
        f"12 people and 5 items{out_of}."
    )


def test_canvas_keeps_its_worth_unless_the_bank_has_its_own(shared):
    bank = read_bank((shared / "cases" / "bank.csv").read_bytes(), "bank.csv").items
    for items in (None, bank):
        totals = case(shared, "canvas.csv", items=items).responses.earned().sum(axis=1)
        assert totals.tolist() == [6, 5, 5, 4, 5, 4, 2, 3, 2, 1, 1, 0]
    found = case(shared, "canvas.csv", items=bank, as_in_bank=True)
    assert found.responses.marks is None and "Q3 from 2 to 1" in found.warnings[-1]


def test_the_fits_of_matura_are_those_of_rs_mirt(shared):
    data = shared / "data"
    items = read_bank((data / "matura_items.csv").read_bytes(), "items.csv").items
    pilot = Pilot.of(read((data / "matura.csv").read_text(), items=items).responses)
    assert sum(own == (0, 2) for own in pilot.marks) == 8
    rasch, two = fit_rasch(pilot, priors=False), fit_logistic(pilot, "2pl", priors=False)
    assert (rasch.log_likelihood, two.log_likelihood) == pytest.approx(
        (-57036.283, -55567.488), abs=0.01
    )
    first = two.calibration.items[0]
    assert (rasch.calibration.items[0].b, first.a, first.b) == pytest.approx(
        (-0.5665, 1.5262, -0.4261), abs=0.002
    )


def test_a_cell_is_the_marks_earned_and_above_one_needs_the_worth():
    text = "Q1;Q2;Q3\n0,5;3;1\nright;2;NA\n0;4;0\n"
    assert marks(text, items=worth(1, 4, 2)) == [[0.5, 3, 1], [1, 2, None], [0, 4, 0]]
    with pytest.raises(InvalidInput, match=r"under Q2, “3”.*need each item's worth"):
        read(text)
    with pytest.raises(InvalidInput, match=r"“4” is not a score: the item is worth 3"):
        read(text, items=worth(1, 3, 2))


def test_a_column_of_fractions_that_is_not_named_as_the_items_are_is_none():
    assert marks("Q1,Q2,Q3,ability\n0.5,1,0,0.31\n0.5,0,1,0.87\n") == [[0.5, 1, 0], [0.5, 0, 1]]
    assert not holds_parameters(b"b1,b2,b3\n0.5,1,0\n1,0.5,1\n", "answers.csv")


def test_ones_are_marks_on_a_weak_sheet_and_right_answers_in_a_file_of_them():
    assert marks("Q1,Q2\n1,1\n", items=worth(1, 4)) == [[1, 1]]
    assert marks("Q1,Q2\n" + "1,1\n" * 20, items=worth(1, 4))[0] == [1, 4]
    assert marks("Q1\n1\n0\n", items=[COLOURS.model_copy(update={"marks": Fraction(2)})]) == [
        [2],
        [0],
    ]


def test_raw_answers_earn_part_marks_and_option_numbers_are_not_taken_for_marks():
    item = COLOURS.model_copy(update={"marks": Fraction(3)})
    assert marks("Q1\n1\n2\n3\n", items=[item]) == [[0], [3], [0]]
    item = item.with_shares({"C": Fraction(1, 3)})
    assert marks("Q1\nred\nblue\ngrey\n", items=[item]) == [[0], [3], [1]]


@pytest.mark.parametrize(
    ("text", "total"),
    [
        ("Q1,Q2,Q3\n0.33,0.33,0.33\n", 1),
        ("Q1,Q2,Q3\n0.67,0.66,0.6666666666666666\n", 2),
        ("Q1,Q2,Q3\n0.17,0.833,0.45\n", Fraction(29, 20)),
        ("Name,Grade/10.00,Q. 1 /3.33,Q. 2 /3.33,Q. 3 /3.33\nA,5.00,3.33,1.67,0\n", 5),
        ("Name,Grade/10.00,Q. 1 /0.48,Q. 2 /4.76,Q. 3 /4.76\nA,5.00,0.24,4.76,0\n", 5),
        ("Name,1: One (10.0 pts),2: Two (10.0 pts)\nA,3.33,6.67\n", 10),
    ],
)
def test_rounded_marks_add_up_to_what_was_earned(text, total):
    assert sum(marks(text)[0]) == total


def test_what_a_report_leaves_out_or_changes_is_said():
    found = read("name,id,1: Read this,0.0,2: One,2.0,3: Two,1.0\nAnn,5,,0,a,2.5,b,-0.25\n")
    assert found.responses.earned().tolist() == [[2, 0]]
    assert found.warnings == [
        "pilot.csv was read as a report from Canvas: 1 person and 2 items, worth 3 marks.",
        "These carry no marks, and were left out: “Read this”.",
        "Marks above a question's worth count as full marks (Q1).",
        "Marks below zero count as zero (Q2).",
    ]


def test_a_report_without_worths_takes_the_banks_or_else_the_best_marks():
    text = "Email,Why?,Points - Why?\na@example.org,x,3\nb@example.org,y,1\n"
    assert read(text).responses.marks == ((0, 1, 3),)
    assert read(text, items=worth(4)).responses.marks == ((0, 1, 3, 4),)


@pytest.mark.parametrize(
    "text",
    [
        "Username,A?,A? [Score],B? [Score]\na@example.org,x,1.00 / 1,0.50 / 2\n",
        "Email,A?,Points - A?,Points - B?\na@example.org,x,1,0.5\n",
        "Email,A?,Punkte - A?,B - C?,Punkte - B - C?\na@example.org,x,1,y,0.5\n",
        "StudentID,Points1,Points2,PriKey1\n7,1,0.5,A\n",
        "NAME,1: A (1.0 PTS),2: B (2.0 PTS)\nAnn,1,0.5\n",
    ],
)
def test_a_question_counts_whatever_became_of_the_columns_beside_it(text):
    assert marks(text) == [[1, 0.5]]


def test_moodles_summaries_of_answers_in_parts_earn_part_marks():
    items = [
        match({"triangle": "3", "square": "4"}, name="Q1"),
        gaps("The {} sat on the {}.", typed("cat"), chosen("B", "hat", "mat"), name="Q2"),
        order("Monday", "Wednesday", "Friday", name="Q3"),
    ]
    head = "Name,Grade/3.00,Response 1,Response 2,Response 3\n"
    text = (
        "Ann,3,square -> 4; triangle -> 3,part 1: cat; part 2: mat,Monday; Wednesd...; Friday\n"
        "Bo,1,square -> 4,{} {mat},Friday; Monday; Wednesday\n"
    )
    assert marks(head + text, items=items) == [[1, 1, 1], [0.5, 0.5, 0]]
    with pytest.raises(InvalidInput, match="under Q1, “circle -> 4” cannot be split"):
        read(head + text.replace("Bo,1,square", "Bo,1,circle"), items=items)


def test_gradescopes_columns_are_matched_by_their_titles():
    items = read_bank(b"item,question,answer\nQ1,Two?,2\nQ2,One?,1\n", "b").items
    found = read("Name,1: One? (1.0 pts),2: Two? (1.0 pts)\nA,1,0\n", items=items).responses
    assert found.items == ("Q2", "Q1")


def test_a_mark_that_the_calibration_never_saw_counts_in_full():
    table = b"item,marks,b\nQ1,4,0\nQ2,4,0\nQ3,1,0\n"
    calibration = with_pass_mark(read_calibration(table, "c.csv"), ["50%"], None)
    sheets = read("Q1,Q2,Q3\n3,1.5,0\n3,1.25,0\n", calibration=calibration).responses
    header, *rows = score_rows(score_responses(calibration, Design(), sheets))
    columns = [header.index(name) for name in ("level", "total", "out_of")]
    assert [[row[i] for i in columns] for row in rows] == [["pass", 4.5, 9], ["fail", 4.25, 9]]


@pytest.mark.parametrize("units", ["pts,pts", "(1.0 pts),(2.0 pts)", "Points,"])
def test_a_row_of_units_under_the_header_is_nobody(units):
    text = f"Name,SID,1: One? (1.0 pts),2: Two? (2.0 pts)\n,,{units}\nA,1,1,0\nB,2,0,2\n"
    assert read(text).responses.examinees == ("1", "2")


def test_an_id_that_was_saved_as_a_decimal_is_the_whole_number():
    found = read('id,Q1,Q2\n101.0,1,0\n1.10,0,1\n"=""7.0""",1,1\n').responses
    assert found.examinees == ("101", "1.10", "7.0")
    (pupil,) = read_roster(b"Adno,Forename,Surname\n101.0,Ada,King\n", "r.csv").people
    assert pupil.examinee == "101"
