"""Which outlet keeps a headline that several ran."""

import polars as pl

from gazetteer.news.analysis.near_duplicates import group_alike

_CLOCKS = (None, 0, 1)


def mark_copies(articles: pl.DataFrame) -> pl.DataFrame:
    """Takes `id`, `outlet_id`, `day`, `time`, `clock` and `wording`.

    Gives the members of each group that spans several outlets, the original and then the rest by
    time: id, outlet_id, day, first (which names the group), is_copy, and is_certain (that the
    original ran first).
    """
    articles = articles.sort("time", "id")
    members = (
        articles.drop("wording")
        .join(group_alike(articles), on="id", how="left", maintain_order="left")
        .with_columns(first=pl.coalesce("first", "id"))
        .filter(pl.col("outlet_id").n_unique().over("first") > 1)
    )
    members = members.join(_winners(members), on="first", maintain_order="left")
    members = members.with_columns(is_copy=pl.col("outlet_id") != pl.col("winner"))
    return members.sort("is_copy", maintain_order=True).select(
        "id", "outlet_id", "day", "first", "is_copy", "is_certain"
    )


def _winners(members: pl.DataFrame) -> pl.DataFrame:
    """Outlets whose dates do not show who was first take turns, so that a tie favours none
    of them.
    """
    members = members.with_columns(is_preceded=is_preceded("first"))
    # Across time zones, each may come after another.
    contenders = members.filter(~pl.col("is_preceded") | pl.col("is_preceded").all().over("first"))
    groups = contenders.group_by("first", maintain_order=True).agg(
        tied=pl.col("outlet_id").unique().sort()
    )
    tied = pl.col("tied")
    groups = groups.with_columns(rivals=tied.list.eval(pl.element().cast(pl.String)).list.join(" "))
    # Where the turns start depends on the first story, and so on no outlet's name or id.
    start = (pl.col("first").first().over("rivals") % 2**31 * 2654435761) // 2**16
    turn = pl.int_range(pl.len()).over("rivals") + start
    return groups.select(
        "first", winner=tied.list.get(turn % tied.list.len()), is_certain=tied.list.len() == 1
    )


def is_preceded(group: str, margin_seconds: int = 0) -> pl.Expr:
    """Whether the dates show that another of its group came before it."""
    return pl.any_horizontal(_is_preceded_by(clock, group, margin_seconds) for clock in _CLOCKS)


def _is_preceded_by(clock: int | None, group: str, margin_seconds: int) -> pl.Expr:
    is_theirs = pl.col("clock").eq_missing(clock)
    by_day, by_time = (
        pl.col(name) > pl.col(name).filter(is_theirs).min().over(group) + margin
        for name, margin in (("day", 0), ("time", margin_seconds))
    )
    return (
        by_day if clock is None else pl.when(is_theirs).then(by_time).otherwise(by_day)
    ).fill_null(False)
