"""Keeps the hash of every cell, on disk when they are many, so that counts and keys are exact in
bounded memory.
"""

import threading
from collections.abc import Sequence
from io import BufferedRandom
from tempfile import TemporaryFile
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gazetteer.data.profiling.column_scan.coded_columns import Coding
from gazetteer.data.profiling.column_scan.keyed_hashes import Hashes, SmallestHashes

#: How many of a column's smallest hashes estimate its distinct count past the limit. The error is
#: about 1.6%.
ESTIMATE_SIZE = 4096
_MEMORY_BYTES = 32 << 20


class _Spilled(NamedTuple):
    offset: int
    size: int
    dtype: np.dtype[Any]


_Kept: TypeAlias = NDArray[Any] | _Spilled


class _KeptCoding(NamedTuple):
    codes: _Kept
    #: The hashes of the values that several rows have, and how many rows after the first.
    repeated: _Kept
    repeats: _Kept


class HashStore:
    def __init__(self, width: int, row_limit: int) -> None:
        self.width, self.rows = width, 0
        #: The smallest hashes of each column in the rows past the limit. Empty while all rows are
        #: kept.
        self.overflow: list[SmallestHashes] = []
        self._row_limit = row_limit
        #: For each column, its pieces in order.
        self._pieces: list[list[tuple[_Kept, _KeptCoding | None]]] = [[] for _ in range(width)]
        #: The first pieces stay in memory, and the others go to the file.
        self._bytes = 0
        self._file: BufferedRandom | None = None
        self._reading = threading.Lock()

    def expect(self, rows: int) -> None:
        """Each column is then given this many more."""
        if self.rows < self._row_limit:
            self.rows += rows
        elif not self.overflow:
            self.overflow = [SmallestHashes(ESTIMATE_SIZE) for _ in range(self.width)]

    def add(self, first: int, matrix: Hashes, coding: Coding | None = None) -> None:
        """The matrix has a row for each column from `first` on."""
        for position, hashes in enumerate(matrix, first):
            if self.overflow:
                self.overflow[position].add(hashes)
            else:
                kept_coding = coding and self._keep_coding(hashes, coding)
                self._pieces[position].append((self._keep(hashes), kept_coding))

    def read(self, position: int, rows: int | None = None) -> Hashes:
        """A fresh array of the hash in each of the first `rows` rows, or in all."""
        wanted = min(rows or self.rows, self.rows)
        parts, count = [], 0
        for kept, coding in self._pieces[position]:
            if count >= wanted:
                break
            hashes = self._load(kept)
            parts.append(hashes.take(self._load(coding.codes)) if coding else hashes)
            count += len(parts[-1])
        return np.concatenate(parts)[:wanted]

    def count_kept(self, position: int) -> int:
        """The length of a column in `read_kept`."""
        return sum(kept.size for kept, _ in self._pieces[position])

    def read_kept(self, positions: Sequence[int]) -> Hashes:
        """A fresh matrix of every hash in these columns, but for the repeats that codes stand for.

        The columns must agree in `count_kept`.
        """
        matrix = np.empty((len(positions), self.count_kept(positions[0])), np.uint64)
        for row, position in zip(matrix, positions, strict=True):
            start = 0
            for kept, _ in self._pieces[position]:
                self._fill(row[start : start + kept.size], kept)
                start += kept.size
        return matrix

    def count_repeats(self, position: int, asked: Hashes) -> NDArray[np.intp]:
        """How many times `read_kept` leaves out each of these hashes."""
        counts = np.zeros(len(asked), np.intp)
        for _, coding in self._pieces[position]:
            if coding:
                found, places = np.nonzero(asked[:, np.newaxis] == self._load(coding.repeated))
                np.add.at(counts, found, self._load(coding.repeats)[places])
        return counts

    def close(self) -> None:
        self._pieces.clear()
        if self._file:
            self._file.close()

    def _keep_coding(self, hashes: Hashes, coding: Coding) -> _KeptCoding:
        codes = coding.codes.astype(np.min_scalar_type(len(hashes)))
        repeated = np.flatnonzero(coding.counts > 1)
        return _KeptCoding(*map(self._keep, (codes, hashes[repeated], coding.counts[repeated] - 1)))

    def _keep(self, array: NDArray[Any]) -> _Kept:
        self._bytes += array.nbytes
        if self._bytes <= _MEMORY_BYTES:
            return array
        self._file = self._file or TemporaryFile()  # noqa: SIM115
        spilled = _Spilled(self._file.tell(), array.size, array.dtype)
        self._file.write(array.data)
        return spilled

    def _load(self, kept: _Kept) -> NDArray[Any]:
        if not isinstance(kept, _Spilled):
            return kept
        array = np.empty(kept.size, kept.dtype)
        self._fill(array, kept)
        return array

    def _fill(self, array: NDArray[Any], kept: _Kept) -> None:
        if not isinstance(kept, _Spilled):
            array[:] = kept
        elif self._file:
            with self._reading:
                self._file.seek(kept.offset)
                self._file.readinto(array.data)
