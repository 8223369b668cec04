"""Finds terms in a segment's postings."""

from typing import NamedTuple

import numpy as np

from gazetteer.core.index.columns.integer_arrays import EMPTY, Array, joined, look_up, owners, spans
from gazetteer.core.index.columns.row_sets import RowSet
from gazetteer.core.index.columns.segment import CODE_BITS, Segment

#: To seek a row among a term's entries costs about as much as to read this many, after some
#: overhead.
_ENTRIES_PER_SEEK, _WORTH_SEEKING = 24, 4000
_MOST_KEPT = 150_000


class Extents(NamedTuple):
    """Where some terms' entries lie in a segment's postings."""

    starts: Array
    lengths: Array
    total: int


class FoundEntries(NamedTuple):
    """Sorted by term and then by row."""

    rows: Array
    codes: Array
    #: Where each lies in the postings. None if they are of one term.
    places: Array | None

    def where(self, is_kept: Array) -> "FoundEntries":
        if is_kept.all():
            return self
        kept = np.flatnonzero(is_kept)
        places = None if self.places is None else self.places.take(kept)
        return FoundEntries(self.rows.take(kept), self.codes.take(kept), places)


class TermSet:
    """Some terms, and where they were found in each segment that was asked."""

    def __init__(self, numbers: Array) -> None:
        #: Distinct, and rising.
        self.numbers = numbers.astype(np.uint32)
        self._extents: dict[Segment, Extents] = {}
        # A word is often sought among the same rows in one field after another.
        self._last: tuple[RowSet, FoundEntries] | None = None

    def extents(self, segment: Segment) -> Extents:
        if segment not in self._extents:
            postings = segment.postings
            places, is_present = look_up(postings.terms, self.numbers)
            starts = postings.starts.take(places).astype(np.int64)
            lengths = postings.starts.take(places + is_present) - starts
            self._extents[segment] = Extents(starts, lengths, int(lengths.sum()))
        return self._extents[segment]

    def entries(self, segment: Segment, fields: frozenset[str], among: RowSet) -> FoundEntries:
        """Those that are of these rows, and in any of these fields."""
        is_in = segment.is_in(fields)
        if not is_in.any():
            return FoundEntries(EMPTY, EMPTY, None)
        if self._last and self._last[0] is among:
            found = self._last[1]
        else:
            found = self._within(segment, among)
            self._last = (among, found) if len(found.rows) <= _MOST_KEPT else None
        return found if is_in.all() else found.where(is_in.take(found.codes))

    def _within(self, segment: Segment, among: RowSet) -> FoundEntries:
        postings = segment.postings
        places = _places_to_read(segment, self.extents(segment), among)
        entries = postings.entries[places]
        rows = (entries >> CODE_BITS).astype(np.int64)
        listed = None if isinstance(places, slice) else places
        found = FoundEntries(rows, postings.codes(places, entries), listed)
        return found if among.is_all else found.where(among.holds(rows))

    def pairs(self, segment: Segment, fields: frozenset[str], among: RowSet) -> tuple[Array, Array]:
        """Each is a place in `numbers`, and a row that has this term. They may repeat."""
        extents = self.extents(segment)
        field, *others = fields
        is_counted = not others and field in segment.layout.counted
        if is_counted and segment.cell_count(len(among)) < extents.total / 2:
            rows = among.numbers
            sizes, held = segment.counted_terms(field, rows)
            is_wanted = np.isin(held, self.numbers, kind="table")
            return self.numbers.searchsorted(held[is_wanted]), rows[owners(sizes)[is_wanted]]
        found = self.entries(segment, fields, among)
        firsts = [0] if found.places is None else found.places.searchsorted(extents.starts)
        return owners(np.diff(firsts, append=len(found.rows))), found.rows


def _places_to_read(segment: Segment, extents: Extents, among: RowSet) -> Array | slice:
    starts, lengths, total = extents
    longest_read = _WORTH_SEEKING + _ENTRIES_PER_SEEK * len(among)
    if len(starts) == 1:
        whole = slice(starts[0], starts[0] + total)
        return whole if total <= longest_read else _sought(segment, whole, among)
    is_long = lengths > longest_read
    parts = [spans(starts[~is_long], lengths[~is_long])]
    for start, length in zip(starts[is_long].tolist(), lengths[is_long].tolist(), strict=True):
        parts.append(_sought(segment, slice(start, start + length), among))
    return np.sort(joined(parts)) if len(parts) > 1 else parts[0]


def _sought(segment: Segment, term: slice, among: RowSet) -> Array:
    entries, lowest = segment.postings.entries[term], among.numbers.astype(np.uint32) << CODE_BITS
    firsts = entries.searchsorted(lowest)
    ends = entries.searchsorted(lowest | (2**CODE_BITS - 1), "right")
    return spans(firsts + term.start, ends - firsts)
