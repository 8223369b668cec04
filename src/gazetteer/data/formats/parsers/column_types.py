"""Gives columns of text their types, losing nothing.

A type only ever widens, and text is the widest.
"""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc

from gazetteer.core.delimited.cell_kinds import MISSING, Row, kind_of
from gazetteer.data.formats.parsers.value_spellings import (
    BOOLEANS,
    DATES,
    Spelling,
    any_matches,
    number_spellings,
)
from gazetteer.data.formats.table_details import FileDialect

_PROBED = 4
_NUMERIC = {pa.int64(), pa.float64()}
_MISSING = pa.array(sorted(MISSING))
_MAY_BE_VALUE = re.compile(r"[-+−(.]?\d|(?i:true|false|-?inf(inity)?)$|[A-Za-z]{3,9} \d\d?, ")
_DECIMALS = {
    mark: re.compile(
        rf"(?m)^ ?-?(?:\d+[{mark}](?:\d\d?|\d{{4,}})|0[{mark}]\d+|\d+(?:[{other} "
        rf"\xa0\u202f]\d{{3}})+[{mark}]\d+)$"
    )
    for mark, other in (".,", ",.")
}
_NUMBER = re.compile(r"^[-+]?\d+(\.\d+)?$")
_WITH_UNIT = re.compile(r"-?(?:[$€£¥] ?-?[\d.,]+|[\d.,]+\s?[%$€£])")
_DATE = re.compile(r"\d{4}-\d\d-\d\d$")
#: In `(12)`, `12-`, `−12` or `1'234`, which CSV readers have no option for.
_ORNAMENT = "[(−'’\xa0\u202f]|\\d(?:-| \\d)"
_MOST_NAMES = 5


class ColumnType:
    def __init__(self, spellings: Sequence[Spelling], has_markers: bool = True) -> None:
        #: What is still possible, the present spelling first. None left means text.
        self._possible = spellings
        self._has_markers = has_markers
        self._type = pa.null()
        self.spelling: Spelling | None = None
        self.markers: set[str] = set()
        #: Whether it holds mostly numbers, be they read as such or not.
        self.is_numeric = False
        self.is_ornate = False
        #: Whether it has markers or spaces, which must go before it can be read as its type.
        self.is_untidy = False
        #: Why it is text, where people would expect another type.
        self.doubt: str | None = None

    def fit(self, column: pa.Array) -> pa.Array:
        if not self._possible:
            return column
        if column.null_count == len(column):
            return pa.nulls(len(column), self._type)
        typed = self._read(column)
        self._type = typed.type
        return typed

    def _read(self, column: pa.Array) -> pa.Array:
        probe = _first_values(column)
        bare = None
        if self._has_markers and any(value in MISSING or value != value.strip() for value in probe):
            bare = self._without_markers(column)
            if bare.null_count == len(bare):
                is_typed = self.spelling and not self.spelling.doubt
                return pa.nulls(len(column), self._type) if is_typed else column
            probe = _first_values(bare)
        for spelling in self._possible if _MAY_BE_VALUE.match(probe[0]) else ():
            if not all(map(spelling.resembles, probe)):
                continue
            typed = _parse(spelling, column if bare is None else bare)
            if typed is None and bare is None and self._has_markers:
                bare = self._without_markers(column)
                typed = None if bare.equals(column) else _parse(spelling, bare)
            if typed is not None:
                typed = column if spelling.doubt else typed
                self.spelling, self._possible = spelling, [spelling, *spelling.wider]
                self.doubt, self.is_numeric = spelling.doubt, typed.type in _NUMERIC
                self.is_untidy |= bare is not None
                if spelling.thousands and not self.is_ornate:
                    self.is_ornate = any_matches(column, _ORNAMENT)
                return typed
        self._refuse(column if bare is None else bare, probe)
        return column

    def _refuse(self, column: pa.Array, probe: list[str]) -> None:
        if (
            self._has_markers
            and _WITH_UNIT.fullmatch(probe[0])
            and all(map(_WITH_UNIT.fullmatch, probe))
        ):
            self.doubt = "its numbers carry a currency or percent sign"
        elif self._has_markers and (self.is_numeric or any(map(_NUMBER.match, probe))):
            share = pc.mean(pc.match_substring_regex(column, _NUMBER.pattern)).as_py()
            self.is_numeric |= share >= 0.6
            self.doubt = "it mixes numbers and text" if self.is_numeric and share < 1 else None
        else:
            is_date = self._has_markers and _DATE.match(probe[0])
            self.doubt = "not all of its values are valid dates" if is_date else None
        self.spelling, self._possible, self.markers = None, (), set()

    def _without_markers(self, column: pa.Array) -> pa.Array:
        column = pc.utf8_trim_whitespace(column)
        is_marker = pc.is_in(column, _MISSING)
        if not is_marker.true_count:
            return column
        self.markers.update(column.filter(is_marker).unique().to_pylist())
        return pc.if_else(is_marker, None, column)


