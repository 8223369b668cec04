"""Articles as columns, with what is needed to group them and to compare their outlets."""

import polars as pl
from sqlalchemy import Connection
from sqlalchemy.sql import ColumnElement

from gazetteer.core.db.database import among
from gazetteer.core.home import Home
from gazetteer.news.analysis.word_matrix import Sparse, stem_matrix
from gazetteer.news.db_schema import articles
from gazetteer.news.headlines.tokeniser import add_words
from gazetteer.news.index.article_frames import read_headlines, with_stories

#: A URL often has the words that a short or cut headline lacks.
_SLUG_WEIGHT = 0.7


def read_reports(home: Home, ids: list[int]) -> pl.DataFrame:
    """Oldest first. `headline` is as `headline_frame` has it, and `slug` lists the URL's words."""
    with home.read() as connection:
        return _report_frame(connection, among(connection, articles.c.id, ids))


def words_of(reports: pl.DataFrame) -> Sparse:
    return stem_matrix((reports["words"], 1), (reports["slug"], _SLUG_WEIGHT))


def _report_frame(connection: Connection, condition: ColumnElement[bool]) -> pl.DataFrame:
    frame = with_stories(connection, read_headlines(connection, condition))
    nothing = pl.lit(None, pl.String)
    slugs = add_words(frame.with_columns(headline=nothing, unlabelled=nothing))
    frame = add_words(frame).join(slugs.select("id", slug="words"), on="id")
    return frame.select(
        "id", "story", "day", "time", "stamp", "clock", "date_source", "language", "words", "slug",
        outlet_id="outlet",
        has_title=pl.col("headline").is_not_null(),
        headline=pl.coalesce("unlabelled", pl.col("words").list.join(" ")),
    ).sort("time", "id", nulls_last=True)  # fmt: skip
