"""Who had each story first, and which outlets run the same stories."""

import numpy as np
import polars as pl
from scipy import sparse

from gazetteer.news.analysis.near_duplicates import wording_of
from gazetteer.news.analysis.originals import is_preceded, mark_copies

#: Clocks and publishing systems differ by this much, so a smaller lead shows nothing.
_TIE_SECONDS = 60
_FEWEST_SHARED = 3
_MOST_OUTLETS = 2000


def first_reports(reports: pl.DataFrame) -> pl.DataFrame:
    """Takes dated reports, oldest first. Gives each outlet's first of each story, with these:

    `role` is first or follower where the dates show who was first, and otherwise unclear.
    `lag_minutes` is a follower's, where both dates have comparable times.
    `kind` is copy if another outlet ran its headline, rewrite for other later reports, or original.
    """
    wording = wording_of(reports["headline"])
    copies = mark_copies(reports.select("id", "outlet_id", "day", "time", "clock", wording=wording))
    firsts = reports.unique(["story", "outlet_id"], keep="first", maintain_order=True)
    # A time of last change says only that the article was out by then.
    timed = firsts.filter(pl.col("date_source") != "lastmod")
    timed = timed.with_columns(is_later=is_preceded("story", _TIE_SECONDS))
    is_earliest = ~pl.col("is_later")
    is_clear = (is_earliest.sum().over("story") == 1) & (pl.len().over("story") > 1)
    role = pl.when(is_earliest).then(pl.lit("first")).otherwise(pl.lit("follower"))
    leader_time, leader_clock = (
        pl.col(name).filter(is_earliest).first().over("story") for name in ("time", "clock")
    )
    has_lag = is_clear & pl.col("is_later") & (pl.col("clock") == leader_clock)
    order = timed.select(
        "id",
        "is_later",
        role=pl.when(is_clear).then(role),
        lag_minutes=pl.when(has_lag).then((pl.col("time") - leader_time) // 60),
    )
    is_copy = pl.col("id").is_in(copies.filter("is_copy")["id"].implode())
    kind = pl.when(is_copy).then(pl.lit("copy")).when("is_later").then(pl.lit("rewrite"))
    return firsts.join(order, on="id", how="left", maintain_order="left").with_columns(
        pl.col("role").fill_null("unclear"), kind=kind.otherwise(pl.lit("original"))
    )


def moving_together(firsts: pl.DataFrame, limit: int) -> list[tuple[int, int, int, float]]:
    """Two outlets, the stories that both ran, and those as a share of the ones that either ran."""
    busiest = firsts.group_by("outlet_id").len().sort("len", "outlet_id", descending=[True, False])
    outlets = np.sort(busiest["outlet_id"].head(_MOST_OUTLETS).to_numpy())
    firsts = firsts.filter(pl.col("outlet_id").is_in(outlets.tolist()))
    if firsts.is_empty():
        return []
    rows = np.searchsorted(outlets, firsts["outlet_id"].to_numpy())
    columns = firsts["story"].rank("dense").to_numpy()
    ran = sparse.csr_array((np.ones(len(rows), np.int64), (rows, columns)))
    counts, both = ran.sum(axis=1), sparse.triu(ran @ ran.T, k=1).tocoo()
    enough = both.data >= _FEWEST_SHARED
    one, other, shared = both.row[enough], both.col[enough], both.data[enough]
    either = counts[one] + counts[other] - shared
    # Three stories in common are less to go on than thirty.
    best = np.lexsort((other, one, -shared / (either + _FEWEST_SHARED)))[:limit]
    pairs = outlets[one], outlets[other], shared, shared / either
    return list(zip(*(column[best].tolist() for column in pairs), strict=True))
