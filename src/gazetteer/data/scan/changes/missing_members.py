"""Compares the changed blocks with the catalog, and deals with the members that they lack."""

from collections.abc import Iterable
from functools import partial
from typing import Any, NamedTuple

import polars as pl
from sqlalchemy import Connection, Row, false, select

from gazetteer.core.db.database import among
from gazetteer.core.home import Home
from gazetteer.core.patterns.path_batches import ONE_KEY
from gazetteer.data.db_schema.catalog_tables import datasets, members
from gazetteer.data.scan.changes.changed_blocks import BlockRange, ChangedBlocks
from gazetteer.data.scan.changes.renames import follow_renames
from gazetteer.data.scan.changes.stored_listing import (
    HELD,
    Absent,
    judge_absent,
    members_in,
    members_where,
)
from gazetteer.data.sources.files.triage import FILE
from gazetteer.data.sources.frame_spill import compacted
from gazetteer.data.sources.listing_blocks import Listing, among_sorted

#: The name of the verdict that adds the members that are kept though they are not listed.
KEPT = "kept"


class Missing(NamedTuple):
    #: The stored members in `compared` that are neither listed nor kept.
    members: pl.DataFrame
    compared: list[BlockRange]
    absent: Absent
    #: The entries whose files were renamed.
    renamed: list[int]


class _Difference(NamedTuple):
    missing: pl.DataFrame
    new_files: int
    oldest_new: Any


def settle_missing(
    home: Home, source: Row[Any], listing: Listing, blocks: ChangedBlocks, confirmed: str | None
) -> Missing:
    """Follows renames, and adds to the blocks the members that are kept."""
    counted = blocks.survey(
        "files", ["path", "part"], _count_files, lambda counts: counts.sum().with_columns(ONE_KEY)
    )
    files = counted.rows["files"].item() if counted.rows.height else 0

    def judge() -> tuple[pl.DataFrame, Absent, list[float]]:
        found = list(
            blocks.visit(partial(_compare, home, source, listing), ["path", "part", "modified_at"])
        )
        survivors = files - sum(one.new_files for one in found)
        with home.read() as connection:
            none = members_where(connection, source, false()).with_columns(is_there=pl.lit(False))
            missing = pl.concat([none, *(one.missing for one in found)])
            absent = judge_absent(connection, source, listing.facts, missing, survivors, confirmed)
        return missing, absent, [one.oldest_new for one in found if one.oldest_new is not None]

    missing, absent, new_times = judge()
    renamed = _renamed(home, source, blocks, missing, absent, min(new_times)) if new_times else []
    if renamed:
        missing, absent, _ = judge()
    compared = blocks.ranges
    blocks.apply(blocks.declare(KEPT, absent.kept), _with_kept)
    if absent.kept.height:
        missing = missing.join(absent.kept, on="path", how="anti")
    return Missing(missing.drop("is_there"), compared, absent, renamed)


def _count_files(listed: pl.DataFrame) -> pl.DataFrame:
    return pl.select(ONE_KEY, files=pl.lit(_files_in(listed), pl.Int64))


def _files_in(listed: pl.DataFrame) -> int:
    return listed.select(FILE).n_unique() if listed["part"].count() else listed.height


def _compare(
    home: Home, source: Row[Any], listing: Listing, block: BlockRange, listed: pl.DataFrame
) -> _Difference:
    with home.read() as connection:
        stored = members_in(connection, source, block)
    missing = compacted(stored.join(listed, on="path", how="anti"))
    there = listing.files(block.low)["path"] if missing.height else missing["path"]
    is_known = listed["path"].is_in(stored["path"].implode())
    return _Difference(
        missing.with_columns(is_there=FILE.is_in(there.implode())),
        _files_in(listed) - _files_in(listed.filter(is_known)),
        listed.filter(~is_known)["modified_at"].min(),
    )


def _renamed(
    home: Home,
    source: Row[Any],
    blocks: ChangedBlocks,
    missing: pl.DataFrame,
    absent: Absent,
    oldest_new: float,
) -> list[int]:
    """A file may also have vanished in an earlier scan."""
    is_gone = datasets.c.gone_at.is_not(None) & (datasets.c.modified_at >= oldest_new)
    with home.read() as connection:
        gone = connection.scalars(select(datasets.c.id).where(is_gone)).all()
        earlier = members_elsewhere(connection, source, gone, blocks.ranges)
    lost = pl.concat([missing.drop("is_there"), earlier])
    if absent.kept.height:
        lost = lost.join(absent.kept.filter(pl.col("unlisted") != HELD), on="path", how="anti")
    if lost.is_empty():
        return []
    times = lost["modified_at"].drop_nulls().unique().sort()

    def alike(block: BlockRange, listed: pl.DataFrame) -> pl.DataFrame:
        listed = listed.filter(among_sorted(listed["modified_at"], times))
        if listed.is_empty():
            return listed.clear()
        with home.read() as connection:
            stored = members_in(connection, source, block)
        return compacted(listed.join(stored, on="path", how="anti"))

    new = pl.concat(blocks.visit(alike, ["path", "size", "modified_at", "part"]))
    return follow_renames(home, source, lost, new, blocks.holds_any)


def members_elsewhere(
    connection: Connection, source: Row[Any], dataset_ids: Iterable[int], compared: list[BlockRange]
) -> pl.DataFrame:
    """What entries that are gone still have, outside the blocks that were compared."""
    found = members_where(connection, source, among(connection, members.c.dataset_id, dataset_ids))
    edges = pl.Series([edge for block in compared for edge in block], dtype=pl.String)
    return found.filter(edges.search_sorted(found.select(FILE).to_series(), "right") % 2 == 0)


def _with_kept(listed: pl.DataFrame, kept: pl.DataFrame) -> pl.DataFrame:
    return pl.concat([listed, kept.drop("first", "last")], how="diagonal").sort("path")
