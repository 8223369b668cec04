"""Writes a listing's members.

Where they move to another entry, what people wrote, lineage and monitors follow.
"""

from functools import partial

import polars as pl
from sqlalchemy import bindparam, or_, update

from gazetteer.core.db.database import put_rows
from gazetteer.core.db.dataframes import insert_frame
from gazetteer.core.home import Home
from gazetteer.data.db_schema.catalog_tables import aliases, members
from gazetteer.data.scan.changes.stored_listing import batches, source_scope
from gazetteer.data.scan.garbage_collection import drop_members
from gazetteer.data.sources.files.triage import FILE
from gazetteer.data.succession_hook import succeed

_CHANGING = ["dataset_id", "size", "modified_at", "stamp", "coordinates", "position"]
_IS_LOOSE = pl.col("cluster").is_null()


def add_members(home: Home, source_id: int, listed: pl.DataFrame) -> None:
    """Those that are new."""
    new = listed.filter(pl.col("member_id").is_null()).select("path", "part", *_CHANGING, "wanted")
    if new.is_empty():
        return
    # A column of nulls costs as much to send as any other.
    new = new.drop(name for name in ("part", "coordinates") if not new[name].count())
    with home.write([source_scope(source_id)]) as connection:
        insert_frame(connection, members, new, skip_existing=True)


def update_members(home: Home, listed: pl.DataFrame) -> None:
    """Those that are stored already."""
    known = listed.drop_nulls("member_id")
    differs = [
        pl.col(name).ne_missing(pl.col(f"old_{name}"))
        for name in ("stamp", "coordinates", "position")
    ]
    differs.append(pl.col("wanted") & ~pl.col("old_wanted"))
    has_moved = pl.col("dataset_id") != pl.col("old_dataset")
    changed = update(members).where(members.c.id == bindparam("key"))
    changed = changed.values(wanted=or_(members.c.wanted, bindparam("chosen")))
    for batch in batches(known.filter(pl.any_horizontal(has_moved, *differs)), 20_000):
        heirs = _heirs(batch.filter(has_moved))
        rows = batch.select(*_CHANGING, key="member_id", chosen="wanted").to_dicts()
        with home.write() as connection:
            succeed(connection, heirs, partial(connection.execute, changed, rows))


def _heirs(moves: pl.DataFrame) -> dict[int, list[int]]:
    """`moves` has a row for each member, with `old_dataset` and `dataset_id`.

    The heir that gets most comes first.
    """
    counted = (
        moves.group_by("old_dataset", "dataset_id")
        .len()
        .sort("len", "dataset_id", descending=[True, False])
    )
    return dict(counted.group_by("old_dataset", maintain_order=True).agg("dataset_id").rows())


def replace_containers(home: Home, listed: pl.DataFrame, absent: pl.DataFrame) -> None:
    """A file that was taken for one table gives way to the tables that it holds."""
    parts = listed.filter(pl.col("part").is_not_null()).select("dataset_id", "part", path=FILE)
    replaced = absent.select("id", "path", old_dataset="dataset_id").join(parts, on="path")
    if not replaced.is_empty():
        with home.write() as connection:
            drop_members(connection, replaced["id"].unique().to_list())
            succeed(connection, _heirs(replaced))


def name_workbooks(home: Home, listed: pl.DataFrame, first_parts: dict[str, str]) -> None:
    """A workbook's own path leads to its first sheet.

    `first_parts` has workbooks by the path of that sheet.
    """
    sheets = listed.filter(pl.col("path").is_in(list(first_parts)), _IS_LOOSE).select(
        "path", "dataset_id"
    )
    rows = [{"path": first_parts[path], "dataset_id": key} for path, key in sheets.rows()]
    if rows:
        with home.write() as connection:
            put_rows(connection, aliases, rows)
