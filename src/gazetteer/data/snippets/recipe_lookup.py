"""Makes the recipe of a dataset or a cluster from what its readings showed."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, Row, select, text

from gazetteer.data.catalog.stored_paths import on_disk
from gazetteer.data.clusters.partitions import partition_values
from gazetteer.data.clusters.schema_history import samples_of
from gazetteer.data.db_schema.catalog_tables import members, sources
from gazetteer.data.db_schema.cluster_tables import cluster_profiles
from gazetteer.data.formats.file_name_rules import suffix_of
from gazetteer.data.formats.format_declaration import loading_code
from gazetteer.data.formats.loading_code.recipe import Recipe
from gazetteer.data.formats.table_details import Details, FileDialect, details_from
from gazetteer.data.snippets.globs import glob_for

_MOST_GROUPS, _MOST_NAMED = 8, 1000
_LONG_ROWS = "Some rows have more cells than the header. This code drops the extra ones."


def recipe_for(
    connection: Connection,
    dataset: Row[Any],
    member: Row[Any],
    *,
    whole_cluster: bool,
    incomplete: frozenset[str] | None = None,
) -> Recipe:
    """`member` has the columns of its reading too."""
    source = connection.execute(
        select(*sources.c["location", "options"]).filter_by(id=dataset.source_id)
    ).first()
    details = details_from(member.details)
    recipe = Recipe(
        format=member.format or dataset.format,
        path=on_disk(member.path.removesuffix(f"#{member.part}") if member.part else member.path),
        part=member.part,
        columns=_types(member.columns),
        rows=member.rows,
        details=details,
        incomplete=incomplete,
        note=_LONG_ROWS if details.dialect.long_rows else None,
        options=(source.options if source else None) or {},
    )
    if not whole_cluster:
        return recipe
    newest = replace(
        recipe, incomplete=None, note="One member. No single pattern and dialect fits them all."
    )
    return _for_cluster(connection, dataset, newest, source.location if source else "") or newest


def _types(columns: list[dict[str, Any]]) -> dict[str, str]:
    return {column["name"]: column["type"] for column in columns}


def _for_cluster(
    connection: Connection, cluster: Row[Any], newest: Recipe, source: str
) -> Recipe | None:
    if not loading_code(newest.format).joins_files or not _is_packed_alike(newest):
        return None
    pattern = glob_for(connection, cluster, newest.path)
    if pattern is None:
        return None
    usual, *odd = _read_alike(connection, cluster, newest)
    unreadable = unreadable_paths(connection, cluster.id)
    left_out = set(unreadable)
    for group in odd:
        left_out.update(member.path for member in group)
    if len(odd) >= _MOST_GROUPS or len(left_out) > _MOST_NAMED:
        return None
    can_name_all = left_out and cluster.members <= _MOST_NAMED
    in_order = select(members.c.path).filter_by(dataset_id=cluster.id).order_by(members.c.path)
    paths = list(map(on_disk, connection.scalars(in_order))) if can_name_all else []
    merged = _types(
        connection.scalar(select(cluster_profiles.c.columns).filter_by(dataset_id=cluster.id)) or []
    )
    groups = [_as_one(group, merged) for group in (usual, *odd)]
    kept = [path for path in paths if path not in left_out]
    groups[0] = replace(groups[0], pattern=pattern, left_out=sorted(left_out), paths=kept)
    stored = set[str]().union(*(group.columns for group in groups))
    keys = [key for key in partition_values(newest.path, source) if key not in stored]
    note = f"Members that cannot be read are left out: {len(unreadable):,}."
    return replace(
        newest,
        columns=newest.columns | merged,
        rows=None,
        groups=tuple(groups),
        partitions={key: merged.get(key, "string") for key in keys},
        newest=replace(newest, note="One member. This tool cannot read them all as one table."),
        note=note if unreadable else None,
    )


def unreadable_paths(connection: Connection, cluster_id: int) -> list[str]:
    """Those that are empty or failed; one more than can be named, at most."""
    # An index answers this, if it is spelled as in the migration.
    is_unreadable = text("(members.error IS NOT NULL OR members.size = 0)")
    own = select(members.c.path).filter_by(dataset_id=cluster_id).where(is_unreadable)
    return list(map(on_disk, connection.scalars(own.limit(_MOST_NAMED + 1))))


def _is_packed_alike(newest: Recipe) -> bool:
    """Whether code can find the table in each of a cluster's archives, if they are archives."""
    packing = newest.details.packing
    is_simple = len(packing) == 1 and not packing[0].companions and newest.part is None
    return not packing or is_simple


def _read_alike(connection: Connection, cluster: Row[Any], newest: Recipe) -> list[list[Recipe]]:
    """The members that were read, by their layout; the commonest first."""
    groups: dict[str, list[Recipe]] = defaultdict(list)
    for sample in reversed(samples_of(connection, cluster.id)):
        if sample.columns is None or sample.details is None:
            continue
        member = replace(
            newest,
            path=on_disk(sample.path),
            columns=_types(sample.columns),
            details=sample.details,
        )
        member = replace(member, format=sample.format or newest.format)
        groups[_layout(member)].append(member)
    return sorted(groups.values(), key=len, reverse=True) or [[newest]]


def _layout(recipe: Recipe) -> str:
    """Members that differ in this need a statement each."""
    dialect = recipe.dialect
    file = recipe.format, recipe.compression, recipe.encoding, recipe.records_path
    packing = [(each.archive, suffix_of(each.member)) for each in recipe.details.packing]
    cells = dialect.delimiter, dialect.quote, dialect.escape, dialect.padded
    rows = dialect.carriage_returns, dialect.header, dialect.skip_rows, dialect.footer_rows
    values = dialect.decimal, dialect.point_columns, dialect.date_formats
    return repr((file, packing, recipe.names, cells, rows, values))


def _as_one(alike: list[Recipe], merged: dict[str, str]) -> Recipe:
    """A column has the type that holds it in the whole cluster."""
    columns: dict[str, str] = {}
    details = Details()
    for member in alike:
        details = member.details.updated(details)
        for name, kind in member.columns.items():
            shared_kind = kind if columns.get(name, kind) == kind else "string"
            columns[name] = merged.get(name) or shared_kind
    details.dialect = _dialect_for_all(alike)
    return replace(
        alike[0],
        columns=columns,
        rows=None,
        details=details,
        paths=sorted(member.path for member in alike),
        is_uniform=all(list(member.columns) == list(columns) for member in alike),
    )


def _dialect_for_all(alike: list[Recipe]) -> FileDialect:
    """What is done for one member's sake does the others no harm."""
    shared = alike[0].dialect.model_copy()
    for member in alike:
        own = member.dialect
        shared.thousands = shared.thousands or own.thousands
        shared.repeated_label = shared.repeated_label or own.repeated_label
        shared.empty_rows |= member.has_empty_rows
        shared.blank_cells |= own.blank_cells
        shared.comment_rows |= own.comment_rows
        shared.ragged |= own.ragged
        shared.mixed_line_ends |= own.mixed_line_ends
        shared.null_values = sorted({*shared.null_values, *own.null_values})
        shared.ornate_numbers = sorted({*shared.ornate_numbers, *own.ornate_numbers})
        shared.untidy_columns = sorted({*shared.untidy_columns, *own.untidy_columns})
    return shared
