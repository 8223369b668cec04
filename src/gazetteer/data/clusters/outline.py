"""Sums up clusters while a scan has their members at hand, so that a page need not."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from gazetteer.core.patterns.slots import NULL_PARTITION
from gazetteer.data.clusters.cluster_dimensions import (
    MERGED,
    TIME_KINDS,
    Axis,
    Dimension,
    axes_of,
    clock_of,
    dimensions_from,
)
from gazetteer.data.clusters.missing_dates import find_gaps
from gazetteer.data.clusters.split_merge_rules import value_along

STORED_SLICES = 500
_LARGE = 5000
_MOST_WORDS = 2000
#: Each value of such a dimension is expected at every date. Shards and ids are not.
_PART_KINDS = ("key", "name", "region", "host")
_MOST_PARTS = 2000
_VALUE = pl.col("value")
_IS_WORD = _VALUE.str.contains(r"\pL") & (_VALUE != NULL_PARTITION)
_SUMS = pl.col("members", "size").sum()
_HAS_FEW_PARTS = pl.col("part").n_unique().over("cluster") <= _MOST_PARTS
_NO_COUNTS = pl.DataFrame(
    schema={"others": pl.List(pl.UInt64), "part": pl.String, "is_filled": pl.Boolean}
)
#: What `count_values` takes.
COUNTED = ["cluster", "dimensions", "coordinates", "size"]


def slices(members: pl.DataFrame, axis: Axis) -> pl.DataFrame:
    """For each cluster and value along an axis: members and size. Times come newest first."""
    return _in_order(_counted(members, axis), axis)


def _counted(members: pl.DataFrame, axis: Axis) -> pl.DataFrame:
    counted = members.lazy().group_by("cluster", value=value_along(axis))
    return counted.agg(members=pl.len(), size=pl.col("size").sum()).collect()


def _in_order(counted: pl.DataFrame, axis: Axis) -> pl.DataFrame:
    number = _VALUE.str.extract("[0-9]{1,15}", 0).cast(pl.Int64)
    order = [number, _VALUE] if axis.kind in ("number", "version", "key", "host") else [_VALUE]
    order = [_VALUE.str.len_bytes(), _VALUE] if axis.kind == "shard" else order
    return counted.sort(order, descending=axis.kind in TIME_KINDS)


def _is_usual(axis: Axis) -> pl.Expr:
    return _VALUE.str.contains("^[0-9]{4}" if axis.kind in TIME_KINDS else ".")


def count_values(members: pl.DataFrame) -> pl.DataFrame:
    """The evidence that a batch gives for `outlines`.

    A row that has an `axis` counts the members with a `value`. One without is a cell of a calendar.
    Clusters with the same dimensions are done together.
    """
    found = []
    for theirs in filter(len, members.drop_nulls("cluster").partition_by("dimensions")):
        text = theirs["dimensions"][0]
        dimensions, counts = dimensions_from(text), []
        axes = axes_of(dimensions).values()
        whole = {axis.place: _counted(theirs, axis) for axis in axes if axis.length is None}
        for axis in axes:
            counted = whole[axis.place]
            if axis.length:
                counted = counted.group_by("cluster", _VALUE.str.head(axis.length)).agg(_SUMS)
            counts.append(_shortened(counted, axis).with_columns(axis=pl.lit(axis.name)))
        counts += _cells(theirs, dimensions)
        found.append(pl.concat(counts, how="diagonal").with_columns(dimensions=pl.lit(text)))
    if not found:
        return pl.DataFrame()
    return pl.concat([_NO_COUNTS, *found], how="diagonal").rename({"cluster": "key"})


def _shortened(counted: pl.DataFrame, axis: Axis) -> pl.DataFrame:
    """Of the values that no outline can show, only the hashes are kept, as `others`."""
    if counted.height <= _MOST_WORDS:
        return counted
    is_usual = _is_usual(axis)
    usual_place = is_usual.cum_sum()
    is_shown = (pl.int_range(pl.len()) < STORED_SLICES) | (
        is_usual & ((usual_place == 1) | (usual_place == is_usual.sum()))
    )
    if axis.kind in _PART_KINDS:
        is_shown |= _IS_WORD & (_IS_WORD.cum_sum() <= _MOST_WORDS)
    counted = _in_order(counted, axis).with_columns(is_shown=is_shown.over("cluster"))
    hidden = counted.filter(~pl.col("is_shown")).group_by("cluster").agg(others=_VALUE.hash())
    return pl.concat([counted.filter("is_shown").drop("is_shown"), hidden], how="diagonal")


def _cells(members: pl.DataFrame, dimensions: tuple[Dimension, ...]) -> list[pl.DataFrame]:
    """The times that each part has. The part is null where they are too many to tell apart."""
    clock = clock_of(dimensions)
    if clock is None:
        return []
    labels = [
        f"{name}=" + value_along(Axis(name, kind, place))
        for place, (name, kind) in enumerate(dimensions)
        if kind in _PART_KINDS and name != MERGED
    ]
    cells = members.lazy().select(
        "cluster",
        part=pl.concat_str(labels, separator=" ") if labels else pl.lit(""),
        value=value_along(Axis(*dimensions[clock], clock, 13)),
        is_filled=pl.col("size").ne_missing(0),
    )
    return [cells.unique().with_columns(pl.when(_HAS_FEW_PARTS).then("part")).unique().collect()]


def outlines(counts: pl.DataFrame, sizes: dict[int, int]) -> dict[int, dict[str, Any]]:
    """Rows of `clusters`, by the cluster's key. `sizes` has how many members each has."""
    rows: dict[int, dict[str, Any]] = {
        key: {"dimensions": [], "calendar": None, "words": "", "slices": {}}
        for key in counts["key"].unique()
    }
    for theirs in counts.rename({"key": "cluster"}).partition_by("dimensions"):
        dimensions = dimensions_from(theirs["dimensions"][0])
        for axis in sorted(axes_of(dimensions).values(), key=lambda axis: axis.place):
            along = theirs.filter(axis=axis.name)
            sliced = _in_order(
                along.drop_nulls("value").group_by("cluster", "value").agg(_SUMS), axis
            )
            distinct = _distinct(sliced, along.drop_nulls("others"))
            large = [key for key in distinct if sizes[key] >= _LARGE]
            if large:
                _keep_slices(
                    rows,
                    sliced.filter(
                        pl.col("cluster").is_in(pl.Series(large, dtype=pl.UInt64).implode())
                    ),
                    axis,
                    distinct,
                )
            if axis.length is None:
                _describe(rows, sliced, axis, distinct)
        for key, calendar in _calendars(theirs.filter(pl.col("axis").is_null()), dimensions):
            rows[key]["calendar"] = calendar
    return rows


