"""Writes a listing's entries: the new, the changed and the gone."""

import time
from collections.abc import Iterable
from typing import Any

import polars as pl
from sqlalchemy import (
    Connection,
    Row,
    bindparam,
    delete,
    exists,
    func,
    insert,
    literal,
    select,
    update,
)
from sqlalchemy.sql import ColumnElement

from gazetteer.core.db.database import among, put_rows
from gazetteer.core.db.dataframes import insert_frame, read_frame
from gazetteer.core.db.outbox import enqueue
from gazetteer.core.home import Home
from gazetteer.data.clusters.entry_summaries import summarise
from gazetteer.data.clusters.member_sample import plan_readings
from gazetteer.data.clusters.outline import outlines
from gazetteer.data.db_schema.catalog_tables import (
    DATASET_INDEX,
    aliases,
    datasets,
    is_wanted,
    members,
    move_offers,
    versions,
)
from gazetteer.data.db_schema.cluster_tables import clusters as cluster_rows
from gazetteer.data.scan.analysis_steps import make_due
from gazetteer.data.scan.changes.entry_identity import by_path
from gazetteer.data.scan.changes.stored_listing import (
    ACCESS,
    BATCH,
    HELD,
    batches,
    entries_with,
    source_scope,
)

_IN_HISTORY = ["modified_at", "size", "members", "owner", "permissions", "readers"]
_LISTED = [
    "path",
    "name",
    "kind",
    "storage",
    "stamp",
    "unlisted",
    "modified_at",
    "size",
    "members",
    *ACCESS,
]
_IS_CLUSTER = pl.col("kind") == "cluster"
_IS_PRESENT = datasets.c.gone_at.is_(None) & (datasets.c.state != "removed")
_UPDATES_PER_WRITE = 5000


def add_new(home: Home, source: Row[Any], entries: pl.DataFrame) -> pl.DataFrame:
    """Returns the entries, now all with an id."""
    new = entries.filter(pl.col("id").is_null()).select(*_LISTED, "format")
    if new.is_empty():
        return entries
    # A cluster gets its stamp last of all, so a scan that is cut short takes it up again.
    new = new.with_columns(
        pl.when(~_IS_CLUSTER).then("stamp"), source_id=source.id, first_seen_at=time.time()
    )
    for batch in batches(new):
        with home.write([source_scope(source.id)]) as connection:
            newest = select(func.coalesce(func.max(datasets.c.id), 0))
            before = connection.execute(newest).scalar_one()
            insert_frame(connection, datasets, batch, skip_existing=True)
            _add_versions(
                connection, (datasets.c.id > before) & (datasets.c.source_id == source.id)
            )
            enqueue(
                connection,
                DATASET_INDEX,
                range(before + 1, connection.execute(newest).scalar_one() + 1),
            )
    with home.read() as connection:
        these = among(connection, datasets.c.path, new["path"])
        added = read_frame(connection, select(*datasets.c["path", "id"]).where(these))
    return entries.update(added, on="path")


def _add_versions(connection: Connection, which: ColumnElement[bool]) -> None:
    columns = [*_IN_HISTORY, "format"]
    now = select(datasets.c.id, literal(time.time()), *datasets.c[*columns]).where(which)
    connection.execute(insert(versions).from_select(["dataset_id", "seen_at", *columns], now))


