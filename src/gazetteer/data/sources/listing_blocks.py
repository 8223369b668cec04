"""A source's listing, kept in blocks of neighbouring paths, and which blocks a new one changes.

Each file has a hash of its path, stamp and access. A new listing is compared by those alone, in
whatever order it comes, so only the files that differ are held and sorted.
"""

import json
from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import polars as pl

from gazetteer.core.patterns.path_batches import HIGHEST
from gazetteer.core.progress import Progress
from gazetteer.data.sources.files.folder_datasets import innermost
from gazetteer.data.sources.frame_spill import PathSorter, Spill, compacted, pack, unpack
from gazetteer.data.sources.listing_cache import ListingCache
from gazetteer.data.sources.listing_pages import FileAccess, ListingFacts, ListingPage

#: A block is cut to this size once it is half as large again.
BLOCK_FILES = 25_000
#: Polars' hashes may change with its release, which only costs one needless comparison.
_VERSION = f"2 {pl.__version__}"
_FILES = {
    "path": pl.String,
    "size": pl.Int64,
    "modified_at": pl.Float64,
    "stamp": pl.Int64,
    "access": pl.UInt32,
    "hash": pl.UInt64,
}
Refinement = Callable[[Iterable[pl.DataFrame], ListingFacts], Iterable[pl.DataFrame]]


class Block(NamedTuple):
    files: int
    hash_sum: int


@dataclass(frozen=True)
class Scope:
    """The part of a source that was listed again."""

    paths: frozenset[str]
    #: Whether what lies below those paths was too.
    is_deep: bool

    def covers(self, path: str) -> bool:
        path = path.removesuffix("/") if self.is_deep else path
        while self.is_deep and path and path not in self.paths:
            path = path.rpartition("/")[0]
        return path in self.paths

    def filter(self, files: pl.DataFrame) -> pl.DataFrame:
        is_named = pl.col("path").is_in(list(self.paths))
        return files.filter(
            is_named | innermost(self.paths).is_not_null() if self.is_deep else is_named
        )


