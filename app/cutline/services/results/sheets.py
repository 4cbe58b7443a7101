"""Closed attempts' answers, marked by today's keys and read a few attempts at a time."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from pydantic_core import from_json
from sqlalchemy import Connection, Text, cast, select

from cutline.db.database import Reads
from cutline.db.statements import Row
from cutline.db.tables.attempts import attempts, steps
from cutline.db.tables.exams import enrolments, examinees
from cutline.items.item import Answer, Item
from cutline.items.marking import mark, same_question
from cutline.services.banks import item_versions

ATTEMPTS_PER_READ = 500
STEPS_PER_READ = 4000


@dataclass(frozen=True)
class Sheet:
    attempt: Row
    marks: dict[str, bool]
    answers: dict[str, Answer]


def sheets(
    db: Reads, exam_id: str, items: Mapping[str, str], *, simulated: bool = False
) -> Iterator[Sheet]:
    """`items` gives, by name, the item version whose key is to mark the answers.

    An answer to another version stands if the key and options are the same, is marked again if
    only the key differs, and is otherwise left out.
    """

    @cache
    def compared(shown_id: str, current_id: str) -> tuple[bool, Item | None]:
        shown, current = (db.read(item_versions.load, each) for each in (shown_id, current_id))
        marker = current.item if same_question(shown.item, current.item) else None
        return shown.marking_id == current.marking_id, marker

    def add(sheet: Sheet, step: Row) -> None:
        marks, answers = from_json(step.marks), from_json(step.answers or "{}")
        for shown in from_json(step.shown)["items"]:
            name, shown_id = shown["name"], shown["version_id"]
            if name not in items:
                continue
            stands, marker = (
                (True, None) if shown_id == items[name] else compared(shown_id, items[name])
            )
            if stands:
                sheet.marks[name] = marks[name]
            elif marker and name in answers:
                sheet.marks[name] = mark(marker, answers[name])
            else:
                continue
            sheet.answers[name] = answers.get(name)

    after = ""
    while page := db.read(_closed_attempts, exam_id, simulated, after):
        for few in _short_runs(page):
            answered = defaultdict(list)
            for step in db.read(_answered_steps, [row.id for row in few]):
                answered[step.attempt_id].append(step)
            for row in few:
                sheet = Sheet(row, {}, {})
                for step in answered[row.id]:
                    add(sheet, step)
                if sheet.marks:
                    yield sheet
        after = page[-1].id


def _short_runs(page: Sequence[Row]) -> Iterator[Sequence[Row]]:
    size = max(1, STEPS_PER_READ // max(1, *(row.answered for row in page)))
    return (page[first : first + size] for first in range(0, len(page), size))


def _closed_attempts(conn: Connection, exam_id: str, simulated: bool, after: str) -> Sequence[Row]:
    query = (
        select(*attempts.c["id", "answered"])
        .add_columns(*examinees.c["identifier", "name", "group_name", "verified"])
        .join_from(attempts, enrolments)
        .join(examinees)
        .where(attempts.c.exam_id == exam_id, attempts.c.id > after)
        .where(attempts.c.status.not_in(("ready", "open", "void")))
        .where(attempts.c.simulated == simulated)
    )
    return conn.execute(query.order_by(attempts.c.id).limit(ATTEMPTS_PER_READ)).all()


def _answered_steps(conn: Connection, attempt_ids: list[str]) -> Sequence[Row]:
    # As text, so that the parsing is done outside the transaction and off the event loop.
    texts = (cast(steps.c[name], Text).label(name) for name in ("answers", "marks"))
    query = select(steps.c.attempt_id, steps.c.shown, *texts)
    mine = steps.c.attempt_id.in_(attempt_ids), steps.c.answered_at.is_not(None)
    return conn.execute(query.where(*mine)).all()
