"""An exam's closed attempts, as screening reads them."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache

import numpy as np
from sqlalchemy import Connection, select

from cutline.db.database import Reads
from cutline.db.statements import Row
from cutline.db.tables.attempts import attempts
from cutline.db.tables.exams import enrolments
from cutline.engine.analysis.screening.sitting import Sitting
from cutline.engine.arrays import Progress
from cutline.items.item import Answer
from cutline.items.spelling import comparable
from cutline.services.attempts.model import Bookmarks, Step
from cutline.services.banks import item_versions
from cutline.services.results.in_bulk import pages

# Staff's tries are simulated too.
SCREENED = attempts.c.status.in_(("finished", "incomplete")) & ~attempts.c.simulated

_Given = tuple[int, int | None, float]  # a question, its answer unless blank, and the share earned


@dataclass
class _Question:
    number: int
    worth: float
    typed: bool
    answers: dict[Hashable, int] = field(default_factory=dict)

    def code(self, answer: Answer, share: float) -> int:
        """Right answers are all one, however they are spelt. With no answer, the mark stands in."""
        key: Hashable
        if answer is None or share >= 1:
            key = share
        elif isinstance(answer, dict):
            key = tuple(sorted((part, comparable(text)) for part, text in answer.items()))
        elif isinstance(answer, list):
            key = tuple(answer)
        else:
            key = comparable(answer) if self.typed else answer
        return self.answers.setdefault(key, len(self.answers))


def closed_attempts(
    conn: Connection, exam_id: str, since: datetime | None, until: datetime | None, most: int
) -> list[Row]:
    """The latest that started in this period, oldest first."""
    query = (
        select(*attempts.c["id", "started_at", "answered", "navigation"])
        .add_columns(*enrolments.c["examinee_id", "extra_minutes"])
        .join_from(attempts, enrolments)
        .where(attempts.c.exam_id == exam_id, SCREENED, attempts.c.answered > 0)
    )
    if since:
        query = query.where(attempts.c.started_at >= since)
    if until:
        query = query.where(attempts.c.started_at < until)
    latest = query.order_by(attempts.c.started_at.desc(), attempts.c.id.desc()).limit(most)
    return list(conn.execute(latest))[::-1]


def sitting_of(db: Reads, closed: Sequence[Row], progress: Progress | None) -> Sitting:
    owners: dict[str, int] = {}
    owner = np.array([owners.setdefault(row.examinee_id, len(owners)) for row in closed], int)
    retakes = np.bincount(owner) > 1
    met: dict[int, set[int]] = defaultdict(set)
    sheets, items, codes = array("i"), array("i"), array("i")
    shares, times = array("f"), array("f")
    for sheet, timed in enumerate(_timed_pages(db, closed)):
        seen = met[owner[sheet]] if retakes[owner[sheet]] else set()
        for page, spent in timed:
            seconds = spent / len(page)
            for question, code, share in page:
                if code is not None:
                    sheets.append(sheet)
                    items.append(question)
                    codes.append(code)
                    shares.append(share)
                    # An honest person is quick on a question that they have met before.
                    times.append(0 if question in seen else seconds)
                seen.add(question)
        if progress:
            progress((sheet + 1) / len(closed))
    extra_time = np.array([row.extra_minutes > 0 for row in closed], bool)
    return Sitting(owner, extra_time, *map(np.asarray, (sheets, items, codes, shares, times)))


def _page_reader(db: Reads) -> Callable[[Step], list[_Given]]:
    """An item stays one question through new keys and wording, until its options change."""
    questions: dict[tuple[str, str], int] = {}
    codes: dict[int, dict[Hashable, int]] = defaultdict(dict)

    @cache
    def question(version_id: str) -> _Question:
        item = db.read(item_versions.load, version_id).item
        number = questions.setdefault((item.name, repr(item.answer_form())), len(questions))
        return _Question(number, float(item.marks), item.has_typed_answers, codes[number])

    def read_page(step: Step) -> list[_Given]:
        given, earned = step.answers or {}, step.marks or {}
        page: list[_Given] = []
        for each in step.shown.items:
            name, asked = each.name, question(each.version_id)
            share = min(max(earned[name] / asked.worth, 0.0), 1.0)
            is_blank = name in given and not given[name]
            page.append(
                (asked.number, None if is_blank else asked.code(given.get(name), share), share)
            )
        return page

    return read_page


def _timed_pages(db: Reads, closed: Sequence[Row]) -> Iterator[list[tuple[list[_Given], float]]]:
    """Each attempt's pages and their seconds: with free navigation, over all its visits."""
    for few, given in pages.Reader(_page_reader(db)).each(db, closed):
        waits = db.read(pages.waits, [row.id for row in few])
        free = db.read(_bookmarks, [row.id for row in few if row.navigation == "free"])
        for row in few:
            numbers, own = given.get(row.id, pages.NOTHING)
            if row.id in free:
                seconds = [free[row.id].seconds.get(number, 0) for number in numbers]
            else:
                seconds = [max(waits.get((row.id, number), 0), 0) for number in numbers]
            yield list(zip(own, seconds, strict=True))


def _bookmarks(conn: Connection, ids: list[str]) -> dict[str, Bookmarks]:
    rows = conn.execute(select(*attempts.c["id", "bookmarks"]).where(attempts.c.id.in_(ids)))
    return {row.id: Bookmarks.model_validate_json(row.bookmarks or "{}") for row in rows}
