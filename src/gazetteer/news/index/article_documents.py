"""Articles as the index's documents."""

import polars as pl
from sqlalchemy import Connection, select
from sqlalchemy.sql import ColumnElement

from gazetteer.core.db.dataframes import read_frame
from gazetteer.core.text.compounds import COMPOUNDING, SHORTEST_COMPOUND
from gazetteer.core.text.word_columns import exact_tokens, spaced_tokens, spaced_words
from gazetteer.news.db_schema import articles, later_headlines, pages
from gazetteer.news.headlines.holdings import BITS, NO_LANGUAGE, NON_LATIN_URL
from gazetteer.news.headlines.tokeniser import accents_of, add_words
from gazetteer.news.index.article_frames import (
    among_span,
    keyword_lists,
    read_headlines,
    with_stories,
)
from gazetteer.news.index.article_index import NO_STORY

_LONGEST_COMPOUND = 64
_NOTHING = pl.lit(None, pl.String)


def documents(connection: Connection, condition: ColumnElement[bool]) -> pl.DataFrame:
    frame = with_stories(connection, add_words(read_headlines(connection, condition)))
    frame = _with_bodies(frame, _bodies(connection, condition, frame["id"]))
    frame = frame.with_columns(exact_title=exact_tokens(frame["headline"]))
    frame = frame.join(_keywords(connection, frame["id"]), on="id", how="left")
    changed = later_headlines.c.article_id
    changed_ids = select(changed).where(among_span(connection, changed, frame["id"]))
    return frame.select(
        "id", "keywords", "umlauts", "exact_title", "body", "exact_body", "accented", "unaccented",
        "words", "outlet", "day", "time", "clock", "language", "date_source",
        title="title_tokens",
        url="url_tokens",
        lot=pl.col("id") % 2**31 * 2654435761 % 2**32 // 2**22,
        wording=_wording(frame),
        long_words=_long_words(frame),
        has=_holdings(list(connection.scalars(changed_ids))),
        story=pl.col("story").fill_null(NO_STORY.value),
        no_slug=pl.when(~pl.col("has_slug")).then(1),
        partial=pl.when("partial").then(1),
    )  # fmt: skip


def _wording(frame: pl.DataFrame) -> pl.Series:
    places = (frame["unlabelled"] != frame["headline"]).arg_true()
    shorter = spaced_tokens(spaced_words(frame["unlabelled"].gather(places)))
    tokens = frame["title_tokens"].clone().scatter(places, shorter)
    return tokens.set(frame["headline"].is_null(), None).replace("", None).str.split(" ")


def _keywords(connection: Connection, ids: pl.Series) -> pl.DataFrame:
    """Each on its own, so that no phrase is made of two."""
    each = keyword_lists(connection, ids).explode("keywords")
    tokens = spaced_tokens(spaced_words(each["keywords"]))
    return each.with_columns(tokens).group_by("id").agg("keywords")


def _bodies(
    connection: Connection, condition: ColumnElement[bool], ids: pl.Series
) -> pl.DataFrame | None:
    in_span = pages.c.article_id.between(ids.min() or 0, ids.max() or 0)
    if connection.scalar(select(pages.c.article_id).where(in_span).limit(1)) is None:
        return None
    fetched = select(articles.c.id, pages.c.text.label("body")).join(
        pages, articles.c.id == pages.c.article_id
    )
    return read_frame(connection, fetched.where(condition))


def _with_bodies(frame: pl.DataFrame, bodies: pl.DataFrame | None) -> pl.DataFrame:
    if bodies is None:
        return frame.with_columns(body=_NOTHING, exact_body=_NOTHING)
    accented, unaccented = accents_of(bodies["body"])
    bodies = bodies.with_columns(
        spaced_tokens(spaced_words(bodies["body"])),
        exact_body=exact_tokens(bodies["body"]),
        accented_body=accented,
        unaccented_body=unaccented,
    )
    merged = (
        pl.concat_str(name, f"{name}_body", separator=" ", ignore_nulls=True)
        for name in ("accented", "unaccented")
    )
    return frame.join(bodies, on="id", how="left").with_columns(merged)


def _long_words(frame: pl.DataFrame) -> pl.Series:
    places = frame["language"].is_in(COMPOUNDING).fill_null(True).arg_true()
    written = pl.concat_str(
        "exact_title", "url_tokens", "exact_body", separator=" ", ignore_nulls=True
    )
    words = written.str.to_lowercase().str.replace_many(["ß", "æ"], ["ss", "ae"]).str.split(" ")
    is_long = pl.element().str.len_chars().is_between(SHORTEST_COMPOUND, _LONGEST_COMPOUND)
    found = frame[places].select(words.list.filter(is_long).list.unique().list.join(" "))
    nothing = pl.repeat(None, frame.height, dtype=pl.String, eager=True)
    return nothing.scatter(places, found.to_series())


def _holdings(changed_ids: list[int]) -> pl.Expr:
    conditions = {
        "title": pl.col("headline").is_not_null(),
        "url": pl.col("has_slug"),
        "text": pl.col("body") != "",
        "keywords": pl.col("keywords").is_not_null(),
        "changed_headline": pl.col("id").is_in(changed_ids),
        NO_LANGUAGE: pl.col("language").is_null(),
        NON_LATIN_URL: pl.col("url_tokens").str.contains(r"[^\x00-\u024f]"),
    }
    return pl.sum_horizontal(
        holds.cast(pl.Int64) * BITS[name] for name, holds in conditions.items()
    )
