"""The filters that the index cannot answer. Most searches have none, and never load this."""

from collections.abc import Iterable

from sqlalchemy import Connection, select

from gazetteer.core.access.viewer import Viewer
from gazetteer.core.home import Home
from gazetteer.core.query.query_parser import Clause
from gazetteer.data.catalog.dataset_lookup import find
from gazetteer.data.db_schema.annotation_tables import bookmarks
from gazetteer.data.lineage.derive.closure import Direction, reach
from gazetteer.data.usage.read_coverage import unused_ids

_DIRECTIONS: dict[str, Direction] = {"upstream_of": "upstream", "downstream_of": "downstream"}


def looked_up_ids(
    home: Home, connection: Connection, viewer: Viewer, clause: Clause
) -> Iterable[int]:
    direction = _DIRECTIONS.get(clause.qualifier or "")
    if direction:
        return reach(connection, find(connection, clause.text).dataset.id, direction)
    if clause.text.lower() == "unused":
        return unused_ids(connection, home.settings.unused_days)
    return connection.scalars(select(bookmarks.c.dataset_id).filter_by(reader=viewer.name))
