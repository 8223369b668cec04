"""The stages, in order."""

import hashlib
import time
from typing import Any

import polars as pl
from sqlalchemy import Row, bindparam, delete, select, update

from gazetteer.core.db.database import among
from gazetteer.core.db.dataframes import insert_frame
from gazetteer.core.home import Home
from gazetteer.core.progress import Progress
from gazetteer.data.clusters.clustering import GROUPING_VERSION, group
from gazetteer.data.clusters.first_readings import choose_readings
from gazetteer.data.clusters.split_merge_rules import rules_of
from gazetteer.data.db_schema.catalog_tables import containers, skipped_files, sources
from gazetteer.data.scan.changes import entry_identity, entry_rows, member_rows
from gazetteer.data.scan.changes.renames import follow_renames
from gazetteer.data.scan.changes.stored_listing import (
    Absent,
    batches,
    batches_below,
    judge_absent,
    known_entries,
    match_members,
    source_scope,
)
from gazetteer.data.scan.garbage_collection import drop_members
from gazetteer.data.sources.files.excludes import is_inside
from gazetteer.data.sources.files.triage import TriagedListing, triage
from gazetteer.data.sources.source_lister import Listing


def record_listing(
    home: Home, source: Row[Any], listing: Listing, progress: Progress, confirmed: str | None = None
) -> None:
    this = sources.c.id == source.id
    with home.write() as connection:
        recorded = connection.scalar(select(sources.c.digest).where(this))
        connection.execute(update(sources).where(this).values(stale=False, digest=None, error=None))
        parts = dict(
            connection.execute(
                select(containers.c.path, containers.c.parts).filter_by(source_id=source.id)
            ).all()
        )
        rules = rules_of(connection, source.id)
        others = connection.scalars(select(sources.c.location).where(~this)).all()
    inner = [other for other in others if is_inside(other, source.location)]
    context = (source.excludes, sorted(parts.items()), [rule.id for rule in rules], inner)
    digest = _digest(listing, *context, home.settings.cluster_whole_mb)
    counts: dict[str, int] = {}
    if digest != recorded or confirmed:
        readable = triage(source, listing, parts, inner)
        _write_containers(home, source, readable)
        counts = {"skipped": _write_skipped(home, source, readable.skipped)}
        first_sheets = {
            f"{path}#{found[0]['name']}": path
            for path, found in parts.items()
            if _is_workbook(found)
        }
        counts |= _write_datasets(
            home, source, (listing, readable), rules, first_sheets, confirmed, progress
        )
    with home.write() as connection:
        now = listing.recorded_at = time.time()
        done = {"digest": digest, "scanned_at": now, "listed_at": now, "mounts": listing.mounts}
        connection.execute(
            update(sources).where(this).values(files=listing.files.height, **done, **counts)
        )


def _is_workbook(parts: list[dict[str, str]] | None) -> bool:
    return parts is not None and len(parts) > 0 and parts[0]["storage"] == "file"


def _digest(listing: Listing, *context: object) -> str:
    """Polars' hashes may change with its release, which only costs one needless comparison."""
    access = pl.Series(list(map(repr, listing.accesses))).hash().gather(listing.files["access"])
    files = listing.files.select("path", "stamp", access).hash_rows().sum()
    left_out = sorted((listing.skipped | listing.unreadable).items())
    return hashlib.sha256(ascii((GROUPING_VERSION, files, left_out, context)).encode()).hexdigest()


