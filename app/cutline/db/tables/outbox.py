"""Messages to other systems, the webhooks that receive some, and the mail that an exam sends."""

from sqlalchemy import JSON, Boolean, Column, ForeignKey, Index, Integer, Table

from cutline.db.columns import SafeText, UtcDateTime, metadata

webhooks = Table(
    "webhooks",
    metadata,
    Column("id", SafeText, primary_key=True),
    Column("name", SafeText, nullable=False),
    Column("url", SafeText, nullable=False),
    Column("events", JSON, nullable=False),
    Column("enabled", Boolean, nullable=False),
    Column("secret", SafeText, nullable=False),
    Column("old_secret", SafeText),
    Column("old_secret_until", UtcDateTime),
    Column("created_at", UtcDateTime, nullable=False),
)

outbox = Table(
    "outbox",
    metadata,
    Column("id", SafeText, primary_key=True),
    Column("kind", SafeText, nullable=False),
    Column("receiver_id", SafeText, nullable=False),  # a webhook, an LMS or a queue of mail
    Column("event", SafeText, nullable=False),
    Column("attempt_id", ForeignKey("attempts.id", ondelete="CASCADE"), index=True),
    # Whose grade it is. A newer grade replaces one that has not arrived.
    # A foreign key would lock the enrolment after the attempt, which is the wrong order.
    Column("enrolment_id", SafeText, index=True),
    Column("payload", SafeText),  # a grade has none until its first try
    Column("status", SafeText, nullable=False),
    Column("tries", Integer, nullable=False, default=0),
    Column("error", SafeText),
    Column("created_at", UtcDateTime, nullable=False),
    Column("due_at", UtcDateTime, nullable=False),
    Column("lease_until", UtcDateTime),
    Column("tried_at", UtcDateTime),
    Column("held_for", SafeText),  # the exam whose release it waits for, or has waited for
    # The rest are for mail, whose words are not stored: they are written as it goes.
    Column("recipient", SafeText),  # the address
    Column("pupil_id", ForeignKey("pupils.id", ondelete="CASCADE"), index=True),
    Column("panellist_id", ForeignKey("panellists.id", ondelete="CASCADE"), index=True),
    Column("user_id", SafeText, index=True),  # the member of staff who gets it
    Column("gist", SafeText),  # enough to tell which link or result it carries
    Index(None, "held_for", "status"),
    Index(None, "receiver_id", "status", "due_at"),
    Index(None, "receiver_id", "lease_until"),
    Index(None, "status", "kind", "due_at"),
    Index(None, "status", "id"),
)

# Held results whose release has not been announced. An attempt that was sat is never deleted,
# and foreign keys would take locks out of order.
awaiting_release = Table(
    "awaiting_release",
    metadata,
    Column("exam_id", SafeText, primary_key=True),
    Column("attempt_id", SafeText, primary_key=True),
)

# An exam with no row here sends nothing by itself.
exam_mail = Table(
    "exam_mail",
    metadata,
    Column("exam_id", ForeignKey("exams.id", ondelete="CASCADE"), primary_key=True),
    Column("results", Boolean, nullable=False),
    Column("notify", JSON, nullable=False),  # the ids of members of staff
)
