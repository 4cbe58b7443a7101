"""Stored answers that today's rules of marking would mark otherwise.

A release that changes those rules sets `marks_check` to "due" on every attempt with answers. The
check then clears it, or sets it to "differs", or to "unreadable" where today's rules cannot say.
The marks stand until staff apply the change. Those that they have "kept" raise no more notices.
"""

import time
from collections.abc import Collection, Sequence

from pydantic import Field
from sqlalchemy import Connection

from cutline.db.statements import PAGE_SIZE, Page, locked, newest_first
from cutline.db.tables.attempts import attempts
from cutline.items.score import Total
from cutline.marks import Mark
from cutline.services.access import audit
from cutline.services.access.audit import Stamp
from cutline.services.attempts import marks, store
from cutline.services.attempts.model import Attempt, Step
from cutline.services.banks import item_versions
from cutline.services.corrections.remarking import (
    NothingToCorrect,
    Previewed,
    Remarking,
    Rescored,
    Tally,
    digest,
)
from cutline.services.exams import exams
from cutline.services.results import history
from cutline.services.results.marks_check import attempts_checked_as
from cutline.services.results.recomputing import Marked, marked_now
from cutline.services.values import Value
from cutline.services.work.jobs import JobRequest
from cutline.services.work.run import PAUSE_SECONDS, Run

ATTEMPTS_PER_WRITE = 25
_DIFFERING = ("differs", "kept")


class MarkingChange(Value):
    attempt_id: str
    exam_id: str
    step: int
    item: str
    answer: str
    key: list[str]
    right: bool = Field(description="Whether the mark that stands is full marks.")
    score: Total = Field(description="The marks that stand.")
    new_score: Total = Field(description="The marks that today's rules give.")
    out_of: Total


class MarkingApplied(Previewed):
    item: str | None = Field(None, max_length=200, description="Only the answers to this item.")


class MarkAgain(MarkingApplied, JobRequest):
    job_kind = "MarkAgain"

    exam_id: str


def unchecked(conn: Connection, exam_id: str | None = None) -> bool:
    return conn.scalar(attempts_checked_as(exam_id, "due").limit(1)) is not None


def check_some(conn: Connection, exam_id: str | None = None) -> None:
    due = locked(attempts_checked_as(exam_id, "due").limit(ATTEMPTS_PER_WRITE), skip_locked=True)
    for attempt_id in conn.scalars(due).all():
        given = (step for step in store.steps(conn, attempt_id) if step.answers)
        shown = (each.version_id for step in given for each in step.shown.items)
        if any(item_versions.load(conn, each).item.has_typed_answers for each in shown):
            _check(conn, store.get(conn, attempt_id))
        else:  # nothing was typed, so its exam version need not be loaded
            conn.execute(attempts.update().filter_by(id=attempt_id).values(marks_check=None))


def newest(
    conn: Connection, exam_id: str, cursor: str | None = None, limit: int = PAGE_SIZE
) -> Page[MarkingChange]:
    """`limit` counts attempts."""
    exams.get(conn, exam_id)
    page = newest_first(
        conn, attempts_checked_as(exam_id, *_DIFFERING), attempts.c.id, cursor, limit
    )
    found = [each for row in page.rows for each in _changes(conn, store.get(conn, row.id))]
    return Page(found, page.next_cursor)


def keep(conn: Connection, exam_id: str, stamp: Stamp) -> None:
    """End the notices. The answers stay listed, and the change can still be applied."""
    exams.get(conn, exam_id)
    differing = attempts_checked_as(exam_id, "differs")
    if conn.scalars(locked(differing.order_by(attempts.c.id))).all():
        kept = attempts.update().where(attempts.c.id.in_(differing)).values(marks_check="kept")
        conn.execute(kept)
        audit.record(conn, stamp, "exam.marks_kept", exam_id)


def any_kept(conn: Connection, exam_id: str) -> bool:
    return conn.scalar(attempts_checked_as(exam_id, "kept").limit(1)) is not None