class TextTypes:
    """The types of a table whose cells are all text."""

    def __init__(
        self, names: list[str], decimal: str | None, as_text: Collection[str] = ()
    ) -> None:
        self._spellings = [*number_spellings(decimal), BOOLEANS, *DATES]
        self._columns = {
            name: ColumnType(() if name.lower() in as_text else self._spellings) for name in names
        }

    def widen(self, names: Iterable[str]) -> list[str]:
        """Adds the columns that are new, and gives the names of all."""
        for name in dict.fromkeys(names):
            if name not in self._columns:
                self._columns[name] = ColumnType(self._spellings)
        return list(self._columns)

    def fit(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        arrays = [
            column.fit(array)
            for column, array in zip(self._columns.values(), batch.columns, strict=True)
        ]
        return pa.RecordBatch.from_arrays(arrays, list(self._columns))

    @property
    def problems(self) -> list[str]:
        return doubts(self._columns)

    def cell_dialect(self) -> FileDialect:
        """For code that takes each cell as text, and so must convert every column."""
        dialect = self.dialect()
        dialect.untidy_columns = [name for name, each in self._columns.items() if each.spelling]
        return dialect

    def dialect(self) -> FileDialect:
        """What another program must be told to read the same values."""
        columns = self._columns
        spelled = {name: column.spelling for name, column in columns.items() if column.spelling}
        numbers = [spelling for spelling in spelled.values() if not spelling.doubt]
        has_commas = any(number.decimal == "," or number.thousands == "." for number in numbers)
        with_points = [
            name for name, one in spelled.items() if one.decimal == "." or one.thousands == ","
        ]
        markers = {""}.union(*(column.markers for column in columns.values()))
        numeric = [name for name, column in columns.items() if column.is_numeric]
        return FileDialect(
            decimal="," if has_commas else ".",
            point_columns=with_points if has_commas else [],
            untidy_columns=[name for name in spelled if columns[name].is_untidy],
            thousands=next((number.thousands for number in numbers if number.thousands), None),
            ornate_numbers=[name for name in spelled if columns[name].is_ornate],
            null_values=sorted(markers),
            date_formats={
                name: one.date_format for name, one in spelled.items() if one.date_format
            },
            text_columns=[name for name in numeric if name not in spelled],
        )


def decimal_mark(rows: Iterable[Row]) -> str | None:
    """The mark that these rows use for decimals, if they leave no doubt."""
    cells = "\n".join(map("\n".join, rows))
    marks = [mark for mark, pattern in _DECIMALS.items() if mark in cells and pattern.search(cells)]
    return marks[0] if len(marks) == 1 else None


def doubts(columns: Mapping[str, ColumnType]) -> list[str]:
    by_doubt: dict[str, list[str]] = {}
    for name, column in columns.items():
        if column.doubt:
            by_doubt.setdefault(column.doubt, []).append(name)
    return [read_as_text(names, doubt) for doubt, names in by_doubt.items()]


def read_as_text(names: Sequence[str], reason: str) -> str:
    # An address that heads a column is a value, which no sentence may quote.
    shown = [
        f"'{name}'" if kind_of(name) in ("text", "year") else "a column"
        for name in names[:_MOST_NAMES]
    ]
    more = f" and {len(names) - _MOST_NAMES:,} more" if len(names) > _MOST_NAMES else ""
    return f"Read as text, because {reason}: {', '.join(shown)}{more}."


def _first_values(column: pa.Array) -> list[str]:
    values = [value for value in column.slice(0, _PROBED).to_pylist() if value is not None]
    return values or column.drop_null().slice(0, _PROBED).to_pylist()


def _parse(spelling: Spelling, column: pa.Array) -> pa.Array | None:
    with suppress(pa.ArrowInvalid):
        return spelling.parse(column)
    return None
