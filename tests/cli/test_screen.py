import json

import numpy as np
import pytest
from typer.testing import CliRunner

from cutline.cli.main import app
from cutline.errors import InvalidInput
from cutline.formats.responses.read import read_responses
from cutline.formats.responses.seconds import read_seconds
from tests.support.cohorts import cohort


def screened(*arguments):
    arguments = ["screen", *map(str, arguments), "--json"]
    return json.loads(CliRunner().invoke(app, arguments, catch_exceptions=False).stdout)


def test_the_credential_exam_flags_many_of_the_suspected_and_few_others(shared):
    files = {n: shared / "data" / f"credential_{n}.csv" for n in ("raw", "items", "seconds")}
    found = screened(
        files["raw"], "--items", files["items"], "--by-position", "--seconds", files["seconds"]
    )
    suspected = set(np.loadtxt(shared / "data" / "credential_flagged.csv", int, skiprows=1))
    rows = {flag["row"] for flag in found["flags"]}
    assert found["examinees"] == 1636
    assert len(rows & suspected) >= 20
    assert len(rows - suspected) <= 8


def test_a_scanners_code_for_no_answer_makes_nobody_alike(shared):
    data = shared / "data"
    found = screened(data / "sat12_raw.csv", "--items", data / "sat12_key.csv")
    many_blanks = (np.loadtxt(data / "sat12_raw.csv", delimiter=",", skiprows=1) == 8).sum(1) > 3
    assert many_blanks.sum() > 1
    assert not any(many_blanks[flag["row"] - 1] for flag in found["flags"])


@pytest.fixture
def with_times(tmp_path):
    """Screen twenty named people, of whom p3 races, with these rows as the file of seconds."""
    sat = cohort(1, 20, 12)
    sat.seconds[3] /= 10
    header = ["examinee", *(f"Q{n}" for n in range(12))]

    def table(cells):
        return [header, *([f"p{n}", *row] for n, row in enumerate(cells.astype(int).tolist()))]

    def saved(name, rows):
        (tmp_path / name).write_text("\n".join(",".join(map(str, row)) for row in rows))
        return tmp_path / name

    def run(change, *options):
        times = saved("times.csv", change(table(np.ceil(sat.seconds))))
        return screened(saved("marks.csv", table(sat.choices == 0)), "--seconds", times, *options)

    return run


def each_cell(change):
    return lambda rows: [rows[0], *([row[0], *map(change, row[1:])] for row in rows[1:])]


def headed(pattern):
    return lambda rows: [["examinee", *map(pattern.format, range(12))], *rows[1:]]


SAME_TIMES = {
    "rows reversed": lambda rows: [rows[0], *rows[:0:-1]],
    "columns reversed": lambda rows: [row[::-1] for row in rows],
    "no ids": lambda rows: [row[1:] for row in rows],
    "clock": each_cell(lambda seconds: f"0:{seconds // 60:02}:{seconds % 60:02}"),
    "unit": each_cell("{} s".format),
    "headings with a word": headed("q{}_time"),
    "long": lambda rows: [
        ["examinee", "item", "score", "seconds"],
        *([row[0], f"Q{n}", 1, cell] for row in rows[1:] for n, cell in enumerate(row[1:])),
    ],
}


@pytest.mark.parametrize("layout", SAME_TIMES)
def test_times_are_matched_however_they_are_saved(with_times, layout):
    found = with_times(SAME_TIMES[layout])
    assert found == with_times(list)
    assert [(f["row"], f["examinee"], f["kind"]) for f in found["flags"]] == [(4, "p3", "fast")]


@pytest.mark.parametrize("missing", [0, "", "NA", -99])
def test_a_missing_time_is_not_a_quick_one(with_times, missing):
    found = with_times(lambda rows: [*rows[:-1], [*rows[-1][:7], *[missing] * 6]])
    assert [flag["row"] for flag in found["flags"]] == [4]


def test_other_headings_are_matched_by_position_only_when_asked(with_times):
    assert with_times(headed("T{}"), "--by-position") == with_times(list)
    with pytest.raises(InvalidInput, match="--by-position"):
        with_times(headed("T{}"))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda rows: [row[1:] for row in rows[:-1]], "19 rows of times for 20 examinees"),
        (lambda rows: [*rows[:-1], [*rows[-1][:-1], "soon"]], "row 21: under Q11, “soon”"),
    ],
)
def test_times_that_cannot_be_matched_or_read_are_refused(with_times, change, cause):
    with pytest.raises(InvalidInput, match=cause):
        with_times(change)


def test_a_file_that_is_too_small_says_how_much_is_needed(tmp_path):
    with pytest.raises(InvalidInput, match=r"at least 10 people .* this sitting has 6"):
        screened(*cohort(1, 6, 20).write(tmp_path))


def test_times_with_no_ids_go_by_position_even_where_the_answers_ids_are_numbers():
    answers = read_responses(b"id,Q1\n2,1\n3,0\n1,1", "answers.csv").responses
    for times in (b"Q1\n20\n30\n10", b"id,Q1\n1,10\n2,20\n3,30"):
        assert read_seconds(times, "times.csv", answers, False, [])[:, 0].tolist() == [20, 30, 10]
