"""Reads stored content, for pages, the search index, lineage and monitors."""

from collections.abc import Iterable
from typing import Any

from pydantic_core import from_json
from sqlalchemy import ColumnElement, Connection, Row, func, select

from gazetteer.core.db.database import among
from gazetteer.core.text.formatting import iso_time
from gazetteer.data.db_schema.catalog_tables import datasets, is_wanted, members
from gazetteer.data.db_schema.cluster_tables import cluster_profiles
from gazetteer.data.db_schema.profile_tables import (
    content_columns,
    contents,
    entity_lists,
    entity_matches,
)
from gazetteer.data.profiling.profile_models import PlainProfile

_WITHOUT_VALUES = (
    "name",
    "kind",
    "nulls",
    "null_share",
    "distinct",
    "sensitive",
    "masked",
    "entities",
)


def content_profile(
    connection: Connection, member_id: int, *, show_values: bool
) -> PlainProfile | None:
    """None if the member was never analysed. `show_values` comes from `Viewer.may_see_content`."""
    stored = select(contents.c.analysed_at, contents.c.profile).where(
        contents.c.member_id == member_id
    )
    return _loaded(
        connection, connection.execute(stored).first(), members.c.id == member_id, show_values
    )


def cluster_profile(
    connection: Connection, dataset_id: int, *, show_values: bool
) -> PlainProfile | None:
    """The members that were read, as one table. None until that has been worked out."""
    stored = select(*cluster_profiles.c["analysed_at", "profile"]).filter_by(dataset_id=dataset_id)
    theirs = is_wanted & (members.c.dataset_id == dataset_id)
    return _loaded(connection, connection.execute(stored).first(), theirs, show_values)


def _loaded(
    connection: Connection,
    stored: Row[Any, Any] | None,
    which_members: ColumnElement[bool],
    show_values: bool,
) -> PlainProfile | None:
    if stored is None:
        return None
    profile = PlainProfile.model_validate(from_json(stored.profile, cache_strings="keys"))
    profile.analysed_at = iso_time(stored.analysed_at) or ""
    match, column = entity_matches.c, content_columns.c
    matches = (
        select(column.name, entity_lists.c.name, func.sum(match.matched), func.sum(match.examined))
        .select_from(entity_matches.join(entity_lists).join(members))
        .join(
            content_columns,
            (column.member_id == match.member_id) & (column.position == match.position),
        )
        .where(which_members)
        .group_by(column.name, entity_lists.c.name)
        .order_by(entity_lists.c.name)
    )
    entities = {each["name"]: each["entities"] for each in profile.columns}
    for name, kind, matched, examined in connection.execute(matches):
        evidence = f"{matched} of {examined} distinct values examined are in the list '{kind}'."
        entities.get(name, []).append(
            {"kind": kind, "score": round(matched / examined, 2), "evidence": evidence}
        )
    if not show_values:
        profile.samples, profile.tokens = [], []
        profile.columns = list(map(_without_values, profile.columns))
    return profile


def _without_values(column: dict[str, Any]) -> dict[str, Any]:
    return {key: column[key] for key in _WITHOUT_VALUES if key in column}


def originals(connection: Connection, checksums: Iterable[int]) -> dict[int, int]:
    """For each checksum, the member that the others are copies of: the oldest, then the one with
    the shortest path.
    """
    holders = (
        select(contents.c.checksum, members.c.id, members.c.modified_at, members.c.path)
        .select_from(contents.join(members).join(datasets))
        .where(among(connection, contents.c.checksum, checksums), datasets.c.state == "live")
        .where(datasets.c.sample_member_id == members.c.id)
    )
    rows = sorted(
        connection.execute(holders), key=lambda row: (row.modified_at or 0, len(row.path), row.path)
    )
    return {row.checksum: row.id for row in reversed(rows)}


def sensitive_columns(
    connection: Connection, dataset_ids: Iterable[int] | None = None
) -> dict[int, dict[str, str]]:
    """{dataset id: {column: kind}}, of the given datasets or of all.

    Any one member makes a cluster's column so.
    """
    column = content_columns.c
    of_members = (
        select(members.c.dataset_id, column.name, column.sensitive)
        .join_from(members, content_columns)
        .where(column.sensitive.is_not(None))
        .group_by(members.c.dataset_id, column.name, column.sensitive)
        .order_by(members.c.dataset_id, func.min(column.position), func.count())
    )
    of_clusters = select(*cluster_profiles.c["dataset_id", "sensitive"])
    if dataset_ids is not None:
        ids = list(dataset_ids)
        of_members = of_members.where(among(connection, members.c.dataset_id, ids), is_wanted)
        of_clusters = of_clusters.where(among(connection, cluster_profiles.c.dataset_id, ids))
    found: dict[int, dict[str, str]] = {}
    for dataset, name, kind in connection.execute(of_members):
        found.setdefault(dataset, {})[name] = kind
    for dataset, kinds in connection.execute(of_clusters):
        if kinds:
            found.setdefault(dataset, {}).update(kinds)
    return found
