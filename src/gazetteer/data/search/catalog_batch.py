"""What the database holds of a batch of datasets.

What most datasets have is read as whole columns, and what few have as objects by id.
"""

from collections.abc import Collection
from dataclasses import dataclass

import polars as pl
from pydantic_core import from_json
from sqlalchemy import Connection, func, select
from sqlalchemy.sql import ColumnElement

from gazetteer.core.db.database import among
from gazetteer.core.db.dataframes import looked_up, read_frame
from gazetteer.core.db.dialects import dialect_of
from gazetteer.data.annotations.annotation_store import Annotation
from gazetteer.data.annotations.column_inheritance import Inherited, inherited_by
from gazetteer.data.annotations.glossary_store import GlossaryTerm, terms_of
from gazetteer.data.annotations.rule_store import effective_annotations
from gazetteer.data.annotations.visibility import teams_and_dashboards, teams_of_people
from gazetteer.data.catalog.lineage_facts import (
    READ_COLUMNS,
    WITH_READINGS,
    Declared,
    Usage,
    declared,
    usage,
)
from gazetteer.data.clusters.masking import sensitive_dimensions
from gazetteer.data.db_schema.annotation_tables import repository_owners
from gazetteer.data.db_schema.catalog_tables import (
    aliases,
    datasets,
    is_wanted,
    members,
    readings,
    sources,
)
from gazetteer.data.db_schema.cluster_tables import cluster_profiles, clusters
from gazetteer.data.db_schema.profile_tables import contents, entity_lists, entity_matches
from gazetteer.data.formats.table_details import Details, details_from
from gazetteer.data.profiling.profile_lookup import originals, sensitive_columns
from gazetteer.data.profiling.sensitive.emails import EMAIL
from gazetteer.data.search.past_queries import query_aliases
from gazetteer.data.search.value_lists import ValueLists

_COLUMNS = pl.List(pl.Struct(dict.fromkeys(("name", "type", "description"), pl.String)))
_SEARCHED_DETAILS = ["message_types", "nested_descriptions", "value_labels"]
_OWN_FACTS = (
    *("id", "source_id", "path", "name", "kind", "storage", "format", "members", "size", "rows"),
    *("modified_at", "owner", "world_readable", "centrality", "sample_member_id"),
)


@dataclass
class CatalogBatch:
    """All but `rows` may also hold datasets that lie between the batch's own."""

    #: One for each dataset, with what reading and analysis showed.
    rows: pl.DataFrame
    #: `id`, `name`, `type` and `description` of each column that was read.
    columns: pl.DataFrame
    details: dict[int, Details]
    #: The names of the lists that hold a column's values.
    entity_lists: ValueLists
    annotations: dict[int, Annotation]
    declared: dict[int, Declared]
    repository_owners: ValueLists
    teams: dict[int, list[str]]
    dashboards: dict[int, set[str]]
    usage: dict[int, Usage]
    teams_using: dict[int, int]
    query_aliases: dict[int, list[str]]
    #: By column.
    inherited: dict[int, dict[str, Inherited]]
    terms: dict[int, dict[str, list[GlossaryTerm]]]
    #: The folders that hold nothing but a cluster. People call it by their names too.
    folders: dict[int, list[str]]
    #: The names among a cluster's dimension values.
    member_words: dict[int, list[str]]
    #: The kind of each of a cluster's sensitive columns.
    sensitive_columns: dict[int, dict[str, str]]


def read_batch(connection: Connection, condition: ColumnElement[bool]) -> CatalogBatch:
    """The live datasets that meet a condition on their id."""
    rows = _rows(connection, condition)
    ids = _compact(rows["id"].to_list())
    cluster_ids = rows.filter(kind="cluster")["id"].to_list()
    columns = rows.select("id", pl.col("columns").str.json_decode(_COLUMNS)).explode("columns")
    inferred = select(
        repository_owners.c.dataset_id.label("id"), repository_owners.c.owner.label("value")
    ).where(among(connection, repository_owners.c.dataset_id, ids))
    uses = usage(connection, ids)
    teams, dashboards = teams_and_dashboards(connection, ids)
    return CatalogBatch(
        rows=rows.drop("columns", "details"),
        columns=columns.unnest("columns").drop_nulls("name"),
        details=_details(rows),
        entity_lists=_entity_lists(connection, ids),
        annotations=effective_annotations(connection, ids),
        declared=declared(connection, ids),
        repository_owners=read_frame(connection, inferred),
        teams=teams,
        dashboards=dashboards,
        usage=uses,
        teams_using=_teams_using(connection, uses),
        query_aliases=query_aliases(connection, list(uses)),
        inherited=inherited_by(connection, ids),
        terms=terms_of(connection, ids),
        folders=_folders(connection, cluster_ids),
        member_words=_member_words(connection, cluster_ids),
        sensitive_columns=sensitive_columns(connection, cluster_ids),
    )


