"""Splits a chunk of text into columns: with Arrow where it is regular, and row by row where it is
not.
"""

import csv
import io
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from gazetteer.core.delimited.cell_kinds import is_comment
from gazetteer.core.delimited.dialect import Dialect
from gazetteer.core.text.formatting import plural

_CACHE_BYTES = 1 << 17
# For each column of plain text Arrow reserves the size of the whole chunk, and glibc does not reuse
# that memory: 2,000 columns took 10 GB. Dictionaries parse more slowly, but reserve nothing.
_MOST_RESERVED_BYTES = 384 << 20
_IS_SPACE = pc.get_function("utf8_is_space")
_ODDITIES = {
    "short": "{} had fewer cells than the header; the missing ones are read as empty.",
    "long": "{} had more cells than the header; the extra ones are kept in the last column.",
    "quote": "{} had a quotation mark that does not close a cell; it is read as text.",
}


class Splitter:
    def __init__(self, dialect: Dialect, width: int) -> None:
        self.dialect, self.width = dialect, width
        self._odd_rows: Counter[str] = Counter()

    @property
    def problems(self) -> list[str]:
        return [
            _ODDITIES[kind].format(plural(count, "row")) for kind, count in self._odd_rows.items()
        ]

    def split(self, chunk: bytes, final: bool) -> tuple[list[pa.Array], bytes]:
        """The columns of whole rows, and what is left of a row whose quoted cell goes on in the
        next chunk.
        """
        columns = self.split_regular(chunk)
        if columns is not None:
            return columns, b""
        rows, rest = self._rows(list(io.StringIO(chunk.decode(), newline="")), final)
        fitted = list(filter(None, map(self._fit, rows)))
        return columns_of(fitted, self.width), rest.encode()

    def split_regular(self, chunk: bytes) -> list[pa.Array] | None:
        """None unless all rows have the same width and sound quoting."""
        dialect = self.dialect
        quoted = dialect.quote.encode() in chunk
        if dialect.delimiter == " " or (quoted and dialect.padded):
            return None
        is_wide = self.width * len(chunk) > _MOST_RESERVED_BYTES
        parse, convert = _options(
            dialect.delimiter, dialect.quote, dialect.escape, self.width, is_wide
        )
        read = arrow_csv.ReadOptions(
            use_threads=False, block_size=len(chunk) + 1, autogenerate_column_names=True
        )
        try:
            table = arrow_csv.read_csv(pa.BufferReader(chunk), read, parse, convert)
        except pa.ArrowInvalid:
            return None
        columns = [
            column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
            for column in table.columns
        ]
        if len(columns) < self.width or any(
            extra.null_count < len(extra) for extra in columns[self.width :]
        ):
            return None
        if len(columns[0]) != count_byte(chunk, "\n") + (
            not chunk.endswith(b"\n")
        ) or _is_left_open(columns[-1]):
            if quoted and not self._is_soundly_quoted(chunk):
                return None
            dialect.empty_rows |= (
                chunk.startswith((b"\n", b"\r")) or b"\n\n" in chunk or b"\n\r\n" in chunk
            )
        dialect.ragged |= len(columns) > self.width
        columns = [
            column.dictionary_decode() if is_wide else column for column in columns[: self.width]
        ]
        if dialect.padded:
            columns = [pc.ascii_trim_whitespace(column) for column in columns]
            return [pc.if_else(pc.equal(column, ""), None, column) for column in columns]
        return columns

    def _is_soundly_quoted(self, chunk: bytes) -> bool:
        """Arrow lets a stray quotation mark swallow the rows up to the next one."""
        quote, edge = self.dialect.quote, f"\\x{ord(self.dialect.delimiter):02x}\\r\\n"
        inner = rf"[^{quote}\\]|\\." if self.dialect.escape else f"[^{quote}]"
        cell = f"(?:{quote}(?:{inner}|{quote}{quote})*{quote}|[^{quote}{edge}][^{edge}]*|)"
        whole = pa.array([chunk], pa.binary())
        return bool(
            pc.match_substring_regex(whole, rf"(?s)\A{cell}(?:[{edge}]{cell})*\z")[0].as_py()
        )

    def _rows(self, lines: list[str], final: bool) -> tuple[list[list[str]], str]:
        rows: list[list[str]] = []
        done = 0
        while done < len(lines):
            start = done
            reader = self.dialect.split(
                map(lines.__getitem__, range(start, len(lines))), strict=True
            )
            try:
                for row in reader:
                    rows.append(row)
                    done = start + reader.line_num  # type: ignore[attr-defined]
            except csv.Error as error:
                if not final and "end of data" in str(error):
                    return rows, "".join(lines[done:])
                rows.append(self._split_stray(lines[done].rstrip("\r\n")))
                done += 1
        return rows, ""

    def _split_stray(self, line: str) -> list[str]:
        lenient, literal = next(self.dialect.split([line])), line.split(self.dialect.delimiter)
        if len(lenient) == self.width and line.count(self.dialect.quote) % 2 == 0:
            return lenient
        self._odd_rows["quote"] += 1
        return literal if len(literal) == self.width else lenient

    def _fit(self, row: list[str]) -> list[str] | None:
        if self.dialect.padded:
            row = [cell.strip() for cell in row]
        if len(row) == self.width:
            return row
        if not "".join(row).strip() or (
            is_comment(row) and (self.dialect.comment or len(row) == 1)
        ):
            self.dialect.empty_rows |= not is_comment(row)
            self.dialect.comment_rows |= is_comment(row)
            return None
        self.dialect.ragged = True
        if len(row) < self.width:
            self._odd_rows["short"] += 1
            return row + [""] * (self.width - len(row))
        if not "".join(row[self.width :]).strip():
            return row[: self.width]
        self._odd_rows["long"] += 1
        self.dialect.long_rows = True
        return [*row[: self.width - 1], self.dialect.delimiter.join(row[self.width - 1 :])]


