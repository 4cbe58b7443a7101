"""Which results earn a certificate, and the numbers that were given to them."""

from sqlalchemy import JSON, Column, ForeignKey, Integer, Table

from cutline.db.columns import SafeText, metadata

certificate_rules = Table(
    "certificate_rules",
    metadata,
    Column("exam_id", ForeignKey("exams.id", ondelete="CASCADE"), primary_key=True),
    Column("level", SafeText, nullable=False),
    Column("levels", JSON, nullable=False),  # the exam's when it was chosen, to follow a renaming
    Column("valid_months", Integer),
)

# Only the terms are kept here. The name, level, dates and standing are read from the attempt.
certificates = Table(
    "certificates",
    metadata,
    Column("number", SafeText, primary_key=True),
    # Erasure empties all but the number, which would otherwise say whose result it was.
    Column("attempt_id", ForeignKey("attempts.id", ondelete="CASCADE"), unique=True),
    Column("revision", Integer),  # of the result that it was issued for
    Column("least_level", SafeText),  # as the attempt's version names it; empty if withdrawn
    Column("valid_months", Integer),
)

# The name under which an attempt was sat, kept once an LMS gives its examinee another.
earlier_names = Table(
    "earlier_names",
    metadata,
    Column("attempt_id", ForeignKey("attempts.id", ondelete="CASCADE"), primary_key=True),
    Column("name", SafeText, nullable=False),
)
