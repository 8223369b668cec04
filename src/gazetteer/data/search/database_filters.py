"""The filters that the index cannot answer. Most searches have none, and never load this."""

from collections.abc import Iterable

from sqlalchemy import Connection, select

from gazetteer.core.access.viewer import Viewer
from gazetteer.core.home import Home
from gazetteer.core.query.query_parser import Clause
from gazetteer.data.catalog.dataset_lookup import find
from gazetteer.data.catalog.path_endings import member_ends_with
from gazetteer.data.catalog.stored_paths import storable
from gazetteer.data.db_schema.annotation_tables import bookmarks
from gazetteer.data.db_schema.catalog_tables import datasets, members
from gazetteer.data.lineage.derive.closure import Direction, reach
from gazetteer.data.usage.read_coverage import unused_ids

_DIRECTIONS: dict[str, Direction] = {"upstream_of": "upstream", "downstream_of": "downstream"}
_MOST_CLUSTERS = 100


def looked_up_ids(
    home: Home, connection: Connection, viewer: Viewer, clause: Clause
) -> Iterable[int]:
    direction = _DIRECTIONS.get(clause.qualifier or "")
    if direction:
        return reach(connection, find(connection, clause.text).dataset.id, direction)
    if clause.text.lower() == "unused":
        return unused_ids(connection, home.settings.unused_days)
    return connection.scalars(select(bookmarks.c.dataset_id).filter_by(reader=viewer.name))


def clusters_holding(connection: Connection, name: str) -> tuple[int, ...]:
    """`name` is a member's path, or its last parts."""
    text = storable(name)
    is_whole = text.startswith("/") or "://" in text
    named = members.c.path == text if is_whole else member_ends_with(connection, f"/{text}")
    holders = select(datasets.c.id).join_from(members, datasets)
    holders = holders.where(named, datasets.c.kind == "cluster")
    return tuple(connection.scalars(holders.distinct().limit(_MOST_CLUSTERS)))
