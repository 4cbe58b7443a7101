"""Correct a wrong key, and bring every attempt that it touches up to date.

The new versions are stored in one transaction. Then each attempt moves to its version's successor
in the same transaction that rescores it, so after a crash the rest are those that have not moved.
"""

import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from pydantic import Field
from pydantic_core import to_json
from sqlalchemy import Connection, exists, or_, select

from cutline.db.columns import new_id
from cutline.db.statements import Row
from cutline.db.tables.attempts import attempts, steps
from cutline.db.tables.exams import exam_versions, exams
from cutline.db.tables.reviews import corrections
from cutline.services.access.audit import Stamp
from cutline.services.attempts import marks, store
from cutline.services.banks import banks
from cutline.services.corrections import corrected_versions
from cutline.services.corrections.corrected_versions import NewMarking, Plan
from cutline.services.corrections.impact import Effect
from cutline.services.corrections.marking_changes import MarkAgain, mark_again
from cutline.services.corrections.remarking import (
    NothingToCorrect,
    Previewed,
    Remarking,
    Rescored,
    Tally,
    digest,
    effects_of,
)
from cutline.services.exams import exams as exam_service
from cutline.services.exams import versions
from cutline.services.exams.versions import Version
from cutline.services.results import history
from cutline.services.results.in_bulk import pages
from cutline.services.results.recomputing import BRIEFLY, Grounds, Marked, Page, marked_now
from cutline.services.work.jobs import JobRequest, Priority
from cutline.services.work.run import PAUSE_SECONDS, Run

ATTEMPTS_PER_WRITE, ATTEMPTS_PER_PREVIEW = 25, 1000


class KeyCorrection(Previewed, NewMarking):
    item: str = Field(max_length=200, examples=["Q17"])
    item_version_id: str | None = Field(
        None, description="The version with the wrong key, if the exam now asks something else."
    )


class CorrectKey(KeyCorrection, JobRequest):
    job_kind = "CorrectKey"
    priority = Priority.URGENT

    exam_id: str


class FinishRescoring(JobRequest):
    job_kind = "FinishRescoring"
    priority = Priority.URGENT

    exam_id: str


@dataclass(frozen=True)
class _Move:
    """From a version that holds a wrong key to the one that does not."""

    version_id: str
    target: Version
    items: tuple[str, ...]
    made: Sequence[Row]  # the stored corrections between the two


def correct_key(run: Run, request: CorrectKey) -> Rescored:
    try:
        # This also loads the exam versions, which is too slow to do under a lock.
        plan = run.db.read(_plan, request, run.stamp)
    except NothingToCorrect:
        # The key is right, but older rules of marking may have misread answers to it.
        again = MarkAgain(**request.model_dump(include=set(MarkAgain.model_fields)))
        with suppress(NothingToCorrect):
            return mark_again(run, again)
        raise
    misses_bank = run.db.read(corrected_versions.misses_bank, plan.correction)
    if request.preview:
        run.db.write(corrected_versions.add_items, plan)
        rescored = _preview(run, plan)
    else:
        plan = run.db.write(_store, request, run.stamp)
        rescored = _rescore(run, plan.correction.bank_id, request, plan.versions)
    lost = run.db.read(corrected_versions.lost_citations, plan)
    return rescored.model_copy(update={"misses_bank": misses_bank, "lost_citations": lost})


def finish_rescoring(run: Run, request: FinishRescoring) -> Rescored:
    return _rescore(run, run.db.read(exam_service.get, request.exam_id).bank_id)


def unfinished(conn: Connection, exam_id: str) -> bool:
    """Whether attempts are still on a version whose key has been corrected."""
    query = select(corrections.c.item).join(
        exam_versions, exam_versions.c.id == corrections.c.version_id
    )
    left = exists().where(attempts.c.version_id == corrections.c.version_id)
    return conn.scalar(query.where(exam_versions.c.exam_id == exam_id, left).limit(1)) is not None


def _plan(conn: Connection, request: CorrectKey, stamp: Stamp) -> Plan:
    correction = corrected_versions.correction_of(
        conn, request.exam_id, request.item, request, request.item_version_id
    )
    plan = corrected_versions.plan(conn, correction, stamp)
    if not plan.versions and not _moves(conn, correction.bank_id):
        raise NothingToCorrect(
            f"No exam that Cutline can rescore has another key than this for {request.item}."
        )
    return plan


def _store(conn: Connection, request: CorrectKey, stamp: Stamp) -> Plan:
    """Planned under the bank's lock, so that no version published meanwhile is missed."""
    banks.lock(conn, exam_service.get(conn, request.exam_id).bank_id)
    plan = _plan(conn, request, stamp)
    if plan.versions:
        request.check_previewed(digest(plan.versions))
    corrected_versions.add_items(conn, plan)
    corrected_versions.store(conn, plan, request.reason, stamp)
    return plan


def _preview(run: Run, plan: Plan) -> Rescored:
    moves, tally = run.db.read(_moves, plan.correction.bank_id, plan), Tally()
    reader = pages.Reader(Page)
    for move, attempt_ids in _batches(run, moves, ATTEMPTS_PER_PREVIEW):
        for attempt, effect in run.db.read(_effects, move, attempt_ids, reader, topics=False):
            tally.count(attempt, effect)
    reached = [*plan.versions, *(move.version_id for move in moves)]
    return tally.report(run.db.read(_titles, reached), digest(plan.versions))


