"""Brings a database to this program's schema.

Alembic is imported only when there is something to do.
"""

import sqlite3
import time
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from gazetteer.core.errors import StorageError

if TYPE_CHECKING:
    from sqlalchemy import Connection

    from gazetteer.core.db.database import Database

_FOLDER = Path(__file__).parent


def revisions() -> list[str]:
    """Oldest first. A migration's file name starts with its revision."""
    return sorted(file.name.partition("_")[0] for file in (_FOLDER / "versions").glob("[0-9]*.py"))


def stored_revision(connection: "Connection") -> str | None:
    if not connection.dialect.has_table(connection, "alembic_version"):
        return None
    return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()


def needs_upgrade(revision: str | None) -> bool:
    known = revisions()
    if revision is not None and revision not in known:
        raise StorageError(
            f"This home has format {revision}, from a newer Gazetteer; this one reads up to "
            f"{known[-1]}. "
            "Upgrade Gazetteer. The home was not changed."
        )
    return revision != known[-1]


def upgrade(database: "Database") -> None:
    if database.file:
        _set_file_options(database.file)
    with database.write() as connection:
        run_migrations(connection)


def run_migrations(connection: "Connection", revision: str = "head") -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(_FOLDER).replace("%", "%%"))
    command.upgrade(config, revision)


def _set_file_options(file: Path) -> None:
    # This switch ignores the busy timeout, and two commands may be creating the same home.
    for tries_left in range(100, -1, -1):
        try:
            with closing(sqlite3.connect(file)) as connection:
                # Only an empty file heeds this. Large pages take many rows a quarter faster.
                connection.execute("PRAGMA page_size = 16384")
                connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if not tries_left or not error.sqlite_errorname.startswith("SQLITE_BUSY"):
                raise StorageError(f"Cannot prepare the database at {file}: {error}.") from error
            time.sleep(0.05)
