"""Reads delimited text chunk by chunk."""

import io
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc

from gazetteer.core.compression import Unpacked, compression_of
from gazetteer.core.delimited.cell_kinds import Row, filled
from gazetteer.core.delimited.cell_splitter import (
    Splitter,
    columns_of,
    count_byte,
    without_blanks,
    without_empty_rows,
)
from gazetteer.core.delimited.dialect import examine
from gazetteer.core.delimited.header_names import first_label, unique_names
from gazetteer.core.delimited.table_footer import count_footer
from gazetteer.core.delimited.totals import adds_up
from gazetteer.core.errors import InputError
from gazetteer.core.text.encodings import Utf8Reader

CHUNK_BYTES = 8 << 20
MAX_ROW_BYTES = 64 << 20
MAX_COLUMNS = 20_000
FOOTER_ROWS = 12
REPEATED_HEADER = "The header is repeated among the rows; the repeats are skipped."
_HEAD_BYTES, _TAIL_BYTES = 1 << 17, 1 << 13


class TextTable:
    """Columns of text, in which an empty cell is null.

    `problems` is complete after the one pass over `batches()`.
    """

    def __init__(
        self, text: Utf8Reader, known_names: Collection[str] = (), chunk_bytes: int = CHUNK_BYTES
    ) -> None:
        self.text = text
        self._chunk_bytes = chunk_bytes
        self._notes: list[str] = []
        self._rest = b""
        chunk = self._next_chunk(chunk_bytes)
        head_end = max(chunk.find(b"\n", _HEAD_BYTES), chunk.find(b"\n", chunk.find(b"\n") + 1))
        self.head = examine(
            chunk[: head_end + 1 if len(chunk) > _HEAD_BYTES < head_end else None].decode(),
            known_names,
        )
        self.dialect = self.head.dialect
        labels = self.head.layout.labels
        if not labels:
            raise InputError("It is empty." if not chunk.strip() else "It holds no rows.")
        if len(labels) > MAX_COLUMNS:
            raise InputError(f"It has {len(labels):,} columns; at most {MAX_COLUMNS:,} are read.")
        self._splitter = Splitter(self.dialect, len(labels))
        #: The first chunk's columns, against which a row of totals in a later chunk is checked.
        self._opening: list[pa.Array] = []
        self._first = self._opening = self._split(chunk[len(self.head.preamble.encode()) :])
        self.kept = kept_columns(labels, self._first)
        self.names = unique_names([labels[place] for place in self.kept])

    @property
    def problems(self) -> list[str]:
        return [
            *self.head.layout.problems,
            *dict.fromkeys(self._notes),
            *self._splitter.problems,
            *self.text.problems,
        ]

    def batches(self) -> Iterator[pa.RecordBatch]:
        columns, self._first = self._first, []
        yield self._batch(columns)
        while not self.text.at_end:
            yield self._batch(self._split(self._next_chunk(self._chunk_bytes)))

    def window(self, lines: bytes, is_last: bool) -> pa.RecordBatch:
        """The rows of whole lines from anywhere in the file."""
        lines = self._without_footer(lines) if is_last else lines
        columns = self._splitter.split_regular(lines)
        if columns is None:
            # The lines may begin inside a quoted cell, so only rows of the full width are trusted.
            width = self._splitter.width
            rows = [
                row
                for row in self.dialect.split(io.StringIO(lines.decode(), newline=""))
                if len(row) == width
            ]
            columns = columns_of(rows[1:-1], width)
        return self._batch(columns)

    def _next_chunk(self, size: int) -> bytes:
        """Whole lines, which end outside quotes if quotation marks come in pairs."""
        chunk, self._rest = self._rest + self.text.read(size), b""
        while not self.text.at_end and b"\n" not in chunk and b"\r" not in chunk:
            if len(chunk) > MAX_ROW_BYTES:
                raise InputError(f"It has a line of more than {MAX_ROW_BYTES >> 20} MiB.")
            chunk += self.text.read(len(chunk))
        if b"\0" in chunk:
            self._notes.append("It holds NUL bytes, which are left out.")
            chunk = chunk.replace(b"\0", b"")
        if self.text.at_end:
            return chunk.removesuffix(b"\x1a")  # the end-of-file mark of DOS
        end = _last_row_end(chunk)
        self._rest = chunk[end:]
        return chunk[:end]

    def _split(self, chunk: bytes) -> list[pa.Array]:
        if self.text.at_end:
            chunk = self._without_footer(chunk)
        if self._splitter.width > 1 and self.dialect.header:
            repeated = b"\n" + self.head.header_text.encode()
            if repeated in b"\n" + chunk[: len(repeated)] or repeated in chunk:
                self._notes.append(REPEATED_HEADER)
                self.dialect.repeated_label = first_label(
                    self.head.rows[self.head.layout.header or 0]
                )
                chunk = (b"\n" + chunk).replace(repeated, b"\n")
        columns, rest = self._splitter.split(
            chunk, final=self.text.at_end or len(chunk) > MAX_ROW_BYTES
        )
        self._rest = rest + self._rest
        return columns

    def _without_footer(self, chunk: bytes) -> bytes:
        lines = chunk[-_TAIL_BYTES:].splitlines(keepends=True)[len(chunk) > _TAIL_BYTES :][
            -FOOTER_ROWS:
        ]
        quote = self.dialect.quote.encode()
        # A line with an odd quotation mark is part of a cell that has several lines.
        first = max((n + 1 for n, line in enumerate(lines) if line.count(quote) % 2), default=0)
        rows = list(self.dialect.split(map(bytes.decode, lines[first:])))
        if len(rows) != len(lines) - first:
            return chunk

        def without(count: int) -> bytes:
            return chunk[: len(chunk) - sum(map(len, lines[len(lines) - count :]))]

        def is_total(row: Row, count: int) -> bool:
            if self._opening:
                return adds_up(row, self._opening, are_all=False)
            splitter = Splitter(replace(self.dialect), self._splitter.width)
            return adds_up(row, splitter.split(without(count), final=True)[0])

        count, notes = count_footer(rows, self.head.layout, self.head.rows, is_total)
        self._notes += notes
        self.dialect.skip_footer = count if notes else 0
        self.dialect.footer_rows = sum(1 for row in rows[len(rows) - count :] if filled(row))
        self.dialect.empty_rows |= count > 0 and not notes
        return without(count)

    def _batch(self, columns: list[pa.Array]) -> pa.RecordBatch:
        if len(self.kept) < len(columns):
            if kept_columns(self.head.layout.labels, columns, self.kept) != self.kept:
                self._notes.append(
                    "A column without a name has values only far down; it is left out."
                )
            columns = [columns[place] for place in self.kept]
        columns, has_blanks = without_blanks(columns)
        self.dialect.blank_cells |= has_blanks
        batch = pa.RecordBatch.from_arrays(without_empty_rows(columns), self.names)
        self.dialect.empty_rows |= len(batch) < len(columns[0])
        return batch


