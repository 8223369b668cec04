"""Changes an index of columns. Nothing shows, or survives a kill, until a commit."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl
from filelock import FileLock

from gazetteer.core.index.columns.array_files import ArrayFile, write_arrays
from gazetteer.core.index.columns.dictionary_growth import first_dictionary, numbered
from gazetteer.core.index.columns.field_layout import FieldLayout
from gazetteer.core.index.columns.plan_builder import Planner
from gazetteer.core.index.columns.row_sets import RowSet
from gazetteer.core.index.columns.segment import Segment
from gazetteer.core.index.columns.segment_builder import SegmentBuilder
from gazetteer.core.index.columns.segment_merger import merge, merge_groups, needs_rewriting
from gazetteer.core.index.columns.snapshot import (
    WRITER_LOCK,
    IndexSnapshot,
    LiveSegment,
    delete_unused,
    load_snapshot,
    save_snapshot,
)
from gazetteer.core.index.engine_errors import explained
from gazetteer.core.index.index_definition import IndexDefinition
from gazetteer.core.query.tree import Node

#: Rows and tokens that wait in memory. To sort them takes about 50 bytes each.
_HEAVIEST_BUILDER = 2_000_000
#: Each segment holds a file open, and a rebuild writes hundreds before it commits.
_FLUSHES_PER_MERGE = 24
_BYTES_AT_ONCE = 16_000_000
_LOCK_WAIT_SECONDS = 10


def create_columns(folder: Path) -> None:
    save_snapshot(folder, IndexSnapshot(first_dictionary(folder), ()))


@contextmanager
def column_writer(folder: Path, definition: IndexDefinition) -> Iterator["ColumnWriter"]:
    # The lease is ours, but its last holder may still be running.
    lock = FileLock(folder / WRITER_LOCK, timeout=_LOCK_WAIT_SECONDS)
    with explained():
        lock.acquire()
    try:
        with explained():
            writer = ColumnWriter(folder, FieldLayout(definition))
        yield writer
    finally:
        lock.release()


class ColumnWriter:
    def __init__(self, folder: Path, layout: FieldLayout) -> None:
        self._folder, self._layout = folder, layout
        self._committed = load_snapshot(folder, layout)
        # What a writer left when it was killed, or ran out of disk.
        delete_unused(folder, self._committed)
        self._dictionary, self._segments = self._committed.dictionary, [*self._committed.segments]
        #: The rows that are left of the segments from which any were removed.
        self._left: dict[Segment, RowSet] = {}
        self._builder, self._flushes = SegmentBuilder(layout), 0

    def remove(self, query: Node) -> None:
        plan = Planner(self._layout, self._dictionary).plan(query)
        for live in self._committed.segments:
            rows = self._left.get(live.segment, live.rows)
            gone = plan.rows(live.segment, rows)
            if gone:
                self._left[live.segment] = rows.without(gone)

    def add(self, documents: pl.DataFrame) -> None:
        # Whole pages of text have a hundred times the tokens of headlines.
        rows = documents.height * _BYTES_AT_ONCE // max(documents.estimated_size(), 1)
        for some in documents.iter_slices(max(int(rows), 1)):
            self._builder.add(some)
            if self._builder.weight >= _HEAVIEST_BUILDER:
                with explained():
                    self._flush()
                    self._flushes += 1
                    if self._flushes % _FLUSHES_PER_MERGE == 0:
                        self._merge_uncommitted()

    def commit(self) -> None:
        with explained():
            self._flush()
            segments = [live for live in map(self._with_removals, self._segments) if live.rows]
            snapshot = IndexSnapshot(self._dictionary, tuple(self._merged(segments)))
            save_snapshot(self._folder, snapshot)
            self._committed, self._segments, self._left = snapshot, [*snapshot.segments], {}
            delete_unused(self._folder, snapshot)

    def _flush(self) -> None:
        builder, self._builder = self._builder, SegmentBuilder(self._layout)
        if builder.weight:
            numbers, self._dictionary = numbered(self._folder, self._dictionary, builder.terms)
            self._segments.append(self._opened(builder.write(self._folder, numbers)))

    def _merge_uncommitted(self) -> None:
        first = len(self._committed.segments)
        self._segments[first:] = self._merged(self._segments[first:])
        pending = IndexSnapshot(self._dictionary, tuple(self._segments))
        delete_unused(self._folder, self._committed, pending)

    def _merged(self, segments: list[LiveSegment]) -> list[LiveSegment]:
        return [
            self._opened(merge(self._folder, group)) if needs_rewriting(group) else group[0]
            for group in reversed(list(merge_groups(segments)))
        ]

    def _with_removals(self, live: LiveSegment) -> LiveSegment:
        if live.segment not in self._left:
            return live
        removed = {"rows": self._left[live.segment].rest().numbers.astype("uint32")}
        return LiveSegment(live.segment, ArrayFile(write_arrays(self._folder, "gone", removed, {})))

    def _opened(self, path: Path) -> LiveSegment:
        return LiveSegment(Segment(path, self._layout))
