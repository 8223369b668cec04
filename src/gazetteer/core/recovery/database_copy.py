"""Copies one consistent state of a database into an empty one of either kind, and verifies the
copy.
"""

import sqlite3
import warnings
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sqlalchemy import (
    JSON,
    Connection,
    MetaData,
    NullPool,
    Table,
    TableClause,
    create_engine,
    delete,
    func,
    inspect,
    select,
)
from sqlalchemy.exc import DBAPIError

from gazetteer.core.db import migrations
from gazetteer.core.db.core_tables import indexes, leases, outbox
from gazetteer.core.db.database import Database, count_rows
from gazetteer.core.db.dialects import dialect_of
from gazetteer.core.errors import StorageError
from gazetteer.core.progress import Progress, silent

if TYPE_CHECKING:
    import polars as pl

#: They describe one home's index and processes. Without them, the copy builds an index of its own.
NOT_COPIED = frozenset({indexes.name, outbox.name, leases.name})
_BATCH_BYTES, _BATCH_ROWS = 16_000_000, 50_000


def copy_database(
    source: Database, target: Database, progress: Progress = silent
) -> dict[str, int]:
    """Whatever `target` holds is replaced. Returns the rows in each table."""
    with source.read() as reading:
        revision = migrations.stored_revision(reading)
        assert revision is not None
        if source.file and target.file:
            return _copy_pages(reading, target, progress)
        with target.write() as writing:
            # One transaction, so a copy that fails leaves the target as it was.
            _reflected(writing).drop_all(writing)
            writing.exec_driver_sql("DROP TABLE IF EXISTS alembic_version")
            migrations.run_migrations(writing, revision)
            return _copy_rows(reading, writing, progress)


def table_names(connection: Connection) -> list[str]:
    """The database's tables in its stored format, which may be older than this program's schema."""
    revision = migrations.stored_revision(connection)
    if revision is None:
        return []
    if not dialect_of(connection).is_shared:
        return sorted(set(inspect(connection).get_table_names()) - {"alembic_version"})
    # A server's database may also hold someone else's tables, so the migrations say which are ours.
    with create_engine("sqlite://", poolclass=NullPool).begin() as model:
        migrations.run_migrations(model, revision)
        return table_names(model)


def _reflected(connection: Connection) -> MetaData:
    found = MetaData()
    with warnings.catch_warnings():
        # The migrations make the copy's indexes.
        warnings.filterwarnings("ignore", "Skipped unsupported reflection of expression-based")
        found.reflect(connection, only=table_names(connection))
    return found


def fit_pages(file: Path, target: Database) -> None:
    """Rewrites an SQLite file with pages of the size that the target has, and cannot change."""
    if not target.file:
        return
    with target.read() as connection:
        size = connection.exec_driver_sql("PRAGMA page_size").scalar()
        has_log = connection.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal"
    rewrite = f"PRAGMA journal_mode = DELETE; PRAGMA page_size = {size}; VACUUM"
    try:
        with closing(sqlite3.connect(file)) as own:
            if has_log and own.execute("PRAGMA page_size").fetchone() != (size,):
                own.executescript(rewrite)
    except sqlite3.Error as error:
        raise StorageError(f"Cannot prepare the backup's database: {error}.") from error


def _copy_pages(reading: Connection, target: Database, progress: Progress) -> dict[str, int]:
    """Between two SQLite files, whole pages travel many times faster than rows."""
    source: Any = reading.connection.driver_connection
    with target.read() as connection:
        connection.exec_driver_sql("COMMIT")  # SQLite makes the copy a transaction of its own.
        try:
            source.backup(
                connection.connection.driver_connection,
                pages=16_384,
                progress=lambda _, left, total: progress("copying pages", total - left, total),
            )
        except sqlite3.Error as error:
            raise DBAPIError.instance("backup", None, error, sqlite3.Error) from error
        connection.exec_driver_sql("PRAGMA journal_mode = WAL")
    with target.write() as connection:
        verdict = connection.exec_driver_sql("PRAGMA quick_check(1)").scalar()
        if verdict != "ok":
            raise StorageError(
                f"The database is damaged ({verdict}). "
                "Use `gazetteer restore` with an earlier backup."
            )
        names = set(table_names(connection))
        for name in names & NOT_COPIED:
            connection.execute(delete(TableClause(name)))
        return {
            name: count_rows(connection, TableClause(name)) for name in sorted(names - NOT_COPIED)
        }