def count_byte(data: bytes | memoryview, character: str) -> int:
    """Several times as fast as `bytes.count`."""
    codes = np.frombuffer(data, np.uint8)
    blocks = (codes[start : start + _CACHE_BYTES] for start in range(0, len(codes), _CACHE_BYTES))
    return sum(int(np.count_nonzero(block == ord(character))) for block in blocks)


def _is_left_open(last_column: pa.Array) -> bool:
    return str(last_column[-1].as_py()).endswith(("\n", "\r"))


def columns_of(rows: Sequence[Sequence[str]], width: int) -> list[pa.Array]:
    """Rows of equal width as columns, in which an empty cell is null."""
    columns = zip(*rows, strict=True) if rows else [()] * width
    return list(map(_text_array, columns))


def _text_array(cells: Sequence[str]) -> pa.Array:
    return pa.array([cell or None for cell in cells], pa.string())


def without_blanks(columns: list[pa.Array]) -> tuple[list[pa.Array], bool]:
    """Cells of nothing but spaces become null. Also says whether there were any."""
    blanks = [_IS_SPACE.call([column]) for column in columns]
    if not any(blank.true_count for blank in blanks):
        return columns, False
    return [
        pc.if_else(blank, None, column) for blank, column in zip(blanks, columns, strict=True)
    ], True


def without_empty_rows(columns: list[pa.Array]) -> list[pa.Array]:
    if not all(column.null_count for column in columns):
        return columns
    keep = columns[0].is_valid()
    for column in columns[1:]:
        keep = pc.or_(keep, column.is_valid())
    return columns if keep.false_count == 0 else [column.filter(keep) for column in columns]


@lru_cache(maxsize=64)
def _options(
    delimiter: str, quote: str, escape: str | None, width: int, as_dictionaries: bool
) -> tuple[arrow_csv.ParseOptions, arrow_csv.ConvertOptions]:
    parse = arrow_csv.ParseOptions(
        delimiter=delimiter, quote_char=quote, escape_char=escape or False, newlines_in_values=True
    )
    text = pa.dictionary(pa.int32(), pa.string()) if as_dictionaries else pa.string()
    types = {f"f{place}": text for place in range(width)}
    return parse, arrow_csv.ConvertOptions(
        check_utf8=False, column_types=types, null_values=[""], strings_can_be_null=True
    )
