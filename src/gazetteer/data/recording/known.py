"""What the record holds of a source, and what became of the part that a listing lacks."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import polars as pl
from sqlalchemy import Connection, Row, Select, select

from gazetteer.core.frames import read_frame
from gazetteer.data.sources.excludes import EXCLUDED, exclusion
from gazetteer.data.sources.listing import Listing
from gazetteer.data.sources.pages import Access
from gazetteer.data.sources.triage import PATH, Readable
from gazetteer.data.tables import datasets, members

BATCH = 100_000
ACCESS = list(Access._fields)
HELD = "It vanished with most of its source, which awaits confirmation"
_ENTRY = ("id", "source_id", "path", "name", "kind", "storage", "format", "state", "stamp", "unlisted", "gone_at")
_MEASURES = ("members", "size", "modified_at")
_MEMBER = ("id", "dataset_id", "path", "part", "size", "modified_at", "stamp", "coordinates", "position")


def batches(frame: pl.DataFrame, size: int = BATCH) -> Iterator[pl.DataFrame]:
    return frame.iter_slices(size)


def read_below(connection: Connection, query: Select[Any], location: str) -> pl.DataFrame:
    """The rows whose path starts with a location, read a batch at a time to bound the memory."""
    path = query.selected_columns.path
    # What follows a location in a path is one of `#./`, and "0" sorts just after them.
    query = query.where(path < location.rstrip("/") + "0").order_by(path).limit(BATCH)
    frames = [read_frame(connection, query.where(path >= location))]
    while frames[-1].height == BATCH:
        frames.append(read_frame(connection, query.where(path > frames[-1]["path"][-1])))
    return pl.concat(frames)


def known_entries(connection: Connection, source: Row[Any], after_id: int = 0) -> pl.DataFrame:
    """Also those without a source, which this one may adopt."""
    # Sums, so that the database walks the index of paths.
    query = select(datasets.c[*_ENTRY, *_MEASURES, *ACCESS]).where(datasets.c.id + 0 > after_id)
    return read_below(connection, query, source.location)


def known_members(connection: Connection, source: Row[Any]) -> pl.DataFrame:
    query = select(members.c[*_MEMBER]).join_from(members, datasets).where(datasets.c.source_id + 0 == source.id)
    return read_below(connection, query, source.location)


@dataclass
class Absent:
    #: Rows to treat as listed, each with the reason in `unlisted`.
    kept: pl.DataFrame
    held: int
    excluded: int


def judge_absent(
    source: Row[Any],
    listing: Listing,
    readable: Readable,
    known: tuple[pl.DataFrame, pl.DataFrame],
    confirmed: frozenset[str],
) -> Absent:
    """`confirmed` has the reasons for which members are no longer kept."""
    entries, old = known
    present = entries.filter(pl.col("gone_at").is_null()).select("format", "storage", *ACCESS, dataset_id="id")
    file = PATH.str.strip_suffix(("#" + pl.col("part")).fill_null(""))
    absent = old.join(readable.members.select("path"), on="path", how="anti").join(present, on="dataset_id")
    reason = pl.when(PATH.str.contains(exclusion(source.location, source.excludes or ()))).then(pl.lit(EXCLUDED))
    if listing.unreadable:
        # A link that leads nowhere may have led to a file or to a folder.
        places = {f"\0{path.rstrip('/')}/": why for path, why in listing.unreadable.items()}
        found = ("\0" + file + "/").str.extract_many(list(places)).list.first()
        reason = reason.otherwise(found.replace_strict(places, default=None))  # type: ignore[assignment]
    absent = absent.with_columns(unlisted=reason, file=file)
    if not absent.is_empty():
        vanished = pl.col("unlisted").is_null() & ~pl.col("file").is_in(listing.files["path"].implode())
        before = old.join(present, on="dataset_id", how="semi").select(file.n_unique()).item()
        if 2 * absent.filter(vanished)["file"].n_unique() > before:
            absent = absent.with_columns(unlisted=pl.when(vanished).then(pl.lit(HELD)).otherwise("unlisted"))
    kept = absent.filter(pl.col("unlisted").is_not_null(), ~pl.col("unlisted").is_in(list(confirmed)))
    held, excluded = (int((kept["unlisted"] == why).sum()) for why in (HELD, EXCLUDED))
    return Absent(_as_listed(kept, listing), held, excluded)


def _as_listed(kept: pl.DataFrame, listing: Listing) -> pl.DataFrame:
    # We can no longer tell who may read them.
    kept = kept.with_columns(world_readable=False)
    accesses = kept.select(ACCESS).unique()
    numbers = pl.Series("access", [listing.number_of(Access(*row)) for row in accesses.rows()], pl.UInt32)
    return kept.join(accesses.with_columns(numbers), on=ACCESS, nulls_equal=True).select(
        *("path", "part", "size", "modified_at", "stamp", "access", "format", "storage", "unlisted"),
        alone=(pl.col("storage") != "file") & pl.col("part").is_null(),
    )
