"""Puts a backup into a home, and a home's record onto a server."""

import re
import shutil
import tempfile
import zipfile
import zlib
from contextlib import closing, suppress
from pathlib import Path

import pyarrow as pa
from pydantic import ValidationError
from sqlalchemy import inspect

from gazetteer.core.access.secret_key import KEY_FILE, add_keys, keys_in
from gazetteer.core.atomic_files import write_private
from gazetteer.core.base_model import Model
from gazetteer.core.db import migrations
from gazetteer.core.db.database import Database
from gazetteer.core.errors import InputError, StorageError
from gazetteer.core.home import DATABASE_FILE, Home
from gazetteer.core.progress import Progress, silent
from gazetteer.core.recovery.backup import (
    DATABASE_FILES,
    FILES,
    LEFT_OUT,
    MANIFEST,
    RECORD,
    Manifest,
)
from gazetteer.core.recovery.database_copy import copy_database, fit_pages
from gazetteer.core.recovery.in_use_check import refuse_if_occupied
from gazetteer.core.recovery.marker_files import RESTORE_MARK, SNAPSHOTS, mark_database
from gazetteer.core.recovery.scratch import scratch_folder
from gazetteer.core.recovery.snapshots import holds_anything, take_snapshot
from gazetteer.core.settings import FILE_NAME, load_settings

_SERVER_SETTING = re.compile(
    rb"""^(\xef\xbb\xbf)?([ \t]*["']?(?:database|index|scheduler)_url["']?[ \t]*=)""", re.M
)


class Restored(Manifest):
    home: str
    #: Where what the home held before now lies.
    previous: str | None
    notes: list[str]


class Copied(Model):
    rows: dict[str, int]


def restore_database(
    file: Path, home: Path, *, replace: bool = False, progress: Progress = silent
) -> Restored:
    """Works on a home that cannot be opened.

    The home's own settings choose the database, never the backup's.
    """
    manifest = _read_manifest(file)
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    url = load_settings(home, {}).database_url
    with (
        closing(Database(url.get_secret_value() if url else home / DATABASE_FILE)) as target,
        scratch_folder(home, home) as scratch,
    ):
        if target.file:
            target.file.touch(mode=0o600)
        is_damaged = _is_damaged(target)
        if not is_damaged:
            _refuse_if_foreign(target)
        # What the home held before an unfinished restore was saved then.
        is_resumed = (home / RESTORE_MARK).exists()
        if not (replace or is_resumed) and (is_damaged or holds_anything(target)):
            raise InputError(
                f"The home at {home} is not empty. "
                "Choose another --home, or add --force to replace what it holds."
            )
        _unpack(file, scratch, progress)
        previous = (
            _move_remains(home, target)
            if is_damaged
            else _save_present(home, target, is_resumed, progress)
        )
        fit_pages(scratch / DATABASE_FILE, target)
        write_private(home / RESTORE_MARK, str(file.resolve()).encode(errors="replace").decode())
        with closing(Database(scratch / DATABASE_FILE)) as source:
            copy_database(source, target, progress)
        notes = _place_files(scratch / FILES, home)
        mark_database(home, target)
        (home / RESTORE_MARK).unlink()
    return Restored(home=str(home), previous=previous, notes=notes, **dict(manifest))


def copy_home(home: Home, database_url: str, progress: Progress = silent) -> Copied:
    """Copy the database to an empty one in PostgreSQL, and verify it.

    The home itself is not changed.
    """
    # What a running server wrote after the copy began would be left behind.
    refuse_if_occupied(home.database)
    with closing(Database(database_url)) as target:
        _refuse_if_foreign(target)
        if holds_anything(target):
            raise InputError("That database is in use already. Name an empty one.")
        refuse_if_occupied(target)
        return Copied(rows=copy_database(home.database, target, progress))


