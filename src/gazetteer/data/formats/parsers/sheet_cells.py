"""A table among the cells of a sheet, or of a JSON array of arrays."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import date, time
from operator import itemgetter
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from gazetteer.core.delimited.cell_kinds import Row, filled
from gazetteer.core.delimited.cell_splitter import columns_of, without_blanks, without_empty_rows
from gazetteer.core.delimited.header_names import file_columns, first_label, unique_names
from gazetteer.core.delimited.table_footer import count_footer
from gazetteer.core.delimited.table_layout import find_layout
from gazetteer.core.delimited.text_reader import FOOTER_ROWS, REPEATED_HEADER, kept_columns
from gazetteer.core.delimited.totals import adds_up
from gazetteer.data.formats.opened_table import OpenedTable
from gazetteer.data.formats.parsers.column_types import TextTypes, decimal_mark
from gazetteer.data.formats.parsers.nested_values import as_text
from gazetteer.data.formats.streamed_tables import streamed
from gazetteer.data.formats.table_details import FileDialect

_HEAD_ROWS = 200
_CELLS_PER_BATCH = 1 << 20


def grid_table(format: str, grid: list[list[Any]], origin: tuple[int, int] = (0, 0)) -> OpenedTable:
    """The grid's rows are equally long, and some cell has a value.

    `origin` is its first row and column.
    """
    head = _texts(grid[:_HEAD_ROWS])
    layout = find_layout(head)
    width = len(layout.labels)

    def is_total(row: Row, count: int) -> bool:
        return adds_up(row, columns_of(_texts(grid[layout.first_data : -count]), width))

    tail = _texts(grid[max(layout.first_data, len(grid) - FOOTER_ROWS) :])
    footer, notes = count_footer(tail, layout, head, is_total)
    body, repeated_label = grid[layout.first_data : len(grid) - footer], None
    header = None if layout.header is None else grid[layout.header]
    if layout.header is not None and width > 1 and header in body:
        body = [row for row in body if row != header]
        notes.append(REPEATED_HEADER)
        repeated_label = first_label(head[layout.header])
    step = max(_CELLS_PER_BATCH // width, 1)
    parts = [
        _text_columns(body[start : start + step], width) for start in range(0, len(body) or 1, step)
    ]
    cleaned = [without_blanks(part) for part in parts]
    parts = [columns for columns, _ in cleaned]
    kept = kept_columns(
        layout.labels, [pa.chunked_array(chunks) for chunks in zip(*parts, strict=True)]
    )
    names = unique_names([layout.labels[place] for place in kept])
    batches = []
    for part in parts:
        columns = without_empty_rows([part[place] for place in kept])
        batches.append(pa.RecordBatch.from_arrays(columns, names))
    types = TextTypes(names, decimal_mark(head))
    where = FileDialect(
        header=layout.header is not None,
        skip_rows=origin[0] + (layout.first_data if layout.header is None else layout.header),
        skip_after_header=0 if layout.header is None else layout.first_data - layout.header - 1,
        skip_columns=origin[1],
        skip_footer=footer,
        footer_rows=sum(1 for row in tail[len(tail) - footer :] if filled(row)),
        repeated_label=repeated_label,
        blank_cells=any(has_blanks for _, has_blanks in cleaned),
        empty_rows=sum(map(len, batches)) < len(body),
    )
    renamed = file_columns(head, layout, kept, names)
    if renamed is not None:
        where.file_columns = renamed

    def read(table: OpenedTable) -> Iterator[pa.RecordBatch]:
        yield from map(types.fit, batches)
        table.note(*layout.problems, *notes, *types.problems)
        table.details.dialect = where.updated(types.dialect())

    return streamed(format, read)


def _text_columns(rows: list[list[Any]], width: int) -> list[pa.Array]:
    if not rows or len(rows[0]) != width:
        return columns_of(_texts(rows), width)
    return [_text_column(list(map(itemgetter(place), rows))) for place in range(width)]


def _text_column(cells: list[Any]) -> pa.Array:
    """Arrow spells a column of numbers many times faster than Python does."""
    kinds = set(map(type, cells))
    if kinds == {float}:
        numbers = pa.array(cells, pa.float64())
        with suppress(pa.ArrowInvalid):
            return numbers.cast(pa.int64()).cast(pa.string())
        # Beyond these bounds, Arrow and Python write exponents differently.
        sizes = pc.min_max(pc.abs(numbers.filter(pc.not_equal(numbers, 0)))).as_py()
        if sizes["min"] >= 1e-6 and sizes["max"] < 1e9:
            return numbers.cast(pa.string())
    texts = cells if kinds == {str} else _row_texts(cells)
    return pa.array([text or None for text in texts], pa.string())


def _texts(rows: list[list[Any]]) -> list[list[str]]:
    return list(map(_row_texts, rows))


def _row_texts(row: list[Any]) -> list[str]:
    return [cell if type(cell) is str else _text(cell) for cell in row]


def _text(cell: Any) -> str:
    if type(cell) is float:
        # A sheet has no integers of its own.
        return str(int(cell)) if cell.is_integer() and abs(cell) < 2**63 else repr(cell)
    if isinstance(cell, date | time):
        return cell.isoformat()
    return as_text(cell) or ""
