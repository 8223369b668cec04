"""Terms in a row, or near each other.

A place is a row and then a position in one number, so that neighbours differ by 1.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gazetteer.core.errors import TooMuchError
from gazetteer.core.index.columns.integer_arrays import (
    EMPTY,
    HALF,
    Array,
    is_first,
    look_up,
    owners,
    paired,
    spans,
)
from gazetteer.core.index.columns.row_sets import RowSet
from gazetteer.core.index.columns.segment import Segment
from gazetteer.core.index.columns.term_lookup import TermSet
from gazetteer.core.time_limit import check_time

#: In one segment. Loose patterns with slop multiply, and each way takes about 70 bytes.
_MOST_WAYS = 5_000_000


@dataclass(frozen=True, eq=False)
class InRow:
    """A term of each slot, one after another. Each may be moved on by up to `slop` positions."""

    field: str
    slots: tuple[TermSet, ...]
    slop: int = 0

    def cost(self, segment: Segment, rows: int) -> float:
        return min(slot.extents(segment).total for slot in self.slots)

    def rows(self, segment: Segment, among: RowSet) -> RowSet:
        return _rows_of(segment, self.starts(segment, among))

    def starts(self, segment: Segment, among: RowSet) -> Array:
        """The places, rising, at which the row begins. With slop, they only tell its rows."""
        totals = [slot.extents(segment).total for slot in self.slots]
        if not all(totals):
            return EMPTY
        ways = None
        for slot in sorted(range(len(self.slots)), key=totals.__getitem__):
            check_time()
            if ways is not None:
                among = _rows_of(segment, ways.taken[0])
            if not among:
                return EMPTY
            found = self.slots[slot].entries(segment, frozenset([self.field]), among)
            places = np.sort(paired(found.rows, segment.positions(self.field).take(found.codes)))
            if ways is None:
                ways = _Ways([places], places - slot, places - slot)
            else:
                ways = (
                    ways.moved(places, slot, self.slop) if self.slop else ways.fixed(places, slot)
                )
        assert ways is not None
        return ways.taken[0] if self.slop else ways.earliest


class _Ways(NamedTuple):
    """Each way in which the slots so far can stand."""

    #: The places of each slot. Without slop, only the first slot's are kept.
    taken: list[Array]
    #: The least and greatest start of the row that those places imply.
    earliest: Array
    latest: Array

    def fixed(self, places: Array, slot: int) -> "_Ways":
        is_followed = look_up(places, self.earliest + slot)[1]
        starts = self.earliest[is_followed]
        return _Ways([self.taken[0][is_followed]], starts, starts)

    def moved(self, places: Array, slot: int, slop: int) -> "_Ways":
        firsts = places.searchsorted(self.latest + (slot - slop))
        counts = places.searchsorted(self.earliest + (slot + slop), "right") - firsts
        if counts.sum() > _MOST_WAYS:
            raise TooMuchError
        ways, places = owners(counts), places[spans(firsts, counts)]
        is_free = np.all([other[ways] != places for other in self.taken], axis=0)
        ways, places = ways[is_free], places[is_free]
        return _Ways(
            [*(other[ways] for other in self.taken), places],
            np.minimum(self.earliest[ways], places - slot),
            np.maximum(self.latest[ways], places - slot),
        )


@dataclass(frozen=True, eq=False)
class FollowedBy:
    """With up to `gap` tokens between the two rows."""

    first: InRow
    second: InRow
    gap: int

    def cost(self, segment: Segment, rows: int) -> float:
        return min(self.first.cost(segment, rows), self.second.cost(segment, rows))

    def rows(self, segment: Segment, among: RowSet) -> RowSet:
        ends = self.first.starts(segment, among) + len(self.first.slots)
        starts = self.second.starts(segment, _rows_of(segment, ends))
        is_near = starts.searchsorted(ends) < starts.searchsorted(ends + self.gap, "right")
        return _rows_of(segment, ends[is_near])


def _rows_of(segment: Segment, places: Array) -> RowSet:
    rows = places >> HALF
    return RowSet(segment.size, rows[is_first(rows)])
