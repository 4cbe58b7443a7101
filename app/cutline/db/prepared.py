"""Statements that every answer runs, compiled once and handed straight to the driver.

`conn.execute` looks up, binds and wraps each time, which costs several times what SQLite does.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, Dialect, Select, UpdateBase

from cutline.db.internals import raise_as_executed
from cutline.db.statements import Query

Convert = Callable[[Any], Any]


class _Compiled(NamedTuple):
    sql: str
    parameters: list[tuple[str, Convert | None]]
    constants: dict[str, Any]
    conversions: list[tuple[int, Convert]]  # of the columns that need one


class Prepared:
    """One query, or changes to different rows. Tables' Python-side defaults are not applied."""

    def __init__(self, *statements: Query | UpdateBase) -> None:
        self._statements = statements
        self._by_dialect: dict[str, list[_Compiled]] = {}

    def run(self, conn: Connection, values: Mapping[str, object]) -> Sequence[Sequence[Any]]:
        """A query's rows, which have no names."""
        rows: Sequence[Sequence[Any]] = ()
        for statement in self._by_dialect.get(conn.dialect.name) or self._compile(conn.dialect):
            rows = _run(conn, statement, values)
        return rows

    def _compile(self, dialect: Dialect) -> list[_Compiled]:
        statements = self._statements
        if dialect.name == "postgresql":  # it gets one statement, which saves round trips
            first, *others = statements
            statements = (first.add_cte(*(other.cte() for other in others)),)
        self._by_dialect[dialect.name] = [_compiled(each, dialect) for each in statements]
        return self._by_dialect[dialect.name]


def _compiled(statement: Query | UpdateBase, dialect: Dialect) -> _Compiled:
    compiled = statement.compile(dialect=dialect, column_keys=[])
    binds = [(name, compiled.binds[name]) for name in compiled.positiontup or ()]
    columns = statement.selected_columns if isinstance(statement, Select) else ()
    readers = (c.type.dialect_impl(dialect).result_processor(dialect, None) for c in columns)
    return _Compiled(
        sql=compiled.string,
        parameters=[(n, b.type.dialect_impl(dialect).bind_processor(dialect)) for n, b in binds],
        constants={name: bind.value for name, bind in binds if not bind.required},
        conversions=[(place, read) for place, read in enumerate(readers) if read],
    )


def _run(
    conn: Connection, statement: _Compiled, values: Mapping[str, object]
) -> Sequence[Sequence[Any]]:
    if statement.constants:
        values = {**statement.constants, **values}
    given = [write(values[n]) if write else values[n] for n, write in statement.parameters]
    cursor = conn.connection.cursor()
    try:
        cursor.execute(statement.sql, given)
        rows = [list(row) for row in cursor.fetchall()]
    except BaseException as error:
        raise_as_executed(conn, error, statement.sql, cursor)
    for row in rows:
        for place, read in statement.conversions:
            if row[place] is not None:
                row[place] = read(row[place])
    return rows
