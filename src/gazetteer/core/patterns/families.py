"""Groups paths into families.

Python sees a sample of each family; all that touches every path is done in columns.
"""

import json
from collections.abc import Collection, Iterator, Sequence
from dataclasses import astuple, dataclass
from functools import lru_cache, partial
from itertools import count

import polars as pl
import polars_hash

from gazetteer.core.patterns.coordinates import coordinates_of
from gazetteer.core.patterns.date_slots import Time
from gazetteer.core.patterns.dimensions import (
    PathDimension,
    Slots,
    is_family,
    naming_slots,
    read_slots,
    render,
)
from gazetteer.core.patterns.name_slots import NameSlot, mark_name_slots
from gazetteer.core.patterns.null_partitions import mark_null_partitions
from gazetteer.core.patterns.path_batches import ONE_KEY, OneBatch, PathBatches, with_rows
from gazetteer.core.patterns.random_ids import mark_random_ids
from gazetteer.core.patterns.sibling_names import mark_siblings
from gazetteer.core.patterns.slots import COMPRESSION, SLOT, cut, mark_pairs, unmarked

VaryingNames = Sequence[tuple[NameSlot, Collection[str]]]

_SAMPLE_SIZE = 32
#: A larger group's sample is drawn from so many of its paths, which their hashes choose.
_POOL_SIZE = 1000
#: No rule asks how many more values than these a slot has.
_MANY_VALUES = 6
_MOST_SLOTS = 40
_PLACED = {
    "family": pl.UInt64,
    "pattern": pl.String,
    "recipe": pl.String,
    "coordinates": pl.String,
    "position": pl.Float64,
}
_READINGS: dict[str, type[pl.DataType] | pl.DataType] = {
    "key": pl.UInt64,
    "pattern": pl.String,
    "recipe": pl.String,
    "naming": pl.List(pl.Int64),
}
_CUT = ["group", "round", "lot", "alike", "skeleton", "values"]
_VALUES, _PLACE = pl.col("values"), pl.int_range(pl.len(), dtype=pl.UInt64)
_IS_IN_POOL = (
    (pl.col("lot") <= pl.col("lot").bottom_k(_POOL_SIZE).max())
    | (_PLACE == 0)
    | (pl.len() - 1 == _PLACE)
)


@dataclass(frozen=True)
class Family:
    pattern: str
    dimensions: tuple[PathDimension, ...]


def place_in_families(batches: PathBatches, names: VaryingNames = (), root: str = "") -> None:
    """Takes `relative`: a path below `root` that starts with a slash, or else is empty.

    Adds columns that are all null where a path stands alone. `family` is a number, and `pattern`
    and `recipe` describe it. `coordinates` has the path's value in each dimension, joined by
    slashes. `position` orders a family by time, or else by number; it is null where the paths give
    no order. `names` are places where words are known to vary, each with the words that do not.
    """
    batches.change(
        lambda files: files.with_columns(
            marked=mark_name_slots(mark_pairs(files["relative"]), names), alike=False
        )
    )
    mark_random_ids(batches)
    mark_null_partitions(batches, root)
    mark_siblings(batches, root)
    mixed = batches.survey("compression", ["relative"], _compressions, _mixed)
    batches.apply(mixed, lambda files, _: files.with_columns(compression_varies=True))
    batches.change(_cut)
    # A group whose slots name different tables is divided by them, and read in another round.
    for number in count():
        read = batches.survey(f"families {number}", _CUT, partial(_evidence, number), _readings)
        batches.apply(read, _placed)
        if read.rows.is_empty() or not read.rows["naming"].count():
            break
    batches.change(lambda files: files.drop(*_CUT, "relative"))


def find_families(paths: pl.Series, names: VaryingNames = ()) -> tuple[pl.DataFrame, list[Family]]:
    """Returns `family`, `coordinates` and `position` for each path, and the families.

    `family` is a place in that list.
    """
    batch = OneBatch(paths.cast(pl.String).to_frame("relative"))
    place_in_families(batch, names)
    found = batch.rows.select("family", "pattern", "recipe").drop_nulls()
    found = found.unique("family", maintain_order=True)
    families = [Family(pattern, dimensions_in(recipe)) for _, pattern, recipe in found.rows()]
    numbers = found.select("family").with_row_index("number")
    placed = batch.rows.join(numbers, on="family", how="left", maintain_order="left")
    return placed.select(pl.col("number").alias("family"), "coordinates", "position"), families


def patterns_of(paths: pl.Series) -> pl.Series:
    """Each path's pattern, such as `/sitemap-{month}.xml`; or the path itself, where it has no
    family.
    """
    placed, families = find_families(paths)
    found = pl.Series([family.pattern for family in families], dtype=pl.String).gather(
        placed["family"]
    )
    return found.zip_with(found.is_not_null(), paths).alias(paths.name)


@lru_cache(1024)
def _recipe(dimensions: tuple[PathDimension, ...]) -> str:
    rows = [astuple(dimension) for dimension in dimensions]
    return json.dumps(rows, default=lambda slots: (slots.start, slots.stop))


