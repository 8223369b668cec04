"""Finds terms in a segment's postings."""

from typing import NamedTuple

import numpy as np

from gazetteer.core.index.columns.integer_arrays import (
    Array,
    joined,
    look_up,
    owners,
    spans,
)
from gazetteer.core.index.columns.row_sets import RowSet
from gazetteer.core.index.columns.segment import CODE_BITS, Segment

#: To seek a row among a term's entries costs about as much as to read this many, after some
#: overhead.
_ENTRIES_PER_SEEK, _WORTH_SEEKING = 24, 4000


class Entries(NamedTuple):
    """Sorted by term and then by row."""

    #: Places in the segment's postings.
    places: Array
    rows: Array
    codes: Array


def extents(segment: Segment, terms: Array) -> tuple[Array, Array]:
    """Where each term's entries start, and how many they are."""
    postings = segment.postings
    places, is_present = look_up(postings.terms, terms)
    starts = postings.starts[places].astype(np.int64)
    return starts, postings.starts[places + is_present] - starts


def entries_of(
    segment: Segment, starts: Array, lengths: Array, fields: frozenset[str], among: RowSet
) -> Entries:
    """Those of the extents' entries that are of these rows and in any of these fields."""
    postings = segment.postings
    places = _places_to_read(segment, starts, lengths, among)
    entries = postings.entries[places]
    rows = entries >> CODE_BITS
    if isinstance(places, slice):
        places = np.arange(places.start, places.stop)
    if not among.is_all:
        is_among = among.holds(rows)
        if not is_among.all():
            places, rows, entries = places[is_among], rows[is_among], entries[is_among]
    codes = postings.codes(places, entries)
    is_kept = segment.is_in(fields).take(codes)
    if not is_kept.all():
        places, rows, codes = places[is_kept], rows[is_kept], codes[is_kept]
    return Entries(places, rows, codes)


def _places_to_read(
    segment: Segment, starts: Array, lengths: Array, among: RowSet
) -> Array | slice:
    is_long = lengths > _WORTH_SEEKING + _ENTRIES_PER_SEEK * len(among)
    if not is_long.any():
        return (
            slice(starts[0], starts[0] + lengths[0]) if len(starts) == 1 else spans(starts, lengths)
        )
    lowest = among.numbers.astype(np.uint32) << CODE_BITS
    parts = []
    for start, length in zip(starts[is_long].tolist(), lengths[is_long].tolist(), strict=True):
        entries = segment.postings.entries[start : start + length]
        firsts = entries.searchsorted(lowest)
        ends = entries.searchsorted(lowest | (2**CODE_BITS - 1), "right")
        parts.append(spans(firsts + start, ends - firsts))
    return np.sort(joined([spans(starts[~is_long], lengths[~is_long]), *parts]))


def term_rows(
    segment: Segment, terms: Array, fields: frozenset[str], among: RowSet
) -> tuple[Array, Array]:
    """Pairs, which may repeat, of a place in the rising `terms` and a row that has this term."""
    starts, lengths = extents(segment, terms)
    field, *others = fields
    is_counted = not others and field in segment.layout.counted
    if is_counted and segment.cell_count(len(among)) < lengths.sum() / 4:
        numbers = among.numbers
        sizes, held = segment.counted_terms(field, numbers)
        is_wanted = np.isin(held, terms, kind="table")
        return terms.searchsorted(held[is_wanted]), numbers[owners(sizes)[is_wanted]]
    found = entries_of(segment, starts, lengths, fields, among)
    return owners(np.diff(found.places.searchsorted(starts), append=len(found.rows))), found.rows
