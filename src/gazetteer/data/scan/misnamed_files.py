"""Takes one look at each file that was skipped for its suffix, and admits those that hold a table
after all.
"""

from sqlalchemy import Connection, false, select, update

from gazetteer.core.db.database import among, upsert
from gazetteer.core.home import Home
from gazetteer.data.db_schema.catalog_tables import containers, skipped_files, sources
from gazetteer.data.sources.files.store_lister import storage_options
from gazetteer.data.sources.locations import place_of

_FILES_PER_TASK = 200
_TASK_SECONDS = 300


def look_for_misnamed(home: Home, source_id: int, lane: str = "main") -> None:
    """A find leaves the source stale, so that its listing is recorded again."""
    unopened = select(skipped_files.c.path, skipped_files.c.stamp).where(
        skipped_files.c.source_id == source_id,
        skipped_files.c.stamp.is_not(None),
        skipped_files.c.opened == false(),
    )
    with home.read() as connection:
        source = connection.execute(select(sources).filter_by(id=source_id, error=None)).first()
        stamps = dict(connection.execute(unopened).all())
    if source is None or not stamps:
        return
    place = place_of(home, source.location, source.kind, source.options)
    options, paths = storage_options(place) if source.kind == "store" else {}, list(stamps)
    for start in range(0, len(paths), _FILES_PER_TASK):
        batch = paths[start : start + _FILES_PER_TASK]
        task = home.executor(lane).submit(
            _look, batch, options, timeout=_TASK_SECONDS, near=source.near
        )
        # A task that failed is left for the next scan.
        if task.exception() is None:
            with home.write() as connection:
                _note(connection, source_id, batch, {path: stamps[path] for path in task.result()})
        if home.stopping.is_set():
            return


def _look(paths: list[str], options: dict[str, object]) -> list[str]:
    # The readers load in the worker alone.
    from gazetteer.data.sources.files.first_bytes import tables_among

    return tables_among(paths, options)


def _note(connection: Connection, source_id: int, opened: list[str], found: dict[str, int]) -> None:
    these = (skipped_files.c.source_id == source_id) & among(
        connection, skipped_files.c.path, opened
    )
    is_still_known = connection.execute(
        update(skipped_files).where(these).values(opened=True)
    ).rowcount
    if found and is_still_known:
        rows = [
            {"source_id": source_id, "path": path, "stamp": stamp} for path, stamp in found.items()
        ]
        connection.execute(upsert(connection, containers).on_conflict_do_nothing(), rows)
        connection.execute(update(sources).where(sources.c.id == source_id).values(stale=True))
