"""Goes through a table's batches and keeps all that the analysis needs."""

from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gazetteer.data.formats.opened_table import OpenedTable
from gazetteer.data.profiling.column_scan.cell_values import (
    Cells,
    Misfit,
    leaves,
    plan_column,
)
from gazetteer.data.profiling.column_scan.coded_columns import decoded_array
from gazetteer.data.profiling.column_scan.column_blocks import (
    ColumnBlock,
    read_blocks,
)
from gazetteer.data.profiling.column_scan.hash_store import HashStore
from gazetteer.data.profiling.column_scan.integers import Integers
from gazetteer.data.profiling.column_scan.keyed_hashes import Hashes, SmallestHashes, mix
from gazetteer.data.profiling.column_scan.row_sample import Sampler
from gazetteer.data.profiling.worker_values import SKETCH_SIZE, ContentOptions

#: A slice, or each of its long columns, should stay near the processor's cache.
_SLICE_CELLS = 1_000_000
_LEAST_SLICE_ROWS = 2048
_EXACT_WIDTH = 25
_MIN_MAX = pc.get_function("min_max")


class Sweep:
    def __init__(
        self, columns: list[tuple[str, pa.Array]], as_text: set[int], options: ContentOptions
    ) -> None:
        self.plans = [
            plan_column(name, decoded_array(array), as_text=position in as_text)
            for position, (name, array) in enumerate(columns)
        ]
        width = len(self.plans)
        self.rows = 0
        self.nulls = np.zeros(width, np.int64)
        self.lows, self.highs = np.full(width, np.nan), np.full(width, np.nan)
        self.totals = np.zeros(width)
        #: The least and greatest value of each column that is read as text.
        self.extremes: dict[int, tuple[Any, Any]] = {}
        #: Of each text column that has held only integers and placeholders so far.
        self.integers = {
            position: Integers() for position, plan in enumerate(self.plans) if plan.kind == "text"
        }
        #: Sums do not depend on order. The last is that of the row hashes.
        self.hash_sums = np.zeros(width + 1, np.uint64)
        self.store = HashStore(width, options.exact_rows * _EXACT_WIDTH // max(width, _EXACT_WIDTH))
        #: Of whole rows, with room for a null and a blank.
        self.smallest_rows = SmallestHashes(SKETCH_SIZE + 2)
        self.sampler = Sampler(width, options.sample_rows)
        self._secret = options.secret

    def add(self, arrays: list[pa.Array]) -> None:
        if not arrays:
            return
        rows = len(arrays[0])
        drawn, sampled = self.sampler.draw(rows), []
        row_hashes = np.zeros(rows, np.uint64)
        self.store.expect(rows)
        with np.errstate(all="ignore"):
            for block in read_blocks(self.plans, arrays, self._secret):
                self._add_tallies(block)
                self._add_extremes(block)
                self._add_integers(block.cells)
                row_hashes += self._add_hashes(block)
                sampled.append(block.take(drawn))
        mix(row_hashes)
        self.hash_sums[-1:] += row_hashes.sum()
        self.smallest_rows.add(row_hashes)
        self.sampler.add(Cells.side_by_side(sampled))
        self.rows += rows

    def _add_tallies(self, block: ColumnBlock) -> None:
        own, tallies = block.positions, block.tallies
        self.nulls[own] += tallies.nulls
        self.totals[own] += tallies.totals
        self.lows[own] = np.fmin(self.lows[own], tallies.lows)
        self.highs[own] = np.fmax(self.highs[own], tallies.highs)

    def _add_hashes(self, block: ColumnBlock) -> Hashes:
        """Returns the block's part in the hash of each row."""
        self.store.add(block.positions.start, block.cells.hashes, block.coding)
        halved = block.cells.hashes >> 1
        if block.coding:
            halved = halved.take(block.coding.codes, axis=1)
        self.hash_sums[block.positions] += halved.sum(axis=1)
        of_rows: Hashes = halved[0] if len(halved) == 1 else halved.sum(axis=0)
        return of_rows

    def _add_integers(self, cells: Cells) -> None:
        for position, text in cells.texts.items():
            if position in self.integers and not self.integers[position].add(text, self._secret):
                del self.integers[position]

    def _add_extremes(self, block: ColumnBlock) -> None:
        for position, text in block.cells.texts.items():
            is_integer = self.plans[position].kind == "integer"
            ordered = block.arrays[position] if is_integer else text
            ends = _MIN_MAX.call([ordered])
            low, high = ends[0].as_py(), ends[1].as_py()
            if low is not None:
                least, greatest = self.extremes.get(position, (low, high))
                self.extremes[position] = min(least, low), max(greatest, high)


def sweep_table(table: OpenedTable, options: ContentOptions) -> Sweep:
    """The caller closes its store."""
    as_text: set[int] = set()
    table.allows_dictionaries = True
    while True:
        try:
            return table.read(lambda table: _sweep(table, as_text, options))
        except Misfit as misfit:
            as_text.update(misfit.positions)


def _sweep(table: OpenedTable, as_text: set[int], options: ContentOptions) -> Sweep:
    slices = _slices(table.batches())
    first = next(slices, None)
    if first is None:
        return Sweep(
            list(leaves((field.name, pa.nulls(0, field.type)) for field in table.schema)),
            set(),
            options,
        )
    sweep = Sweep(first, as_text, options)
    try:
        try:
            sweep.add([array for _, array in first])
        except Misfit as misfit:
            # Most misfits show at once, and need no second reading.
            as_text = as_text | set(misfit.positions)
            sweep.store.close()
            sweep = Sweep(first, as_text, options)
            sweep.add([array for _, array in first])
        second = next(slices, None)
        if second:
            _add_while_reading(sweep, chain([second], slices))
    except BaseException:
        sweep.store.close()
        raise
    return sweep


def _add_while_reading(sweep: Sweep, slices: Iterator[list[tuple[str, pa.Array]]]) -> None:
    # The reader stays on this thread, since a database's connection may be bound to it.
    with ThreadPoolExecutor(1) as helper:
        waiting: list[Future[None]] = []
        for columns in slices:
            waiting.append(helper.submit(sweep.add, [array for _, array in columns]))
            if len(waiting) > 4:
                waiting.pop(0).result()
        for future in waiting:
            future.result()


def _slices(batches: Iterable[pa.RecordBatch]) -> Iterator[list[tuple[str, pa.Array]]]:
    for batch in batches:
        columns = list(leaves(zip(batch.schema.names, batch.columns, strict=True)))
        pieces = -(-batch.num_rows * max(1, len(columns)) // _SLICE_CELLS)
        pieces = min(pieces, max(1, batch.num_rows // _LEAST_SLICE_ROWS))
        if pieces == 1:
            yield columns
        elif pieces:
            step = -(-batch.num_rows // pieces)
            for start in range(0, batch.num_rows, step):
                yield [(name, array.slice(start, step)) for name, array in columns]
