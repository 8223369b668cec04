"""Distinct counts, frequent values and sketches, all from sorted hashes."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import groupby, pairwise

import numpy as np
from numpy.typing import NDArray

from gazetteer.data.profiling.column_scan.hash_store import ESTIMATE_SIZE
from gazetteer.data.profiling.column_scan.keyed_hashes import (
    BLANK,
    NULL,
    Hashes,
    sketch_of,
    starts_of_runs,
)
from gazetteer.data.profiling.column_scan.row_sample import ROW_BITS
from gazetteer.data.profiling.column_scan.table_scan import Sweep
from gazetteer.data.profiling.worker_values import KEY_SKETCH_SIZE

#: How many of a sample's commonest values are counted again in the whole table.
_RECOUNTED = 32
_BLOCK_CELLS = 2_000_000
_ROW_MASK = (1 << ROW_BITS) - 1
#: Multiplying by the golden ratio spreads equally frequent values over the table, and can be
#: undone.
_SCATTER = int(0.6180339887 * (1 << ROW_BITS)) | 1
_UNSCATTER = pow(_SCATTER, -1, 1 << ROW_BITS)


@dataclass(slots=True)
class Counts:
    """Of one column."""

    #: A row of the sample for each of its distinct values, the commonest first.
    rows: NDArray[np.intp]
    #: How often each is in the sample.
    in_sample: NDArray[np.intp]
    #: How often the first few are in the table.
    in_table: list[int]
    distinct: int = 0
    unique: bool = False
    #: A sketch of its values.
    smallest: bytes = b""


def count_values(sweep: Sweep, sample: Hashes) -> list[Counts]:
    """One for each column."""
    store = sweep.store
    if not sweep.rows or not store.width:
        nothing = np.empty(0, np.intp)
        return [Counts(nothing, nothing, []) for _ in range(store.width)]
    counts = _rank_sample(sample, sweep.rows)
    blocks = []
    for length, alike in groupby(range(store.width), store.count_kept):
        positions, step = list(alike), max(1, _BLOCK_CELLS // length)
        blocks += [positions[start : start + step] for start in range(0, len(positions), step)]
    count_block = partial(_count_block, sweep, sample, counts)
    if len(blocks) == 1:
        count_block(blocks[0])
    else:
        with ThreadPoolExecutor(2) as helpers:
            list(helpers.map(count_block, blocks))
    return counts


def _rank_sample(sample: Hashes, table_rows: int) -> list[Counts]:
    """Row numbers ride in the low bits of what is sorted, which is four times as fast as sorting
    indices.
    """
    width, size = sample.shape
    packed = sample >> ROW_BITS << ROW_BITS
    packed |= np.arange(size, dtype=np.uint64)
    packed.sort(axis=1)
    starts = starts_of_runs(packed >> ROW_BITS).ravel().nonzero()[0]
    lengths = np.concatenate([starts[1:], [width * size]]) - starts
    firsts = packed.ravel()[starts]
    rows = (firsts & _ROW_MASK).view(np.intp)
    ranked = (
        (starts // size << 2 * ROW_BITS)
        | (size - lengths << ROW_BITS)
        | (rows * _SCATTER & _ROW_MASK)
    )
    ranked = ranked[firsts > _ROW_MASK]  # neither null nor blank
    ranked.sort()
    rows, lengths = ranked * _UNSCATTER & _ROW_MASK, size - (ranked >> ROW_BITS & _ROW_MASK)
    bounds = ranked.searchsorted(np.arange(width + 1) << 2 * ROW_BITS).tolist()
    scaled = lengths * table_rows // size
    return [
        Counts(
            rows[start:end],
            lengths[start:end],
            scaled[start : min(end, start + _RECOUNTED)].tolist(),
        )
        for start, end in pairwise(bounds)
    ]


def _count_block(sweep: Sweep, sample: Hashes, counts: list[Counts], positions: list[int]) -> None:
    store = sweep.store
    ordered = store.read_kept(positions)
    ordered.sort(axis=1)
    starts = starts_of_runs(ordered)
    for position, hashes, is_start in zip(positions, ordered, starts, strict=True):
        column, distinct = counts[position], int(np.count_nonzero(is_start))
        column.unique = distinct == store.rows and hashes.item(0) > BLANK
        column.distinct = distinct - (hashes.item(0) == NULL)
        smallest = _first_distinct(hashes, is_start)
        if store.overflow:
            store.overflow[position].add(smallest)
            smallest = store.overflow[position].hashes
            _estimate(column, smallest, sweep.rows)
        elif sample.shape[1] < store.rows and column.in_table:
            asked = sample[position, column.rows[:_RECOUNTED]]
            kept = hashes.searchsorted(asked, "right") - hashes.searchsorted(asked)
            column.in_table = (kept + store.count_repeats(position, asked)).tolist()
        column.smallest = sketch_of(smallest, KEY_SKETCH_SIZE)


def _first_distinct(hashes: Hashes, is_start: NDArray[np.bool_]) -> Hashes:
    """At least `ESTIMATE_SIZE` of them, if there are so many."""
    end = 16 * ESTIMATE_SIZE
    if len(hashes) > end and np.count_nonzero(is_start[:end]) >= ESTIMATE_SIZE:
        return hashes[:end][is_start[:end]]
    return hashes[is_start]


def _estimate(column: Counts, smallest: Hashes, rows: int) -> None:
    if len(smallest) < ESTIMATE_SIZE:
        column.distinct = len(smallest) - bool(smallest[0] == NULL)
    else:
        column.distinct = min(
            rows, max(column.distinct, ((ESTIMATE_SIZE - 1) << 64) // int(smallest[-1]))
        )
    column.unique = column.unique and bool(smallest[0] > BLANK) and column.distinct > 0.93 * rows
    if column.unique:
        column.distinct = rows
    # Scaling up a value that the sample holds once or twice would invent a frequent one.
    column.in_table = column.in_table[: int((column.in_sample[:_RECOUNTED] > 4).sum())]
