"""Articles by id, for display. Importing this loads no Polars."""

import re
from collections.abc import Iterable, Mapping, Sequence
from urllib.parse import urlsplit

from sqlalchemy import Connection, case, func, select

from gazetteer.core.base_model import Model
from gazetteer.core.db.database import among
from gazetteer.core.index.aggregations import Top
from gazetteer.core.index.engine_protocol import Searcher
from gazetteer.core.query.tree import AnyOf
from gazetteer.core.text.segmentation import with_whole_vowels
from gazetteer.core.text.word_rules import fold
from gazetteer.news.dates import stamps
from gazetteer.news.db_schema import (
    article_keywords,
    article_stories,
    articles,
    origins,
    outlets,
    sitemaps,
    spellings,
)
from gazetteer.news.headlines.brands import Brands, brands_of, headline
from gazetteer.news.headlines.languages import told_language
from gazetteer.news.urls.sites import decoded

#: The stamp that an article's `date_source` chooses.
PUBLISHED = case(
    {place: articles.c[column] for place, column in enumerate(stamps.EVIDENCE.values())},
    value=articles.c.date_source,
)
_ARTICLES_PER_REQUEST = 200
_MAX_WORDS = 200


class Article(Model):
    id: int
    url: str
    outlet: str
    outlet_id: int
    title: str | None
    #: The title without the outlet's brand, or else the words of the URL, or else the URL.
    headline: str
    published: str | None
    date_source: str | None
    language: str | None
    sitemap: str | None
    words: list[str]
    #: Its sitemap's keywords and its feed's categories.
    keywords: list[str] = []
    #: The id of its story, once it has one.
    story: int | None = None


def read_articles(
    connection: Connection, ids: Sequence[int], searcher: Searcher | None = None
) -> list[Article]:
    """In the order of `ids`. With a searcher, each has its counted words."""
    query = (
        select(
            *articles.c["id", "outlet_id", "path", "title", "date_source"],
            PUBLISHED.label("published"),
            func.coalesce(articles.c.language, outlets.c.language).label("language"),
            origins.c.origin,
            *outlets.c["name", "usual_language"],
            sitemaps.c.url.label("sitemap"),
            article_stories.c.story_id,
        )
        .join_from(articles, outlets, outlets.c.id == articles.c.outlet_id)
        .join(origins, origins.c.id == articles.c.origin_id)
        .outerjoin(sitemaps, sitemaps.c.id == articles.c.sitemap_id)
        .outerjoin(article_stories, article_stories.c.article_id == articles.c.id)
        .where(among(connection, articles.c.id, ids))
    )
    rows = {row.id: row for row in connection.execute(query)}
    brands = load_brands(connection, {row.outlet_id for row in rows.values()})
    words = _counted_words(searcher, list(rows)) if searcher else {}
    keywords = _keywords(connection, list(rows))
    found = []
    for key in ids:
        row = rows.get(key)
        if row is None:
            continue
        url = row.origin + row.path
        shown = headline(row.title, brands[row.outlet_id]) if row.title else slug(url) or url
        searched = fold(f"{row.title or ''} {decoded(row.path)}")
        language = row.language
        if language is None:
            language = told_language(shown, row.usual_language) if row.title else row.usual_language
        article = Article(
            id=row.id,
            url=url,
            outlet=row.name,
            outlet_id=row.outlet_id,
            title=row.title,
            headline=shown,
            published=None if row.published is None else stamps.iso(row.published),
            date_source=None if row.date_source is None else stamps.DATE_SOURCES[row.date_source],
            language=language,
            keywords=list(dict.fromkeys(keywords[row.id])),
            sitemap=row.sitemap,
            story=row.story_id,
            words=sorted(words.get(row.id, []), key=searched.find),
        )
        found.append(article)
    return found


def _keywords(connection: Connection, ids: list[int]) -> dict[int, list[str]]:
    found: dict[int, list[str]] = {key: [] for key in ids}
    theirs = among(connection, article_keywords.c.article_id, ids)
    for row in connection.execute(select(article_keywords).where(theirs)):
        found[row.article_id] += row.keywords.split(", ")
    return found


def load_brands(connection: Connection, outlet_ids: Iterable[int]) -> dict[int, Brands]:
    query = select(*outlets.c["id", "name", "site", "brands"]).where(
        among(connection, outlets.c.id, outlet_ids)
    )
    return {row.id: brands_of(row.name, row.site, row.brands) for row in connection.execute(query)}


def usual_spellings(connection: Connection, words: Iterable[str]) -> dict[str, str]:
    """Each counted word as titles most often write it; itself if no title has."""
    usual = {word: with_whole_vowels(word) for word in words}
    query = select(*spellings.c["word", "spelling"]).where(
        among(connection, spellings.c.word, usual)
    )
    query = query.group_by(*spellings.c["word", "spelling"])
    by_use = query.order_by(func.sum(spellings.c.uses), spellings.c.spelling)
    return usual | dict(connection.execute(by_use).all())


def _counted_words(searcher: Searcher, ids: list[int]) -> Mapping[int, list[str]]:
    found: dict[int, list[str]] = {}
    for start in range(0, len(ids), _ARTICLES_PER_REQUEST):
        some = tuple(ids[start : start + _ARTICLES_PER_REQUEST])
        counted = searcher.aggregate(
            AnyOf("id", some), {"ids": Top("id", len(some), then=Top("words", _MAX_WORDS))}
        )
        for article in counted["ids"]:
            found[article.key] = [word.key for word in article.inner]
    return found


def slug(url: str) -> str:
    """The wordiest part of a URL or path, as text to show; empty if it has none."""
    segments = [
        re.split(r"[-_+.,\s]+", segment) for segment in decoded(urlsplit(url).path).split("/")
    ]
    kept = [
        word
        for word in max(reversed(segments), key=len)
        if word and not re.search(r"\d{5}|^s?html?$|^php$", word)
    ]
    return " ".join(kept) if len(kept) > 1 else ""
