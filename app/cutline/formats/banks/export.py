"""A bank as a file that Cutline, a spreadsheet or another testing system can read."""

import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from io import BytesIO
from itertools import chain
from string import digits
from typing import Literal

from cutline.engine.model.calibration import Calibration
from cutline.formats.banks.qti.exporting.files import media_path, qti_files
from cutline.formats.banks.review_fields import REVIEW_COLUMNS, ReviewFields
from cutline.formats.banks.table.item_fields import fields_of, item_from_fields
from cutline.formats.io.media import Media
from cutline.formats.io.write_table import CSV_TYPE, XLSX_TYPE, csv_chunks, xlsx_chunks
from cutline.formats.parameters import parameter_cells
from cutline.items.item import OPTION_IDS, Item

Kind = Literal["csv", "xlsx", "qti"]

_ORDER = (
    *("item", "type", "question", *OPTION_IDS, "answer", "answer_unit", "rejected", "format"),
    *("marks", "partial_credit", "answer_feedback"),
    *("shuffle", "case_sensitive", "exact", "wildcards"),
    *("topic", "difficulty", "level", "passage", "testlet", "dimension", "enemies", "feedback"),
    *REVIEW_COLUMNS,
)
_TEMPLATE = (
    {"item": "shapes-1", "question": "How many sides has a hexagon?", "A": "Five", "B": "Six",
     "C": "Seven", "D": "Eight", "answer": "B", "topic": "Shapes", "difficulty": "easy"},
    {"item": "shapes-2", "question": "Every square is a rectangle.", "answer": "true",
     "topic": "Shapes", "difficulty": "medium", "feedback": "It has four right angles."},
    {"item": "shapes-3", "question": "What is a polygon with four sides called?",
     "answer": "quadrilateral|quadrangle", "topic": "Shapes", "difficulty": "medium"},
    {"item": "numbers-1", "question": "Which of these numbers are prime?", "A": "11", "B": "15",
     "C": "17", "D": "21", "answer": "A,C", "topic": "Numbers", "difficulty": "medium"},
    {"item": "numbers-2", "question": r"Give \(\sqrt{2}\) to two decimal places.",
     "answer": "1.41 ± 0.005", "topic": "Numbers", "difficulty": "hard"},
    {"item": "shapes-4", "question": "Match each shape to its number of sides.", "type": "match",
     "answer": "Triangle -> 3\nSquare -> 4\n-> 5", "marks": "2", "topic": "Shapes"},
    {"item": "numbers-3", "question": "Put these in order, smallest first.", "type": "order",
     "A": "0.09", "B": "0.1", "C": "0.25", "topic": "Numbers"},
    {"item": "numbers-4", "question": "Half of 10 is {{5}}, which is {{*odd|even}}.",
     "marks": "2", "topic": "Numbers"},
)  # fmt: skip


@dataclass(frozen=True)
class Export:
    extension: str  # without the dot
    content_type: str
    data: bytes


def export_bank(
    items: Sequence[Item],
    media: Mapping[str, Media],
    kind: Kind,
    calibration: Calibration | None = None,
    reviews: Mapping[str, ReviewFields] | None = None,
) -> Export:
    """A table carries the calibration's parameters, if not pooled; with media it is zipped."""
    used = sorted({digest for item in items for digest in item.media} & media.keys())
    files = [(media_path(digest, media[digest]), media[digest].data) for digest in used]
    said = {name: review.cells() for name, review in (reviews or {}).items()}
    if kind == "qti":
        return _zipped(chain(qti_files(items, media, said), files))
    rows = _rows(items, calibration, said)
    if kind == "csv":
        table = Export(kind, CSV_TYPE, b"".join(csv_chunks(rows, for_excel=True)))
    else:
        table = Export(kind, XLSX_TYPE, b"".join(xlsx_chunks(rows)))
    return _zipped(chain([(f"bank.{kind}", table.data)], files)) if files else table


def bank_template(kind: Kind) -> Export:
    """A small bank with one item of each type, to fill in."""
    return export_bank([item_from_fields(fields) for fields in _TEMPLATE], {}, kind)


def _rows(
    items: Sequence[Item], calibration: Calibration | None, said: Mapping[str, Mapping[str, str]]
) -> Iterator[list[object]]:
    rows: dict[str, dict[str, object]] = {
        item.name: {**fields_of(item), **said.get(item.name, {})} for item in items
    }
    if calibration and calibration.kind != "pooled":
        for parameters in calibration.items:
            for name, value in parameter_cells(calibration, parameters).items():
                if parameters.item in rows:
                    rows[parameters.item][
                        f"irt_{name}" if len(name.rstrip(digits)) == 1 else name
                    ] = value
    present = dict.fromkeys(name for row in rows.values() for name in row)
    last_option = max(present.keys() & set(OPTION_IDS), default="")
    present |= dict.fromkeys(id for id in OPTION_IDS if id < last_option)
    header = [name for name in _ORDER if name in present or name == "item"]
    header += [name for name in present if name not in _ORDER]
    yield [*header]
    for row in rows.values():
        yield [row.get(name) for name in header]


def _zipped(files: Iterable[tuple[str, bytes]]) -> Export:
    buffer = BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, data in files:
            archive.writestr(path, data)
    return Export("zip", "application/zip", buffer.getvalue())
