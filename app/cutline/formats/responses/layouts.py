"""The layouts of a response file (wide, long, another tool's report), brought to one."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cache

from cutline.errors import InvalidInput
from cutline.formats.io import limits
from cutline.formats.io.cells import Row
from cutline.formats.io.read_table import (
    NOT_AVAILABLE,
    Spellings,
    Table,
    heading_key,
    name_of,
    read_table,
    truth,
)
from cutline.formats.people.columns import PersonColumns, is_person_heading
from cutline.formats.responses import tool_reports
from cutline.formats.responses.people import (
    Person,
    columns_about_people,
    first_finished_attempts,
    one_row_each,
    people_in,
    without_summaries,
)
from cutline.formats.responses.rounding import number_in
from cutline.formats.responses.tool_reports import NOT_SHOWN, Marks, MarksColumn, Tool
from cutline.items.content.markup import tidy
from cutline.items.numbers import readings
from cutline.wording import listed

IsItem = Callable[[str], bool]  # whether a heading is known to name an item

# What a file says about a whole sheet, beside who filled it in.
_ABOUT_SHEETS = re.compile(
    r"(?:total|final|raw|overall)?(?:score|marks?|points?|grade|result)|total|sum|level|passed"
    r"|percent(?:age|correct)?|n(?:in)?correct|attempts?(?:number)?|(?:view|submission)count"
    r"|date|timestamp|status|state|submitted|late|absent|comments?|notes?"
)
_LONG_ITEM = ("item", "itemid", "itemname", "question", "questionid")
_LONG_MARKS = ("autoscore", "score", "correct", "iscorrect", "points", "pointsearned", "marks")
_LONG_ANSWER = ("response", "resp", "answer", "choice", "value")
_LONG_WORTH = ("possiblepoints", "pointspossible", "maxpoints", "maxscore", "maxmarks", "outof")
_MOODLE_ANSWER = ("response", "reponse", "respuesta", "antwort", "resposta", "risposta", "antwoord")
_MOODLE_GRADE = re.compile(r"\D+/ ?\d+(?:[.,]\d+)?")
_WORDS = {"correct": True, "right": True, "incorrect": False, "wrong": False}
_PADDING = re.compile(r" {3}|\w{25}")


@dataclass(frozen=True)
class Sheet:
    """One row for each examinee and one column for each item, still as text."""

    table: Table  # with one row for each examinee
    people: list[Person]
    columns: dict[str, tuple[str, ...]]
    questions: dict[str, str] = field(default_factory=dict)  # the columns' wording, where known
    cell_rows: dict[tuple[str, int], int] | None = None  # in a long file
    holds_answers: bool = False  # so that “True” is what someone answered, and not a mark
    tool: str | None = None  # whose report it is
    numbered: bool = False  # by the tool, so that the columns' names are not made up
    worths: dict[str, Fraction | None] | None = None  # where the headings say that cells are marks

    def error(self, item: str, cell: str, cause: str) -> InvalidInput:
        """A refusal that points at the first such cell."""
        examinee = self.columns[item].index(cell)
        row = self.cell_rows[item, examinee] if self.cell_rows else self.table.rows[examinee][0]
        return self.table.error(row, f"under {item}, {cause}")

    def labels(self, heading: str) -> tuple[str | None, ...] | None:
        """Each examinee's level or group."""
        index = self.table.column([heading])
        if index is None:
            return None
        spellings = Spellings(dict.fromkeys(NOT_AVAILABLE | {""}, ""))
        names = (name_of(tidy(cells[index])) for _, cells in self.table.rows)
        labels = tuple(spellings.of(name) or None for name in names)
        return labels if any(labels) else None


def is_answer(cell: str) -> bool:
    return cell not in ("", "-", NOT_SHOWN) and cell.casefold() not in NOT_AVAILABLE


def score_in(cell: str) -> bool | None:
    """Whether the cell says right or wrong, if it says either."""
    if (values := readings(cell)) and values[0] in (0, 1):
        return values[0] == 1
    # A lone T or F may be an option's letter.
    return _WORDS.get(cell.casefold(), truth(cell) if len(cell) > 1 else None)


