from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, TypeVar

import polars as pl
from sqlalchemy import false

from gazetteer.core.home import Home
from gazetteer.news import enlisting
from gazetteer.news.adding import Added
from gazetteer.news.article_frames import article_frame
from gazetteer.news.crawling import Crawled, crawl
from gazetteer.news.dashboard.batches import article_frames
from gazetteer.news.dashboard.search import Search, Unit
from gazetteer.news.dashboard.selecting import select
from gazetteer.news.dashboard.trend import OutletCount, Point, trend
from gazetteer.news.dashboard.words import WordCount
from gazetteer.news.outlets import Outlet, list_outlets
from gazetteer.wiring.library.table import Table
from gazetteer.wiring.news_datasets import mirror_news

T = TypeVar("T")


@dataclass(frozen=True)
class Trend:
    total: int
    undated: int
    timeline: Table
    outlets: Table
    words: Table


class News:
    """`filters` are the options of `news trend`: since, until, outlet, collection, country, language and so on."""

    def __init__(self, home: Home) -> None:
        self._home = home

    def add(self, *sites: str) -> Added:
        """Each is a domain, or the URL of a site, sitemap or feed. Nothing is fetched until `crawl`."""
        return enlisting.add(self._home, sites)

    def crawl(self, *outlets: str, cycles: int | None = None, refresh: bool = False) -> Crawled:
        """Until nothing is due, for these outlets or else all. It can be interrupted, and resumes when called again."""
        crawled = self._apart(lambda: crawl(self._home, outlets, cycles=cycles, refresh=refresh))
        mirror_news(self._home)
        return crawled

    def outlets(self) -> Table:
        return Table.of(Outlet, list_outlets(self._home).outlets)

    def articles(self, query: str = "", **filters: Any) -> Table:
        """Every match, oldest first. `date` is the day that the outlet wrote, and `published` its own words for it."""
        with self._home.read() as connection:
            nothing = article_frame(connection, false())
        frames = [*article_frames(select(self._home, Search(query, **filters)))] or [nothing]
        found = pl.concat(frames, how="vertical_relaxed").with_columns(pl.col("day").cast(pl.Date))
        return Table(found.drop("time", "outlet_id").rename({"day": "date"}))

    def trend(self, query: str, *, by: Unit | None = None, words: int = 200, **filters: Any) -> Trend:
        """When a topic was covered, by whom, and in which words."""
        found = trend(self._home, Search(query, **filters), by=by, words=words)
        return Trend(
            total=found.total,
            undated=found.undated,
            timeline=Table.of(Point, found.timeline),
            outlets=Table.of(OutletCount, found.outlets),
            words=Table.of(WordCount, found.words),
        )

    def _apart(self, work: Callable[[], T]) -> T:
        """The crawler runs an event loop, and a notebook's own thread has one already."""
        try:
            with ThreadPoolExecutor(1) as thread:
                try:
                    return thread.submit(work).result()
                except KeyboardInterrupt:
                    self._home.stopping.set()
                    raise
        finally:
            self._home.stopping.clear()
