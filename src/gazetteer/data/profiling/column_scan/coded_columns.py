"""Long columns of few values, as those values and a code for each row.

All that is worked out for a cell is then worked out once for each value.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import types

from gazetteer.data.profiling.column_scan.cell_values import PLAIN_TEXT, bits_of, stored_numbers

#: Coding pays where there are this many rows for each value.
_ROWS_PER_VALUE = 3
_GLANCE = 1000


class Coding(NamedTuple):
    #: For each row, the place of its value.
    codes: NDArray[np.intp]
    #: How many rows have each value: at least one.
    counts: NDArray[np.intp]


def coded(array: pa.Array) -> tuple[pa.Array, Coding | None]:
    """The values may repeat, and may be null. Without a coding, there is one for each row."""
    most = len(array) // _ROWS_PER_VALUE
    if array.null_count >= len(array) - most:
        return _without_nulls(array)
    if array.type in PLAIN_TEXT and _looks_repetitive(array):
        array = array.dictionary_encode()
    if isinstance(array, pa.DictionaryArray):
        if len(array.dictionary) > most:
            return array.dictionary_decode(), None
        return _counted(array.dictionary, stored_numbers(array.indices).astype(np.intp), array)
    if types.is_boolean(array.type):
        return _counted(pa.array([False, True]), bits_of(array, 1).astype(np.intp), array)
    if types.is_signed_integer(array.type) or types.is_date32(array.type):
        numbers = stored_numbers(array)
        present = numbers[bits_of(array, 0)] if array.null_count else numbers
        low, high = int(present.min()), int(present.max())
        if high - low < most:
            between = (low + np.arange(high - low + 1)).astype(numbers.dtype)
            codes = np.subtract(numbers, low, dtype=np.intp)
            return _counted(pa.array(between).view(array.type), codes, array)
    return array, None


def decoded_array(array: pa.Array) -> pa.Array:
    return array.dictionary_decode() if isinstance(array, pa.DictionaryArray) else array


def _looks_repetitive(array: pa.Array) -> bool:
    start = array[:_GLANCE]
    return len(start.unique()) * _ROWS_PER_VALUE < len(start)


def _without_nulls(array: pa.Array) -> tuple[pa.Array, Coding | None]:
    """One null stands for all."""
    codes = np.zeros(len(array), np.intp)
    if array.null_count == len(array):
        return decoded_array(array[:1]), Coding(codes, np.array([len(array)]))
    if types.is_string_view(array.type) or types.is_binary_view(array.type):
        return array, None  # Arrow cannot pick rows of these.
    is_valid = bits_of(array, 0)
    rows = np.concatenate([[is_valid.argmin()], np.flatnonzero(is_valid)])
    codes[rows] = np.arange(len(rows))
    counts = np.ones(len(rows), np.intp)
    counts[0] = array.null_count
    return decoded_array(array.take(rows)), Coding(codes, counts)


def _counted(values: pa.Array, codes: NDArray[np.intp], array: pa.Array) -> tuple[pa.Array, Coding]:
    """Adds a null where `array` has any, and leaves out the values that no row has."""
    null = len(values)
    if array.null_count:
        codes = np.where(bits_of(array, 0), codes, null)
    counts = np.bincount(codes)
    used = np.flatnonzero(counts)
    if len(used) < len(counts):
        codes = (np.cumsum(counts > 0) - 1).take(codes)
    return values.take(pa.array(used, mask=used == null)), Coding(codes, counts[used])