def read_sheet(
    data: bytes,
    filename: str,
    item_names: set[str],
    warnings: list[str],
    long_values: tuple[str, ...] = (*_LONG_MARKS, *_LONG_ANSWER),
) -> Sheet:
    """`long_values` are the headings under which a long file may have what is wanted."""
    known = {"level", "item", *map(heading_key, item_names)} - {""}

    @cache  # the first rows are all tried as the header, and repeat a few answers
    def is_known(cell: str) -> bool:
        return len(cell) > 1 and (heading_key(cell) in known or is_person_heading(cell))

    table = read_table(data, filename, is_known, warnings)
    _refuse_fixed_width(table)
    is_item = item_names.__contains__
    about = sorted(columns_about_people(table, is_item).recognised)
    table = tool_reports.with_a_row_for_each_answer(table, about)
    who = columns_about_people(table, is_item)
    if report := tool_reports.marks_columns(table, warnings):
        return _report(table, who, *report, warnings)
    if answers := _moodle_answers(table):
        table, people = _attempts(table, who, min(answers.values()), warnings)
        columns = {name: tuple(c[i] for _, c in table.rows) for name, i in answers.items()}
        return Sheet(table, people, columns, holds_answers=True, tool=tool_reports.MOODLE.name)
    item, value = table.column(_LONG_ITEM), table.column(long_values)
    if who.identifying and item is not None and value is not None:
        return _long(table, who, item, value, warnings)
    return _wide(without_summaries(table, who, warnings), who, is_item, warnings)


def _refuse_fixed_width(table: Table) -> None:
    # A comma in a name may split a record in two.
    rows = [cells for _, cells in table.rows[:50]]
    if len(table.header) <= 2 and all(_PADDING.search("".join(cells)) for cells in rows):
        raise InvalidInput(
            f"{table.filename} has no columns: each line is one record, as a scanner writes them, "
            "and what stands at each position differs from site to site. Export CSV from the "
            "scanner's program, or split the lines in a spreadsheet (Text to Columns, fixed width) "
            "into one column for the examinee and one for each item, under a row of headings."
        )


def _wide(table: Table, who: PersonColumns, is_item: IsItem, warnings: list[str]) -> Sheet:
    header = table.header
    if sum(heading in ("0", "1") for heading in header) > 2:
        raise InvalidInput(f"{table.filename} needs a first row that names the items.")
    used = {*who.identifying, table.column(["level"]), table.column(["group"])}
    columns: dict[str, tuple[str, ...]] = {}
    unused = []
    for index, cells in enumerate(zip(*(cells for _, cells in table.rows), strict=True)):
        heading = tidy(header[index])
        if index in used:
            continue
        about_sheets = _ABOUT_SHEETS.fullmatch(heading_key(heading)) and not is_item(heading)
        if not heading or about_sheets or index in who.recognised:
            unused += [heading or f"column {index + 1}, which has no heading"] if any(cells) else []
        elif columns.setdefault(heading, cells) is not cells:
            raise InvalidInput(f"{table.filename} has two columns named “{heading}”. Rename one.")
    if unused:
        warnings.append(f"These columns are not items, and were left out: {listed(unused)}.")
    # A form's own spreadsheet has its questions as headings.
    sentences = sum(heading.endswith((".", "?", "؟")) and " " in heading for heading in columns)
    from_form = table.column(["timestamp"]) == 0 or sentences > len(columns) / 2
    # Google's has the total as “4 / 5”.
    is_google = table.column(["timestamp"]) == 0 and any(
        " / " in cell for _, cells in table.rows[:1] for cell in cells[:4]
    )
    tool = "Google Forms" if is_google else None
    return Sheet(table, one_row_each(table, who), columns, holds_answers=from_form, tool=tool)


