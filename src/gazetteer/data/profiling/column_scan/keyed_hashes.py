"""Keyed 64-bit hashes by published algorithms: XXH3 for text, and SplitMix64's finaliser for
numbers.
"""

from bisect import bisect_right
from itertools import repeat
from typing import TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

Hashes: TypeAlias = NDArray[np.uint64]
NULL = 0
#: Differs from NULL in the last bit alone, which checksums drop: CSV cannot tell the two apart.
BLANK = 1
#: Up to here a loop is about as fast as a call of Polars, and a worker with only small files need
#: not load it.
_FEW_TEXTS = 10_000
#: Mixing takes many passes, so it works on as many cells as stay in the processor's cache.
_CACHED_CELLS = 30_000


class SmallestHashes:
    """The smallest distinct ones among all that are added, in order."""

    def __init__(self, size: int) -> None:
        self._size = size
        self.hashes: Hashes = np.empty(0, np.uint64)

    def add(self, hashes: Hashes) -> None:
        fresh = hashes[hashes < self.hashes[-1]] if len(self.hashes) == self._size else hashes
        ordered = np.concatenate([self.hashes, fresh])
        ordered.sort()
        self.hashes = ordered[starts_of_runs(ordered)][: self._size].copy()


def starts_of_runs(ordered: NDArray[np.integer]) -> NDArray[np.bool_]:
    """Along the last axis."""
    starts = np.empty(ordered.shape, np.bool_)
    starts[..., :1] = True
    np.not_equal(ordered[..., 1:], ordered[..., :-1], out=starts[..., 1:])
    return starts


def sketch_of(smallest: Hashes, size: int) -> bytes:
    """Of distinct hashes in order, without null and blank.

    Only the upper four bytes of each are kept, so that none can be run backwards to its number.
    """
    skipped = bisect_right(smallest[:2].tolist(), BLANK)
    kept = smallest[skipped : skipped + size].astype("<u8", copy=False)
    return kept.view("<u4")[1::2].tobytes()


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
    hashes, step = np.empty(numbers.shape, np.uint64), _CACHED_CELLS // max(1, numbers.shape[1]) + 1
    for start in range(0, len(numbers), step):
        bits = hashes[start : start + step]
        np.add(numbers[start : start + step], 0.0, out=bits.view(np.float64))  # turns -0.0 into 0.0
        bits ^= int.from_bytes(secret[:8])
        mix(bits)
    return hashes


def hash_texts(texts: list[pa.Array], secret: bytes) -> Hashes:
    """One row for each array. What stands in the place of a null is undefined."""
    seed, column = int.from_bytes(secret[8:16]), pa.chunked_array(texts)
    if len(column) <= _FEW_TEXTS:
        values = column.to_pylist()
        if column.null_count:
            values = [text or b"" for text in values]
        hashes = np.fromiter(map(xxh3_64_intdigest, values, repeat(seed)), np.uint64, len(values))
    else:
        import polars as pl
        import polars_hash

        xxh3 = polars_hash.col("text").nchash.xxh3_64(seed=seed).fill_null(NULL)
        hashes = pl.Series("text", column).to_frame().select(xxh3).to_series().to_numpy()
    return hashes.reshape(len(texts), -1)
