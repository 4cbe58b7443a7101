"""Standard-setting studies: their questions, panel, ratings and results."""

from sqlalchemy import Boolean, Column, ForeignKey, Integer, Table

from cutline.db.columns import SafeText, UtcDateTime, metadata

standards = Table(
    "standards",
    metadata,
    Column("id", SafeText, primary_key=True),
    Column("bank_id", ForeignKey("banks.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("title", SafeText, nullable=False),
    Column("candidate", SafeText, nullable=False),  # who is barely qualified, in staff's words
    Column("source", SafeText, nullable=False),  # the bank or exam, as it was called at the start
    Column("question_count", Integer, nullable=False),
    Column("round", Integer),  # the one that is open; empty once the study is finished
    Column("created_at", UtcDateTime, nullable=False),
    Column("finished_at", UtcDateTime),
)


def _study() -> ForeignKey:
    return ForeignKey("standards.id", ondelete="CASCADE")


standard_questions = Table(
    "standard_questions",
    metadata,
    Column("standard_id", _study(), primary_key=True),
    Column("number", Integer, primary_key=True),  # from 1
    Column("name", SafeText, nullable=False),
    Column("version_id", ForeignKey("item_versions.id"), nullable=False, index=True),
    # Copied from the version, so that ratings can be read and summed without it.
    Column("worth", SafeText, nullable=False),
    Column("step", SafeText, nullable=False),  # between the marks that it can give
)

panellists = Table(
    "panellists",
    metadata,
    Column("id", SafeText, primary_key=True),
    Column("standard_id", _study(), nullable=False, index=True),
    Column("name", SafeText, nullable=False),
    Column("email", SafeText),
    Column("token", SafeText, unique=True),  # the secret in their link; empty once revoked
    Column("confirmed", Boolean, nullable=False),  # they have handed in round two
    Column("removed_at", UtcDateTime),  # kept only because a closed round counted them
)

ratings = Table(
    "ratings",
    metadata,
    Column("panellist_id", ForeignKey("panellists.id", ondelete="CASCADE"), primary_key=True),
    Column("round", Integer, primary_key=True),
    Column("question", Integer, primary_key=True),
    Column("marks", SafeText, nullable=False),  # an exact fraction
    sqlite_with_rowid=False,
)

# Written when a round closes, and never changed.
standard_rounds = Table(
    "standard_rounds",
    metadata,
    Column("standard_id", _study(), primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("result", SafeText, nullable=False),
)

# The exam versions whose blueprint cites a study, which then cannot be deleted.
citations = Table(
    "citations",
    metadata,
    Column("version_id", ForeignKey("exam_versions.id", ondelete="CASCADE"), primary_key=True),
    Column("standard_id", ForeignKey("standards.id"), nullable=False, index=True),
)
