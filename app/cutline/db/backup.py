"""Backups: a zip of one snapshot, with a file of JSON lines for each table.

The format belongs to neither database, so it also moves data from one to the other.
"""

import base64
import json
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from itertools import islice
from typing import IO, Any
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from pydantic import BaseModel, ValidationError
from sqlalchemy import Connection, DateTime, LargeBinary, Table, select, text

from cutline.db.schema import current_revision, migrate, tables_at
from cutline.errors import Conflict, InvalidInput

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
# A database where these are empty has only been started, and may be restored into.
SIGNS_OF_USE = ("banks", "users", "api_keys")


class Manifest(BaseModel):
    format_version: int
    revision: str
    made_at: datetime
    rows: dict[str, int]
    series: str | None = None  # whose later backups may replace this one


def write_backup(
    conn: Connection, file: IO[bytes], now: datetime, series: str | None = None
) -> Manifest:
    """It only reads, so examinees go on answering, and it leaves an older schema as it is."""
    revision = current_revision(conn)
    if revision is None:
        raise InvalidInput("This database holds nothing of Cutline's. Check CUTLINE_DATABASE_URL.")
    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        rows = {table.name: _dump(conn, table, archive) for table in tables_at(revision)}
        manifest = Manifest(
            format_version=FORMAT_VERSION, revision=revision, made_at=now, rows=rows, series=series
        )
        archive.writestr(MANIFEST, manifest.model_dump_json())
    return manifest


def restore_backup(conn: Connection, file: IO[bytes]) -> Manifest:
    """Load into the schema that the backup was made from, then migrate. All or nothing."""
    with _opened(file) as (archive, manifest):
        if manifest.format_version > FORMAT_VERSION:
            raise InvalidInput("This backup was made by a newer Cutline. Upgrade Cutline.")
        tables = tables_at(manifest.revision)
        _clear_unused(conn)
        migrate(conn, manifest.revision)
        for table in tables:
            if _load(conn, table, archive) != manifest.rows[table.name]:
                raise BadZipFile(f"rows of {table.name} are missing")
    migrate(conn)
    return manifest


def read_manifest(file: IO[bytes]) -> Manifest:
    with _opened(file) as (_, manifest):
        return manifest


@contextmanager
def _opened(file: IO[bytes]) -> Iterator[tuple[ZipFile, Manifest]]:
    try:
        with ZipFile(file) as archive:
            yield archive, Manifest.model_validate_json(archive.read(MANIFEST))
    except (BadZipFile, KeyError, ValidationError, json.JSONDecodeError, zlib.error) as error:
        raise InvalidInput(f"This file is damaged, or is no Cutline backup ({error}).") from error


def _clear_unused(conn: Connection) -> None:
    if (revision := current_revision(conn)) is None:
        return
    tables = tables_at(revision)
    if any(conn.execute(select(t).limit(1)).first() for t in tables if t.name in SIGNS_OF_USE):
        raise Conflict(
            "This database is in use, and a restore never overwrites. "
            "Point CUTLINE_DATABASE_URL at a new one."
        )
    for table in reversed(tables):
        table.drop(conn)
    conn.execute(text("DROP TABLE alembic_version"))


def _dump(conn: Connection, table: Table, archive: ZipFile) -> int:
    count = 0
    query = select(table).execution_options(yield_per=_batch_size(table))
    with archive.open(f"{table.name}.jsonl", "w", force_zip64=True) as entry:
        for rows in conn.execute(query).partitions():
            entry.write("".join(_ENCODER.encode(row._asdict()) + "\n" for row in rows).encode())
            count += len(rows)
    return count


def _load(conn: Connection, table: Table, archive: ZipFile) -> int:
    count = 0
    decoders = {c.name: _DECODERS[type(c.type)] for c in table.c if type(c.type) in _DECODERS}
    with archive.open(f"{table.name}.jsonl") as entry:
        while rows := [json.loads(line) for line in islice(entry, _batch_size(table))]:
            for row in rows:
                row.update({n: read(row[n]) for n, read in decoders.items() if row[n] is not None})
            conn.execute(table.insert(), rows)
            count += len(rows)
    return count


def _batch_size(table: Table) -> int:
    holds_files = any(isinstance(column.type, LargeBinary) for column in table.c)
    return 8 if holds_files or table.name in ("calibrations", "exam_versions") else 2000


def _as_text(value: datetime | bytes) -> str:
    return value.isoformat() if isinstance(value, datetime) else base64.b64encode(value).decode()


_ENCODER = json.JSONEncoder(default=_as_text)
_DECODERS: dict[type, Callable[[str], Any]] = {
    DateTime: datetime.fromisoformat,
    LargeBinary: base64.b64decode,
}
