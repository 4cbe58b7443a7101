"""Who each row of a response file is about. Nobody is merged with a namesake or left out as one."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from cutline.formats.io.cells import Row
from cutline.formats.io.read_table import Table
from cutline.formats.people.columns import PersonColumns, person_columns, said
from cutline.formats.responses.rounding import number_in
from cutline.items.spelling import comparable
from cutline.wording import listed

_SUMMARY = re.compile(r"(?i)(?:overall |group |grand )?(?:totals?|sum|mean|average|key)\W*")
_ADDRESS = re.compile(r"[^@\s]+@[^@\s]+\.[^@\s]+")
_UNIT = re.compile(r"(?i)[(\[]?(?:[\d.,]+ ?)?(?:pts?|points?|marks?)[)\]]?|[(\[]?%[)\]]?")
_ROW_NAMES = ("", "Unnamed: 0")  # the headings that R and pandas give them
_UNFINISHED = ("In progress", "Overdue", "Never submitted", "Not started", "Missing")
_ROWS_SAMPLED = 200
_MOST_SUMMARIES = 3


@dataclass(frozen=True)
class Person:
    examinee: str  # differs from everyone else's
    name: str | None = None
    by_name_alone: bool = False  # so that a second row like this one may be someone else


def columns_about_people(table: Table, is_item: Callable[[str], bool]) -> PersonColumns:
    """Found by their headings or, where those are unknown, by what they hold."""
    found = person_columns(["" if is_item(heading) else heading for heading in table.header])
    rows = [cells for _, cells in table.rows[:_ROWS_SAMPLED]]
    unknown = {
        index: [cells[index] for cells in rows]
        for index, heading in enumerate(table.header[:10])
        if index not in found.recognised and not is_item(heading)
    }
    if not found.emails:
        addresses = [i for i, cells in unknown.items() if _mostly(cells, _ADDRESS.fullmatch)]
        found = replace(found, emails=tuple(addresses[:1]))
    if not found.identifying:
        level = table.column(["level"])
        names = [i for i in (0, 1) if i != level and _are_names(unknown.get(i, []))]
        numbers = [i for i, heading in enumerate(table.header[:2]) if heading in _ROW_NAMES]
        found = replace(found, name=tuple(names)) if names else replace(found, ids=(*numbers[:1],))
    return replace(found, recognised=found.recognised | set(found.identifying))


def _mostly(cells: Sequence[str], test: Callable[[str], object]) -> bool:
    return sum(bool(test(cell)) for cell in cells) > len(cells) / 2


def _are_names(cells: list[str]) -> bool:
    """Answers to a question repeat, and names hardly do. A time has a colon."""
    varied = len(cells) >= 3 and len(set(cells)) > 0.8 * len(cells)
    return varied and _mostly(cells, lambda cell: len(cell) > 2 and ":" not in cell)


def without_summaries(table: Table, who: PersonColumns, warnings: list[str]) -> Table:
    # Without names to go by, "average" in the first column may be a level or an answer.
    last = table.rows[-1][0] if table.rows and table.column(["level"]) != 0 else None
    labels = {}
    for number, cells in table.rows:
        label = next((cells[index] for index in who.identifying if cells[index]), "")
        if label:
            is_summary = who.is_not_a_person(cells)
        else:
            label = cells[0]
            is_summary = (bool(who.identifying) or number == last) and bool(
                _SUMMARY.fullmatch(label)
            )
        if is_summary:
            labels[number] = label
    if table.rows and _holds_units(table.rows[0][1], who):
        labels[table.rows[0][0]] = table.place(table.rows[0][0])
    rest = [row for row in table.rows if row[0] not in labels]
    labels |= {number: table.place(number) for number in _unlabelled_summaries(rest, who)}
    if labels:
        warnings.append(f"Rows that are not examinees were left out: {listed([*labels.values()])}.")
    return replace(table, rows=[row for row in table.rows if row[0] not in labels])


def _holds_units(cells: list[str], who: PersonColumns) -> bool:
    nameless = bool(who.identifying) and not _names_someone(cells, who)
    return nameless and any(cells) and all(_UNIT.fullmatch(cell) for cell in cells if cell)


def _unlabelled_summaries(rows: list[Row], who: PersonColumns) -> list[int]:
    """The last rows that name nobody, and hold only the sums or means of the rows above."""
    named = (place for place, (_, cells) in enumerate(rows, 1) if _names_someone(cells, who))
    count = max(named, default=0)
    if not 2 <= count < len(rows) <= count + _MOST_SUMMARIES:
        return []
    columns = [Counter(column) for column in zip(*(c for _, c in rows[:count]), strict=True)]
    return [
        number
        for number, cells in rows[count:]
        if all(_sums_up(cell, above) for cell, above in zip(cells, columns, strict=True) if cell)
        # Where everyone gave the same answers, a sheet with no name may have too.
        if any(len(above) > 1 for cell, above in zip(cells, columns, strict=True) if cell)
    ]


def _names_someone(cells: list[str], who: PersonColumns) -> bool:
    return any(cells[index] for index in who.identifying)


def _sums_up(cell: str, above: Counter[str]) -> bool:
    marks = [(n, times) for text, times in above.items() if (n := number_in(text)) is not None]
    if not marks or (value := number_in(cell.removesuffix("%"))) is None:
        return False
    total = sum((mark * times for mark, times in marks), Decimal())
    mean = total / sum(times for _, times in marks)
    if cell.endswith("%"):
        return abs(100 * mean - value) <= Decimal("0.5")
    return value == total or abs(mean - value) <= (Decimal("0.05") if value % 1 else 0)


def people_in(table: Table, who: PersonColumns) -> list[Person]:
    """Each row's person, known by the best column that is filled in for everyone.

    An id is one person. A name or an address is several, if anything else about them differs.
    """
    if not who.identifying:
        return [Person(str(position)) for position in range(1, len(table.rows) + 1)]
    columns = (*who.identifying, *(() if who.group is None else (who.group,)))
    written = [tuple(cells[index] for index in columns) for _, cells in table.rows]
    # A long file repeats each person many times, so each spelling is read only once.
    firsts: dict[tuple[str, ...], Row] = {}
    for key, row in zip(written, table.rows, strict=True):
        firsts.setdefault(key, row)
    people = dict(zip(firsts, _told_apart(table, who, list(firsts.values())), strict=True))
    return [
        people[key] or Person(f"row {number}")
        for key, (number, _) in zip(written, table.rows, strict=True)
    ]


@dataclass
class _Known:
    """What the rows so far say of one person: each id, each address, the name and the group."""

    facts: list[str]
    label_from: int
    row: int

    def differences(self, facts: list[str]) -> list[int]:
        pairs = enumerate(zip(self.facts, facts, strict=True))
        return [i for i, (own, new) in pairs if own and new and _plain(own) != _plain(new)]


def _plain(fact: str) -> str:
    return comparable(fact).rstrip(".")


def _told_apart(table: Table, who: PersonColumns, rows: list[Row]) -> list[Person | None]:
    name_at = len(who.ids) + len(who.emails)
    described = [
        [
            *(said(cells[index]) for index in (*who.ids, *who.emails)),
            who.name_in(cells),
            "" if who.group is None else said(cells[who.group]),
        ]
        for _, cells in rows
    ]
    best_first = sorted(range(name_at + 1), key=lambda i: -sum(bool(f[i]) for f in described))
    sharing: dict[str, list[_Known]] = {}
    found: list[_Known | None] = []
    for (number, _), facts in zip(rows, described, strict=True):
        source = next((i for i in best_first if facts[i]), None)
        if source is None:
            found.append(None)
            continue
        label = facts[source]
        alike = sharing.setdefault(label.casefold() if "@" in label else label, [])
        is_id = source < len(who.ids)
        if is_id and alike and name_at in alike[0].differences(facts):
            first = f"{alike[0].facts[name_at]} in row {alike[0].row}"
            raise table.error(number, f"“{label}” is {facts[name_at]} here, but {first}")
        # Only the latest are compared, so that a column of one repeated word stays quick.
        known = next((each for each in alike[-50:] if is_id or not each.differences(facts)), None)
        if known is None:
            alike.append(known := _Known(facts, source, number))
        known.facts = [own or new for own, new in zip(known.facts, facts, strict=True)]
        found.append(known)
    people = {
        each.row: _person(each, alike, name_at) for alike in sharing.values() for each in alike
    }
    return [people[each.row] if each else None for each in found]


def _person(known: _Known, alike: list[_Known], name_at: int) -> Person:
    label, name = known.facts[known.label_from], known.facts[name_at]
    if len(alike) > 1:
        others = [fact for i, fact in enumerate(known.facts) if fact and i != known.label_from]
        label += f" ({', '.join(others)})"
    return Person(label, name or None, by_name_alone=not any(known.facts[:name_at]))


def one_row_each(table: Table, who: PersonColumns) -> list[Person]:
    people, seen = people_in(table, who), dict[Person, int]()
    for (number, _), person in zip(table.rows, people, strict=True):
        if seen.setdefault(person, number) != number:
            raise table.error(number, _repeated(person, seen[person]))
    return people


def first_finished_attempts(
    table: Table, who: PersonColumns, warnings: list[str], grade: int | None = None
) -> tuple[Table, list[Person]]:
    """From a report that lists every attempt. One with `-` for its `grade` is unfinished."""
    state, attempt = table.column(("state", "status")), table.column(["attempt"])
    unfinished = {
        number: table.place(number)
        for number, cells in table.rows
        if (grade is not None and cells[grade] == "-")
        or (state is not None and cells[state] in _UNFINISHED)
    }
    table = replace(table, rows=[row for row in table.rows if row[0] not in unfinished])
    kept: dict[Person, Row] = {}
    repeated = []
    for row, person in zip(table.rows, people_in(table, who), strict=True):
        other = kept.setdefault(person, row)
        if other is row:
            continue
        if person.by_name_alone:
            raise table.error(row[0], _repeated(person, other[0]))
        if attempt is not None and _count(row[1][attempt]) < _count(other[1][attempt]):
            kept[person], row = row, other
        repeated.append(table.place(row[0]))
    if unfinished:
        warnings.append(f"Unfinished attempts were left out ({listed([*unfinished.values()])}).")
    if repeated:
        warnings.append(f"Only each person's first attempt was kept, not {listed(repeated)}.")
    return replace(table, rows=list(kept.values())), list(kept)


def _count(cell: str) -> tuple[int, str]:
    return len(cell), cell


def _repeated(person: Person, earlier: int) -> str:
    advice = ", and give namesakes an id or an address" if person.by_name_alone else ""
    return (
        f"the examinee “{person.examinee}” is already in row {earlier}: keep one row each{advice}"
    )
