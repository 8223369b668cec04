"""Decides which stored entry each listed one is, so that ids outlast changes of members and
patterns.
"""

import polars as pl
import polars_hash
from sqlalchemy import Connection, select

from gazetteer.core.db.database import among
from gazetteer.core.db.dataframes import read_frame
from gazetteer.core.patterns.path_batches import with_rows
from gazetteer.data.clusters.cluster_dimensions import dimensions_text
from gazetteer.data.clusters.clustering import OF_CLUSTER
from gazetteer.data.db_schema.catalog_tables import aliases, datasets
from gazetteer.data.db_schema.cluster_tables import clusters as outlines
from gazetteer.data.scan.changes.stored_listing import ACCESS, entries_with
from gazetteer.data.sources.files.folder_datasets import strictest
from gazetteer.data.sources.files.triage import FILE, PATH, name_of
from gazetteer.data.sources.listing_pages import ListingFacts

CLUSTER = pl.col("cluster")
_MEASURES = ["size", "stamp", "modified_at", "format", "storage", "access", "unlisted"]
#: What `tally` takes.
TALLIED = ["path", *_MEASURES, *OF_CLUSTER, "coordinates"]


def count_shares(listed: pl.DataFrame) -> pl.DataFrame:
    """How many members of each stored entry are now in each cluster, or in none."""
    return listed.drop_nulls("old_dataset").group_by("old_dataset", "cluster", "ruled").len()


def clusters_among(connection: Connection, dataset_ids: pl.Series) -> pl.DataFrame:
    these = among(connection, datasets.c.id, dataset_ids.unique())
    query = select(*datasets.c["id", "path", "name", "gone_at"])
    return read_frame(connection, query.where(these, datasets.c.kind == "cluster"))


def shrunken(connection: Connection, shares: pl.DataFrame, unfound: pl.DataFrame) -> pl.DataFrame:
    """A cluster that has too few members left to be found again stays one.

    Returns `OF_CLUSTER` and `old_dataset` for those of the `unfound` entries.
    """
    is_loose = (CLUSTER.is_null() & ~pl.col("ruled")).all().over("old_dataset")
    left = unfound.join(shares.filter(is_loose), left_on="id", right_on="old_dataset", how="semi")
    query = select(outlines.c.dataset_id, outlines.c.dimensions).where(
        among(connection, outlines.c.dataset_id, left["id"])
    )
    texts = {
        key: dimensions_text((one["name"], one["kind"]) for one in dimensions)
        for key, dimensions in connection.execute(query)
    }
    return left.filter(pl.col("id").is_in(list(texts))).select(
        old_dataset="id",
        cluster=PATH.hash(),
        cluster_path="path",
        cluster_name="name",
        dimensions=pl.col("id").replace_strict(texts, return_dtype=pl.String),
    )


def keep_shrunken(clusters: pl.DataFrame, listed: pl.DataFrame) -> pl.DataFrame:
    old = listed.select("old_dataset", coordinates="old_coordinates", position="old_position")
    kept = old.with_row_index("row").join(clusters, on="old_dataset")
    return with_rows(listed, kept.drop("old_dataset"))


def tally(private: list[int], listed: pl.DataFrame) -> pl.DataFrame:
    """The evidence that a batch gives for `cluster_entries`."""
    path_hash = polars_hash.col("path").nchash.xxh3_64().reinterpret(signed=True)
    grouped = listed.drop_nulls("cluster").select(
        *(name for name in _MEASURES if name != "stamp"),
        pl.col("stamp") ^ path_hash,
        key="cluster",
        path="cluster_path",
        name="cluster_name",
        members=pl.lit(1, pl.Int64),
        # So that a cluster counts as changed whenever its outline does.
        outlined=pl.struct("dimensions", "coordinates", "size").hash(),
    )
    return _summed(private, grouped)


def _summed(private: list[int], rows: pl.DataFrame) -> pl.DataFrame:
    unlisted = pl.col("unlisted")
    return rows.group_by("key").agg(
        pl.col("size", "stamp", "members", "outlined").sum(),
        pl.col("modified_at").max(),
        pl.col("path", "name", "format", "storage").last(),
        strictest(pl.col("access"), private),
        pl.when(unlisted.null_count() == 0).then(unlisted.last()).alias("unlisted"),
    )


def cluster_entries(facts: ListingFacts, tallies: pl.DataFrame) -> pl.DataFrame:
    """A row for each cluster, as `datasets` should hold it."""
    clusters = _summed(facts.private, tallies).rename({"key": "cluster"})
    return _with_access(facts, clusters.with_columns(kind=pl.lit("cluster")))


