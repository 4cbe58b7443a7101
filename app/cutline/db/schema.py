"""Bring a database to this release's schema."""

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection

from cutline.db.statements import lock_name
from cutline.errors import Conflict
from cutline.paths import MIGRATIONS


def migrate(conn: Connection, revision: str = "head") -> None:
    # Of two servers that start at once, the second waits here and then finds nothing to do.
    lock_name(conn, "migrations")
    config = alembic_config(conn)
    known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
    current = current_revision(conn)
    if current is not None and current not in known:
        raise Conflict(
            f"The database was written by a newer Cutline (schema {current}). Upgrade Cutline.",
            code="database_too_new",
        )
    command.upgrade(config, revision)


def current_revision(conn: Connection) -> str | None:
    return MigrationContext.configure(conn).get_current_revision()


def alembic_config(conn: Connection) -> Config:
    config = Config(attributes={"connection": conn})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    return config
