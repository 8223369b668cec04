"""NumPy's and safetensors' files, by their headers alone. So nothing is ever unpickled."""

import math
import zipfile
from collections.abc import Iterator
from functools import lru_cache
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from pydantic_core import from_json

from gazetteer.core.errors import InputError
from gazetteer.data.formats.byte_source import ByteSource
from gazetteer.data.formats.format_errors import blaming_the_file
from gazetteer.data.formats.opened_table import OpenedTable
from gazetteer.data.formats.parsers.array_tables import StoredArray, array_table

#: As in the safetensors library.
_MAX_HEADER_BYTES = 100_000_000
_TENSOR_TYPES = {"BOOL": "bool", "BF16": "bfloat16", "C64": "complex64"}
_TENSOR_KINDS = {"F": "float", "I": "int", "U": "uint"}


def open_numpy(source: ByteSource) -> OpenedTable:
    is_zipped = source.head.startswith(b"PK")
    with blaming_the_file("NumPy file"):
        if is_zipped:
            table = array_table("numpy", _zipped_arrays(source))
        else:
            with source.stream() as stream:
                array = _header("value", stream)
                size = stream.count + math.prod(array.shape) * array.dtype.itemsize
            if size > source.size and not source.compression and not array.dtype.hasobject:
                raise InputError("The NumPy file is cut off. Copy it again.")
            table = array_table("numpy", [array])
    if any(array.type == "object" for array in table.details.arrays.values()):
        table.note("It holds pickled Python objects, which are never loaded.")
    table.details.layout = "npz" if is_zipped else "npy"
    return table


def _zipped_arrays(source: ByteSource) -> Iterator[StoredArray]:
    with source.seekable() as file, zipfile.ZipFile(file) as archive:
        for name in archive.namelist():
            if name.endswith(".npy"):
                with archive.open(name) as member:
                    yield _header(name.removesuffix(".npy"), member)


def _header(name: str, file: IO[bytes] | Any) -> StoredArray:
    is_first_version = npy.read_magic(file) == (1, 0)
    read = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
    shape, _, dtype = read(file)
    return StoredArray(name, dtype, shape, type_name="object" if dtype.kind == "O" else None)


def open_safetensors(source: ByteSource) -> OpenedTable:
    with blaming_the_file("safetensors file"), source.stream() as stream:
        length = int.from_bytes(stream.read(8), "little")
        if length > _MAX_HEADER_BYTES:
            raise InputError("Its header claims more than 100 MB, so it is no safetensors file.")
        tensors = from_json(stream.read(length), cache_strings="keys")
        metadata = tensors.pop("__metadata__", None)
        end = max((tensor["data_offsets"][1] for tensor in tensors.values()), default=0)
        if stream.count + end > source.size and not source.compression:
            raise InputError("The safetensors file is cut off. Copy it again.")
        arrays = [_tensor(name, tensors[name]) for name in sorted(tensors)]
        table = array_table("safetensors", arrays, metadata)
    table.rows = None
    return table


def _tensor(name: str, header: dict[str, Any]) -> StoredArray:
    dtype, type_name = _tensor_type(header["dtype"])
    return StoredArray(name, dtype, tuple(header["shape"]), type_name=type_name)


@lru_cache(maxsize=64)
def _tensor_type(code: str) -> tuple[np.dtype[Any], str]:
    name = _TENSOR_TYPES.get(code) or _TENSOR_KINDS.get(code[0], code[0]) + code[1:].lower()
    return np.dtype(np.sctypeDict.get(name, np.float32)), name
