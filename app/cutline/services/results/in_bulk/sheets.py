"""Closed attempts' answers and marks, read a few attempts at a time."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from pydantic_core import from_json
from sqlalchemy import Connection, Text, cast, select

from cutline.db.database import Reads
from cutline.db.statements import Row
from cutline.db.tables.attempts import attempts, results, steps
from cutline.db.tables.exams import enrolments, examinees
from cutline.items.item import Answer
from cutline.marks import Mark
from cutline.services.attempts import marks, store
from cutline.services.attempts.model import Step
from cutline.services.banks import item_versions
from cutline.services.exams import versions
from cutline.services.results.listing import STANDING_RESULT

ATTEMPTS_PER_READ = 500
STEPS_PER_READ = 4000
_JSON_COLUMNS = ("answers", "marks", "remarks")


@dataclass(frozen=True)
class Sheet:
    attempt: Row
    marks: dict[str, Mark]
    answers: dict[str, Answer]


def as_marked(db: Reads, exam_id: str, *, simulated: bool) -> Iterator[Sheet]:
    """With the marks that each attempt's result counts, whatever has become of the items since."""
    load = _loader(db)

    @cache
    def keys_of(version_id: str) -> Mapping[str, str]:
        return db.read(versions.load, version_id).blueprint.items

    for attempt, given in _answered(db, exam_id, simulated):
        found = {}
        for step in given:
            counted = attempt.result_version_id and not step.shown.trial
            then = marks.as_of(step, attempt.revision) if counted else step
            keys = keys_of(attempt.result_version_id if counted else attempt.version_id)
            for shown in step.shown.items:
                found[shown.name] = marks.mark_in_exam(load, then, shown, keys[shown.name])
        yield _sheet(attempt, given, found)


def by_keys(db: Reads, exam_id: str, keys: Mapping[str, str]) -> Iterator[Sheet]:
    """Real people's, marked by the item versions that `keys` gives by name.

    An answer to a question that has since become another is left out. So is a blank on the page
    that was open when time ran out: nobody knows whether its question was reached.
    """
    return (sheet for sheet, _ in _by_keys(db, _answered(db, exam_id, simulated=False), keys))


def these_by_keys(
    db: Reads, closed: Sequence[Row], keys: Mapping[str, str]
) -> Iterator[tuple[Sheet, list[Step]]]:
    """As `by_keys`, with their steps. Each row has an attempt's id, `answered` and deadline."""
    return _by_keys(db, _with_steps(db, closed), keys)


def _by_keys(
    db: Reads, answered: Iterator[tuple[Row, list[Step]]], keys: Mapping[str, str]
) -> Iterator[tuple[Sheet, list[Step]]]:
    load = _loader(db)
    for attempt, given in answered:
        found = {
            shown.name: mark
            for step in given
            for shown in step.shown.items
            if shown.name in keys
            and not _unreached(attempt, step, shown.name)
            and (mark := marks.mark_by(load, step, shown, keys[shown.name])) is not None
        }
        if found:
            yield _sheet(attempt, given, found), given


def _unreached(attempt: Row, step: Step, item: str) -> bool:
    late = attempt.deadline and step.answered_at and step.answered_at >= attempt.deadline
    return bool(late and step.answers is not None and step.answers[item] is None)


def _loader(db: Reads) -> marks.Load:
    return cache(lambda version_id: db.read(item_versions.load, version_id))


def _sheet(attempt: Row, given: Sequence[Step], found: dict[str, Mark]) -> Sheet:
    answers = {name: answer for step in given for name, answer in (step.answers or {}).items()}
    return Sheet(attempt, found, {name: answers.get(name) for name in found})


def _answered(db: Reads, exam_id: str, simulated: bool) -> Iterator[tuple[Row, list[Step]]]:
    after = ""
    while page := db.read(_closed_attempts, exam_id, simulated, after):
        yield from _with_steps(db, page)
        after = page[-1].id


def _with_steps(db: Reads, closed: Sequence[Row]) -> Iterator[tuple[Row, list[Step]]]:
    for few in _short_runs(closed) if closed else ():
        given = defaultdict(list)
        for row in db.read(_answered_steps, [row.id for row in few]):
            given[row.attempt_id].append(_parsed(row))
        yield from ((row, given[row.id]) for row in few if row.id in given)


def _parsed(row: Row) -> Step:
    cells = zip(row._fields, row, strict=True)
    return store.step_from_row([from_json(v) if v and n in _JSON_COLUMNS else v for n, v in cells])


def _short_runs(page: Sequence[Row]) -> Iterator[Sequence[Row]]:
    size = max(1, STEPS_PER_READ // max(1, *(row.answered for row in page)))
    return (page[first : first + size] for first in range(0, len(page), size))


def _closed_attempts(conn: Connection, exam_id: str, simulated: bool, after: str) -> Sequence[Row]:
    query = (
        select(*attempts.c["id", "answered", "version_id", "revision", "deadline"])
        .add_columns(results.c.version_id.label("result_version_id"))
        .add_columns(enrolments.c.examinee_id)
        .add_columns(*examinees.c["identifier", "name", "group_name", "verified"])
        .join_from(attempts, enrolments)
        .join(examinees)
        .outerjoin(results, STANDING_RESULT)
        .where(attempts.c.exam_id == exam_id, attempts.c.id > after)
        .where(attempts.c.status.not_in(("ready", "open", "void")))
        .where(attempts.c.simulated == simulated)
    )
    return conn.execute(query.order_by(attempts.c.id).limit(ATTEMPTS_PER_READ)).all()


def _answered_steps(conn: Connection, attempt_ids: list[str]) -> Sequence[Row]:
    # As text, so that the parsing is done outside the transaction and off the event loop.
    query = select(
        *(cast(c, Text).label(c.name) if c.name in _JSON_COLUMNS else c for c in steps.c)
    )
    mine = steps.c.attempt_id.in_(attempt_ids), steps.c.answered_at.is_not(None)
    return conn.execute(query.where(*mine)).all()