def _distinct(sliced: pl.DataFrame, hidden: pl.DataFrame) -> dict[int, int]:
    counts: dict[int, int] = dict(sliced.group_by("cluster").len().rows())
    for key in hidden["cluster"].unique():
        shown = sliced.filter(cluster=pl.lit(key, pl.UInt64))["value"].hash()
        hashes = pl.concat([shown, *hidden.filter(cluster=pl.lit(key, pl.UInt64))["others"]])
        # Sorted, they are counted without a table of them all.
        counts[key] = hashes.sort().n_unique()
    return counts


def _keep_slices(
    rows: dict[int, dict[str, Any]], sliced: pl.DataFrame, axis: Axis, distinct: dict[int, int]
) -> None:
    for own in sliced.partition_by("cluster"):
        key = own["cluster"][0]
        first = own.drop("cluster").head(STORED_SLICES).rows()
        rows[key]["slices"][axis.name] = {"total": distinct[key], "rows": first}


def _describe(
    rows: dict[int, dict[str, Any]], sliced: pl.DataFrame, axis: Axis, distinct: dict[int, int]
) -> None:
    usual = _VALUE.filter(_is_usual(axis))
    kept = _VALUE.filter(_IS_WORD).head(_MOST_WORDS * (axis.kind in _PART_KINDS))
    found = sliced.group_by("cluster").agg(first=usual.first(), last=usual.last(), kept=kept)
    for key, first, last, values in found.iter_rows():
        first, last = (last, first) if axis.kind in TIME_KINDS else (first, last)
        row = rows[key]
        row["dimensions"].append(
            {
                "name": axis.name,
                "kind": axis.kind,
                "distinct": distinct[key],
                "first": first,
                "last": last,
            }
        )
        row["words"] = " ".join([row["words"], *values]).strip()


def _calendars(
    cells: pl.DataFrame, dimensions: tuple[Dimension, ...]
) -> Iterator[tuple[int, dict[str, Any]]]:
    clock = clock_of(dimensions)
    if clock is None:
        return
    part = pl.col("part")
    is_part = (
        _HAS_FEW_PARTS & ~part.has_nulls().over("cluster") & ~part.str.contains(NULL_PARTITION)
    )
    cells = cells.with_columns(part=pl.when(is_part).then(part).otherwise(pl.lit("")))
    parts = cells.group_by("cluster", "part").agg(
        "value", filled=_VALUE.filter("is_filled").unique()
    )
    found = parts.group_by("cluster").agg(_VALUE.explode().unique(), "part", "filled")
    for key, times, names, filled in found.iter_rows():
        gaps = find_gaps(times, dimensions[clock].kind, dict(zip(names, filled, strict=True)))
        if gaps:
            yield key, {"dimension": dimensions[clock].name, **gaps}
