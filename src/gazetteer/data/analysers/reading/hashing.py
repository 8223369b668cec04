"""Keyed 64-bit hashes by published algorithms: XXH3 for text, and SplitMix64's finaliser for numbers."""

from functools import cache
from typing import TypeAlias

import numpy as np
import polars as pl
import polars_hash
import pyarrow as pa
from numpy.typing import NDArray

Hashes: TypeAlias = NDArray[np.uint64]
NULL = 0
#: Differs from NULL in the last bit alone, which checksums drop: CSV cannot tell the two apart.
BLANK = 1


def mix(values: Hashes) -> Hashes:
    """Works in place."""
    shifted = values >> 30
    values ^= shifted
    values *= 0xBF58476D1CE4E5B9
    values ^= np.right_shift(values, 27, out=shifted)
    values *= 0x94D049BB133111EB
    values ^= np.right_shift(values, 31, out=shifted)
    return values


def hash_numbers(numbers: NDArray[np.float64], secret: bytes) -> Hashes:
    bits = (numbers + 0.0).view(np.uint64)  # the addition turns -0.0 into 0.0
    bits ^= int.from_bytes(secret[:8])
    return mix(bits)


def hash_texts(texts: list[pa.Array], secret: bytes) -> Hashes:
    """One row for each array. What stands in the place of a null is undefined."""
    frame = pl.Series("text", pa.chunked_array(texts)).to_frame()
    hashes = frame.select(_xxh3(secret)).to_series()
    return (hashes.fill_null(NULL) if hashes.has_nulls() else hashes).to_numpy().reshape(len(texts), -1)


@cache
def _xxh3(secret: bytes) -> pl.Expr:
    return polars_hash.col("text").nchash.xxh3_64(seed=int.from_bytes(secret[8:16]))
