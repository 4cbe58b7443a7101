"""Keep each question's level, and what leaked answers would do to each exam version"""

import sqlalchemy as sa
from alembic import op

revision = "0022"
down_revision = "0021"


def upgrade() -> None:
    op.add_column("bank_items", sa.Column("level", sa.Text(), nullable=True))
    op.add_column("exam_versions", sa.Column("leaks", sa.JSON(none_as_null=True), nullable=True))
