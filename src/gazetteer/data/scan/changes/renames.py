"""Recognises, from a listing alone, the entries whose files were renamed.

They keep their ids and their readings.

A rename keeps a file's size and time. Where those cannot tell, `moves` compares the content once it
is read.
"""

from collections.abc import Callable
from itertools import takewhile
from typing import Any

import polars as pl
from sqlalchemy import Connection, Row, bindparam, select, update

from gazetteer.core.db.database import among, put_rows
from gazetteer.core.db.outbox import enqueue
from gazetteer.core.home import Home
from gazetteer.data.clusters.cluster_dimensions import MERGED
from gazetteer.data.clusters.split_merge_rules import rules_of
from gazetteer.data.db_schema.catalog_tables import DATASET_INDEX, aliases, datasets, members
from gazetteer.data.db_schema.cluster_tables import cluster_rules, clusters
from gazetteer.data.scan.changes.stored_listing import batches, emptied

_SAME = ["size", "modified_at", "part", "ending"]
_DATASET = pl.col("dataset_id")


def follow_renames(
    home: Home,
    source: Row[Any],
    lost: pl.DataFrame,
    new: pl.DataFrame,
    is_in_use: Callable[[str], bool],
) -> list[int]:
    """Gives the `lost` members their paths among the `new` files. Returns the entries' ids.

    `is_in_use` tells whether any listed member's path starts so.
    """
    if new.is_empty():
        return []
    # An entry that keeps some of its files has not moved: the others were archived, say. A merged
    # one moves in parts.
    with home.read() as connection:
        is_merged = _DATASET.is_in(_merged_among(connection, lost["dataset_id"].unique()))
        lost = lost.filter(is_merged | _DATASET.is_in(emptied(connection, lost)))
    lost = lost.with_columns(lost=pl.len().over(_DATASET))
    pairs = _pairs(lost, new)
    pairs = pairs.filter(is_merged | (2 * pl.len().over(_DATASET) > pl.col("lost")))
    if pairs.is_empty():
        return []
    with home.write() as connection:
        renamed = update(members).where(members.c.id == bindparam("key"))
        for batch in batches(pairs):
            connection.execute(renamed, batch.select(key="id", path="new_path").to_dicts())
        _rename_entries(connection, pairs)
        _rename_in_rules(connection, source.id, pairs, is_in_use)
    return pairs["dataset_id"].unique().to_list()


def _merged_among(connection: Connection, dataset_ids: pl.Series) -> list[int]:
    query = select(*clusters.c["dataset_id", "dimensions"]).where(
        among(connection, clusters.c.dataset_id, dataset_ids)
    )
    return [
        key
        for key, dimensions in connection.execute(query)
        if any(one["name"] == MERGED for one in dimensions)
    ]


def _pairs(lost: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    """Of files with one size and time, those go together whose paths end alike.

    No guess is made between equals.
    """
    lost, new = (
        files.filter(pl.col("size").is_not_null(), pl.col("modified_at").is_not_null())
        for files in (lost, new)
    )
    new = new.select("path", "size", "modified_at", "part")
    found = []
    for levels in (5, 4, 3, 2, 1, 0):
        ending = pl.col("path").str.extract(f"(?:/[^/]*){{{levels}}}$", 0)
        # Unpacked archives and object stores give many files the same whole second.
        is_telling = ((pl.col("modified_at") % 1 != 0) & (pl.col("size") > 0)) | (levels > 0)
        one, other = (
            files.filter(is_telling).with_columns(ending=ending).unique(_SAME, keep="none")
            for files in (lost, new)
        )
        pairs = one.drop_nulls("ending").join(
            other.rename({"path": "new_path"}), on=_SAME, nulls_equal=True
        )
        found.append(pairs.select("id", "dataset_id", "lost", "path", "new_path"))
        lost = lost.join(pairs, on="id", how="anti")
        new = new.join(pairs, left_on="path", right_on="new_path", how="anti")
    return pl.concat(found)


def _rename_entries(connection: Connection, pairs: pl.DataFrame) -> None:
    """Single files only: the grouping renews a cluster's path.

    Where the new path has an entry, the file joins it.
    """
    single = pairs.filter(pl.col("lost") == 1)
    paths = [*single["path"], *single["new_path"]]
    known = set(
        connection.scalars(select(datasets.c.path).where(among(connection, datasets.c.path, paths)))
    )
    free = single.filter(pl.col("path").is_in(known), ~pl.col("new_path").is_in(known))
    if free.is_empty():
        return
    renamed = update(datasets).where(datasets.c.id == bindparam("key"))
    connection.execute(renamed, free.select(key="dataset_id", path="new_path").to_dicts())
    put_rows(connection, aliases, free.select("path", "dataset_id").to_dicts())
    enqueue(connection, DATASET_INDEX, free["dataset_id"].to_list())


def _rename_in_rules(
    connection: Connection, source_id: int, pairs: pl.DataFrame, is_in_use: Callable[[str], bool]
) -> None:
    """A rule also names patterns, and files that have gone since. Those move with their folders."""
    rules = rules_of(connection, source_id)
    if not rules:
        return
    files: dict[str, str] = dict(pairs.select("path", "new_path").rows())
    folders = dict(_differing_starts(old, new) for old, new in files.items())
    vacated = [old for old in folders if old.endswith("/") and not is_in_use(old)]

    def moved(path: str) -> str:
        folder = max((old for old in vacated if path.startswith(old)), key=len, default="")
        return files.get(path) or folders.get(folder, "") + path.removeprefix(folder)

    for rule in rules:
        entries = [
            entry | {"path": moved(entry["path"]), "member": moved(entry["member"])}
            for entry in rule.entries
        ]
        if entries != rule.entries:
            connection.execute(update(cluster_rules).filter_by(id=rule.id).values(entries=entries))


def _differing_starts(old: str, new: str) -> tuple[str, str]:
    """Both without the folders and the name in which they end alike."""
    alike = takewhile(
        lambda pair: pair[0] == pair[1],
        zip(old.split("/")[::-1], new.split("/")[::-1], strict=False),
    )
    shared = "/".join(reversed([part for part, _ in alike]))
    return old.removesuffix(shared), new.removesuffix(shared)
