"""Groups paths into families. Python sees a sample of each family; all that touches every path is done in columns."""

from collections import defaultdict
from dataclasses import dataclass

import polars as pl

from gazetteer.core.patterns.dimensions import Dimension, Slots, is_family, naming_slots, read_slots, render
from gazetteer.core.patterns.siblings import mark_siblings
from gazetteer.core.patterns.slots import SLOT, mark_conventions, skeleton, slot_values, unmarked
from gazetteer.core.patterns.times import spell

_SAMPLE_SIZE = 32
_MOST_SLOTS = 40
_CHUNK = 100_000
_PLACED = {"row": pl.UInt32, "family": pl.UInt32, "coordinates": pl.String, "position": pl.Float64}


@dataclass(frozen=True)
class Family:
    pattern: str
    dimensions: tuple[Dimension, ...]


def find_families(paths: pl.Series) -> tuple[pl.DataFrame, list[Family]]:
    """Paths start with a slash. Returns a row for each, all null if it stands alone, and the families.

    `family` is a place in that list. `coordinates` has the path's value in each dimension, joined by slashes.
    `position` orders a family by time, or else by number; it is null where the paths give no order.
    """
    files = mark_siblings(pl.DataFrame({"path": paths, "marked": mark_conventions(paths)})).with_row_index("row")
    shapes = pl.concat([chunk.select(_shape()) for chunk in files.iter_slices(_CHUNK)] or [files.select(_shape())])
    files = (
        files.drop("path")
        .hstack(shapes)
        .filter((pl.len().over("group") > 1) | pl.col("is_partition"), pl.col("width").is_between(1, _MOST_SLOTS))
    )
    families: list[Family] = []
    placed = [pl.DataFrame(schema=_PLACED)]
    for (width,), same_width in sorted(files.partition_by("width", as_dict=True).items()):
        placed += _place(_with_slots(same_width, width), width, families)
    everyone = pl.select(row=pl.int_range(len(paths), dtype=pl.UInt32))
    return everyone.join(pl.concat(placed), on="row", how="left", maintain_order="left").drop("row"), families


def patterns_of(paths: pl.Series) -> pl.Series:
    """Each path's pattern, such as `/sitemap-{month}.xml`; or the path itself, where it has no family."""
    placed, families = find_families(paths)
    found = pl.Series([family.pattern for family in families], dtype=pl.String).gather(placed["family"])
    return found.zip_with(found.is_not_null(), paths).alias(paths.name)


def _shape() -> list[pl.Expr]:
    bones = skeleton(pl.col("marked"))
    return [
        bones.hash().alias("group"),
        bones.str.count_matches(SLOT, literal=True).alias("width"),
        bones.str.contains(f"={SLOT}/|/part[^/]{SLOT}[^/]*$").alias("is_partition"),
    ]


def _slot(number: int) -> pl.Expr:
    return pl.col(f"slot {number}")


def _with_slots(files: pl.DataFrame, width: int) -> pl.DataFrame:
    slots = [unmarked(pl.col("values").list.get(number)).alias(f"slot {number}") for number in range(width)]
    return pl.concat(
        chunk.with_columns(values=slot_values(pl.col("marked"))).select("row", "group", "alike", "marked", *slots)
        for chunk in files.iter_slices(_CHUNK)
    )


def _place(files: pl.DataFrame, width: int, families: list[Family]) -> list[pl.DataFrame]:
    """Appends the families among files that have `width` slots, and returns the rows of their members."""
    numbers: dict[tuple[Dimension, ...], dict[int, int]] = defaultdict(dict)
    to_divide: dict[tuple[int, ...], list[int]] = defaultdict(list)
    for group, size, slots in _survey(files, width):
        dimensions = read_slots(slots)
        if naming := naming_slots(slots, dimensions):
            to_divide[tuple(naming)].append(group)
        elif is_family(slots, dimensions, size):
            family = Family(*render(slots, dimensions))
            numbers[family.dimensions][group] = len(families)
            families.append(family)
    placed = []
    for recipe, groups in numbers.items():
        number = pl.col("group").replace_strict(groups, return_dtype=pl.UInt32)
        for chunk in _rows_of(files, list(groups)).iter_slices(_CHUNK):
            placed.append(chunk.lazy().select("row", number.alias("family"), *_coordinates(recipe)).collect())
    divided = [
        _rows_of(files, groups).with_columns(group=pl.struct("group", *map(_slot, columns)).hash())
        for columns, groups in to_divide.items()
    ]
    return placed + (_place(pl.concat(divided), width, families) if divided else [])


def _rows_of(files: pl.DataFrame, groups: list[int]) -> pl.DataFrame:
    return files.filter(pl.col("group").is_in(pl.Series(groups, dtype=pl.UInt64).implode()))


def _survey(files: pl.DataFrame, width: int) -> list[tuple[int, int, Slots]]:
    counts = files.select("group", "alike", *(_slot(number).hash() for number in range(width))).group_by("group")
    counts = counts.agg(pl.len(), pl.col("alike").all(), *(_slot(number).n_unique() for number in range(width)))
    # Scattered, since every nth path of a regular listing may well be the first of a month.
    place = pl.int_range(pl.len(), dtype=pl.UInt64).over("group")
    size = pl.len().over("group")
    sample = files.filter((place * 2_654_435_761 % size < _SAMPLE_SIZE) | (place == size - 1))
    sample = sample.group_by("group", maintain_order=True).agg(pl.col("marked").first(), *map(_slot, range(width)))
    sample = sample.with_columns(unmarked(skeleton(pl.col("marked"))))
    known = {group: rest for group, *rest in counts.iter_rows()}
    surveyed = []
    for group, bones, *samples in sample.iter_rows():
        count, alike, *distinct = known[group]
        surveyed.append((group, count, Slots(bones.split(SLOT), list(map(tuple, samples)), distinct, alike)))
    return surveyed


def _coordinates(dimensions: tuple[Dimension, ...]) -> tuple[pl.Expr, pl.Expr]:
    values, moments, numbers = [], [], []
    for dimension in dimensions:
        slots = list(map(_slot, dimension.slots))
        if dimension.time:
            text, seconds = spell(dimension.time, slots)
            values.append(pl.coalesce(text, pl.concat_str(slots, separator="-")))
            moments.append((len(dimension.time.layout), seconds))
        else:
            joints = map(pl.lit, ("", *dimension.joints))
            values.append(pl.concat_str(piece for pair in zip(joints, slots, strict=True) for piece in pair))
            numbers += [values[-1]] if dimension.kind in ("number", "version", "shard", "key") else []
    position = pl.lit(None, pl.Float64)
    if moments:
        # Numbers order the files of one moment, within its second.
        order = _nth_number(numbers, 0).clip(0, 999_999).fill_null(0) / 1e6 if numbers else 0.0
        position = max(moments, key=lambda moment: moment[0])[1].fill_null(0) + order
    elif numbers:
        lesser = [_nth_number(numbers, place).clip(0, 9999).fill_null(0) / 1e4**place for place in (1, 2)]
        position = _nth_number(numbers, 0) + lesser[0] + lesser[1]
    return pl.concat_str(values, separator="/").alias("coordinates"), position.cast(pl.Float64).alias("position")


def _nth_number(texts: list[pl.Expr], place: int) -> pl.Expr:
    found = pl.concat_str(texts, separator="/").str.extract_all("[0-9]{1,15}")
    return found.list.get(place, null_on_oob=True).cast(pl.Float64)
