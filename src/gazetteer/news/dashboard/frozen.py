"""Results that stay as they were published. Their figures and articles come from their own file."""

import json
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Row, delete, func, select

from gazetteer.core.display import iso_time
from gazetteer.core.errors import NotFoundError
from gazetteer.core.home import Home
from gazetteer.core.model import Model
from gazetteer.news.articles import Article, slug
from gazetteer.news.dashboard.articles import Articles
from gazetteer.news.dashboard.coverage import Coverage
from gazetteer.news.dashboard.language import query_text
from gazetteer.news.dashboard.names import named_by
from gazetteer.news.dashboard.periods import read_range
from gazetteer.news.dashboard.search import Search
from gazetteer.news.dashboard.tables import frozen_results
from gazetteer.news.dashboard.trend import Trend
from gazetteer.news.dashboard.views import Sheet, View, check_page

FOLDER = "frozen"
#: The key, in the Parquet file's metadata, of the JSON that describes it.
METADATA_KEY = "gazetteer"


class FrozenResult(Model):
    id: int
    name: str
    query: str
    search: Search
    articles: int
    #: All the outlets that were searched, with a match or not.
    outlets: list[str]
    #: The version of Gazetteer that counted.
    version: str
    author: str
    frozen_at: str | None
    #: The name of its Parquet file, in the home's folder `frozen`.
    file: str
    sha256: str


class FrozenResults(Model):
    total: int
    results: list[FrozenResult]


class FrozenTrend(View):
    result: FrozenResult
    trend: Trend
    coverage: Coverage

    def sheet(self) -> Sheet:
        return self.trend.sheet()


def frozen_results_of(connection: Connection, limit: int | None = None, offset: int = 0) -> list[FrozenResult]:
    query = select(frozen_results).order_by(frozen_results.c.id.desc()).limit(limit).offset(offset)
    return [_frozen(row) for row in connection.execute(query)]


def list_frozen(home: Home, *, limit: int = 100, offset: int = 0) -> FrozenResults:
    """The newest first."""
    check_page(limit, offset)
    with home.read() as connection:
        total = connection.scalar(select(func.count()).select_from(frozen_results))
        return FrozenResults(total=total or 0, results=frozen_results_of(connection, limit, offset))


def find_frozen(home: Home, frozen: int | str) -> FrozenResult:
    """By id or name."""
    with home.read() as connection:
        row = named_by(connection, frozen_results, frozen)
    if row is None:
        raise NotFoundError(f"There is no frozen result '{frozen}'. `gazetteer news frozen list` shows them.")
    return _frozen(row)


def frozen_path(home: Home, result: FrozenResult) -> Path:
    path = home.path / FOLDER / result.file
    if not path.is_file():
        raise NotFoundError(f"The file of '{result.name}' is not in the home's folder '{FOLDER}'. Restore a backup.")
    return path


def remove_frozen(home: Home, frozen: int | str) -> FrozenResult:
    """Delete a frozen result and its file, and return what it was."""
    found = find_frozen(home, frozen)
    with home.write() as connection:
        connection.execute(delete(frozen_results).where(frozen_results.c.id == found.id))
    (home.path / FOLDER / found.file).unlink(missing_ok=True)
    return found


def frozen_trend(home: Home, frozen: int | str) -> FrozenTrend:
    """A frozen result, with its timeline, outlets and words as they were."""
    import polars as pl

    result = find_frozen(home, frozen)
    with frozen_path(home, result).open("rb") as file:
        about = json.loads(pl.read_parquet_metadata(file)[METADATA_KEY])
    return FrozenTrend(result=result, trend=about["trend"], coverage=about["coverage"])


def frozen_articles(
    home: Home,
    frozen: int | str,
    *,
    since: str = "",
    until: str = "",
    outlet: str = "",
    word: str = "",
    date_source: str = "",
    undated: bool = False,
    limit: int = 20,
    offset: int = 0,
) -> Articles:
    """The articles of a frozen result, oldest first: all, or those behind one of its figures."""
    import polars as pl

    check_page(limit, offset)
    first, last = read_range(since, until)
    day = pl.col("day").cast(pl.Int32)
    conditions = [
        None if first is None else day >= first,
        None if last is None else day <= last,
        pl.col("outlet") == outlet if outlet else None,
        pl.col("words").list.contains(word) if word else None,
        pl.col("date_source") == date_source if date_source else None,
        day.is_null() if undated else None,
    ]
    rows = pl.scan_parquet(frozen_path(home, find_frozen(home, frozen)), glob=False)
    rows = rows.filter(True, *(condition for condition in conditions if condition is not None))
    articles = [
        Article.model_validate(row | {"sitemap": None, "headline": row["headline"] or slug(row["url"]) or row["url"]})
        for row in rows.slice(offset, limit).collect().iter_rows(named=True)
    ]
    return Articles(total=rows.select(pl.len()).collect().item(), articles=articles)


def _frozen(row: Row[Any]) -> FrozenResult:
    search = Search(**row.search)
    read = {"search": search, "query": query_text(search), "frozen_at": iso_time(row.frozen_at)}
    return FrozenResult.model_validate(row._asdict() | read)
