"""A file for each source, with its last listing and what was concluded from it.

It is derived, like the index: a scan that finds none compares every file with the catalog.
"""

import sqlite3
import threading
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from gazetteer.core.errors import StorageError
from gazetteer.core.home import Home


class ListingCache:
    """Values by name and block. Nothing lasts until `commit`."""

    def __init__(self, connection: sqlite3.Connection, folder: Path) -> None:
        self.folder, self._connection = folder, connection
        self._lock = threading.Lock()

    def get(self, name: str, block: str = "") -> bytes | None:
        rows = self._run("SELECT value FROM parts WHERE name = ? AND block = ?", name, block)
        return rows[0][0] if rows else None

    def put(self, name: str, block: str, value: bytes | None) -> None:
        if value is None:
            self._run("DELETE FROM parts WHERE name = ? AND block = ?", name, block)
        else:
            self._run("REPLACE INTO parts VALUES (?, ?, ?)", name, block, value)

    def blocks_with(self, name: str) -> list[str]:
        """In order."""
        return [
            row[0] for row in self._run("SELECT block FROM parts WHERE name = ? ORDER BY 1", name)
        ]

    def names(self) -> list[str]:
        return [row[0] for row in self._run("SELECT DISTINCT name FROM parts")]

    def drop(self, names: Collection[str]) -> None:
        for name in names:
            self._run("DELETE FROM parts WHERE name = ?", name)

    def commit(self) -> None:
        self._connection.commit()

    def _run(self, statement: str, *values: object) -> list[Any]:
        with self._lock:
            return self._connection.execute(statement, values).fetchall()


@contextmanager
def open_cache(home: Home, source_id: int) -> Iterator[ListingCache]:
    """The caller holds the source's lease."""
    file = _file(home, source_id)
    try:
        with closing(_connect(file)) as connection:
            yield ListingCache(connection, file.parent)
    except sqlite3.Error as error:
        drop_cache(home, source_id)
        raise StorageError(
            f"The listing in {file} failed: {error}. Nothing in the catalog is lost. Check the "
            "disk space, and scan again."
        ) from error


def drop_cache(home: Home, source_id: int) -> None:
    for ending in ("", "-journal"):
        Path(f"{_file(home, source_id)}{ending}").unlink(missing_ok=True)


def _file(home: Home, source_id: int) -> Path:
    return home.folder("cache") / f"listing-{source_id}.db"


def _connect(file: Path) -> sqlite3.Connection:
    connection = sqlite3.connect(file, check_same_thread=False)
    try:
        connection.executescript(
            "PRAGMA page_size = 16384; CREATE TABLE IF NOT EXISTS parts "
            "(name TEXT, block TEXT, value BLOB, PRIMARY KEY (name, block))"
        )
    except sqlite3.DatabaseError as error:
        connection.close()
        if isinstance(error, sqlite3.OperationalError):
            raise
        # It is damaged.
        file.unlink()
        return _connect(file)
    return connection
