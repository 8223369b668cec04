"""Draws rows evenly from a stream of unknown length."""

import numpy as np
from numpy.typing import NDArray

from gazetteer.data.profiling.column_scan.cell_values import Cells
from gazetteer.data.profiling.column_scan.keyed_hashes import Hashes, mix

#: Row numbers of a sample fit in this many bits.
ROW_BITS = 20
_MAX_BYTES = 48 << 20


class Sampler:
    """Each row draws a ticket from its number, and the rows with the lowest tickets stay."""

    def __init__(self, width: int, size: int) -> None:
        self._width, self._size = width, size
        self._parts: list[Cells] = []
        self._row_numbers: list[NDArray[np.intp]] = []
        self._seen = self._held = self._bytes = 0
        self._cutoff: int | None = None

    def draw(self, rows: int) -> NDArray[np.intp] | None:
        """Which of the next rows `add` must be given. None means all."""
        numbers = np.arange(self._seen, self._seen + rows)
        self._seen += rows
        drawn = None if self._cutoff is None else np.flatnonzero(_tickets(numbers) <= self._cutoff)
        self._row_numbers.append(numbers if drawn is None else numbers[drawn])
        return drawn

    def add(self, cells: Cells) -> None:
        self._hold(cells)
        if self._held > 2 * self._size or self._bytes > 2 * _MAX_BYTES:
            self._thin()

    def finish(self) -> Cells:
        if not self._parts:
            return Cells(np.empty((self._width, 0)), np.empty((self._width, 0), np.uint64), {})
        if self._held > self._size or self._bytes > _MAX_BYTES:
            self._thin()
        return Cells.join(self._parts)

    def _hold(self, cells: Cells) -> None:
        self._parts.append(cells)
        self._held += cells.hashes.shape[1]
        self._bytes += 2 * cells.hashes.nbytes + sum(text.nbytes for text in cells.texts.values())

    def _thin(self) -> None:
        size = max(1, min(self._size, self._held, self._held * _MAX_BYTES // self._bytes))
        cells, numbers = Cells.join(self._parts), np.concatenate(self._row_numbers)
        tickets = _tickets(numbers)
        self._cutoff = int(np.partition(tickets, size - 1)[size - 1])
        rows = np.flatnonzero(tickets <= self._cutoff)
        self._parts, self._row_numbers, self._held, self._bytes = [], [numbers[rows]], 0, 0
        self._hold(cells.take(rows))


def _tickets(row_numbers: NDArray[np.intp]) -> Hashes:
    return mix((row_numbers + 1).astype(np.uint64))
