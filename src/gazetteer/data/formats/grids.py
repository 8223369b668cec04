"""A table among the cells of a sheet, or of a JSON array of arrays."""

from collections.abc import Iterator
from datetime import date, time
from typing import Any

import pyarrow as pa

from gazetteer.core.delimited.cells import columns_of, without_empty_rows
from gazetteer.core.delimited.layout import count_footer, find_layout, unique_names
from gazetteer.core.delimited.reader import FOOTER_ROWS, kept_columns
from gazetteer.data.formats.column_types import TextTypes, decimal_mark
from gazetteer.data.formats.records import as_text
from gazetteer.data.formats.streaming import streamed
from gazetteer.data.formats.table import Table

_HEAD_ROWS = 200
_CELLS_PER_BATCH = 1 << 20


def grid_table(format: str, grid: list[list[Any]], rows_above: int = 0) -> Table:
    """The grid's rows are equally long, and some cell has a value."""
    head = _texts(grid[:_HEAD_ROWS])
    layout = find_layout(head)
    start = layout.first_data
    footer, notes = count_footer(_texts(grid[max(start, len(grid) - FOOTER_ROWS) :]), layout, head)
    end, width = len(grid) - footer, len(layout.labels)
    step = max(_CELLS_PER_BATCH // width, 1)
    parts = [
        columns_of(
            [row for row in _texts(grid[first : min(first + step, end)]) if row != _header(head, layout.header)], width
        )
        for first in range(start, max(end, start + 1), step)
    ]
    kept = kept_columns(layout.labels, [pa.chunked_array(chunks) for chunks in zip(*parts, strict=True)])
    names = unique_names([layout.labels[place] for place in kept])
    types = TextTypes(names, decimal_mark(head))
    skipped = rows_above + (start if layout.header is None else layout.header)

    def read(table: Table) -> Iterator[pa.RecordBatch]:
        for columns in parts:
            yield types.fit(pa.RecordBatch.from_arrays(without_empty_rows([columns[n] for n in kept]), names))
        table.note(*layout.problems, *notes, *types.problems)
        where = {"header": layout.header is not None, "skip_rows": skipped, "skip_footer": footer}
        table.details["dialect"] = where | types.dialect()

    return streamed(format, read)


def _header(head: list[list[str]], place: int | None) -> list[str] | None:
    return None if place is None or len(head[place]) < 2 else head[place]


def _texts(rows: list[list[Any]]) -> list[list[str]]:
    return [[cell if type(cell) is str else _text(cell) for cell in row] for row in rows]


def _text(cell: Any) -> str:
    if type(cell) is float:
        # A sheet has no integers of its own.
        return str(int(cell)) if cell.is_integer() and abs(cell) < 2**63 else repr(cell)
    if isinstance(cell, date | time):
        return cell.isoformat()
    return as_text(cell) or ""