def update_changed(home: Home, source: Row[Any], entries: pl.DataFrame) -> None:
    if entries.is_empty():
        return
    with home.read() as connection:
        stored = entries_with(connection, "id", entries["id"])

    def differs(names: list[str]) -> pl.Expr:
        return pl.any_horizontal(pl.col(name).ne_missing(pl.col(f"{name}_old")) for name in names)

    is_back = pl.col("gone_at").is_not_null() | pl.col("source_id").ne_missing(source.id)
    changed = (
        entries.join(stored, on="id", suffix="_old")
        .filter(differs(_LISTED) | is_back | ~pl.col("state").is_in(["live", "skipped"]))
        .with_columns(is_version=differs(_IN_HISTORY), has_new_access=differs(ACCESS))
    )
    for batch in batches(changed, _UPDATES_PER_WRITE):
        ids, grouped = batch["id"].to_list(), batch.filter(_IS_CLUSTER)
        with home.write() as connection:
            revived = update(datasets).where(datasets.c.id == bindparam("key"))
            revived = revived.values(
                source_id=source.id, state="live", gone_at=None, marked_at=None, successor_id=None
            )
            connection.execute(revived, batch.select(*_LISTED, "format", key="id").to_dicts())
            _add_versions(
                connection, among(connection, datasets.c.id, batch.filter("is_version")["id"])
            )
            former = batch.filter(pl.col("path") != pl.col("path_old")).select(
                path="path_old", dataset_id="id"
            )
            put_rows(connection, aliases, former.to_dicts())
            _retry_unreadable(connection, batch.filter("has_new_access")["id"].to_list())
            plan_readings(connection, grouped["id"].to_list())
            summarise(connection, ids)


def write_outlines(home: Home, clusters: pl.DataFrame, counts: Iterable[pl.DataFrame]) -> None:
    ids, sizes = (dict(clusters.select("cluster", name).rows()) for name in ("id", "members"))
    for some in counts:
        rows = [{"dataset_id": ids[key], **row} for key, row in outlines(some, sizes).items()]
        with home.write() as connection:
            put_rows(connection, cluster_rows, rows)


def _retry_unreadable(connection: Connection, dataset_ids: list[int]) -> None:
    failed = select(members.c.id).where(is_wanted, members.c.error.is_not(None), members.c.is_data)
    make_due(
        connection,
        connection.scalars(
            failed.where(among(connection, members.c.dataset_id, dataset_ids))
        ).all(),
    )


def name_folders(home: Home, filled: pl.DataFrame) -> None:
    """A cluster that fills a folder can be called by that folder."""
    if filled.is_empty():
        return
    with home.read() as connection:
        folders = by_path(connection, filled).select(path="folder", dataset_id="id").drop_nulls()
        there = connection.execute(
            select(aliases).where(among(connection, aliases.c.path, folders["path"]))
        ).all()
    known = pl.DataFrame([tuple(row) for row in there], folders.schema, orient="row")
    rows = folders.join(known, on=folders.columns, how="anti").to_dicts()
    if rows:
        with home.write() as connection:
            put_rows(connection, aliases, rows)


def without_members(connection: Connection, source: Row[Any]) -> list[int]:
    """A scan that was cut short may have left such entries."""
    is_empty = ~exists().where(members.c.dataset_id == datasets.c.id)
    query = select(datasets.c.id).where(datasets.c.source_id == source.id, _IS_PRESENT, is_empty)
    return list(connection.scalars(query))


def note_gone(home: Home, dataset_ids: list[int]) -> None:
    for start in range(0, len(dataset_ids), BATCH):
        with home.write() as connection:
            these = among(connection, datasets.c.id, dataset_ids[start : start + BATCH])
            gone = update(datasets).where(these, _IS_PRESENT)
            connection.execute(gone.values(gone_at=time.time(), unlisted=None))


def note_last_seen(home: Home, source: Row[Any]) -> None:
    """What appears after an entry was last seen may be that entry, moved.

    `source` is as it was before this listing.
    """
    is_lost = datasets.c.gone_at.is_not(None) | (func.coalesce(datasets.c.unlisted, "") == HELD)
    theirs = update(datasets).where(datasets.c.source_id == source.id)
    with home.write() as connection:
        connection.execute(
            theirs.where(is_lost, datasets.c.last_seen_at.is_(None)).values(
                last_seen_at=source.listed_at
            )
        )
        is_back = datasets.c.last_seen_at.is_not(None) & ~is_lost & (datasets.c.state != "removed")
        back = connection.scalars(
            theirs.where(is_back).values(last_seen_at=None).returning(datasets.c.id)
        ).all()
        connection.execute(delete(move_offers).where(among(connection, move_offers.c.old_id, back)))
