"""The console's forms that have been sent, so that a second copy does nothing."""

from sqlalchemy import Column, LargeBinary, Table

from cutline.db.columns import SafeText, UtcDateTime, metadata

sent_forms = Table(
    "sent_forms",
    metadata,
    Column("id", SafeText, primary_key=True),  # a hash of secrets that only the browser has
    Column("expires_at", UtcDateTime, nullable=False, index=True),
    Column("reply", LargeBinary),  # encrypted; empty while the first copy is being handled
    Column("words", SafeText),  # hashes of the reply's words, by which an erasure finds it
)
