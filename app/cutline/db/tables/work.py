"""Slow work, and the files that wait for it."""

from sqlalchemy import JSON, Column, Float, Integer, LargeBinary, Table

from cutline.db.columns import SafeText, UtcDateTime, metadata

jobs = Table(
    "jobs",
    metadata,
    Column("id", SafeText, primary_key=True),
    Column("kind", SafeText, nullable=False),
    Column("request", SafeText, nullable=False),
    Column("actor", SafeText, nullable=False),
    Column("status", SafeText, nullable=False, index=True),
    Column("priority", Integer, nullable=False),
    Column("tries", Integer, nullable=False, default=0),
    Column("writes", Integer, nullable=False, default=0),
    Column("made", SafeText),  # what its one decisive write returned, as JSON
    Column("progress", Float, nullable=False, default=0.0),
    Column("lease_until", UtcDateTime),
    Column("result", SafeText),
    Column("error", JSON(none_as_null=True)),
    Column("created_at", UtcDateTime, nullable=False),
)

upload_chunks = Table(
    "upload_chunks",
    metadata,
    Column("upload_id", SafeText, primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("filename", SafeText, nullable=False),
    Column("created_at", UtcDateTime, nullable=False, index=True),
    Column("data", LargeBinary, nullable=False),
)

idempotent_calls = Table(
    "idempotent_calls",
    metadata,
    Column("id", SafeText, primary_key=True),  # a hash of the API key and the Idempotency-Key
    Column("fingerprint", SafeText, nullable=False),
    Column("created_at", UtcDateTime, nullable=False, index=True),
    Column("job_id", SafeText),
    Column("attended_at", UtcDateTime),  # when a server last meant to send the reply
    Column("status", Integer),  # empty while its job runs
    Column("reply", LargeBinary),
    Column("words", SafeText),  # hashes of the reply's words, by which an erasure finds it
)

# At most one row.
last_backup = Table(
    "last_backup",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("made_at", UtcDateTime, nullable=False),
)
