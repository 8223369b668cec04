"""A search, made ready to count: its matches, and the coverage that they are a share of."""

import random
from collections.abc import Callable, Collection, Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil
from typing import Any, NamedTuple, TypeVar

from gazetteer.core.home import Home
from gazetteer.core.index.aggregations import Aggregation, Bucket, Span, Top
from gazetteer.core.index.engine_protocol import ByField, UnrankedSearcher
from gazetteer.core.query.tree import AnyOf, Everything, Node, Not, Range, Term, all_of, any_of
from gazetteer.core.recent_results import Cache
from gazetteer.news.index.article_lookup import Article, read_articles
from gazetteer.news.search.controls import Unit
from gazetteer.news.search.count_cache import kept_on_disk
from gazetteer.news.search.outlet_filters import Directory, among_outlets
from gazetteer.news.search.periods import Periods
from gazetteer.news.search.query_compiler import (
    DEFERRED,
    compile_query,
    conjuncts,
    fields_of,
    is_filter,
    named_words,
)

T = TypeVar("T")

LOTS = 1024
_MAIN_SHARE = 0.05
#: Room for outlets that were removed and have not left the index yet.
_SPARE_OUTLETS = 1000
#: OpenSearch takes 65,536 values in one clause at most.
_IDS_PER_CLAUSE = 60_000
_IDS_PER_PAGE = 100_000
_PARTIAL = Term("partial", 1)
_CACHE = Cache(size=48)


class Resolved(NamedTuple):
    """A deferred filter that all matches must meet, as it was worked out."""

    qualifier: str
    text: str
    cut: int
    #: The matches of the other conditions.
    scope: "Selection"
    node: Node


