"""What makes one dataset likelier to be wanted than another, whatever the query.

Each signal is a factor.
"""

import time

import polars as pl

from gazetteer.data.formats.format_declaration import table_folders

_YEAR, _DAY = 31_557_600, 86_400


def signals(facts: pl.DataFrame) -> pl.DataFrame:
    """A column for each signal, named for its reason: the factor, or null where it does not apply.

    A better place is worth more than any one that raises.
    """
    storage, centrality, teams = pl.col("storage"), pl.col("centrality"), pl.col("teams_using")
    is_table = storage.is_in(["table", "view"]) | pl.col("format").is_in(list(table_folders()))
    is_table, is_cluster = is_table.fill_null(False), pl.col("kind") == "cluster"
    describer, owner = (
        pl.col(name).fill_null("").str.to_lowercase() for name in ("described_by", "owner")
    )
    factors: dict[str, tuple[pl.Expr, pl.Expr | float]] = {
        "a table, not a loose file": (is_table, 1.2),
        "a series of files, not a loose one": (~is_table & is_cluster, 1.1),
        "known only from logs": (~is_table & ~is_cluster & (storage == "mentioned"), 0.9),
        "other datasets are made from it": (centrality > 0, 1 + 0.16 * _saturated(centrality)),
        "several teams use it": (teams > 1, 1 + 0.12 * _saturated(teams - 1)),
        "its owner described it": (pl.col("is_described") & (describer == owner), 1.06),
        "a person described it": (pl.col("is_described") & (describer != owner), 1.05),
        "a copy of another dataset": (pl.col("is_copy"), 0.96),
        "freshness": (pl.col("modified_at").is_not_null(), _freshness(pl.col("modified_at"))),
        "it cannot be read": (pl.col("unreadable"), 0.8),
        "deprecated": (pl.col("deprecated"), 0.6),
    }
    return facts.select(
        pl.when(applies).then(factor).alias(reason) for reason, (applies, factor) in factors.items()
    )


def _saturated(amount: pl.Expr) -> pl.Expr:
    return amount / (amount + 2)


def _freshness(modified_at: pl.Expr) -> pl.Expr:
    """0.2% a year, in whole days.

    It grows with the date rather than fading with age, so the index never goes stale.
    """
    day = modified_at.clip(30 * _YEAR, time.time()).cast(pl.Int64) // _DAY
    return pl.lit(1.002).pow(day * _DAY / _YEAR - 30)
