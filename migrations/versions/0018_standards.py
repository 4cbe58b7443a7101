"""Keep standard-setting studies"""

import sqlalchemy as sa
from alembic import op

revision = "0018"
down_revision = "0017"


def upgrade() -> None:
    op.create_table(
        "standards",
        *_texts("id", "bank_id", "title", "candidate", "source"),
        sa.Column("question_count", sa.Integer(), nullable=False),
        sa.Column("round", sa.Integer(), nullable=True),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("finished_at", sa.DateTime(), nullable=True),
        _refers("standards", "bank_id", "banks", "CASCADE"),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_standards")),
    )
    op.create_table(
        "standard_questions",
        *_texts("standard_id"),
        sa.Column("number", sa.Integer(), nullable=False),
        *_texts("name", "version_id", "worth", "step"),
        _refers("standard_questions", "standard_id", "standards", "CASCADE"),
        _refers("standard_questions", "version_id", "item_versions"),
        sa.PrimaryKeyConstraint("standard_id", "number", name=op.f("pk_standard_questions")),
    )
    op.create_table(
        "panellists",
        *_texts("id", "standard_id", "name"),
        sa.Column("email", sa.Text(), nullable=True),
        sa.Column("token", sa.Text(), nullable=True),
        sa.Column("confirmed", sa.Boolean(), nullable=False),
        sa.Column("removed_at", sa.DateTime(), nullable=True),
        _refers("panellists", "standard_id", "standards", "CASCADE"),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_panellists")),
        sa.UniqueConstraint("token", name=op.f("uq_panellists_token")),
    )
    op.create_table(
        "ratings",
        *_texts("panellist_id"),
        sa.Column("round", sa.Integer(), nullable=False),
        sa.Column("question", sa.Integer(), nullable=False),
        *_texts("marks"),
        _refers("ratings", "panellist_id", "panellists", "CASCADE"),
        sa.PrimaryKeyConstraint("panellist_id", "round", "question", name=op.f("pk_ratings")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "standard_rounds",
        *_texts("standard_id"),
        sa.Column("number", sa.Integer(), nullable=False),
        *_texts("result"),
        _refers("standard_rounds", "standard_id", "standards", "CASCADE"),
        sa.PrimaryKeyConstraint("standard_id", "number", name=op.f("pk_standard_rounds")),
    )
    op.create_table(
        "citations",
        *_texts("version_id", "standard_id"),
        _refers("citations", "version_id", "exam_versions", "CASCADE"),
        _refers("citations", "standard_id", "standards"),
        sa.PrimaryKeyConstraint("version_id", name=op.f("pk_citations")),
    )
    with op.batch_alter_table("outbox") as outbox:
        outbox.add_column(sa.Column("panellist_id", sa.Text()))
        outbox.create_foreign_key(
            "fk_outbox_panellist_id", "panellists", ["panellist_id"], ["id"], ondelete="CASCADE"
        )
    for table, column in (
        ("outbox", "panellist_id"),
        ("standards", "bank_id"),
        ("standard_questions", "version_id"),
        ("panellists", "standard_id"),
        ("citations", "standard_id"),
    ):
        op.create_index(op.f(f"ix_{table}_{column}"), table, [column])


def _texts(*names: str) -> list[sa.Column[str]]:
    return [sa.Column(name, sa.Text(), nullable=False) for name in names]


def _refers(table: str, column: str, to: str, ondelete: str | None = None) -> sa.Constraint:
    name = op.f(f"fk_{table}_{column}")
    return sa.ForeignKeyConstraint([column], [f"{to}.id"], name=name, ondelete=ondelete)
