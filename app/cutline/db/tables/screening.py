"""What screening found. Nothing that an examinee can read may come from these tables."""

from sqlalchemy import JSON, Column, Float, ForeignKey, Integer, Table, UniqueConstraint

from cutline.db.columns import SafeText, UtcDateTime, metadata

# Each exam's latest screening.
screenings = Table(
    "screenings",
    metadata,
    Column("exam_id", ForeignKey("exams.id", ondelete="CASCADE"), primary_key=True),
    Column("at", UtcDateTime, nullable=False),
    Column("attempts", Integer, nullable=False),
    Column("compared", Integer, nullable=False),
    Column("timed", Integer, nullable=False),
    Column("found", Integer, nullable=False),
    Column("by_chance", Float, nullable=False),
    Column("by_chance_at_most", Float, nullable=False),
    Column("notes", JSON, nullable=False),
)

# What every screening looked for, and among which attempts: no flag means nothing outside these.
screened_spans = Table(
    "screened_spans",
    metadata,
    Column("id", SafeText, primary_key=True),
    Column("exam_id", ForeignKey("exams.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("kind", SafeText, nullable=False),  # of flag
    Column("first_start", UtcDateTime, nullable=False),
    Column("last_start", UtcDateTime, nullable=False),
    Column("at", UtcDateTime, nullable=False),
)

flags = Table(
    "flags",
    metadata,
    Column("id", SafeText, primary_key=True),
    Column("exam_id", ForeignKey("exams.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("attempt_id", ForeignKey("attempts.id", ondelete="CASCADE"), nullable=False),
    Column("kind", SafeText, nullable=False),
    Column("why", SafeText, nullable=False),  # names nobody
    # The attempt that it is like. Erasing that one's examinee empties this.
    Column("other_attempt_id", ForeignKey("attempts.id", ondelete="SET NULL"), index=True),
    Column("raised_at", UtcDateTime, nullable=False),
    Column("cleared_at", UtcDateTime),
    Column("cleared_by", SafeText),
    Column("note", SafeText),
    UniqueConstraint("attempt_id", "kind"),
)
