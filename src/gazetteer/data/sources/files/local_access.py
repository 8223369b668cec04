"""Who may read a local file."""

import errno
import os
import stat
import struct
import sys
from functools import cache

from gazetteer.data.catalog.stored_paths import on_disk, storable
from gazetteer.data.sources.listing_pages import FileAccess

# The group's bits count too: a group that has fewer rights than others is shut out.
_ALL_READ, _ALL_ENTER = 0o044, 0o011
_NOT_ALL = "those who may enter its folder"
_ACL = "system.posix_acl_access"


def mode_lets_all_read(mode: int) -> bool:
    return mode & _ALL_READ == _ALL_READ


def closed_by_lists(paths: list[str]) -> list[str]:
    """Those of the files whose access control lists keep someone from reading."""
    return [path for path in paths if not _list_grants_all(on_disk(path), 0o4)]


def closed(access: FileAccess) -> FileAccess:
    """For a file that its mode alone would let everyone read."""
    return access._replace(readers=_NOT_ALL, world_readable=False)


def everyone_enters(folder: str | int, mode: int) -> bool:
    return mode & _ALL_ENTER == _ALL_ENTER and _list_grants_all(folder, 0o1)


def everyone_reaches(path: str) -> bool:
    """Whether all the folders above the real file let everyone through."""
    folder = os.path.realpath(path)
    try:
        while folder != os.path.dirname(folder):
            folder = os.path.dirname(folder)
            if not everyone_enters(folder, os.stat(folder).st_mode):
                return False
    except OSError:
        return False
    return True


def _list_grants_all(path: str | int, right: int) -> bool:
    """An access control list can shut out someone whom the mode lets in."""
    if sys.platform != "linux":
        return sys.platform != "win32"
    try:
        if _ACL not in os.listxattr(path):
            return True
        return all(
            rights & right
            for _, rights, _ in struct.iter_unpack("<HHI", os.getxattr(path, _ACL)[4:])
        )
    except OSError as error:
        return error.errno == errno.ENOTSUP  # The file system has no such lists.


@cache
def describe(user_id: int, group_id: int, mode: int, world_readable: bool) -> FileAccess:
    if sys.platform == "win32":
        return FileAccess()
    import grp
    import pwd

    try:
        owner = storable(pwd.getpwuid(user_id).pw_name)
    except KeyError:
        owner = str(user_id)
    try:
        group = storable(grp.getgrgid(group_id).gr_name)
    except KeyError:
        group = str(group_id)
    readers = owner + (f", group {group}" if mode & stat.S_IRGRP else "")
    if mode & stat.S_IROTH:
        readers = "everyone" if world_readable else _NOT_ALL
    return FileAccess(owner, stat.filemode(mode), readers, world_readable)
