"""Tell whether a note, a message or a table speaks of a person."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from sqlalchemy import Connection, select

from cutline.db.statements import one
from cutline.db.tables.attempts import attempts
from cutline.db.tables.certificates import earlier_names
from cutline.db.tables.exams import enrolments, examinees
from cutline.formats.people.columns import PersonColumns
from cutline.services.attempts.entry.identities import same_name
from cutline.spelling import folded, identifier_key, name_words

Span = tuple[int, int]

# Every class has its own number 7, but a longer number is somebody's.
SHORTEST_OWN_NUMBER = 4
_WORD = re.compile(r"\w[\w\u0300-\u036f\u064b-\u0652]*")
_PARTICLE = re.compile(r"\b[a-z]{1,3}\b")


@dataclass(frozen=True)
class Names:
    """All that a person is called."""

    name: str | None
    email: str | None
    identifiers: tuple[str, ...]
    earlier: tuple[str, ...] = ()  # names that an LMS has replaced

    @classmethod
    def of(cls, conn: Connection, examinee_id: str) -> "Names":
        row = one(conn, select(examinees).filter_by(id=examinee_id), "examinee")
        kept = select(earlier_names.c.name).select_from(
            earlier_names.join(attempts).join(enrolments)
        )
        earlier = conn.scalars(kept.where(enrolments.c.examinee_id == examinee_id).distinct())
        identifiers = tuple(filter(None, (row.identifier, row.listed_as)))
        return cls(row.name, row.email, identifiers, tuple(filter(None, earlier)))

    def possible_spans(self, note: str) -> list[Span]:
        """Where staff may have meant them, by any part of their name. A person must confirm it."""
        spans = [found.span() for found in self._anywhere.finditer(note)]
        if any(word in folded(note) for word in self._words):
            spans += [
                word.span()
                for word in _WORD.finditer(note)
                if self._words & {folded(word[0]), folded(word[0]).removesuffix("s")}
            ]
        return sorted(spans)

    def quoted_in(self, text: str) -> list[Span]:
        """Where text that a program wrote, or read as a list, gives one of them whole."""
        return [found.span() for found in self._whole.finditer(text)]

    def own_row(self, cells: Sequence[str], who: PersonColumns) -> bool:
        """Not one with their number and another name, or their name and another address."""
        if not who.identifying:
            return bool(self.quoted_in("\t".join(cells)))
        address = (self.email or "").casefold()
        if address and any(address == cell.casefold() for cell in cells):
            return True
        if self.name and (name := who.name_in(cells)):
            at_another_address = address and any("@" in cells[index] for index in who.emails)
            return same_name(name, self.name) and not at_another_address
        return any(identifier_key(cells[index]) in self._keys for index in who.identifying)

    @cached_property
    def telling(self) -> list[str]:
        """Longest first, so that an address is found before the identifier inside it."""
        labels = {
            label for label in (self.name, self.email, *self.identifiers, *self.earlier) if label
        }
        own = (each for each in labels if len(each) >= SHORTEST_OWN_NUMBER or not each.isdigit())
        return sorted(own, key=len, reverse=True)

    @cached_property
    def _keys(self) -> set[str]:
        return set(map(identifier_key, self.telling))

    @cached_property
    def _words(self) -> set[str]:
        # The "de" of "Ana de Gil" is in everybody's notes.
        names = (name if name.islower() else _PARTICLE.sub("", name) for name in self._names)
        return {word for name in names for word in name_words(name) if len(word) > 1}

    @property
    def _names(self) -> tuple[str, ...]:
        return self.name or "", *self.earlier

    @cached_property
    def _anywhere(self) -> re.Pattern[str]:
        labels = [*self.telling, *(each for each in self.identifiers if len(each) > 1)]
        # Chinese has no spaces, and Arabic joins "and" and "to" to a name.
        joined = [word for word in " ".join(self._names).split() if not folded(word).isascii()]
        patterns = [rf"(?<!\w){re.escape(label)}(?!\w)" for label in labels]
        return re.compile("|".join([*patterns, *map(re.escape, joined)]) or "(?!)", re.IGNORECASE)

    @cached_property
    def _whole(self) -> re.Pattern[str]:
        patterns = []
        for label in self.telling:
            if re.fullmatch(r"[^\W\d]+|\d+", label):
                # One word or number, such as Test, counts only as an entry of its own.
                before = r"(?:^|(?<=[\t“'(,;])|(?<=[,;:] ))"
                patterns.append(rf"{before}{label}(?=$|[\t\r”'),;]|\.(?!\d)| and | <)")
            else:
                spaced = r"[\s,;]+".join(map(re.escape, label.split()))
                patterns.append(rf"(?<!\w)(?i:{spaced})(?!\w)")
        return re.compile("|".join(patterns) or "(?!)", re.MULTILINE)
