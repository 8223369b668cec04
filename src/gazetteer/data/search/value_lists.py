"""A list of values for each dataset, as a frame with a row for each value: `id` and `value`.

Work on such a frame takes time by the number of values, so a list that few datasets have is free.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import TypeAlias, TypeVar

import polars as pl

T = TypeVar("T")
ValueLists: TypeAlias = pl.DataFrame


def from_column(frame: pl.DataFrame, value: pl.Expr | str) -> ValueLists:
    """Of a text or a list of texts in each row."""
    values = frame.select("id", value=value)
    if values["value"].dtype == pl.List:
        values = values.explode("value")
    return values.drop_nulls()


def from_mapping(known: Mapping[int, T], texts: Callable[[T], Iterable[str | None]]) -> ValueLists:
    ids: list[int] = []
    values: list[str | None] = []
    for key, item in known.items():
        values += texts(item)
        ids += [key] * (len(values) - len(ids))
    schema = {"id": pl.Int64, "value": pl.String}
    return pl.DataFrame({"id": ids, "value": values}, schema).drop_nulls()


def distinct(*lists: ValueLists) -> ValueLists:
    """One list after the other, without repeats or empty texts."""
    return pl.concat(lists).filter(pl.col("value") != "").unique(maintain_order=True)


def to_column(ids: pl.Series, lists: ValueLists) -> pl.Series:
    """The list of each of these datasets, which may be empty."""
    grouped = lists.group_by("id").agg("value")
    column = ids.to_frame("id").join(grouped, on="id", how="left", maintain_order="left")["value"]
    return column.fill_null(pl.lit([], column.dtype))


def first_of(ids: pl.Series, *lists: ValueLists) -> pl.Series:
    """For each of these datasets, its first text that is not empty, or null."""
    firsts = pl.concat(lists).filter(pl.col("value") != "").unique("id", keep="first")
    return ids.to_frame("id").join(firsts, on="id", how="left", maintain_order="left")["value"]
