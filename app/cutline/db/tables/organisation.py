"""The school or body that runs this Cutline."""

from sqlalchemy import Column, Integer, LargeBinary, Table

from cutline.db.columns import SafeText, metadata

# At most one row.
organisation = Table(
    "organisation",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("name", SafeText),
    Column("colour", SafeText),
    Column("logo_digest", SafeText),
    Column("logo_width", Integer),
    Column("logo_height", Integer),
    Column("icon", LargeBinary),
    Column("logo", LargeBinary),
)
