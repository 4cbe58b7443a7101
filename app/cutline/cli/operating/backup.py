"""`cutline backup` and `cutline restore`."""

import sys
import time
from datetime import timedelta
from pathlib import Path
from typing import Annotated

import typer

from cutline.clock import utc_now
from cutline.errors import CutlineError, InvalidInput

LOOK_SECONDS = 60
RETRY_SECONDS = 600

commands = typer.Typer()


@commands.command()
def backup(
    path: Annotated[Path, typer.Argument(help="The zip file to create; with --keep, a folder.")],
    keep: Annotated[
        int | None, typer.Option(min=1, help="Add a backup to the folder, and keep this many.")
    ] = None,
    every: Annotated[
        int | None,
        typer.Option(min=1, max=8760, metavar="HOURS", help="Stay running, and do so this often."),
    ] = None,
) -> None:
    """Save everything to one file. It is safe during an exam."""
    from cutline.cli.operating.backup_files import save_file, save_next
    from cutline.db.database import connect
    from cutline.settings import read_settings

    url = read_settings().database_url
    if keep is None and (every or path.is_dir()):
        raise InvalidInput("Say how many backups the folder should keep, as in --keep 7.")
    if keep and (path.is_file() or path.suffix == ".zip"):
        raise InvalidInput(f"With --keep, name a folder. {path} is the name of a file.")
    while keep and every:
        time.sleep(save_if_due(url, path, keep, timedelta(hours=every)))
    with connect(url) as db:
        if keep:
            save_next(db, path, keep, utc_now())
        else:
            save_file(db, path, utc_now())


def save_if_due(url: str, folder: Path, keep: int, every: timedelta) -> int:
    """Return the seconds to wait before looking again."""
    from cutline.cli.operating.backup_files import is_due, save_next
    from cutline.db.database import connect

    try:
        with connect(url) as db:
            if is_due(db, folder, every, utc_now()):
                save_next(db, folder, keep, utc_now())
    except CutlineError as error:
        print(f"Error: {error.message} Next try in {RETRY_SECONDS // 60} minutes.", file=sys.stderr)
        return RETRY_SECONDS
    return LOOK_SECONDS


@commands.command()
def restore(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="A backup.")],
) -> None:
    """Load a backup into an unused database, SQLite or PostgreSQL."""
    from cutline.cli.operating.backup_files import contents
    from cutline.db.database import connect
    from cutline.services.work import backups
    from cutline.settings import read_settings

    with file.open("rb") as source, connect(read_settings().database_url) as db:
        manifest = db.write(backups.restore, source)
    made = f"{manifest.made_at:%Y-%m-%d %H:%M} UTC"
    print(f"Restored {contents(manifest)} as of {made}.", file=sys.stderr)
