"""Opening and migrating the database, and its transactions."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import URL, Connection, create_engine, event
from sqlalchemy.exc import DatabaseError
from sqlmodel import Session

from skillsync_schemas.errors import SkillsyncError


class Database:
    def __init__(self, file: Path) -> None:
        self._file = file
        url = URL.create("sqlite", database=str(file))
        self.engine = create_engine(url, connect_args={"timeout": 30}, pool_size=8, max_overflow=-1)
        event.listen(self.engine, "connect", _configure)
        event.listen(self.engine, "begin", _begin)
        self._writer = self.engine.execution_options(writing=True)

    def read(self) -> Session:
        return Session(self.engine)

    @contextmanager
    def write(self) -> Iterator[Session]:
        """One transaction, committed when the block ends well. Writers take turns."""
        with Session(self._writer, expire_on_commit=False) as session, session.begin():
            yield session

    def migrate(self) -> None:
        try:
            with self._writer.begin() as connection:
                command.upgrade(alembic_config(connection), "head")
        except CommandError as error:
            message = f"{self._file} was written by a newer skillsync ({error})"
            raise SkillsyncError(message, hint="upgrade skillsync", code="newer-format") from error
        except DatabaseError as error:
            raise SkillsyncError(f"cannot open the database {self._file}: {error.orig}") from error


def alembic_config(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "skillsync_registry.storage:migrations")
    return config


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = None  # `_begin` opens transactions instead of the driver
    for pragma in ("journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON"):
        connection.execute(f"PRAGMA {pragma}")


def _begin(connection: Connection) -> None:
    # SQLite fails a reader that turns into a writer, but makes one that asks up front wait its turn.
    writing = connection.get_execution_options().get("writing")
    connection.exec_driver_sql("BEGIN IMMEDIATE" if writing else "BEGIN")
