"""How many of the matching rows have each term, counted on the matrix of rows by terms."""

import os
from collections.abc import Sequence
from functools import partial

import numpy as np

from gazetteer.core.index.columns.integer_arrays import Array, ValueCounts, joined, tally
from gazetteer.core.index.columns.segment import Matched
from gazetteer.core.time_limit import check_time
from gazetteer.core.workers.prefetch import map_ahead

_CELLS_PER_THREAD, _MOST_THREADS = 500_000, 4
# With a Python number, `ufunc.at` would take its slow path.
_ONE = np.uint32(1)


def count_terms(matches: Sequence[Matched], field: str, dictionary_size: int) -> ValueCounts:
    cells = int(sum(segment.cell_count(len(rows)) for segment, rows in matches))
    if cells < dictionary_size / 8:
        return tally(joined(each.counted_terms(field, rows.numbers)[1] for each, rows in matches))
    # Reading the cells mostly waits for memory, without the GIL.
    threads = max(1, min(cells // _CELLS_PER_THREAD, os.cpu_count() or 1, _MOST_THREADS))
    shares = (matches[first::threads] for first in range(threads))
    table = np.add.reduce(list(map_ahead(partial(_table, field, dictionary_size), shares, threads)))
    terms = np.flatnonzero(table != 0)
    return ValueCounts(terms, table[terms].astype(np.int64))


def _table(field: str, size: int, matches: Sequence[Matched]) -> Array:
    """Where most of a segment's rows match, the rest are counted and taken from its totals."""
    table = np.zeros(size, np.uint32)
    for segment, rows in matches:
        check_time()
        is_most = 2 * len(rows) > segment.size
        if is_most:
            np.add.at(table, *segment.term_totals(field))
        change = np.subtract if is_most else np.add
        for terms in segment.counted_batches(field, rows.rest() if is_most else rows):
            change.at(table, terms, _ONE)
    return table
