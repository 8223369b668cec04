"""Holds Tantivy to a time limit.

Nothing stops a search that it has begun, so one that may be long runs in a worker process, which
can be killed.
"""

import os
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from gazetteer.core.errors import StorageError
from gazetteer.core.index.aggregations import Aggregation, Bucket
from gazetteer.core.index.engine_errors import explained
from gazetteer.core.index.engine_protocol import ByField, ByScore, Hits
from gazetteer.core.index.index_definition import FieldKind
from gazetteer.core.index.tantivy_engine import TantivySearcher
from gazetteer.core.query import tree
from gazetteer.core.time_limit import TimeUpError, check_time

if TYPE_CHECKING:
    from gazetteer.core.workers.sandbox import Sandbox

T = TypeVar("T")
#: At worst a term takes about a nanosecond for each document, and a pattern this many.
_PATTERN_COST = 25
#: About a second at worst, and seldom a tenth of that.
_MOST_COST_IN_PLACE = 10**9


class StoppableSearcher:
    def __init__(self, folder: Path, fields: Mapping[str, FieldKind]) -> None:
        self._folder, self._fields = folder, fields
        self._searcher = TantivySearcher(folder, fields)
        self._documents = self._searcher.count(tree.Everything())

    def count(self, query: tree.Node) -> int:
        return self._run(query, partial(TantivySearcher.count, query=query))

    def count_each(self, query: tree.Node, parts: Sequence[tree.Node]) -> list[int]:
        return [self.count(tree.all_of([query, part])) for part in parts]

    def search(
        self,
        query: tree.Node,
        order: ByField | ByScore,
        limit: int,
        offset: int = 0,
        *,
        stored: str | None = None,
    ) -> Hits:
        work = partial(
            TantivySearcher.search,
            query=query,
            order=order,
            limit=limit,
            offset=offset,
            stored=stored,
        )
        return self._run(query, work)

    def aggregate(
        self, query: tree.Node, aggregations: Mapping[str, Aggregation]
    ) -> dict[str, list[Bucket]]:
        work = partial(TantivySearcher.aggregate, query=query, aggregations=aggregations)
        return self._run(query, work)

    def _run(self, query: tree.Node, work: Callable[[TantivySearcher], T]) -> T:
        seconds_left = check_time()
        if seconds_left is None or _cost(query) * self._documents <= _MOST_COST_IN_PLACE:
            return work(self._searcher)
        try:
            return _in_a_worker(self._folder, self._fields, work, seconds_left)
        except StorageError:
            if self._folder.exists():
                raise
            # A rebuild has just replaced this generation, which only this process still has open.
            return work(self._searcher)


def _cost(node: tree.Node) -> int:
    match node:
        case tree.And(parts, optional):
            return sum(map(_cost, parts + optional))
        case tree.Or(parts):
            return sum(map(_cost, parts))
        case tree.Not(part) | tree.Scored(part):
            return _cost(part)
        case tree.Prefix() | tree.Fuzzy() | tree.Phrase(prefix=True):
            return _PATTERN_COST
        case tree.Phrase(_, tokens):
            return len(tokens)
    return 1


def _in_a_worker(
    folder: Path,
    fields: Mapping[str, FieldKind],
    work: Callable[[TantivySearcher], T],
    seconds: float,
) -> T:
    future: Future[T] = _workers().submit(_open_and_run, folder, fields, work, timeout=seconds)
    try:
        # The worker's own timeout leaves out the wait for its turn.
        return future.result(seconds)
    except TimeoutError:
        future.cancel()
        raise TimeUpError from None


@cache
def _workers() -> "Sandbox":
    from gazetteer.core.workers.sandbox import Sandbox

    # A search and its facets run side by side.
    return Sandbox(max(2, os.cpu_count() or 0), memory_mb=None)


def _open_and_run(
    folder: Path, fields: Mapping[str, FieldKind], work: Callable[[TantivySearcher], T]
) -> T:
    with explained():
        searcher = TantivySearcher(folder, fields)
    return work(searcher)
