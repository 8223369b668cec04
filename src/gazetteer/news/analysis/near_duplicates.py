"""Groups headlines that are nearly the same and ran at about the same time.

Memory grows only with their number.
"""

from collections.abc import Iterator
from itertools import pairwise
from math import inf

import numpy as np
import polars as pl

from gazetteer.core.index.columns.integer_arrays import (
    HALF,
    LOW_HALF,
    Array,
    distinct,
    joined,
    paired,
)
from gazetteer.core.text.word_columns import spaced_tokens, spaced_words
from gazetteer.core.workers.prefetch import map_ahead

#: The share of their words that two headlines must have in common.
LIKENESS = 0.7
#: Shorter headlines, such as "Live: the budget", are alike by chance.
FEWEST_WORDS = 4
DAYS_APART = 3
# MinHash proposes the pairs to compare: 14 bands of 3 hashes propose 99.7% of those at 0.7.
_BANDS, _HASHES_PER_BAND = 14, 3
_PAIRS_AT_ONCE = 50_000
#: The sieve runs again while it leaves less than this.
_WORTH_AGAIN = 0.9
#: It takes runs of days that fit the processor's cache, unless their overlap would cost more.
_SIEVED_AT_ONCE, _FEWEST_DAYS = 25_000, 4 * DAYS_APART


def group_alike(articles: pl.DataFrame) -> pl.DataFrame:
    """Takes `id`, `day` and `wording`, oldest first.

    Gives each `id` that repeats an earlier one, and that `first`.
    """
    headlines = possible_copies(articles)
    days = headlines["day"].to_list()
    firsts: dict[int, int] = {}
    for row, *partners in _partners(headlines):
        for partner in partners:
            first = firsts.get(partner, partner)
            # Measured from the first, so that a headline that runs every day never becomes one
            # endless group.
            if days[row] - days[first] <= DAYS_APART:
                firsts[row] = first
                break
    ids = headlines["id"]
    rows = pl.DataFrame(
        {"id": list(firsts), "first": list(firsts.values())}, {"id": pl.UInt32, "first": pl.UInt32}
    )
    return pl.DataFrame({"id": ids.gather(rows["id"]), "first": ids.gather(rows["first"])})


def wording_of(headlines: pl.Series) -> pl.Series:
    """The hashes of each one's distinct words."""
    tokens = spaced_tokens(spaced_words(headlines)).str.split(" ").list.unique()
    return tokens.list.eval(pl.element().hash())


def possible_copies(articles: pl.DataFrame) -> pl.DataFrame:
    """Without those that cannot resemble another, since too many of their words stand in no other
    headline of those days. Takes `day` and `wording`.
    """
    is_long = pl.col("wording").list.len() >= FEWEST_WORDS
    articles = articles.filter(pl.col("day").is_not_null(), is_long)
    if articles.is_empty():
        return articles
    numbered = articles.select("day", "wording").with_row_index("row")
    firsts = [*articles["day"].sort().gather_every(_SIEVED_AT_ONCE).unique(maintain_order=True)]
    edges = [firsts[0]]
    for day in firsts:
        if day - edges[-1] >= _FEWEST_DAYS:
            edges.append(day)

    def sieved(days: tuple[float, float]) -> Array:
        own = numbered.filter(pl.col("day").is_between(days[0], days[1] + DAYS_APART, "left"))
        return own["row"].to_numpy()[_sieve(own)]

    return articles[distinct(joined(map_ahead(sieved, pairwise([*edges, inf]))))]


def _sieve(articles: pl.DataFrame) -> Array:
    """Whether each is left. To drop some leaves the others fewer to share words with."""
    lengths = articles["wording"].list.len().to_numpy()
    days = articles["day"].to_numpy() - articles["day"].min()
    # A key is a word, its day and its row. Words whose hashes are cut alike only let more through.
    row_bits, day_bits = articles.height.bit_length(), int(days.max() + DAYS_APART).bit_length()
    keys = articles["wording"].explode().to_numpy().view(np.int64) << (day_bits + row_bits)
    keys |= np.repeat(days << row_bits | np.arange(articles.height), lengths)
    keys.sort()
    rows, places = keys & (2**row_bits - 1), keys >> row_bits
    left = articles.height
    while True:
        is_near = np.diff(places) <= DAYS_APART
        is_shared = np.append(is_near, False) | np.append(False, is_near)
        is_possible = np.bincount(rows, is_shared, articles.height) / lengths >= LIKENESS
        before, left = left, int(is_possible.sum())
        if not 0 < left < _WORTH_AGAIN * before:
            return np.asarray(is_possible)
        kept = np.flatnonzero(is_possible.take(rows) & is_shared)
        rows, places = rows.take(kept), places.take(kept)


