"""Everything that Gazetteer's own database does one way on SQLite and another on PostgreSQL."""

import json
import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sqlalchemy import (
    URL,
    BigInteger,
    Column,
    Connection,
    Engine,
    Select,
    Table,
    Text,
    bindparam,
    cast,
    create_engine,
    event,
    func,
    literal,
    literal_column,
    make_url,
    select,
    text,
    type_coerce,
)
from sqlalchemy.dialects import sqlite
from sqlalchemy.exc import ArgumentError, DBAPIError
from sqlalchemy.schema import AddConstraint, DropConstraint
from sqlalchemy.sql import ColumnElement
from sqlalchemy.types import TypeEngine

from gazetteer.core.errors import InputError, require
from gazetteer.core.server_versions import check_version

if TYPE_CHECKING:
    import polars as pl

LOCK_WAIT_SECONDS = 120
#: How long SQLite's write-ahead log grows before it is copied into the database.
_LOG_BYTES = 32 << 20
_POSTGRES_WRITE_LOCK = 0x67617A
_VALUE: ColumnElement[Any] = literal_column("value")
#: One statement for many rows halves SQLite's cost per row. Each statement also journals the pages
#: that it changes, so a large batch takes long ones. There are few lengths, as each is compiled.
_ROWS_PER_STATEMENT = (500, 50)
#: SQLite cannot reverse a text, so it indexes the pieces between these distances from the end, in
#: bytes. Each piece adds to the cost of a row.
_ENDING_PIECES = (*range(11), 12, 14, 16, 19, 24, 32)
_SEQUENCE = "pg_get_serial_sequence(quote_ident(:table), :column)"


class OwnDialect(ABC):
    #: The first statement of a snapshot, and of a transaction that no other writer overlaps.
    begin_read: str
    begin_write: str
    #: That of a transaction which other scoped ones may overlap. None if none can.
    begin_scoped_write: str | None
    #: Whether someone else's tables may stand beside ours.
    is_shared: bool

    @abstractmethod
    def insert(self, table: Table) -> sqlite.Insert:
        """One that has `on_conflict_do_update` and `on_conflict_do_nothing`."""

    @abstractmethod
    def select_values(self, values: list[Any], kind: TypeEngine[Any]) -> Select[Any]:
        """A row for each value. They travel as one parameter."""

    @abstractmethod
    def number_column(self, values: list[int]) -> ColumnElement[int]:
        """Likewise, as a column that can be joined."""

    @abstractmethod
    def ends_with(self, column: Column[str], ending: str) -> ColumnElement[bool]:
        """In any case of ASCII letters. Migration 0018 has the index that this needs."""

    @abstractmethod
    def in_order(self, texts: ColumnElement[str]) -> ColumnElement[str]:
        """Compared by code point."""

    @abstractmethod
    def least(self, *values: Any) -> ColumnElement[Any]: ...

    @abstractmethod
    def greatest(self, *values: Any) -> ColumnElement[Any]: ...

    @abstractmethod
    def json_text(self, column: ColumnElement[Any]) -> ColumnElement[str]: ...

    @abstractmethod
    def json_array(self, column: ColumnElement[Any]) -> ColumnElement[str]:
        """An aggregate: the text of an array of every value. With no rows, it may be null."""

    @abstractmethod
    def insert_frame(
        self,
        connection: Connection,
        table: str,
        columns: str,
        frame: "pl.DataFrame",
        on_conflict: str,
    ) -> None:
        """The names are quoted already, and `on_conflict` is a clause or empty."""

    @abstractmethod
    def erase_remains(self, connection: Connection, tables: Iterable[Table]) -> bool:
        """False if a reader is in the way."""

    @abstractmethod
    def references_checked_last(
        self, connection: Connection, tables: list[Table]
    ) -> AbstractContextManager[None]: ...

    @abstractmethod
    def last_id(self, connection: Connection, table: str, column: str) -> int | None:
        """The last that was issued, whether or not its row is still there."""

    @abstractmethod
    def set_last_id(self, connection: Connection, table: str, column: str, last: int) -> None: ...


