"""Conditions on the end of a path or the start of a name, each of which an index answers.

The indexes are on expressions, which a query must spell just as the migration does.
"""

from sqlalchemy import ColumnElement, Connection, Integer, func, literal_column, select, text

from gazetteer.core.db.database import ends_with
from gazetteer.core.db.dialects import dialect_of
from gazetteer.data.db_schema.catalog_tables import containers, datasets, members

#: Members are indexed by their endings within each block of ids. New ones then change only the last
#: few pages of the index, however large it is.
_BLOCK_SIZE = 65536
_BLOCK = literal_column(f"(members.id / {_BLOCK_SIZE})", Integer)


def member_ends_with(connection: Connection, ending: str) -> ColumnElement[bool]:
    last = connection.scalar(select(func.max(members.c.id))) or 0
    in_any_block = _BLOCK.in_(range(last // _BLOCK_SIZE + 1))
    return in_any_block & ends_with(connection, members.c.path, ending)


def parts_of_files(connection: Connection, ending: str, most: int) -> list[ColumnElement[bool]]:
    """On `members`: the sheets or tables of each file that ends so, also inside an archive."""
    files = select(containers.c.path).where(ends_with(connection, containers.c.path, ending))
    inside = [
        (members.c.path >= f"{file}#") & (members.c.path < f"{file}$")
        for file in connection.scalars(files.limit(most))
    ]
    is_nested = text("members.part != replace(members.part, '#', '')")
    return [*inside, members.c.path.icontains(f"{ending}#", autoescape=True) & is_nested]


def has_name(connection: Connection, name: str) -> ColumnElement[bool]:
    """On `datasets`, in any case."""
    return dialect_of(connection).in_order(func.lower(datasets.c.name)) == name.lower()


def name_starts_with(connection: Connection, stem: str) -> ColumnElement[bool]:
    """On `datasets`: the stem, in any case, and a suffix."""
    name = dialect_of(connection).in_order(func.lower(datasets.c.name))
    return (name >= func.lower(f"{stem}.")) & (name < func.lower(f"{stem}/"))