def _long(table: Table, who: PersonColumns, item: int, value: int, warnings: list[str]) -> Sheet:
    about = [i for i in (table.column(["level"]), table.column(["group"])) if i is not None]
    # Blackboard's “Question ID 3” is the third question that this person met, whichever it was.
    from_blackboard = heading_key(table.header[value]) == "autoscore"
    turn = table.column(["questionid"]) if from_blackboard else None
    override, worth = table.column(["manualscore"]), table.column(_LONG_WORTH)
    people: dict[Person, int] = {}
    firsts: list[Row] = []
    turns: dict[tuple[str, int], int] = {}
    numbers: dict[tuple[str, int], str] = {}  # by a question's text, and which of that text it is
    met = Counter[tuple[str, int]]()
    given: dict[str, dict[int, Marks]] = {}
    cell_rows: dict[tuple[str, int], int] = {}
    for (number, cells), person in zip(table.rows, people_in(table, who), strict=True):
        name = name_of(tidy(cells[item]))
        asked = name if turn is None else cells[turn]
        if not asked or not any(cells[index] for index in who.identifying):
            raise table.error(number, "it needs both an examinee and an item")
        examinee = people.setdefault(person, len(people))
        if examinee == len(firsts):
            firsts.append((number, cells))
        if (earlier := turns.setdefault((asked, examinee), number)) != number:
            cause = f"“{person.examinee}” already answered “{asked}” in row {earlier}"
            raise table.error(number, cause)
        if turn is not None:
            met[name, examinee] += 1
            name = numbers.setdefault((name, met[name, examinee]), f"Q{len(numbers) + 1}")
        earned = (override is not None and cells[override]) or cells[value]
        given.setdefault(name, {})[examinee] = earned, "" if worth is None else cells[worth]
        cell_rows[name, examinee] = number
        _carry_over(table, (number, cells), firsts[examinee][1], about, person)
    for names in ([person.examinee for person in people], given):
        spellings = Spellings()
        if alike := [f"{spellings.of(n)} / {n}" for n in names if spellings.of(n) != n]:
            warnings.append(f"These names are spelt almost alike, but kept apart: {listed(alike)}.")
    limits.refuse_over(limits.MAX_CELLS, len(people) * len(given), table.filename, "cells")
    absent = NOT_SHOWN, ""
    marks = {n: [each.get(i, absent) for i in range(len(people))] for n, each in given.items()}
    heading = heading_key(table.header[value])
    columns, worths = {name: tuple(c for c, _ in cells) for name, cells in marks.items()}, None
    if worth is not None and heading in _LONG_MARKS:
        columns, worths = tool_reports.as_marks(table, marks, warnings)
    return Sheet(
        replace(table, rows=firsts),
        list(people),
        columns,
        {name: text for (text, _), name in numbers.items()},
        cell_rows,
        holds_answers=heading in ("answer", "choice"),
        tool="Blackboard" if from_blackboard else None,
        worths=worths,
    )


def _carry_over(table: Table, row: Row, first: list[str], about: list[int], person: Person) -> None:
    """A person's level and group may stand in any of their rows, and are kept in the first."""
    number, cells = row
    for index in about:
        first[index] = first[index] or cells[index]
        if cells[index] and cells[index].casefold() != first[index].casefold():
            cause = f"“{person.examinee}” has another {table.header[index]} above"
            raise table.error(number, cause)


def _report(
    table: Table, who: PersonColumns, tool: Tool, columns: list[MarksColumn], warnings: list[str]
) -> Sheet:
    table, people = _attempts(table, who, columns[0].index, warnings)
    named = {f"Q{column.number or place}": column for place, column in enumerate(columns, 1)}
    if len(named) < len(columns):
        raise InvalidInput(f"{table.filename} has two columns of marks for one question.")
    marks = {
        name: [(cells[column.index], column.worth) for _, cells in table.rows]
        for name, column in named.items()
    }
    grade = _moodle_grade(table, columns[0].index)
    total = None if grade is None else number_in(table.header[grade].rpartition("/")[2].strip())
    cells, worths = tool_reports.as_marks(table, marks, warnings, total)
    questions = {name: column.question for name, column in named.items() if column.question}
    numbered = bool(columns[0].number)
    return Sheet(table, people, cells, questions, tool=tool.name, numbered=numbered, worths=worths)


def _attempts(
    table: Table, who: PersonColumns, first_item: int, warnings: list[str]
) -> tuple[Table, list[Person]]:
    grade = _moodle_grade(table, first_item)
    if grade is not None and grade >= 2 and not who.name:
        who = replace(who, name=tuple(i for i in (1, 0) if i not in who.identifying))
    if grade is not None and grade >= 3:
        # In any language, an average has a label and then nothing until the grade.
        table = replace(table, rows=[row for row in table.rows if any(row[1][1:grade])])
    table = without_summaries(table, who, warnings)
    if (version := table.column(["keyversion"])) is None:
        return first_finished_attempts(table, who, warnings, grade)
    if len({cells[version] for _, cells in table.rows}) > 1:
        raise InvalidInput(
            f"{table.filename} mixes several key versions, whose questions come in different "
            "orders. Keep the rows of one version, and match its columns to the items."
        )
    # These are scanned papers, on which a repeated id is a slip of the pencil.
    return table, one_row_each(table, who)


def _moodle_grade(table: Table, before: int) -> int | None:
    """The column headed like `Grade/10.00`."""
    return next((i for i in range(before) if _MOODLE_GRADE.fullmatch(table.header[i])), None)


def _moodle_answers(table: Table) -> dict[str, int]:
    """The columns of a quiz's responses report, by item."""
    if _moodle_grade(table, len(table.header)) is None:
        return {}
    return {
        f"Q{number}": columns[word]
        for number, columns in tool_reports.numbered_columns(table).items()
        for word in _MOODLE_ANSWER
        if word in columns
    }
