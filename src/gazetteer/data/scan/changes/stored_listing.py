"""What the database holds of a source, and what became of the part that a listing lacks."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import polars as pl
from sqlalchemy import ColumnElement, Connection, Row, func, or_, select

from gazetteer.core.db.database import among
from gazetteer.core.db.dataframes import read_frame
from gazetteer.core.patterns.path_batches import at
from gazetteer.data.catalog.path_globs import exclusion
from gazetteer.data.db_schema.catalog_tables import datasets, members
from gazetteer.data.scan.changes.changed_blocks import BlockRange
from gazetteer.data.sources.files.excludes import EXCLUDED
from gazetteer.data.sources.files.triage import FILE, PATH
from gazetteer.data.sources.listing_pages import FileAccess, ListingFacts

BATCH = 50_000
ACCESS = list(FileAccess._fields)
HELD = "It vanished with most of its source, which awaits confirmation"
_ENTRY = (
    *("id", "source_id", "path", "name", "kind", "storage", "format", "state", "stamp"),
    *("unlisted", "gone_at", "members", "size", "modified_at", *ACCESS),
)
#: What is read of a member to tell what became of it.
FILE_FACTS = ["id", "dataset_id", "path", "part", "size", "modified_at", "stamp"]
#: What `with_stored` adds.
_AS_OLD = {
    "id": "member_id",
    "dataset_id": "old_dataset",
    **{name: f"old_{name}" for name in ("stamp", "coordinates", "position", "wanted")},
}


def source_scope(source_id: int) -> str:
    """For a write that only adds rows of this source, and so may overlap those of others."""
    return f"source:{source_id}"


def batches(frame: pl.DataFrame, size: int = BATCH) -> Iterator[pl.DataFrame]:
    return frame.iter_slices(size)


def entries_with(connection: Connection, column: str, values: Iterable[int | str]) -> pl.DataFrame:
    """Also those without a source, which this one may adopt."""
    query = select(*datasets.c[*_ENTRY]).where(among(connection, datasets.c[column], values))
    return read_frame(connection, query)


def in_block(path: ColumnElement[str], source: Row[Any], block: BlockRange) -> ColumnElement[bool]:
    """The paths that the block's files may have, with their sheets and tables; and some more."""
    # What follows a location in a path is one of `#./`, and "0" sorts just after them.
    low, high = max(block.low, source.location), min(block.high, source.location.rstrip("/") + "0")
    # `a#table` belongs to the file `a`, but sorts after `a copy`.
    starts = [high[:end] for end in range(len(high)) if high[end] <= "#"]
    strays = [(path >= f"{start}#") & (path < f"{start}$") for start in starts if start >= low]
    return or_((path >= low) & (path < high), *strays)


def members_where(
    connection: Connection,
    source: Row[Any],
    which: ColumnElement[bool],
    columns: Iterable[str] = FILE_FACTS,
) -> pl.DataFrame:
    # A sum, so that the database starts from the members.
    theirs = select(*members.c[*columns]).join_from(members, datasets)
    return read_frame(connection, theirs.where(datasets.c.source_id + 0 == source.id, which))


def members_in(connection: Connection, source: Row[Any], block: BlockRange) -> pl.DataFrame:
    found = members_where(connection, source, in_block(members.c.path, source, block))
    return found.filter(FILE.is_between(pl.lit(block.low), pl.lit(block.high), closed="left"))


def with_stored(
    connection: Connection, source: Row[Any], block: BlockRange, listed: pl.DataFrame
) -> pl.DataFrame:
    """Adds to each listed member what the database has of it."""
    which = in_block(members.c.path, source, block)
    stored = members_where(connection, source, which, ["path", *_AS_OLD]).rename(_AS_OLD)
    return listed.join(stored, on="path", how="left", maintain_order="left")


def emptied(connection: Connection, missing: pl.DataFrame) -> list[int]:
    """The entries that have no members but these."""
    if missing.is_empty():
        return []
    counts = dict(missing.group_by("dataset_id").len().rows())
    query = select(members.c.dataset_id, func.count()).group_by(members.c.dataset_id)
    stored = connection.execute(query.where(among(connection, members.c.dataset_id, counts)))
    return [key for key, count in stored if count <= counts[key]]


@dataclass
class Absent:
    #: Rows to treat as listed, each with the reason in `unlisted`.
    kept: pl.DataFrame
    held: int = 0
    excluded: int = 0


def judge_absent(
    connection: Connection,
    source: Row[Any],
    facts: ListingFacts,
    missing: pl.DataFrame,
    survivors: int,
    confirmed: str | None,
) -> Absent:
    """`missing` has the stored members that are not listed, and whether the file `is_there`.

    `survivors` counts the files that are both. `confirmed` is a reason for which members are no
    longer kept.
    """
    if missing.is_empty():
        return Absent(pl.DataFrame())
    stored = entries_with(connection, "id", missing["dataset_id"].unique())
    present = stored.filter(pl.col("gone_at").is_null()).select(
        "format", "storage", *ACCESS, dataset_id="id"
    )
    absent = missing.join(present, on="dataset_id")
    reason = pl.when(PATH.str.contains(exclusion(source.location, source.excludes or ()))).then(
        pl.lit(EXCLUDED)
    )
    if facts.unreadable:
        # A link that leads nowhere may have led to a file or to a folder.
        places = {f"\0{path.rstrip('/')}/": why for path, why in facts.unreadable.items()}
        found = ("\0" + FILE + "/").str.extract_many(list(places)).list.first()
        reason = reason.otherwise(found.replace_strict(places, default=None))  # type: ignore[assignment]
    absent = absent.with_columns(unlisted=reason, file=FILE)
    vanished = pl.col("unlisted").is_null() & ~pl.col("is_there")
    if 2 * absent.filter(vanished)["file"].n_unique() > survivors + absent["file"].n_unique():
        absent = absent.with_columns(
            unlisted=pl.when(vanished).then(pl.lit(HELD)).otherwise("unlisted")
        )
    kept = absent.filter(pl.col("unlisted").is_not_null(), pl.col("unlisted").ne_missing(confirmed))
    held, excluded = (int((kept["unlisted"] == why).sum()) for why in (HELD, EXCLUDED))
    return Absent(_as_listed(kept, facts), held, excluded)


def _as_listed(kept: pl.DataFrame, facts: ListingFacts) -> pl.DataFrame:
    # We can no longer tell who may read them.
    kept = kept.with_columns(world_readable=False)
    accesses = kept.select(ACCESS).unique()
    numbers = pl.Series(
        "access", [facts.number_of(FileAccess(*row)) for row in accesses.rows()], pl.UInt32
    )
    return kept.join(accesses.with_columns(numbers), on=ACCESS, nulls_equal=True).select(
        *(
            "path",
            "part",
            "size",
            "modified_at",
            "stamp",
            "access",
            "format",
            "storage",
            "unlisted",
        ),
        *at(FILE),
        alone=(pl.col("storage") != "file") & pl.col("part").is_null(),
    )
