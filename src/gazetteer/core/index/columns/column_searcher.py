"""Answers queries from one snapshot of an index of columns."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from gazetteer.core.index.aggregations import Aggregation, Bucket
from gazetteer.core.index.columns.bucket_counts import BucketCounter
from gazetteer.core.index.columns.field_layout import FieldLayout
from gazetteer.core.index.columns.integer_arrays import (
    EMPTY,
    Array,
    distinct,
    joined,
    offsets,
)
from gazetteer.core.index.columns.part_counts import count_parts
from gazetteer.core.index.columns.plan_builder import Planner
from gazetteer.core.index.columns.row_sets import RowSet
from gazetteer.core.index.columns.segment import MISSING, Matched
from gazetteer.core.index.columns.snapshot import load_snapshot
from gazetteer.core.index.columns.term_dictionary import NO_TERM
from gazetteer.core.index.columns.term_lookup import TermSet
from gazetteer.core.index.engine_errors import explained
from gazetteer.core.index.engine_protocol import ByField, ByScore, Hits
from gazetteer.core.index.index_definition import IndexDefinition
from gazetteer.core.query.tree import And, Everything, Node, Slot
from gazetteer.core.recent_results import Cache
from gazetteer.core.time_limit import check_time

if TYPE_CHECKING:
    import polars as pl

#: A page asks many things of the same matches. Each may take a byte for every document.
_REMEMBERED_QUERIES = 8
_LAST = np.iinfo(np.int64).max


class ColumnSearcher:
    def __init__(self, folder: Path, definition: IndexDefinition) -> None:
        self._layout = FieldLayout(definition)
        self._dictionary, self._segments = load_snapshot(folder, self._layout)
        self._recent = Cache(_REMEMBERED_QUERIES)

    @explained()
    def count(self, query: Node) -> int:
        return sum(len(rows) for _, rows in self._matches(query))

    @explained()
    def count_each(self, query: Node, parts: Sequence[Node]) -> list[int]:
        if not parts:
            return []
        planner = Planner(self._layout, self._dictionary)
        return count_parts(self._matches(query), [planner.plan(part) for part in parts])

    @explained()
    def aggregate(
        self, query: Node, aggregations: Mapping[str, Aggregation]
    ) -> dict[str, list[Bucket]]:
        counter = BucketCounter(self._layout, self._dictionary, self._matches(query))
        return {name: counter.buckets(asked) for name, asked in aggregations.items()}

    @explained()
    def search(
        self,
        query: Node,
        order: ByField | ByScore,
        limit: int,
        offset: int = 0,
        *,
        stored: str | None = None,
    ) -> Hits:
        """Equal values are in the order of their ids."""
        if stored or not isinstance(order, ByField):
            raise TypeError("Only a ranked index has scores and stored fields")
        matches, wanted = self._matches(query), offset + limit if limit > 0 else 0

        def best_possible(matched: Matched) -> int:
            column = matched.segment.column(order.field)
            return -column.high if order.descending else column.low

        keys = ids = EMPTY
        for matched in sorted(matches, key=best_possible) if wanted else ():
            if len(keys) == wanted and keys[-1] < best_possible(matched):
                break
            own_keys, own_ids = _leading(matched, order, wanted)
            keys, ids = joined([keys, own_keys]), joined([ids, own_ids])
            best = np.lexsort((ids, keys))[:wanted]
            keys, ids = keys[best], ids[best]
        return Hits(sum(len(rows) for _, rows in matches), ids[offset:].tolist(), [])

    @explained()
    def terms_like(self, field: str, patterns: Slot, most: int) -> list[str]:
        terms = TermSet(distinct(joined(map(self._dictionary.like, patterns))))
        held = [
            distinct(terms.pairs(live.segment, frozenset([field]), live.rows)[0])
            for live in self._segments
        ]
        return sorted(self._dictionary.texts(terms.numbers[distinct(joined(held))]))[:most]

    @explained()
    def read(self, query: Node, fields: Sequence[str]) -> "pl.DataFrame":
        import polars as pl

        matches, columns = self._matches(query), []
        for field in ("id", *fields):
            check_time()
            if field in self._layout.counted:
                columns.append(self._term_lists(matches, field).alias(field))
            else:
                values = joined(segment.values(field, rows) for segment, rows in matches)
                columns.append(
                    pl.Series(field, values).scatter(np.flatnonzero(values == MISSING), None)
                )
        return pl.DataFrame(columns)

    def _term_lists(self, matches: Sequence[Matched], field: str) -> "pl.Series":
        import polars as pl
        import pyarrow as pa

        parts = [segment.counted_terms(field, rows.numbers) for segment, rows in matches]
        bounds = offsets(joined(sizes for sizes, _ in parts))
        terms = joined(terms for _, terms in parts)
        is_term = terms != NO_TERM
        if not is_term.all():
            bounds, terms = offsets(is_term)[bounds], terms[is_term]
        return pl.Series(pa.LargeListArray.from_arrays(bounds, self._dictionary.hashes.take(terms)))

    def _matches(self, query: Node) -> list[Matched]:
        """Of the segments that have any."""
        return self._recent.get(query, lambda: self._find(query))

    def _find(self, query: Node) -> list[Matched]:
        start = [Matched(live.segment, live.rows) for live in self._segments]
        if isinstance(query, And) and query.parts and query.parts[0] in self._recent:
            start, query = self._matches(query.parts[0]), And(query.parts[1:])
        if query == Everything():
            return start
        plan, found = Planner(self._layout, self._dictionary).plan(query), []
        for segment, among in start:
            check_time()
            found.append(Matched(segment, plan.rows(segment, among)))
        return [matched for matched in found if matched.rows]


def _leading(matched: Matched, order: ByField, wanted: int) -> tuple[Array, Array]:
    """The sort keys and ids of the first rows."""
    segment, rows = matched
    values = segment.values(order.field, rows)
    keys = np.where(values == MISSING, _LAST, -values if order.descending else values)
    places = np.arange(len(keys))
    if len(keys) > wanted:
        places = np.flatnonzero(keys <= np.partition(keys, wanted - 1)[wanted - 1])
        places = np.sort(places[np.argsort(keys[places], kind="stable")[:wanted]])
    return keys[places], segment.values("id", RowSet(segment.size, rows.numbers[places]))
