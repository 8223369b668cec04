"""Writes a join as SQL: for the database that holds both tables, or else for DuckDB."""

from sqlalchemy import Connection, select

from gazetteer.data.analysers.related.joins import Join
from gazetteer.data.analysers.related.prints import StoredColumn, StoredTable
from gazetteer.data.lookup import dataset_by_id
from gazetteer.data.profile.code.for_duckdb import duckdb_source
from gazetteer.data.profile.code.recipe import Recipe, recipe_for
from gazetteer.data.profile.code.sql import database_table, name
from gazetteer.data.tables import members, readings


class JoinWriter:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._recipes: dict[int, Recipe] = {}

    def sql(self, join: Join) -> str:
        tables = (join.own.table, join.other.table)
        recipes = [self._recipe(table) for table in tables]
        databases = [
            database_table(r) if t.row.storage != "file" else None for t, r in zip(tables, recipes, strict=True)
        ]
        notes, quote = [], '"'
        if databases[0] and databases[1] and databases[0][0] == databases[1][0]:
            sources = [databases[0][1], databases[1][1]]
            quote = "`" if recipes[0].format == "mysql" else quote
        else:
            readable = [duckdb_source(recipe) for recipe in recipes]
            sources = [source or name(table.row.name) for source, table in zip(readable, tables, strict=True)]
            notes = [] if all(readable) else ["-- First load what is named in double quotes as a table."]
        left, right = _column(join.own, recipes[0], quote), _column(join.other, recipes[1], quote)
        return "\n".join(
            [*notes, "SELECT *", f"FROM {sources[0]} AS a", f"JOIN {sources[1]} AS b ON a.{left} = b.{right}"]
        )

    def _recipe(self, table: StoredTable) -> Recipe:
        row = table.row
        if row.id not in self._recipes:
            read = select(members.c.path, members.c.part, *readings.c).join(readings).where(members.c.id == row.id)
            self._recipes[row.id] = recipe_for(
                self._connection,
                dataset_by_id(self._connection, row.dataset_id),
                self._connection.execute(read).one(),
                whole_cluster=row.kind == "cluster" and row.sample_member_id == row.id,
            )
        return self._recipes[row.id]


def _column(column: StoredColumn, recipe: Recipe, quote: str) -> str:
    """A name that the schema lacks is a field of a struct."""
    full = column.stored.name
    return ".".join(name(part, quote) for part in ([full] if full in recipe.columns else full.split(".")))
