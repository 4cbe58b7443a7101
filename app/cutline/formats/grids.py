"""The cells of a delimited text file or a workbook, as text."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, time, timedelta
from io import BytesIO, StringIO
from itertools import islice

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetVisibleEnum

from cutline.errors import InvalidInput
from cutline.formats import limits
from cutline.formats.archives import Archive, is_zip
from cutline.formats.text import decode

Row = tuple[int, list[str]]  # the row's number as a spreadsheet shows it, and its cells

_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_DELIMITERS = ",;\t|"
# The apostrophe that `sheets` puts before text that a spreadsheet would run.
_GUARDED = re.compile(r"'+\s*[=+\-@]")

csv.field_size_limit(limits.MAX_UPLOAD_BYTES)


@dataclass(frozen=True)
class Grid:
    sheet: str | None
    rows: list[Row]  # without blank rows or empty cells at the end
    decimal_comma: bool = False  # whether the file's dialect shows that 1,234 is not a thousand


def is_workbook(data: bytes) -> bool:
    if is_zip(data):
        # A zip that holds a workbook has its names too, but not in its own directory.
        end = data.rfind(b"PK\5\6")
        directory = end - int.from_bytes(data[end + 12 : end + 16], "little")
        return data.find(b"xl/workbook.", directory) >= 0 or b".spreadsheet" in data[:100]
    return data.startswith(_OLD_EXCEL)


def read_grids(data: bytes, filename: str, warnings: list[str]) -> list[Grid]:
    if is_workbook(data):
        return list(_sheets(data, filename, warnings))
    if is_zip(data):
        raise InvalidInput(f"{filename} is not a table. Send a CSV or xlsx file.")
    return [text_grid(decode(data, filename, warnings), filename)]


def text_grid(text: str, filename: str) -> Grid:
    limits.refuse_over(limits.MAX_ROWS, text.count("\n") - 1, filename, "lines")
    if declared := re.match(r'"?sep=(.)"?[,;]*(?=\n)', text):
        delimiter, text = declared[1], text[declared.end() :]
    else:
        delimiter = max(_DELIMITERS, key=lambda candidate: _regularity(text, candidate))
    limits.refuse_over(limits.MAX_CELLS, text.count(delimiter), filename, "cells")
    try:
        rows = _filled(
            csv.reader(StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
        )
    except csv.Error:
        rows = _filled(_typed_records(text, delimiter, filename))
    return Grid(None, _unguarded(rows) if "'" in text else rows, decimal_comma=delimiter == ";")


def _regularity(text: str, delimiter: str) -> tuple[float, int]:
    """What share of the first rows a delimiter splits alike, and into how many cells."""
    records = csv.reader(StringIO(text[:2_000_000]), delimiter=delimiter, skipinitialspace=True)
    widths = [len(record) for record in islice(filter(None, records), 50)]
    split = Counter(width for width in widths if width > 1)
    # Decimal commas split every row alike, but not the header.
    shares = (((split.total() + count) / len(widths), width) for width, count in split.items())
    return max(shares, default=(0, 0))


def _typed_records(text: str, delimiter: str, filename: str) -> Iterator[list[str]]:
    """Read a file typed by hand, with spaces after a quoted cell or a cell that opens a quote."""
    stop = re.escape(delimiter) + r"\n"
    cell = re.compile(rf' *+"((?:[^"]|"")*+)" *+([{stop}]|\Z)|([^{stop}]*+)([{stop}]|\Z)')
    record: list[str] = []
    for found in cell.finditer(text):
        quoted, bare = found.group(1, 3)
        if bare and bare.lstrip().startswith('"') and bare.count('"') % 2:
            line = text.count("\n", 0, found.start()) + 1
            raise InvalidInput(
                f"{filename}, line {line}: the quotation mark at {bare.strip()[:40]} is not closed "
                "at the end of its cell. Close it, and double each one inside the cell."
            )
        record.append(bare if quoted is None else quoted.replace('""', '"'))
        if (found[2] or found[4]) != delimiter:
            yield record
            record = []


def _filled(records: Iterator[list[str]]) -> list[Row]:
    rows = []
    for number, record in enumerate(records, 1):
        cells = list(map(str.strip, record))
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            rows.append((number, cells))
    return rows


def _unguarded(rows: list[Row]) -> list[Row]:
    for _, cells in rows:
        cells[:] = [
            cell[1:] if cell[:1] == "'" and _GUARDED.match(cell) else cell for cell in cells
        ]
    return rows


def _sheets(data: bytes, filename: str, warnings: list[str]) -> Iterator[Grid]:
    limits.refuse_large_upload(data, filename)
    if is_zip(data):
        _refuse_vast_sheets(Archive(data, filename))
    try:
        workbook = CalamineWorkbook.from_filelike(BytesIO(data))
        for sheet in workbook.sheets_metadata:
            if sheet.visible != SheetVisibleEnum.Visible:
                warnings.append(f"The hidden sheet “{sheet.name}” was not read.")
                continue
            cells = workbook.get_sheet_by_name(sheet.name, load_merged_cells=False)
            values = cells.to_python(skip_empty_area=False, preserve_errors=True)
            rows = _filled([_cell_text(value) for value in row] for row in values)
            yield Grid(sheet.name, _unguarded(rows))
    except CalamineError as error:
        raise InvalidInput(
            f"{filename} cannot be opened as a workbook ({error}). Save it again as xlsx, "
            "with no password."
        ) from None


def _refuse_vast_sheets(workbook: Archive) -> None:
    """A sheet is held as a rectangle, so one stray cell far out would take all the memory."""
    cells = 0
    for path in workbook.paths:
        xml = workbook.read(path)
        if b"sheetData" in xml:
            filled = re.findall(rb"""[<:]c [^>]*?\br=["']([A-Z]+)(\d{1,9})[^>]*(?<!/)>""", xml)
            letters = {column for column, _ in filled}
            last = max(letters, key=lambda column: (len(column), column), default=b"")[:9]
            width = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(last)))
            cells += width * max((int(row) for _, row in filled), default=0)
    what = "cells, counting the empty ones between"
    limits.refuse_over(limits.MAX_CELLS, cells, workbook.filename, what)


def _cell_text(value: str | float | date | time | timedelta | CellError) -> str:
    if isinstance(value, str):
        return value.replace("\r\n", "\n")
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    if isinstance(value, float):
        return f"{value:.16g}" if float(f"{value:.15g}") != value else f"{value:.15g}"
    return value.value if isinstance(value, CellError) else str(value)
