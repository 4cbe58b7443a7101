"""Draft the migration from the last schema to the tables: `python migrations/new.py MESSAGE`."""

import sys
from tempfile import TemporaryDirectory

from alembic import command
from sqlalchemy import Connection

from cutline.db.database import connect
from cutline.db.schema import alembic_config, current_revision, migrate


def draft(conn: Connection, message: str) -> None:
    migrate(conn)
    number = int(current_revision(conn) or 0) + 1
    command.revision(alembic_config(conn), message, autogenerate=True, rev_id=f"{number:04}")


if __name__ == "__main__":
    with TemporaryDirectory() as folder, connect(f"sqlite:///{folder}/draft.db") as db:
        db.write(draft, sys.argv[1])
