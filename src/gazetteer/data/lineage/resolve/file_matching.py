"""Which entries of the catalog a file, a folder, a partition or a glob in a log means."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from fnmatch import fnmatchcase
from functools import cached_property, lru_cache

from sqlalchemy import Connection, select

from gazetteer.core.db.database import among, begins_with
from gazetteer.data.catalog.stored_paths import last_part
from gazetteer.data.db_schema.catalog_tables import aliases, datasets, members, sources
from gazetteer.data.formats.format_declaration import table_folders

#: A folder or a glob that covers more entries than this stays one name.
_MOST_ENTRIES = 1000
_GLOB = re.compile(r"[*?\[]")
_PLACEHOLDER = re.compile(r"\{([^{}/]*)\}")
_NUMERIC = re.compile(r"n|date|time|year|month|day|hour|minute|version|week|season|timestamp")
_FILE_ENDING = re.compile(
    r"(?i)\.(?:csv|tsv|txt|jsonl?|ndjson|orc|avro|gz|zst|bz2|log|jpe?g|png)$|/part-[^/]*$"
)
_AZURE = re.compile(r"(?:abfs|wasb)s?://")
_IS_FOUND = (datasets.c.storage != "mentioned") & datasets.c.successor_id.is_(None)


class Files:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def find(self, paths: Collection[str]) -> dict[str, set[int]]:
        """Paths that mean no entry are left out."""
        found = self._find_as_given(paths)
        # Azure's schemes differ only in how they connect, and a source may have been given either.
        in_azure = [path for path in paths if _AZURE.match(path)]
        for scheme in ("abfss://", "abfs://"):
            respelled = {
                path: _AZURE.sub(scheme, path, 1) for path in in_azure if path not in found
            }
            hits = self._find_as_given(set(respelled.values())) if respelled else {}
            found |= {path: hits[other] for path, other in respelled.items() if other in hits}
        relative = [path for path in paths if path not in found and not re.match(r"/|\w+:|@", path)]
        return found | self._find_relative(relative)

    def _find_relative(self, paths: list[str]) -> dict[str, set[int]]:
        """One counts if it fits in just one place, starting from a source or a folder above one."""
        tried = {}
        for path in paths:
            below = re.sub(r"^(?:[.~]+/|\*/)+", "", path)
            tried[path] = [f"{base}/{below}" for base in self._bases]
        hits = self._find_as_given([full for candidates in tried.values() for full in candidates])
        found = {}
        for path, candidates in tried.items():
            places = {frozenset(hits[full]) for full in candidates if full in hits}
            places = places or self._ending_in(path.removeprefix("*/"))
            if len(places) == 1:
                found[path] = set(places.pop())
        return found

    def _find_as_given(self, paths: Collection[str]) -> dict[str, set[int]]:
        found: dict[str, set[int]] = {}
        for query in (
            select(aliases.c.path, aliases.c.dataset_id).join(datasets).where(_IS_FOUND),
            select(datasets.c.path, datasets.c.id).where(_IS_FOUND),
            select(members.c.path, members.c.dataset_id),
        ):
            rows = self._connection.execute(
                query.where(among(self._connection, query.selected_columns.path, paths))
            )
            found |= {path: {key} for path, key in rows}
        missing = [path for path in paths if path not in found] if self._bases else []
        for path in missing:
            entries = self._covering(path) | self._covered(path)
            if entries:
                found[path] = entries
        return found

    @cached_property
    def _bases(self) -> set[str]:
        locations = self._connection.scalars(select(sources.c.location))
        return {folder for location in locations for folder in _folders(location + "/")}

    @cached_property
    def _groups(self) -> dict[str, list[tuple[int, list[str]]]]:
        """Clusters and lake tables, under the last folder that all their files share, with the
        parts below it.
        """
        is_group = (datasets.c.kind == "cluster") | datasets.c.format.in_(list(table_folders()))
        entries = select(datasets.c.id, datasets.c.path, datasets.c.kind).where(is_group, _IS_FOUND)
        groups = defaultdict(list)
        for key, path, kind in self._connection.execute(entries):
            folder = path.partition("{")[0].rpartition("/")[0] if kind == "cluster" else path
            groups[folder].append((key, path[len(folder) :].split("/")[1:]))
        return groups

    def _covering(self, path: str) -> set[int]:
        """The clusters of which this is a partition, or a member that is gone or yet to
        be scanned.
        """
        for folder in _folders(path):
            parts = path[len(folder) + 1 :].split("/")
            groups = self._groups.get(folder, ())
            fitting = {
                key
                for key, pattern in groups
                if len(parts) <= len(pattern) and all(map(_fits, parts, pattern))
            }
            # In a `key=value` partition, or in a table with a log of its own, the files may be
            # named anyhow.
            loose = {
                key
                for key, pattern in groups
                if not pattern or ("=" in pattern[0] and _fits(parts[0], pattern[0]))
            }
            if fitting or len(loose) == 1:
                return fitting or loose
        return set()

    def _covered(self, path: str) -> set[int]:
        """The entries in this folder or database file, or those that this glob matches."""
        glob = _GLOB.search(path)
        if not glob and _FILE_ENDING.search(path):
            return set()
        if glob:
            within = begins_with(datasets.c.path, path[: glob.start()])
        else:
            # "/" lies between these.
            within = (datasets.c.path >= f"{path}#") & (datasets.c.path < f"{path}0")
        rows = self._connection.execute(
            select(datasets.c.id, datasets.c.path).where(within, _IS_FOUND)
        )
        found = {key for key, other in rows if _expression(path).match(other)}
        return found if len(found) <= _MOST_ENTRIES else set()

    def _ending_in(self, path: str) -> set[frozenset[int]]:
        named = select(datasets.c.id, datasets.c.path).where(
            datasets.c.name == last_part(path), _IS_FOUND
        )
        return {
            frozenset([key])
            for key, other in self._connection.execute(named)
            if other.endswith(f"/{path}")
        }


def mentioned_path(path: str) -> str:
    """The one spelling of a place that only logs know."""
    return _AZURE.sub("abfss://", path, 1) if _AZURE.match(path) else path


def _folders(path: str) -> Iterator[str]:
    """The folders above a path, the nearest first."""
    folder = path.rpartition("/")[0]
    while folder and not folder.endswith((":", ":/")):
        yield folder
        folder = folder.rpartition("/")[0]


def _fits(part: str, pattern: str) -> bool:
    return bool(_pattern(pattern).fullmatch(part)) or fnmatchcase(pattern, part)


@lru_cache(maxsize=4096)
def _pattern(pattern: str) -> re.Pattern[str]:
    """One part of a cluster's path. A glob's wildcards may stand where its values do."""
    pieces = _PLACEHOLDER.split(pattern)
    pieces[::2] = map(re.escape, pieces[::2])
    pieces[1::2] = [
        r"v?[\d*?\[][\d*?\[\]._:TZ -]*" if _NUMERIC.fullmatch(name) else ".+"
        for name in pieces[1::2]
    ]
    return re.compile("".join(pieces))


@lru_cache(maxsize=16)
def _expression(glob: str) -> re.Pattern[str]:
    """Matches what the glob does, and all below it."""
    wildcards = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
    pieces = re.split(r"(\*\*/?|\*|\?|\[[^\]/]+\])", re.sub(r"\*{3,}", "**", glob))
    pieces[::2] = map(re.escape, pieces[::2])
    pieces[1::2] = [wildcards.get(piece, "[^/]") for piece in pieces[1::2]]
    return re.compile("".join(pieces) + "(?:$|[/#])", re.DOTALL)
