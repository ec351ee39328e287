"""Remember which tokens made a token."""

import sqlalchemy as sa
from alembic import op

revision = "0018"
down_revision = "0017"


def upgrade() -> None:
    op.add_column("token", sa.Column("ancestors", sa.JSON(), nullable=False, server_default="[]"))