def _partners(headlines: pl.DataFrame) -> Iterator[tuple[int, int, int]]:
    """Each row that resembles earlier ones, with the earliest and the latest of those.

    No other pair is kept.
    """
    if headlines.is_empty():
        return iter(())
    earliest, latest = np.full(headlines.height, headlines.height), np.full(headlines.height, -1)
    words = _Words(headlines["wording"])
    for later, earlier in _in_batches(_proposed_pairs(words, headlines["day"].to_numpy())):
        is_new = (earlier < earliest[later]) | (earlier > latest[later])
        later, earlier = words.alike(later[is_new], earlier[is_new])
        np.minimum.at(earliest, later, earlier)
        np.maximum.at(latest, later, earlier)
    rows = np.flatnonzero(latest >= 0)
    return zip(rows.tolist(), earliest[rows].tolist(), latest[rows].tolist(), strict=True)


def _in_batches(proposed: Iterator[Array]) -> Iterator[tuple[Array, Array]]:
    """Later rows and earlier ones. Most bands propose a true pair, so repeats are dropped."""
    for first in proposed:
        waiting = [first]
        for pairs in proposed:
            waiting.append(pairs)
            if sum(map(len, waiting)) >= _PAIRS_AT_ONCE:
                break
        batch = distinct(joined(waiting))
        yield batch >> HALF, batch & LOW_HALF


class _Words:
    """The hashes of each headline's distinct words."""

    def __init__(self, tokens: pl.Series) -> None:
        self.tokens = tokens
        self.hashes = tokens.explode().to_numpy()
        self.lengths = tokens.list.len().to_numpy().astype(np.int64)
        self.starts = np.cumsum(self.lengths) - self.lengths
        self._bits = np.bitwise_or.reduceat(np.uint64(1) << (self.hashes % 64), self.starts)

    def alike(self, later: Array, earlier: Array) -> tuple[Array, Array]:
        # A bit that only one of them has is a word that only one has, which rules out most pairs at
        # no cost.
        unshared = np.bitwise_count(self._bits[later] ^ self._bits[earlier])
        total = self.lengths[later] + self.lengths[earlier]
        is_possible = (total - unshared) / (total + unshared) >= LIKENESS
        later, earlier, total = later[is_possible], earlier[is_possible], total[is_possible]
        shared = (
            self.tokens.gather(later)
            .list.set_intersection(self.tokens.gather(earlier))
            .list.len()
            .to_numpy()
        )
        is_alike = shared / (total - shared) >= LIKENESS
        return later[is_alike], earlier[is_alike]


def _proposed_pairs(words: _Words, days: Array) -> Iterator[Array]:
    """Each is a later row and an earlier one, in one number."""
    multipliers = (
        np.random.default_rng(0).integers(2**63, size=(_BANDS, _HASHES_PER_BAND), dtype=np.uint64)
        * 2
        + 1
    )
    for band in multipliers:
        keys = np.zeros(len(days), np.uint64)
        for multiplier in band:
            keys = keys * multiplier + np.minimum.reduceat(words.hashes * multiplier, words.starts)
        order = np.argsort(keys, kind="stable")
        # Each meets only its nearest forerunners, which keeps the work linear even for a formula
        # repeated all day.
        for step in (1, 2, 3):
            later, earlier = order[step:], order[:-step]
            near = np.flatnonzero(
                (keys[later] == keys[earlier]) & (days[later] - days[earlier] <= DAYS_APART)
            )
            for start in range(0, len(near), _PAIRS_AT_ONCE):
                part = near[start : start + _PAIRS_AT_ONCE]
                yield paired(later[part], earlier[part])
