"""A join, written out in DuckDB's dialect."""

import glob

from gazetteer.data.analysers.related.joins import Join
from gazetteer.data.analysers.related.prints import StoredTable


def join_sql(join: Join) -> str:
    left, right = _quoted(join.own.stored.name), _quoted(join.other.stored.name)
    return (
        f"SELECT *\nFROM {_source(join.own.table)} AS a\nJOIN {_source(join.other.table)} AS b ON a.{left} = b.{right}"
    )


def _source(table: StoredTable) -> str:
    return "'" + glob.escape(table.row.path).replace("'", "''") + "'"


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
