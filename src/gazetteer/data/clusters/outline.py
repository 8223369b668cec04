"""Sums up clusters while a scan has all their members at hand, so that a page need not."""

from collections import defaultdict
from typing import Any

import polars as pl

from gazetteer.data.clusters.axes import TIME_KINDS, Axis, Cluster, Dimension, axes_of, clock_of
from gazetteer.data.clusters.calendar import find_gaps
from gazetteer.data.clusters.rules import value_along

STORED_SLICES = 500
_LARGE = 5000
_MOST_WORDS = 2000
_VALUE = pl.col("value")


def slices(members: pl.DataFrame, axis: Axis) -> pl.DataFrame:
    """For each cluster and value along an axis: members and size. Times come newest first."""
    counted = members.lazy().group_by("cluster", value=value_along(axis))
    found = counted.agg(members=pl.len(), size=pl.col("size").sum())
    number = _VALUE.str.extract("[0-9]{1,15}", 0).cast(pl.Int64)
    order = [number, _VALUE] if axis.kind in ("number", "version", "key", "host") else [_VALUE]
    order = [_VALUE.str.len_bytes(), _VALUE] if axis.kind == "shard" else order
    return found.sort(order, descending=axis.kind in TIME_KINDS).collect()


def outlines(members: pl.DataFrame, clusters: dict[int, Cluster]) -> dict[int, dict[str, Any]]:
    """Rows of `clusters`, by the cluster's number. Clusters with the same dimensions are done together."""
    alike: dict[tuple[Dimension, ...], list[int]] = defaultdict(list)
    for number, cluster in clusters.items():
        alike[cluster.dimensions].append(number)
    rows: dict[int, dict[str, Any]] = {
        number: {"dimensions": [], "calendar": None, "words": "", "slices": {}} for number in clusters
    }
    members = members.select("cluster", "coordinates", "size")
    for dimensions, numbers in alike.items():
        theirs = members.filter(pl.col("cluster").is_in(numbers))
        large = theirs.group_by("cluster").len().filter(pl.col("len") >= _LARGE)["cluster"]
        for axis in sorted(axes_of(dimensions).values(), key=lambda axis: axis.place):
            if axis.length is None or not large.is_empty():
                sliced = slices(theirs, axis)
                _keep_slices(rows, sliced.filter(pl.col("cluster").is_in(large.implode())), axis)
            if axis.length is None:
                _describe(rows, sliced, axis, is_clock=axis.place == clock_of(dimensions))
    return rows


def _keep_slices(rows: dict[int, dict[str, Any]], sliced: pl.DataFrame, axis: Axis) -> None:
    for (number,), own in sliced.partition_by("cluster", as_dict=True, include_key=False).items():
        rows[number]["slices"][axis.name] = {"total": own.height, "rows": own.head(STORED_SLICES).rows()}


def _describe(rows: dict[int, dict[str, Any]], sliced: pl.DataFrame, axis: Axis, *, is_clock: bool) -> None:
    is_time = axis.kind in TIME_KINDS
    usual = _VALUE.filter(_VALUE.str.contains("^[0-9]{4}" if is_time else "."))
    if is_clock:
        kept = usual.str.slice(0, 13).unique()
    else:
        kept = _VALUE.filter(_VALUE.str.contains(r"\pL")).head(
            _MOST_WORDS * (axis.kind in ("name", "key", "region", "host"))
        )
    found = sliced.group_by("cluster").agg(pl.len(), first=usual.first(), last=usual.last(), kept=kept)
    for number, distinct, first, last, values in found.iter_rows():
        first, last = (last, first) if is_time else (first, last)
        row = rows[number]
        row["dimensions"].append(
            {"name": axis.name, "kind": axis.kind, "distinct": distinct, "first": first, "last": last}
        )
        if not is_clock:
            row["words"] = " ".join([row["words"], *values]).strip()
        elif gaps := find_gaps(values, axis.kind):
            row["calendar"] = {"dimension": axis.name, **gaps}
