"""Reads some rows of a table in blocks of columns."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from gazetteer.data.profiling.column_scan.cell_values import (
    Cells,
    Misfit,
    Plan,
    Tallies,
    read_cells,
)
from gazetteer.data.profiling.column_scan.coded_columns import Coding, coded, decoded_array

#: With this many rows, each column is a block: it stays in the processor's cache, and may be coded.
#: Shorter columns share one, since a call of NumPy then costs more than its work.
LONG_COLUMN_ROWS = 8192


class ColumnBlock(NamedTuple):
    positions: slice
    #: By position. With a coding, these and the cells have each value once, and not each row.
    arrays: dict[int, pa.Array]
    cells: Cells
    tallies: Tallies
    coding: Coding | None = None

    def take(self, rows: NDArray[np.intp] | None) -> Cells:
        """None takes all."""
        if self.coding:
            rows = self.coding.codes if rows is None else self.coding.codes[rows]
        return self.cells if rows is None else self.cells.take(rows)


def read_blocks(plans: list[Plan], arrays: list[pa.Array], secret: bytes) -> Iterator[ColumnBlock]:
    if len(arrays[0]) < LONG_COLUMN_ROWS:
        plain = dict(enumerate(map(decoded_array, arrays)))
        yield ColumnBlock(slice(0, len(plans)), plain, *read_cells(plans, plain, secret))
        return
    misfits = []
    for position, array in enumerate(arrays):
        values, coding = coded(array)
        own = {position: values}
        try:
            cells, tallies = read_cells(plans, own, secret, coding.counts if coding else None)
        except Misfit:
            misfits.append(position)
        else:
            yield ColumnBlock(slice(position, position + 1), own, cells, tallies, coding)
    if misfits:
        raise Misfit(misfits)