def loose_entries(facts: ListingFacts, listed: pl.DataFrame) -> pl.DataFrame:
    """Likewise, for each member that is in none."""
    loose = listed.filter(CLUSTER.is_null()).select(
        "path", *_MEASURES, members=pl.lit(1, pl.Int64), name=_name(), kind=pl.lit("dataset")
    )
    return _with_access(facts, loose)


def _with_access(facts: ListingFacts, entries: pl.DataFrame) -> pl.DataFrame:
    types = dict.fromkeys(ACCESS, pl.String) | {"world_readable": pl.Boolean}
    accesses = pl.DataFrame(list(facts.accesses), types, orient="row").with_row_index("access")
    return entries.join(accesses, on="access").drop("access").sort("path")


def _name() -> pl.Expr:
    """A table goes by its own name.

    A sheet's is too often `Sheet1` to do without the workbook's.
    """
    last = name_of(FILE)
    is_on_server = PATH.str.starts_with(pl.col("format") + "://")
    return (
        pl.when(is_on_server)
        .then(last.str.replace(r'^("[^"]*"|[^.]*)\.', "").str.strip_chars('"'))
        .when(pl.col("part").is_not_null() & (pl.col("storage") != "file"))
        .then("part")
        .otherwise(pl.concat_str(last, "part", separator="#", ignore_nulls=True))
    )


def by_path(connection: Connection, entries: pl.DataFrame) -> pl.DataFrame:
    """Adds `id`, where a stored entry has the same path."""
    these = among(connection, datasets.c.path, entries["path"])
    stored = read_frame(connection, select(*datasets.c["id", "path"]).where(these))
    return entries.join(stored, on="path", how="left", maintain_order="left")


def identify(
    connection: Connection,
    clusters: pl.DataFrame,
    shares: pl.DataFrame,
    in_use: pl.Series,
) -> pl.DataFrame:
    """Adds `id`, where a cluster is a stored entry: by its path, else by its members, else by its
    folder. `in_use` has the paths of all the source's clusters.
    """
    clusters = by_path(connection, clusters)
    unknown = clusters.filter(pl.col("id").is_null())
    if unknown.is_empty():
        return clusters
    is_free = ~PATH.is_in(in_use.implode())
    old = clusters_among(connection, shares["old_dataset"])
    found = _by_members(unknown, shares, old.filter(is_free))
    is_free &= ~pl.col("id").is_in(list(found.values()))
    rest = unknown.filter(~PATH.is_in(list(found)))
    found = _by_folder(connection, rest, is_free) | found
    return clusters.with_columns(
        pl.coalesce("id", PATH.replace_strict(found, default=None, return_dtype=pl.Int64))
    )


def _by_members(unknown: pl.DataFrame, shares: pl.DataFrame, free: pl.DataFrame) -> dict[str, int]:
    """A cluster is the stored one of whose remaining members it has the majority."""
    majorities = (
        shares.filter(pl.col("old_dataset").is_in(free["id"].implode()))
        .group_by("cluster", "old_dataset")
        .agg(pl.col("len").sum())
        .filter(2 * pl.col("len") > pl.col("len").sum().over("old_dataset"))
        .join(unknown, on="cluster")
        .sort("len", "old_dataset", descending=[False, True])
    )
    return dict(majorities.select("path", "old_dataset").rows())


def _by_folder(connection: Connection, unknown: pl.DataFrame, is_free: pl.Expr) -> dict[str, int]:
    """Its folder was registered or mentioned, or held a cluster of the same name whose files were
    all replaced.
    """
    rows = unknown.select("folder", "path", "name").drop_nulls().rows()
    wanted = {folder: (path, name) for folder, path, name in rows}
    former = select(aliases.c.dataset_id, aliases.c.path).where(
        among(connection, aliases.c.path, wanted)
    )
    folders = dict(connection.execute(former).all())
    is_vacant = (
        (pl.col("kind") == "cluster") | (pl.col("members") == 0) | pl.col("gone_at").is_not_null()
    )
    found: dict[str, int] = {}
    replaced = entries_with(connection, "id", folders).filter(is_free, is_vacant).sort("path")
    for key, name in replaced.select("id", "name").rows():
        path, new_name = wanted[folders[key]]
        if name == new_name:
            found.setdefault(path, key)
    is_named = pl.col("storage").is_in(["mentioned", "registered"])
    named = entries_with(connection, "path", wanted).filter(is_free, is_named)
    return found | {wanted[folder][0]: key for key, folder in named.select("id", "path").rows()}
