"""Every answer as it was given. Rows are only added, and an item's last one is its answer."""

from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import Connection, and_, bindparam, func, select

from cutline.db.prepared import Prepared
from cutline.db.tables.attempts import changes
from cutline.marks import from_stored, to_stored
from cutline.services.attempts.model import Change

_MINE = changes.c.attempt_id == bindparam("key")
_ALL = select(changes).where(_MINE).order_by(*changes.c["step", "revision"])
_OF_STEP = _ALL.where(changes.c.step == bindparam("number"))
_LAST = (
    select(*changes.c["step", "item"], func.max(changes.c.revision).label("revision"))
    .where(_MINE)
    .group_by(*changes.c["step", "item"])
    .subquery()
)
_LATEST = Prepared(
    select(changes).join(_LAST, and_(*(changes.c[c.name] == c for c in _LAST.c))).where(_MINE)
)
_ADD = changes.insert()


def latest(conn: Connection, attempt_id: str) -> dict[str, Change]:
    return {each.item: each for each in map(_change, _LATEST.run(conn, {"key": attempt_id}))}


def of_attempt(conn: Connection, attempt_id: str) -> list[Change]:
    return [_change(row) for row in conn.execute(_ALL, {"key": attempt_id}).all()]


def of_step(conn: Connection, attempt_id: str, number: int) -> list[Change]:
    rows = conn.execute(_OF_STEP, {"key": attempt_id, "number": number})
    return [_change(row) for row in rows.all()]


def add(conn: Connection, attempt_id: str, made: Sequence[Change]) -> None:
    rows = [
        each._asdict()
        | {"attempt_id": attempt_id, "mark": None if each.mark is None else to_stored(each.mark)}
        for each in made
    ]
    if rows:
        conn.execute(_ADD, rows)


def erase(conn: Connection, attempt_id: str, step_numbers: Collection[int]) -> None:
    these = changes.c.attempt_id == attempt_id, changes.c.step.in_(step_numbers)
    conn.execute(changes.update().where(*these).values(answer=None))


def _change(row: Sequence[Any]) -> Change:
    _, step, revision, item, answer, mark, blank, at = row
    return Change(
        step, revision, item, answer, None if mark is None else from_stored(mark), blank, at
    )
