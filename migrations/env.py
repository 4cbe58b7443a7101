"""Alembic's entry point. `cutline.db.schema` supplies the connection and its transaction."""

from alembic import context
from sqlalchemy import TypeDecorator

from cutline.db.tables import metadata


def render_item(kind: str, value: object, _context: object) -> str | bool:
    """Write plain types into migrations, so that they never depend on the application's code."""
    if kind == "type" and isinstance(value, TypeDecorator):
        return f"sa.{value.impl_instance!r}"
    return False


context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=metadata,
    render_as_batch=True,
    render_item=render_item,
    transactional_ddl=True,
)
context.run_migrations()
