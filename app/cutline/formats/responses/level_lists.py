"""A list of examinees' known levels, kept apart from their answers."""

from collections.abc import Sequence

from cutline.errors import InvalidInput
from cutline.formats.io.read_table import NOT_AVAILABLE, Table, among, name_of, read_table
from cutline.formats.people.columns import is_person_heading, person_columns, said
from cutline.items.content.markup import tidy
from cutline.wording import listed

_LEVEL = ("level", "result", "outcome", "grade")


def read_levels(
    data: bytes,
    filename: str,
    examinees: Sequence[str],
    known: Sequence[str | None] | None,
    warnings: list[str],
) -> tuple[str | None, ...]:
    """Each examinee's level from the list or, where it has none, from `known`."""
    is_level = among(_LEVEL)
    table = read_table(data, filename, lambda h: is_person_heading(h) or is_level(h), warnings)
    level, who = table.column(_LEVEL), person_columns(table.header)
    ways = {
        table.header[i]: [said(row[i]) for _, row in table.rows] for i in (*who.ids, *who.emails)
    }
    if who.name:
        heading = " ".join(table.header[index] for index in who.name)
        ways[heading] = [who.name_in(cells) for _, cells in table.rows]
    if level is None or not ways:
        raise InvalidInput(
            f"{filename} needs the columns examinee and level. Found: {listed(table.header)}."
        )
    people = list(map(_identity, examinees))
    wanted = set(people)
    best = max(ways, key=lambda way: sum(_identity(cell) in wanted for cell in ways[way]))
    levels = _by_person(table, ways[best], level)
    if wanted.isdisjoint(levels):
        raise InvalidInput(
            f"Nobody with a level in {filename} is among the examinees. Its column "
            f"“{best}” must name them as their answers do."
        )
    # Counts alone: a calibration's report outlives the erasure of a name.
    if strangers := len(levels.keys() - wanted):
        warnings.append(f"People in {filename} who have no answers: {strangers:,}.")
    if unlisted := len(wanted - levels.keys()):
        warnings.append(f"Examinees who have no level in {filename}: {unlisted:,}.")
    others = known or [None] * len(people)
    return tuple(levels.get(person, other) for person, other in zip(people, others, strict=True))


def _identity(cell: str) -> str:
    return name_of(tidy(cell)).casefold()


def _by_person(table: Table, names: list[str], column: int) -> dict[str, str]:
    levels: dict[str, str] = {}
    for (number, cells), name in zip(table.rows, names, strict=True):
        person, level = _identity(name), name_of(tidy(cells[column]))
        if not person or not level or level.casefold() in NOT_AVAILABLE:
            continue
        if levels.setdefault(person, level).casefold() != level.casefold():
            raise table.error(number, f"“{name}” has another level above")
    return levels
