"""Brings every Arrow type to a number or to text, so that a value hashes alike in every format."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyarrow import types

from gazetteer.data.profiling.column_scan.keyed_hashes import (
    BLANK,
    Hashes,
    hash_numbers,
    hash_texts,
)
from gazetteer.data.profiling.worker_values import Kind

_MICROSECONDS = {"day": 86_400e6, "s": 1e6, "ms": 1e3, "us": 1.0}
_LARGEST_EXACT = 2**53
_CAST, _TO_BYTES = pc.get_function("cast"), pc.CastOptions(pa.binary())
PLAIN_TEXT = (pa.string(), pa.large_string())
_SPELLED = re.compile(
    rb"(-?[1-9]\d{0,14}|0)|(\d{4}-\d\d-\d\d)|\d{4}-\d\d-\d\d[T ][\d:.]{5,15}(Z|[+-]\d\d:?\d\d)?"
)
_NUMPY_TYPES: dict[int, np.dtype[Any]] = {
    pa.type_for_alias(name).id: np.dtype(name)
    for name in [
        "int8",
        "int16",
        "int32",
        "int64",
        "uint8",
        "uint16",
        "uint32",
        "uint64",
        "float16",
        "float32",
        "float64",
    ]
} | {pa.date32().id: np.dtype("int32"), pa.timestamp("s").id: np.dtype("int64")}


class Plan(NamedTuple):
    """How one column is read."""

    name: str
    kind: Kind
    as_text: bool
    #: The type that its text spells, as with dates in a string column.
    spelled: pa.DataType | None = None
    zoned: bool = False
    single_precision: bool = False


class Misfit(Exception):
    """These columns hold a value that a float would not keep exactly, so they must be read
    as text.
    """

    def __init__(self, positions: list[int]) -> None:
        self.positions = positions


class Tallies(NamedTuple):
    """Of `Cells.numbers`, with an entry for each column."""

    nulls: NDArray[np.int64]
    totals: NDArray[np.float64]
    #: Of the finite ones. NaN where there is none.
    lows: NDArray[np.float64]
    highs: NDArray[np.float64]


@dataclass(slots=True)
class Cells:
    """Some rows of a table. The matrices have one row for each column."""

    #: Numbers, times in microseconds, and the lengths of texts. NaN is null.
    numbers: NDArray[np.float64]
    hashes: Hashes
    #: The bytes of the columns that are read as text, by position.
    texts: dict[int, pa.Array]

    def take(self, rows: NDArray[np.intp]) -> "Cells":
        indices = pa.array(rows)
        texts = {position: text.take(indices) for position, text in self.texts.items()}
        return Cells(self.numbers.take(rows, axis=1), self.hashes.take(rows, axis=1), texts)

    def bytes_at(self, position: int, rows: NDArray[np.intp]) -> list[bytes]:
        """Of a column that is read as text; undefined for a null.

        Slicing is quicker than a call of Arrow.
        """
        text = self.texts[position]
        offsets, data = _offsets(text), text.buffers()[2]
        starts, ends = offsets[rows].tolist(), offsets[1:][rows].tolist()
        content = data[: offsets.item(-1)].to_pybytes() if data else b""
        return [content[start:end] for start, end in zip(starts, ends, strict=True)]

    @staticmethod
    def side_by_side(parts: list["Cells"]) -> "Cells":
        if len(parts) == 1:
            return parts[0]
        texts = {}
        for part in parts:
            texts.update(part.texts)
        return Cells(
            np.vstack([part.numbers for part in parts]),
            np.vstack([part.hashes for part in parts]),
            texts,
        )

    @staticmethod
    def join(parts: list["Cells"]) -> "Cells":
        if len(parts) == 1:
            return parts[0]
        texts = {}
        for position in parts[0].texts:
            texts[position] = pa.concat_arrays([part.texts[position] for part in parts])
        return Cells(
            np.hstack([part.numbers for part in parts]),
            np.hstack([part.hashes for part in parts]),
            texts,
        )


def leaves(columns: Iterable[tuple[str, pa.Array]]) -> Iterator[tuple[str, pa.Array]]:
    """Structs open into dotted names, and encodings are undone, but for dictionaries of text."""
    for name, array in columns:
        if isinstance(array, pa.StructArray) and array.type.num_fields:
            yield from leaves(
                zip((f"{name}.{field.name}" for field in array.type), array.flatten(), strict=True)
            )
        elif isinstance(array, pa.DictionaryArray) and array.type.value_type not in PLAIN_TEXT:
            yield from leaves([(name, array.dictionary_decode())])
        elif isinstance(array, pa.RunEndEncodedArray):
            yield from leaves([(name, pc.run_end_decode(array))])
        elif isinstance(array, pa.ExtensionArray) and not isinstance(array, pa.UuidArray):
            yield from leaves([(name, array.storage)])
        else:
            yield name, array


def plan_column(name: str, array: pa.Array, *, as_text: bool) -> Plan:
    kind = _kind(array.type)
    may_be_spelled = kind == "text" and not as_text and _is_string(array.type)
    spelled = _spelled_type(array) if may_be_spelled else None
    if spelled:
        return Plan(name, _kind(spelled), False, spelled, zoned=bool(getattr(spelled, "tz", None)))
    zoned = kind == "timestamp" and array.type.tz is not None
    return Plan(
        name, kind, as_text or kind in ("text", "binary"), None, zoned, types.is_float32(array.type)
    )


def read_cells(
    plans: list[Plan],
    arrays: dict[int, pa.Array],
    secret: bytes,
    counts: NDArray[np.intp] | None = None,
) -> tuple[Cells, Tallies]:
    """`arrays` are of one length, by position. `counts` are the rows that each value stands for."""
    numbers = np.empty((len(arrays), len(next(iter(arrays.values())))))
    texts, text_places, misfits = {}, [], []
    for place, (position, array) in enumerate(arrays.items()):
        plan, row = plans[position], numbers[place]
        if plan.as_text:
            array = texts[position] = _as_bytes(array)
            offsets = _offsets(array)
            np.subtract(offsets[1:], offsets[:-1], out=row)
            text_places.append(place)
        else:
            try:
                row[:] = _as_numbers(_parsed(array, plan.spelled) if plan.spelled else array)
            except pa.ArrowInvalid:
                misfits.append(position)
        if array.null_count and plan.kind != "empty":
            np.putmask(row, ~bits_of(array, 0), np.nan)
    tallies = _tally(numbers, counts)
    largest = np.maximum(-tallies.lows, tallies.highs).tolist()
    for position, size in zip(arrays, largest, strict=True):
        if size >= _LARGEST_EXACT and plans[position].kind == "integer":
            misfits.append(position)
    if misfits:
        raise Misfit(misfits)
    hashes = _hashes(numbers, text_places, list(texts.values()), secret)
    if tallies.nulls.any():
        hashes *= numbers == numbers  # NULL is 0, and NaN differs from itself.
    return Cells(numbers, hashes, texts), tallies


def _tally(numbers: NDArray[np.float64], counts: NDArray[np.intp] | None) -> Tallies:
    weighted = numbers if counts is None else numbers * counts
    totals, nulls = weighted.sum(axis=1), np.zeros(len(numbers), np.int64)
    if not np.isfinite(totals).all():
        missing = np.isnan(numbers)
        nulls = (missing if counts is None else missing * counts).sum(axis=1)
        totals = np.where(missing, 0, weighted).sum(axis=1)
    if not np.isfinite(totals).all():
        numbers = np.where(np.isinf(numbers), np.nan, numbers)
    return Tallies(nulls, totals, np.fmin.reduce(numbers, axis=1), np.fmax.reduce(numbers, axis=1))


def _hashes(
    numbers: NDArray[np.float64], text_places: list[int], texts: list[pa.Array], secret: bytes
) -> Hashes:
    """Undefined for a null."""
    if not texts:
        return hash_numbers(numbers, secret)
    if len(texts) == len(numbers):
        return np.where(numbers == 0, BLANK, hash_texts(texts, secret))
    hashes, places = hash_numbers(numbers, secret), np.array(text_places)
    hashes[places] = np.where(numbers[places] == 0, BLANK, hash_texts(texts, secret))
    return hashes


@lru_cache(maxsize=256)
def _kind(type_: pa.DataType) -> Kind:
    if _is_string(type_):
        return "text"
    if types.is_integer(type_) or (types.is_decimal(type_) and type_.scale <= 0):
        return "integer"
    if types.is_floating(type_) or types.is_decimal(type_):
        return "number"
    if types.is_temporal(type_):
        if types.is_date(type_):
            return "date"
        return "timestamp" if types.is_timestamp(type_) else "text"
    if types.is_boolean(type_):
        return "boolean"
    if types.is_null(type_):
        return "empty"
    return "binary" if "binary" in str(type_).partition("<")[0] else "text"


def _is_string(type_: pa.DataType) -> bool:
    return bool(
        types.is_string(type_) or types.is_large_string(type_) or types.is_string_view(type_)
    )


def _spelled_type(array: pa.Array) -> pa.DataType | None:
    start = (array.cast(pa.string()).drop_null() if array.null_count else array)[:1]
    match = _SPELLED.fullmatch(start[0].as_buffer().to_pybytes()) if len(start) else None
    if match is None:
        return None
    if match[1]:
        return pa.int64()
    if match[2]:
        return pa.date32()
    return pa.timestamp("us", "UTC" if match[3] else None)


def _parsed(array: pa.Array, spelled: pa.DataType) -> pa.Array:
    parsed = array.cast(spelled)
    if types.is_integer(spelled) and not parsed.cast(array.type).equals(array):
        raise pa.ArrowInvalid("Leading zeros would be lost.")
    return parsed


def _as_numbers(array: pa.Array) -> NDArray[Any] | float:
    type_ = array.type
    if types.is_null(type_) or array.null_count == len(array):
        return np.nan
    if types.is_boolean(type_):
        return bits_of(array, 1)
    if types.is_decimal(type_):
        # Rounding gives the float that the same digits in a text file would.
        return np.round(_as_numbers(array.cast(pa.float64(), safe=False)), type_.scale)
    if types.is_date64(type_):
        return _as_numbers(array.cast(pa.date32(), safe=False))
    if types.is_timestamp(type_) and type_.unit == "ns":
        return _as_numbers(array.cast(pa.timestamp("us", type_.tz)))
    values = stored_numbers(array)
    if types.is_temporal(type_):
        values = values * _MICROSECONDS["day" if types.is_date32(type_) else type_.unit]
    return values


def stored_numbers(array: pa.Array) -> NDArray[Any]:
    """Without a copy. What stands in the place of a null is undefined."""
    dtype = _NUMPY_TYPES[array.type.id]
    return np.frombuffer(array.buffers()[1], dtype, len(array), dtype.itemsize * array.offset)


def _as_bytes(array: pa.Array) -> pa.Array:
    """Bytes rather than strings, since a file may hold text that is not UTF-8."""
    if types.is_string(array.type):
        return array.view(pa.binary())
    if _is_string(array.type) or _kind(array.type) == "binary":
        return _CAST.call([array], _TO_BYTES)
    if (
        types.is_nested(array.type)
        or types.is_interval(array.type)
        or isinstance(array, pa.UuidArray)
    ):
        values = (
            array.cast(_without_nanoseconds(array.type)) if "[ns" in str(array.type) else array
        ).to_pylist()
        return pa.array([None if value is None else _spell(value) for value in values], pa.binary())
    if types.is_timestamp(array.type):
        array = array.view(pa.timestamp(array.type.unit))
    return array.cast(pa.string()).view(pa.binary())


def _without_nanoseconds(type_: pa.DataType) -> pa.DataType:
    """Python's times cannot hold them, so text takes their place."""
    inner = [
        field.with_type(_without_nanoseconds(field.type))
        for field in map(type_.field, range(type_.num_fields))
    ]
    if types.is_map(type_):
        return pa.map_(*inner[0].type)
    if inner:
        return pa.struct(inner) if types.is_struct(type_) else pa.large_list(inner[0])
    return pa.string() if getattr(type_, "unit", None) == "ns" else type_


def _spell(value: object) -> bytes:
    return (_to_json(value) if isinstance(value, list | dict) else str(value)).encode(
        errors="replace"
    )


_to_json = json.JSONEncoder(
    ensure_ascii=False, default=lambda v: "[binary]" if isinstance(v, bytes) else str(v)
).encode


def _offsets(text: pa.Array) -> NDArray[np.int32]:
    return np.frombuffer(text.buffers()[1], np.int32, len(text) + 1, 4 * text.offset)


def bits_of(array: pa.Array, buffer: int) -> NDArray[np.bool_]:
    """Buffer 0 says which values are not null, and buffer 1 holds a boolean array's values."""
    first, skip = divmod(array.offset, 8)
    packed = np.frombuffer(array.buffers()[buffer], np.uint8, offset=first)
    return np.unpackbits(packed, count=skip + len(array), bitorder="little")[skip:].view(np.bool_)
