"""The plain values that pass between a scan and the workers that list a source."""

import os
import pickle
import zlib
from array import array
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

#: A worker hands over what it has once a page holds this many files.
PAGE_SIZE = 10_000


class FileAccess(NamedTuple):
    owner: str | None = None
    permissions: str | None = None
    readers: str | None = None
    world_readable: bool = False


@dataclass(frozen=True)
class SourceAddress:
    """A source, and how to reach it."""

    location: str
    kind: str
    options: dict[str, Any] = field(default_factory=dict)
    secrets: dict[str, str] = field(default_factory=dict, repr=False)
    timeout: float = 120

    def without_secrets(self, message: str) -> str:
        for secret in filter(None, self.secrets.values()):
            message = message.replace(secret, "***")
        return message


class Subfolder(NamedTuple):
    """A local folder that is still to be listed."""

    path: str
    #: Whether everyone can get as far as it.
    is_reachable: bool


class FolderNames(NamedTuple):
    """Some of what a local folder holds, still to be looked at."""

    folder: str
    #: Compressed, since one folder may hold millions.
    packed: bytes

    @classmethod
    def of(cls, folder: str, names: list[str]) -> "FolderNames":
        return cls(folder, zlib.compress(os.fsencode("/".join(names)), 1))

    def names(self) -> list[str]:
        return os.fsdecode(zlib.decompress(self.packed)).split("/")


@dataclass
class ListingFacts:
    """What a listing found besides files."""

    #: The number by which files refer to each.
    accesses: dict[FileAccess, int] = field(default_factory=dict)
    views: list[str] = field(default_factory=list)
    #: Reasons by path. A folder's path ends in a slash.
    skipped: dict[str, str] = field(default_factory=dict)
    #: Likewise, for what may still be there.
    unreadable: dict[str, str] = field(default_factory=dict)
    mounts: list[str] = field(default_factory=list)
    #: The targets of links to folders, by the link's path.
    links: dict[str, str] = field(default_factory=dict)

    @property
    def private(self) -> list[int]:
        """The numbers of the accesses that shut someone out."""
        return [number for access, number in self.accesses.items() if not access.world_readable]

    def number_of(self, access: FileAccess) -> int:
        return self.accesses.setdefault(access, len(self.accesses))


@dataclass
class ListingPage(ListingFacts):
    """Part of a listing, in columns."""

    sizes: "array[int]" = field(default_factory=lambda: array("q"))
    #: Seconds, or NaN where the source does not say.
    times: "array[float]" = field(default_factory=lambda: array("d"))
    #: Any number that changes with the content, where size and time may not.
    marks: "array[int]" = field(default_factory=lambda: array("q"))
    #: Whether the marks alone tell of a change.
    marks_suffice: bool = False
    #: Numbers in `accesses`.
    access: "array[int]" = field(default_factory=lambda: array("q"))
    #: Where to go on: folders, some names in one, or a store's continuation token.
    pending: list[Any] = field(default_factory=list)
    #: A part of an inventory may bring millions of paths. All but the last are kept compressed.
    _packed: list[bytes] = field(default_factory=list)
    _paths: list[str] = field(default_factory=list)

    @property
    def files(self) -> int:
        return len(self.sizes)

    def paths(self) -> Iterator[list[str]]:
        yield from (pickle.loads(zlib.decompress(packed)) for packed in self._packed)
        yield self._paths

    def add(self, path: str, size: int, seconds: float, access: int, mark: int = 0) -> None:
        if len(self._paths) >= 2 * PAGE_SIZE:
            self._packed.append(zlib.compress(pickle.dumps(self._paths), 1))
            self._paths = []
        self._paths.append(path)
        self.sizes.append(size)
        self.times.append(seconds)
        self.marks.append(mark)
        self.access.append(access)

    def add_columns(
        self,
        paths: list[str],
        sizes: list[int],
        seconds: list[float],
        access: list[int],
        marks: list[int],
    ) -> None:
        self._paths += paths
        self.sizes.fromlist(sizes)
        self.times.fromlist(seconds)
        self.access.fromlist(access)
        self.marks.fromlist(marks)
