"""How a text separates and quotes its cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

from gazetteer.core.delimited.cell_kinds import is_comment, kind_of
from gazetteer.core.delimited.table_layout import Layout, find_layout

# Where two split a text equally well, the earlier wins: commas are the likeliest to be part of a
# value.
_DELIMITERS = "\t;|\x01,"
_NO_DELIMITER = "\x1f"
_SEPARATOR_HINT = re.compile(r'"?sep=(.)"?[,;\t]*(?:\r\n?|\n)')
_FEW_ROWS, _MANY_ROWS = 24, 400

csv.field_size_limit(1 << 30)


@dataclass
class Dialect:
    delimiter: str = ","
    quote: str = '"'
    escape: str | None = None
    #: Whether lines end in a carriage return alone.
    carriage_returns: bool = False
    #: Whether only some do.
    mixed_line_ends: bool = False
    #: Whether spaces follow each delimiter.
    padded: bool = False
    header: bool = True
    #: Lines above the header, or above the data where there is no header.
    skip_rows: int = 0
    #: Lines between the header and the data, such as units.
    skip_after_header: int = 0
    header_lines: int = 1
    #: Line breaks inside the cells above the data. Some tools skip lines, and others rows.
    inner_breaks: int = 0
    skip_footer: int = 0
    #: How many of the footer's lines hold something.
    footer_rows: int = 0
    #: The header's first label, if the header comes again among the rows.
    repeated_label: str | None = None
    #: Whether comments stand among the rows.
    comment_rows: bool = False
    #: Whether cells of nothing but spaces were read as empty.
    blank_cells: bool = False
    comment: str | None = None
    #: Whether rows differ in their number of cells.
    ragged: bool = False
    #: Whether some have more values than the header has names.
    long_rows: bool = False
    #: Whether rows without any value were left out.
    empty_rows: bool = False

    def split(self, lines: Iterable[str], strict: bool = False) -> Iterator[list[str]]:
        return csv.reader(
            lines,
            delimiter=self.delimiter,
            quotechar=self.quote,
            escapechar=self.escape,
            skipinitialspace=self.padded,
            strict=strict,
        )


@dataclass
class Head:
    """The first rows of a text, and what they show."""

    dialect: Dialect
    layout: Layout
    rows: list[list[str]]
    #: The lines that come before the data.
    preamble: str
    #: The header as it is written, or nothing.
    header_text: str


def examine(text: str, known_names: Collection[str] = ()) -> Head:
    hint = _SEPARATOR_HINT.match(text)
    stream = io.StringIO(text[hint.end() :] if hint else text, newline="")
    lines = list(islice(stream, _FEW_ROWS))
    dialect = _choose(lines, hint[1] if hint else _DELIMITERS)
    if not _is_plainly_a_table(list(dialect.split(lines))):
        lines += islice(stream, _MANY_ROWS)
        dialect = _choose(lines, hint[1] if hint else _DELIMITERS)
    head = _lay_out(lines, dialect, known_names)
    if not hint and _is_one_column(head):
        head = _lay_out(lines, Dialect(_NO_DELIMITER), known_names)
    if hint:
        head.preamble = hint[0] + head.preamble
        head.dialect.skip_rows += 1
    return head


def _lay_out(lines: list[str], dialect: Dialect, known_names: Collection[str]) -> Head:
    rows, starts = [], [0]
    reader = dialect.split(lines)
    for row in reader:
        rows.append(row)
        starts.append(reader.line_num)  # type: ignore[attr-defined]
    layout = find_layout(rows, known_names)
    dialect.carriage_returns = len(lines) > 1 and not any(line.endswith("\n") for line in lines)
    dialect.mixed_line_ends = not dialect.carriage_returns and any(
        line.endswith("\r") for line in lines
    )
    dialect.header = layout.header is not None
    dialect.skip_rows = starts[layout.first_data if layout.header is None else layout.header]
    header_end = dialect.skip_rows if layout.header is None else starts[layout.header + 1]
    dialect.skip_after_header = starts[layout.first_data] - header_end
    dialect.header_lines = header_end - dialect.skip_rows
    dialect.inner_breaks = starts[layout.first_data] - layout.first_data
    if any(line.startswith("#") for line in lines[: dialect.skip_rows]):
        dialect.comment = "#"
    preamble = "".join(lines[: starts[layout.first_data]])
    return Head(dialect, layout, rows, preamble, "".join(lines[dialect.skip_rows : header_end]))


def _is_plainly_a_table(rows: list[list[str]]) -> bool:
    return (
        len(rows) > 10 and len(set(map(len, rows))) == 1 and len(rows[0]) > 2 and all(rows[0][1:])
    )


def _choose(lines: list[str], delimiters: str) -> Dialect:
    text = "".join(lines)
    candidates: list[Dialect] = []
    for delimiter in delimiters:
        if delimiter in text:
            candidates += _variants(text, delimiter)
    if len(candidates) == 1 and candidates[0].delimiter in lines[0]:
        return candidates[0]
    scores = [_score(dialect, lines) for dialect in candidates]
    if scores and max(scores) >= 0.5:
        return candidates[scores.index(max(scores))]
    spaced = Dialect(delimiter=" ", padded=True)
    if _score(spaced, lines) > 0.9 and _are_mostly_numbers(lines[len(lines) // 2 :][:5]):
        return spaced
    return Dialect(_NO_DELIMITER if "," in text else ",")


def _variants(text: str, delimiter: str) -> list[Dialect]:
    padded = delimiter != "\t" and text.count(delimiter + " ") >= 0.8 * text.count(delimiter)
    dialect = Dialect(delimiter, padded=padded)
    if "'" in text and '"' not in text:
        edge = re.escape(delimiter)
        if (
            len(re.findall(rf"(?m)(?:^|{edge}) ?'[^'\n]*'(?={edge}|\r?$)", text))
            > text.count("\n") / 2
        ):
            lines = list(io.StringIO(text, newline=""))
            dialect = max(
                replace(dialect, quote="'"), dialect, key=lambda each: _score(each, lines)
            )
    if '\\"' in text and not _splits_cleanly(dialect, text):
        return [replace(dialect, escape="\\"), dialect]
    return [dialect]


def _splits_cleanly(dialect: Dialect, text: str) -> bool:
    try:
        list(dialect.split(io.StringIO(text, newline=""), strict=True))
    except csv.Error as error:
        return "end of data" in str(error)
    return True


def _score(dialect: Dialect, lines: list[str]) -> float:
    """From 0 to 1: how many rows have several cells, and the same number of them."""
    rows = [row for row in dialect.split(lines) if row and (len(row) > 1 or row[0].strip())]
    widths = Counter(map(len, [row for row in rows if not is_comment(row)] or rows))
    several = [count for width, count in widths.items() if width > 1]
    return (sum(several) + max(several)) / (2 * widths.total()) if several else 0


def _are_mostly_numbers(lines: list[str]) -> bool:
    kinds = [kind_of(word) for line in lines for word in line.split()]
    return 3 * kinds.count("number") >= 2 * len(kinds) and all(
        len(line.split()) > 1 for line in lines
    )


def _is_one_column(head: Head) -> bool:
    """A lone name above values such as `12,5` or `Doe, Jane` is their header, and not a title."""
    rows, dialect = head.rows, head.dialect
    if (
        dialect.delimiter not in ", "
        or len(rows) < 2
        or len(rows[0]) != 1
        or is_comment(rows[0])
        or not rows[1]
    ):
        return False
    if max(map(len, rows)) > 2 and not dialect.padded:
        return False
    has_values = any(kind not in ("", "text") for kind in head.layout.kinds)
    return not dialect.header or head.layout.header == 0 or (dialect.padded and not has_values)
