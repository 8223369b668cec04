"""Lineage of what Gazetteer itself makes."""

from collections.abc import Iterable

from sqlalchemy import Connection

from gazetteer.data.lineage.derive.edges import TracingState
from gazetteer.data.lineage.evidence import OWN, Job, stated_run
from gazetteer.data.lineage.logged_names import LoggedName, digest
from gazetteer.data.lineage.refresh import derive_batch
from gazetteer.data.lineage.store.evidence_store import record


def record_own_runs(
    connection: Connection, made: Iterable[tuple[Job, list[str], list[str], float]]
) -> None:
    """Each is a job, the paths that it read and wrote, and when.

    Doing it again only moves the edges' last time.

    A path is an entry's, exactly. One that no entry has becomes a mentioned entry.
    """
    found = []
    for job, reads, writes, at in made:
        sources = [LoggedName(path, is_file=True) for path in reads]
        targets = [LoggedName(path, is_file=True) for path in writes]
        found.append(
            stated_run(digest(sorted(reads), sorted(writes)), job, OWN, at, sources, targets)
        )
    record(connection, found)
    tracing = TracingState()
    while not derive_batch(connection, tracing):
        pass
