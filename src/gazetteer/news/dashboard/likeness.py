"""Groups headlines that are nearly the same and ran at about the same time."""

import polars as pl

from gazetteer.core.word_columns import spaced_tokens, spaced_words

#: The share of their words that two headlines must have in common.
LIKENESS = 0.7
#: Shorter headlines, such as "Live: the budget", are alike by chance.
FEWEST_WORDS = 4
DAYS_APART = 3
# MinHash proposes the pairs to compare: 14 bands of 3 hashes propose 99.7% of those at 0.7.
_BANDS, _HASHES_PER_BAND = 14, 3


def group_alike(articles: pl.DataFrame) -> pl.DataFrame:
    """Takes `id`, `day` and `headline`, oldest first. Gives each `id` that repeats an earlier one, and that `first`."""
    headlines = (
        articles.select("id", "day", words=spaced_words(articles["headline"]))
        .pipe(lambda frame: frame.with_columns(tokens=spaced_tokens(frame["words"]).str.split(" ").list.unique()))
        .filter(pl.col("day").is_not_null(), pl.col("tokens").list.len() >= FEWEST_WORDS)
        .select("id", "day", pl.col("tokens").list.eval(pl.element().hash()))
    )
    later, earlier = _alike_pairs(headlines)
    days = headlines["day"].to_list()
    firsts: dict[int, int] = {}
    for row, partner in zip(later, earlier, strict=True):
        first = firsts.get(partner, partner)
        # Measured from the first, so that a headline that runs every day never becomes one endless group.
        if row not in firsts and days[row] - days[first] <= DAYS_APART:
            firsts[row] = first
    ids = headlines["id"]
    rows = pl.DataFrame({"id": list(firsts), "first": list(firsts.values())}, {"id": pl.UInt32, "first": pl.UInt32})
    return pl.DataFrame({"id": ids.gather(rows["id"]), "first": ids.gather(rows["first"])})


def _alike_pairs(headlines: pl.DataFrame) -> tuple[list[int], list[int]]:
    """Rows and the earlier rows that they resemble, in the order of time."""
    if headlines.is_empty():
        return [], []
    pairs = _proposed_pairs(headlines)
    ours, theirs = (headlines["tokens"].gather(pairs[side]) for side in ("later", "earlier"))
    shared = ours.list.set_intersection(theirs).list.len()
    alike = pairs.filter(shared / (ours.list.len() + theirs.list.len() - shared) >= LIKENESS).sort("later", "earlier")
    return alike["later"].to_list(), alike["earlier"].to_list()


def _proposed_pairs(headlines: pl.DataFrame) -> pl.DataFrame:
    import numpy as np

    lengths = headlines["tokens"].list.len().to_numpy().astype(np.int64)
    starts = np.cumsum(lengths) - lengths
    hashes, days = headlines["tokens"].explode().to_numpy(), headlines["day"].to_numpy()
    multipliers = np.random.default_rng(0).integers(2**63, size=(_BANDS, _HASHES_PER_BAND), dtype=np.uint64) * 2 + 1
    proposed = []
    for band in multipliers:
        keys = np.zeros(len(starts), np.uint64)
        for multiplier in band:
            keys = keys * multiplier + np.minimum.reduceat(hashes * multiplier, starts)
        order = np.argsort(keys, kind="stable")
        # Each meets only its nearest forerunners, which keeps the work linear even for a formula repeated all day.
        for step in (1, 2, 3):
            later, earlier = order[step:], order[:-step]
            near = (keys[later] == keys[earlier]) & (days[later] - days[earlier] <= DAYS_APART)
            proposed.append(pl.DataFrame({"later": later[near], "earlier": earlier[near]}))
    return pl.concat(proposed).unique()
