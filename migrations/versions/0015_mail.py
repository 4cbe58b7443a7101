"""Keep the mail that is sent to people"""

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    with op.batch_alter_table("outbox") as outbox:
        for name in ("recipient", "pupil_id", "user_id", "gist"):
            outbox.add_column(sa.Column(name, sa.Text()))
        outbox.create_foreign_key(
            "fk_outbox_pupil_id", "pupils", ["pupil_id"], ["id"], ondelete="CASCADE"
        )
    op.create_index("ix_outbox_pupil_id", "outbox", ["pupil_id"])
    op.create_index("ix_outbox_user_id", "outbox", ["user_id"])
    op.create_table(
        "exam_mail",
        sa.Column("exam_id", sa.Text(), nullable=False),
        sa.Column("results", sa.Boolean(), nullable=False),
        sa.Column("notify", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["exam_id"], ["exams.id"], name="fk_exam_mail_exam_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("exam_id", name="pk_exam_mail"),
    )
