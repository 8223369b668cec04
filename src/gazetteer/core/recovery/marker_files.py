"""Files by which a home knows what its record cannot say: that there was one, or that a restore
broke off.
"""

from pathlib import Path
from typing import TYPE_CHECKING

from gazetteer.core.atomic_files import write_private
from gazetteer.core.errors import StorageError

if TYPE_CHECKING:
    from gazetteer.core.db.database import Database

SNAPSHOTS = "snapshots"
#: Lists the databases in which this home has had its data.
RECORDS_MARK = ".records"
#: Exists while a restore has changed the home but not finished. It names the backup.
RESTORE_MARK = ".restoring"
SCRATCH_PREFIX = ".gazetteer-partial-"
_OWN_FILE = "file"


def had_database(home: Path, database: "Database") -> bool:
    if (home / RECORDS_MARK).exists():
        return _entry(database) in _entries(home)
    # Homes of the first format have no mark.
    return database.file is not None and any(
        any(home.glob(pattern)) for pattern in (f"{SNAPSHOTS}/*.zip", "index/*")
    )


def has_marked_file(home: Path) -> bool:
    return _OWN_FILE in _entries(home)


def mark_database(home: Path, database: "Database") -> None:
    entries = _entries(home)
    if _entry(database) not in entries:
        write_private(home / RECORDS_MARK, "\n".join([*entries, _entry(database)]))


def lost_database(home: Path, database: "Database") -> StorageError:
    newest = max((home / SNAPSHOTS).glob("*.zip"), default=None)
    restore = (
        f"`gazetteer restore {newest} --force` restores the newest snapshot"
        if newest
        else "Use `gazetteer restore` with a backup"
    )
    return StorageError(
        f"The database at {database.place} is empty or missing, but this home had its data there. "
        f"{restore}. To start anew, choose another --home."
    )


def refuse_if_half_restored(home: Path) -> None:
    if (home / RESTORE_MARK).exists():
        backup = (home / RESTORE_MARK).read_text(encoding="utf-8")
        raise StorageError(
            f"A restore into {home} has not finished. "
            f"If it was stopped, run `gazetteer restore {backup}` again."
        )


def _entry(database: "Database") -> str:
    """It stays the same when the home is moved."""
    return _OWN_FILE if database.file else database.place


def _entries(home: Path) -> list[str]:
    try:
        return (home / RECORDS_MARK).read_text(encoding="utf-8").splitlines()
    except FileNotFoundError:
        return []
