"""Chooses the members to read first: all of a small cluster; else the oldest, the newest, and a few
between. Those that were chosen before stay so.
"""

from collections.abc import Iterator
from typing import Any

import polars as pl
from sqlalchemy import Connection, Row, bindparam, select, update

from gazetteer.core.db.database import among
from gazetteer.data.db_schema.catalog_tables import is_wanted, members
from gazetteer.data.db_schema.cluster_tables import clusters

_SPREAD = 5
_MOST_READ_WHOLE = 1000
#: A dimension with at most this many values may be hiding different tables, so each value is looked
#: at.
_FEW_VALUES = 12
_OWN = select(*members.c["id", "coordinates"]).where(members.c.dataset_id == bindparam("key"))
_WANTED = _OWN.where(is_wanted)
_NTH_OLDEST = _OWN.order_by(*members.c["position", "id"]).offset(bindparam("place")).limit(1)
_NEWEST_FIRST = _OWN.order_by(members.c.position.desc(), members.c.id.desc())
_NEWEST = _NEWEST_FIRST.limit(1)


def is_read_whole(whole_bytes: float) -> pl.Expr:
    """Of an entry."""
    return (pl.col("members") <= _MOST_READ_WHOLE) & (pl.col("size") < whole_bytes)


def choose_readings(connection: Connection, entries: pl.DataFrame) -> None:
    """Takes `id`, `members` and `is_read_whole` of clusters whose members and outlines
    are stored.
    """
    whole = among(connection, members.c.dataset_id, entries.filter("is_read_whole")["id"])
    connection.execute(update(members).where(whole, ~members.c.wanted).values(wanted=True))
    sizes = dict(entries.filter(~pl.col("is_read_whole")).select("id", "members").rows())
    outlines = select(*clusters.c["dataset_id", "dimensions"]).where(
        among(connection, clusters.c.dataset_id, sizes)
    )
    chosen: set[int] = set()
    for key, dimensions in connection.execute(outlines).all():
        before = connection.execute(_WANTED, {"key": key}).all()
        sample = [*before, *_spread(connection, key, sizes[key], len(before) < _SPREAD)]
        for place, dimension in enumerate(dimensions):
            is_name = dimension["kind"] in ("name", "number", "version", "region")
            if is_name and dimension["distinct"] <= _FEW_VALUES:
                chosen.update(
                    _of_other_values(connection, key, place, dimension["distinct"], sample)
                )
        chosen.update(member.id for member in sample[len(before) :])
    these = among(connection, members.c.id, chosen)
    connection.execute(update(members).where(these, ~members.c.wanted).values(wanted=True))


def _spread(connection: Connection, key: int, size: int, is_young: bool) -> Iterator[Row[Any]]:
    steps = range(_SPREAD - 1 if is_young else 1)
    for place in {step * (size - 1) // (_SPREAD - 1) for step in steps}:
        yield from connection.execute(_NTH_OLDEST, {"key": key, "place": place})
    yield from connection.execute(_NEWEST, {"key": key})


def _of_other_values(
    connection: Connection, key: int, place: int, distinct: int, sample: list[Row[Any]]
) -> Iterator[int]:
    """The newest member with each value that the sample lacks."""
    seen = {member.coordinates.split("/")[place] for member in sample}
    if len(seen) >= distinct:
        return
    streamed = {"yield_per": 1000}
    with connection.execute(_NEWEST_FIRST, {"key": key}, execution_options=streamed) as newest:
        for member in newest:
            value = member.coordinates.split("/")[place]
            if value not in seen:
                seen.add(value)
                yield member.id
            if len(seen) >= distinct:
                return
