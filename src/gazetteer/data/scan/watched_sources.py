"""Keeps the catalog current from events, between a server's scheduled scans."""

import errno
import logging
import threading
from collections import defaultdict
from contextlib import closing
from typing import TYPE_CHECKING, Any, NamedTuple

from sqlalchemy import Row, select, update

from gazetteer.core.db.leases import Leases, held, hold
from gazetteer.core.errors import GazetteerError, InputError
from gazetteer.core.home import Home
from gazetteer.data.catalog.path_globs import exclusion
from gazetteer.data.catalog.stored_paths import storable
from gazetteer.data.db_schema.catalog_tables import sources
from gazetteer.data.scan.misnamed_files import look_for_misnamed
from gazetteer.data.scan.source_registry import scan_lease, watch_lease
from gazetteer.data.sources.files.excludes import is_inside
from gazetteer.data.sources.locations import place_of

if TYPE_CHECKING:
    from gazetteer.data.sources.files.s3_events import EventQueue

log = logging.getLogger(__name__)
_TICK_SECONDS = 0.1
_RETRY_SECONDS, _LIMIT_RETRY_SECONDS = 10, 3600
_LIMITS = {
    errno.ENOSPC: "fs.inotify.max_user_watches, which must exceed the number of folders",
    errno.EMFILE: "fs.inotify.max_user_instances",
}


class Watch(NamedTuple):
    """A folder, or a queue with all the sources that share it."""

    source_ids: tuple[int, ...]
    is_queue: bool
    #: It starts anew when they change.
    settings: str


def watch_sources(home: Home) -> None:
    """Runs a thread for each watch that no other process has, until the home stops."""
    running: dict[Watch, tuple[threading.Thread, threading.Event]] = {}
    with Leases(home.database) as leases:
        try:
            while not home.stopping.is_set():
                wanted = _watches(home)
                for watch, (thread, stop) in list(running.items()):
                    if watch not in wanted:
                        stop.set()
                    if not thread.is_alive():
                        del running[watch]
                        with home.write() as connection:
                            leases.release(connection, map(watch_lease, watch.source_ids))
                for watch in wanted:
                    if watch not in running and _claim(home, leases, watch):
                        stop = threading.Event()
                        thread = threading.Thread(
                            target=_keep, args=(home, watch, stop), daemon=True
                        )
                        running[watch] = thread, stop
                        thread.start()
                home.stopping.wait(1)
        finally:
            for _, stop in running.values():
                stop.set()
            for thread, _ in running.values():
                thread.join()


def _watches(home: Home) -> list[Watch]:
    with home.read() as connection:
        query = select(*sources.c["id", "kind", "options", "excludes", "near"])
        rows = connection.execute(query.order_by(sources.c.id)).all()
    watches, by_queue = [], defaultdict(list)
    for row in rows:
        if row.kind == "store" and (row.options or {}).get("queue"):
            by_queue[row.options["queue"]].append(row)
        elif row.kind == "local" and not row.near and home.settings.watch_folders:
            watches.append(Watch((row.id,), False, repr(row.excludes)))
    for sharing in by_queue.values():
        watches.append(Watch(tuple(row.id for row in sharing), True, repr(sharing[0].options)))
    return watches


def _claim(home: Home, leases: Leases, watch: Watch) -> bool:
    names = list(map(watch_lease, watch.source_ids))
    with home.read() as connection:
        if held(connection, names):
            return False
    with home.write() as connection:
        return not held(connection, names) and bool(leases.take(connection, names))


def _keep(home: Home, watch: Watch, stop: threading.Event) -> None:
    """Starts again after any failure, which the source's page shows meanwhile."""
    while not stop.is_set():
        pause = 1
        try:
            (_follow_queue if watch.is_queue else _follow_folder)(home, watch, stop)
        except InterruptedError:
            return
        except Exception as error:
            limit = _LIMITS.get(error.errno or 0) if isinstance(error, OSError) else None
            pause = _LIMIT_RETRY_SECONDS if limit else _RETRY_SECONDS
            problem = f"The system's limit is reached: raise {limit}." if limit else str(error)
            is_expected = isinstance(error, GazetteerError | OSError)
            log.warning("Changes are not followed: %s", problem, exc_info=not is_expected)
            _note(home, watch, f"Changes wait for the next scan. {problem}"[:2000])
        stop.wait(pause)


