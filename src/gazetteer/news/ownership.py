"""Which outlet an article belongs to. It has one, even where a site and its section are both outlets."""

import re
import time
from typing import Any

import polars as pl
from sqlalchemy import Connection, insert, select

from gazetteer.core.database import among
from gazetteer.news.tables import outlets


def owners(connection: Connection, seen: pl.DataFrame) -> pl.Series:
    """For each `site` and `path`, the id of the outlet with the longest section that holds it, or null."""
    query = select(outlets.c["id", "site", "section"]).where(among(connection, outlets.c.site, seen["site"].unique()))
    rows = sorted(connection.execute(query), key=lambda row: -len(row.section))
    whole = {row.site: row.id for row in rows if not row.section}
    in_section = [
        pl.when((pl.col("site") == row.site) & pl.col("path").str.contains(section_pattern(row.section))).then(row.id)
        for row in rows
        if row.section
    ]
    by_site = pl.col("site").replace_strict(whole, default=None, return_dtype=pl.Int64)
    return seen.select(outlet_id=pl.coalesce(*in_section, by_site).cast(pl.Int64)).to_series()


def section_pattern(section: str) -> str:
    return "(?i)^" + re.sub(r"([\\.+*?()|\[\]{}^$])", r"\\\1", section) + "(?:[/?]|$)"


def create_outlet(connection: Connection, site: str, section: str = "", name: str | None = None, **facts: Any) -> int:
    """A name that another outlet has gets the site added to it."""
    name = name or site + section
    while connection.scalar(select(outlets.c.id).where(outlets.c.name == name)):
        name = f"{name} ({site}{section})"
    row = insert(outlets).values(name=name, site=site, section=section, added_at=time.time(), **facts)
    return int(connection.execute(row.returning(outlets.c.id)).scalar_one())
