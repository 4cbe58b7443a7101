"""Review questions before they are given"""

import sqlalchemy as sa
from alembic import op

revision = "0019"
down_revision = "0018"


def upgrade() -> None:
    op.add_column(
        "banks",
        sa.Column("second_approver", sa.Boolean(), nullable=False, server_default=sa.false()),
    )
    op.add_column("bank_items", sa.Column("draft_id", sa.Text(), nullable=True))
    op.add_column("bank_items", sa.Column("writers", sa.JSON(none_as_null=True), nullable=True))
    for name in ("author", "reference"):
        op.add_column("bank_items", sa.Column(name, sa.Text(), nullable=False, server_default=""))
    op.create_table(
        "item_notes",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("bank_id", sa.Text(), nullable=False),
        sa.Column("item", sa.Text(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("actor", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["bank_id"], ["banks.id"], name=op.f("fk_item_notes_bank_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_item_notes")),
    )
    op.create_index(op.f("ix_item_notes_bank_id_item"), "item_notes", ["bank_id", "item"])
    op.create_table(
        "bank_watches",
        sa.Column("bank_id", sa.Text(), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("checked_at", sa.DateTime(), nullable=False),
        sa.Column("findings", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["bank_id"], ["banks.id"], name=op.f("fk_bank_watches_bank_id")),
        sa.PrimaryKeyConstraint("bank_id", name=op.f("pk_bank_watches")),
    )
