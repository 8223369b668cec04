"""The index of articles. Importing this loads no Polars."""

from typing import TYPE_CHECKING, cast

from sqlalchemy import Connection
from sqlalchemy.sql import ColumnElement

from gazetteer.core.home import Home
from gazetteer.core.index.engine_protocol import UnrankedSearcher
from gazetteer.core.index.index_definition import FieldKind, IndexDefinition
from gazetteer.core.index.indexer import index_version, open_index
from gazetteer.core.query.tree import Term
from gazetteer.news.db_schema import articles
from gazetteer.news.headlines.word_matching import BODY, EXACT, KEYWORDS, TITLE, UMLAUTS, URL

if TYPE_CHECKING:
    import polars as pl

#: Each field of words, and the place that a query names for it.
PLACE_OF_FIELD = {
    **dict.fromkeys((TITLE, UMLAUTS, EXACT[TITLE]), "title"),
    URL: "url",
    **dict.fromkeys((BODY, EXACT[BODY]), "text"),
    KEYWORDS: "keywords",
}
NO_STORY = Term("story", 0)


def _documents(connection: Connection, condition: ColumnElement[bool]) -> "pl.DataFrame":
    from gazetteer.news.index.article_documents import documents

    return documents(connection, condition)


ARTICLES = IndexDefinition(
    name="articles",
    version=5,
    fields={
        # Ask these through `word_matching`.
        **{field: FieldKind.TEXT for field in PLACE_OF_FIELD if field != UMLAUTS},
        UMLAUTS: FieldKind.TOKENS,
        # The words of both that have accents, or a capital vowel that may have lost one.
        "accented": FieldKind.TOKENS,
        # Those that cannot show accents: in capitals, or in the URL alone.
        "unaccented": FieldKind.TOKENS,
        "words": FieldKind.COUNTED,
        # Every token of the headline without its outlet's labels, by which copies are found.
        "wording": FieldKind.COUNTED,
        # Words that may be compounds, in lower case, in the languages that have them.
        "long_words": FieldKind.TOKENS,
        "has": FieldKind.INTEGER,  # see `holdings`
        "outlet": FieldKind.INTEGER,
        # Days since 1970 on the outlet's own calendar; missing if undated.
        "day": FieldKind.INTEGER,
        "time": FieldKind.ORDER,  # Unix seconds; a date alone counts as noon UTC
        "clock": FieldKind.INTEGER,  # the kind of `time`: see `article_frames`
        "language": FieldKind.KEYWORD,
        "date_source": FieldKind.KEYWORD,
        # 0 to 1023, spread evenly, so that a range of lots is a fair sample.
        "lot": FieldKind.INTEGER,
        "story": FieldKind.INTEGER,
        "no_slug": FieldKind.INTEGER,  # 1 if the URL holds no words, and otherwise missing
        # 1 if it is held only as a result of someone's search, and otherwise missing.
        "partial": FieldKind.INTEGER,
    },
    key=lambda: articles.c.id,
    documents=_documents,
    batches_ahead=3,
)


def open_articles(home: Home) -> tuple[UnrankedSearcher, str]:
    """The index and its version, which keys caches and so must be that of this very view."""
    version = index_version(home, ARTICLES)
    while True:
        searcher = open_index(home, ARTICLES)
        before, version = version, index_version(home, ARTICLES)
        if version == before:
            return cast(UnrankedSearcher, searcher), version
