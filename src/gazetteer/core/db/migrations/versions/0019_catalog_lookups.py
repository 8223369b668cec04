"""Indexes that find a path by its ending, and spellings that writers can count side by side."""

from itertools import pairwise

import sqlalchemy as sa
from alembic import op

revision = "0019"
down_revision = "0018"

_PIECES = (*range(11), 12, 14, 16, 19, 24, 32)


def upgrade() -> None:
    is_sqlite = op.get_bind().dialect.name == "sqlite"
    ending = _sqlite_ending if is_sqlite else _postgres_ending
    for table, column in (
        ("datasets", "path"),
        ("aliases", "path"),
        ("containers", "path"),
        ("lineage_names", "text"),
    ):
        op.execute(f"CREATE INDEX ex_{table}_ending ON {table} (({ending(column)}))")
    op.execute(f"CREATE INDEX ex_members_ending ON members ((id / 65536), ({ending('path')}))")
    op.execute("CREATE INDEX ex_members_parts ON members (id) WHERE part IS NOT NULL")
    op.execute(
        "CREATE INDEX ex_members_nested ON members (id) WHERE part != replace(part, '#', '')"
    )
    op.execute("CREATE INDEX ex_datasets_marked ON datasets (id) WHERE state = 'marked'")
    in_order = "" if is_sqlite else ' COLLATE "C"'
    op.execute(f"CREATE INDEX ex_datasets_lower_name ON datasets ((lower(name){in_order}))")
    _add_lanes(is_sqlite)


def _sqlite_ending(column: str) -> str:
    pieces = (f"substr(CAST({column} AS BLOB), -{b}, {b - a})" for a, b in pairwise(_PIECES))
    return f"lower({' || '.join(pieces)})"


def _postgres_ending(column: str) -> str:
    return f'left(reverse(lower({column} COLLATE "C")), 32)'


def _add_lanes(is_sqlite: bool) -> None:
    op.add_column("spellings", sa.Column("lane", sa.Integer(), nullable=False, server_default="0"))
    options = {"sqlite_with_rowid": False} if is_sqlite else {}
    with op.batch_alter_table("spellings", table_kwargs=options) as table:
        table.drop_constraint("pk_spellings", type_="primary")
        table.create_primary_key("pk_spellings", ["word", "spelling", "lane"])
