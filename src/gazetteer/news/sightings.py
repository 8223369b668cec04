"""Turns the entries of a sitemap, feed or file into rows for `store`. It needs no record, so it runs in a worker."""

import html

import polars as pl

from gazetteer.news.dates import read_dates, url_dates
from gazetteer.news.rules import RULES
from gazetteer.news.url_columns import each, identify, where

MAX_TITLE_LENGTH = 500
_OPTIONAL = {
    "title": pl.String,
    "language": pl.String,
    "declared": pl.Int64,
    "page_date": pl.Int64,
    "sitemap_date": pl.Int64,
    "lastmod": pl.Int64,
}


def sightings(entries: pl.DataFrame) -> pl.DataFrame:
    """Takes `url` and any of `title`, `language`, `declared` and `lastmod` (as text or stamps); other columns stay.

    Entries with no usable URL are dropped. `rule` names why one is no article.
    """
    entries = entries.with_columns(
        pl.lit(None, kind).alias(name) for name, kind in _OPTIONAL.items() if name not in entries.columns
    )
    frame = entries.drop("url").hstack(identify(entries["url"])).drop_nulls("key")
    frame = frame.with_columns(
        *(read_dates(frame[name]) for name in ("declared", "lastmod") if frame[name].dtype == pl.String),
        title=clean_titles(frame["title"]),
        language=pl.col("language").str.to_lowercase().str.extract(r"^\s*([a-z]{2,3})(?:[-_\s]|$)"),
        url_date=url_dates(frame["path"]),
    )
    return frame.with_columns(rule=_broken_rules(frame)).drop("same")


def clean_titles(titles: pl.Series) -> pl.Series:
    titles = where(titles, "&#?[a-zA-Z0-9]+;", each(html.unescape))
    titles = titles.str.replace_all(r"(?i)</?(?:b|i|em|strong|span|p|br)\s*/?>", "")
    titles = where(titles, r"[\x00-\x1f\u00a0]|  ", lambda odd: odd.str.replace_all(r"[\s\x00-\x1f]+", " "))
    titles = where(titles, r"[\u0300-\u036f\u1100-\u11ff\u3099\u309a]", lambda apart: apart.str.normalize("NFC"))
    return titles.str.strip_chars().str.head(MAX_TITLE_LENGTH).replace("", None)


def _broken_rules(frame: pl.DataFrame) -> pl.Series:
    names = pl.repeat(None, frame.height, dtype=pl.String, eager=True)
    places = frame["same"].str.contains("(?i)" + "|".join(pattern for _, pattern, _ in RULES)).arg_true()
    if places.is_empty():
        return names
    is_undeclared = pl.col("declared").is_null()
    first = pl.coalesce(
        pl.when(pl.col("same").str.contains(f"(?i){pattern}") & (is_undeclared | always)).then(pl.lit(name))
        for name, pattern, always in RULES
    )
    return names.scatter(places, frame[places].select(first).to_series())
