"""Replaces titles and dates that were misread.

An ordinary sighting never does: it only fills gaps.
"""

import polars as pl
from sqlalchemy import Connection, bindparam, select, update

from gazetteer.core.db.database import among
from gazetteer.core.db.dataframes import read_frame
from gazetteer.news.articles.article_store import revise
from gazetteer.news.articles.lastmod_anomalies import weigh_lastmods
from gazetteer.news.articles.provenance import FACTS
from gazetteer.news.articles.site_scopes import claim_sites
from gazetteer.news.articles.title_statistics import learn_from_titles
from gazetteer.news.dates.stamps import EVIDENCE
from gazetteer.news.db_schema import article_keys, article_sources, articles

#: A URL's date is never read from a file's column.
WRITTEN_DATES = tuple(column for column in EVIDENCE.values() if column != "url_date")


def replace_misread(connection: Connection, seen: pl.DataFrame) -> None:
    """Takes new sightings from a sitemap or feed. They replace what that same file gave before."""
    both = _with_stored(connection, seen, "title", "declared", "sitemap_id")
    both = both.filter(pl.col("sitemap_id") == pl.col("sitemap_id_seen"))
    title = pl.coalesce("title_seen", "title")
    changed = both.filter(
        title.ne_missing(pl.col("title")) | pl.col("declared_seen").ne_missing(pl.col("declared"))
    )
    changed = changed.with_columns(title=title, declared="declared_seen")
    revise(connection, changed)
    learn_from_titles(connection, changed.select("outlet_id", "title").drop_nulls())


def swap_day_and_month(connection: Connection, seen: pl.DataFrame) -> int:
    """Takes sightings that also have each date's other reading, in columns that end in `_swapped`.

    Where that is the stored date, the file was once imported with the wrong order. Returns how many
    are corrected.
    """
    both = _with_stored(
        connection, seen, *WRITTEN_DATES, *(f"{name}_swapped" for name in WRITTEN_DATES)
    )
    is_wrong = {name: pl.col(name) == pl.col(f"{name}_swapped") for name in WRITTEN_DATES}
    for name in WRITTEN_DATES:
        said = article_sources.c[name]
        rows = both.drop_nulls(f"{name}_swapped").select(
            article="id", wrong=f"{name}_swapped", right=f"{name}_seen"
        )
        if not rows.is_empty():
            own = update(article_sources).where(
                article_sources.c.article_id == bindparam("article")
            )
            connection.execute(
                own.where(said == bindparam("wrong")).values({said: bindparam("right")}),
                rows.to_dicts(),
            )
    changed = both.filter(pl.any_horizontal(is_wrong.values())).with_columns(
        *(
            pl.when(wrong).then(f"{name}_seen").otherwise(name).alias(name)
            for name, wrong in is_wrong.items()
        ),
        has_new_lastmod=is_wrong["lastmod"],
    )
    revise(connection, changed)
    weigh_lastmods(connection, changed.filter("has_new_lastmod").drop_nulls("lastmod"))
    return changed.height


def _with_stored(connection: Connection, seen: pl.DataFrame, *columns: str) -> pl.DataFrame:
    query = select(
        article_keys.c.key, *articles.c["id", "outlet_id", "sitemap_id", "partial", *FACTS]
    )
    query = query.join_from(article_keys, articles, articles.c.id == article_keys.c.article_id)
    stored = read_frame(
        connection, query.where(among(connection, article_keys.c.key, seen["key"].to_list()))
    )
    claim_sites(connection, outlet_ids=stored["outlet_id"].unique())
    return stored.join(seen.select("key", *columns), on="key", suffix="_seen").unique(
        "id", keep="first"
    )
