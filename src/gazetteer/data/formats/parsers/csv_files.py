"""CSV, TSV and their relatives."""

import io
from collections.abc import Generator, Iterator
from contextlib import closing
from itertools import chain, islice

import pyarrow as pa

from gazetteer.core.delimited import TextTable
from gazetteer.core.delimited.cell_kinds import filled, kind_of
from gazetteer.core.delimited.header_names import file_columns
from gazetteer.core.errors import InputError
from gazetteer.core.text.encodings import Utf8Reader
from gazetteer.data.formats.byte_source import ByteSource
from gazetteer.data.formats.file_name_rules import provisional_format
from gazetteer.data.formats.format_errors import NotDataError
from gazetteer.data.formats.opened_table import OpenedTable
from gazetteer.data.formats.parsers.column_types import TextTypes, decimal_mark
from gazetteer.data.formats.streamed_tables import across, from_the_start, read_ahead, streamed
from gazetteer.data.formats.table_details import FileDialect


def open_csv(source: ByteSource) -> OpenedTable:
    types: TextTypes | None = None

    def read(table: OpenedTable) -> Iterator[pa.RecordBatch]:
        nonlocal types
        with source.stream() as stream:
            text = TextTable(Utf8Reader(stream), chunk_bytes=source.chunk_bytes)
            if types is None:
                _refuse_prose(source, text)
                decimal = "." if text.dialect.delimiter == "," else decimal_mark(text.head.rows)
                types = TextTypes(text.names, decimal, source.target.reading.text_columns)
                table.format = "tsv" if text.dialect.delimiter == "\t" else "csv"
            # A survey of headers stops before the pass ends.
            table.details.dialect = _layout_of(text)
            batches = _text_batches(table, source, text)
            # Splitting takes as long as all else, so it gets a thread of its own.
            with closing(batches if source.is_small else read_ahead(batches)) as split:
                yield from map(types.fit, split)
        table.note(*text.problems, *types.problems)
        table.details.dialect = _layout_of(text).updated(types.dialect())
        renamed = file_columns(text.head.rows, text.head.layout, text.kept, text.names)
        if renamed is not None:
            table.details.dialect.file_columns = renamed

    return streamed("csv", read)


def _layout_of(text: TextTable) -> FileDialect:
    return FileDialect(encoding=text.text.encoding or "utf-8", **vars(text.dialect))


def line_windows(source: ByteSource, encoding: str | None) -> Iterator[tuple[bytes, bool]]:
    """Whole lines in UTF-8 from across the file, each stretch with whether it is the last."""
    for data, is_last in source.windows():
        newline = b"\n" if b"\n" in data else b"\r"
        end = None if is_last else data.rfind(newline) + 1
        lines = data[data.find(newline) + 1 : end] if newline in data else b""
        yield Utf8Reader(io.BytesIO(lines), encoding).read(len(lines) + 1), is_last


def has_line_windows(source: ByteSource, text: Utf8Reader) -> bool:
    return (
        source.has_windows
        and not text.at_end
        and not (text.encoding or "").startswith(("utf-16", "utf-32"))
    )


def _text_batches(
    table: OpenedTable, source: ByteSource, text: TextTable
) -> Generator[pa.RecordBatch]:
    reader = text.text
    if has_line_windows(source, reader):
        windows = (
            text.window(lines, is_last) for lines, is_last in line_windows(source, reader.encoding)
        )
        yield from across(table, source, chain(islice(text.batches(), 1), windows))
    else:
        yield from from_the_start(table, source, text.batches(), lambda: source.is_spent(reader))


def _refuse_prose(source: ByteSource, text: TextTable) -> None:
    named = provisional_format(source.name)
    if named in ("csv", "tsv") or _is_clearly_a_table(text):
        return
    # Many a program's "Excel export" is delimited text, under a title or above a line that names
    # the source.
    if named == "excel" and len(text.names) > 1 and not text.dialect.padded:
        return
    if named:
        raise InputError(f"Its name says {named}, but it holds other text.")
    raise NotDataError("It is text, but not a table.")


def _is_clearly_a_table(text: TextTable) -> bool:
    """Prose, code and logs have commas too, so a file that is not named like a table must be
    regular.
    """
    layout, width = text.head.layout, len(text.head.layout.labels)
    rows = [row for row in text.head.rows[layout.first_data :] if filled(row)]
    if len(text.names) < 2 or not rows or sum(len(row) == width for row in rows) < 0.9 * len(rows):
        return False
    if any(kind not in ("", "text") for kind in layout.kinds):
        return (
            text.dialect.header
            or width > 2
            or "text" not in layout.kinds
            or text.dialect.delimiter == "\t"
        )
    are_names = all(
        len(label) < 40 and kind_of(label) == "text" and label[-1] not in ".;{"
        for label in layout.labels
    )
    is_prose = text.dialect.padded and len(rows) < 5
    return text.dialect.delimiter == "\t" or (layout.header == 0 and are_names and not is_prose)
