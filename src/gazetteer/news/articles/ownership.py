"""Which outlet an article belongs to.

It has one, even where a site and its section are both outlets.
"""

import re
import time
from typing import Any

import polars as pl
from sqlalchemy import Connection, delete, insert, select, update
from sqlalchemy.sql import ColumnElement

from gazetteer.core.db.database import among, upsert
from gazetteer.core.db.dataframes import read_frame
from gazetteer.core.db.scoped_writes import claim_everything
from gazetteer.news.articles.sightings import sightings
from gazetteer.news.dates.stamps import EVIDENCE
from gazetteer.news.db_schema import articles, origins, outlet_sitemaps, outlets


def owners(connection: Connection, seen: pl.DataFrame, without: int = 0) -> pl.Series:
    """For each `site` and `path`, the id of the outlet with the longest section that holds it, or
    null.
    """
    query = select(*outlets.c["id", "site", "section"]).where(
        among(connection, outlets.c.site, seen["site"].unique())
    )
    rows = sorted(
        connection.execute(query.where(outlets.c.id != without)), key=lambda row: -len(row.section)
    )
    whole = {row.site: row.id for row in rows if not row.section}
    in_section = [
        pl.when(
            (pl.col("site") == row.site) & pl.col("path").str.contains(section_pattern(row.section))
        ).then(row.id)
        for row in rows
        if row.section
    ]
    by_site = pl.col("site").replace_strict(whole, default=None, return_dtype=pl.Int64)
    return seen.select(outlet_id=pl.coalesce(*in_section, by_site).cast(pl.Int64)).to_series()


def section_pattern(section: str) -> str:
    return "(?i)^" + re.sub(r"([\\.+*?()|\[\]{}^$])", r"\\\1", section) + "(?:[/?]|$)"


def create_outlet(
    connection: Connection, site: str, section: str = "", name: str | None = None, **facts: Any
) -> int:
    """A name that another outlet has gets the site added to it."""
    claim_everything(connection)
    name = name or site + section
    while connection.scalar(select(outlets.c.id).where(outlets.c.name == name)):
        name = f"{name} ({site}{section})"
    row = insert(outlets).values(
        name=name, site=site, section=section, added_at=time.time(), **facts
    )
    return int(connection.execute(row.returning(outlets.c.id)).scalar_one())


def widen_to_site(connection: Connection, outlet_id: int, sitemap_id: int) -> None:
    """For an outlet whose URL looked like a section and turned out to be a sitemap or feed."""
    claim_everything(connection)
    outlet = connection.execute(select(outlets).where(outlets.c.id == outlet_id)).one()
    links = outlet_sitemaps.c
    connection.execute(
        delete(outlet_sitemaps).where(links.outlet_id == outlet_id, links.sitemap_id != sitemap_id)
    )
    whole = connection.scalar(
        select(outlets.c.id).where(outlets.c.site == outlet.site, outlets.c.section == "")
    )
    if whole is None:
        is_free = (
            connection.scalar(select(outlets.c.id).where(outlets.c.name == outlet.site)) is None
        )
        name = (
            outlet.site if is_free and outlet.name == outlet.site + outlet.section else outlet.name
        )
        connection.execute(
            update(outlets).where(outlets.c.id == outlet_id).values(section="", name=name)
        )
    elif not outlet.articles:
        root = upsert(connection, outlet_sitemaps).values(
            outlet_id=whole, sitemap_id=sitemap_id, depth=0
        )
        connection.execute(root.on_conflict_do_nothing())
        connection.execute(delete(outlets).where(outlets.c.id == outlet_id))


def stored_sightings(connection: Connection, condition: ColumnElement[bool]) -> pl.DataFrame:
    """Stored articles as `store` takes them, with their `id`."""
    columns = articles.c[
        "id",
        "outlet_id",
        "sitemap_id",
        "import_id",
        "partial",
        "title",
        "language",
        *EVIDENCE.values(),
    ]
    query = select(*columns, (origins.c.origin + articles.c.path).label("url"))
    return sightings(
        read_frame(
            connection,
            query.join_from(articles, origins, origins.c.id == articles.c.origin_id).where(
                condition
            ),
        )
    )
