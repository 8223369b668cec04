"""Reads stored content, for pages, the search index, lineage and monitors."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from pydantic_core import from_json
from sqlalchemy import Connection, select

from gazetteer.core.database import among
from gazetteer.core.display import iso_time
from gazetteer.data.analysers.models import PlainProfile
from gazetteer.data.analysers.tables import content_columns, contents, entity_lists, entity_matches
from gazetteer.data.tables import datasets, members

_WITHOUT_VALUES = ("name", "kind", "nulls", "null_share", "distinct", "sensitive", "masked", "entities")


class ContentTerms(NamedTuple):
    """What the search index takes. `tokens` are values, and only for those who may see content."""

    tokens: list[str]
    entities: list[str]
    sensitive: list[str]
    is_copy: bool


def content_profile(connection: Connection, member_id: int, *, show_values: bool) -> PlainProfile | None:
    """None if the member was never analysed. `show_values` comes from `Viewer.may_see_content`."""
    stored = connection.execute(
        select(contents.c.analysed_at, contents.c.profile).where(contents.c.member_id == member_id)
    ).first()
    if stored is None:
        return None
    profile = PlainProfile.model_validate(from_json(stored.profile, cache_strings="keys"))
    profile.analysed_at = iso_time(stored.analysed_at) or ""
    matches = select(entity_matches, entity_lists.c.name).join(entity_lists)
    for match in connection.execute(matches.where(entity_matches.c.member_id == member_id).order_by("name")):
        evidence = f"{match.matched} of {match.examined} distinct values examined are in the list '{match.name}'."
        score = round(match.matched / match.examined, 2)
        profile.columns[match.position]["entities"].append({"kind": match.name, "score": score, "evidence": evidence})
    if not show_values:
        profile.samples, profile.tokens = [], []
        profile.columns = [{key: each[key] for key in _WITHOUT_VALUES if key in each} for each in profile.columns]
    return profile


def content_terms(connection: Connection, member_ids: Iterable[int]) -> dict[int, ContentTerms]:
    """By member id. Members that were never analysed are left out."""
    ids, stored = list(member_ids), contents.c
    listed = defaultdict(list)
    matches = select(entity_matches.c.member_id, entity_lists.c.name).join(entity_lists).distinct()
    for member, name in connection.execute(matches.where(among(connection, entity_matches.c.member_id, ids))):
        listed[member].append(name)
    query = select(stored.member_id, stored.tokens, stored.entities, stored.sensitive, stored.checksum)
    rows = connection.execute(query.where(among(connection, stored.member_id, ids))).all()
    first = originals(connection, {row.checksum for row in rows} - {None})
    return {
        member: ContentTerms(
            tokens.split(), entities.split() + listed[member], sensitive.split(), first.get(checksum, member) != member
        )
        for member, tokens, entities, sensitive, checksum in rows
    }


def originals(connection: Connection, checksums: Iterable[int]) -> dict[int, int]:
    """For each checksum, the member that the others are copies of: the oldest, then the one with the shortest path."""
    holders = (
        select(contents.c.checksum, members.c.id, members.c.modified_at, members.c.path)
        .select_from(contents.join(members).join(datasets))
        .where(among(connection, contents.c.checksum, checksums), datasets.c.state == "live")
        .where(datasets.c.sample_member_id == members.c.id)
    )
    rows = sorted(connection.execute(holders), key=lambda row: (row.modified_at or 0, len(row.path), row.path))
    return {row.checksum: row.id for row in reversed(rows)}


def sensitive_columns(connection: Connection, dataset_ids: Iterable[int] | None = None) -> dict[int, dict[str, str]]:
    """{dataset id: {column: kind}}, of the given datasets or of all."""
    column = content_columns.c
    query = (
        select(datasets.c.id, column.name, column.sensitive)
        .join(content_columns, column.member_id == datasets.c.sample_member_id)
        .where(column.sensitive.is_not(None))
        .order_by(datasets.c.id, column.position)
    )
    if dataset_ids is not None:
        query = query.where(among(connection, datasets.c.id, dataset_ids))
    found: dict[int, dict[str, str]] = {}
    for dataset, name, kind in connection.execute(query):
        found.setdefault(dataset, {})[name] = kind
    return found
