"""A small table with an index, for testing the core without either half."""

from dataclasses import replace

import polars as pl
from sqlalchemy import BigInteger, Column, Double, MetaData, Table, Text, select

from gazetteer.core.db.core_tables import Id
from gazetteer.core.db.database import put_rows
from gazetteer.core.db.dataframes import read_frame
from gazetteer.core.db.outbox import enqueue
from gazetteer.core.index.index_definition import FieldKind, IndexDefinition

notes = Table(
    "notes",
    MetaData(),
    Column("id", Id, primary_key=True),
    Column("text", Text),
    Column("author", Text),
    Column("day", BigInteger),
    Column("weight", Double),
)


def documents(connection, condition):
    frame = read_frame(connection, select(notes).where(condition))
    return frame.with_columns(
        words=pl.col("text").str.split(" ").list.unique(),
        lines=pl.col("text").str.split(" / "),
    )


FIELDS = {
    "text": FieldKind.TEXT,
    "lines": FieldKind.TEXT,
    "words": FieldKind.COUNTED,
    "author": FieldKind.KEYWORD,
    "day": FieldKind.INTEGER,
}
NOTES = IndexDefinition(
    "notes",
    1,
    FIELDS,
    lambda: notes.c.id,
    lambda *given: documents(*given).drop("weight"),
    batch_size=700,
)
RANKED_NOTES = replace(NOTES, fields={**FIELDS, "weight": FieldKind.FLOAT}, documents=documents)


def write_notes(home, rows):
    with home.write() as connection:
        notes.create(connection, checkfirst=True)
        put_rows(
            connection,
            notes,
            [{"text": None, "author": None, "day": None, "weight": 1.0} | row for row in rows],
        )
        enqueue(connection, "notes", [row["id"] for row in rows])
