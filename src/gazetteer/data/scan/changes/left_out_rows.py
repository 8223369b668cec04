"""Writes what a block of a listing holds besides members: skipped files, and containers."""

from typing import Any

import polars as pl
from sqlalchemy import Row, bindparam, delete, select, update

from gazetteer.core.db.database import among
from gazetteer.core.db.dataframes import insert_frame, read_frame
from gazetteer.core.home import Home
from gazetteer.data.db_schema.catalog_tables import containers, skipped_files
from gazetteer.data.scan.changes.changed_blocks import BlockRange
from gazetteer.data.scan.changes.stored_listing import in_block, source_scope
from gazetteer.data.sources.files.triage import FILE, PATH


def write_skipped(home: Home, source: Row[Any], block: BlockRange, files: pl.DataFrame) -> None:
    skipped = files.drop_nulls("reason").select(
        "path", "reason", pl.when("is_doubted").then("stamp")
    )
    skipped = skipped.unique("path", keep="first")
    of_source = skipped_files.c.source_id == source.id
    query = select(*skipped_files.c[*skipped.columns]).where(of_source)
    with home.read() as connection:
        old = read_frame(connection, query.where(in_block(skipped_files.c.path, source, block)))
    if old.is_empty() and skipped.is_empty():
        return
    gone = old.join(skipped, on=skipped.columns, how="anti", nulls_equal=True)
    gone = gone.filter(PATH.is_in(skipped["path"].implode()) | (block.high > PATH))
    new = skipped.join(old, on=skipped.columns, how="anti", nulls_equal=True).sort("path")
    if gone.height or new.height:
        with home.write([source_scope(source.id)]) as connection:
            these = among(connection, skipped_files.c.path, gone["path"])
            connection.execute(delete(skipped_files).where(of_source, these))
            rows = new.with_columns(source_id=source.id)
            insert_frame(connection, skipped_files, rows, skip_existing=True)


def write_containers(home: Home, source: Row[Any], block: BlockRange, files: pl.DataFrame) -> None:
    listed = files.filter("is_container").select("size", "stamp", key=FILE).unique("key")
    theirs = (containers.c.source_id == source.id) & (containers.c.path >= block.low)
    theirs &= containers.c.path < block.high
    with home.write() as connection:
        is_listed = among(connection, containers.c.path, listed["key"])
        connection.execute(delete(containers).where(theirs, ~is_listed))
        if listed.height:
            renewed = update(containers).where(containers.c.path == bindparam("key"))
            connection.execute(renewed, listed.to_dicts())
