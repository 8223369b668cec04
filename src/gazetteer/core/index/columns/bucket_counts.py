"""Aggregations over the matching rows of all segments."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from gazetteer.core.index.aggregations import (
    Aggregation,
    Bucket,
    Histogram,
    Intervals,
    Span,
    Top,
    ranked,
)
from gazetteer.core.index.columns.field_layout import FieldLayout
from gazetteer.core.index.columns.integer_arrays import (
    Array,
    ValueCounts,
    distinct,
    joined,
    look_up,
    owners,
    summed,
    tally,
)
from gazetteer.core.index.columns.row_sets import RowSet
from gazetteer.core.index.columns.segment import MISSING, Matched, Segment
from gazetteer.core.index.columns.term_counts import count_terms
from gazetteer.core.index.columns.term_dictionary import NO_TERM, TermDictionary
from gazetteer.core.time_limit import check_time


class BucketCounter:
    def __init__(
        self, layout: FieldLayout, dictionary: TermDictionary, matches: Sequence[Matched]
    ) -> None:
        self._layout, self._dictionary, self._matches = layout, dictionary, matches

    def buckets(self, aggregation: Aggregation) -> list[Bucket]:
        field = aggregation.field
        if field in self._layout.counted:
            total = count_terms(self._matches, field, len(self._dictionary))
        else:
            total = summed(self._column_tallies(field))
        buckets = self._finished(aggregation, total)
        if isinstance(aggregation, Span) or aggregation.then is None or not buckets:
            return buckets
        inner = self._inner_tallies(aggregation, aggregation.then.field, buckets)
        return [
            bucket._replace(inner=tuple(self._finished(aggregation.then, own)))
            for bucket, own in zip(buckets, inner, strict=True)
        ]

    def _column_tallies(self, field: str) -> Iterator[ValueCounts]:
        for segment, rows in self._matches:
            column = segment.column(field)
            codes, counts = tally(rows.pick(column.codes))
            yield ValueCounts(column.values(codes[codes > 0]), counts[codes > 0])

    def _finished(self, aggregation: Aggregation, total: ValueCounts) -> list[Bucket]:
        values, counts = total
        if isinstance(aggregation, Top):
            return self._top(aggregation, values, counts)
        if isinstance(aggregation, Span):
            ends = values[[0, -1]] if len(values) else values
            return [Bucket(end, int(counts.sum())) for end in ends.tolist()]
        keys = _keys(aggregation, values)
        keys, counts = keys[keys != MISSING], counts[keys != MISSING]
        known = distinct(keys)
        totals = tally(known.searchsorted(keys), counts).counts
        return list(map(Bucket, known.tolist(), totals.tolist()))

    def _top(self, top: Top, values: Array, counts: Array) -> list[Bucket]:
        is_text = self._layout.is_text(top.field)
        is_kept = values != (NO_TERM if is_text else MISSING)
        if top.among is not None:
            is_kept &= np.isin(values, [self._dictionary.number(term) for term in top.among])
        if 0 < top.size < np.count_nonzero(is_kept):
            is_kept &= counts >= np.partition(counts[is_kept], -top.size)[-top.size]
        values, counts = values[is_kept], counts[is_kept]
        if is_text:
            return ranked(map(Bucket, self._dictionary.texts(values), counts.tolist()), top.size)
        best = np.argsort(-counts, kind="stable")[: top.size]
        return list(map(Bucket, values[best].tolist(), counts[best].tolist()))

    def _inner_tallies(
        self, outer: Top | Histogram | Intervals, field: str, buckets: list[Bucket]
    ) -> list[ValueCounts]:
        keys = [bucket.key for bucket in buckets]
        if self._layout.is_text(outer.field):
            keys = list(map(self._dictionary.number, keys))
        order = np.argsort(keys)
        rising = np.array(keys, np.int64)[order]
        homes, values, counts = [], [], []
        for segment, rows in self._matches:
            check_time()
            places, is_listed = look_up(rising, _keys(outer, segment.values(outer.field, rows)))
            home, value = _pairs(segment, rows.where(is_listed), field, order[places[is_listed]])
            if len(value):
                lowest, span = value.min(), value.max() - value.min() + 1
                pairs, own = tally(home * span + (value - lowest))
                homes.append(pairs // span)
                values.append(pairs % span + lowest)
                counts.append(own)
        value = joined(values)
        known = distinct(value)
        pairs, totals = tally(
            joined(homes) * len(known) + known.searchsorted(value), joined(counts)
        )
        bounds = pairs.searchsorted(np.arange(len(buckets) + 1) * len(known))
        inner = known[pairs % max(len(known), 1)]
        return [ValueCounts(inner[start:end], totals[start:end]) for start, end in pairwise(bounds)]


def _pairs(segment: Segment, rows: RowSet, field: str, homes: Array) -> tuple[Array, Array]:
    """Each value that the rows have in the field, after its row's entry in `homes`."""
    if field in segment.layout.counted:
        sizes, terms = segment.counted_terms(field, rows.numbers)
        return homes[owners(sizes)], terms.astype(np.int64)
    values = segment.values(field, rows)
    return homes[values != MISSING], values[values != MISSING]


def _keys(aggregation: Top | Histogram | Intervals, values: Array) -> Array:
    """The key of each value's bucket, or `MISSING`."""
    if isinstance(aggregation, Top):
        return values
    if isinstance(aggregation, Histogram):
        keys = values - (values - aggregation.offset) % aggregation.width
        return np.where(values == MISSING, MISSING, keys)
    edges = np.array(aggregation.edges, np.int64)
    lower_edges = np.array([MISSING, *edges[:-1], MISSING])
    return lower_edges[edges.searchsorted(values, "right")]
