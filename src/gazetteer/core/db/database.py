"""The database: transactions that mean the same on SQLite and PostgreSQL."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from sqlalchemy import (
    Column,
    Connection,
    FromClause,
    Table,
    func,
    select,
)
from sqlalchemy.dialects import sqlite
from sqlalchemy.exc import DBAPIError, OperationalError
from sqlalchemy.sql import ColumnElement

from gazetteer.core.db.core_tables import facts
from gazetteer.core.db.dialects import dialect_of, open_engine
from gazetteer.core.db.scoped_writes import (
    OPTION,
    ScopeConflictError,
    ScopedWrite,
    scoped_write,
)
from gazetteer.core.errors import StorageError

T = TypeVar("T")
_SCOPED_TRIES = 3


class Database:
    def __init__(self, location: Path | str) -> None:
        self.file = location if isinstance(location, Path) else None
        self.engine = open_engine(location)
        self._dialect = dialect_of(self.engine)
        # Threads queue here in turn; SQLite alone would have them poll, and starve some.
        self._writing = threading.RLock()

    @property
    def place(self) -> str:
        """Where it is, without a password."""
        return str(self.file or self.engine.url.set(query={}).render_as_string(hide_password=True))

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """One consistent snapshot."""
        with self._explained(), self.engine.connect() as connection:
            connection.exec_driver_sql(self._dialect.begin_read)
            yield connection

    @contextmanager
    def write(self, scopes: Iterable[str] | None = None) -> Iterator[Connection]:
        """A transaction that no other writer overlaps, so it may read and then decide.

        Keep it short. With `scopes`, writers of other scopes may overlap it: see `scoped_writes`.
        """
        if scopes is None or self._dialect.begin_scoped_write is None:
            with self._writing, self._explained(), self.engine.begin() as connection:
                connection.exec_driver_sql(self._dialect.begin_write)
                yield connection
            return
        with self._explained(), self.engine.begin() as connection:
            connection.exec_driver_sql(self._dialect.begin_scoped_write)
            scoped = ScopedWrite(connection)
            scoped.claim(scopes)
            yield connection.execution_options(**{OPTION: scoped})
            scoped.finish()

    def write_claiming(self, work: Callable[[Connection], T]) -> T:
        """A scoped write that claims its scopes as it learns them.

        If another writer has one, `work` is rolled back and run again.
        """
        scopes: frozenset[str] | None = frozenset()
        for _ in range(_SCOPED_TRIES):
            try:
                with self.write(scopes) as connection:
                    return work(connection)
            except ScopeConflictError as conflict:
                scopes = conflict.scopes
        with self.write() as connection:
            return work(connection)

    def erase_remains(self, tables: Iterable[Table]) -> bool:
        """Rewrites the files in which these tables' deleted values linger.

        False if a reader is in the way.
        """
        with self._writing, self._explained(), self.engine.connect() as connection:
            return self._dialect.erase_remains(connection, tables)

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except DBAPIError as error:
            advice = _advice(error)
            if advice is None:
                raise
            problem = str(error.orig).partition("\n")[0].rstrip(".")
            raise StorageError(
                f"The database at {self.place} failed: {problem}. {advice}"
            ) from error


def _advice(error: DBAPIError) -> str | None:
    """None for a fault in the statement."""
    cause = getattr(error.orig, "sqlite_errorname", "")
    if cause.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
        return "The file is damaged: use `gazetteer restore` with a backup."
    if cause.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
        return "Nothing committed is lost. Free some disk space and run the command again."
    is_outage = isinstance(error, OperationalError) and cause != "SQLITE_ERROR"
    if is_outage or error.connection_invalidated:
        return "Nothing committed is lost. Check that it can be reached and written, and try again."
    return None


def upsert(connection: Connection, table: Table) -> sqlite.Insert:
    """An INSERT that has `on_conflict_do_update` and `on_conflict_do_nothing`."""
    return dialect_of(connection).insert(table)


def put_rows(connection: Connection, table: Table, rows: list[dict[str, Any]]) -> None:
    """Insert rows; where the primary key exists, overwrite the columns given."""
    if not rows:
        return
    insert = upsert(connection, table)
    key = [column.name for column in table.primary_key]
    changes = {name: insert.excluded[name] for name in rows[0] if name not in key}
    if changes:
        connection.execute(insert.on_conflict_do_update(index_elements=key, set_=changes), rows)
    else:
        connection.execute(insert.on_conflict_do_nothing(), rows)


def insert_rows(connection: Connection, table: Table, rows: list[tuple[Any, ...]]) -> None:
    """Whole rows as tuples, which takes a third of the time of SQLAlchemy's dictionaries."""
    if rows:
        marks = ", ".join(
            ["?" if connection.dialect.paramstyle == "qmark" else "%s"] * len(table.c)
        )
        names = ", ".join(f'"{column.name}"' for column in table.c)
        connection.exec_driver_sql(f"INSERT INTO {table.name} ({names}) VALUES ({marks})", rows)


def among(
    connection: Connection, column: ColumnElement[Any], values: Iterable[int | str]
) -> ColumnElement[bool]:
    """`column IN values`, for any number of values: they travel as one parameter."""
    if isinstance(values, range) and values.step == 1:
        return column.between(values.start, values.stop - 1)
    return column.in_(dialect_of(connection).select_values(list(values), column.type))


def begins_with(column: ColumnElement[str], start: str) -> ColumnElement[bool]:
    """In the same case, for an `OrderedText`, whose index then finds the rows."""
    # PostgreSQL's grammar has no room for a collation within BETWEEN.
    return (column >= start) & (column < f"{start}\U0010ffff")


def ends_with(connection: Connection, column: Column[str], ending: str) -> ColumnElement[bool]:
    """In any case. The column must have an index of its endings."""
    return dialect_of(connection).ends_with(column, ending)


def get_fact(connection: Connection, name: str) -> Any:
    """A small JSON value that belongs to the whole home, or None."""
    return connection.scalar(select(facts.c.value).where(facts.c.name == name))


def set_fact(connection: Connection, name: str, value: Any) -> None:
    put_rows(connection, facts, [{"name": name, "value": value}])


def take_ids(connection: Connection, counter: str, count: int) -> range:
    """From a fact that holds the next free id. Ids are committed in their order, so whoever sees
    one sees all below it. Writers that overlap must all use the same counter.
    """

    def first_free() -> int:
        return get_fact(connection, counter) or 1

    write = scoped_write(connection)
    first = write.allot(first_free, count) if write else first_free()
    advance = partial(set_fact, connection, counter, first + count)
    if write:
        write.last_steps.append(advance)
    else:
        advance()
    return range(first, first + count)


def due_hooks(connection: Connection) -> list[str]:
    """A migration that leaves work to the product's own code stores the fact `due:HOOK`."""
    marks = connection.scalars(
        select(facts.c.name).where(facts.c.name.startswith("due:")).order_by(facts.c.name)
    )
    return [mark.removeprefix("due:") for mark in marks]


def take_due_mark(connection: Connection, hook: str) -> bool:
    """In the transaction that does the work. False if another process has done it."""
    return bool(connection.execute(facts.delete().where(facts.c.name == f"due:{hook}")).rowcount)


def count_rows(connection: Connection, rows: FromClause) -> int:
    return connection.execute(select(func.count()).select_from(rows)).scalar_one()
