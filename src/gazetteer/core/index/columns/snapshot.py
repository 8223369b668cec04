"""What an index holds at one commit. The manifest names its files, and is replaced in one step."""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, TypeVar
from weakref import WeakValueDictionary

from gazetteer.core.atomic_files import write_private
from gazetteer.core.index.columns.array_files import ArrayFile
from gazetteer.core.index.columns.field_layout import FieldLayout
from gazetteer.core.index.columns.row_sets import RowSet
from gazetteer.core.index.columns.segment import Segment
from gazetteer.core.index.columns.term_dictionary import DictionaryPart, TermDictionary

T = TypeVar("T")

MANIFEST, WRITER_LOCK = "manifest.json", "writer.lock"
# Snapshots share the files that they have in common, whose pages are then already mapped.
_open_files: WeakValueDictionary[Path, Any] = WeakValueDictionary()


@dataclass(frozen=True)
class LiveSegment:
    segment: Segment
    #: Lists the rows that have been removed.
    removals: ArrayFile | None = None

    @cached_property
    def rows(self) -> RowSet:
        everything = self.segment.all_rows
        if self.removals is None:
            return everything
        return everything.without(RowSet(self.segment.size, self.removals["rows"]))


class IndexSnapshot(NamedTuple):
    dictionary: TermDictionary
    segments: tuple[LiveSegment, ...]

    def file_names(self) -> set[str]:
        files = [part.file for part in self.dictionary.parts]
        files += [live.segment.file for live in self.segments]
        files += [live.removals for live in self.segments if live.removals]
        return {file.name for file in files}


def load_snapshot(folder: Path, layout: FieldLayout) -> IndexSnapshot:
    while True:
        manifest = (folder / MANIFEST).read_bytes()
        try:
            return _opened(folder, json.loads(manifest), layout)
        except FileNotFoundError:
            # A commit may have deleted the file since.
            if (folder / MANIFEST).read_bytes() == manifest:
                raise


def _opened(folder: Path, manifest: dict[str, Any], layout: FieldLayout) -> IndexSnapshot:
    parts = [_shared(folder / name, DictionaryPart) for name in manifest["terms"]]
    segments = []
    for name, removals in manifest["segments"]:
        segment = _shared(folder / name, lambda path: Segment(path, layout))
        segments.append(LiveSegment(segment, ArrayFile(folder / removals) if removals else None))
    return IndexSnapshot(TermDictionary(parts), tuple(segments))


def _shared(path: Path, open_file: Callable[[Path], T]) -> T:
    opened: T | None = _open_files.get(path)
    if opened is None:
        opened = _open_files[path] = open_file(path)
    return opened


def save_snapshot(folder: Path, snapshot: IndexSnapshot) -> None:
    """It is on the disk when this returns. A kill before then leaves the previous one."""
    for name in snapshot.file_names():
        with (folder / name).open("rb+") as file:
            os.fsync(file.fileno())
    manifest = {
        "terms": [part.file.name for part in snapshot.dictionary.parts],
        "segments": [
            (live.segment.file.name, live.removals and live.removals.name)
            for live in snapshot.segments
        ],
    }
    write_private(folder / MANIFEST, json.dumps(manifest))
    # The database forgets its outbox next, so the new name must be on the disk too.
    with suppress(PermissionError):  # Windows cannot open a folder.
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)


def delete_unused(folder: Path, *snapshots: IndexSnapshot) -> None:
    used = {MANIFEST, WRITER_LOCK}.union(*(snapshot.file_names() for snapshot in snapshots))
    for file in folder.iterdir():
        if file.name not in used:
            # Windows keeps a file that a reader has mapped; a later commit deletes it.
            with suppress(OSError):
                file.unlink()
