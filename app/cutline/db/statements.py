"""Statements that the two databases spell differently, and shapes that every service needs."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Generic, TypeVar

from sqlalchemy import (
    ColumnElement,
    Connection,
    Executable,
    Insert,
    Select,
    Table,
    func,
    select,
)
from sqlalchemy import Row as TypedRow
from sqlalchemy.dialects import postgresql, sqlite

from cutline.errors import InvalidInput, NotFound

T = TypeVar("T")
Row = TypedRow[*tuple[Any, ...]]
Query = Select[*tuple[Any, ...]]

PAGE_SIZE = 50


@dataclass(frozen=True)
class Page(Generic[T]):
    rows: Sequence[T]
    next_cursor: str | None


def insert_new(conn: Connection, table: Table) -> Insert:
    """An insert that passes over rows which are there already."""
    return _insert_new(conn.dialect.name, table)


@cache
def _insert_new(dialect: str, table: Table) -> Insert:
    if dialect == "postgresql":
        return postgresql.insert(table).on_conflict_do_nothing()
    return sqlite.insert(table).on_conflict_do_nothing()


def locked(query: Query, of: Table | None = None, *, skip_locked: bool = False) -> Query:
    """Hold the rows until the write ends. docs/architecture.md gives the order of locks.

    This is FOR NO KEY UPDATE. PostgreSQL checks a row's foreign keys again when a transaction
    changes it twice, so a plain FOR UPDATE on an enrolment would deadlock with a last answer.
    """
    return query.with_for_update(of=of, key_share=True, skip_locked=skip_locked)


def lock_name(conn: Connection, name: str) -> None:
    """Hold a lock, for which there is no row, until the write ends."""
    if conn.dialect.name == "postgresql":  # a write on SQLite holds the only lock already
        conn.execute(select(func.pg_advisory_xact_lock(zlib.crc32(name.encode()))))


def one(conn: Connection, statement: Executable, what: str, /, **parameters: object) -> Row:
    row = conn.execute(statement, parameters).first()
    if row is None:
        raise NotFound(f"There is no such {what}.")
    return row


def newest_first(
    conn: Connection,
    query: Query,
    id_column: ColumnElement[str],
    cursor: str | None = None,
    limit: int = PAGE_SIZE,
) -> Page[Row]:
    """One page of `query`, which must select `id_column`."""
    if cursor:
        query = query.where(id_column < cursor)
    rows = conn.execute(query.order_by(id_column.desc()).limit(limit + 1)).all()
    return Page(rows[:limit], rows[limit - 1]._mapping[id_column] if len(rows) > limit else None)


def in_order(
    conn: Connection,
    query: Query,
    position: ColumnElement[int],
    cursor: str | None = None,
    limit: int = PAGE_SIZE,
) -> Page[Row]:
    """One page of `query`, which must select the unique `position`."""
    if cursor:
        if not (cursor.isascii() and cursor.isdigit() and len(cursor) < 10):
            raise InvalidInput("The cursor is not one that this list gave.")
        query = query.where(position >= int(cursor))
    rows = conn.execute(query.order_by(position).limit(limit + 1)).all()
    return Page(rows[:limit], str(rows[limit]._mapping[position]) if len(rows) > limit else None)
