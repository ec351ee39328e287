"""Drafts the migration for a change of the tables: `make migration MESSAGE="Add x"`."""

import sys
import tempfile
from pathlib import Path

from alembic import command
from alembic.script import ScriptDirectory

from skillsync_registry.storage.database import Database, alembic_config

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        database = Database(Path(folder, "scratch.db"))
        database.migrate()
        with database.engine.connect() as connection:
            config = alembic_config(connection)
            number = int(ScriptDirectory.from_config(config).get_current_head() or 0) + 1
            command.revision(config, sys.argv[1], autogenerate=True, rev_id=f"{number:04}")
        database.engine.dispose()