def mark_again(run: Run, request: MarkAgain) -> Rescored:
    """Each attempt is one transaction's work, so after a crash the rest are still listed."""
    exam = run.db.read(exams.get, request.exam_id)
    while run.db.read(unchecked, exam.id):
        run.db.write(check_some, exam.id)
        time.sleep(PAUSE_SECONDS)
    differing = run.db.read(_differing, exam.id, request.item)
    if not differing:
        raise NothingToCorrect("Today's marking agrees with every stored mark of this exam.")
    preview_id, ids, tally = digest(set(differing.values())), list(differing), Tally()
    if not request.preview:
        request.check_previewed(preview_id)
        run.db.write(audit.record, run.stamp, "exam.marked_again", exam.id)
    confirmed = set(request.confirm_lower)
    for first in range(0, len(ids), ATTEMPTS_PER_WRITE):
        run.report(first / len(ids))
        batch = ids[first : first + ATTEMPTS_PER_WRITE]
        if request.preview:
            tally.add(run.db.read(_previewed, batch, request.item))
        else:
            done = run.db.write(_applied, batch, confirmed, request, run.stamp)
            tally.add(done, confirmed)
            time.sleep(PAUSE_SECONDS)
    return tally.report({exam.id: exam.title}, preview_id if request.preview else None)


def _differing(conn: Connection, exam_id: str, item: str | None) -> dict[str, str]:
    """Each attempt's exam version, in the order in which attempts are locked."""
    query = attempts_checked_as(exam_id, *_DIFFERING).add_columns(
        *attempts.c["version_id", "marks_check"]
    )
    return {
        row.id: row.version_id
        for row in conn.execute(query.order_by(attempts.c.id)).all()
        # A key may have been corrected since its marks were kept.
        if (item is None and row.marks_check == "differs")
        or _changes(conn, store.get(conn, row.id), item)
    }


def _check(conn: Connection, attempt: Attempt) -> None:
    steps, version = store.steps(conn, attempt.id), attempt.version
    today = [mark for step in steps for mark in marks.disputed(conn, version, step).values()]
    differs = any(mark is not None for mark in today)
    found = "differs" if differs else "unreadable" if today else None
    if not (differs and attempt.marks_check == "kept"):
        store.change(conn, attempt, marks_check=found)


def _changes(conn: Connection, attempt: Attempt, item: str | None = None) -> list[MarkingChange]:
    steps = store.steps(conn, attempt.id)
    return [
        _change(conn, attempt, step, name, mark)
        for step in steps
        for name, mark in _new_marks(conn, attempt, step, item).items()
    ]


def _change(conn: Connection, attempt: Attempt, step: Step, name: str, mark: Mark) -> MarkingChange:
    item = item_versions.load(conn, attempt.version.blueprint.items[name]).item
    stands = marks.marks_of(conn, attempt.version, step)[name]
    answer = (step.answers or {})[name]
    if isinstance(answer, dict):
        answer = " ".join(f"[{part}] {given}" for part, given in answer.items())
    return MarkingChange(
        attempt_id=attempt.id,
        exam_id=attempt.exam_id,
        step=step.number,
        item=name,
        answer=str(answer),
        key=item.key_texts(),
        right=stands == item.marks,
        score=stands,
        new_score=mark,
        out_of=item.marks,
    )


def _new_marks(conn: Connection, attempt: Attempt, step: Step, item: str | None) -> dict[str, Mark]:
    today = marks.disputed(conn, attempt.version, step)
    return {name: mark for name, mark in today.items() if mark is not None and item in (None, name)}


def _previewed(conn: Connection, attempt_ids: Sequence[str], item: str | None) -> list[Remarking]:
    return [_remarking(conn, store.get(conn, attempt_id), item) for attempt_id in attempt_ids]


def _applied(
    conn: Connection,
    attempt_ids: Sequence[str],
    confirmed: Collection[str],
    asked: MarkAgain,
    stamp: Stamp,
) -> list[Remarking]:
    done = []
    for attempt in [store.lock(conn, attempt_id) for attempt_id in attempt_ids]:
        if names := [change.item for change in _changes(conn, attempt, asked.item)]:
            history.note(conn, attempt.id, stamp, "marked_again", ", ".join(names), asked.reason)
            done.append(_remarking(conn, attempt, asked.item))
            done[-1].store(conn, attempt.id in confirmed, stamp)
        _check(conn, attempt)
    return done


def _remarking(conn: Connection, attempt: Attempt, item: str | None) -> Remarking:
    before, version = marked_now(conn, attempt), attempt.version
    after = [
        marks.with_remarks(version, step, _new_marks(conn, attempt, step, item), attempt.revision)
        for step in before.steps
    ]
    return Remarking.of(conn, attempt, before, Marked(version, after))
