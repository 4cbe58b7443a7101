"""Closed attempts' answers and marks, read a few attempts at a time."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from sqlalchemy import Connection, select

from cutline.db.database import Reads
from cutline.db.statements import Row
from cutline.db.tables.attempts import attempts, results
from cutline.db.tables.exams import enrolments, examinees
from cutline.items.item import Answer
from cutline.marks import Mark
from cutline.services.attempts import marks
from cutline.services.attempts.model import Step
from cutline.services.banks import item_versions
from cutline.services.exams import versions
from cutline.services.results.in_bulk import pages
from cutline.services.results.in_bulk.pages import Answered, Reader
from cutline.services.results.listing import STANDING_RESULT

ATTEMPTS_PER_READ = 1000


class Sheet(NamedTuple):
    attempt: Row
    marks: dict[str, Mark]
    answers: dict[str, Answer]  # to the same items, in the same order


class MarkedPage(NamedTuple):
    step: Step
    marks: dict[str, Mark]
    answers: dict[str, Answer]


def as_marked(db: Reads, exam_id: str, *, simulated: bool) -> Iterator[Sheet]:
    """With the marks that each attempt's result counts, whatever has become of the items since."""
    load = _loader(db)

    @cache
    def keys_of(version_id: str) -> Mapping[str, str]:
        return db.read(versions.load, version_id).blueprint.items

    def marked(step: Step, version_id: str, result_id: str | None, revision: int) -> MarkedPage:
        counted = result_id and not step.shown.trial
        then = marks.as_of(step, revision) if counted else step
        keys = keys_of(result_id if counted else version_id)
        shown = step.shown.items
        return _page(step, {s.name: marks.mark_in_exam(load, then, s, keys[s.name]) for s in shown})

    reader = Reader(lambda step: (step, dict[object, MarkedPage]()))
    for closed in _closed(db, exam_id, simulated):
        for few, given in reader.each(db, closed):
            for row in (row for row in few if row.id in given):
                how = row.version_id, row.result_version_id, row.revision
                own = [
                    known.get(how) or known.setdefault(how, marked(step, *how))
                    for step, known in given[row.id].pages
                ]
                yield _sheet(row, own)


def by_keys(db: Reads, exam_id: str, keys: Mapping[str, str]) -> Iterator[Sheet]:
    """Real people's, marked by the item versions that `keys` gives by name.

    An answer to a question that has since become another is left out. So is a blank on the page
    that was open when time ran out: nobody knows whether its question was reached.
    """
    return (sheet for sheet, _ in _by_keys(db, _closed(db, exam_id, simulated=False), keys))


def these_by_keys(
    db: Reads, closed: Sequence[Row], keys: Mapping[str, str]
) -> Iterator[tuple[Sheet, Answered[MarkedPage]]]:
    """As `by_keys`, with their pages. Each row has an attempt's id, `answered` and deadline."""
    return _by_keys(db, [closed], keys)


def _by_keys(
    db: Reads, lists: Iterable[Sequence[Row]], keys: Mapping[str, str]
) -> Iterator[tuple[Sheet, Answered[MarkedPage]]]:
    load = _loader(db)

    def marked(step: Step) -> MarkedPage:
        found = {
            shown.name: mark
            for shown in step.shown.items
            if shown.name in keys
            and (mark := marks.mark_by(load, step, shown, keys[shown.name])) is not None
        }
        return _page(step, found)

    reader = Reader(marked)
    for few, given in (each for closed in lists for each in reader.each(db, closed)):
        sheets = [_sheet(row, given[row.id].pages) for row in few if row.id in given]
        _leave_out_unreached(db, sheets, given)
        yield from ((sheet, given[sheet.attempt.id]) for sheet in sheets if sheet.marks)


def _leave_out_unreached(
    db: Reads, sheets: Sequence[Sheet], given: Mapping[str, Answered[MarkedPage]]
) -> None:
    timed = [each for each in sheets if each.attempt.deadline and None in each.answers.values()]
    late = db.read(pages.overdue, [each.attempt.id for each in timed]) if timed else set()
    for attempt, marked, answers in timed:
        for number, page in zip(*given[attempt.id], strict=True):
            if (attempt.id, number) in late and page.step.answers is not None:
                for name in (name for name, answer in page.answers.items() if answer is None):
                    del marked[name], answers[name]


def _loader(db: Reads) -> marks.Load:
    return cache(lambda version_id: db.read(item_versions.load, version_id))


def _page(step: Step, found: dict[str, Mark]) -> MarkedPage:
    return MarkedPage(step, found, {name: (step.answers or {}).get(name) for name in found})


def _sheet(attempt: Row, given: Sequence[MarkedPage]) -> Sheet:
    found: dict[str, Mark] = {}
    answers: dict[str, Answer] = {}
    for _, own_marks, own_answers in given:
        found |= own_marks
        answers |= own_answers
    return Sheet(attempt, found, answers)


def _closed(db: Reads, exam_id: str, simulated: bool) -> Iterator[Sequence[Row]]:
    after = ""
    while some := db.read(_closed_attempts, exam_id, simulated, after):
        yield some
        after = some[-1].id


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
