"""The catalog's record. Times are Unix seconds."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    Table,
    Text,
    false,
    func,
    true,
)

from gazetteer.core.db.core_tables import Id, OrderedText, metadata
from gazetteer.data.db_schema import DATASET_INDEX as DATASET_INDEX

sources = Table(
    "sources",
    metadata,
    Column("id", Id, primary_key=True),
    Column("location", Text, nullable=False, unique=True),  # never holds a credential
    Column("kind", Text, nullable=False),  # local, store or database
    Column("options", JSON),  # how to connect, without secrets: the user's name, the endpoint
    Column("excludes", JSON),
    Column("near", Text),  # the workers that must list and read it
    Column("scanned_at", Double),  # the last attempt
    Column("listed_at", Double),  # the last success
    Column("error", Text),  # why the last listing failed; null while the source is reachable
    Column("files", BigInteger, nullable=False, server_default="0"),
    Column("skipped", BigInteger, nullable=False, server_default="0"),  # rows in `skipped_files`
    # Vanished members that await confirmation.
    Column("held", BigInteger, nullable=False, server_default="0"),
    # Members kept from before an exclude pattern.
    Column("excluded", BigInteger, nullable=False, server_default="0"),
    Column("mounts", JSON),  # folders that were other disks, and so may come back
    Column("digest", Text),  # of the last listing that was recorded in full
    # What we learnt since changes its grouping.
    Column("stale", Boolean, nullable=False, server_default=false()),
    Column("watch_error", Text),  # why its changes are not followed as they happen
    sqlite_autoincrement=True,
)

# What events have shown of a bucket that is listed from its inventory, until a report has it too.
object_changes = Table(
    "object_changes",
    metadata,
    Column("source_id", BigInteger, ForeignKey("sources.id", ondelete="CASCADE"), primary_key=True),
    Column("key", Text, primary_key=True),
    Column("seen_at", Double, nullable=False),
    Column("size", BigInteger),  # null if it was deleted
    Column("modified_at", Double),
    Column("tag", Text),
)

# A catalog entry: a cluster, or a file or table outside any. A row is never deleted, so its id is
# an identity that annotations and lineage can hold on to.
datasets = Table(
    "datasets",
    metadata,
    Column("id", Id, primary_key=True),
    Column("source_id", Id, ForeignKey("sources.id", ondelete="SET NULL"), index=True),
    Column("path", OrderedText, nullable=False, unique=True),
    # What a person calls it: `Track.csv`, `orders`.
    Column("name", Text, nullable=False, index=True),
    Column("kind", Text, nullable=False, server_default="dataset"),  # or cluster
    # file, table, view; mentioned (known only from logs); registered (by a person); internal (ours)
    Column("storage", Text, nullable=False, server_default="file"),
    # or marked (gone, and awaiting removal), removed, skipped (its content turned out not to be
    # data)
    Column("state", Text, nullable=False, server_default="live"),
    Column("format", Text),
    Column("members", BigInteger, nullable=False, server_default="0"),
    Column("size", BigInteger),
    Column("rows", BigInteger),  # never propagated
    Column("modified_at", Double),
    Column("owner", Text),  # at the source; a person's word is in the annotations
    Column("permissions", Text),
    Column("readers", Text),  # who may read it at the source, in words
    Column("world_readable", Boolean, nullable=False, server_default=false()),
    Column("sample_member_id", BigInteger, index=True),  # the newest member that was read
    Column("first_seen_at", Double),
    Column("annotated", Boolean, nullable=False, server_default=false()),
    Column("centrality", Double, nullable=False, server_default="0"),  # damped fan-out in lineage
    Column("stamp", BigInteger),  # changes when any member does
    Column("unlisted", Text),  # why the last listing could not say whether it still exists
    Column("gone_at", Double),  # when a listing that succeeded first lacked it
    Column("marked_at", Double),
    Column("successor_id", BigInteger),  # the entry that took most members of a removed one
    Column("last_seen_at", Double),  # the last listing that had it; null while it is there
    sqlite_autoincrement=True,
)
# Indexes named `ex_` stand only in the migrations: their expressions differ by database.
# The migration makes partial indexes on PostgreSQL too. Saying so here would load its dialect for
# every command.
Index("ix_datasets_gone", datasets.c.gone_at, sqlite_where=datasets.c.gone_at.is_not(None))
Index(
    "ix_datasets_lost", datasets.c.last_seen_at, sqlite_where=datasets.c.last_seen_at.is_not(None)
)

# Members went from one entry to another, in a split, a merge or a move.
successions = Table(
    "successions",
    metadata,
    Column("old_id", Id, ForeignKey("datasets.id"), primary_key=True),
    Column("new_id", Id, ForeignKey("datasets.id"), primary_key=True, index=True),
)

# Where an entry that vanished may have gone.
move_offers = Table(
    "move_offers",
    metadata,
    Column("old_id", Id, ForeignKey("datasets.id"), primary_key=True),
    Column("new_id", Id, ForeignKey("datasets.id"), primary_key=True, index=True),
    Column("reason", Text, nullable=False),
    Column("declined", Boolean, nullable=False, server_default=false()),
)

# Other paths that lead to an entry: a cluster's folder and former patterns, a workbook's own path.
aliases = Table(
    "aliases",
    metadata,
    Column("path", OrderedText, primary_key=True),
    Column("dataset_id", Id, ForeignKey("datasets.id"), nullable=False, index=True),
)

# Something that can be read: a file, a sheet, a table. An entry outside a cluster has exactly one.
members = Table(
    "members",
    metadata,
    Column("id", Id, primary_key=True),
    Column("dataset_id", Id, ForeignKey("datasets.id"), nullable=False),
    Column("path", OrderedText, nullable=False, unique=True),
    Column("part", Text),  # the sheet or table, with which the path ends
    Column("size", BigInteger),
    Column("modified_at", Double),
    # Changes when the content may have.
    Column("stamp", BigInteger, nullable=False, server_default="0"),
    Column("coordinates", Text),  # its value in each dimension of its cluster, joined by slashes
    # Orders a cluster from oldest to newest.
    Column("position", Double, nullable=False, server_default="0"),
    Column("wanted", Boolean, nullable=False, server_default=false()),  # chosen for analysis
    Column("error", Text),  # why it cannot be read
    # Until its content says otherwise.
    Column("is_data", Boolean, nullable=False, server_default=true()),
    # Its row of `annotation_shares`, once it has been through a regrouping.
    Column("share_id", BigInteger),
    Index(None, "dataset_id", "position"),
    sqlite_autoincrement=True,
)
#: Of a member: the file that holds it, without the name of its sheet or table.
MEMBER_FILE = func.substr(
    members.c.path,
    1,
    func.length(members.c.path) - func.coalesce(func.length(members.c.part) + 1, 0),
    type_=Text,
)
is_wanted = members.c.wanted == true()
Index("ix_members_wanted", members.c.id, sqlite_where=is_wanted)
# With the position, or a query in that order would walk all of a cluster's members.
Index(
    "ix_members_wanted_dataset_id", members.c.dataset_id, members.c.position, sqlite_where=is_wanted
)

# What reading a member showed.
readings = Table(
    "readings",
    metadata,
    Column("member_id", Id, ForeignKey("members.id", ondelete="CASCADE"), primary_key=True),
    Column("read_at", Double, nullable=False),
    Column("stamp", BigInteger),  # the member's, when it was read
    Column("format", Text),
    Column("rows", BigInteger),
    Column("width", Integer, nullable=False),
    Column("columns", JSON, nullable=False),  # [{name, type, description}]
    Column("description", Text),
    # `Details`: the dialect, the compression, declared keys.
    Column("details", JSON, nullable=False),
    Column("problems", JSON, nullable=False),  # sentences
)

# Members that turned out to hold lineage, and no table.
lineage_files = Table(
    "lineage_files",
    metadata,
    Column("member_id", Id, ForeignKey("members.id", ondelete="CASCADE"), primary_key=True),
    Column("stamp", BigInteger),  # the member's, when it was imported
)

# An entry's history: a row for each scan that found it changed. Analysis completes the newest row.
versions = Table(
    "versions",
    metadata,
    Column("id", Id, primary_key=True),
    Column("dataset_id", Id, ForeignKey("datasets.id"), nullable=False, index=True),
    Column("seen_at", Double, nullable=False),
    Column("modified_at", Double),
    Column("size", BigInteger),
    Column("members", BigInteger),
    Column("owner", Text),
    Column("permissions", Text),
    Column("readers", Text),
    Column("format", Text),
    Column("rows", BigInteger),
    Column("sample_rows", BigInteger),  # of the member that spoke for the entry: a cluster's newest
    Column("columns", JSON(none_as_null=True)),  # [{name, type}]
    sqlite_autoincrement=True,
)

# What a listing left out. A path that ends in a slash is a whole folder.
skipped_files = Table(
    "skipped_files",
    metadata,
    Column("source_id", Id, ForeignKey("sources.id", ondelete="CASCADE"), primary_key=True),
    Column("path", OrderedText, primary_key=True),
    Column("reason", Text, nullable=False),
    # Of a file that was skipped for its suffix, and whose first bytes may overrule that.
    Column("stamp", BigInteger),
    Column("opened", Boolean, nullable=False, server_default=false()),  # since it got that stamp
    sqlite_with_rowid=False,
)

# Files that hold tables by name: workbooks, SQLite and DuckDB files. Also those that hold one
# against their suffix.
containers = Table(
    "containers",
    metadata,
    Column("id", Id, primary_key=True),
    Column(
        "source_id", Id, ForeignKey("sources.id", ondelete="CASCADE"), nullable=False, index=True
    ),
    Column("path", OrderedText, nullable=False, unique=True),
    Column("size", BigInteger),
    Column("stamp", BigInteger, nullable=False),
    Column("parts", JSON(none_as_null=True)),  # [{name, storage, format}], once it has been opened
    sqlite_autoincrement=True,
)
