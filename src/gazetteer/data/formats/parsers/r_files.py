"""R's saved objects. They are parsed as data: no R code in them is ever run."""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
from rdata.conversion import convert_char
from rdata.parser import RObject, RObjectType

from gazetteer.core.delimited.header_names import unique_names
from gazetteer.core.errors import InputError
from gazetteer.data.formats.byte_source import ByteSource
from gazetteer.data.formats.embedded_descriptions import METADATA, describe, label_values
from gazetteer.data.formats.format_errors import ContainerError, NotDataError, blaming_the_file
from gazetteer.data.formats.opened_table import OpenedTable
from gazetteer.data.formats.parsers.array_tables import StoredArray, array_table
from gazetteer.data.formats.parsers.r_serialisation import parse_r

_MAX_BYTES = 256 << 20
_MAX_DEPTH = 3
_VECTORS = (RObjectType.LGL, RObjectType.INT, RObjectType.REAL, RObjectType.STR)


def open_r(source: ByteSource) -> OpenedTable:
    content = source.content(_MAX_BYTES, "an R file")
    is_workspace = content.startswith(b"RD")
    with blaming_the_file("R file"), warnings.catch_warnings(action="ignore"):
        parsed = parse_r(content)
        objects = _Objects(parsed.extra.encoding or "utf-8")
        found = dict(objects.inside(parsed.object, ()))
        table = _chosen(objects, found, source.target.part)
    table.details.layout = "workspace" if is_workspace else "object"
    return table


def _chosen(
    objects: "_Objects", found: dict[tuple[str, ...], RObject], part: str | None
) -> OpenedTable:
    frames = {"$".join(path): path for path in found if objects.is_frame(found[path])}
    if part is None and len(frames) > 1:
        raise ContainerError("rdata", list(frames))
    if part is not None and part not in frames:
        raise InputError(f"It has no data frame '{part}' any more. Scan it again.")
    if frames:
        path = frames[part or next(iter(frames))]
        table = objects.table(found[path])
        table.details.records_path = list(path)
        return table
    if not found:
        raise NotDataError("It holds R objects, but no data frame, matrix or vector.")
    return array_table("rdata", [objects.array(path, each) for path, each in found.items()])


def _resolved(value: RObject) -> RObject:
    return value.referenced_object or value


class _Objects:
    """Converts only what is needed, so that a model or a function beside a table does no harm."""

    def __init__(self, encoding: str) -> None:
        self._encoding = encoding

    def inside(
        self, value: RObject, path: tuple[str, ...]
    ) -> Iterator[tuple[tuple[str, ...], RObject]]:
        """The data frames and vectors, each with the names that lead to it."""
        kind = value.info.type
        if kind in _VECTORS or self.is_frame(value):
            yield path, value
        elif kind is RObjectType.LIST and not path:
            for name, item in self._pairs(value):
                yield from self.inside(item, (name,))
        elif kind is RObjectType.VEC and len(path) < _MAX_DEPTH:
            # A list with a class is a model or the like.
            items = [] if self._attribute(value, "class") else value.value
            names = self._attribute(value, "names") or [None] * len(items)
            for place, item in enumerate(items):
                yield from self.inside(item, (*path, names[place] or f"[[{place + 1}]]"))

    def is_frame(self, value: RObject) -> bool:
        is_list = value.info.type is RObjectType.VEC
        return is_list and "data.frame" in self._attribute(value, "class")

    def array(self, path: tuple[str, ...], value: RObject) -> StoredArray:
        shape = tuple(self._attribute(value, "dim")) or (len(value.value),)
        dtype = np.dtype(str) if value.info.type is RObjectType.STR else value.value.dtype
        return StoredArray("$".join(path) or "value", dtype, shape)

    def table(self, frame: RObject) -> OpenedTable:
        names = unique_names([name or "" for name in self._attribute(frame, "names")])
        columns = dict(zip(names, frame.value, strict=True))
        plain = {name: column for name, column in columns.items() if self._is_plain(column)}
        arrays = {name: self._column(column) for name, column in plain.items()}
        row_names = self._attribute(frame, "row.names")
        if row_names and isinstance(row_names[0], str) and not row_names[0].isdecimal():
            arrays = {"row.names": pa.array(row_names)} | arrays
        table = OpenedTable.from_arrow("rdata", pa.table(arrays))
        if len(plain) < len(columns):
            left_out = ", ".join(f"'{name}'" for name in columns if name not in plain)
            table.note(f"Columns of lists, matrices or complex numbers are left out: {left_out}.")
        titles = self._attribute(frame, "label") or self._attribute(frame, "comment")
        describe(table, METADATA, next(iter(titles), None))
        for name, column in plain.items():
            labels = self._attribute(column, "label")
            describe(table, METADATA, None, [(name, label) for label in labels[:1]])
            label_values(table, name, self._value_labels(column))
        return table

    def _is_plain(self, column: RObject) -> bool:
        is_matrix = self._attribute(column, "dim")[1:] not in ([], [1])
        return column.info.type in _VECTORS and not is_matrix

    def _value_labels(self, column: RObject) -> dict[Any, Any]:
        """As the package haven keeps them."""
        codes = dict(self._pairs(column.attributes)).get("labels")
        if codes is None or codes.info.type not in _VECTORS:
            return {}
        labels = self._attribute(codes, "names")
        return dict(zip(self._values(codes).to_pylist(), labels, strict=False))

    def _column(self, column: RObject) -> pa.Array:
        classes = self._attribute(column, "class")
        if "integer64" in classes:
            whole = np.asarray(column.value, np.float64).view(np.int64)
            return pa.array(whole, mask=whole == np.iinfo(np.int64).min)
        values = self._values(column)
        if "factor" in classes:
            levels = pa.array([None, *self._attribute(column, "levels")], pa.string())
            return levels.take(values)
        if "Date" in classes:
            return _whole(values, 1).cast(pa.int32()).cast(pa.date32())
        if "POSIXct" in classes:
            return _whole(values, 10**6).cast(pa.timestamp("us", "UTC"))
        return values

    def _values(self, vector: RObject) -> pa.Array:
        if vector.info.type is RObjectType.STR:
            return pa.array(self._texts(vector), pa.string())
        return pa.array(vector.value, from_pandas=True)

    def _texts(self, vector: RObject) -> list[str | None]:
        # Converted as a whole, every text would take the room of the longest.
        texts = (convert_char(each, default_encoding=self._encoding) for each in vector.value)
        return [
            text.decode(errors="replace") if isinstance(text, bytes) else text for text in texts
        ]

    def _attribute(self, value: RObject, name: str) -> list[Any]:
        for key, found in self._pairs(value.attributes):
            if key == name and found.info.type in _VECTORS:
                return list(self._values(found).to_pylist())
        return []

    def _pairs(self, pairs: RObject | None) -> Iterator[tuple[str, RObject]]:
        while pairs is not None and pairs.info.type is RObjectType.LIST:
            item, rest = pairs.value
            if pairs.tag:
                name = _resolved(pairs.tag).value.value
                yield name.decode(self._encoding, "replace"), _resolved(item)
            pairs = rest


def _whole(numbers: pa.Array, factor: int) -> pa.Array:
    """R's times may have fractions, and may be infinite."""
    scaled = numbers.cast(pa.float64()).to_numpy(zero_copy_only=False) * factor
    rounded = np.floor(scaled) if factor == 1 else np.round(scaled)
    return pa.array(rounded.astype(np.int64), mask=~np.isfinite(scaled))
