"""Let an open link be public, and count plays"""

import sqlalchemy as sa
from alembic import op

revision = "0016"
down_revision = "0015"


def upgrade() -> None:
    op.add_column(
        "enrolments", sa.Column("extra_plays", sa.Integer(), nullable=False, server_default="0")
    )
    op.create_table(
        "arrivals",
        sa.Column("enrolment_id", sa.Text(), nullable=False),
        sa.Column("exam_id", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.Column("network", sa.Text(), nullable=False),
        sa.Column("form_key", sa.Text(), nullable=False),
        sa.Column("person_key", sa.Text(), nullable=True),
        sa.Column("tab_key", sa.Text(), nullable=True),
        sa.Column("consent", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["enrolment_id"], ["enrolments.id"], name=op.f("fk_arrivals_enrolment_id")
        ),
        sa.ForeignKeyConstraint(["exam_id"], ["exams.id"], name=op.f("fk_arrivals_exam_id")),
        sa.PrimaryKeyConstraint("enrolment_id", name=op.f("pk_arrivals")),
    )
    for columns in (["form_key"], ["person_key"], ["tab_key"], ["exam_id", "at", "network"]):
        op.create_index(op.f(f"ix_arrivals_{'_'.join(columns)}"), "arrivals", columns)
    op.create_table(
        "plays",
        sa.Column("attempt_id", sa.Text(), nullable=False),
        sa.Column("step", sa.Integer(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("started_at", sa.DateTime(), nullable=False),
        sa.Column("player", sa.Text(), nullable=True),
        sa.Column("seconds", sa.Float(), nullable=False),
        sa.Column("ended", sa.Boolean(), nullable=False),
        sa.Column("resumed", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["attempt_id"], ["attempts.id"], name=op.f("fk_plays_attempt_id")),
        sa.PrimaryKeyConstraint("attempt_id", "step", "digest", "number", name=op.f("pk_plays")),
    )
