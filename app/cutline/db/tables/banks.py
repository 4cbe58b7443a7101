"""Items, the banks that list them, and their calibrations."""

from sqlalchemy import JSON, Boolean, Column, ForeignKey, Index, Integer, LargeBinary, Table

from cutline.db.columns import Moment, Words, metadata

banks = Table(
    "banks",
    metadata,
    Column("id", Words, primary_key=True),
    Column("name", Words, nullable=False),
    # An import writes a whole new listing in short batches, then points the bank at it.
    Column("listing_id", Words, nullable=False),
    # Rises with every change, so that an import cannot overwrite an edit made while it ran.
    Column("revision", Integer, nullable=False),
    Column("created_at", Moment, nullable=False),
)

item_versions = Table(
    "item_versions",
    metadata,
    Column("id", Words, primary_key=True),
    Column("previous_id", Words),
    Column("number", Integer, nullable=False),
    # The first version with this key and these options: a calibration holds while it is the same.
    Column("marking_id", Words, nullable=False),
    Column("content", Words, nullable=False),
    Column("created_at", Moment, nullable=False),
)

bank_items = Table(
    "bank_items",
    metadata,
    Column("listing_id", Words, primary_key=True),
    Column("name", Words, primary_key=True),
    Column("position", Integer, nullable=False),
    Column("version_id", ForeignKey("item_versions.id"), nullable=False),
    Column("state", Words, nullable=False),  # active, retired (by staff) or gone (from the file)
    Column("type", Words),
    Column("topic", Words),
    Column("search_text", Words, nullable=False),
    Index(None, "listing_id", "position"),
)

media = Table(
    "media",
    metadata,
    Column("digest", Words, primary_key=True),
    Column("content_type", Words, nullable=False),
    Column("data", LargeBinary, nullable=False),
)

calibrations = Table(
    "calibrations",
    metadata,
    Column("id", Words, primary_key=True),
    Column("bank_id", ForeignKey("banks.id"), nullable=False, index=True),
    Column("method", Words, nullable=False),
    Column("source", Words, nullable=False),
    Column("levels", JSON, nullable=False),
    Column("item_count", Integer, nullable=False),
    Column("provisional", Boolean, nullable=False),
    Column("created_at", Moment, nullable=False),
    Column("marking_ids", JSON, nullable=False),
    Column("content", Words, nullable=False),
    Column("report", Words),
)
