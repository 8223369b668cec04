"""Lists local folders, in a worker. It opens no file."""

import os
import re
import stat
from functools import cache
from itertools import islice

from gazetteer.core.errors import InputError
from gazetteer.data.catalog.stored_paths import on_disk, storable
from gazetteer.data.sources.files.excludes import (
    EXCLUDED,
    TOOL_FOLDER,
    TOOL_FOLDERS,
    TOOL_MARKERS,
    is_inside,
)
from gazetteer.data.sources.files.local_access import (
    describe,
    everyone_enters,
    everyone_reaches,
    mode_lets_all_read,
)
from gazetteer.data.sources.listing_pages import PAGE_SIZE, FolderNames, ListingPage, SourceAddress

OWN_HOME = "Gazetteer's own home"
_HAS_HANDLES = os.scandir in os.supports_fd
_GONE = (FileNotFoundError, NotADirectoryError)


def list_folders(
    place: SourceAddress, start: list[str | FolderNames], excluded: str, home: str
) -> ListingPage:
    """Lists what `start` names and all below it, until the page is full.

    Without any, starts at the source. Files' access control lists are not looked at.
    """
    walk = _Walk(place.location, excluded, home)
    try:
        status = os.stat(walk.root)
        if not stat.S_ISDIR(status.st_mode):
            walk.add_file(walk.root, status, everyone_reaches(walk.root))
            return walk.finish()
        os.scandir(walk.root).close()
    except OSError as error:
        raise InputError(f"Cannot list {place.location}: {error.strerror}.") from None
    for work in start or [place.location]:
        walk.take_up(work)
    while walk.stack and walk.page.files < PAGE_SIZE:
        walk.visit(*walk.stack.pop())
    return walk.finish()


def _everyone_gets_in(folder: str) -> bool:
    try:
        return everyone_reaches(folder) and everyone_enters(folder, os.stat(folder).st_mode)
    except OSError:
        return False


class _Walk:
    def __init__(self, root: str, excluded: str, home: str) -> None:
        self.root, self.home, self.is_excluded = on_disk(root), home, re.compile(excluded).match
        self.page = ListingPage()
        #: Folders to visit, each with whether everyone can get as far as it.
        self.stack: list[tuple[str, bool]] = []
        self.is_open = cache(_everyone_gets_in)
        self.numbers: dict[tuple[int, int, int, bool], int] = {}

    def take_up(self, work: str | FolderNames) -> None:
        folder = on_disk(work if isinstance(work, str) else work.folder)
        real = os.path.realpath(folder) if os.path.islink(folder) else folder
        reachable = self.is_open(os.path.dirname(real))
        if isinstance(work, str):
            self.stack.append((folder, reachable))
        else:
            self.visit(folder, reachable, work.names())

    def visit(self, folder: str, reachable: bool, names: list[str] | None = None) -> None:
        try:
            # Through a handle, the system need not follow each file's whole path.
            handle = os.open(folder, os.O_RDONLY | os.O_DIRECTORY) if _HAS_HANDLES else None
            try:
                status = os.stat(folder if handle is None else handle)
                if names is None:
                    names = self.names_in(folder, handle)
                reachable = reachable and everyone_enters(folder, status.st_mode)
                self.add_all(folder, handle, names, reachable, status.st_dev)
            finally:
                if handle is not None:
                    os.close(handle)
        except OSError as error:
            if folder == self.root or not isinstance(error, _GONE):
                reason = f"The folder cannot be listed: {error.strerror}"
                self.page.unreadable[f"{folder}/"] = reason

    def names_in(self, folder: str, handle: int | None) -> list[str]:
        """Those of a large folder are left in shares, for all the workers."""
        with os.scandir(folder if handle is None else handle) as entries:
            names = [entry.name for entry in islice(entries, PAGE_SIZE)]
            if folder != self.root and not TOOL_MARKERS.isdisjoint(names):
                self.page.skipped[f"{folder}/"] = TOOL_FOLDER
                return []
            if len(names) < PAGE_SIZE:
                return names
            while names:
                self.page.pending.append(FolderNames.of(storable(folder), names))
                names = [entry.name for entry in islice(entries, PAGE_SIZE)]
        return []

    def add_all(
        self, folder: str, handle: int | None, names: list[str], reachable: bool, device: int
    ) -> None:
        start = os.path.join(folder, "")
        for name in names:
            path = start + name
            try:
                status = os.lstat(path if handle is None else name, dir_fd=handle)
                if stat.S_ISREG(status.st_mode):
                    self.add_file(path, status, reachable)
                else:
                    self.add_other(path, status, reachable, device)
            except OSError as error:
                # A link that leads nowhere is still there.
                if not isinstance(error, _GONE) or os.path.lexists(path):
                    self.page.unreadable[path] = f"It cannot be reached: {error.strerror}"

    def add_file(self, path: str, status: os.stat_result, reachable: bool) -> None:
        key = (status.st_uid, status.st_gid, status.st_mode, reachable)
        number = self.numbers.get(key)
        if number is None:
            if not stat.S_ISREG(status.st_mode):
                self.page.skipped[path] = "A pipe, socket or device"
                return
            access = describe(*key[:3], reachable and mode_lets_all_read(status.st_mode))
            number = self.numbers[key] = self.page.number_of(access)
        stored = path if path.isascii() else storable(path)
        # `cp -p` and `rsync -t` can rewrite a file and keep its size and time, but not its change
        # time.
        self.page.add(stored, status.st_size, status.st_mtime, number, status.st_ctime_ns)

    def add_other(self, path: str, status: os.stat_result, reachable: bool, device: int) -> None:
        is_link = stat.S_ISLNK(status.st_mode)
        status, target = (os.stat(path), os.path.realpath(path)) if is_link else (status, path)
        if is_link and is_inside(target, self.home) and not is_inside(self.root, self.home):
            self.page.skipped[path] = OWN_HOME
        elif not stat.S_ISDIR(status.st_mode):
            self.add_file(path, status, reachable and everyone_reaches(target))
        elif self.may_enter(path, target):
            if status.st_dev != device:
                self.page.mounts.append(path)
            if is_link:
                self.page.links[storable(path)] = storable(target)
            else:
                self.stack.append((path, reachable))

    def may_enter(self, path: str, target: str) -> bool:
        if target == self.home:
            reason = OWN_HOME
        elif os.path.basename(path) in TOOL_FOLDERS:
            reason = TOOL_FOLDER
        elif self.is_excluded(path if path.isascii() else storable(path)):
            reason = EXCLUDED
        else:
            return True
        self.page.skipped[f"{path}/"] = reason
        return False

    def finish(self) -> ListingPage:
        page = self.page
        page.skipped = {storable(path): reason for path, reason in page.skipped.items()}
        page.unreadable = {storable(path): reason for path, reason in page.unreadable.items()}
        page.mounts = list(map(storable, page.mounts))
        page.pending += [storable(folder) for folder, _ in self.stack]
        return page