def _write_datasets(
    home: Home,
    source: Row[Any],
    found: tuple[Listing, TriagedListing],
    rules: list[Row[Any]],
    first_sheets: dict[str, str],
    confirmed: str | None,
    progress: Progress,
) -> dict[str, int]:
    listing, readable = found
    found_now, readable.members = readable.members.sort("path"), pl.DataFrame()

    def compare() -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame, Absent]:
        with home.read() as connection:
            stored = known_entries(connection, source)
            listed, missing = match_members(connection, source, found_now)
        return (
            stored,
            listed,
            missing,
            judge_absent(source, listing, stored, listed, missing, confirmed),
        )

    stored, listed, missing, absent = compare()
    renamed = follow_renames(home, source, listed, missing, absent)
    if renamed:
        stored, listed, missing, absent = compare()
        with home.read() as connection:
            rules = rules_of(connection, source.id)
    found_now = pl.DataFrame()
    listed = pl.concat([listed, absent.kept], how="diagonal")
    if absent.kept.height:
        listed, missing = listed.sort("path"), missing.join(absent.kept, on="path", how="anti")
    listed, clusters = group(listed, source.location, rules)
    with home.read() as connection:
        listed = entry_identity.keep_shrunken(
            connection, listed, clusters, stored.filter(~pl.col("id").is_in(renamed))
        )
        whole_bytes = home.settings.cluster_whole_mb * 2**20
        listed = listed.with_columns(
            choose_readings(listed.with_columns(wanted="old_wanted"), clusters, whole_bytes)
        )
        entries = entry_identity.identify(
            connection, entry_identity.listed_entries(listed, clusters, listing), listed, stored
        )
    entries, stored = entry_rows.add_new(home, source, entries, stored)
    listed = _with_dataset_ids(listed, entries)
    # An entry that is gone altogether keeps its members until it is removed, and so comes back
    # cheaply.
    survivors = pl.concat([entries["id"], listed["old_dataset"].drop_nulls().unique()]).implode()
    for batch in batches(missing.filter(pl.col("dataset_id").is_in(survivors))):
        with home.write() as connection:
            drop_members(connection, batch["id"].to_list())
    member_rows.write_members(home, source.id, listed, progress)
    member_rows.replace_containers(home, listed, missing)
    member_rows.name_workbooks(home, listed, first_sheets)
    entry_rows.name_folders(home, entries)
    entry_rows.update_changed(home, source, entries, stored, (listed, clusters))
    unseen = stored.filter(
        pl.col("source_id") == source.id, pl.col("gone_at").is_null(), pl.col("state") != "removed"
    )
    entry_rows.note_gone(home, unseen.join(entries, on="id", how="anti")["id"])
    entry_rows.note_last_seen(home, source)
    return {"held": absent.held, "excluded": absent.excluded}


def _with_dataset_ids(listed: pl.DataFrame, entries: pl.DataFrame) -> pl.DataFrame:
    clusters = entries.drop_nulls("cluster")
    loose = entries.filter(pl.col("cluster").is_null()).select("path", dataset_id="id")
    of_cluster = pl.col("cluster").replace_strict(clusters["cluster"], clusters["id"], default=None)
    listed = listed.join(loose, on="path", how="left", maintain_order="left")
    return listed.with_columns(pl.coalesce("dataset_id", of_cluster))


def _write_skipped(home: Home, source: Row[Any], skipped: pl.DataFrame) -> int:
    of_source = skipped_files.c.source_id == source.id
    with home.read() as connection:
        query = select(*skipped_files.c[*skipped.columns]).where(of_source)
        old = pl.concat(batches_below(connection, query, source.location))
    for batch in batches(old.join(skipped, on=skipped.columns, how="anti", nulls_equal=True)):
        with home.write() as connection:
            these = among(connection, skipped_files.c.path, batch["path"])
            connection.execute(delete(skipped_files).where(of_source, these))
    for batch in batches(
        skipped.join(old, on=skipped.columns, how="anti", nulls_equal=True).sort("path")
    ):
        with home.write([source_scope(source.id)]) as connection:
            insert_frame(
                connection,
                skipped_files,
                batch.with_columns(source_id=source.id),
                skip_existing=True,
            )
    return skipped.height


def _write_containers(home: Home, source: Row[Any], readable: TriagedListing) -> None:
    rows = readable.containers.rename({"path": "key"}).to_dicts()
    with home.write() as connection:
        listed = among(connection, containers.c.path, readable.containers["path"])
        connection.execute(delete(containers).where(containers.c.source_id == source.id, ~listed))
        if rows:
            connection.execute(
                update(containers).where(containers.c.path == bindparam("key")), rows
            )
