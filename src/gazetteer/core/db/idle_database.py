"""A SQLite database with nothing to migrate or finish, read without SQLAlchemy.

Loading that takes a third of a search's time, and a search only asks which index is current.
"""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from gazetteer.core.db.migrations import revisions

_IDLE_REVISION = """
    SELECT version_num FROM alembic_version WHERE NOT EXISTS
    (SELECT 1 FROM facts WHERE name LIKE 'due:%' OR name = 'has_clear_secrets')
"""


def is_idle(file: Path) -> bool:
    return idle_rows(file, _IDLE_REVISION, {}) == [(revisions()[-1],)]


def idle_rows(file: Path, query: str, values: dict[str, Any]) -> list[Any] | None:
    """None if anything is amiss, which opening the database in full will explain."""
    with suppress(sqlite3.Error, OSError):
        # Opening an empty file would delete its write-ahead log.
        if file.stat().st_size:
            with closing(sqlite3.connect(file)) as connection:
                return connection.execute(query, values).fetchall()
    return None
