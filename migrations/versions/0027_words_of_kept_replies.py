"""Record the words of each kept reply, so that an erasure can find it"""

import sqlalchemy as sa
from alembic import op

revision = "0027"
down_revision = "0026"


def upgrade() -> None:
    for table in ("idempotent_calls", "sent_forms"):
        op.add_column(table, sa.Column("words", sa.Text(), nullable=True))
