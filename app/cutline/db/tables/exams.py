"""Exams, their frozen versions, and the people who may sit them."""

from sqlalchemy import JSON, Boolean, Column, ForeignKey, Index, Integer, Table, UniqueConstraint

from cutline.db.columns import SafeText, UtcDateTime, metadata

exams = Table(
    "exams",
    metadata,
    Column("id", SafeText, primary_key=True),
    Column("bank_id", ForeignKey("banks.id"), nullable=False, index=True),
    Column("title", SafeText, nullable=False),
    Column("version_id", SafeText, nullable=False),  # the one that new attempts get
    Column("delivery", SafeText, nullable=False),
    Column("open_token", SafeText, nullable=False, unique=True),
    Column("created_at", UtcDateTime, nullable=False),
    Column("archived_at", UtcDateTime),
    # When staff released results, and keys. Choosing another `release` empties all three.
    Column("released_at", UtcDateTime),
    Column("keys_released_at", UtcDateTime),
    Column("last_closed_at", UtcDateTime),  # when it was last seen closed, before being reopened
    Column(
        "stopped_at", UtcDateTime
    ),  # when staff closed it, after which extra time lets nobody in
)

exam_versions = Table(
    "exam_versions",
    metadata,
    Column("id", SafeText, primary_key=True),
    Column("exam_id", ForeignKey("exams.id"), nullable=False),
    Column("number", Integer, nullable=False),
    Column("calibration_id", ForeignKey("calibrations.id"), index=True),
    Column("created_at", UtcDateTime, nullable=False),
    Column("request", JSON, nullable=False),  # what staff asked for, before defaults were resolved
    Column("figures", JSON(none_as_null=True)),
    Column("warnings", JSON, nullable=False),
    Column("blueprint", SafeText, nullable=False),
    Column("leaks", JSON(none_as_null=True)),
    UniqueConstraint("exam_id", "number"),
)

examinees = Table(
    "examinees",
    metadata,
    Column("id", SafeText, primary_key=True),
    # Who gave the identifier. The same text from another realm is another person.
    Column("realm", SafeText, nullable=False),
    Column("identifier", SafeText, nullable=False),
    Column("name", SafeText),
    Column("email", SafeText),
    Column("group_name", SafeText),
    Column("verified", Boolean, nullable=False),
    Column("created_at", UtcDateTime, nullable=False),
    Column("erased_at", UtcDateTime),
    # What rosters call them, if not `identifier`: that was someone else's, or came later.
    Column("listed_as", SafeText),
    Column("identifier_key", SafeText, nullable=False, server_default="", index=True),
    Column("search_text", SafeText, nullable=False, server_default=""),
    UniqueConstraint("realm", "identifier"),
)

enrolments = Table(
    "enrolments",
    metadata,
    Column("id", SafeText, primary_key=True),
    Column("exam_id", ForeignKey("exams.id"), nullable=False),
    Column("examinee_id", ForeignKey("examinees.id"), nullable=False, index=True),
    # The link in an LMS course, or empty. The attempt limit counts per enrolment.
    Column("placement", SafeText, nullable=False),
    Column("extra_minutes", Integer, nullable=False, default=0),
    Column("extra_attempts", Integer, nullable=False, default=0),
    Column("extra_plays", Integer, nullable=False, server_default="0"),
    # The attempt that follows this many is free of the waiting period and the rule on passes.
    Column("waived_after", Integer),
    Column("resume_code", SafeText, unique=True),  # for someone who came by the open link
    UniqueConstraint("exam_id", "placement", "examinee_id"),
    Index(None, "exam_id", "id"),
)
