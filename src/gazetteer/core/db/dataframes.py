"""Whole columns into and out of the database, past SQLAlchemy's per-row work."""

from typing import Any

import polars as pl
from sqlalchemy import Connection, Integer, Select, Table, cast, select
from sqlalchemy.sql import ColumnElement
from sqlalchemy.types import TypeEngine

from gazetteer.core.db.database import among
from gazetteer.core.db.dialects import dialect_of

_POLARS_TYPES: dict[type, type[pl.DataType]] = {
    int: pl.Int64,
    float: pl.Float64,
    str: pl.String,
    bytes: pl.Binary,
    bool: pl.Boolean,
}


def read_frame(connection: Connection, query: Select[Any]) -> pl.DataFrame:
    """Columns must be typed as integer, float, text, binary or boolean."""
    with connection.execute(query) as result:
        rows = result.cursor.fetchall()
    columns = zip(*rows, strict=True) if rows else [()] * len(query.selected_columns)
    return pl.DataFrame(
        [
            _series(name, values, column.type)
            for (name, column), values in zip(query.selected_columns.items(), columns, strict=True)
        ]
    )


def read_batch_frame(connection: Connection, query: Select[Any]) -> pl.DataFrame:
    """`read_frame` for integers, booleans and short texts, in no order and under 1 GB a column.

    Each column comes as one JSON array. That makes no Python object for a value, so other threads
    go on meanwhile.
    """
    rows, as_array = query.subquery(), dialect_of(connection).json_array
    types = [_POLARS_TYPES[column.type.python_type] for column in rows.c]
    sent = [
        cast(column, Integer) if kind is pl.Boolean else column
        for column, kind in zip(rows.c, types, strict=True)
    ]
    arrays = connection.execute(select(*map(as_array, sent))).one()
    return pl.DataFrame(list(map(_decoded, query.selected_columns.keys(), arrays, types)))


def _decoded(name: str, array: str | None, kind: type[pl.DataType]) -> pl.Series:
    values = pl.List(pl.Int64 if kind is pl.Boolean else kind)
    decoded = pl.Series(name, [array or "[]"]).str.json_decode(values)
    return decoded.explode(empty_as_null=False).cast(kind)


def _series(name: str, values: tuple[Any, ...], sql_type: TypeEngine[Any]) -> pl.Series:
    # Not strict, since SQLite returns booleans as integers, and PostgreSQL sums as decimals.
    return pl.Series(name, values, dtype=_POLARS_TYPES[sql_type.python_type], strict=False)


def looked_up(connection: Connection, ids: pl.Series, column: ColumnElement[str]) -> pl.Series:
    """`column` of the rows that have these ids in its table."""
    key = column.table.c.id
    known = read_frame(
        connection, select(key, column).where(among(connection, key, ids.drop_nulls().unique()))
    )
    return ids.replace_strict(known["id"], known[:, 1], default=None, return_dtype=pl.String)


def insert_frame(
    connection: Connection,
    table: Table,
    frame: pl.DataFrame,
    *,
    skip_existing: bool = False,
    add_to: str | None = None,
) -> None:
    """Insert plain values as they are: JSON is given as text, and only server-side defaults apply.

    With `add_to`, a row whose primary key exists adds its value to that column.
    """
    if frame.is_empty():
        return
    quote = connection.dialect.identifier_preparer.quote
    name = quote(table.name)
    columns = ", ".join(quote(table.c[column].name) for column in frame.columns)
    on_conflict = " ON CONFLICT DO NOTHING" if skip_existing else ""
    if add_to:
        key = ", ".join(quote(column.name) for column in table.primary_key)
        total = quote(add_to)
        addition = f"{total} = {name}.{total} + excluded.{total}"
        on_conflict = f" ON CONFLICT ({key}) DO UPDATE SET {addition}"
    dialect_of(connection).insert_frame(connection, name, columns, frame, on_conflict)