@lru_cache(1024)
def dimensions_in(recipe: str) -> tuple[PathDimension, ...]:
    dimensions = []
    for name, kind, slots, joints, time in json.loads(recipe):
        spelling = Time(range(*time[0]), time[1], tuple(time[2])) if time else None
        dimensions.append(PathDimension(name, kind, range(*slots), tuple(joints), spelling))
    return tuple(dimensions)


def _compressions(files: pl.DataFrame) -> pl.DataFrame:
    return files.select(ONE_KEY, pl.col("relative").str.contains(f"{COMPRESSION}$").unique())


def _mixed(compressions: pl.DataFrame) -> pl.DataFrame:
    """Old files of a series are often compressed, and the newest not yet."""
    return compressions.filter(pl.col("relative").n_unique() > 1).select("key").unique()


def _cut(files: pl.DataFrame) -> pl.DataFrame:
    pieces = cut(files["marked"], compression_varies="compression_varies" in files.columns)
    has_slots = _VALUES.list.len().is_between(1, _MOST_SLOTS)
    return (
        files.drop("marked", "compression_varies", strict=False)
        .hstack(pieces)
        .with_columns(
            *(pl.lit(None, kind).alias(name) for name, kind in _PLACED.items()),
            group=pl.when(has_slots).then(pl.col("skeleton").hash()),
            round=pl.lit(0, pl.UInt8),
            lot=polars_hash.col("relative").nchash.xxh3_64(),
        )
    )


def _evidence(number: int, files: pl.DataFrame) -> pl.DataFrame:
    """The paths that are read in this round. Of a large group, some stand for all."""
    files = files.filter(pl.col("round") == number).drop_nulls("group").drop("round")
    files = files.rename({"group": "key"})
    is_large = files.select(pl.len().over("key") > _POOL_SIZE).to_series()
    large = files.filter(is_large).partition_by("key") if is_large.any() else []
    return pl.concat([files.filter(~is_large), *map(_thinned, large)])


def _thinned(group: pl.DataFrame) -> pl.DataFrame:
    firsts = [_VALUES.list.get(slot).is_first_distinct() for slot in range(len(group["values"][0]))]
    shows_variety = [first & (first.cum_sum() <= _MANY_VALUES) for first in firsts]
    kept = group.filter(pl.any_horizontal(_IS_IN_POOL, *shows_variety))
    return kept.with_columns(alike=group["alike"].all())


def _readings(files: pl.DataFrame) -> pl.DataFrame:
    """A row for each group that is a family, or is to be divided by its `naming` slots."""
    is_partition = pl.col("skeleton").str.contains(f"={SLOT}/|/part[^/]{SLOT}[^/]*$")
    files = files.filter((pl.len().over("key") > 1) | is_partition)
    rows: list[tuple[int, str | None, str | None, list[int] | None]] = []
    for same_width in files.with_columns(width=_VALUES.list.len()).partition_by("width"):
        for key, size, slots in _sampled(same_width):
            dimensions = read_slots(slots)
            naming = naming_slots(slots, dimensions)
            if naming:
                rows.append((key, None, None, naming))
            elif is_family(slots, dimensions, size):
                pattern, kept = render(slots, dimensions)
                rows.append((key, pattern, _recipe(kept), None))
    return pl.DataFrame(rows, _READINGS, orient="row")


def _sampled(files: pl.DataFrame) -> Iterator[tuple[int, int, Slots]]:
    if files.is_empty():
        return
    slots = [_VALUES.list.get(slot).alias(f"slot {slot}") for slot in range(files["width"][0])]
    files = files.with_columns(slots)
    each_slot = pl.col("^slot .*$")
    counts = files.group_by("key").agg(pl.len(), pl.col("alike").all(), each_slot.n_unique())
    known = {key: rest for key, *rest in counts.iter_rows()}
    # Scattered, since every nth path of a regular listing may well be the first of a month.
    place, size = _PLACE.over("key"), pl.len().over("key")
    sample = (
        files.filter(_IS_IN_POOL.over("key"))
        .filter((place * 2_654_435_761 % size < _SAMPLE_SIZE) | (place == size - 1))
        .group_by("key")
        .agg(pl.col("skeleton").first(), each_slot)
        .with_columns(unmarked(pl.col("skeleton")))
    )
    for key, bones, *samples in sample.iter_rows():
        paths, alike, *distinct = known[key]
        yield key, paths, Slots(bones.split(SLOT), list(map(tuple, samples)), distinct, alike)


def _placed(files: pl.DataFrame, readings: pl.DataFrame) -> pl.DataFrame:
    read = files.select("group", "round", "values").with_row_index("row")
    read = read.join(readings, left_on="group", right_on="key", maintain_order="left")
    placed = [
        rows.select("row", "pattern", "recipe", family="group").hstack(
            coordinates_of(rows["values"], dimensions_in(recipe))
        )
        for (recipe,), rows in read.drop_nulls("recipe")
        .partition_by("recipe", as_dict=True)
        .items()
        if rows.height
    ]
    if placed:
        files = with_rows(files, pl.concat(placed))
    name = _VALUES.list.gather(pl.col("naming")).list.join("/")
    divided = read.drop_nulls("naming").select(
        "row", pl.col("round") + 1, group=pl.struct("group", name).hash()
    )
    return with_rows(files, divided)
