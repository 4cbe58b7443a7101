"""When the database was last backed up, and whether that is too long ago."""

from datetime import datetime, timedelta
from typing import IO

from pydantic import Field
from sqlalchemy import Connection, func, inspect, select

from cutline.db.backup import Manifest, restore_backup
from cutline.db.statements import insert_new
from cutline.db.tables.access import audit_log
from cutline.db.tables.banks import banks
from cutline.db.tables.work import last_backup
from cutline.services.values import Value


class BackupStatus(Value):
    last_made_at: datetime | None = Field(description="By `cutline backup`. Null if never.")
    overdue: bool = Field(description="Whether the console warns administrators.")


def status(conn: Connection, warning_days: int, now: datetime) -> BackupStatus:
    made_at = conn.scalar(select(last_backup.c.made_at))
    overdue = warning_days > 0 and _at_risk(conn, made_at, now - timedelta(days=warning_days))
    return BackupStatus(last_made_at=made_at, overdue=overdue)


def _at_risk(conn: Connection, made_at: datetime | None, long_ago: datetime) -> bool:
    if made_at and made_at >= long_ago:
        return False
    # First work gets the same grace as a backup. No attempt is older than its bank.
    return bool(conn.scalar(select(banks.c.id).where(banks.c.created_at < long_ago).limit(1)))


def record(conn: Connection, made_at: datetime) -> None:
    # The backup before an upgrade may be made by the new release, of the old schema.
    if inspect(conn).has_table(last_backup.name):
        conn.execute(insert_new(conn, last_backup).values(id=1, made_at=made_at))
        conn.execute(last_backup.update().values(made_at=made_at))


def restore(conn: Connection, file: IO[bytes]) -> Manifest:
    """A backup holds the time of the one before it, but is itself the newest of what it holds."""
    manifest = restore_backup(conn, file)
    record(conn, manifest.made_at)
    return manifest


def installation(conn: Connection) -> str | None:
    """What tells this database, and any restored from it, from others. None until it is used."""
    if not inspect(conn).has_table(audit_log.name):
        return None
    first_entry: str | None = conn.scalar(select(func.min(audit_log.c.id)))
    return first_entry
