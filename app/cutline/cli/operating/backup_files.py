"""Save a backup as one file, or as the next in a folder that keeps the last few."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from pathlib import Path

from sqlalchemy.exc import DBAPIError

from cutline.cli.operating.whole_files import whole_file
from cutline.db.backup import Manifest, read_manifest, write_backup
from cutline.db.database import BlockingDatabase
from cutline.errors import CutlineError, InvalidInput, Unavailable
from cutline.services.work import backups

ROOM_TO_GROW = 1.25


def save_file(db: BlockingDatabase, file: Path, now: datetime, series: str | None = None) -> None:
    with _writing(file):
        if file.exists():
            raise InvalidInput(f"{file} exists already, and a backup never overwrites.")
        with whole_file(file) as out:
            manifest = db.read(write_backup, out, now, series)
    print(f"Saved {contents(manifest)} to {file}.", file=sys.stderr)
    try:
        db.write(backups.record, now)
    except (CutlineError, DBAPIError):  # a database that is full or read-only is worth saving too
        print("The database cannot be written to, so the console does not know.", file=sys.stderr)


def save_next(db: BlockingDatabase, folder: Path, keep: int, now: datetime) -> None:
    series = db.read(backups.installation)
    if series is None:
        raise InvalidInput("This database has never been used. Check CUTLINE_DATABASE_URL.")
    with _writing(folder):
        folder.mkdir(mode=0o700, exist_ok=True)
        earlier = [folder / _name(made_at) for made_at in _made(folder, series, now)]
        # The database may be on this disk, and filling it would stop an exam.
        if earlier and shutil.disk_usage(folder).free < ROOM_TO_GROW * earlier[0].stat().st_size:
            raise Unavailable(f"{folder} has no room for another backup. None was deleted.")
        save_file(db, folder / _name(now), now, series)
        _sync_names(folder)
        for file in earlier[keep - 1 :]:
            file.unlink(missing_ok=True)
            print(f"Deleted {file}.", file=sys.stderr)


def is_due(db: BlockingDatabase, folder: Path, every: timedelta, now: datetime) -> bool:
    """One is due in each period, counted from midnight UTC. The folder says if it has been made."""
    series = db.read(backups.installation)
    if series is None:
        return False
    began = now - timedelta(seconds=now.timestamp() % every.total_seconds())
    with _writing(folder):
        return not any(made_at >= began for made_at in _made(folder, series, now))


def contents(manifest: Manifest) -> str:
    return ", ".join(f"{name}: {manifest.rows[name]:,}" for name in ("banks", "exams", "attempts"))


def _name(made_at: datetime) -> str:
    return f"cutline-{made_at:%Y-%m-%dT%H%M%S}Z.zip"


def _made(folder: Path, series: str, now: datetime) -> list[datetime]:
    """When this database's backups here were made, newest first. A renamed one is not counted."""
    found = []
    for file in folder.glob("cutline-*Z.zip"):
        with suppress(InvalidInput, OSError), file.open("rb") as source:
            manifest = read_manifest(source)
            if manifest.series == series and file.name == _name(manifest.made_at):
                found.append(manifest.made_at)
    return sorted((made_at for made_at in found if made_at <= now), reverse=True)


def _sync_names(folder: Path) -> None:
    """So that a power cut cannot keep a deletion and lose the new file's name."""
    with suppress(OSError):  # Windows and some network disks cannot
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InvalidInput(f"Cannot write {path}: {error.strerror}.") from error
