"""Joins segments and drops their removed rows, so that a query has few to visit."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from gazetteer.core.index.columns.integer_arrays import (
    Array,
    distinct,
    joined,
    offsets,
    paired,
    spans,
)
from gazetteer.core.index.columns.segment import CODE_BITS, Postings, WordMatrix, write_segment
from gazetteer.core.index.columns.segment_builder import distinct_placings
from gazetteer.core.index.columns.snapshot import LiveSegment

#: Entries, and two for each row, so that a row's number fits an entry. A merge holds about twelve
#: bytes for each.
_HEAVIEST = 33_000_000
_MOST_REMOVED = 1 / 3
_AT_ONCE = 200_000


def merge_groups(segments: Sequence[LiveSegment]) -> Iterator[list[LiveSegment]]:
    """Runs of neighbours, the newest first. An older segment joins unless it is over twice as heavy
    as the run, so that a document is rewritten only a few times.
    """
    group: list[LiveSegment] = []
    weight = 0.0
    for live in reversed(segments):
        own = len(live.rows) * (2 + len(live.segment.postings.entries) / live.segment.size)
        if group and (own > 2 * weight or own + weight > _HEAVIEST):
            yield group[::-1]
            group, weight = [], 0
        group.append(live)
        weight += own
    if group:
        yield group[::-1]


def needs_rewriting(group: Sequence[LiveSegment]) -> bool:
    return len(group) > 1 or len(group[0].rows) < (1 - _MOST_REMOVED) * group[0].segment.size


def merge(folder: Path, group: Sequence[LiveSegment]) -> Path:
    def whole(name: str) -> Array:
        return joined(live.segment.values(name, live.rows) for live in group)

    order = np.argsort(whole("id"), kind="stable")
    targets = np.empty(len(order), np.int32)
    targets[order] = np.arange(len(order))
    bounds = offsets(np.array([len(live.rows) for live in group]))
    new_rows = []
    for live, (start, end) in zip(group, pairwise(bounds), strict=True):
        rows = np.full(live.segment.size, -1, np.int32)
        rows[live.rows.numbers] = targets[start:end]
        new_rows.append(rows)
    postings = _postings([live.segment.postings for live in group], new_rows)
    cells = _cells([live.segment.cells for live in group], new_rows, len(order))
    columns = ((name, whole(name)[order]) for name in group[0].segment.layout.columns)
    return write_segment(folder, columns, postings, cells)


def _postings(sources: list[Postings], new_rows: list[Array]) -> Postings:
    codes, placings = distinct_placings(np.hstack([source.placings for source in sources]))
    code_starts = offsets(np.array([source.placings.shape[1] for source in sources]))
    terms = distinct(joined(source.terms for source in sources))
    places = [terms.searchsorted(source.terms) for source in sources]
    most = np.zeros(len(terms), np.int64)
    for source, own in zip(sources, places, strict=True):
        most[own] += np.diff(source.starts)
    entries = np.empty(most.sum(), np.uint32)
    code_rests = np.empty(len(entries), np.min_scalar_type(placings.shape[1] >> CODE_BITS))
    lengths, end = np.zeros(len(terms), np.int64), 0
    for first, last in _slices(most):
        keys, new_codes = [], []
        for source, own, rows, code_start in zip(
            sources, places, new_rows, code_starts, strict=False
        ):
            low, high = own.searchsorted([first, last])
            span = slice(source.starts[low], source.starts[high])
            term_places = np.repeat(own[low:high] - first, np.diff(source.starts[low : high + 1]))
            # A removed row's -1 makes its key negative, which sorts it to the front.
            keys.append(paired(term_places, rows.take(source.entries[span] >> CODE_BITS)))
            new_codes.append(codes[code_start:].take(source.codes(span, source.entries[span])))
        key = joined(keys)
        order = np.argsort(key, kind="stable")[np.count_nonzero(key < 0) :]
        key, code = key.take(order), joined(new_codes).take(order)
        start, end = end, end + len(order)
        entries[start:end] = key.astype(np.uint32) << CODE_BITS | code.astype(np.uint8)
        code_rests[start:end] = code >> CODE_BITS
        lengths[first:last] = np.diff(key.searchsorted(np.arange(last - first + 1) << 32))
    is_left = lengths > 0
    return Postings(
        terms[is_left], offsets(lengths[is_left]), entries[:end], code_rests[:end], placings
    )


def _cells(sources: list[WordMatrix], new_rows: list[Array], size: int) -> WordMatrix:
    lengths = np.zeros(size, np.int64)
    for source, rows in zip(sources, new_rows, strict=True):
        lengths[rows[rows >= 0]] = np.diff(source.starts)[rows >= 0]
    starts = offsets(lengths)
    values = np.empty(starts[-1], np.uint32)
    for source, rows in zip(sources, new_rows, strict=True):
        kept = np.flatnonzero(rows >= 0)
        for first, last in _slices(lengths[rows[kept]]):
            old = kept[first:last]
            own = lengths[rows[old]]
            values[spans(starts[rows[old]], own)] = source.values.take(
                spans(source.starts[old], own)
            )
    return WordMatrix(starts, values)


def _slices(lengths: Array) -> Iterator[tuple[int, int]]:
    """Cuts runs of these lengths into parts that take little memory."""
    starts = offsets(lengths)
    cuts = starts.searchsorted(np.arange(_AT_ONCE, starts[-1], _AT_ONCE))
    return pairwise(sorted({0, *cuts.tolist(), len(lengths)}))
