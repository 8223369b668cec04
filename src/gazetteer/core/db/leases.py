"""Named claims in the database, so that several processes or machines never do the same work
at once.
"""

import logging
import os
import secrets
import socket
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any, Self

import psutil
from sqlalchemy import Connection, Row, delete, select, update

from gazetteer.core.db.core_tables import leases
from gazetteer.core.db.database import Database, among, put_rows
from gazetteer.core.db.scoped_writes import claim
from gazetteer.core.errors import StorageError

LEASE_SECONDS = 60.0
#: The scope of all leases, and of the small things that are noted when one is taken or given back.
LEASES = "leases"
log = logging.getLogger(__name__)


class Leases:
    """One owner's leases: renewed while the block runs, and released when it ends."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._owner = secrets.token_hex(8)
        self._ended = threading.Event()
        self._renewer = threading.Thread(target=self._renew, name="leases", daemon=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        if self._renewer.ident is None:
            return
        self._renewer.join()
        if not self._release_all():
            # On this machine a lease holds for as long as its process lives, so it must go once the
            # database is back.
            threading.Thread(target=self._release_later, name="leases", daemon=True).start()

    def take(self, connection: Connection, names: Iterable[str]) -> list[str]:
        """Claim those of `names` that no other living owner holds.

        `connection` is a write transaction.
        """
        claim(connection, [LEASES])
        names = list(dict.fromkeys(names))
        busy = held(connection, names, except_owner=self._owner)
        free = [name for name in names if name not in busy]
        mine = {
            "owner": self._owner,
            "machine": _machine(),
            "pid": os.getpid(),
            "process_started": _started(os.getpid()),
            "expires_at": time.time() + LEASE_SECONDS,
        }
        put_rows(connection, leases, [{"name": name, **mine} for name in free])
        if free and self._renewer.ident is None:
            self._renewer.start()
        return free

    def release(self, connection: Connection, names: Iterable[str]) -> None:
        connection.execute(
            delete(leases).where(
                leases.c.owner == self._owner, among(connection, leases.c.name, names)
            )
        )

    def _release_all(self) -> bool:
        with suppress(StorageError):
            with self._database.write([LEASES]) as connection:
                connection.execute(delete(leases).where(leases.c.owner == self._owner))
            return True
        return False

    def _release_later(self) -> None:
        while not self._release_all():
            time.sleep(1)

    def _renew(self) -> None:
        while not self._ended.wait(LEASE_SECONDS / 6):
            try:
                with self._database.write([LEASES]) as connection:
                    mine = update(leases).where(leases.c.owner == self._owner)
                    connection.execute(mine.values(expires_at=time.time() + LEASE_SECONDS))
            except StorageError as error:
                log.warning("Leases were not renewed: %s", error)


def held(connection: Connection, names: Iterable[str], except_owner: str = "") -> set[str]:
    """Those of `names` that a living owner holds."""
    rows = connection.execute(select(leases).where(among(connection, leases.c.name, names))).all()
    by_owner = {row.owner: row for row in rows}
    alive = {owner: _is_alive(row) for owner, row in by_owner.items()}
    return {row.name for row in rows if row.owner != except_owner and alive[row.owner]}


@contextmanager
def hold(database: Database, name: str, *, wait: bool = True) -> Iterator[bool]:
    """Hold one lease for a block. Without `wait`, yields False if someone else has it."""
    with Leases(database) as mine:
        while True:
            with database.read() as connection:
                taken = not held(connection, [name])
            if taken:
                with database.write([LEASES]) as connection:
                    taken = bool(mine.take(connection, [name]))
            if taken or not wait:
                break
            time.sleep(0.05)
        yield taken


def _is_alive(lease: Row[Any]) -> bool:
    if lease.machine == _machine():
        started = _started(lease.pid)
        return started is not None and abs(started - lease.process_started) < 1
    return bool(lease.expires_at > time.time())


def _started(pid: int) -> float | None:
    """Seconds from boot to the process's start, which tells it from a later one with the same
    number.
    """
    try:
        process = psutil.Process(pid)
        return (
            None
            if process.status() == psutil.STATUS_ZOMBIE
            else process.create_time() - psutil.boot_time()
        )
    except psutil.Error:
        return None


@cache
def _machine() -> str:
    # Containers can share a host name and still number their processes apart.
    with suppress(OSError):
        return f"{socket.gethostname()} {os.readlink('/proc/self/ns/pid')}"
    return socket.gethostname()
