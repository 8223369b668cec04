"""Indexes that find a path by its ending, and spellings that writers can count side by side."""

from itertools import pairwise

import sqlalchemy as sa
from alembic import op

revision = "0018"
down_revision = "0017"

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
    op.execute(
        "CREATE INDEX ex_datasets_not_live ON datasets (state, source_id) WHERE state != 'live'"
    )
    op.execute(
        "CREATE INDEX ex_members_unreadable ON members (dataset_id) "
        "WHERE error IS NOT NULL OR size = 0"
    )
    in_order = "" if is_sqlite else ' COLLATE "C"'
    op.execute(f"CREATE INDEX ex_datasets_lower_name ON datasets ((lower(name){in_order}))")
    _add_lanes(is_sqlite)


def _sqlite_ending(column: str) -> str:
    pieces = (f"substr(CAST({column} AS BLOB), -{b}, {b - a})" for a, b in pairwise(_PIECES))
    return f"lower({' || '.join(pieces)})"


def _postgres_ending(column: str) -> str:
    return f'left(reverse(lower({column} COLLATE "C")), 32)'


def _add_lanes(is_sqlite: bool) -> None:
    if not is_sqlite:
        op.execute(
            "ALTER TABLE spellings ADD lane integer NOT NULL DEFAULT 0, "
            "DROP CONSTRAINT pk_spellings, "
            "ADD CONSTRAINT pk_spellings PRIMARY KEY (word, spelling, lane)"
        )
        return
    op.rename_table("spellings", "old_spellings")
    # The key's columns come first, or SQLite 3.40's check of the file reports nulls that are none.
    op.create_table(
        "spellings",
        sa.Column("word", sa.Text(), nullable=False),
        sa.Column("spelling", sa.Text(), nullable=False),
        sa.Column("lane", sa.Integer(), nullable=False, server_default="0"),
        sa.Column("uses", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("word", "spelling", "lane", name="pk_spellings"),
        sqlite_with_rowid=False,
    )
    op.execute("INSERT INTO spellings SELECT word, spelling, 0, uses FROM old_spellings")
    op.drop_table("old_spellings")
