"""Results that stay as they were published. Their figures and articles come from their own file."""

import json
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Row, delete, select

from gazetteer.core.base_model import Model
from gazetteer.core.db.database import count_rows
from gazetteer.core.errors import NotFoundError
from gazetteer.core.home import Home
from gazetteer.core.plugins import call_hook
from gazetteer.core.text.formatting import iso_time
from gazetteer.news.db_schema import frozen_results
from gazetteer.news.index.article_lookup import Article, slug
from gazetteer.news.labels.unique_names import named_by
from gazetteer.news.narratives.narrative_report import FrozenNarrative
from gazetteer.news.results.view_declaration import find_view
from gazetteer.news.results.view_result import Sheet, ViewResult, check_page
from gazetteer.news.saved.frozen_files import FOLDER, announce_deletion, local_file
from gazetteer.news.saved.methods_paragraph import methods_paragraph
from gazetteer.news.saved.outlet_pins import as_typed, unpinned
from gazetteer.news.search.controls import Search
from gazetteer.news.search.periods import read_range
from gazetteer.news.search.query_compiler import query_text
from gazetteer.news.views.articles import Articles
from gazetteer.news.views.compare import Comparison
from gazetteer.news.views.coverage import Coverage
from gazetteer.news.views.trend import Trend

#: The key, in the Parquet file's metadata, of the JSON that describes it.
METADATA_KEY = "gazetteer"


class FrozenResult(Model):
    id: int
    name: str
    #: As it was written then. `search` and `vs` give outlets their present names.
    query: str
    search: Search
    #: Further queries, frozen beside the search's own.
    vs: list[str]
    #: An article counts once for each query that it matches.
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


class FrozenTrend(ViewResult):
    result: FrozenResult
    trend: Trend
    #: One for each query of `vs`, on the same periods.
    compared: list[Trend] = []
    coverage: Coverage
    #: How it was counted, as a paragraph to cite.
    methods: str
    #: Each that the queries name, with its labels, model and estimate.
    narratives: list[FrozenNarrative] = []

    def sheet(self) -> Sheet:
        if self.compared:
            return Comparison(by=self.trend.by, queries=[self.trend, *self.compared]).sheet()
        return self.trend.sheet()


def frozen_results_of(
    connection: Connection, limit: int | None = None, offset: int = 0
) -> list[FrozenResult]:
    query = select(frozen_results).order_by(frozen_results.c.id.desc()).limit(limit).offset(offset)
    return [_frozen(connection, row) for row in connection.execute(query).all()]


def list_frozen(home: Home, *, limit: int = 100, offset: int = 0) -> FrozenResults:
    """The newest first."""
    check_page(limit, offset)
    with home.read() as connection:
        total = count_rows(connection, frozen_results)
        return FrozenResults(total=total or 0, results=frozen_results_of(connection, limit, offset))


def find_frozen(home: Home, frozen: int | str) -> FrozenResult:
    """By id or name."""
    with home.read() as connection:
        row = named_by(connection, frozen_results, frozen)
        if row is None:
            raise NotFoundError(
                f"There is no frozen result '{frozen}'. `gazetteer news frozen list` shows them."
            )
        return _frozen(connection, row)


def frozen_path(home: Home, result: FrozenResult) -> Path:
    path = local_file(home, result.id, result.file, result.sha256)
    if path is None:
        raise NotFoundError(
            f"The file of '{result.name}' is not in the home's folder '{FOLDER}'. Restore a backup."
        )
    return path


def remove_frozen(home: Home, frozen: int | str) -> FrozenResult:
    """Delete a frozen result and its file, and return what it was."""
    found = find_frozen(home, frozen)
    with home.write() as connection:
        connection.execute(delete(frozen_results).where(frozen_results.c.id == found.id))
        announce_deletion(home, connection, found.file)
    (home.path / FOLDER / found.file).unlink(missing_ok=True)
    call_hook("news_changed", home)
    return found


def frozen_trend(home: Home, frozen: int | str) -> FrozenTrend:
    """A frozen result, with its timeline, outlets and words as they were."""
    result = find_frozen(home, frozen)
    about = _metadata(home, result)
    return FrozenTrend(
        result=result,
        trend=about["trend"],
        compared=about.get("compared", []),
        coverage=about["coverage"],
        methods=about.get("methods") or methods_of(about),
        narratives=about.get("narratives", []),
    )


def methods_of(about: dict[str, Any]) -> str:
    """From a frozen file's metadata. One of format 0001 does not list the forms."""
    trends = list(map(Trend.model_validate, [about["trend"], *about.get("compared", [])]))
    return methods_paragraph(
        search=Search(**about["search"]),
        trends=trends,
        forms=about.get("forms") or [[]] * len(trends),
        coverage=Coverage.model_validate(about["coverage"]),
        outlets=about["outlets"],
        version=about["version"],
        frozen_at=about["frozen_at"],
    )


def frozen_view(home: Home, frozen: int | str, view: str) -> ViewResult:
    """The result that a view gave when it was frozen."""
    result = find_frozen(home, frozen)
    about = _metadata(home, result)
    kept = {"trend": about["trend"], "coverage": about["coverage"], **about.get("views", {})}
    if view not in kept:
        raise NotFoundError(
            f"'{result.name}' was frozen without the view '{view}'. It has: {', '.join(kept)}."
        )
    found: ViewResult = find_view(view).result.model_validate(kept[view])
    return found


def _metadata(home: Home, result: FrozenResult) -> Any:
    import polars as pl

    with frozen_path(home, result).open("rb") as file:
        return json.loads(pl.read_parquet_metadata(file)[METADATA_KEY])


def frozen_articles(
    home: Home,
    frozen: int | str,
    *,
    query: int = 0,
    since: str = "",
    until: str = "",
    outlet: str = "",
    word: str = "",
    date_source: str = "",
    undated: bool = False,
    limit: int = 20,
    offset: int = 0,
) -> Articles:
    """The articles of a frozen result, oldest first: all, or those behind one of its figures.

    In a comparison, `query` is 0 for the search's own, 1 for the first of `vs`, and so on.
    """
    import polars as pl

    check_page(limit, offset)
    first, last = read_range(since, until)
    day = pl.col("day").cast(pl.Int32)
    result = find_frozen(home, frozen)
    conditions = [
        pl.col("query") == query if result.vs else None,
        None if first is None else day >= first,
        None if last is None else day <= last,
        pl.col("outlet") == outlet if outlet else None,
        pl.col("words").list.contains(word) if word else None,
        pl.col("date_source") == date_source if date_source else None,
        day.is_null() if undated else None,
    ]
    rows = pl.scan_parquet(frozen_path(home, result), glob=False)
    rows = rows.filter(True, *(condition for condition in conditions if condition is not None))
    articles = [
        Article.model_validate(
            row | {"sitemap": None, "headline": row["headline"] or slug(row["url"]) or row["url"]}
        )
        for row in rows.slice(offset, limit).collect().iter_rows(named=True)
    ]
    return Articles(total=rows.select(pl.len()).collect().item(), articles=articles)


def _frozen(connection: Connection, row: Row[Any]) -> FrozenResult:
    search, vs = unpinned(connection, row)
    read = {
        "search": search,
        "vs": vs,
        "query": query_text(as_typed(row)),
        "frozen_at": iso_time(row.frozen_at),
    }
    return FrozenResult.model_validate(row._asdict() | read)
