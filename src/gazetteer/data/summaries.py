"""Brings an entry's own row, and its newest version, into line with the readings of its members."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

from sqlalchemy import Connection, Row, bindparam, func, select, update

from gazetteer.core.database import among
from gazetteer.core.index.outbox import enqueue
from gazetteer.data.tables import DATASET_INDEX, datasets, is_wanted, members, readings, versions


def summarise(connection: Connection, dataset_ids: Collection[int]) -> None:
    if not dataset_ids:
        return
    chosen: dict[int, list[Row[Any]]] = defaultdict(list)
    is_fresh = (readings.c.stamp == members.c.stamp).label("is_fresh")
    query = (
        select(members.c.dataset_id, members.c.is_data, *readings.c["member_id", "format", "rows"], is_fresh)
        .outerjoin_from(members, readings)
        .where(is_wanted, among(connection, members.c.dataset_id, dataset_ids))
    )
    for member in sorted(connection.execute(query.add_columns(*members.c["position", "id"])), key=lambda row: row[-2:]):
        chosen[member.dataset_id].append(member)
    entries = select(*datasets.c["id", "members", "format", "state"]).where(
        among(connection, datasets.c.id, dataset_ids)
    )
    summaries = [_summary(entry, chosen[entry.id]) for entry in connection.execute(entries)]
    connection.execute(update(datasets).where(datasets.c.id == bindparam("key")), summaries)
    _complete_versions(connection, dataset_ids)
    enqueue(connection, DATASET_INDEX, dataset_ids)


def _summary(entry: Row[Any], chosen: list[Row[Any]]) -> dict[str, Any]:
    read = [member for member in chosen if member.member_id is not None]
    counts = [member.rows for member in read if member.is_fresh and member.rows is not None]
    state = entry.state
    if state in ("live", "skipped"):
        state = "skipped" if chosen and not any(member.is_data for member in chosen) else "live"
    return {
        "key": entry.id,
        "sample_member_id": read[-1].member_id if read else None,
        "format": read[-1].format if read else entry.format,
        "rows": sum(counts) if counts and len(counts) == entry.members else None,
        "state": state,
    }


def _complete_versions(connection: Connection, dataset_ids: Collection[int]) -> None:
    newest = select(func.max(versions.c.id)).where(versions.c.dataset_id == datasets.c.id).scalar_subquery()
    query = (
        select(newest.label("key"), *datasets.c["format", "rows"], readings.c.rows.label("sample_rows"))
        .add_columns(readings.c["columns"])
        .join_from(datasets, members, members.c.id == datasets.c.sample_member_id)
        .join(readings, (readings.c.member_id == members.c.id) & (readings.c.stamp == members.c.stamp))
        .where(among(connection, datasets.c.id, dataset_ids))
    )
    values = [
        row._asdict() | {"columns": [{"name": column["name"], "type": column["type"]} for column in row.columns]}
        for row in connection.execute(query)
    ]
    if values:
        connection.execute(update(versions).where(versions.c.id == bindparam("key")), values)