class _Sqlite(OwnDialect):
    begin_read = "BEGIN"
    begin_write = "BEGIN IMMEDIATE"
    begin_scoped_write = None
    is_shared = False

    def insert(self, table: Table) -> sqlite.Insert:
        return sqlite.insert(table)

    def select_values(self, values: list[Any], kind: TypeEngine[Any]) -> Select[Any]:
        return select(_VALUE).select_from(func.json_each(json.dumps(values)))

    def number_column(self, values: list[int]) -> ColumnElement[int]:
        return func.json_each(json.dumps(values)).table_valued("value").c.value

    def ends_with(self, column: Column[str], ending: str) -> ColumnElement[bool]:
        raw = ending.encode().lower()
        pieces = [(near, far) for near, far in pairwise(_ENDING_PIECES) if far <= len(raw)]
        start = b"".join(raw[len(raw) - far : len(raw) - near] for near, far in pieces)
        whole = f"CAST({column.table.name}.{column.name} AS BLOB)"
        cuts = (f"substr({whole}, -{far}, {far - near})" for near, far in pairwise(_ENDING_PIECES))
        key = literal_column(f"lower({' || '.join(cuts)})", Text)
        # A cast would make the bytes text too, but keep SQLite from the index.
        low, high = (
            literal(bound).op("||", return_type=Text)(literal(""))
            for bound in (start, start + b"\xff")
        )
        # LIKE ignores case already.
        return key.between(low, high) & column.endswith(ending, autoescape=True)

    def in_order(self, texts: ColumnElement[str]) -> ColumnElement[str]:
        return texts

    def least(self, *values: Any) -> ColumnElement[Any]:
        return func.min(*values)

    def greatest(self, *values: Any) -> ColumnElement[Any]:
        return func.max(*values)

    def json_text(self, column: ColumnElement[Any]) -> ColumnElement[str]:
        # A bare JSON number is kept as a number, and a cast would round it.
        return type_coerce(column, Text)

    def json_array(self, column: ColumnElement[Any]) -> ColumnElement[str]:
        return func.json_group_array(column, type_=Text)

    def insert_frame(
        self,
        connection: Connection,
        table: str,
        columns: str,
        frame: "pl.DataFrame",
        on_conflict: str,
    ) -> None:
        row = f"({', '.join('?' * frame.width)})"

        def statement(rows: int) -> str:
            return f"INSERT INTO {table} ({columns}) VALUES {', '.join([row] * rows)}{on_conflict}"

        values: list[Any] = [None] * (frame.height * frame.width)
        for place, column in enumerate(frame):
            values[place :: frame.width] = column.to_list()
        done = 0
        for rows in _ROWS_PER_STATEMENT:
            step = rows * frame.width
            starts = range(done, len(values) - step + 1, step)
            if starts:
                groups = [tuple(values[start : start + step]) for start in starts]
                connection.exec_driver_sql(statement(rows), groups)
                done += step * len(groups)
        rest = values[done:]
        if rest:
            connection.exec_driver_sql(statement(len(rest) // frame.width), tuple(rest))

    def erase_remains(self, connection: Connection, tables: Iterable[Table]) -> bool:
        connection.exec_driver_sql("VACUUM")
        return not connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()

    @contextmanager
    def references_checked_last(
        self, connection: Connection, tables: list[Table]
    ) -> Iterator[None]:
        connection.exec_driver_sql("PRAGMA defer_foreign_keys = ON")
        yield

    def last_id(self, connection: Connection, table: str, column: str) -> int | None:
        query = text("SELECT seq FROM sqlite_sequence WHERE name = :table")
        last: int | None = connection.scalar(query, {"table": table})
        return last

    def set_last_id(self, connection: Connection, table: str, column: str, last: int) -> None:
        values = {"table": table, "last": last}
        connection.execute(text("DELETE FROM sqlite_sequence WHERE name = :table"), values)
        connection.execute(text("INSERT INTO sqlite_sequence VALUES (:table, :last)"), values)


class _Postgres(OwnDialect):
    """SQLAlchemy's dialect for it is imported on use, so that a home on SQLite starts without."""

    begin_read = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY"
    begin_write = f"SELECT pg_advisory_xact_lock({_POSTGRES_WRITE_LOCK})"
    begin_scoped_write = f"SELECT pg_advisory_xact_lock_shared({_POSTGRES_WRITE_LOCK})"
    is_shared = True

    def insert(self, table: Table) -> sqlite.Insert:
        from sqlalchemy.dialects import postgresql

        return postgresql.insert(table)  # type: ignore[return-value]

    def select_values(self, values: list[Any], kind: TypeEngine[Any]) -> Select[Any]:
        return select(self._unnested(values, kind))

    def number_column(self, values: list[int]) -> ColumnElement[int]:
        column: ColumnElement[int] = self._unnested(values, BigInteger()).column_valued()
        return column

    def _unnested(self, values: list[Any], kind: TypeEngine[Any]) -> Any:
        from sqlalchemy.dialects.postgresql import ARRAY

        return func.unnest(bindparam(None, values, type_=ARRAY(kind)))

    def ends_with(self, column: Column[str], ending: str) -> ColumnElement[bool]:
        start = ending.encode().lower().decode()[::-1][: _ENDING_PIECES[-1]]
        lowered = func.lower(self.in_order(column))
        key = func.left(func.reverse(lowered), literal_column(str(_ENDING_PIECES[-1])))
        return key.between(start, f"{start}\U0010ffff") & column.iendswith(ending, autoescape=True)

    def in_order(self, texts: ColumnElement[str]) -> ColumnElement[str]:
        return texts.collate("C")

    def least(self, *values: Any) -> ColumnElement[Any]:
        return func.least(*values)

    def greatest(self, *values: Any) -> ColumnElement[Any]:
        return func.greatest(*values)

    def json_text(self, column: ColumnElement[Any]) -> ColumnElement[str]:
        return cast(column, Text)

    def json_array(self, column: ColumnElement[Any]) -> ColumnElement[str]:
        return cast(func.json_agg(column), Text)

    def insert_frame(
        self,
        connection: Connection,
        table: str,
        columns: str,
        frame: "pl.DataFrame",
        on_conflict: str,
    ) -> None:
        if not on_conflict:
            self._copy(connection, f"{table} ({columns})", frame)
            return
        run = connection.exec_driver_sql
        run(f"CREATE TEMPORARY TABLE incoming AS SELECT {columns} FROM {table} WITH NO DATA")
        self._copy(connection, f"incoming ({columns})", frame)
        run(f"INSERT INTO {table} ({columns}) SELECT * FROM incoming{on_conflict}")
        run("DROP TABLE incoming")

    def _copy(self, connection: Connection, target: str, frame: "pl.DataFrame") -> None:
        import polars as pl
        import psycopg

        statement = f"COPY {target} FROM STDIN (FORMAT csv)"
        # Its text cannot hold NUL.
        frame = frame.with_columns(pl.col(pl.String).str.replace_all("\0", "\ufffd", literal=True))
        frame = frame.with_columns(("\\x" + pl.col(pl.Binary).bin.encode("hex")).name.keep())
        driver: Any = connection.connection.driver_connection
        try:
            with driver.cursor() as cursor, cursor.copy(statement) as copy:
                copy.write(frame.write_csv(include_header=False, quote_style="non_numeric"))
        except psycopg.Error as error:
            raise DBAPIError.instance(statement, None, error, psycopg.Error) from error

    def erase_remains(self, connection: Connection, tables: Iterable[Table]) -> bool:
        names = ", ".join(table.name for table in tables)
        connection.execution_options(isolation_level="AUTOCOMMIT")
        connection.exec_driver_sql(f"VACUUM (FULL, ANALYZE) {names}")
        return True

    @contextmanager
    def references_checked_last(
        self, connection: Connection, tables: list[Table]
    ) -> Iterator[None]:
        references = [key for table in tables for key in table.foreign_key_constraints]
        for reference in references:
            connection.execute(DropConstraint(reference))
        yield
        for reference in references:
            connection.execute(AddConstraint(reference))
        connection.exec_driver_sql("ANALYZE")

    def last_id(self, connection: Connection, table: str, column: str) -> int | None:
        query = text(f"SELECT pg_sequence_last_value({_SEQUENCE})")
        last: int | None = connection.scalar(query, {"table": table, "column": column})
        return last

    def set_last_id(self, connection: Connection, table: str, column: str, last: int) -> None:
        values = {"table": table, "column": column, "last": last}
        connection.execute(text(f"SELECT setval({_SEQUENCE}, :last)"), values)


_DIALECTS = {"sqlite": _Sqlite(), "postgresql": _Postgres()}


def dialect_of(connection: Connection | Engine) -> OwnDialect:
    return _DIALECTS[connection.dialect.name]


def open_engine(location: Path | str) -> Engine:
    return _sqlite_engine(location) if isinstance(location, Path) else _postgres_engine(location)


def _sqlite_engine(file: Path) -> Engine:
    advice = "Use a newer build of Python, such as one from `uv python install`."
    check_version("SQLite", sqlite3.sqlite_version_info, "This Python's database library", advice)
    engine = create_engine(
        URL.create("sqlite", database=str(file)),
        # The driver's own transactions begin too late for a snapshot, so `read` and `write` begin
        # them.
        connect_args={
            "timeout": LOCK_WAIT_SECONDS,
            "isolation_level": None,
            "check_same_thread": False,
        },
        pool_size=8,
        max_overflow=-1,
        pool_use_lifo=True,
        hide_parameters=True,
    )

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: Any) -> None:
        (page_bytes,) = connection.execute("PRAGMA page_size").fetchone()
        connection.executescript(
            "PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA cache_size = -32768;"
            f"PRAGMA wal_autocheckpoint = {_LOG_BYTES // page_bytes};"
            f"PRAGMA journal_size_limit = {2 * _LOG_BYTES};"
        )

    return engine


def _postgres_engine(text: str) -> Engine:
    try:
        url = make_url(text)
    except (ArgumentError, ValueError):
        url = None
    if url is None or url.get_backend_name() not in ("postgresql", "postgres"):
        raise InputError(
            "The setting 'database_url' must look like postgresql://user:password@host/database."
        )
    require("psycopg", "postgres")
    engine = create_engine(
        url.set(drivername="postgresql+psycopg"),
        connect_args={"connect_timeout": 10},
        pool_size=8,
        max_overflow=32,
        pool_pre_ping=True,
        hide_parameters=True,
    )

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: Any) -> None:
        check_version(
            "PostgreSQL", engine.dialect.server_version_info or (), "The server in 'database_url'"
        )
        # A pooler makes up the process number that it greets us with, and may not carry prepared
        # statements along.
        process = connection.execute("SELECT pg_backend_pid()").fetchone()[0]
        if process != connection.info.backend_pid:
            connection.prepare_threshold = None
        connection.rollback()

    return engine
