"""Brings what is derived into step with the evidence and the catalog."""

from sqlalchemy import Connection, exists, select

from gazetteer.core.home import Home
from gazetteer.data.db_schema.lineage_tables import names
from gazetteer.data.lineage.derive import closure
from gazetteer.data.lineage.derive.centrality import update_centrality
from gazetteer.data.lineage.derive.edges import TracingState, derive_columns, derive_edges
from gazetteer.data.lineage.ingest.view_definitions import read_views
from gazetteer.data.lineage.resolve.name_links import link, notice_catalog

_NAMES, _RUNS, _STATEMENTS, _DATASETS, _CLOSURES = 20_000, 10_000, 1000, 20_000, 2000


def link_lineage(home: Home) -> None:
    """Call it after a scan, a split or a merge. It costs a few queries when nothing changed."""
    read_views(home)
    with home.write() as connection:
        if not connection.scalar(select(exists().select_from(names))):
            return
        notice_catalog(connection)
    derive(home)


def derive(home: Home) -> None:
    """A small change takes one transaction, so that nobody sees it half done.

    A large one takes many short ones.
    """
    tracing = TracingState()
    while not home.stopping.is_set():
        with home.write() as connection:
            if derive_batch(connection, tracing):
                return


def derive_batch(connection: Connection, tracing: TracingState) -> bool:
    """Returns whether nothing is left but closures, which can be walked until the server has kept
    them.
    """
    if link(connection, _NAMES) == _NAMES or derive_edges(connection, _RUNS) == _RUNS:
        return False
    traced = 0
    while True:
        count = derive_columns(connection, _STATEMENTS, tracing)
        if not count:
            break
        traced += count
        if traced >= _STATEMENTS:
            return False
    if update_centrality(connection, _DATASETS) == _DATASETS:
        return False
    closure.keep(connection, _CLOSURES)
    return True
