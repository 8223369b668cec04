"""Turns nested Python values into Arrow columns.

Values that no one type holds become text, so none is lost.
"""

import json
from collections.abc import Sequence
from contextlib import suppress
from itertools import accumulate, chain, repeat
from typing import Any

import pyarrow as pa
from pyarrow import json as arrow_json

from gazetteer.core.delimited.header_names import unique_names
from gazetteer.core.delimited.text_reader import MAX_COLUMNS
from gazetteer.core.errors import InputError
from gazetteer.data.formats.parsers.column_types import ColumnType, doubts, read_as_text
from gazetteer.data.formats.parsers.value_spellings import DATES

#: A nested object with more keys is a lookup table, whose keys are data and not field names.
MAX_FIELDS = 200
MAX_DEPTH = 12
_SCALARS = {frozenset(): pa.null(), frozenset({str}): pa.string(), frozenset({bool}): pa.bool_()}


class RecordTypes:
    """The columns of JSON records. They only ever widen."""

    def __init__(self) -> None:
        self._types: dict[str, pa.DataType] = {}
        self._dates: dict[str, ColumnType] = {}
        self._mixed: dict[str, None] = {}

    @property
    def problems(self) -> list[str]:
        mixed = [read_as_text(list(self._mixed), "it mixes kinds of values")] if self._mixed else []
        return mixed + doubts(self._dates)

    def fit(self, records: list[Any]) -> pa.RecordBatch:
        if set(map(type, records)) - {dict}:
            records = [record if type(record) is dict else {"value": record} for record in records]
        keys = dict.fromkeys(chain(self._types, chain.from_iterable(records)))
        if len(keys) > MAX_COLUMNS or len(keys) * len(records) > 50_000_000:
            raise InputError(
                f"Its records have {len(keys):,} different keys, which is too many for a table."
            )
        arrays = [self._column(key, list(map(dict.get, records, repeat(key)))) for key in keys]
        if not arrays:
            return pa.RecordBatch.from_struct_array(pa.array(records, pa.struct([])))
        return pa.RecordBatch.from_arrays(arrays, unique_names([_clean(key) for key in keys]))

    def fit_lines(self, lines: bytes) -> pa.RecordBatch | None:
        """Arrow parses JSON Lines much faster, as long as they keep to the types that are known."""
        if not self._types or any(_clean(key) != key for key in self._types):
            return None
        strict = arrow_json.ParseOptions(pa.schema(self._types), unexpected_field_behavior="error")
        try:
            table = arrow_json.read_json(
                pa.BufferReader(lines), arrow_json.ReadOptions(False, len(lines) + 1), strict
            )
            table.validate(full=True)
        except pa.ArrowException:
            return None
        arrays = [self._with_dates(key, table[key].combine_chunks()) for key in self._types]
        return pa.RecordBatch.from_arrays(arrays, unique_names(list(self._types)))

    def _with_dates(self, key: str, array: pa.Array) -> pa.Array:
        if array.type != pa.string():
            return array
        return self._dates.setdefault(key, ColumnType(DATES, has_markers=False)).fit(array)

    def _column(self, key: str, values: list[Any]) -> pa.Array:
        kinds = _kinds(values)
        earlier = self._types.get(key, pa.null())
        self._types[key] = widened = _merged(earlier, _type_of(values, kinds, 0))
        if widened == pa.string() and (len(kinds) > 1 or earlier not in (pa.null(), widened)):
            self._mixed[key] = None
        return self._with_dates(key, to_array(values, widened))


def to_array(values: Sequence[Any], type: pa.DataType) -> pa.Array:
    """Wherever `type` has a string and the value is none, the value is spelled as JSON."""
    with suppress(pa.ArrowInvalid, pa.ArrowTypeError, UnicodeError, OverflowError):
        return pa.array(values, type)
    missing = pa.array([value is None for value in values], pa.bool_())
    if pa.types.is_struct(type):
        children = [to_array(_values_at(values, field.name), field.type) for field in type]
        return pa.StructArray.from_arrays(children, fields=list(type), mask=missing)
    if pa.types.is_list(type) or pa.types.is_map(type):
        offsets = pa.array(
            accumulate((len(value or ()) for value in values), initial=0), pa.int32()
        )
        items = [item for value in values for item in value or ()]
        if pa.types.is_list(type):
            return pa.ListArray.from_arrays(offsets, to_array(items, type.value_type), mask=missing)
        maps = filter(None, values)
        mapped = to_array(list(chain.from_iterable(map(dict.values, maps))), type.item_type)
        return pa.MapArray.from_arrays(
            offsets, to_array(items, type.key_type), mapped, mask=missing
        )
    if pa.types.is_floating(type):
        return pa.array([None if value is None else float(value) for value in values], type)
    return pa.array([as_text(value) for value in values], pa.string())


def _values_at(records: Sequence[Any], key: str) -> list[Any]:
    return [record.get(key) if record else None for record in records]


def as_text(value: Any) -> str | None:
    if value is None:
        return None
    if isinstance(value, dict | list | bool):
        return _clean(json.dumps(value, ensure_ascii=False, default=str))
    return _clean(str(value))


def _clean(text: str) -> str:
    """JSON can spell half of a surrogate pair, which UTF-8 cannot."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def _kinds(values: Sequence[Any]) -> frozenset[type]:
    return frozenset(map(type, values)) - {type(None)}


def _type_of(values: Sequence[Any], kinds: frozenset[type], depth: int) -> pa.DataType:
    if kinds in _SCALARS:
        return _SCALARS[kinds]
    if kinds <= {int, float}:
        whole = [value for value in values if type(value) is int] if int in kinds else []
        limit = 2**53 if float in kinds else 2**63
        if whole and not -limit <= min(whole) <= max(whole) < limit:
            return pa.string()
        return pa.float64() if float in kinds else pa.int64()
    present = [value for value in values if value is not None]
    if kinds == {list} and depth < MAX_DEPTH:
        items = list(chain.from_iterable(present))
        return pa.list_(_type_of(items, _kinds(items), depth + 1))
    if kinds == {dict} and depth < MAX_DEPTH:
        keys = dict.fromkeys(chain.from_iterable(present))
        if len(keys) <= MAX_FIELDS and all(_clean(key) == key for key in keys):
            children = ((key, _values_at(present, key)) for key in keys)
            return pa.struct(
                [(key, _type_of(child, _kinds(child), depth + 1)) for key, child in children]
            )
    return pa.string()


def _merged(one: pa.DataType, other: pa.DataType) -> pa.DataType:
    if pa.types.is_null(one) or one == other:
        return other
    if pa.types.is_null(other):
        return one
    if {one, other} == {pa.int64(), pa.float64()}:
        return pa.float64()
    if pa.types.is_list(one) and pa.types.is_list(other):
        return pa.list_(_merged(one.value_type, other.value_type))
    if pa.types.is_struct(one) and pa.types.is_struct(other):
        fields = {field.name: field.type for field in one}
        fields |= {
            field.name: _merged(fields.get(field.name, pa.null()), field.type) for field in other
        }
        if len(fields) <= MAX_FIELDS:
            return pa.struct(fields)
    return pa.string()