def _read_manifest(file: Path) -> Manifest:
    try:
        with zipfile.ZipFile(file) as archive:
            manifest = Manifest.model_validate_json(archive.read(MANIFEST))
            archive.getinfo(RECORD)
    except OSError as error:
        raise InputError(f"Cannot read the backup {file}: {error.strerror or error}.") from None
    except (zipfile.BadZipFile, zlib.error, KeyError, ValidationError):
        raise InputError(
            f"{file} is not a whole Gazetteer backup. Name one made by `gazetteer backup`."
        ) from None
    if manifest.format not in migrations.revisions():
        raise InputError(
            f"{file} was made by a newer Gazetteer ({manifest.version}). Upgrade this one first."
        )
    return manifest


def _unpack(file: Path, scratch: Path, progress: Progress) -> None:
    try:
        with zipfile.ZipFile(file) as archive:
            for done, name in enumerate(archive.namelist()):
                progress("unpacking", done, len(archive.filelist))
                # Checks each file's CRC, and keeps every name inside the folder.
                Path(archive.extract(name, scratch)).chmod(0o700 if name.endswith("/") else 0o600)
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise InputError(
            f"The backup {file} is damaged ({error}). The home is unchanged."
        ) from None
    with (
        pa.input_stream(scratch / RECORD, compression="zstd") as packed,
        (scratch / DATABASE_FILE).open("wb") as plain,
    ):
        shutil.copyfileobj(packed, plain, 1 << 23)
    (scratch / RECORD).unlink()


def _is_damaged(database: Database) -> bool:
    if database.file is None:
        return False
    # Opening an empty file would delete its write-ahead log, which may hold the last of the
    # database.
    log = database.file.with_name(f"{DATABASE_FILE}-wal")
    if not database.file.stat().st_size and log.exists() and log.stat().st_size:
        return True
    try:
        with database.read() as connection:
            return connection.exec_driver_sql("PRAGMA quick_check(1)").scalar() != "ok"
    except StorageError:
        return True


def _save_present(
    home: Path, database: Database, is_resumed: bool, progress: Progress
) -> str | None:
    """Restoring the wrong backup must lose nothing."""
    refuse_if_occupied(database)
    # Other machines may have written to a server since the restore broke off.
    if (is_resumed and database.file) or not holds_anything(database):
        return None
    return take_snapshot(home, database, "restore", progress).file


def _move_remains(home: Path, database: Database) -> str:
    if (home / DATABASE_FILE).stat().st_size:
        with suppress(StorageError):  # The damage may hide the leases too.
            refuse_if_occupied(database)
    database.close()
    (home / SNAPSHOTS).mkdir(mode=0o700, exist_ok=True)
    folder = tempfile.mkdtemp(prefix="damaged-", dir=home / SNAPSHOTS)
    for name in DATABASE_FILES:
        with suppress(FileNotFoundError):
            shutil.move(home / name, folder)
    (home / DATABASE_FILE).touch(mode=0o600)
    return folder


def _refuse_if_foreign(database: Database) -> None:
    with database.read() as connection:
        revision = migrations.stored_revision(connection)
        tables = inspect(connection).get_table_names() if revision is None else []
        if tables:
            raise InputError(
                f"That database holds other tables, such as '{tables[0]}'. Name an empty one."
            )
        migrations.needs_upgrade(revision)


def _place_files(unpacked: Path, home: Path) -> list[str]:
    notes = _adapt_settings(unpacked / FILE_NAME, home / FILE_NAME)
    add_keys(home, keys_in(unpacked))
    for path in sorted(unpacked.rglob("*")):
        place = path.relative_to(unpacked)
        if place.parts[0] in LEFT_OUT | {KEY_FILE}:
            continue
        if path.is_dir():
            (home / place).mkdir(mode=0o700, exist_ok=True)
        else:
            shutil.move(path, home / place)
    return notes


def _adapt_settings(restored: Path, own: Path) -> list[str]:
    """A trial restore must never lead to the servers that the original still uses."""
    if not restored.exists() or (own.exists() and own.read_bytes() == restored.read_bytes()):
        return []
    if own.exists():
        beside = restored.replace(restored.with_name("gazetteer.restored.toml"))
        return [
            f"The home keeps its own {own.name}. "
            f"The backup's settings are beside it, in {beside.name}."
        ]
    text, changes = _SERVER_SETTING.subn(rb"# \2", restored.read_bytes())
    restored.write_bytes(text)
    return [f"The servers named in the backup's {own.name} are commented out."] if changes else []
