"""A frozen result's file lies in the home. A database server holds it too, for other machines."""

import hashlib
from pathlib import Path

from sqlalchemy import Connection, exists, insert, select

from gazetteer.core.atomic_files import write_private
from gazetteer.core.db.database import get_fact, set_fact
from gazetteer.core.home import Home
from gazetteer.news.db_schema import frozen_parts, frozen_results

FOLDER = "frozen"
_PART_BYTES = 1 << 20
#: The fact that names deleted files. A file that the database merely does not know is never
#: deleted, since the home may be pointed at the wrong database.
_DELETED = "deleted frozen files"


def share_files(home: Home, connection: Connection) -> None:
    """Stores those files of this home that the database lacks.

    `connection` is a write transaction.
    """
    for key, file in _unshared(home, connection):
        with file.open("rb") as stream:
            for position, content in enumerate(iter(lambda: stream.read(_PART_BYTES), b"")):
                part = {"frozen_id": key, "position": position, "content": content}
                connection.execute(insert(frozen_parts).values(part))


def announce_deletion(home: Home, connection: Connection, name: str) -> None:
    """Has other machines delete their copies. `connection` is a write transaction."""
    if not home.database.file:
        set_fact(connection, _DELETED, [*(get_fact(connection, _DELETED) or []), name])


def synchronise_files(home: Home) -> None:
    """A background job: drops what was deleted elsewhere, and shares what was frozen before the
    home moved to a server.
    """
    with home.read() as connection:
        deleted = set(get_fact(connection, _DELETED) or [])
        is_due = bool(_unshared(home, connection))
    for file in (home.path / FOLDER).glob("*"):
        if file.name in deleted:
            file.unlink(missing_ok=True)
    if is_due:
        with home.write() as connection:
            share_files(home, connection)


def local_file(home: Home, frozen_id: int, name: str, sha256: str) -> Path | None:
    """Fetched from the database if need be. None if neither has it."""
    file = home.path / FOLDER / name
    if file.is_file():
        return file
    parts = select(frozen_parts.c.content).filter_by(frozen_id=frozen_id)
    with home.read() as connection:
        content = b"".join(connection.scalars(parts.order_by(frozen_parts.c.position)))
    if hashlib.sha256(content).hexdigest() != sha256:
        return None
    write_private(home.folder(FOLDER) / name, content)
    return file


def _unshared(home: Home, connection: Connection) -> list[tuple[int, Path]]:
    if home.database.file:
        return []
    is_shared = exists().where(frozen_parts.c.frozen_id == frozen_results.c.id)
    rows = connection.execute(select(*frozen_results.c["id", "file"]).where(~is_shared))
    files = [(key, home.path / FOLDER / name) for key, name in rows]
    return [(key, file) for key, file in files if file.is_file()]
