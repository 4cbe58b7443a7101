"""Banks, item tables and parameter tables: one item a row."""

from collections import Counter
from collections.abc import Mapping, Sequence

from cutline.errors import InvalidInput
from cutline.formats.banks.collect import Reading, Skipped
from cutline.formats.banks.table import columns as bank_columns
from cutline.formats.banks.table.columns import Columns, UnknownColumns
from cutline.formats.banks.table.item_fields import options_in, read_item, read_textless_item
from cutline.formats.banks.table.option_keys import Style, habits, meanings
from cutline.formats.io.read_table import IsKnown, Table, heading_key, name_of
from cutline.items.numbers import COMMA_IN_DOUBT, CONVENTIONS, Convention, formats_shown
from cutline.items.types.number import is_numeric
from cutline.wording import listed

Records = list[tuple[int, list[str], dict[str, str]]]


def known_headings(mapping: Mapping[str, str]) -> IsKnown:
    mapped = set(map(heading_key, mapping))
    # Lone letters are left out: rows of options and keys are full of them.
    return lambda cell: (
        heading_key(cell) in mapped or (len(cell) > 1 and bank_columns.is_heading(cell))
    )


def read_bank_tables(tables: Sequence[Table], mapping: Mapping[str, str], reading: Reading) -> None:
    bank_columns.check_mapping(mapping, tables)
    reading.expect(sum(len(table.rows) for table in tables))
    understood, refused = [], []
    for table in tables:
        try:
            understood.append((table, bank_columns.find_columns(table, mapping)))
        except UnknownColumns as error:
            refused.append((table, error))
    if not understood:
        raise max(refused, key=lambda pair: len(pair[0].rows) * len(pair[0].header))[1]
    for table, unknown in refused:
        reason = f"It has no {' or '.join(unknown.needed)} column. Found: {listed(unknown.found)}."
        reading.skipped.append(Skipped(f"sheet “{table.sheet}”", reason))
    for table, columns in understood:
        if columns.unused:
            names = [table.header[index] or f"column {index + 1}" for index in columns.unused]
            reading.warnings.append(f"These columns were not used: {listed(names, 20)}.")
        if columns.parameters and columns.parameters.levels:
            levels = tuple(columns.parameters.levels)
            if reading.levels not in (None, levels):
                raise InvalidInput(f"{table.filename}: its sheets name different levels.")
            reading.levels = levels
        records = [(number, cells, columns.fields(cells)) for number, cells in table.rows]
        read_rows = _read_questions if "question" in columns.named else _read_textless
        read_rows(table, columns, records, reading)


def _read_questions(table: Table, columns: Columns, records: Records, reading: Reading) -> None:
    habit = _key_habit(table, [fields for _, _, fields in records])
    convention = _convention(table, [fields for _, _, fields in records])
    for number, cells, fields in records:
        overflow = table.overflow(cells)
        entry = None
        with reading.at(table.place(number), fields.get("item", "")):
            if overflow:
                raise InvalidInput(overflow)
            entry = reading.add(read_item(fields, reading, habit, convention), fields=fields)
        if entry and columns.parameters:
            entry.parameters = columns.parameters.read(number, cells)


def _convention(table: Table, rows: list[dict[str, str]]) -> Convention:
    """What `1.500` and `1,500` mean, where the file's dialect and its other numbers agree."""
    typed = (row for row in rows if not options_in(row) and row.get("type") != "text")
    cells = (row.get(name, "") for row in typed for name in ("answer", "tolerance"))
    keys = {key for cell in cells if "." in cell or "," in cell for key in cell.split("|")}
    shown = set(formats_shown(filter(is_numeric, keys)))
    if not table.decimal_comma:
        return {} if shown == {"comma"} else COMMA_IN_DOUBT
    if not shown:
        return {",": True}
    return (
        CONVENTIONS["comma"] if shown == {"comma"} else {} if "comma" in shown else COMMA_IN_DOUBT
    )


def _key_habit(table: Table, rows: list[dict[str, str]]) -> Counter[Style]:
    keyed = [(row["answer"], options) for row in rows if (options := options_in(row))]
    keyed = [(answer, options) for answer, options in keyed if answer]
    if all(answer in options for answer, options in keyed):
        return Counter({"letter": len(keyed)})
    found = [meanings(answer, options) for answer, options in keyed]
    habit = habits(found)
    zeros = [
        answer == "0" and not meaning for (answer, _), meaning in zip(keyed, found, strict=True)
    ]
    if habit["number"] and any(zeros):
        raise InvalidInput(
            f"{table.filename}: an answer is 0, so the options may be counted from 0 or from 1. "
            "Count from 1, or name the right options by letter."
        )
    return habit


def _read_textless(table: Table, columns: Columns, records: Records, reading: Reading) -> None:
    """Names are all that ties these rows to anything, so a doubtful row refuses the file."""
    table.refuse_overflow()
    if "item" not in columns.named:
        reading.warnings.append("There is no item column, so the items are named 1, 2, 3 ...")
    seen: dict[str, int] = {}
    for position, (number, cells, fields) in enumerate(records, 1):
        name = name_of(fields.get("item", "")) if "item" in columns.named else str(position)
        if not name:
            raise table.error(number, "the item has no name")
        if seen.setdefault(name, number) != number:
            raise table.error(number, f"the item “{name}” is already in row {seen[name]}")
        parameters = columns.parameters.read(number, cells) if columns.parameters else None
        if columns.parameters and not parameters:
            raise table.error(number, f"the item “{name}” has no parameters")
        with reading.at(table.place(number)):
            reading.add(
                read_textless_item(fields | {"item": name}, reading), fields=fields
            ).parameters = parameters
