"""A file of the seconds that each person spent on each item, laid out as their answers are."""

import re
from collections.abc import Sequence

import numpy as np

from cutline.engine.arrays import Floats
from cutline.engine.responses import Responses
from cutline.errors import InvalidInput
from cutline.formats.io.read_table import heading_key
from cutline.formats.responses.layouts import Sheet, is_answer, read_sheet
from cutline.formats.responses.people import columns_about_people
from cutline.items.numbers import readings
from cutline.wording import counted, listed

_CLOCK = re.compile(r"(?:(\d{1,3}):)?(\d{1,4}):(\d\d(?:[.,]\d+)?)")
_UNIT = re.compile(r"(?i)\s*(?:s|secs?|seconds?)$")
_TIME_WORDS = r"(?:responsetimes?|times?|seconds|secs?|duration|latency|rt)"
_ABOUT_TIME = re.compile(rf"^{_TIME_WORDS}|{_TIME_WORDS}$")
LONG_HEADINGS = ("seconds", "secs", "responsetime", "timespent", "duration", "rt", "time")


def read_seconds(
    data: bytes, filename: str, responses: Responses, by_position: bool, warnings: list[str]
) -> Floats:
    """Examinees × items, in the order of `responses`, with 0 where no time is known."""
    sheet = read_sheet(data, filename, set(responses.items), warnings, LONG_HEADINGS)
    rows = _rows(sheet, responses, warnings)
    seconds = np.zeros((len(sheet.people) + 1, len(responses.items)), np.float32)
    read: dict[str, float] = {}
    for place, column in _columns(sheet, responses.items, by_position, warnings).items():
        cells = sheet.columns[column]
        for cell in dict.fromkeys(cells):
            if cell not in read:
                read[cell] = _seconds_in(sheet, column, cell)
        seconds[:-1, place] = list(map(read.__getitem__, cells))
    return seconds[rows]


def _seconds_in(sheet: Sheet, column: str, cell: str) -> float:
    if not is_answer(cell):
        return 0.0
    if clock := _CLOCK.fullmatch(cell):
        return 3600 * int(clock[1] or 0) + 60 * int(clock[2]) + float(clock[3].replace(",", "."))
    values = readings(_UNIT.sub("", cell))
    if not values or values[0] >= 10**9:
        raise sheet.error(column, cell, f"“{cell[:40]}” is not a time such as 42, 42.5 or 0:42")
    # Statistics packages write a missing value as a negative code, such as -99.
    return max(float(values[0]), 0.0)


def _rows(sheet: Sheet, responses: Responses, warnings: list[str]) -> list[int]:
    """Each examinee's row, or -1. They go by position unless both files say who is who."""
    filename, wanted = sheet.table.filename, responses.examinees
    own = [person.examinee for person in sheet.people]
    has_ids = columns_about_people(sheet.table, sheet.columns.__contains__).identifying
    # Answers with no ids have their rows' numbers, which the times' ids may or may not be.
    if not has_ids or ((_are_positions(own) or _are_positions(wanted)) and set(own) - set(wanted)):
        if len(own) != len(wanted):
            raise InvalidInput(
                f"{filename} has {counted(len(own), 'row')} of times for {len(wanted):,} "
                "examinees. Give it a row for each, in the same order, or give both files ids."
            )
        return list(range(len(own)))
    places = {examinee: row for row, examinee in enumerate(own)}
    missing = [examinee for examinee in wanted if examinee not in places]
    if len(missing) == len(wanted):
        raise InvalidInput(
            f"{filename} names none of the examinees: it has “{own[0]}” where the answers have "
            f"“{wanted[0]}”. Use the same ids in both files."
        )
    if missing:
        warnings.append(f"{filename} has no times for {listed(missing)}.")
    return [places.get(examinee, -1) for examinee in wanted]


def _are_positions(examinees: Sequence[str]) -> bool:
    return all(examinee == str(row) for row, examinee in enumerate(examinees, 1))


def _columns(
    sheet: Sheet, items: tuple[str, ...], by_position: bool, warnings: list[str]
) -> dict[int, str]:
    """The column of each item that has one, by the item's place. Names count before order."""
    filename, columns = sheet.table.filename, list(sheet.columns)
    found: dict[int, str] = {}
    # As they are, as a spreadsheet respells them, and without a word such as the one in Q1_time.
    for key in (str, heading_key, lambda name: _ABOUT_TIME.sub("", heading_key(name))):
        keyed = {key(column): column for column in columns}
        matched = {i: keyed[key(item)] for i, item in enumerate(items) if key(item) in keyed}
        if len(set(matched.values())) == len(matched) > len(found):
            found = matched
    if len(found) < len(items) == len(columns) and by_position:
        return dict(enumerate(columns))
    untimed = [item for place, item in enumerate(items) if place not in found]
    strangers = [column for column in columns if column not in found.values()]
    if untimed and (strangers or not found):
        raise InvalidInput(
            f"{filename}: these columns match no item: {listed(strangers)}. These items have no "
            f"times: {listed(untimed)}. Head each column with its item's name or, if they are the "
            "items in the same order, ask for matching by position (--by-position).",
            code="unmatched_columns",
        )
    if untimed:
        warnings.append(f"{filename} has no times for these items: {listed(untimed)}.")
    if strangers:
        warnings.append(f"{filename}: these columns match no item: {listed(strangers)}.")
    return found
