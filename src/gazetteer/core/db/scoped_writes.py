"""Lets writers on PostgreSQL overlap where they change different things.

A scope is a name for some rows, such as those of one site. A scoped write claims the scopes that it
will read and change, and overlaps only writes that hold none of them. Rows that everyone changes
wait for its turn, which one writer has at a time, from `take_turn` until it commits.

There is no deadlock, since a writer waits only for its first scopes, in a fixed order; for writers
with lower ids; and for the turn, whose holder waits for nothing.

In a write that nothing overlaps, and so always on SQLite, these functions have nothing to do.
"""

import itertools
import zlib
from collections.abc import Callable, Iterable
from typing import Any

from sqlalchemy import Connection, text

#: The execution option under which a connection carries its `ScopedWrite`.
OPTION = "gazetteer_scoped_write"
#: The server has room for some thousands of locks, for all its clients together.
MOST_SCOPES = 256
# Advisory locks have two keys of 32 bits, or one of 64. Scopes use the first form.
_SCOPE, _TURN, _ALLOTTING, _LANE = range(0x67617A01, 0x67617A05)
#: A writer holds the lock `_IDS + n` while it has uncommitted ids that end before `n`.
_IDS = 0x6761 << 48
_UNCOMMITTED_IDS = f"""
    SELECT (classid::bigint << 32 | objid::bigint) - {_IDS} FROM pg_locks
    WHERE locktype = 'advisory' AND objsubid = 1 AND mode = 'ExclusiveLock'
    AND classid::bigint >> 16 = {_IDS >> 48}
    AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
"""


class ScopeConflictError(Exception):
    """The write must start again with these scopes, or with None alone."""

    def __init__(self, scopes: frozenset[str] | None) -> None:
        super().__init__("This write must be run by `write_claiming`.")
        self.scopes = scopes


class ScopedWrite:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._scopes: frozenset[str] = frozenset()
        #: The locks of the writers that have lower ids. None until this one has ids.
        self._earlier: list[int] | None = None
        self._has_turn = False
        self.last_steps: list[Callable[[], object]] = []

    def claim(self, scopes: Iterable[str]) -> None:
        wanted = self._scopes.union(scopes)
        if len(wanted) > MOST_SCOPES:
            raise ScopeConflictError(None)
        keys = sorted({zlib.crc32(name.encode()) - 2**31 for name in wanted - self._scopes})
        if not keys:
            return
        if self._scopes or self._has_turn or self._earlier is not None:
            if not all(self._for_each(f"pg_try_advisory_xact_lock({_SCOPE}, key::int)", keys)):
                raise ScopeConflictError(wanted)
        else:
            self._for_each(f"pg_advisory_xact_lock({_SCOPE}, key::int)", keys)
        self._scopes = wanted

    def allot(self, first_free: Callable[[], int], count: int) -> int:
        """The first of `count` ids, above those that are committed and those that others hold."""
        if self._has_turn or self._earlier is not None:
            raise ScopeConflictError(None)
        run = self._connection.exec_driver_sql
        try:
            # The session's lock, since a transaction's cannot be given back early.
            run(f"SELECT pg_advisory_lock({_ALLOTTING}, 0)")
            # In this order, a writer that commits in between is seen twice rather than not at all.
            ends: list[int] = list(run(_UNCOMMITTED_IDS).scalars())
            first = max([first_free(), *ends])
            run(f"SELECT pg_advisory_xact_lock({_IDS + first + count})")
            run(f"SELECT pg_advisory_unlock({_ALLOTTING}, 0)")
        except BaseException:
            # Only the session's end is sure to free that lock, also behind a pooler.
            self._connection.invalidate()
            raise
        self._earlier = [_IDS + end for end in ends]
        return first

    def lane(self) -> int:
        for lane in itertools.count():
            attempt = f"SELECT pg_try_advisory_xact_lock({_LANE}, {lane})"
            if self._connection.exec_driver_sql(attempt).scalar():
                break
        return lane

    def take_turn(self) -> None:
        if not self._has_turn:
            if self._earlier:
                self._for_each("pg_advisory_xact_lock_shared(key)", self._earlier)
            self._connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_TURN}, 0)")
            self._has_turn = True

    def finish(self) -> None:
        for step in self.last_steps:
            self.take_turn()
            step()

    def _for_each(self, call: str, keys: list[int]) -> list[Any]:
        query = text(f"SELECT {call} FROM unnest(CAST(:keys AS bigint[])) AS key")
        return list(self._connection.scalars(query, {"keys": keys}))


def scoped_write(connection: Connection) -> ScopedWrite | None:
    write: ScopedWrite | None = connection.get_execution_options().get(OPTION)
    return write


def claim(connection: Connection, scopes: Iterable[str]) -> None:
    """Before reading what the write decides on. `scopes` is not iterated if nothing overlaps."""
    write = scoped_write(connection)
    if write:
        write.claim(scopes)


def claim_everything(connection: Connection) -> None:
    """Before a rare change that no scope covers."""
    if scoped_write(connection):
        raise ScopeConflictError(None)


def own_lane(connection: Connection) -> int:
    """The lowest number that no overlapping writer has.

    A count that everyone adds to can have a row for each lane, which its readers sum.
    """
    write = scoped_write(connection)
    return write.lane() if write else 0


def take_turn(connection: Connection) -> None:
    """Before reading and changing rows that belong to no scope. Little work should follow."""
    write = scoped_write(connection)
    if write:
        write.take_turn()
