"""Keep the flags that screening raises"""

import sqlalchemy as sa
from alembic import op

revision = "0020"
down_revision = "0019"


def upgrade() -> None:
    op.create_table(
        "screenings",
        sa.Column("exam_id", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("compared", sa.Integer(), nullable=False),
        sa.Column("timed", sa.Integer(), nullable=False),
        sa.Column("found", sa.Integer(), nullable=False),
        sa.Column("by_chance", sa.Float(), nullable=False),
        sa.Column("by_chance_at_most", sa.Float(), nullable=False),
        sa.Column("notes", sa.JSON(), nullable=False),
        _refers("screenings", "exam_id", "exams", "CASCADE"),
        sa.PrimaryKeyConstraint("exam_id", name=op.f("pk_screenings")),
    )
    op.create_table(
        "flags",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("exam_id", sa.Text(), nullable=False),
        sa.Column("attempt_id", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("why", sa.Text(), nullable=False),
        sa.Column("other_attempt_id", sa.Text(), nullable=True),
        sa.Column("raised_at", sa.DateTime(), nullable=False),
        sa.Column("cleared_at", sa.DateTime(), nullable=True),
        sa.Column("cleared_by", sa.Text(), nullable=True),
        sa.Column("note", sa.Text(), nullable=True),
        _refers("flags", "exam_id", "exams", "CASCADE"),
        _refers("flags", "attempt_id", "attempts", "CASCADE"),
        _refers("flags", "other_attempt_id", "attempts", "SET NULL"),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_flags")),
        sa.UniqueConstraint("attempt_id", "kind", name=op.f("uq_flags_attempt_id_kind")),
    )
    op.create_index(op.f("ix_flags_exam_id"), "flags", ["exam_id"])
    op.create_index(op.f("ix_flags_other_attempt_id"), "flags", ["other_attempt_id"])


def _refers(table: str, column: str, to: str, ondelete: str) -> sa.Constraint:
    name = op.f(f"fk_{table}_{column}")
    return sa.ForeignKeyConstraint([column], [f"{to}.id"], name=name, ondelete=ondelete)
