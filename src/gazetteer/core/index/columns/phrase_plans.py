"""TermSet in a row, or near each other.

A place is a row and then a position in one number, so that neighbours differ by 1.
"""

from dataclasses import dataclass

import numpy as np

from gazetteer.core.index.columns.integer_arrays import (
    EMPTY,
    HALF,
    Array,
    is_first,
    owners,
    paired,
    spans,
)
from gazetteer.core.index.columns.row_sets import RowSet
from gazetteer.core.index.columns.segment import Segment
from gazetteer.core.index.columns.term_lookup import TermSet
from gazetteer.core.time_limit import check_time


@dataclass(frozen=True, eq=False)
class InRow:
    """A term of each slot, one after another. Each may be moved on by up to `slop` positions."""

    field: str
    slots: tuple[TermSet, ...]
    slop: int = 0

    def cost(self, segment: Segment) -> float:
        return min(slot.extents(segment).total for slot in self.slots)

    def rows(self, segment: Segment, among: RowSet) -> RowSet:
        return _rows_of(segment, self.starts(segment, among))

    def starts(self, segment: Segment, among: RowSet) -> Array:
        """The places, rising, at which the row begins."""
        totals = [slot.extents(segment).total for slot in self.slots]
        rarest_first = sorted(range(len(self.slots)), key=totals.__getitem__)
        # For each way of placing the slots so far: the places taken, and the starts that they
        # imply.
        taken: list[Array] = []
        earliest = latest = EMPTY
        for slot in rarest_first:
            check_time()
            if not (among and totals[slot]):
                return EMPTY
            found = self.slots[slot].entries(segment, frozenset([self.field]), among)
            places = np.sort(paired(found.rows, segment.positions(self.field).take(found.codes)))
            if taken:
                firsts = places.searchsorted(latest + (slot - self.slop))
                counts = places.searchsorted(earliest + (slot + self.slop), "right") - firsts
                ways, places = owners(counts), places[spans(firsts, counts)]
                is_free = np.all([other[ways] != places for other in taken], axis=0)
                ways, places = ways[is_free], places[is_free]
                taken = [other[ways] for other in taken]
                earliest = np.minimum(earliest[ways], places - slot)
                latest = np.maximum(latest[ways], places - slot)
            else:
                earliest = latest = places - slot
            taken.append(places)
            among = _rows_of(segment, taken[0])
        return np.sort(taken[rarest_first.index(0)])


@dataclass(frozen=True, eq=False)
class FollowedBy:
    """With up to `gap` tokens between the two rows."""

    first: InRow
    second: InRow
    gap: int

    def cost(self, segment: Segment) -> float:
        return min(self.first.cost(segment), self.second.cost(segment))

    def rows(self, segment: Segment, among: RowSet) -> RowSet:
        ends = self.first.starts(segment, among) + len(self.first.slots)
        starts = self.second.starts(segment, _rows_of(segment, ends))
        is_near = starts.searchsorted(ends) < starts.searchsorted(ends + self.gap, "right")
        return _rows_of(segment, ends[is_near])


def _rows_of(segment: Segment, places: Array) -> RowSet:
    rows = places >> HALF
    return RowSet(segment.size, rows[is_first(rows)])