def _rescore(
    run: Run, bank_id: str, request: CorrectKey | None = None, corrected: Collection[str] = ()
) -> Rescored:
    tally, reached, reader = Tally(), set(corrected), pages.Reader(Page)
    # An attempt that was starting as the key was corrected is found by the next round.
    while moves := run.db.read(_moves, bank_id):
        reached |= {move.version_id for move in moves}
        for move, attempt_ids in _batches(run, moves, ATTEMPTS_PER_WRITE):
            # A fall was confirmed for this correction, and not for one that has followed it.
            ours = request and move.items[-1] == request.item
            confirmed = set(request.confirm_lower if request and ours else ())
            done = run.db.write(_rescored, move, attempt_ids, reader, confirmed, run.stamp)
            tally.add(done, confirmed)
            time.sleep(PAUSE_SECONDS)
    return tally.report(run.db.read(_titles, reached))


def _moves(conn: Connection, bank_id: str, plan: Plan | None = None) -> list[_Move]:
    """What stored corrections have left to do, and what `plan` would add."""
    stored = corrected_versions.successor_rows(conn, bank_id)
    # Marks are remembered by a version's id, and a planned one still has that of the old.
    planned = {
        old: replace(new, id=new_id()) for old, new in (plan.versions if plan else {}).items()
    }
    moves = []
    for version_id in (*stored, *planned):
        if conn.scalar(select(exists().where(attempts.c.version_id == version_id))):
            made = corrected_versions.chain(stored, version_id)
            last_id = made[-1].successor_id if made else version_id
            items = [row.item for row in made] + ([plan.correction.corrected.name] if plan else [])
            target = planned.get(last_id) or versions.load(conn, last_id)
            moves.append(_Move(version_id, target, tuple(items), made))
    return moves


def _batches(run: Run, moves: list[_Move], size: int) -> Iterator[tuple[_Move, list[str]]]:
    batches = [
        (move, ids[first : first + size])
        for move in moves
        for ids in [run.db.read(_attempts_on, move.version_id)]
        for first in range(0, len(ids), size)
    ]
    for done, batch in enumerate(batches):
        run.report(done / len(batches))
        yield batch


def _attempts_on(conn: Connection, version_id: str) -> list[str]:
    """Running attempts come first, so that as few as can be finish under the wrong key."""
    query = select(attempts.c.id).where(attempts.c.version_id == version_id)
    return list(conn.scalars(query.order_by(attempts.c.status != "open", attempts.c.id)).all())


def _rescored(
    conn: Connection,
    move: _Move,
    attempt_ids: list[str],
    reader: pages.Reader[Page],
    confirmed: Collection[str],
    stamp: Stamp,
) -> list[Remarking]:
    waiting = store.lock_all(conn, attempt_ids, move.version_id)
    effects = _effects(conn, move, waiting, reader, topics=True)
    found = [_remarking(conn, move, row.id, effect) for row, effect in effects]
    moved = attempts.update().where(attempts.c.id.in_(waiting))
    conn.execute(moved.values(version_id=move.target.id))
    # The corrected key may be the one that today's rules of marking read otherwise.
    conn.execute(moved.where(attempts.c.marks_check == "differs").values(marks_check="due"))
    for remarking in found:
        _apply(conn, remarking, move, remarking.attempt.id in confirmed, stamp)
    return found


def _effects(
    conn: Connection,
    move: _Move,
    attempt_ids: list[str],
    reader: pages.Reader[Page],
    *,
    topics: bool,
) -> list[tuple[Row, Effect | None]]:
    """On each attempt that the move may touch."""
    # Most adaptive attempts never met the item, and are passed over without being loaded.
    names = (steps.c.shown.contains(to_json(n).decode(), autoescape=True) for n in move.items)
    met = exists().where(steps.c.attempt_id == attempts.c.id)
    # But a new worth also counts for those whose time ran out before they reached it.
    outcomes = versions.load(conn, move.version_id).blueprint.form.item_outcomes
    if outcomes == move.target.blueprint.form.item_outcomes:
        met = met.where(or_(*names))
    query = BRIEFLY.where(attempts.c.id.in_(attempt_ids), met).order_by(attempts.c.id)
    found: list[tuple[Row, Effect | None]] = []
    for few in pages.short_runs(conn.execute(query).all()):
        given, changes = reader.of(pages.texts(conn, [row.id for row in few])), []
        for row in few:
            own = given.get(row.id, pages.NOTHING).pages
            before = Grounds.on(conn, row, versions.load(conn, row.version_id), own)
            changes.append((before, Grounds.on(conn, row, move.target, own)))
        found += zip(few, effects_of(changes, topics=topics), strict=True)
    return found


def _remarking(conn: Connection, move: _Move, attempt_id: str, effect: Effect | None) -> Remarking:
    attempt = store.get(conn, attempt_id)
    before = marked_now(conn, attempt)
    after = [
        marks.with_corrected_keys(conn, move.target, step, attempt.revision)
        for step in before.steps
    ]
    return Remarking(attempt, before, Marked(move.target, after), effect)


def _apply(
    conn: Connection, remarking: Remarking, move: _Move, confirmed: bool, stamp: Stamp
) -> None:
    for row in move.made if remarking.effect else ():
        by = Stamp(row.actor, stamp.now)
        history.note(conn, remarking.attempt.id, by, "key_corrected", row.item, row.reason)
    remarking.store(conn, confirmed, stamp)


def _titles(conn: Connection, version_ids: Collection[str]) -> dict[str, str]:
    query = select(*exams.c["id", "title"]).join(exam_versions).order_by(exams.c.id)
    rows = conn.execute(query.where(exam_versions.c.id.in_(version_ids)))
    return {row.id: row.title for row in rows}
