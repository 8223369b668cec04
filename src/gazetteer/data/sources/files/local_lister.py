"""Lists local folders, in a worker. It opens no file."""

import os
import re
import stat
from itertools import islice
from operator import attrgetter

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
from gazetteer.data.sources.listing_pages import (
    PAGE_SIZE,
    FolderNames,
    ListingPage,
    SourceAddress,
    Subfolder,
)

OWN_HOME = "Gazetteer's own home"
_HAS_HANDLES = os.scandir in os.supports_fd
_FILES_AT_ONCE = 500
_RIGHTS = attrgetter("st_uid", "st_gid", "st_mode")
_GONE = (FileNotFoundError, NotADirectoryError)
_Work = str | Subfolder | FolderNames


def list_folders(place: SourceAddress, start: list[_Work], excluded: str, home: str) -> ListingPage:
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


class _Walk:
    def __init__(self, root: str, excluded: str, home: str) -> None:
        self.root, self.home, self.is_excluded = on_disk(root), home, re.compile(excluded).match
        self.page = ListingPage()
        #: Folders to visit, each with whether everyone can get as far as it.
        self.stack: list[tuple[str, bool]] = []
        #: Files that are not in the page yet, by whether everyone can get as far as them.
        self.found: dict[bool, list[tuple[str, os.stat_result]]] = {False: [], True: []}

    def take_up(self, work: _Work) -> None:
        if isinstance(work, Subfolder):
            self.stack.append((on_disk(work.path), work.is_reachable))
        elif isinstance(work, FolderNames):
            folder = on_disk(work.folder)
            self.visit(folder, everyone_reaches(folder), work.names())
        else:
            self.stack.append((on_disk(work), everyone_reaches(on_disk(work))))

    def visit(self, folder: str, reachable: bool, names: list[str] | None = None) -> None:
        try:
            # Through a handle, the system need not follow each file's whole path.
            handle = os.open(folder, os.O_RDONLY | os.O_DIRECTORY) if _HAS_HANDLES else None
            try:
                status = os.stat(folder if handle is None else handle)
                if names is None:
                    names = self.names_in(folder, handle)
                reachable = reachable and everyone_enters(handle or folder, status.st_mode)
                for start in range(0, len(names), _FILES_AT_ONCE):
                    some = names[start : start + _FILES_AT_ONCE]
                    self.add_all(folder, handle, some, reachable, status.st_dev)
                    if len(self.found[reachable]) >= _FILES_AT_ONCE:
                        self.add_found()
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
        start = folder.rstrip("/") + "/"
        for name in names:
            path = start + name
            try:
                status = os.lstat(path if handle is None else name, dir_fd=handle)
                if stat.S_ISREG(status.st_mode):
                    self.found[reachable].append((path, status))
                else:
                    self.add_other(path, status, reachable, device)
            except OSError as error:
                # A link that leads nowhere is still there.
                if not isinstance(error, _GONE) or os.path.lexists(path):
                    self.page.unreadable[path] = f"It cannot be reached: {error.strerror}"

    def add_file(self, path: str, status: os.stat_result, reachable: bool) -> None:
        if stat.S_ISREG(status.st_mode):
            self.found[reachable].append((path, status))
        else:
            self.page.skipped[path] = "A pipe, socket or device"

    def add_found(self) -> None:
        """A column at a time, which takes a third of the time of a file at a time."""
        page = self.page
        for reachable, found in self.found.items():
            if not found:
                continue
            paths, statuses = zip(*found, strict=True)
            found.clear()
            rights = list(map(_RIGHTS, statuses))
            numbers = {
                one: page.number_of(describe(*one, reachable and mode_lets_all_read(one[-1])))
                for one in set(rights)
            }
            page.add_columns(
                [path if path.isascii() else storable(path) for path in paths],
                [status.st_size for status in statuses],
                [status.st_mtime for status in statuses],
                [numbers[one] for one in rights],
                # `cp -p` and `rsync -t` can rewrite a file and keep its size and time, but not its
                # change time.
                [status.st_ctime_ns for status in statuses],
            )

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
        elif path.rpartition("/")[2] in TOOL_FOLDERS:
            reason = TOOL_FOLDER
        elif self.is_excluded(path if path.isascii() else storable(path)):
            reason = EXCLUDED
        else:
            return True
        self.page.skipped[f"{path}/"] = reason
        return False

    def finish(self) -> ListingPage:
        self.add_found()
        page = self.page
        page.skipped = {storable(path): reason for path, reason in page.skipped.items()}
        page.unreadable = {storable(path): reason for path, reason in page.unreadable.items()}
        page.mounts = list(map(storable, page.mounts))
        page.pending += [Subfolder(storable(path), reachable) for path, reachable in self.stack]
        return page
