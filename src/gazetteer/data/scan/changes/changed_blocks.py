"""Runs surveys over a listing's blocks, and redoes only what a change can reach.

The evidence of each block, and each verdict, is kept from the last scan. A block is looked at again
if its files have changed, or a row of a verdict that is applied to it. A key is decided again if
its evidence has changed.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from typing import NamedTuple, TypeVar

import polars as pl

from gazetteer.core.patterns.path_batches import HIGHEST, Application, OneBatch, Transform, Verdict
from gazetteer.core.workers.prefetch import map_ahead
from gazetteer.data.sources.frame_spill import SetAside, Spill, compacted, pack, unpack
from gazetteer.data.sources.listing_blocks import Listing

T = TypeVar("T")
#: Evidence beyond this is decided in shares.
MOST_DECIDED_AT_ONCE = 300_000
#: A listing of fewer files is done afresh each time, which is quicker than keeping anything.
_FEW_FILES = 2000
_KEY = pl.col("key")
_NO_KEYS = pl.DataFrame(schema={"key": pl.UInt64, "digest": pl.UInt64})
_KINDS = ("keys of ", "evidence of ", "verdict of ")


class BlockRange(NamedTuple):
    """The files from `low` on, and before `high`."""

    low: str
    high: str


class ChangedBlocks:
    """The `PathBatches` of a stored listing."""

    def __init__(self, listing: Listing, spill: Spill) -> None:
        self._listing, self._cache, self._spill = listing, listing.cache, spill
        lows = list(listing.blocks)
        self._ranges = {
            low: BlockRange(low, high) for low, high in zip(lows, [*lows[1:], HIGHEST], strict=True)
        }
        self._changed = set(listing.changed)
        #: Whether every block is looked at, and every key decided.
        self.is_afresh = False
        #: Each gives what it does to a block, if anything.
        self._steps: list[Callable[[BlockRange], Transform | None]] = []
        #: For each block that was looked at: the steps that it has been through, and its rows.
        self._states: dict[str, tuple[int, SetAside]] = {}
        self._surveys: set[str] = set()
        self.is_small = len(lows) == 1 and listing.total.files < _FEW_FILES

    @property
    def ranges(self) -> list[BlockRange]:
        """Of the changed blocks."""
        return [self._ranges[low] for low in sorted(self._changed)]

    def start_afresh(self) -> None:
        self.is_afresh, self._changed = True, set(self._ranges)

    def revisit(self, name: str) -> None:
        """Counts as changed the blocks that this verdict concerned at the last scan."""
        self._changed |= self._concerned(name, self._stored(f"verdict of {name}"))

    def change(self, transform: Transform) -> None:
        self._steps.append(lambda _: transform)

    def change_in_range(
        self, transform: Callable[[BlockRange, pl.DataFrame], pl.DataFrame]
    ) -> None:
        self._steps.append(lambda block: partial(transform, block))

    def apply(self, verdict: Verdict, application: Application) -> None:
        def step(block: BlockRange) -> Transform | None:
            part = self._part(verdict, block)
            return (lambda rows: application(rows, part)) if part.height else None

        self._changed |= self._concerned(verdict.name, verdict.changes)
        self._steps.append(step)

    def visit(
        self, look: Callable[[BlockRange, pl.DataFrame], T], columns: Sequence[str] | None = None
    ) -> Iterator[T]:
        """What `look` makes of each changed block, in order. It may run on another thread."""
        return _mapped(lambda block: look(block, self._rows(block, columns)), self.ranges)

    def holds_any(self, start: str) -> bool:
        """Whether any row's path starts so."""
        lows = self._listing.blocks_between([(start, start + HIGHEST)])
        paths = (self._rows(self._ranges[low], ["path"])["path"] for low in lows)
        return any(some.str.starts_with(start).any() for some in paths)

    def survey(
        self,
        name: str,
        columns: Sequence[str],
        gather: Callable[..., pl.DataFrame],
        decide: Transform,
        given: Verdict | None = None,
    ) -> Verdict:
        if self.is_small:
            return self._whole().survey(name, columns, gather, decide, given)
        keys = self._gather(name, columns, gather, given)
        old = self._stored(f"verdict of {name}")
        if keys.is_empty() and not self.is_afresh:
            return Verdict(name, old)
        is_redone = pl.lit(True) if self.is_afresh else _KEY.is_in(keys.implode())
        kept, replaced = (
            (old.filter(~is_redone), old.filter(is_redone)) if old.height else (old, old)
        )
        decided = _joined(map(decide, self._evidence(name, keys)))
        return self._conclude(name, _joined([kept, decided]), _difference(replaced, decided))

    def changed_evidence(
        self, name: str, columns: Sequence[str], gather: Transform
    ) -> Iterator[pl.DataFrame]:
        """For a survey whose verdict is not kept here. All of a key's evidence comes together."""
        if self.is_small:
            return filter(
                len, [self._whole().survey(name, columns, gather, lambda rows: rows).rows]
            )
        return self._evidence(name, self._gather(name, columns, gather, None))

    def declare(self, name: str, rows: pl.DataFrame) -> Verdict:
        if self.is_small:
            return Verdict(name, rows)
        self._surveys.add(name)
        return self._conclude(name, rows, _difference(self._stored(f"verdict of {name}"), rows))

    def tidy(self) -> None:
        """Drops what is stored of surveys that were not needed, and the blocks that
        hold nothing.
        """
        # They refer to this object, and so would wait for the garbage collector.
        self._steps.clear()
        self._states.clear()
        needed = {kind + name for kind in _KINDS for name in self._surveys}
        self._cache.drop(
            [name for name in self._cache.names() if name.startswith(_KINDS) and name not in needed]
        )
        empty = {low for low, block in self._listing.blocks.items() if low and not block.files}
        for name in self._surveys if empty else ():
            empty -= set(self._cache.blocks_with(f"keys of {name}"))
        for low in empty:
            del self._listing.blocks[low]

    def _whole(self) -> OneBatch:
        return OneBatch(self._rows(self._ranges[""], None))

    def _rows(self, block: BlockRange, columns: Sequence[str] | None) -> pl.DataFrame:
        done, aside = self._states.get(block.low, (0, None))
        transforms = list(filter(None, (step(block) for step in self._steps[done:])))
        if aside and not transforms:
            self._states[block.low] = len(self._steps), aside
            return aside.read(columns)
        rows = aside.read() if aside else self._listing.files(block.low).drop("hash")
        for transform in transforms:
            rows = transform(rows)
        self._states[block.low] = len(self._steps), self._spill.put(rows, replacing=aside)
        return rows.select(columns) if columns else rows

    def _gather(
        self,
        name: str,
        columns: Sequence[str],
        gather: Callable[..., pl.DataFrame],
        given: Verdict | None,
    ) -> pl.Series:
        """Stores the evidence that is new, and returns the keys that it changes."""

        def renew(block: BlockRange) -> pl.Series:
            parts = [self._part(given, block)] if given else []
            rows = self._rows(block, columns) if all(map(len, parts)) else pl.DataFrame()
            evidence = gather(rows, *parts) if rows.height else rows
            keys = _NO_KEYS
            if evidence.height:
                digests = evidence.select("key", digest=evidence.hash_rows())
                keys = digests.group_by("key").agg(pl.col("digest").sum())
            changed = _difference(self._keys(name, block.low), keys)
            if changed.height:
                self._store(f"keys of {name}", block.low, keys)
                self._store(f"evidence of {name}", block.low, evidence)
            return (changed if changed.height and not self.is_afresh else _NO_KEYS)["key"]

        self._surveys.add(name)
        asked = self._changed | (self._concerned(given.name, given.changes) if given else set())
        changed = _mapped(renew, [self._ranges[low] for low in sorted(asked)])
        return pl.concat([_NO_KEYS["key"], *changed]).unique()

    def _evidence(self, name: str, keys: pl.Series) -> Iterator[pl.DataFrame]:
        """All of it for these keys, in shares that each have some of the keys."""
        if keys.is_empty() and not self.is_afresh:
            return
        with closing(Spill(self._cache.folder)) as spill:
            pieces, total = [], 0
            for low in (
                self._cache.blocks_with(f"keys of {name}")
                if self.is_afresh
                else self._with_keys(name, keys)
            ):
                evidence = self._stored(f"evidence of {name}", low)
                if not self.is_afresh:
                    evidence = compacted(evidence.filter(_KEY.is_in(keys.implode())))
                pieces.append(spill.put(evidence))
                total += evidence.height
            count = total // MOST_DECIDED_AT_ONCE + 1
            shares = {0: pieces}
            if count > 1:
                shares = defaultdict(list)
                for piece in pieces:
                    parted = piece.read().with_columns(share=_KEY % count)
                    for rows in parted.partition_by("share"):
                        shares[rows["share"][0]].append(spill.put(compacted(rows.drop("share"))))
            for share in filter(None, shares.values()):
                yield _joined(piece.read() for piece in share)

    def _conclude(self, name: str, rows: pl.DataFrame, changes: pl.DataFrame) -> Verdict:
        if changes.height:
            self._store(f"verdict of {name}", "", rows)
        return Verdict(name, rows, changes)

    def _concerned(self, name: str, rows: pl.DataFrame) -> set[str]:
        if rows.is_empty() or len(self._changed) == len(self._ranges):
            return set()
        if "first" in rows.columns:
            return set(self._listing.blocks_between(rows.select("first", "last").iter_rows()))
        return set(self._with_keys(name, rows["key"]))

    def _part(self, verdict: Verdict, block: BlockRange) -> pl.DataFrame:
        rows = verdict.rows
        if rows.is_empty() or self.is_small:
            return rows
        if "first" in rows.columns:
            return rows.filter(pl.col("first") < block.high, pl.col("last") >= block.low)
        return rows.filter(_KEY.is_in(self._keys(verdict.name, block.low)["key"].implode()))

    def _with_keys(self, name: str, keys: pl.Series) -> list[str]:
        lows, wanted = self._cache.blocks_with(f"keys of {name}"), keys.implode()
        return [low for low in lows if self._keys(name, low)["key"].is_in(wanted).any()]

    def _keys(self, name: str, low: str) -> pl.DataFrame:
        keys = self._stored(f"keys of {name}", low)
        return keys if keys.height else _NO_KEYS

    def _stored(self, name: str, low: str = "") -> pl.DataFrame:
        packed = self._cache.get(name, low)
        return unpack(packed) if packed else pl.DataFrame()

    def _store(self, name: str, low: str, rows: pl.DataFrame) -> None:
        self._cache.put(name, low, pack(compacted(rows)) if rows.height else None)


def _mapped(function: Callable[[BlockRange], T], blocks: list[BlockRange]) -> Iterator[T]:
    """A few blocks are done one by one, which takes less memory."""
    return map_ahead(function, blocks) if len(blocks) > 3 else map(function, blocks)


def _joined(frames: Iterable[pl.DataFrame]) -> pl.DataFrame:
    filled = [frame for frame in frames if frame.height]
    return pl.concat(filled, how="diagonal") if filled else pl.DataFrame()


def _difference(old: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    """The rows that are in only one of them."""
    if old.is_empty() or new.is_empty():
        return old if old.height else new
    before, after = old.hash_rows(), new.select(old.columns).hash_rows()
    return _joined(
        [old.filter(~before.is_in(after.implode())), new.filter(~after.is_in(before.implode()))]
    )
