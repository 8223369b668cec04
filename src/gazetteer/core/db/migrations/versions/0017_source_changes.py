"""Following a source's changes as they happen."""

import sqlalchemy as sa
from alembic import op

revision = "0017"
down_revision = "0016"


def upgrade() -> None:
    op.add_column("sources", sa.Column("watch_error", sa.Text()))
    op.create_table(
        "object_changes",
        sa.Column("source_id", sa.BigInteger(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("seen_at", sa.Double(), nullable=False),
        sa.Column("size", sa.BigInteger()),
        sa.Column("modified_at", sa.Double()),
        sa.Column("tag", sa.Text()),
        sa.PrimaryKeyConstraint("source_id", "key", name="pk_object_changes"),
        sa.ForeignKeyConstraint(
            ["source_id"], ["sources.id"], name="fk_object_changes_source_id", ondelete="CASCADE"
        ),
    )
