"""Items, the banks that list them, and their calibrations."""

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Float,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    Table,
    false,
)

from cutline.db.columns import SafeText, UtcDateTime, metadata

banks = Table(
    "banks",
    metadata,
    Column("id", SafeText, primary_key=True),
    Column("name", SafeText, nullable=False),
    # An import writes a whole new listing in short batches, then points the bank at it.
    Column("listing_id", SafeText, nullable=False),
    # Rises with every change, so that an import cannot overwrite an edit made while it ran.
    Column("revision", Integer, nullable=False),
    Column("created_at", UtcDateTime, nullable=False),
    Column("second_approver", Boolean, nullable=False, server_default=false()),
)

item_versions = Table(
    "item_versions",
    metadata,
    Column("id", SafeText, primary_key=True),
    Column("previous_id", SafeText),
    Column("number", Integer, nullable=False),
    # The first version with this key and these options: a calibration holds while it is the same.
    Column("marking_id", SafeText, nullable=False),
    Column("content", SafeText, nullable=False),
    Column("created_at", UtcDateTime, nullable=False),
)

bank_items = Table(
    "bank_items",
    metadata,
    Column("listing_id", SafeText, primary_key=True),
    Column("name", SafeText, primary_key=True),
    Column("position", Integer, nullable=False),
    Column("version_id", ForeignKey("item_versions.id"), nullable=False, index=True),
    # active, draft (with no approved version), retired (by staff) or gone (from the file)
    Column("state", SafeText, nullable=False),
    # Copied from the version, for filters and counts.
    Column("marking_id", SafeText, nullable=False),
    Column("type", SafeText),
    Column("topic", SafeText),
    Column("testlet", SafeText),
    Column("has_difficulty", Boolean, nullable=False),
    Column("search_text", SafeText, nullable=False),
    Column("level", SafeText),
    # The newest version, while it awaits approval. It is `version_id` if none is approved.
    Column("draft_id", SafeText),
    Column("writers", JSON(none_as_null=True)),  # of the newest version, the last editor last
    Column("author", SafeText, nullable=False, server_default=""),
    Column("reference", SafeText, nullable=False, server_default=""),
    Index(None, "listing_id", "position"),
    Index(None, "listing_id", "state", "position"),
)

item_notes = Table(
    "item_notes",
    metadata,
    Column("id", SafeText, primary_key=True),
    Column("bank_id", ForeignKey("banks.id"), nullable=False),
    Column("item", SafeText, nullable=False),
    Column("version", Integer, nullable=False),
    Column("kind", SafeText, nullable=False),
    Column("text", SafeText, nullable=False),
    Column("actor", SafeText, nullable=False),
    Column("at", UtcDateTime, nullable=False),
    Index(None, "bank_id", "item"),
)

# What the last look at a bank's answers found.
bank_watches = Table(
    "bank_watches",
    metadata,
    Column("bank_id", ForeignKey("banks.id"), primary_key=True),
    Column("attempts", Integer, nullable=False),  # closed by then
    Column("checked_at", UtcDateTime, nullable=False),
    Column("findings", SafeText, nullable=False),
)

media = Table(
    "media",
    metadata,
    Column("digest", SafeText, primary_key=True),
    Column("content_type", SafeText, nullable=False),
    Column("size", Integer, nullable=False),
)

# Written in batches before their file is, and so without a foreign key to it.
media_chunks = Table(
    "media_chunks",
    metadata,
    Column("digest", SafeText, primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("data", LargeBinary, nullable=False),
)

# Files that no item may name yet, and that are not to be cleared away meanwhile.
media_holds = Table(
    "media_holds",
    metadata,
    Column("digest", SafeText, primary_key=True),
    Column("until", UtcDateTime, nullable=False),
)

calibrations = Table(
    "calibrations",
    metadata,
    Column("id", SafeText, primary_key=True),
    Column("bank_id", ForeignKey("banks.id"), nullable=False, index=True),
    Column("method", SafeText, nullable=False),
    Column("source", SafeText, nullable=False),
    Column("levels", JSON, nullable=False),
    Column("item_count", Integer, nullable=False),
    Column("provisional", Boolean, nullable=False),
    Column("created_at", UtcDateTime, nullable=False),
    Column("kind", SafeText, nullable=False),
    Column("cut_source", SafeText),
    Column("warnings", JSON, nullable=False),
    Column("request", SafeText),  # for an uploaded file, so that it can be fitted again
    Column("report", SafeText),  # less its items
    Column("content", SafeText, nullable=False),
)

# Written in batches before their calibration is, and so without a foreign key to it.
calibration_items = Table(
    "calibration_items",
    metadata,
    Column("calibration_id", SafeText, primary_key=True),
    Column("name", SafeText, primary_key=True),
    Column("position", Integer, nullable=False),
    Column("marking_id", SafeText, nullable=False),  # the key and options that it was fitted to
    Column("withheld", Boolean, nullable=False),
    Column("flags", SafeText, nullable=False),  # their codes, with spaces between
    Column("share_right", Float),
    Column("parameters", SafeText, nullable=False),
    Column("findings", SafeText),
    Index(None, "calibration_id", "position"),
)