@dataclass(frozen=True)
class Selection:
    home: Home
    searcher: UnrankedSearcher
    version: str
    directory: Directory
    #: The conditions on words.
    topic: tuple[Node, ...] = ()
    #: The filters other than dates.
    filters: tuple[Node, ...] = ()
    since: int | None = None
    until: int | None = None
    resolved: tuple[Resolved, ...] = ()

    @property
    def dates(self) -> Node:
        if self.since is None and self.until is None:
            return Everything()
        return Range("day", self.since, self.until)

    @property
    def scope(self) -> Node:
        """All that the filters let through, whatever its words."""
        return all_of([*self.filters, self.dates])

    @property
    def matches(self) -> Node:
        return all_of([*self.topic, *self.filters, self.dates])

    @cached_property
    def total(self) -> int:
        return self.searcher.count(self.matches)

    @cached_property
    def asked_words(self) -> set[str]:
        return named_words(all_of(self.topic))

    @cached_property
    def main_languages(self) -> list[str]:
        """Those of a good part of the matches, the commonest first."""
        counted = self.remembered("languages", lambda: self.count_by(Top("language", 4)))
        return [each.key for each in counted if each.total >= _MAIN_SHARE * self.total]

    @property
    def by_outlet(self) -> Top:
        return Top("outlet", len(self.directory.outlets) + _SPARE_OUTLETS)

    def within(self, *queries: str) -> "Selection":
        return self.narrowed(all_of(compile_query(query, self.directory) for query in queries))

    def narrowed(self, node: Node) -> "Selection":
        deferred = [part for part in conjuncts(node) if fields_of(part) & DEFERRED]
        if deferred:
            from gazetteer.news.search.deferred_filters import resolve

            plain = [part for part in conjuncts(node) if part not in deferred]
            return resolve(self.narrowed(all_of(plain)), deferred)
        selection = self
        for part in conjuncts(node):
            if (
                isinstance(part, Range)
                and part.field == "day"
                and (part.low, part.high) != (None, None)
            ):
                since = max(
                    (int(day) for day in (selection.since, part.low) if day is not None),
                    default=None,
                )
                until = min(
                    (int(day) for day in (selection.until, part.high) if day is not None),
                    default=None,
                )
                selection = replace(selection, since=since, until=until)
            elif is_filter(part):
                selection = replace(selection, filters=(*selection.filters, part))
            else:
                selection = replace(selection, topic=(*selection.topic, part))
        return selection

    def only_outlets(self, kept: Collection[int]) -> "Selection":
        """This names the fewer, those in or those out, since OpenSearch reads all
        their articles.
        """
        dropped = self.directory.outlets.keys() - kept
        if len(kept) < len(dropped):
            return self.narrowed(among_outlets(kept))
        return self.narrowed(Not(among_outlets(dropped))) if dropped else self

    def any_time(self) -> "Selection":
        return replace(self, since=None, until=None)

    def any_topic(self) -> "Selection":
        return replace(self, topic=(), resolved=())

    def unbounded(self) -> "Selection":
        return Selection(self.home, self.searcher, self.version, self.directory)

    @cached_property
    def has_partial(self) -> bool:
        """Whether the filters let through any article that is held only as a result of someone's
        search.
        """
        return bool(
            self.searcher.count(_PARTIAL) and self.searcher.count(all_of([*self.filters, _PARTIAL]))
        )

    def whole(self) -> "Selection":
        """The part for which all coverage is held. Shares are taken within it."""
        return self.narrowed(Not(_PARTIAL)) if self.has_partial else self

    def share(self, whole_count: int, coverage: int) -> float | None:
        """None where only search results are held, which give it no denominator."""
        return None if self.has_partial and not coverage else share(whole_count, coverage)

    def count_by(self, aggregation: Aggregation) -> list[Bucket]:
        return self.searcher.aggregate(self.matches, {"counts": aggregation})["counts"]

    def top_words(self, size: int) -> list[Bucket]:
        return self.count_by(Top("words", size)) if size else []

    def remembered(self, name: Hashable, compute: Callable[[], T]) -> T:
        """For what depends on the matches alone. It is computed again once the index changes."""
        return _CACHE.get((self.home.path, self.version, self.matches, name), compute)

    def kept(self, name: Hashable, compute: Callable[[], T]) -> T:
        """Like `remembered`, and for the next command too. The answer must survive JSON."""
        question = repr((self.matches, name))
        return self.remembered(
            name, lambda: kept_on_disk(self.home, self.version, question, compute)
        )

    def totals_by(self, aggregation: Aggregation) -> dict[Any, int]:
        """Counts over the whole scope: the denominators, which every query with the same filters
        shares.
        """
        everything = self.any_topic()

        def count() -> list[tuple[Any, int]]:
            return [bucket[:2] for bucket in everything.count_by(aggregation)]

        question = repr((everything.matches, aggregation))
        return everything.remembered(
            aggregation, lambda: dict(kept_on_disk(self.home, self.version, question, count))
        )

    def periods(self, by: Unit | None, days: list[int] | None = None) -> Periods:
        """From `since` to `until`, or else from the first to the last period with a match.

        `days` are the matches'.
        """
        if days is None:
            is_bounded = self.since is not None and self.until is not None
            days = [] if is_bounded else [bucket.key for bucket in self.count_by(Span("day"))]
        return Periods.around(days, self.since, self.until, by)

    def sample(self, size: int) -> list[int]:
        """The ids of a fair sample of the matches, the same each time; all of them if they are no
        more than `size`.
        """
        query = all_of([self.matches, fair_part(1.2 * size, self.total)])
        ids = self.searcher.search(query, ByField("id"), 2 * (size + self.total // LOTS)).ids
        return ids if len(ids) <= size else random.Random(0).sample(ids, size)

    def ids(self) -> list[int]:
        """Of all the matches, in order."""
        found: list[int] = []
        while len(found) < self.total:
            rest = all_of([self.matches, Range("id", found[-1] + 1) if found else Everything()])
            page = self.searcher.search(rest, ByField("id", descending=False), _IDS_PER_PAGE).ids
            if not page:
                break
            found += page
        return found

    def among(self, ids: list[int]) -> list[int]:
        """Those of `ids` that match."""
        return self.searcher.search(
            all_of([self.matches, with_ids(ids)]), ByField("id"), len(ids)
        ).ids

    def read(self, ids: list[int], *, with_words: bool = False) -> list[Article]:
        with self.home.read() as connection:
            return read_articles(connection, ids, self.searcher if with_words else None)


def fair_part(size: float, total: int) -> Node:
    """About `size` of any `total` articles, whatever their words, outlets and dates."""
    lots = ceil(LOTS * size / max(total, 1))
    return Range("lot", 0, lots - 1) if lots < LOTS else Everything()


def with_ids(ids: list[int]) -> Node:
    chunks = (ids[start : start + _IDS_PER_CLAUSE] for start in range(0, len(ids), _IDS_PER_CLAUSE))
    return any_of(AnyOf("id", tuple(chunk)) for chunk in chunks)


def share(count: int, total: int) -> float:
    return count / total if total else 0.0