def _compact(ids: list[int]) -> Collection[int]:
    """A range is much the quicker to look up, even with some ids too many."""
    span = range(min(ids, default=0), max(ids, default=-1) + 1)
    return span if len(span) <= 2 * len(ids) else ids


def _rows(connection: Connection, condition: ColumnElement[bool]) -> pl.DataFrame:
    as_text = dialect_of(connection).json_text
    failed = select(members.c.id).where(
        is_wanted, members.c.dataset_id == datasets.c.id, members.c.error != ""
    )
    twin = contents.alias()
    shared_checksum = select(twin.c.checksum).where(
        twin.c.checksum == contents.c.checksum, twin.c.member_id != contents.c.member_id
    )
    query = select(
        *datasets.c[_OWN_FACTS],
        failed.exists().label("unreadable"),
        as_text(READ_COLUMNS).label("columns"),
        as_text(readings.c.details).label("details"),
        readings.c.description,
        func.coalesce(cluster_profiles.c.tokens, contents.c.tokens).label("tokens"),
        cluster_profiles.c.entities.label("cluster_entities"),
        *contents.c["entities", "sensitive"],
        shared_checksum.limit(1).scalar_subquery().label("shared_checksum"),
    ).select_from(
        WITH_READINGS.outerjoin(contents, contents.c.member_id == datasets.c.sample_member_id)
    )
    rows = read_frame(connection, query.where(condition, datasets.c.state == "live")).sort("id")
    first = originals(connection, rows["shared_checksum"].drop_nulls().unique())
    original = rows["shared_checksum"].replace_strict(first, default=None, return_dtype=pl.Int64)
    return rows.with_columns(
        source=looked_up(connection, rows["source_id"], sources.c.location),
        is_copy=(original != rows["sample_member_id"]).fill_null(False),
    )


def _details(rows: pl.DataFrame) -> dict[int, Details]:
    """Only those that hold something to search."""
    likely = rows.filter(pl.col("details").str.contains_any(_SEARCHED_DETAILS))
    return {key: details_from(from_json(text)) for key, text in likely["id", "details"].rows()}


def _entity_lists(connection: Connection, ids: Collection[int]) -> ValueLists:
    query = (
        select(datasets.c.id, entity_lists.c.name.label("value"))
        .join_from(entity_matches, entity_lists)
        .join(datasets, datasets.c.sample_member_id == entity_matches.c.member_id)
        .where(among(connection, datasets.c.id, ids))
    )
    return read_frame(connection, query.distinct().order_by(entity_lists.c.name))


def _teams_using(connection: Connection, uses: dict[int, Usage]) -> dict[int, int]:
    people = set[str]().union(*(used.users for used in uses.values()))
    teams_by_user = teams_of_people(connection, people) if people else {}
    return {
        key: len(set[str]().union(*map(teams_by_user.__getitem__, used.users)))
        for key, used in uses.items()
    }


def _folders(connection: Connection, cluster_ids: list[int]) -> dict[int, list[str]]:
    folders: dict[int, list[str]] = {}
    holds_it = datasets.c.path.startswith(aliases.c.path + "/")
    query = (
        select(aliases)
        .join(datasets)
        .where(among(connection, aliases.c.dataset_id, cluster_ids), holds_it)
    )
    for alias in connection.execute(query):
        folders.setdefault(alias.dataset_id, []).append(alias.path)
    return folders


def _member_words(connection: Connection, cluster_ids: list[int]) -> dict[int, list[str]]:
    query = (
        select(*datasets.c["id", "path"], *clusters.c["words", "dimensions"])
        .add_columns(cluster_profiles.c.sensitive)
        .select_from(datasets.join(clusters))
        .outerjoin(cluster_profiles, cluster_profiles.c.dataset_id == datasets.c.id)
        .where(among(connection, datasets.c.id, cluster_ids), clusters.c.words != "")
    )
    found = {}
    for key, path, words, dimensions, sensitive in connection.execute(query):
        kinds = sensitive_dimensions(path, dimensions, sensitive or {})
        # The words do not say which dimension they are of, and only an address shows what it is.
        if set(kinds.values()) <= {"email"}:
            found[key] = EMAIL.sub(" ", words).split()
    return found
