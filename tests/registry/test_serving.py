import re
import sqlite3

from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from skillsync_registry.storage.database import Database
from skillsync_registry.storage.tables import metadata
from tests.support.server import Server


def test_the_migrations_make_the_tables(tmp_path):
    database = Database(tmp_path / "registry.db")
    database.migrate()
    with database.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []
        assert connection.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal"


def test_the_first_start_shows_a_token_once_and_a_restart_keeps_everything(tmp_path):
    with Server(tmp_path, "--demo", SKILLSYNC_ADMIN_TOKEN="") as first:
        token = re.search(r"--token (\S+)", first.log.read_text())[1]
        assert first.api("GET", "/search?q=review", None)["results"][0]["package"] == "samples/pr-review"
    for file in first.data.glob("index/*/*"):
        file.write_bytes(b"damaged")
    with Server(tmp_path, "--demo", SKILLSYNC_ADMIN_TOKEN="") as second:
        assert token not in second.log.read_text()
        assert second.api("GET", "/whoami", token)["admin"]
        assert second.api("GET", "/search?q=review", None)["results"][0]["package"] == "samples/pr-review"
        assert second.api("GET", "/search", None)["total"] == 8


def test_a_port_in_use_is_explained_before_anything_is_made(cli, server):
    result = cli("serve", "--data", "data", "--port", server.url.rpartition(":")[2], code=1)
    assert "cannot listen" in result.err
    assert cli.tree() == {}


def test_a_database_from_a_newer_release_is_refused(cli):
    Database(cli.project / "registry.db").migrate()
    with sqlite3.connect(cli.project / "registry.db") as database:
        database.execute("UPDATE alembic_version SET version_num = '9999'")
    assert "written by a newer skillsync" in cli("serve", "--data", ".", "--port", "0", code=1).err