def _note(home: Home, watch: Watch, problem: str | None) -> None:
    if any(source.watch_error != problem for source in _sources(home, watch)):
        with home.write() as connection:
            these = sources.c.id.in_(watch.source_ids)
            connection.execute(update(sources).where(these).values(watch_error=problem))


def _sources(home: Home, watch: Watch) -> list[Row[Any]]:
    with home.read() as connection:
        return list(connection.execute(select(sources).where(sources.c.id.in_(watch.source_ids))))


def _follow_folder(home: Home, watch: Watch, stop: threading.Event) -> None:
    from gazetteer.data.sources.files.folder_events import FolderEvents, identity_of

    for source in _sources(home, watch):
        if identity_of(source.location) is None:
            _note(home, watch, "Changes are followed again once it is back.")
            return
        excluded = exclusion(source.location, source.excludes or ())
        with FolderEvents(source.location, excluded, str(home.path)) as events:
            _note(home, watch, None)
            # What changed while nobody watched.
            paths = [source.location]
            while not stop.is_set() and events.is_intact:
                if paths:
                    record_changes(home, source.id, paths)
                stop.wait(_TICK_SECONDS)
                paths = events.settled()
        if not stop.is_set():
            record_changes(home, source.id, [source.location])


def _follow_queue(home: Home, watch: Watch, stop: threading.Event) -> None:
    from gazetteer.data.sources.files.s3_events import EventQueue

    sharing = _sources(home, watch)
    if not sharing:
        return
    place = place_of(home, sharing[0].location, "store", sharing[0].options)
    try:
        with closing(EventQueue(place)) as queue:
            while not stop.is_set():
                take_messages(home, sharing, queue)
                _note(home, watch, None)
    except GazetteerError as error:
        raise InputError(place.without_secrets(str(error))) from None


def take_messages(home: Home, sharing: list[Row[Any]], queue: "EventQueue") -> None:
    """A message is deleted only once its change is stored. One that is not S3's is left alone."""
    messages = queue.receive()
    ours = [message for message in messages if message.objects is not None]
    if len(ours) < len(messages):
        log.warning("A message in the queue of %s is no event of S3's.", sharing[0].location)
    objects = set[tuple[str, str]]().union(*(message.objects or () for message in ours))
    for source in sharing:
        keys = [
            key
            for bucket, key in objects
            if is_inside(storable(f"s3://{bucket}/{key}"), source.location)
        ]
        if keys:
            record_changes(home, source.id, keys)
    queue.delete(ours)


def record_changes(home: Home, source_id: int, changed: list[str]) -> None:
    """Lists again these paths of a folder, or keys of a bucket, and makes the result searchable."""
    from gazetteer.data.scan.installed_formats import notice_changed_formats
    from gazetteer.data.scan.moved_datasets import follow_moves
    from gazetteer.data.scan.relisting import CHANGES_LANE, list_keys, list_paths
    from gazetteer.data.scan.repositories.infer_owners import infer_owners
    from gazetteer.data.scan.run_scan import finish

    notice_changed_formats(home)
    with hold(home.database, scan_lease(source_id)):
        with home.read() as connection:
            source = connection.execute(select(sources).filter_by(id=source_id)).first()
        if source is None:
            return
        (list_paths if source.kind == "local" else list_keys)(home, source, changed)
    if source.location in changed:
        # This counts as the scheduled scan.
        infer_owners(home, source_id)
    follow_moves(home)
    finish(home)
    look_for_misnamed(home, source_id, CHANGES_LANE)