def kept_columns(
    labels: list[str], columns: list[pa.Array], kept: Collection[int] = ()
) -> list[int]:
    """A column with neither a name nor a value is a margin, or a separator at the end of
    each line.
    """
    places = range(len(labels))
    return [n for n in places if labels[n] or n in kept or _has_values(columns[n])] or list(places)


def _has_values(column: pa.Array) -> bool:
    return column.null_count < len(column) and not pc.all(pc.utf8_is_space(column)).as_py()


def _last_row_end(chunk: bytes) -> int:
    newline = b"\n" if b"\n" in chunk else b"\r"
    last = end = chunk.rfind(newline) + 1
    odd = b'"' in chunk and count_byte(memoryview(chunk)[:end], '"') % 2
    for _ in range(200):
        if not odd:
            return end or last
        earlier = chunk.rfind(newline, 0, max(end - 1, 0)) + 1
        odd ^= chunk.count(b'"', earlier, end) % 2
        end = earlier
    return last


def read_text_table(source: str | Path | BinaryIO, known_names: Collection[str] = ()) -> TextTable:
    """Open a file, or a seekable stream, that may be compressed.

    `known_names`, in lower case, mark the header.
    """
    file = _ClosingFile(source) if isinstance(source, str | Path) else source
    compression = compression_of(file.read(16))
    file.seek(0)
    return TextTable(Utf8Reader(Unpacked(file, compression) if compression else file), known_names)


class _ClosingFile(io.BufferedReader):
    """Closes with the table that reads it."""

    def __init__(self, path: str | Path) -> None:
        try:
            super().__init__(io.FileIO(path))
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}.") from None

    def __del__(self) -> None:
        with suppress(ValueError):
            self.close()
