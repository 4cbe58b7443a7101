"""Technical reports, each kept as it was made. They name no examinee."""

from sqlalchemy import Column, ForeignKey, Table

from cutline.db.columns import SafeText, UtcDateTime, metadata

reports = Table(
    "reports",
    metadata,
    Column("id", SafeText, primary_key=True),
    Column("exam_id", ForeignKey("exams.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("first_day", SafeText, nullable=False),  # as 2027-01-31
    Column("last_day", SafeText, nullable=False),
    Column("made_at", UtcDateTime, nullable=False),
    Column("document", SafeText, nullable=False),
)
