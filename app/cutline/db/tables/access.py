"""Who may do what, and who did."""

from sqlalchemy import JSON, Column, Table

from cutline.db.columns import Moment, Words, metadata

api_keys = Table(
    "api_keys",
    metadata,
    Column("id", Words, primary_key=True),
    Column("name", Words, nullable=False),
    Column("token_hash", Words, nullable=False, unique=True),
    Column("scopes", JSON, nullable=False),
    Column("origins", JSON, nullable=False),
    Column("created_at", Moment, nullable=False),
    Column("revoked_at", Moment),
)

audit_log = Table(
    "audit_log",
    metadata,
    Column("id", Words, primary_key=True),
    Column("at", Moment, nullable=False),
    Column("actor", Words, nullable=False),
    Column("action", Words, nullable=False),
    Column("subject_id", Words, nullable=False, index=True),
    Column("detail", Words, nullable=False),
)
