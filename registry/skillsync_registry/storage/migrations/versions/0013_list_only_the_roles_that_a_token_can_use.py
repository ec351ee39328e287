"""List only the roles that a token can use, for every token."""

from alembic import op

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    # A batch would rebuild the table on SQLite, and so forget the highest id that it has given out.
    op.drop_column("token", "lists_all_roles")
