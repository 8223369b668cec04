"""A file of named arrays as one dataset, with a column for each array.

Its values are read only where the arrays make a table: they have one dimension, of one length.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache, lru_cache
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa

from gazetteer.core.delimited.header_names import unique_names
from gazetteer.core.delimited.text_reader import MAX_COLUMNS
from gazetteer.core.errors import InputError
from gazetteer.data.formats.byte_source import WINDOWS
from gazetteer.data.formats.embedded_descriptions import METADATA, describe, label_values
from gazetteer.data.formats.format_errors import NotDataError, blaming_the_file
from gazetteer.data.formats.opened_table import OpenedTable
from gazetteer.data.formats.parsers.columnar import BATCH_BYTES, MAX_BATCH_ROWS
from gazetteer.data.formats.table_details import ArrayShape

_TEXT_KINDS = "SUOT"
_TEXT_BYTES = 64


@dataclass(slots=True)
class StoredArray:
    name: str
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    dimensions: tuple[str, ...] = ()
    attributes: Mapping[str, Any] = field(default_factory=dict)
    #: Gives a range of rows. None where the values must not be read.
    read: Callable[[slice], Any] | None = None
    #: For a type that NumPy lacks.
    type_name: str | None = None


def array_table(
    format: str,
    found: Iterable[StoredArray],
    attributes: Mapping[str, Any] | None = None,
    budget: int = 0,
) -> OpenedTable:
    """Of the values, it reads at most `budget` bytes."""
    arrays = list(islice(found, MAX_COLUMNS + 1))
    if not arrays:
        raise NotDataError("It holds no arrays.")
    if len(arrays) > MAX_COLUMNS:
        raise InputError(f"It holds more than {MAX_COLUMNS:,} arrays.")
    columns = _columns(arrays)
    schema = pa.schema({name: _arrow_type(column) for name, column in columns.items()})
    lengths = {column.shape[0] for column in columns.values() if column.shape}
    table = OpenedTable(format, schema, lambda: iter(()), sampled=True)
    if len(lengths) == 1 and all(map(_has_rows, columns.values())):
        table.rows = lengths.pop()
    if table.rows is not None and all(map(_is_readable_column, columns.values())):
        _read_values(table, list(columns.values()), budget)
    else:
        table.details.header_only = True
    table.details.arrays = _shapes(columns)
    _describe(table, columns, attributes or {})
    return table


def _columns(arrays: list[StoredArray]) -> dict[str, StoredArray]:
    """An array of records has a column for each field."""
    columns = []
    for array in arrays:
        if array.dtype.names:
            prefix = f"{array.name}." if len(arrays) > 1 else ""
            columns += [_field(array, name, prefix) for name in array.dtype.names]
        else:
            columns.append(array)
    return dict(zip(unique_names([column.name for column in columns]), columns, strict=True))


def _field(records: StoredArray, name: str, prefix: str) -> StoredArray:
    dtype, read = records.dtype[name], records.read
    column = StoredArray(prefix + name, dtype.base, records.shape + dtype.shape)
    if read:
        column.read = lambda rows: read(rows)[name]
    return column


def _has_rows(array: StoredArray) -> bool:
    """A matrix has them too, but a grid with named dimensions does not."""
    return len(array.shape) == 1 or (len(array.shape) == 2 and not array.dimensions)


def _is_readable_column(array: StoredArray) -> bool:
    return len(array.shape) == 1 and array.read is not None and _arrow_type(array) != pa.binary()


def _arrow_type(array: StoredArray) -> pa.DataType:
    is_packed = array.attributes and array.dtype.kind in "iuf" and _is_packed(array)
    return pa.float64() if is_packed else _plain_type(array.dtype)


@lru_cache(maxsize=64)
def _plain_type(dtype: np.dtype[Any]) -> pa.DataType:
    if dtype.kind in _TEXT_KINDS:
        return pa.string()
    if dtype.kind == "M":
        return pa.timestamp("us")
    if dtype.kind in "biuf" and dtype.itemsize <= 8:
        return pa.from_numpy_dtype(dtype.newbyteorder("="))
    return pa.binary()


def _is_packed(array: StoredArray) -> bool:
    return "scale_factor" in array.attributes or "add_offset" in array.attributes


def _shapes(columns: dict[str, StoredArray]) -> dict[str, ArrayShape]:
    """A model's thousands of tensors have few shapes, and each is made once."""

    @cache
    def shape(
        dtype: np.dtype[Any], name: str | None, sizes: tuple[int, ...], dimensions: tuple[str, ...]
    ) -> ArrayShape:
        name = name or ("string" if dtype.kind in _TEXT_KINDS else dtype.name)
        return ArrayShape(type=name, shape=list(sizes), dimensions=list(dimensions))

    return {
        name: shape(column.dtype, column.type_name, column.shape, column.dimensions)
        for name, column in columns.items()
    }


