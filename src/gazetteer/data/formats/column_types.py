"""Gives columns of text their types, losing nothing. A type only ever widens, and text is the widest."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from gazetteer.core.delimited.layout import MISSING, Row
from gazetteer.data.formats.spellings import BOOLEANS, ISO_DATES, WRITTEN_DATES, Spelling, number_spellings

_PROBED = 6
_MISSING = pa.array(sorted(MISSING))
_MAY_BE_VALUE = re.compile(r"[-+−(.]?\d|(?i:true|false|-?inf(inity)?)$|[A-Za-z]{3,9} \d\d?, ")
_DECIMALS = {
    mark: re.compile(rf"(?m)^ ?-?(?:\d+[{mark}](?:\d\d?|\d{{4,}})|0[{mark}]\d+|[\d\s]+[{other}\s]\d{{3}}[{mark}]\d+)$")
    for mark, other in (".,", ",.")
}
_MOST_NOTES = 5


class ColumnType:
    def __init__(self, spellings: Sequence[Spelling], has_markers: bool = True) -> None:
        #: What is still possible, the present spelling first. None left means text.
        self._possible = spellings
        self._has_markers = has_markers
        self._type = pa.null()
        self.spelling: Spelling | None = None
        self.markers: set[str] = set()
        #: Why a column that began with numbers is text: `codes` or `mixed`.
        self.refused: str | None = None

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
            if not all(re.fullmatch(spelling.looks, value) for value in probe):
                continue
            typed = _parse(spelling, column if bare is None else bare)
            if typed is None and bare is None and self._has_markers:
                bare = self._without_markers(column)
                typed = None if bare.equals(column) else _parse(spelling, bare)
            if typed is not None:
                self.spelling, self._possible = spelling, [spelling, *spelling.wider]
                return column if spelling.doubt else typed
        self._refuse(column if bare is None else bare, probe)
        return column

    def _refuse(self, column: pa.Array, probe: list[str]) -> None:
        was_number = pa.types.is_integer(self._type) or pa.types.is_floating(self._type)
        if self._has_markers and (was_number or any(re.fullmatch(r"-?\d+(\.\d+)?", value) for value in probe)):
            share = pc.mean(pc.match_substring_regex(column, r"^[-+]?\d+(\.\d+)?$")).as_py()
            self.refused = "codes" if share == 1 else "mixed" if was_number or share >= 0.75 else None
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

    def __init__(self, names: list[str], decimal: str | None) -> None:
        spellings = [*number_spellings(decimal), *ISO_DATES, BOOLEANS, *WRITTEN_DATES]
        self._columns = {name: ColumnType(spellings) for name in names}

    def fit(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        arrays = [column.fit(array) for column, array in zip(self._columns.values(), batch.columns, strict=True)]
        return pa.RecordBatch.from_arrays(arrays, list(self._columns))

    @property
    def problems(self) -> list[str]:
        reasons = {
            name: "it mixes numbers and text"
            if column.refused == "mixed"
            else column.spelling and column.spelling.doubt
            for name, column in self._columns.items()
        }
        by_reason: dict[str, list[str]] = {}
        for name, reason in reasons.items():
            if reason:
                by_reason.setdefault(reason, []).append(name)
        return [f"Read as text, because {reason}: {listed(names)}." for reason, names in by_reason.items()]

    def dialect(self) -> dict[str, Any]:
        """What another program must be told to read the same values."""
        spelled = {name: column.spelling for name, column in self._columns.items() if column.spelling}
        numbers = [spelling for spelling in spelled.values() if not spelling.doubt]
        return {
            "decimal": "," if any(number.decimal == "," or number.thousands == "." for number in numbers) else ".",
            "thousands": next((number.thousands for number in numbers if number.thousands), None),
            "null_values": sorted({marker for column in self._columns.values() for marker in column.markers} | {""}),
            "date_formats": {name: one.date_format for name, one in spelled.items() if one.date_format},
            "text_columns": [name for name, column in self._columns.items() if column.refused],
        }


def decimal_mark(rows: Iterable[Row]) -> str | None:
    """The mark that these rows use for decimals, if they leave no doubt."""
    cells = "\n".join(map("\n".join, rows))
    marks = [mark for mark, pattern in _DECIMALS.items() if mark in cells and pattern.search(cells)]
    return marks[0] if len(marks) == 1 else None


def listed(names: Sequence[str]) -> str:
    shown = ", ".join(f"'{name}'" for name in names[:_MOST_NOTES])
    return shown + (f" and {len(names) - _MOST_NOTES:,} more" if len(names) > _MOST_NOTES else "")


def _first_values(column: pa.Array) -> list[str]:
    values = [value for value in column.slice(0, _PROBED).to_pylist() if value is not None]
    return values or column.drop_null().slice(0, _PROBED).to_pylist()


def _parse(spelling: Spelling, column: pa.Array) -> pa.Array | None:
    with suppress(pa.ArrowInvalid):
        return spelling.parse(column)
    return None
