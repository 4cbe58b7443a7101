"""Clear the rows that nothing points at: those of a deleted bank, or of a job that was cut short.

A running job's rows look the same until its last write. So this runs only while no other job
does, and stops, to begin again later, as soon as one has started.
"""

import re
from collections.abc import Callable, Iterable
from typing import Any

from sqlalchemy import Column, Connection, func, select, tuple_

from cutline.db.tables.banks import (
    bank_items,
    banks,
    calibration_items,
    calibrations,
    item_versions,
    media,
    media_chunks,
)
from cutline.db.tables.exams import exam_versions
from cutline.db.tables.standards import standard_questions
from cutline.db.tables.work import jobs as job_table
from cutline.services.banks.media import CHUNKS_PER_WRITE, held
from cutline.services.exams.blueprint import Blueprint
from cutline.services.work import jobs
from cutline.services.work.jobs import ClearLeftovers
from cutline.services.work.run import BATCH, Run

_DIGEST = re.compile("[0-9a-f]{64}")


class _Overtaken(Exception):
    """Another job has started."""


def clear_leftovers(run: Run, request: ClearLeftovers) -> ClearLeftovers:
    at_start = run.db.read(_other_jobs)

    def deleting(*key: Column[Any]) -> Callable[[Connection, list[Any]], None]:
        def delete(conn: Connection, batch: list[Any]) -> None:
            jobs.hold_queue(conn)
            if at_start is None or _other_jobs(conn) != at_start:
                raise _Overtaken
            if key[0].table in (media, media_chunks):
                wanted = held(conn, run.clock())
                batch = [row for row in batch if row[0] not in wanted]
            # Naming each column's values lets both databases use the key's index.
            each = (column.in_({row[n] for row in batch}) for n, column in enumerate(key))
            conn.execute(key[0].table.delete().where(*each, tuple_(*key).in_(batch)))

        return delete

    def delete(rows: Iterable[Any], *key: Column[Any], size: int = BATCH) -> None:
        run.write_in_batches(deleting(*key), map(tuple, rows), size)

    try:
        for table, pointer, owner in (
            (bank_items, bank_items.c.listing_id, banks.c.listing_id),
            (calibration_items, calibration_items.c.calibration_id, calibrations.c.id),
        ):
            delete(run.db.read(_ownerless, pointer, owner), *table.primary_key)
        delete(zip(_unused_versions(run)), item_versions.c.id)
        files, chunks = run.db.read(_unshown_media)
        delete(files, media.c.digest)
        delete(chunks, *media_chunks.primary_key, size=CHUNKS_PER_WRITE)
    except _Overtaken:
        run.db.write(jobs.clear_leftovers_soon, run.clock())
    return request


def _other_jobs(conn: Connection) -> tuple[Any, ...] | None:
    """A value that changes whenever another job starts, or None while one is running."""
    running = func.count().filter(job_table.c.status == "running")
    started = select(running, func.sum(job_table.c.tries), func.max(job_table.c.id))
    others = job_table.c.kind != ClearLeftovers.job_kind, job_table.c.tries > 0
    busy, *mark = conn.execute(started.where(*others)).one()
    return None if busy else tuple(mark)


def _ownerless(conn: Connection, pointer: Column[str], owner: Column[str]) -> list[Any]:
    key = pointer.table.primary_key
    return list(conn.execute(select(*key).where(pointer.not_in(select(owner))).order_by(*key)))


def _unused_versions(run: Run) -> list[str]:
    """Those in no bank, study or exam, and not in the history of one that is."""
    unused, listed = run.db.read(_versions)

    def keep(version_ids: Iterable[str | None]) -> None:
        for version_id in version_ids:
            while version_id in unused:
                version_id = unused.pop(version_id)

    keep(listed)
    for exam_version_id in run.db.read(_exam_version_ids) if unused else ():
        for blueprint in run.db.read(_blueprint, exam_version_id):
            keep(Blueprint.model_validate_json(blueprint).items.values())
    return sorted(unused)


def _versions(conn: Connection) -> tuple[dict[str, str | None], list[str]]:
    """In one snapshot: the version before each version, and those that banks and studies list."""
    rows = conn.execute(select(*item_versions.c["id", "previous_id"]))
    previous = {row.id: row.previous_id for row in rows}
    holders = (*bank_items.c["version_id", "draft_id"], standard_questions.c.version_id)
    return previous, [each for column in holders for each in conn.scalars(select(column)) if each]


def _exam_version_ids(conn: Connection) -> list[str]:
    return list(conn.scalars(select(exam_versions.c.id)))


def _blueprint(conn: Connection, version_id: str) -> list[str]:
    return list(conn.scalars(select(exam_versions.c.blueprint).filter_by(id=version_id)))


def _unshown_media(conn: Connection) -> tuple[list[Any], list[Any]]:
    """The keys of the files that no item names, and of their chunks."""
    naming = select(item_versions.c.content).where(item_versions.c.content.contains("media"))
    contents = conn.scalars(naming.execution_options(yield_per=BATCH))
    shown = {digest for content in contents for digest in _DIGEST.findall(content)}
    files, chunks = (
        [row for row in conn.execute(select(*table.primary_key)) if row.digest not in shown]
        for table in (media, media_chunks)
    )
    return files, chunks
