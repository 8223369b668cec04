"""Chooses which members of a cluster to read: the oldest, the newest, and enough between to find each change."""

from collections.abc import Collection
from itertools import pairwise
from typing import Any

from sqlalchemy import Connection, Select, func, select, tuple_, update

from gazetteer.core.database import among
from gazetteer.data.clusters.axes import MERGED, Dimension, axes_of, clock_of
from gazetteer.data.clusters.schemas import Sample, samples_of
from gazetteer.data.clusters.tables import clusters
from gazetteer.data.clusters.unrelated import families_of, split_along_dimension, split_into_runs
from gazetteer.data.tables import datasets, members

_SPREAD = 5
#: A dimension with at most this many values may be hiding different tables, so each value is looked at.
_FEW_VALUES = 12
#: Past this, the schema changes with nearly every file, and locating each change would mean reading all.
_MOST_CHANGES, _MOST_BREAKS = 24, 200
_MOST_UNREADABLE = 4
_ORDER = (members.c.position, members.c.id)


def seed_readings(connection: Connection, dataset_ids: Collection[int]) -> None:
    """After a listing has changed these clusters."""
    for cluster in _clusters(connection, dataset_ids):
        samples = samples_of(connection, cluster.id)
        theirs = select(members.c.id).where(members.c.dataset_id == cluster.id).limit(1)
        newest_first = theirs.order_by(*(column.desc() for column in _ORDER))
        queries = [theirs.order_by(*_ORDER), newest_first]
        if len(samples) < min(_SPREAD, cluster.members):
            steps = {(cluster.members - 1) * step // (_SPREAD - 1) for step in range(1, _SPREAD - 1)}
            queries += [theirs.order_by(*_ORDER).offset(step) for step in steps]
        _want(connection, [*map(connection.scalar, queries), *_one_of_each(connection, cluster, samples, newest_first)])
    plan_readings(connection, dataset_ids)


def _one_of_each(connection: Connection, cluster: Any, samples: list[Sample], newest_first: Select[Any]) -> list[int]:
    chosen = []
    for place, dimension in enumerate(cluster.dimensions):
        seen = {sample.coordinates.split("/")[place] for sample in samples}
        is_name = dimension["kind"] in ("name", "number", "version", "region")
        if is_name and len(seen) < dimension["distinct"] <= _FEW_VALUES:
            recent = newest_first.add_columns(members.c.coordinates).limit(50 * _FEW_VALUES)
            by_value = {where.split("/")[place]: key for key, where in reversed(connection.execute(recent).all())}
            chosen += [key for value, key in by_value.items() if value not in seen]
    return chosen


def plan_readings(connection: Connection, dataset_ids: Collection[int]) -> None:
    """Once all that was asked for has been read: ask for more, or split what turned out unrelated."""
    for cluster in _clusters(connection, dataset_ids):
        samples = samples_of(connection, cluster.id)
        if not samples or any(sample.is_pending for sample in samples):
            continue
        dimensions = [Dimension(one["name"], one["kind"]) for one in cluster.dimensions]
        read = [sample for sample in samples if sample.has_schema]
        families = [0] * len(read) if MERGED in axes_of(dimensions) else families_of(read, dimensions)
        if any(families) and split_along_dimension(connection, cluster, dimensions, read, families):
            continue
        more = _before_unreadable(connection, cluster.id, samples) + _between_changes(
            connection, cluster.id, read, families
        )
        _want(connection, more)
        if any(families) and not more:
            split_into_runs(connection, cluster, read, families, is_series=clock_of(dimensions) is not None)


def _clusters(connection: Connection, dataset_ids: Collection[int]) -> list[Any]:
    query = select(datasets.c["id", "path", "members", "source_id"], clusters.c.dimensions).join_from(
        datasets, clusters
    )
    return list(connection.execute(query.where(among(connection, datasets.c.id, dataset_ids)))) if dataset_ids else []


def _unread(dataset_id: int) -> Select[Any]:
    return select(members.c.id).where(members.c.dataset_id == dataset_id, ~members.c.wanted)


def _before_unreadable(connection: Connection, dataset_id: int, samples: list[Sample]) -> list[int]:
    """The newest member that can be read speaks for the cluster."""
    newest = next((sample for sample in reversed(samples) if sample.error is None), None)
    if newest is samples[-1] or all(sample.error for sample in samples[-_MOST_UNREADABLE:]):
        return []
    query = _unread(dataset_id).order_by(*(column.desc() for column in _ORDER)).limit(1)
    return list(connection.scalars(query.where(tuple_(*_ORDER) > (newest.position, newest.id)) if newest else query))


def _between_changes(connection: Connection, dataset_id: int, read: list[Sample], families: list[int]) -> list[int]:
    """The middle member between each two neighbours that differ."""
    neighbours = list(pairwise(zip(read, families, strict=True)))
    changes = [(one, other) for (one, _), (other, _) in neighbours if one.signature != other.signature]
    if len(changes) > _MOST_CHANGES:
        changes = [(one, other) for (one, left), (other, right) in neighbours if left != right]
    middles = []
    for one, other in changes if len(changes) <= _MOST_BREAKS else ():
        between = _unread(dataset_id).where(is_between(one, other))
        if count := connection.scalar(between.with_only_columns(func.count())):
            middles += connection.scalars(between.order_by(*_ORDER).offset(count // 2).limit(1))
    return middles


def is_between(one: Sample, other: Sample) -> Any:
    inside = (tuple_(*_ORDER) > (one.position, one.id)) & (tuple_(*_ORDER) < (other.position, other.id))
    return members.c.position.between(one.position, other.position) & inside


def _want(connection: Connection, member_ids: list[Any]) -> None:
    if ids := [key for key in member_ids if key is not None]:
        connection.execute(update(members).where(among(connection, members.c.id, ids)).values(wanted=True))
