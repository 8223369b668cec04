"""What is known of each cluster as a whole, and where its grouping was corrected."""

from sqlalchemy import JSON, BigInteger, Column, Double, ForeignKey, Table, Text

from gazetteer.core.tables import Id, metadata

clusters = Table(
    "clusters",
    metadata,
    Column("dataset_id", Id, ForeignKey("datasets.id"), primary_key=True),
    Column("dimensions", JSON, nullable=False),  # [{name, kind, distinct, first, last}]
    Column("calendar", JSON(none_as_null=True)),  # {dimension, step, missing, gaps: [{first, last, count}]}
    Column("words", Text, nullable=False),  # values of the dimensions that are names, for the search
    Column("slices", JSON, nullable=False),  # a large cluster's first page of each drill-down, by dimension
)

# Applied in order, after the grouping by paths. A rule finds an entry by its path, or else by one of its members.
cluster_rules = Table(
    "cluster_rules",
    metadata,
    Column("id", Id, primary_key=True),
    Column("source_id", BigInteger, ForeignKey("sources.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("action", Text, nullable=False),  # split or merge
    Column("entries", JSON, nullable=False),  # [{path, member}]: one to split, or several to merge
    Column("dimension", Text),  # to split along; null: all at once
    Column("leaving", JSON(none_as_null=True)),  # the values that leave together; null: each on its own
    Column("author", Text),  # null where the schemas decided
    Column("made_at", Double, nullable=False),
    sqlite_autoincrement=True,
)
