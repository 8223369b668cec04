"""What the database holds of a source, and what became of the part that a listing lacks."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import polars as pl
from sqlalchemy import Connection, Row, Select, select

from gazetteer.core.db.dataframes import read_frame
from gazetteer.data.catalog.path_globs import exclusion
from gazetteer.data.db_schema.catalog_tables import datasets, members
from gazetteer.data.sources.files.excludes import EXCLUDED
from gazetteer.data.sources.files.triage import PATH
from gazetteer.data.sources.listing_pages import FileAccess
from gazetteer.data.sources.source_lister import Listing

BATCH = 50_000
ACCESS = list(FileAccess._fields)
HELD = "It vanished with most of its source, which awaits confirmation"
_ENTRY = (
    "id",
    "source_id",
    "path",
    "name",
    "kind",
    "storage",
    "format",
    "state",
    "stamp",
    "unlisted",
    "gone_at",
)
_MEASURES = ("members", "size", "modified_at")
_MEMBER = (
    "id",
    "dataset_id",
    "path",
    "part",
    "size",
    "modified_at",
    "stamp",
    "coordinates",
    "position",
    "wanted",
)
_AS_OLD = (
    pl.col("id").alias("member_id"),
    pl.col("dataset_id").alias("old_dataset"),
    pl.col("stamp", "coordinates", "position", "wanted").name.prefix("old_"),
)


def source_scope(source_id: int) -> str:
    """For a write that only adds rows of this source, and so may overlap those of others."""
    return f"source:{source_id}"


def batches(frame: pl.DataFrame, size: int = BATCH) -> Iterator[pl.DataFrame]:
    return frame.iter_slices(size)


def batches_below(
    connection: Connection, query: Select[Any], location: str
) -> Iterator[pl.DataFrame]:
    """The rows whose path starts with a location, in order. There is always a first batch."""
    path = query.selected_columns.path
    # What follows a location in a path is one of `#./`, and "0" sorts just after them.
    query = query.where(path < location.rstrip("/") + "0").order_by(path).limit(BATCH)
    batch = read_frame(connection, query.where(path >= location))
    yield batch
    while batch.height == BATCH:
        batch = read_frame(connection, query.where(path > batch["path"][-1]))
        yield batch


def known_entries(connection: Connection, source: Row[Any], after_id: int = 0) -> pl.DataFrame:
    """Also those without a source, which this one may adopt."""
    # Sums, so that the database walks the index of paths.
    query = select(*datasets.c[*_ENTRY, *_MEASURES, *ACCESS]).where(datasets.c.id + 0 > after_id)
    return pl.concat(batches_below(connection, query, source.location))


def match_members(
    connection: Connection, source: Row[Any], listed: pl.DataFrame
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Adds to each listed member what the database has of it.

    Also returns the stored members that are not listed.

    `listed` is in the order of paths, so the stored paths need never all be held.
    """
    query = (
        select(*members.c[*_MEMBER])
        .join_from(members, datasets)
        .where(datasets.c.source_id + 0 == source.id)
    )
    paths, matched, missing = listed["path"], [], []
    for batch in batches_below(connection, query, source.location):
        ends = [batch["path"][0], batch["path"][-1]] if batch.height else ["", ""]
        stretch = paths[bisect_left(paths, ends[0]) : bisect_right(paths, ends[1])].to_frame()
        batch = batch.join(
            stretch.with_row_index("row", bisect_left(paths, ends[0])), on="path", how="left"
        )
        matched.append(batch.select("row", *_AS_OLD).drop_nulls("row"))
        missing.append(_compacted(batch.filter(pl.col("row").is_null()).drop("row")))
    rows = pl.select(row=pl.int_range(listed.height, dtype=pl.UInt32))
    old = rows.join(pl.concat(matched), on="row", how="left", maintain_order="left").drop("row")
    return listed.hstack(old), pl.concat(missing)


def _compacted(frame: pl.DataFrame) -> pl.DataFrame:
    """A few rows of a frame would keep all its text alive."""
    return frame.with_columns(pl.col(pl.String) + "")


@dataclass
class Absent:
    #: Rows to treat as listed, each with the reason in `unlisted`.
    kept: pl.DataFrame
    held: int
    excluded: int


def judge_absent(
    source: Row[Any],
    listing: Listing,
    stored: pl.DataFrame,
    listed: pl.DataFrame,
    missing: pl.DataFrame,
    confirmed: str | None,
) -> Absent:
    """`confirmed` is a reason for which members are no longer kept."""
    present = stored.filter(pl.col("gone_at").is_null()).select(
        "format", "storage", *ACCESS, dataset_id="id"
    )
    file = PATH.str.strip_suffix(("#" + pl.col("part")).fill_null(""))
    absent = missing.join(present, on="dataset_id")
    reason = pl.when(PATH.str.contains(exclusion(source.location, source.excludes or ()))).then(
        pl.lit(EXCLUDED)
    )
    if listing.unreadable:
        # A link that leads nowhere may have led to a file or to a folder.
        places = {f"\0{path.rstrip('/')}/": why for path, why in listing.unreadable.items()}
        found = ("\0" + file + "/").str.extract_many(list(places)).list.first()
        reason = reason.otherwise(found.replace_strict(places, default=None))  # type: ignore[assignment]
    absent = absent.with_columns(unlisted=reason, file=file)
    if not absent.is_empty():
        still_there = listing.files.filter(PATH.is_in(absent["file"].implode()))["path"]
        vanished = pl.col("unlisted").is_null() & ~pl.col("file").is_in(still_there.implode())
        survivors = listed.filter(pl.col("member_id").is_not_null()).select(file.n_unique()).item()
        if 2 * absent.filter(vanished)["file"].n_unique() > survivors + absent["file"].n_unique():
            absent = absent.with_columns(
                unlisted=pl.when(vanished).then(pl.lit(HELD)).otherwise("unlisted")
            )
    kept = absent.filter(pl.col("unlisted").is_not_null(), pl.col("unlisted").ne_missing(confirmed))
    held, excluded = (int((kept["unlisted"] == why).sum()) for why in (HELD, EXCLUDED))
    return Absent(_as_listed(kept, listing), held, excluded)


def _as_listed(kept: pl.DataFrame, listing: Listing) -> pl.DataFrame:
    # We can no longer tell who may read them.
    kept = kept.with_columns(world_readable=False)
    accesses = kept.select(ACCESS).unique()
    numbers = pl.Series(
        "access", [listing.number_of(FileAccess(*row)) for row in accesses.rows()], pl.UInt32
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
        *_AS_OLD,
        alone=(pl.col("storage") != "file") & pl.col("part").is_null(),
    )
