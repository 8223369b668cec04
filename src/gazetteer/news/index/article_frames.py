"""Articles in bulk, as columns."""

from typing import cast

import polars as pl
from sqlalchemy import BigInteger, Connection, select, type_coerce
from sqlalchemy.sql import ColumnElement

from gazetteer.core.db.database import among
from gazetteer.core.db.dataframes import looked_up, read_batch_frame, read_frame
from gazetteer.news.dates import stamps
from gazetteer.news.db_schema import (
    article_keywords,
    article_stories,
    articles,
    origins,
    outlets,
    sitemaps,
)
from gazetteer.news.headlines.brands import MAX_ENDING_LENGTH, OPENING, SEPARATOR, headline
from gazetteer.news.headlines.languages import told_language
from gazetteer.news.headlines.outlet_labels import without_labels
from gazetteer.news.headlines.tokeniser import add_words
from gazetteer.news.index.article_lookup import PUBLISHED, load_brands

HAS_ENDING = f"(?:{SEPARATOR}).{{1,{MAX_ENDING_LENGTH}}}$"
_STAMP = pl.col("stamp")
_ZONE = _STAMP % stamps.ZONES
#: Times can be compared only within one kind: 1 with a zone, and 0 without. Midnight is how many
#: sites write a day without a time, which has no kind.
_CLOCK = pl.when(_STAMP % stamps.DAY >= stamps.ZONES).then(_ZONE != stamps.NO_ZONE).cast(pl.Int64)


def article_frame(connection: Connection, condition: ColumnElement[bool]) -> pl.DataFrame:
    """The articles that meet a condition on the table `articles`, by id.

    `headline` is the title without its brand, and `words` lists those counted.
    """
    frame = add_words(read_headlines(connection, condition, *articles.c["origin_id", "sitemap_id"]))
    frame = (
        with_stories(connection, frame)
        .with_columns(
            url=looked_up(connection, frame["origin_id"], origins.c.origin) + frame["path"],
            outlet_name=looked_up(connection, frame["outlet"], outlets.c.name),
            sitemap=looked_up(connection, frame["sitemap_id"], sitemaps.c.url),
            published=iso_dates(_STAMP),
        )
        .rename({"outlet": "outlet_id", "outlet_name": "outlet"})
    )
    columns = (
        "id url outlet_id outlet title headline published day time date_source language words "
        "sitemap partial story"
    )
    return frame.select(columns.split()).sort("id")


def headline_frame(connection: Connection, condition: ColumnElement[bool]) -> pl.DataFrame:
    """`id` and `headline`. An article without a title has its URL's words for one."""
    frame = read_headlines(connection, condition)
    titled = frame.drop_nulls("headline").with_columns(headline="unlabelled")
    untitled = add_words(frame.filter(pl.col("headline").is_null()))
    untitled = untitled.with_columns(headline=pl.col("words").list.join(" "))
    return pl.concat(part.select("id", "headline") for part in (titled, untitled))


def with_stories(connection: Connection, frame: pl.DataFrame) -> pl.DataFrame:
    """Adds `story`, which is null for an article that has none yet or has been dated anew."""
    key = article_stories.c.article_id
    query = select(
        key.label("id"), article_stories.c.day, article_stories.c.story_id.label("story")
    )
    known = read_frame(connection, query.where(among_span(connection, key, frame["id"])))
    return frame.join(known, on=["id", "day"], how="left", nulls_equal=True, maintain_order="left")


def keyword_lists(connection: Connection, ids: pl.Series) -> pl.DataFrame:
    """`id` and the list `keywords`, for those of the articles that have any."""
    key = article_keywords.c.article_id
    query = select(key.label("id"), article_keywords.c.keywords)
    said = read_frame(connection, query.where(among_span(connection, key, ids)))
    each = said.with_columns(pl.col("keywords").str.split(", ")).explode("keywords")
    return each.unique(maintain_order=True).group_by("id").agg("keywords")


def among_span(
    connection: Connection, key: ColumnElement[int], ids: pl.Series
) -> ColumnElement[bool]:
    """Holds for the ids, and where they lie close together for those between them too."""
    first, last = (cast(int | None, end) or 0 for end in (ids.min(), ids.max()))
    is_dense = last - first <= 2 * len(ids)
    return key.between(first, last) if is_dense else among(connection, key, ids.to_list())


def iso_dates(stamp: pl.Expr) -> pl.Expr:
    """`stamps.iso` on a column."""
    clock, zone = (
        pl.from_epoch(stamp // stamps.ZONES).dt.to_string("%Y-%m-%dT%H:%M:%S"),
        stamp % stamps.ZONES,
    )
    minutes = (zone - stamps.UTC).abs()
    offset = pl.format(
        "{}{}:{}",
        pl.when(zone < stamps.UTC).then(pl.lit("-")).otherwise(pl.lit("+")),
        *(part.cast(pl.String).str.zfill(2) for part in (minutes // 60, minutes % 60)),
    )
    by_zone = (
        pl.when(zone == stamps.DAY_ONLY)
        .then(clock.str.head(10))
        .when(zone == stamps.NO_ZONE)
        .then(clock)
    )
    return by_zone.otherwise(clock + offset)


def read_headlines(
    connection: Connection, condition: ColumnElement[bool], *more: ColumnElement[int]
) -> pl.DataFrame:
    columns = (
        *articles.c["id", "path", "title", "language", "date_source", "partial"],
        articles.c.outlet_id.label("outlet"),
        type_coerce(PUBLISHED, BigInteger).label("stamp"),
    )
    frame = read_batch_frame(connection, select(*columns, *more).where(condition))
    to_utc = pl.when(_ZONE == stamps.DAY_ONLY).then(43_200).when(_ZONE == stamps.NO_ZONE).then(0)
    headlines = _headlines(connection, frame)
    return frame.with_columns(
        pl.col("partial").fill_null(False),
        _languages(connection, frame, headlines),
        pl.col("date_source").replace_strict(
            dict(enumerate(stamps.DATE_SOURCES)), return_dtype=pl.String
        ),
        headline=headlines,
        unlabelled=without_labels(connection, frame["outlet"], headlines),
        day=_STAMP // stamps.DAY,
        clock=_CLOCK,
        time=_STAMP // stamps.ZONES + to_utc.otherwise((stamps.UTC - _ZONE) * 60),
    )


def _languages(connection: Connection, frame: pl.DataFrame, headlines: pl.Series) -> pl.Series:
    declared = frame["language"].fill_null(
        looked_up(connection, frame["outlet"], outlets.c.language)
    )
    if not declared.has_nulls():
        return declared
    usual = looked_up(connection, frame["outlet"], outlets.c.usual_language)
    places = (declared.is_null() & headlines.is_not_null()).arg_true()
    told = map(told_language, headlines.gather(places), usual.gather(places))
    return declared.fill_null(usual).scatter(places, pl.Series(list(told), dtype=pl.String))


def _headlines(connection: Connection, frame: pl.DataFrame) -> pl.Series:
    places = frame["title"].str.contains(f"{OPENING}|{HAS_ENDING}").arg_true()
    signed = frame[places]
    brands = load_brands(connection, signed["outlet"].unique())
    cut = [
        headline(title, brands[outlet]) for title, outlet in signed.select("title", "outlet").rows()
    ]
    return frame["title"].clone().scatter(places, pl.Series(cut, dtype=pl.String))