def _read_values(table: OpenedTable, columns: list[StoredArray], budget: int) -> None:
    rows = columns[0].shape[0]
    row_bytes = sum(_TEXT_BYTES if c.dtype.kind in "OT" else c.dtype.itemsize for c in columns)
    step = max(min(BATCH_BYTES // max(row_bytes, 1), MAX_BATCH_ROWS), 1)
    starts = range(0, rows, step)
    table.sampled = rows * row_bytes > budget
    if table.sampled:
        step = max(min(step, budget // row_bytes // WINDOWS), 1)
        starts = range(0, rows, max(rows // WINDOWS, step))
    schema = table.schema

    def batches() -> Iterator[pa.RecordBatch]:
        for start in starts:
            with blaming_the_file("file of arrays"):
                stretch = slice(start, min(start + step, rows))
                arrays = [_values(column, stretch) for column in columns]
            yield pa.RecordBatch.from_arrays(arrays, schema=schema)

    table.batches = batches


def _values(array: StoredArray, rows: slice) -> pa.Array:
    """Missing and packed values are marked as in the CF conventions."""
    assert array.read is not None
    values = np.asarray(array.read(rows))
    if array.dtype.kind in _TEXT_KINDS:
        return pa.array([_text(value) or None for value in values.tolist()], pa.string())
    values = values.astype(values.dtype.newbyteorder("="), copy=False)
    if array.dtype.kind == "M":
        return pa.array(values.astype("datetime64[us]"), from_pandas=True)
    missing = values != values
    for key in ("_FillValue", "missing_value"):
        if key in array.attributes:
            missing |= np.isin(values, array.attributes[key])
    if _is_packed(array):
        scale = array.attributes.get("scale_factor", 1)
        values = values.astype(np.float64) * scale + array.attributes.get("add_offset", 0)
    return pa.array(values, mask=missing if missing.any() else None)


def _describe(
    table: OpenedTable, columns: dict[str, StoredArray], attributes: Mapping[str, Any]
) -> None:
    about = _said(attributes, "summary", "description", "abstract", "comment")
    title = _said(attributes, "title")
    describe(
        table, METADATA, f"{title.rstrip('.')}. {about}" if title and about else title or about
    )
    for name, column in columns.items():
        own = column.attributes
        if not own:
            continue
        label = _said(own, "long_name", "description", "title", "standard_name")
        units = _said(own, "units", "unit")
        describe(table, METADATA, None, [(name, f"{label} ({units})" if units else label)])
        codes = np.ravel(own.get("flag_values", [])).tolist()
        meanings = [word.replace("_", " ") for word in _said(own, "flag_meanings").split()]
        label_values(table, name, dict(zip(codes, meanings, strict=False)))


def _said(attributes: Mapping[str, Any], *keys: str) -> str:
    """The text under the first of these keys that has some."""
    spelled = {key.lower(): key for key in attributes}
    for key in keys:
        value = attributes[spelled[key]] if key in spelled else None
        if isinstance(value, np.ndarray) and value.size == 1:
            value = value.item()
        if isinstance(value, str | bytes) and value.strip():
            return _text(value).strip()
    return ""


def _text(value: Any) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return "" if value is None else str(value)
