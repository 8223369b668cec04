"""Keeps the hash of every cell, on disk when they are many, so that counts and keys are exact in bounded memory."""

import threading
from collections.abc import Sequence
from tempfile import SpooledTemporaryFile

import numpy as np

from gazetteer.data.analysers.reading.hashing import Hashes

#: How many of a column's smallest hashes estimate its distinct count past the limit. The error is about 1.6%.
ESTIMATE_SIZE = 4096
_MEMORY_BYTES = 32 << 20


class HashStore:
    def __init__(self, width: int, row_limit: int) -> None:
        self.width, self.rows = width, 0
        #: The smallest hashes of each column in the rows past the limit. Empty while all rows are kept.
        self.overflow: list[Hashes] = []
        self._row_limit = row_limit
        self._file = SpooledTemporaryFile(_MEMORY_BYTES)  # noqa: SIM115
        self._lengths: list[int] = []
        self._reading = threading.Lock()

    def add(self, *matrices: Hashes) -> None:
        """The matrices together have one row for each column."""
        if self.rows < self._row_limit:
            for matrix in matrices:
                self._file.write(matrix.data)
            self._lengths.append(matrices[0].shape[1])
            self.rows += self._lengths[-1]
            return
        self.overflow = self.overflow or [np.empty(0, np.uint64)] * self.width
        for position, row in enumerate(row for matrix in matrices for row in matrix):
            kept = self.overflow[position]
            fresh = row[row < kept[-1]] if len(kept) == ESTIMATE_SIZE else row
            self.overflow[position] = np.union1d(kept, fresh)[:ESTIMATE_SIZE]

    def read(self, positions: Sequence[int], rows: int | None = None) -> Hashes:
        """A fresh matrix of these columns, in the first `rows` rows or in all."""
        matrix = np.empty((len(positions), min(rows or self.rows, self.rows)), np.uint64)
        start = 0
        with self._reading:
            for length in self._lengths:
                if start >= matrix.shape[1]:
                    break
                for row, position in zip(matrix, positions, strict=True):
                    self._file.seek(8 * (start * self.width + position * length))
                    self._file.readinto(row[start : start + length].data)
                start += length
        return matrix

    def close(self) -> None:
        self._file.close()
