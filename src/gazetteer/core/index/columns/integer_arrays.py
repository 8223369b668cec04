"""The few operations on arrays of integers from which the engine is built."""

from collections.abc import Iterable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

EMPTY = np.zeros(0, np.int64)
#: Two numbers share one key, the first in the high half, so that one sort orders by both.
HALF, LOW_HALF = 32, 2**32 - 1
#: A table of counts beats a sort until it is this many times as long as the values.
_SPARSEST_TABLE = 4


class ValueCounts(NamedTuple):
    #: Distinct, and rising.
    values: Array
    counts: Array


def joined(parts: Iterable[Array]) -> Array:
    filled = [part for part in parts if len(part)] or [EMPTY]
    return filled[0] if len(filled) == 1 else np.concatenate(filled)


def paired(high: Array, low: Array | int) -> Array:
    keys = high.astype(np.int64) << HALF
    keys |= low
    return keys


def narrowest(values: Array) -> Array:
    """In the smallest type that holds them. None may be negative."""
    if len(values) and values.min() == values.max():
        return np.broadcast_to(values[0], len(values))
    return values.astype(np.min_scalar_type(values.max(initial=0)))


def offsets(lengths: Array) -> Array:
    """Where each of consecutive runs starts, and where the last one ends."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


def spans(starts: Array, lengths: Array) -> Array:
    """The `lengths[n]` numbers from each `starts[n]` on, one run after another."""
    ends = lengths.cumsum(dtype=np.int64)
    numbers: Array = (starts - (ends - lengths)).repeat(lengths)
    numbers += np.arange(len(numbers))
    return numbers


def owners(lengths: Array) -> Array:
    """For each member of consecutive runs, the number of its run."""
    return np.repeat(np.arange(len(lengths)), lengths)


def is_first(rising: Array) -> Array:
    """Whether each value differs from the one before it."""
    differs = np.empty(len(rising), bool)
    differs[:1] = True
    np.not_equal(rising[1:], rising[:-1], out=differs[1:])
    return differs


def distinct(values: Array) -> Array:
    rising = np.sort(values)
    return rising[is_first(rising)]


def look_up(rising: Array, wanted: Array) -> tuple[Array, Array]:
    """The place of each wanted value, and whether it is there. The values must fit one type."""
    if not len(rising):
        return np.zeros(len(wanted), np.int64), np.zeros(len(wanted), bool)
    # With another type, NumPy would convert the whole of `rising` first.
    places = rising.searchsorted(wanted.astype(rising.dtype, copy=False))
    return places, rising.take(places, mode="clip") == wanted


def tally(values: Array, weights: Array | None = None) -> ValueCounts:
    """Values may not be negative. One whose weights add up to nothing is left out."""
    if not len(values):
        return ValueCounts(EMPTY, EMPTY)
    if values.max() <= _SPARSEST_TABLE * len(values):
        table = np.bincount(values.astype(np.int64, copy=False), weights)
        present = np.flatnonzero(table != 0)
        return ValueCounts(present, table[present].astype(np.int64, copy=False))
    if weights is None:
        rising = np.sort(values)
        firsts = np.flatnonzero(is_first(rising))
        return ValueCounts(rising[firsts].astype(np.int64), np.diff(firsts, append=len(rising)))
    known, places = np.unique(values, return_inverse=True)
    present, counts = tally(places, weights)
    return ValueCounts(known[present].astype(np.int64), counts)


def summed(tallies: Iterable[ValueCounts]) -> ValueCounts:
    """Values may be negative."""
    parts = [part for part in tallies if len(part.values)]
    if len(parts) < 2:
        return parts[0] if parts else ValueCounts(EMPTY, EMPTY)
    values = np.concatenate([part.values for part in parts], dtype=np.int64)
    lowest = values.min()
    total = tally(values - lowest, np.concatenate([part.counts for part in parts]))
    return ValueCounts(total.values + lowest, total.counts)


def ranks(values: Array) -> tuple[Array, int]:
    """Each value's place among the distinct ones, and how many those are."""
    known = tally(values).values
    if len(known) and known[-1] <= _SPARSEST_TABLE * len(values):
        table = np.zeros(known[-1] + 1, np.int64)
        table[known] = np.arange(len(known))
        return table[values], len(known)
    return known.searchsorted(values), len(known)
