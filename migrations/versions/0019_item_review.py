"""Review questions before they are given"""

revision = "0019"
down_revision = "0018"


def upgrade() -> None:
    pass