class Listing:
    def __init__(self, cache: ListingCache, recorded: str | None) -> None:
        """It starts empty, unless the cache has the listing whose digest the catalog `recorded`."""
        self.cache = cache
        head = json.loads(cache.get("head") or "{}")
        self.is_known = (head.get("version"), head.get("digest")) == (_VERSION, recorded)
        #: By the lowest path that each may hold, in order.
        self.blocks = {"": Block(0, 0)}
        self.facts = ListingFacts({FileAccess(): 0})
        #: Of all else that the stored conclusions rest on; None if there are none.
        self.context: str | None = None
        self.changed: set[str] = set()
        if self.is_known:
            self.blocks = {low: Block(*block) for low, block in head["blocks"].items()}
            accesses = {FileAccess(*row): number for number, row in enumerate(head["accesses"])}
            self.facts = ListingFacts(accesses, **head["facts"])
            self.context = head["context"]
        else:
            cache.drop(cache.names())

    @property
    def total(self) -> Block:
        files, sums = zip(*self.blocks.values(), strict=True)
        return Block(sum(files), sum(sums) % 2**64)

    def save(self, digest: str) -> None:
        facts = dict(vars(self.facts))
        head = {
            "version": _VERSION,
            "digest": digest,
            "context": self.context,
            "blocks": self.blocks,
            "accesses": list(facts.pop("accesses")),
            "facts": facts,
        }
        content = json.dumps(head, sort_keys=True).encode()
        if content != self.cache.get("head"):
            self.cache.put("head", "", content)
        self.cache.commit()

    def files(self, low: str) -> pl.DataFrame:
        packed = self.cache.get("files", low)
        return unpack(packed) if packed else pl.DataFrame(schema=_FILES)

    def blocks_between(self, ranges: Iterable[tuple[str, str]]) -> list[str]:
        """Those that may hold a path from the first to the last of any pair."""
        lows = list(self.blocks)
        spans = {
            (bisect_right(lows, first) - 1, bisect_right(lows, last)) for first, last in ranges
        }
        return sorted({low for start, stop in spans for low in lows[start:stop]})

    def update(
        self,
        pages: Iterable[ListingPage],
        progress: Progress,
        *,
        refine: Refinement = lambda batches, _: batches,
        scope: Scope | None = None,
    ) -> None:
        """The pages replace all, or else what is in the scope. `refine` sees the new files."""
        ends = [(path, f"{path}/{HIGHEST}") for path in scope.paths] if scope else [("", HIGHEST)]
        compared = self.blocks_between(ends)
        known = pl.concat(self._hashes(low, scope) for low in compared).sort()
        is_seen = pl.repeat(False, len(known), eager=True)
        self._forget_facts(scope)

        def unknown_files() -> Iterator[pl.DataFrame]:
            count = 0
            for page in pages:
                for files in self._take(page):
                    if len(known):
                        places = known.search_sorted(files["hash"]).clip(0, len(known) - 1)
                        is_known = known.gather(places) == files["hash"]
                        is_seen.scatter(places.filter(is_known), True)
                        files = compacted(files.filter(~is_known))
                    yield files
                count += page.files
                progress("listing files", count, None)

        with closing(Spill(self.cache.folder)) as spill:
            added = PathSorter(spill)
            for files in refine(filter(len, unknown_files()), self.facts):
                self.changed.update(self._lows_of(files).unique())
                added.add(files)
            gone = known.filter(~is_seen)
            if len(gone):
                self.changed.update(
                    low for low in compared if among_sorted(self._hashes(low), gone).any()
                )
            left = (self.files(low) for low in sorted(self.changed))
            self._rewrite(
                added.merged_into(rows.filter(~among_sorted(rows["hash"], gone)) for rows in left)
            )

    def note_missing_disks(self, mounts: Iterable[str]) -> None:
        """Of those that were there before."""
        for mount in sorted(set(mounts) - set(self.facts.mounts)):
            inside = self.blocks_between([(f"{mount}/", f"{mount}/{HIGHEST}")])
            if not any(
                self.files(low)["path"].str.starts_with(f"{mount}/").any() for low in inside
            ):
                self.facts.unreadable[f"{mount}/"] = "The disk that was here is not mounted"
                self.facts.mounts.append(mount)

    def _hashes(self, low: str, scope: Scope | None = None) -> pl.Series:
        if scope:
            return scope.filter(self.files(low))["hash"]
        packed = self.cache.get("hashes", low)
        return unpack(packed)["hash"] if packed else pl.Series("hash", dtype=pl.UInt64)

    def _forget_facts(self, scope: Scope | None) -> None:
        facts = self.facts
        if scope is None:
            self.facts = ListingFacts(facts.accesses)
            return
        facts.mounts = [mount for mount in facts.mounts if not scope.covers(mount)]
        for reasons in (facts.skipped, facts.unreadable):
            for path in list(filter(scope.covers, reasons)):
                del reasons[path]

    def _take(self, page: ListingPage) -> Iterator[pl.DataFrame]:
        """Notes its facts, and gives its files."""
        self.facts.views += page.views
        self.facts.skipped |= page.skipped
        self.facts.unreadable |= page.unreadable
        self.facts.mounts += page.mounts
        self.facts.links |= page.links
        numbers = pl.Series(map(self.facts.number_of, page.accesses), dtype=pl.UInt32)
        return _frames(page, numbers)

    def _lows_of(self, files: pl.DataFrame) -> pl.Series:
        lows = pl.Series(list(self.blocks), dtype=pl.String)
        return lows.gather(lows.search_sorted(files["path"], "right") - 1)

    def _rewrite(self, rows: Iterator[pl.DataFrame]) -> None:
        """Takes, in order, all that the changed blocks now hold."""
        written: dict[str, Block] = {}
        for low, pieces in groupby(self._by_block(rows), lambda piece: piece[0]):
            held = pl.DataFrame(schema=_FILES)
            for _, piece in pieces:
                held = pl.concat([held, piece])
                while 2 * held.height >= 3 * BLOCK_FILES:
                    written[low] = self._write(low, held[:BLOCK_FILES])
                    held = held[BLOCK_FILES:]
                    low = held["path"][0]
            written[low] = self._write(low, held)
        for low in self.changed - written.keys():
            written[low] = self._write(low, pl.DataFrame(schema=_FILES))
        self.changed = set(written)
        self.blocks = dict(sorted((self.blocks | written).items()))

    def _by_block(self, rows: Iterator[pl.DataFrame]) -> Iterator[tuple[str, pl.DataFrame]]:
        for files in rows:
            start = 0
            for count, low in self._lows_of(files).rle().struct.unnest().rows():
                yield low, files.slice(start, count)
                start += count

    def _write(self, low: str, files: pl.DataFrame) -> Block:
        self.cache.put("files", low, pack(compacted(files)) if files.height else None)
        self.cache.put("hashes", low, pack(files.select("hash")) if files.height else None)
        return Block(files.height, int(files["hash"].sum()))


def among_sorted(values: pl.Series, ordered: pl.Series) -> pl.Series:
    return ordered.search_sorted(values, "left") < ordered.search_sorted(values, "right")


def _frames(page: ListingPage, access_numbers: pl.Series) -> Iterator[pl.DataFrame]:
    access_hashes = pl.Series(map(repr, page.accesses), dtype=pl.String).hash()
    start = 0
    for paths in filter(None, page.paths()):
        these = slice(start, start + len(paths))
        start = these.stop
        sizes, stamps, accesses = (
            pl.Series(column[these].tolist(), dtype=pl.Int64)
            for column in (page.sizes, page.marks, page.access)
        )
        if not page.marks_suffice:
            time_bits = pl.Series(array("q", page.times[these].tobytes()).tolist(), dtype=pl.Int64)
            stamps ^= time_bits ^ (sizes * 0x1E3779B97F4A7C15)
        names = pl.Series(paths, dtype=pl.String)
        yield pl.DataFrame(
            {
                "path": names,
                "size": sizes.set(sizes < 0, None),
                "modified_at": pl.Series(page.times[these].tolist(), dtype=pl.Float64).fill_nan(
                    None
                ),
                "stamp": stamps,
                "access": access_numbers.gather(accesses),
                "hash": (names.hash() ^ stamps.hash(1) ^ access_hashes.gather(accesses)).hash(2),
            }
        )
