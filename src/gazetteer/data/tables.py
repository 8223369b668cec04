"""The catalog's record. Times are Unix seconds."""

from sqlalchemy import JSON, BigInteger, Boolean, Column, Double, ForeignKey, Integer, Table, Text, false

from gazetteer.core.tables import Id, OrderedText, metadata

#: The search index over `datasets`. Whoever changes something searchable enqueues the dataset's id under this name.
DATASET_INDEX = "datasets"

sources = Table(
    "sources",
    metadata,
    Column("id", Id, primary_key=True),
    Column("location", Text, nullable=False, unique=True),  # never holds a credential
    Column("kind", Text, nullable=False),
    Column("excludes", JSON),
    Column("scanned_at", Double),
    Column("error", Text),  # why the last listing failed
    sqlite_autoincrement=True,
)

# A catalog entry: a cluster, or a file or table outside any. A row is never deleted, so its id is an identity
# that annotations and lineage can hold on to.
datasets = Table(
    "datasets",
    metadata,
    Column("id", Id, primary_key=True),
    Column("source_id", Id, ForeignKey("sources.id", ondelete="SET NULL"), index=True),
    Column("path", OrderedText, nullable=False, unique=True),
    Column("name", Text, nullable=False, index=True),  # what a person calls it: `Track.csv`, `orders`
    Column("kind", Text, nullable=False, server_default="dataset"),  # or cluster
    # file, table, view; mentioned (known only from logs); registered (by a person); internal (ours)
    Column("storage", Text, nullable=False, server_default="file"),
    Column("state", Text, nullable=False, server_default="live"),  # or marked, removed
    Column("format", Text),
    Column("members", BigInteger, nullable=False, server_default="0"),
    Column("size", BigInteger),
    Column("rows", BigInteger),  # never propagated
    Column("modified_at", Double),
    Column("owner", Text),  # at the source; a person's word is in the annotations
    Column("permissions", Text),
    Column("world_readable", Boolean, nullable=False, server_default=false()),
    Column("sample_member_id", BigInteger, index=True),  # the analysed member that speaks for the entry
    Column("first_seen_at", Double),
    Column("annotated", Boolean, nullable=False, server_default=false()),
    Column("centrality", Double, nullable=False, server_default="0"),  # damped fan-out in lineage
    sqlite_autoincrement=True,
)

# Something that can be read: a file, a sheet, a table. An entry outside a cluster has exactly one.
members = Table(
    "members",
    metadata,
    Column("id", Id, primary_key=True),
    Column("dataset_id", Id, ForeignKey("datasets.id"), nullable=False, index=True),
    Column("path", OrderedText, nullable=False, unique=True),
    Column("size", BigInteger),
    Column("modified_at", Double),
    sqlite_autoincrement=True,
)

# What reading a member showed.
readings = Table(
    "readings",
    metadata,
    Column("member_id", Id, ForeignKey("members.id", ondelete="CASCADE"), primary_key=True),
    Column("read_at", Double, nullable=False),
    Column("format", Text),
    Column("rows", BigInteger),
    Column("width", Integer, nullable=False),
    Column("columns", JSON, nullable=False),  # [{name, type, description}]
    Column("description", Text),
    Column("details", JSON, nullable=False),  # `Table.details`: the dialect, the compression, declared keys
    Column("problems", JSON, nullable=False),  # sentences
)
