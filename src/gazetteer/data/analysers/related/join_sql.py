"""Writes a join as SQL: for the database that holds both tables, or else for DuckDB."""

from sqlalchemy import Connection, select

from gazetteer.core.database import among
from gazetteer.data.analysers.related.joins import Join
from gazetteer.data.analysers.related.prints import StoredColumn
from gazetteer.data.profile.code.for_duckdb import duckdb_source
from gazetteer.data.profile.code.recipe import Recipe, recipe_for
from gazetteer.data.profile.code.sql import database_table, name
from gazetteer.data.tables import datasets, members, readings


def joins_as_sql(connection: Connection, joins: list[Join]) -> dict[Join, str]:
    tables = {side.table.row.id: side.table.row for join in joins for side in (join.own, join.other)}
    entries = select(datasets).where(among(connection, datasets.c.id, [row.dataset_id for row in tables.values()]))
    by_id = {dataset.id: dataset for dataset in connection.execute(entries)}
    read = select(members.c.path, members.c.part, *readings.c).join(readings)
    recipes = {}
    for member in connection.execute(read.where(among(connection, members.c.id, tables))).all():
        dataset = by_id[tables[member.member_id].dataset_id]
        whole_cluster = dataset.kind == "cluster" and dataset.sample_member_id == member.member_id
        recipes[member.member_id] = recipe_for(connection, dataset, member, whole_cluster=whole_cluster)
    sources = {member: duckdb_source(recipe) for member, recipe in recipes.items()}
    return {join: _sql(join, recipes, sources) for join in joins}


def _sql(join: Join, recipes: dict[int, Recipe], sources: dict[int, str | None]) -> str:
    own, other = join.own.table.row, join.other.table.row
    places = [database_table(recipes[row.id]) for row in (own, other) if row.storage != "file"]
    note, quote = "", '"'
    if len(places) == 2 and places[0][0] == places[1][0]:
        left, right = (table for _, table in places)
        quote = "`" if own.format == "mysql" else quote
    else:
        left, right = (sources[row.id] or name(row.name) for row in (own, other))
        note = "" if sources[own.id] and sources[other.id] else "-- First load the quoted name as a table.\n"
    condition = f"a.{_column(join.own, recipes[own.id], quote)} = b.{_column(join.other, recipes[other.id], quote)}"
    return f"{note}SELECT *\nFROM {left} AS a\nJOIN {right} AS b ON {condition}"


def _column(column: StoredColumn, recipe: Recipe, quote: str) -> str:
    """A name that the schema lacks is a field of a struct."""
    full = column.stored.name
    return ".".join(name(part, quote) for part in ([full] if full in recipe.columns else full.split(".")))
