"""A query in terms of numbers, ready to run on any segment."""

from dataclasses import dataclass
from math import inf
from typing import Protocol

import numpy as np

from gazetteer.core.index.columns.integer_arrays import Array, look_up
from gazetteer.core.index.columns.row_sets import RowSet, merged_runs, union
from gazetteer.core.index.columns.segment import PackedColumn, Segment
from gazetteer.core.index.columns.term_lookup import TermSet
from gazetteer.core.time_limit import check_time

#: For a set of rows larger than this fraction, it is quicker to test the whole column.
_DENSE = 1 / 8
_COST_OF_A_VALUE = 1 / 10


class MatchPlan(Protocol):
    def cost(self, segment: Segment, rows: int) -> float:
        """About how many entries must be read to test this many rows; 0 only if none can match.

        The cheapest part of a conjunction goes first, and narrows the others.
        """

    def rows(self, segment: Segment, among: RowSet) -> RowSet:
        """Those of `among` that match."""


@dataclass(frozen=True, eq=False)
class HasTerm:
    """Any of the terms, in any of the fields."""

    terms: TermSet
    fields: frozenset[str]

    def cost(self, segment: Segment, rows: int) -> float:
        return self.terms.extents(segment).total

    def rows(self, segment: Segment, among: RowSet) -> RowSet:
        check_time()
        if not (among and self.cost(segment, len(among))):
            return RowSet(segment.size)
        rows = self.terms.entries(segment, self.fields, among).rows
        return merged_runs(among, rows, len(self.terms.numbers))


@dataclass(frozen=True, eq=False)
class HasValue:
    """A column's value lies between `low` and `high`, and is one of `values` if they are given."""

    field: str
    low: float = -inf
    high: float = inf
    #: Rising.
    values: Array | None = None
    is_negated: bool = False

    def cost(self, segment: Segment, rows: int) -> float:
        column = segment.column(self.field)
        span = min(self.high, column.high) - max(self.low, column.low) + 1
        if not self.is_negated and (span <= 0 or self.field == "id"):
            return max(0, span if self.values is None else min(span, len(self.values)))
        return rows * _COST_OF_A_VALUE

    def rows(self, segment: Segment, among: RowSet) -> RowSet:
        column = segment.column(self.field)
        first, last, codes = self._codes(column)
        if first > last or not among:
            return among if self.is_negated else RowSet(segment.size)
        if self.field == "id":
            rows = _rows_by_id(column, first, last, codes)
            found = RowSet(segment.size, rows[among.holds(rows)])
            return among.without(found) if self.is_negated else found
        if len(among) < _DENSE * segment.size:
            return among.where(_fit(among.pick(column.codes), first, last, codes) ^ self.is_negated)
        is_match = _fit(column.codes, first, last, codes) ^ self.is_negated
        found = RowSet(segment.size, is_match if among.is_all else is_match & among.mask)
        return found if len(found) >= _DENSE * segment.size else RowSet(found.size, found.numbers)

    def _codes(self, column: PackedColumn) -> tuple[int, int, Array | None]:
        """The first and last that match, and all that do unless that is all between them."""
        low, high = max(self.low, column.low), min(self.high, column.high)
        if low > high:
            return 1, 0, None
        shift = 1 - column.low
        if self.values is None:
            return int(-(-low // 1)) + shift, int(high // 1) + shift, None
        first, end = self.values.searchsorted([low, high + 1])
        codes = self.values[first:end] + shift
        if not len(codes):
            return 1, 0, None
        is_run = codes[-1] - codes[0] + 1 == len(codes)
        return int(codes[0]), int(codes[-1]), None if is_run else codes


def _rows_by_id(ids: PackedColumn, first: int, last: int, codes: Array | None) -> Array:
    if codes is None:
        bounds = np.array([first - 1, last], ids.codes.dtype)
        return np.arange(*ids.codes.searchsorted(bounds, "right"))
    rows, is_present = look_up(ids.codes, codes)
    return np.asarray(rows[is_present])


def _fit(held: Array, first: int, last: int, codes: Array | None) -> Array:
    if held.strides == (0,) and len(held) > 1:
        return np.full(len(held), _fit(held[:1], first, last, codes)[0])
    if codes is None:
        return held == first if first == last else (held >= first) & (held <= last)
    if held.dtype.itemsize > 2:
        return np.isin(held, codes)
    table = np.zeros(2 ** (8 * held.dtype.itemsize), bool)
    table[codes] = True
    return table.take(held)


@dataclass(frozen=True, eq=False)
class AllOf:
    parts: tuple[MatchPlan, ...]

    def cost(self, segment: Segment, rows: int) -> float:
        return min((part.cost(segment, rows) for part in self.parts), default=rows)

    def rows(self, segment: Segment, among: RowSet) -> RowSet:
        count = len(among)
        for part in sorted(self.parts, key=lambda part: part.cost(segment, count)):
            if among:
                among = part.rows(segment, among)
        return among


@dataclass(frozen=True, eq=False)
class OneOf:
    parts: tuple[MatchPlan, ...]

    def cost(self, segment: Segment, rows: int) -> float:
        return sum(part.cost(segment, rows) for part in self.parts)

    def rows(self, segment: Segment, among: RowSet) -> RowSet:
        return union(among, [part.rows(segment, among) for part in self.parts])


@dataclass(frozen=True, eq=False)
class NoneOf:
    part: MatchPlan

    def cost(self, segment: Segment, rows: int) -> float:
        return inf

    def rows(self, segment: Segment, among: RowSet) -> RowSet:
        return among.without(self.part.rows(segment, among))
