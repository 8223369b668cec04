"""Where each path lies in its family: its value in each dimension, and its place in their order."""

import polars as pl

from gazetteer.core.patterns.date_slots import spell
from gazetteer.core.patterns.dimensions import PathDimension
from gazetteer.core.patterns.slots import NULL_PARTITION


def _slot(number: int) -> pl.Expr:
    return pl.col(f"slot {number}")


def coordinates_of(slot_values: pl.Series, dimensions: tuple[PathDimension, ...]) -> pl.DataFrame:
    """Takes a list of values for each path. Returns its `coordinates` and `position`."""
    files = pl.DataFrame(
        slot_values.list.get(number).alias(f"slot {number}")
        for dimension in dimensions
        for number in dimension.slots
    )
    values, moments, numbers = [], [], []
    for place, dimension in enumerate(dimensions):
        slots = list(map(_slot, dimension.slots))
        if dimension.time:
            text, seconds = spell(dimension.time, slots)
            unread = pl.concat_str(slots, separator="-").str.replace(
                f"{NULL_PARTITION}.*", NULL_PARTITION
            )
            text = pl.coalesce(text, unread)
            keys = [f"slot {number}" for number in dimension.slots]
            times = (
                files.lazy()
                .select(keys)
                .unique()
                .with_columns(text.alias(f"text {place}"), seconds.alias(f"seconds {place}"))
            )
            files = files.join(times.collect(), on=keys, how="left", maintain_order="left")
            values.append(pl.col(f"text {place}"))
            moments.append((len(dimension.time.layout), pl.col(f"seconds {place}")))
        else:
            joints = map(pl.lit, ("", *dimension.joints))
            values.append(
                pl.concat_str(piece for pair in zip(joints, slots, strict=True) for piece in pair)
            )
            numbers += (
                [values[-1]] if dimension.kind in ("number", "version", "shard", "key") else []
            )
    position = _position(moments, numbers).cast(pl.Float64)
    return files.select(coordinates=pl.concat_str(values, separator="/"), position=position)


def _position(moments: list[tuple[int, pl.Expr]], numbers: list[pl.Expr]) -> pl.Expr:
    """`moments` has each time's fineness and seconds."""
    text = pl.concat_str(numbers, separator="/") if numbers else pl.lit(None, pl.String)
    first = text.str.extract("[0-9]{1,15}", 0).cast(pl.Float64)
    if moments:
        # Numbers order the files of one moment, within its second.
        return (
            max(moments, key=lambda moment: moment[0])[1].fill_null(0)
            + first.clip(0, 999_999).fill_null(0) / 1e6
        )
    later = [
        text.str.extract_all("[0-9]{1,15}").list.get(place, null_on_oob=True).cast(pl.Float64)
        for place in (1, 2)
    ]
    return (
        first
        + later[0].clip(0, 9999).fill_null(0) / 1e4
        + later[1].clip(0, 9999).fill_null(0) / 1e8
    )