def _copy_rows(reading: Connection, writing: Connection, progress: Progress) -> dict[str, int]:
    from gazetteer.core.db.dataframes import insert_frame

    tables = [table for name, table in _reflected(writing).tables.items() if name not in NOT_COPIED]
    counts = {table.name: count_rows(reading, table) for table in tables}
    total, done = sum(counts.values()), 0
    # A row may refer to one that comes in a later batch.
    with dialect_of(writing).references_checked_last(writing, tables):
        for table in tables:
            sent, arrived = _Checksum(), _Checksum()
            for batch in _batches(reading, table):
                insert_frame(writing, table, batch)
                sent.add(table, batch)
                progress("copying rows", done + sent.rows, total)
            for batch in _batches(writing, table):
                arrived.add(table, batch)
            if arrived != sent or arrived.rows != counts[table.name]:
                raise StorageError(
                    f"The copy of '{table.name}' differs from the original ({arrived.rows:,} rows "
                    "of "
                    f"{counts[table.name]:,}), so nothing was kept. The original is unchanged."
                )
            _carry_sequence(reading, writing, table)
            done += sent.rows
    return counts


def _batches(connection: Connection, table: Table) -> Iterator["pl.DataFrame"]:
    import polars as pl

    as_text = dialect_of(connection).json_text
    query = select(
        *(as_text(c).label(c.name) if isinstance(c.type, JSON) else c for c in table.columns)
    )
    types: dict[str, Any] = {
        name: column.type.python_type for name, column in query.selected_columns.items()
    }
    size = 100
    with connection.execute(query, execution_options={"stream_results": True}) as result:
        while True:
            rows = result.fetchmany(size)
            if not rows:
                break
            columns = dict(zip(types, zip(*rows, strict=True), strict=True))
            batch = pl.DataFrame(
                [pl.Series(name, columns[name], types[name], strict=False) for name in types]
            )
            yield batch
            size = max(
                1,
                min(4 * size, _BATCH_ROWS, int(size * _BATCH_BYTES / (batch.estimated_size() + 1))),
            )


@dataclass
class _Checksum:
    """The same for the same rows in any order. It is never stored, so Polars' own hash will do."""

    rows: int = 0
    value: int = 0

    def add(self, table: Table, batch: "pl.DataFrame") -> None:
        import polars as pl

        # What the two databases keep differently: NUL in text, NaN, the sign of zero, and a bare
        # JSON number's form.
        alike = batch.with_columns(
            pl.col(pl.String).str.replace_all("\0", "\ufffd", literal=True),
            pl.col(pl.Float64).fill_nan(None) + 0.0,
        ).with_columns(
            pl.coalesce(
                pl.col(column.name).cast(pl.Float32, strict=False).cast(pl.String), column.name
            )
            for column in table.columns
            if isinstance(column.type, JSON)
        )
        self.rows += batch.height
        self.value += int(alike.hash_rows().cast(pl.Int128).sum())


def _carry_sequence(reading: Connection, writing: Connection, table: Table) -> None:
    """The ids of deleted rows stay used, as links and step statuses may still name them."""
    key = table.autoincrement_column
    if key is None:
        return
    issued = dialect_of(reading).last_id(reading, table.name, key.name)
    last = max(issued or 0, writing.scalar(select(func.max(key))) or 0)
    if last:
        dialect_of(writing).set_last_id(writing, table.name, key.name, last)
