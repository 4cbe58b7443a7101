"""Who came by an open link, and what examinees have listened to."""

from sqlalchemy import Boolean, Column, Float, ForeignKey, Index, Integer, Table

from cutline.db.columns import SafeText, UtcDateTime, metadata

# Erasing a person deletes their row.
arrivals = Table(
    "arrivals",
    metadata,
    Column("enrolment_id", ForeignKey("enrolments.id"), primary_key=True),
    Column("exam_id", ForeignKey("exams.id"), nullable=False),
    Column("at", UtcDateTime, nullable=False),
    Column("network", SafeText, nullable=False),  # a hash too short to name an address
    Column("form_key", SafeText, nullable=False, index=True),  # the page's secret and the details
    Column("person_key", SafeText, index=True),  # the same for arrivals taken to be one person
    Column("tab_key", SafeText, index=True),  # the browser tab that they last came in by
    Column("consent", SafeText),  # the words that they agreed to
    Index(None, "exam_id", "at", "network"),
)

# Each play of a recording, where the exam limits them.
plays = Table(
    "plays",
    metadata,
    Column("attempt_id", ForeignKey("attempts.id"), primary_key=True),
    Column("step", Integer, primary_key=True),
    Column("digest", SafeText, primary_key=True),  # the step's items keep the file
    Column("number", Integer, primary_key=True),
    Column("started_at", UtcDateTime, nullable=False),
    Column("player", SafeText),  # the one that has it now; empty for the browser's own
    Column("seconds", Float, nullable=False),  # how far it has got
    Column("ended", Boolean, nullable=False),
    Column("resumed", Integer, nullable=False),  # how often another player took it up
)
