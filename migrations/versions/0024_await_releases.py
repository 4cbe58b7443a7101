"""Note the held results whose release webhooks are to be told of"""

import sqlalchemy as sa
from alembic import op

revision = "0024"
down_revision = "0023"


def upgrade() -> None:
    op.create_table(
        "awaiting_release",
        sa.Column("exam_id", sa.Text(), nullable=False),
        sa.Column("attempt_id", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("exam_id", "attempt_id", name=op.f("pk_awaiting_release")),
    )
