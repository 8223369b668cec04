"""Some of a segment's rows: a list of numbers where they are few, and a mask where they
are many.
"""

from functools import cached_property

import numpy as np

from gazetteer.core.index.columns.integer_arrays import EMPTY, Array, distinct, is_first, look_up

#: To make a mask costs about as much as to search the list for this fraction of all rows.
_WORTH_A_MASK = 1 / 200
#: And to read one costs about as much as to sort this fraction.
_WORTH_SORTING = 1 / 16
_FEW_RUNS = 8


class RowSet:
    def __init__(self, size: int, members: Array = EMPTY) -> None:
        """`members` are distinct and rising numbers, or a mask of `size` rows."""
        self.size, self._members = size, members
        self.is_mask = members.dtype == bool
        self._count = int(np.count_nonzero(members)) if self.is_mask else len(members)
        self._sought = 0

    def __len__(self) -> int:
        return self._count

    @property
    def is_all(self) -> bool:
        return self._count == self.size

    @property
    def numbers(self) -> Array:
        return np.flatnonzero(self._members) if self.is_mask else self._members

    @cached_property
    def mask(self) -> Array:
        return self._members if self.is_mask else _mask(self.size, self._members)

    def holds(self, rows: Array) -> Array:
        self._sought += len(rows)
        if self.is_mask or self._sought > _WORTH_A_MASK * self.size:
            return self.mask.take(rows)
        return look_up(self._members, rows)[1]

    def pick(self, column: Array) -> Array:
        """Its rows' values. A column without strides has one value for all."""
        if self.is_all or column.strides == (0,):
            return column[: self._count]
        return column[self._members] if self.is_mask else column.take(self._members)

    def where(self, is_kept: Array) -> "RowSet":
        """`is_kept` has an answer for each of its rows."""
        if is_kept.all():
            return self
        return RowSet(self.size, is_kept if self.is_all else self.numbers[is_kept])

    def without(self, other: "RowSet") -> "RowSet":
        """`other` is a part of it."""
        if len(other) in (0, len(self)):
            return RowSet(self.size) if other else self
        if self.is_mask:
            return RowSet(self.size, self.mask & ~other.mask)
        return RowSet(
            self.size, np.delete(self._members, self._members.searchsorted(other.numbers))
        )

    def rest(self) -> "RowSet":
        return RowSet(self.size, ~self.mask)


def union(among: RowSet, parts: list[RowSet]) -> RowSet:
    """Each is a part of `among`."""
    filled = [part for part in parts if part]
    if len(filled) < 2:
        return filled[0] if filled else RowSet(among.size)
    if any(len(part) == len(among) for part in filled):
        return among
    if any(part.is_mask for part in filled):
        return RowSet(among.size, np.logical_or.reduce([part.mask for part in filled]))
    return merged_runs(among, np.concatenate([part.numbers for part in filled]), len(filled))


def merged_runs(among: RowSet, rows: Array, runs: int) -> RowSet:
    """`rows` is this many rising runs of rows of `among`, which may repeat."""
    size = among.size
    if runs > 1 and not among.is_mask and len(rows) > max(len(among) / 2, _WORTH_A_MASK * size):
        return among.where(_mask(size, rows).take(among.numbers))
    if runs <= _FEW_RUNS:
        # This kind of sort only merges what is in order already.
        rising = np.sort(rows, kind="stable") if runs > 1 else rows
        is_new = is_first(rising)
        return RowSet(size, rising if is_new.all() else rising[is_new])
    if len(rows) < _WORTH_SORTING * size:
        return RowSet(size, distinct(rows.astype(np.uint32)).astype(np.int64))
    return RowSet(size, np.flatnonzero(_mask(size, rows)))


def _mask(size: int, rows: Array) -> Array:
    mask = np.zeros(size, bool)
    mask[rows] = True
    return mask
