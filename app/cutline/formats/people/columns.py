"""Which columns of a table say who a person is, and which rows are not people."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from cutline.formats.io.read_table import NOT_AVAILABLE, heading_key, name_of
from cutline.formats.people import headings
from cutline.items.content.markup import tidy


def _keys(words: str) -> list[str]:
    return [heading_key(word) for word in words.split(",")]


_KINDS = {
    key: (kind, rank)
    for kind, words in headings.HEADINGS.items()
    for rank, key in enumerate(_keys(words))
}
_ROW_LABELS = frozenset(_keys(headings.ROW_LABELS))
_TEST_STUDENTS = frozenset(_keys(headings.TEST_STUDENTS))
_CANVAS = frozenset({"sisuserid", "sisloginid", "sisid"})
_MICROSOFT_FORMS = frozenset(_keys("start time, hora de inicio, heure de début, startzeit"))
_PLACEHOLDERS = NOT_AVAILABLE - {"na", "nan", "null"} | {"-", "anonymous", "anónimo", "anonyme"}
_REMARK = re.compile(r"[(\[][^()\[\]]*[)\]]\W*$")
_ROLE = re.compile(f"^(?:{'|'.join(_keys(headings.ROLES))})")
# A printed list's own remarks: "Page 1 of 2", "Pupils: 28", "28 students".
_FOOTER = re.compile(
    r"(?i)(?:page|página|pagina|seite) \d+(?: ?(?:/|of|de|sur|di|von|van) ?\d+)?"
    r"|[^\d:]+: \d.*|\d+ (?:students|pupils|learners|candidates|people|records|rows)"
)
# How a school's records system keeps a spreadsheet from dropping an identifier's zeros.
_KEPT_AS_TEXT = re.compile(r'="([^"]*)"')
# How a column of whole numbers with a gap in it comes out of pandas.
_WHOLE_NUMBER = re.compile(r"([1-9][0-9]*)\.0")
_LONGEST_HEADING = 80


@dataclass(frozen=True)
class PersonColumns:
    """Positions in a table's header."""

    ids: tuple[int, ...]  # best first
    emails: tuple[int, ...]  # best first
    name: tuple[int, ...]  # the whole name, or its parts in the order they are spoken
    group: int | None
    recognised: frozenset[int]  # these, and the other columns that describe a person
    from_canvas: bool = False

    @property
    def identifying(self) -> tuple[int, ...]:
        return (*self.ids, *self.emails, *self.name)

    def name_in(self, cells: Sequence[str]) -> str:
        parts = [part for index in self.name if (part := said(cells[index]))]
        if len(parts) == len(self.name) == 2:
            # "Name" beside "Surname" may hold the whole name after all.
            part, whole = sorted(parts, key=len)
            if part != whole and f" {part} " in f" {whole.replace(',', ' ')} ":
                return whole
        return " ".join(parts)

    def is_not_a_person(self, cells: Sequence[str]) -> bool:
        """Whether the row is a total, a description of the columns, or an LMS's test student.

        A row that names nobody may be an anonymous person, so that is for the caller to judge.
        """
        if self.from_canvas and heading_key(self.name_in(cells)) in _TEST_STUDENTS:
            return True
        # Canvas gives everybody an id and a section, but not its rows about assignments.
        placed = (index for index in (*self.ids, *self.emails, self.group) if index is not None)
        if self.from_canvas and not any(cells[index] for index in placed):
            return True
        filled = [cells[index] for index in self.identifying if cells[index]]
        if len(filled) == sum(map(bool, cells)) == 1 and _FOOTER.fullmatch(filled[0]):
            return True
        # Someone whose surname is Date or Key has a first name or an address too.
        return len(filled) == 1 and heading_key(filled[0]) in _ROW_LABELS


def said(cell: str) -> str:
    """A cell about a person in its one spelling, or nothing if it only fills the space."""
    kept = _KEPT_AS_TEXT.fullmatch(cell) or _WHOLE_NUMBER.fullmatch(cell)
    text = name_of(tidy(kept[1] if kept else cell))
    return "" if text.casefold() in _PLACEHOLDERS else text


def is_person_heading(heading: str) -> bool:
    return _kind(heading) is not None


def person_columns(header: Sequence[str]) -> PersonColumns:
    keys = [heading_key(heading) for heading in header]
    known = sorted((rank, index) for index, cell in enumerate(header) if (rank := _kind(cell)))
    found: dict[str, list[int]] = defaultdict(list)
    for (kind, _), index in known:
        found[kind].append(index)
    # Microsoft Forms numbers its responses under "ID", from 1 in every file.
    numbered = keys[:1] == ["id"] and not _MICROSOFT_FORMS.isdisjoint(keys[1:2])
    return PersonColumns(
        ids=tuple(index for index in found["id"] if index or not numbered),
        emails=tuple(found["email"]),
        name=_name_parts(found),
        group=next(iter(found["group"]), None),
        recognised=frozenset(index for _, index in known),
        from_canvas="id" in keys and not _CANVAS.isdisjoint(keys),
    )


def _name_parts(found: dict[str, list[int]]) -> tuple[int, ...]:
    name, first, last = found["name"][:1], found["first"][:1], found["last"][:1]
    if name and bool(first) == bool(last):
        return tuple(name)
    return (*(first or name), *found["particle"][:1], *(last or name), *found["second_last"][:1])


def _kind(heading: str) -> tuple[str, int] | None:
    """Also of a heading with a remark, "Email (optional)", or in two languages, "Nom / Name"."""
    if len(heading) > _LONGEST_HEADING:
        return None
    bare = _REMARK.sub("", heading)
    if kind := _KINDS.get(heading_key(heading)) or _KINDS.get(heading_key(bare)):
        return kind
    if (detail := _ROLE.sub("", key := heading_key(bare))) != key:
        kind = _KINDS.get(detail) or _KINDS.get(detail.removeprefix("s"))
        if kind:
            return kind[0], len(_KINDS) + kind[1]
    halves = [_KINDS.get(heading_key(half), ("", 0)) for half in bare.split("/")]
    kinds = {kind for kind, _ in halves}
    if kinds == {"first", "last"}:
        return "name", 0
    if "" in kinds or len(kinds - {"name"}) > 1:
        return None
    return min(halves, key=lambda half: (half[0] == "name", half[1]))
