"""The folder for null keys belongs to the table beside it, however many levels that table's
partitions have.
"""

import re
from bisect import bisect_left
from functools import partial

import polars as pl

from gazetteer.core.patterns.path_batches import PathBatches, starting_with, with_rows
from gazetteer.core.patterns.slots import (
    CLOSE,
    NULL_PARTITION,
    OPEN,
    SLOT,
    unmarked,
    whole_skeleton,
)

_NULL_FOLDERS = f"(?s)^(?P<table>.*?/)(?:(?:[^/=]*=)?{NULL_PARTITION}/)+(?P<rest>.*)$"
_MOST_TRIED = 50
_MARKED = pl.col("marked")
_IS_NULL = _MARKED.str.contains(f"{NULL_PARTITION}/", literal=True)


def mark_null_partitions(batches: PathBatches, root: str) -> None:
    """Spells each such folder as its siblings' partitions are spelled, with a null in
    every slot.
    """
    tables = batches.survey("null keys", ["marked"], _tables, partial(_whole_tables, root))
    spelled = batches.survey("null folders", ["marked"], _siblings, _spellings, given=tables)
    batches.apply(spelled, _respelled)


def _nulls(files: pl.DataFrame) -> pl.DataFrame:
    return (
        files.select("marked")
        .with_row_index("row")
        .filter(_IS_NULL)
        .select("row", _MARKED.str.extract_groups(_NULL_FOLDERS).struct.unnest())
        .drop_nulls("table")
        .with_columns(levels=pl.col("rest").str.count_matches("/", literal=True))
        .with_columns(key=pl.struct("table", "levels").hash())
    )


def _tables(files: pl.DataFrame) -> pl.DataFrame:
    if not files.select(_IS_NULL.any()).item():
        return pl.DataFrame()
    return _nulls(files).select("key", "table", "levels").unique()


def _whole_tables(root: str, tables: pl.DataFrame) -> pl.DataFrame:
    return tables.unique().with_columns(starting_with(root + unmarked(pl.col("table"))))


def _siblings(files: pl.DataFrame, tables: pl.DataFrame) -> pl.DataFrame:
    """The first few paths in each table."""
    others = files.filter(~_IS_NULL)["marked"].sort()
    starts = [bisect_left(others, table) for table in tables["table"]]
    first = [others.slice(start, _MOST_TRIED).to_list() for start in starts]
    return (
        tables.with_columns(sibling=pl.Series(first, dtype=pl.List(pl.String)))
        .explode("sibling")
        .filter(pl.col("sibling").str.starts_with(pl.col("table")))
    )


def _spellings(siblings: pl.DataFrame) -> pl.DataFrame:
    tables = siblings.group_by("key", "table", "levels", "first", "last").agg(
        pl.col("sibling").sort().head(_MOST_TRIED)
    )
    folders = [_null_folders(*row) for row in tables.select("table", "levels", "sibling").rows()]
    spelled = tables.select("key", "first", "last", folders=pl.Series(folders, dtype=pl.String))
    return spelled.drop_nulls()


def _null_folders(table: str, levels_below: int, siblings: list[str]) -> str | None:
    for sibling in siblings:
        folders = sibling.removeprefix(table).split("/")[: -1 - levels_below]
        if folders and all(re.search("[0-9=]", folder) for folder in folders):
            bones: str = whole_skeleton(pl.Series(["/" + "/".join(folders) + "/"]))[0]
            return bones[1:].replace(SLOT, OPEN + NULL_PARTITION + CLOSE)
    return None


def _respelled(files: pl.DataFrame, spellings: pl.DataFrame) -> pl.DataFrame:
    nulls = _nulls(files).join(spellings, on="key")
    return with_rows(files, nulls.select("row", marked=pl.concat_str("table", "folders", "rest")))
