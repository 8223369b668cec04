"""Finds the matches that repeat another outlet's headline."""

import polars as pl

from gazetteer.core.errors import InputError
from gazetteer.core.query.tree import Range
from gazetteer.news.article_frames import headline_frame
from gazetteer.news.dashboard.batches import frames_of
from gazetteer.news.dashboard.likeness import group_alike
from gazetteer.news.dashboard.selection import Selection

MAX_ARTICLES = 500_000
_COLUMNS = {"id": pl.Int64, "outlet_id": pl.Int64, "day": pl.Int64, "time": pl.Int64, "headline": pl.String}


def find_copies(selection: Selection) -> pl.DataFrame:
    """The members of each group that spans several outlets, oldest first: id, outlet_id, day, first and is_copy."""
    dated = selection.narrowed(Range("day"))
    if dated.total > MAX_ARTICLES:
        raise InputError(
            f"Copies are sought among {MAX_ARTICLES:,} articles at most, and this matches {dated.total:,}. "
            "Narrow the query or the period."
        )
    return selection.remembered("copies", lambda: _members(dated))


def _members(dated: Selection) -> pl.DataFrame:
    articles = pl.concat([pl.DataFrame(schema=_COLUMNS), *frames_of(dated, headline_frame)]).sort("time", "id")
    members = articles.join(group_alike(articles), on="id", how="left", maintain_order="left")
    return (
        members.select("id", "outlet_id", "day", first=pl.coalesce("first", "id"))
        .filter(pl.col("first").is_duplicated())
        .with_columns(is_copy=pl.col("outlet_id") != pl.col("outlet_id").first().over("first"))
        .filter(pl.col("is_copy").any().over("first"))
    )
