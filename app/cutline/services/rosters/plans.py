"""What a roster would do: who is new, who is known, and what would change."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Literal

from pydantic import Field
from sqlalchemy import Connection, exists, select

from cutline.db.statements import Query
from cutline.db.tables.attempts import attempts
from cutline.db.tables.exams import enrolments, examinees
from cutline.formats.people.rosters import LeftOut, Roster, RosterEntry
from cutline.services.attempts.entry.identities import OWN_REALM
from cutline.services.rosters.matching import Choice, Known, Match, best_matches, name_given
from cutline.services.values import Value
from cutline.spelling import identifier_key

MOST_SHOWN = 200
_KEYS_A_QUERY = 2000
_STRENGTH = ("name", "email", "id")


class RosterChange(Value):
    field: Literal["listed_as", "name", "email", "group", "extra_minutes"]
    old: str | int | None
    new: str | int


class KnownPerson(Value):
    examinee_id: str
    examinee: str
    name: str | None
    email: str | None
    group: str | None
    in_this_exam: bool = Field(description="For a class's roster, in this class.")
    has_started: bool = Field(description="An attempt at any exam.")


class RosterQuestion(Value):
    """A row that may be a known person, or someone else."""

    row: int = Field(description="Its place among the people in the list, from 1.")
    listed: RosterEntry
    known: KnownPerson
    changes: list[RosterChange] = Field(description="What changes if they are the same person.")
    assumed: Choice | None = Field(description="What holds without a choice. Null if it needs one.")


class RosterPreview(Value):
    """Each list stops after 200 entries, and the counts cover everyone."""

    new_count: int
    known_count: int = Field(description="Known people about whom nothing would change.")
    conflict_count: int
    question_count: int
    new: list[RosterEntry]
    known: list[RosterEntry]
    conflicts: list[RosterQuestion] = Field(
        description="The list is refused until these are chosen."
    )
    questions: list[RosterQuestion] = Field(
        description="These have an answer, which can be overruled."
    )
    left_out_rows: list[LeftOut]
    left_out_columns: list[str]
    warnings: list[str]
    fingerprint: str = Field(description="Send it back to be refused if this is out of date.")


@dataclass(frozen=True)
class Line:
    row: int
    entry: RosterEntry
    match: Match | None
    changes: list[RosterChange]

    @property
    def is_question(self) -> bool:
        if (match := self.match) is None:
            return False
        # The list does not show whose number it is.
        unnamed = match.by_number_alone and (match.person.name or match.person.email)
        return bool(
            self.changes or match.by_name_alone or unnamed or match.assumed != "same_person"
        )


def plan(entries: Sequence[RosterEntry], known: Sequence[Known]) -> list[Line]:
    matches = best_matches(entries, known)
    return [
        Line(index + 1, entry, match, _changes(match) if match else [])
        for index, entry in enumerate(entries)
        for match in [matches.get(index)]
    ]


def known_people(conn: Connection, present: Query, entries: Sequence[RosterEntry]) -> list[Known]:
    """Everyone who is `present`, and whoever else has an identifier like one in the list."""
    theirs = enrolments.alias()
    has_sat = exists().where(
        theirs.c.examinee_id == examinees.c.id,
        attempts.c.enrolment_id == theirs.c.id,
        attempts.c.started_at.is_not(None),
    )
    places = present.subquery()
    here = places.c.examinee_id == examinees.c.id
    details = examinees.c["id", "identifier", "listed_as", "name", "email", "group_name"]
    query = select(*details, has_sat.label("has_sat"), places.c.extra_minutes).where(
        examinees.c.realm == OWN_REALM
    )
    queries = [query.join_from(examinees, places, here)]
    labels = iter({label for entry in entries for label in (entry.examinee, entry.email) if label})
    anywhere = query.outerjoin_from(examinees, places, here)
    while some := list(islice(labels, _KEYS_A_QUERY)):
        queries.append(anywhere.where(examinees.c.identifier_key.in_(map(identifier_key, some))))
        queries.append(anywhere.where(examinees.c.identifier.in_(some)))
    found = {row.id: Known(**row._asdict()) for each in queries for row in conn.execute(each)}
    return [found[key] for key in sorted(found)]


def preview(roster: Roster, lines: Sequence[Line]) -> RosterPreview:
    new = [line.entry for line in lines if not line.match]
    known = [line.entry for line in lines if line.match and not line.is_question]
    asked = [(line, line.match) for line in lines if line.match and line.is_question]
    conflicts = [pair for pair in asked if pair[1].assumed is None]
    questions = [pair for pair in asked if pair[1].assumed]
    questions.sort(key=lambda pair: not pair[0].changes)
    return RosterPreview(
        new_count=len(new),
        known_count=len(known),
        conflict_count=len(conflicts),
        question_count=len(questions),
        new=new[:MOST_SHOWN],
        known=known[:MOST_SHOWN],
        conflicts=[_question(*pair) for pair in conflicts[:MOST_SHOWN]],
        questions=[_question(*pair) for pair in questions[:MOST_SHOWN]],
        left_out_rows=roster.left_out_rows[:MOST_SHOWN],
        left_out_columns=roster.left_out_columns[:MOST_SHOWN],
        warnings=roster.warnings,
        fingerprint=_fingerprint(lines),
    )


def _changes(match: Match) -> list[RosterChange]:
    """Details that the row leaves empty stay as they are."""
    entry, person = match.entry, match.person
    before = person.as_listed
    # A better way to know them is kept, so that a namesake's row will not be taken for theirs.
    better = _STRENGTH.index(entry.known_by) >= _STRENGTH.index(before.known_by)
    relisted = better and entry.examinee not in person.labels
    if entry.known_by != "id" and entry.examinee.casefold() == before.examinee.casefold():
        relisted = False
    readdressed = (entry.email or "").casefold() != (person.email or "").casefold()
    wanted = (
        ("listed_as", before.examinee, relisted and entry.examinee),
        ("name", person.name, name_given(entry, person)),
        ("email", person.email, readdressed and entry.email),
        ("group", person.group_name, entry.group),
        ("extra_minutes", person.extra_minutes, person.in_exam and entry.extra_minutes),
    )
    return [
        RosterChange.model_validate({"field": field, "old": old, "new": new})
        for field, old, new in wanted
        if new and new != old
    ]


def _question(line: Line, match: Match) -> RosterQuestion:
    person = match.person
    known = KnownPerson(
        examinee_id=person.id,
        examinee=person.identifier,
        name=person.name,
        email=person.email,
        group=person.group_name,
        in_this_exam=person.in_exam,
        has_started=person.has_sat,
    )
    return RosterQuestion(
        row=line.row, listed=line.entry, known=known, changes=line.changes, assumed=match.assumed
    )


def _fingerprint(lines: Sequence[Line]) -> str:
    """Of all that a choice rests on. People who start the exam meanwhile do not change it."""
    digest = hashlib.sha256()
    for line in lines:
        match = line.match
        found = match and (match.person.id, match.person.as_listed, match.assumed, line.changes)
        digest.update(repr((line.entry, found)).encode())
    return digest.hexdigest()[:32]
