"""Hears of changes in a local folder, and gives their paths once they have settled."""

import os
import re
import threading
import time
from collections import defaultdict
from typing import NamedTuple, Self

from watchdog import events
from watchdog.observers import Observer

from gazetteer.data.catalog.stored_paths import on_disk, storable
from gazetteer.data.sources.files.excludes import TOOL_FOLDERS, is_inside

#: A path has settled after so long without an event; a file that is still open, after longer.
_QUIET_SECONDS, _OPEN_SECONDS = 0.5, 3.0
_LONGEST_WAIT_SECONDS = 60
#: A path that was given so often within the period is given only after the longest wait. Each time
#: costs a reading, and a row in its history.
_OFTEN, _PERIOD_SECONDS = 10, 600
#: Beyond this, listing everything is about as quick.
MOST_PATHS = 20_000
_HEARD: list[type[events.FileSystemEvent]] = [
    *(events.FileCreatedEvent, events.FileModifiedEvent, events.FileClosedEvent),
    *(events.FileAttribEvent, events.FileMovedEvent, events.FileDeletedEvent),
    *(events.DirCreatedEvent, events.DirAttribEvent, events.DirMovedEvent, events.DirDeletedEvent),
    events.EventsLostEvent,
]


class _Wait(NamedTuple):
    since: float
    until: float


class SettlingPaths:
    """`root` stands for everything."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._waiting: dict[str, _Wait] = {}
        self._given: dict[str, list[float]] = defaultdict(list)
        self._lock = threading.Lock()

    def add(self, path: str, now: float, *, is_open: bool = False) -> None:
        with self._lock:
            if len(self._waiting) >= MOST_PATHS:
                path, self._waiting = self._root, {}
            since = self._waiting[path].since if path in self._waiting else now
            until = now + (_OPEN_SECONDS if is_open else _QUIET_SECONDS)
            given = self._given.get(path, [])
            if len(given) >= _OFTEN and given[-_OFTEN] > now - _PERIOD_SECONDS:
                until = max(until, given[-1] + _LONGEST_WAIT_SECONDS)
            self._waiting[path] = _Wait(since, min(until, since + _LONGEST_WAIT_SECONDS))

    def take(self, now: float) -> list[str]:
        with self._lock:
            settled = [path for path, wait in self._waiting.items() if wait.until <= now]
            for path in settled:
                del self._waiting[path]
                self._given[path] = [*self._given[path][-_OFTEN:], now]
            if len(self._given) > 2 * MOST_PATHS:
                # Files that were written once, as most are, need not be remembered.
                for path, times in list(self._given.items()):
                    if len(times) == 1 or times[-1] < now - _PERIOD_SECONDS:
                        del self._given[path]
            return settled


class FolderEvents(events.FileSystemEventHandler):
    """Entering raises `OSError` if the folder cannot be watched."""

    def __init__(self, location: str, excluded: str, home: str) -> None:
        self._location, self._root = location, on_disk(location)
        self._is_excluded = re.compile(excluded).match
        self._home = None if is_inside(self._root, home) else home
        self._paths = SettlingPaths(location)
        self._observer = Observer()
        self._was_deleted = False
        self.identity = identity_of(location)

    def __enter__(self) -> Self:
        self._observer.start()
        try:
            self._observer.schedule(self, self._root, recursive=True, event_filter=_HEARD)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._observer.stop()
        self._observer.join()

    @property
    def is_intact(self) -> bool:
        """Whether what is watched is still what the location names."""
        return not self._was_deleted and identity_of(self._location) == self.identity

    def settled(self) -> list[str]:
        return self._paths.take(time.monotonic())

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        # Those are made up for what a folder holds, which is listed with the folder.
        if event.is_synthetic:
            return
        if event.event_type == events.EVENT_TYPE_DELETED and event.src_path == self._root:
            self._was_deleted = True
        is_open = event.event_type == events.EVENT_TYPE_MODIFIED
        # One moment for both ends of a rename, so that they are given together.
        now = time.monotonic()
        for path in map(os.fsdecode, filter(None, (event.src_path, event.dest_path))):
            if self._matters(path):
                self._paths.add(storable(path), now, is_open=is_open)

    def _matters(self, path: str) -> bool:
        folders = path.removeprefix(self._root).split("/")[:-1]
        return (
            is_inside(path, self._root)
            and not (self._home and is_inside(path, self._home))
            and TOOL_FOLDERS.isdisjoint(folders)
            and not self._is_excluded(storable(path))
        )


def identity_of(location: str) -> tuple[int, int] | None:
    """It changes when a folder is replaced, or a disk is mounted there.

    None if nothing is there.
    """
    try:
        status = os.stat(on_disk(location))
    except OSError:
        return None
    return status.st_dev, status.st_ino
