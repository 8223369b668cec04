"""Sets frames aside: the first few in memory, and the rest in a file that goes with the process."""

import io
import os
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import IO, NamedTuple

import polars as pl

MOST_ROWS_HELD = 150_000
_ROWS_PER_RUN, _ROWS_PER_PIECE = 250_000, 10_000


def pack(frame: pl.DataFrame) -> bytes:
    packed = io.BytesIO()
    frame.rechunk().write_ipc_stream(packed, compression="lz4")
    return packed.getvalue()


def unpack(packed: bytes, columns: Sequence[str] | None = None) -> pl.DataFrame:
    frame = pl.read_ipc_stream(io.BytesIO(packed), columns=list(columns) if columns else None)
    return frame[list(columns)] if columns else frame


class SetAside(NamedTuple):
    #: Gives the frame back, or else the columns that it is given.
    read: Callable[..., pl.DataFrame]
    rows_held: int


class Spill:
    def __init__(self, folder: Path) -> None:
        self._folder, self._rows = folder, 0
        self._file: IO[bytes] | None = None
        self._lock = threading.Lock()

    def put(self, frame: pl.DataFrame, replacing: SetAside | None = None) -> SetAside:
        with self._lock:
            self._rows -= replacing.rows_held if replacing else 0
            if self._rows + frame.height <= MOST_ROWS_HELD:
                self._rows += frame.height
                return SetAside(
                    lambda columns=None: frame[columns] if columns else frame, frame.height
                )
        packed = pack(frame)
        with self._lock:
            file = self._file = self._file or tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115
            start, size = file.seek(0, os.SEEK_END), file.write(packed)

        def read(columns: Sequence[str] | None = None) -> pl.DataFrame:
            with self._lock:
                file.seek(start)
                content = file.read(size)
            return unpack(content, columns)

        return SetAside(read, 0)

    def close(self) -> None:
        if self._file:
            self._file.close()


class PathSorter:
    """Sorts more rows than fit in memory, by merging sorted runs. A path is kept once."""

    def __init__(self, spill: Spill) -> None:
        self._spill = spill
        self._unsorted: list[pl.DataFrame] = []
        self._runs: list[Iterator[pl.DataFrame]] = []

    def add(self, rows: pl.DataFrame) -> None:
        self._unsorted.append(rows)
        if sum(map(len, self._unsorted)) >= _ROWS_PER_RUN:
            self._end_run()

    def _end_run(self) -> None:
        if self._unsorted:
            run = _sorted(self._unsorted)
            pieces = [
                self._spill.put(compacted(piece)) for piece in run.iter_slices(_ROWS_PER_PIECE)
            ]
            self._runs.append(piece.read() for piece in pieces)
            self._unsorted = []

    def merged_into(self, earlier: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        """`earlier` is sorted already, and gives way where a path is in both."""
        self._end_run()
        runs = [filter(len, run) for run in (earlier, *self._runs)]
        heads = {run: pl.DataFrame() for run in runs}
        while True:
            for run in [run for run, head in heads.items() if head.is_empty()]:
                heads[run] = next(run, heads[run])
            heads = {run: head for run, head in heads.items() if head.height}
            if not heads:
                return
            limit = min(head["path"][-1] for head in heads.values())
            taken = []
            for run, head in heads.items():
                if head["path"][0] <= limit:
                    end = head["path"].search_sorted(limit, "right")
                    taken.append(head[:end])
                    heads[run] = head[end:]
            yield _sorted(taken) if len(taken) > 1 else taken[0]


def _sorted(frames: list[pl.DataFrame]) -> pl.DataFrame:
    path = pl.col("path")
    return (
        pl.concat(frames).sort("path", maintain_order=True).filter(path.ne_missing(path.shift(-1)))
    )


def compacted(frame: pl.DataFrame) -> pl.DataFrame:
    """A few rows of a frame would keep all its text alive."""
    return frame.with_columns(pl.col(pl.String) + "")
