"""Adds, changes, lists and removes sources."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, TypeAlias

from sqlalchemy import Connection, Row, Select, delete, func, insert, select, update
from sqlalchemy.sql import ColumnElement

from gazetteer.core.base_model import Model
from gazetteer.core.db.database import among
from gazetteer.core.db.leases import held, hold
from gazetteer.core.db.outbox import enqueue
from gazetteer.core.errors import InputError, NotFoundError
from gazetteer.core.home import Home
from gazetteer.core.text.formatting import iso_time
from gazetteer.core.workers.steps import due_items
from gazetteer.data.catalog.inventory import (
    SkippedFiles,
    UnreadableMembers,
    skipped_in,
    unreadable_members,
)
from gazetteer.data.catalog.path_globs import exclusion
from gazetteer.data.catalog.stored_paths import on_disk, storable
from gazetteer.data.db_schema.catalog_tables import (
    DATASET_INDEX,
    containers,
    datasets,
    is_wanted,
    members,
    sources,
)
from gazetteer.data.db_schema.cluster_tables import cluster_rules
from gazetteer.data.db_schema.warehouse_tables import warehouse_states
from gazetteer.data.scan.analysis_steps import ANALYSE
from gazetteer.data.scan.garbage_collection import remove_entries
from gazetteer.data.scan.kept_rules import keep_rules, restore_rules
from gazetteer.data.sources.files.excludes import TOOL_FOLDERS, is_inside
from gazetteer.data.sources.listing_cache import drop_cache
from gazetteer.data.sources.locations import (
    forget_secrets,
    parse_location,
    remember_secrets,
    stored_location,
)
from gazetteer.data.sources.source_options import OWN_OPTIONS
from gazetteer.data.sources.warehouses.warehouse_backend import warehouse_at

State: TypeAlias = Literal["due", "scanning", "ok", "held", "unreachable"]
_MOST_EXCLUDES = 200


class Source(Model):
    id: int
    location: str
    kind: Literal["local", "store", "database"]
    state: State
    options: dict[str, str]
    excludes: list[str]
    near: str | None
    scanned_at: str | None
    #: The last listing that succeeded.
    listed_at: str | None
    error: str | None
    datasets: int
    #: Files, or a database's tables.
    files: int
    skipped: int
    unreadable: int
    #: Members that wait for analysis.
    unread: int
    #: Vanished members that await confirmation.
    held: int
    #: Members that are kept from before an exclude pattern.
    excluded: int
    #: Whether a server follows its changes as they happen.
    watched: bool = False
    #: Why it does not, or what the last scan of a warehouse could not learn.
    notes: list[str] = []

    @property
    def is_busy(self) -> bool:
        return self.state in ("due", "scanning") or self.unread > 0


class Sources(Model):
    total: int
    sources: list[Source]


class SourceReport(Model):
    source: Source
    unreadable: UnreadableMembers
    skipped: SkippedFiles


def scan_lease(source_id: int) -> str:
    return f"scan:{source_id}"


def watch_lease(source_id: int) -> str:
    return f"watch:{source_id}"


def add_source(
    home: Home,
    location: str,
    *,
    excludes: Sequence[str] = (),
    near: str | None = None,
    options: Mapping[str, str] | None = None,
) -> Source:
    """Remember a source.

    A folder inside a known source means that source; one around others replaces them.
    """
    place = parse_location(location, options)
    if place.kind == "local" and not near:
        place = parse_location(storable(os.path.realpath(on_disk(place.location))))
    with home.write() as connection:
        known = connection.execute(
            select(sources).order_by(func.length(sources.c.location).desc())
        ).all()
        source = next(
            (row for row in known if _covers(row.location, row.excludes, place.location)), None
        )
        if source is None:
            if place.kind == "local" and not near:
                _check_folder(home, place.location)
            created = insert(sources).values(
                location=place.location, kind=place.kind, options={}, excludes=[]
            )
            source = connection.execute(created.returning(sources)).one()
            restore_rules(connection, source.id, source.location)
        elif source.location != place.location and source.kind == "local" and not source.near:
            _check_folder(home, place.location)
        patterns = _checked(
            [*(source.excludes or ()), *_rebased(excludes, place.location, source.location)]
        )
        for inner in known:
            if (
                inner.id != source.id
                and is_inside(inner.location, place.location)
                and source not in known
            ):
                patterns += _absorb(connection, inner, source, patterns)
        given = (source.options or {}) | place.options
        changes = {
            "excludes": patterns,
            "near": near or source.near,
            "options": {
                name: value for name, value in given.items() if value or name not in OWN_OPTIONS
            },
        }
        connection.execute(update(sources).where(sources.c.id == source.id).values(**changes))
    remember_secrets(home, source.location, place.secrets)
    return get_source(home, source.id)


def _check_folder(home: Home, location: str) -> None:
    if location == str(home.path):
        raise InputError(f"{location} is Gazetteer's own home. Give a folder that holds data.")
    try:
        os.stat(on_disk(location))
    except OSError as error:
        raise InputError(f"Cannot scan {location}: {error.strerror}. Check the path.") from None


def _covers(outer: str, excludes: list[str] | None, location: str) -> bool:
    if location == outer:
        return True
    hidden = not TOOL_FOLDERS.isdisjoint(location.removeprefix(outer).split("/"))
    return (
        is_inside(location, outer)
        and not hidden
        and not re.match(exclusion(outer, excludes or ()), location)
    )


def _rebased(patterns: Iterable[str], inner: str, outer: str) -> list[str]:
    """Patterns for a folder, as patterns for a source around it."""
    if inner == outer:
        return list(patterns)
    below = inner.removeprefix(outer).strip("/")
    if warehouse_at(outer):
        return [f"{below}.{pattern}" for pattern in patterns]
    patterns = [
        pattern.removeprefix(inner).removeprefix(".") if "/" in pattern else pattern
        for pattern in patterns
    ]
    return [
        f"{below}/{'' if '/' in pattern.rstrip('/') else '**/'}{pattern.lstrip('/')}"
        for pattern in patterns
    ]


def _absorb(
    connection: Connection, inner: Row[Any], outer: Row[Any], excludes: list[str]
) -> list[str]:
    """Returns the patterns that the outer source takes over."""
    if inner.near or not _covers(outer.location, excludes, inner.location):
        return []
    for table in (containers, cluster_rules):
        connection.execute(
            update(table).where(table.c.source_id == inner.id).values(source_id=outer.id)
        )
    moved = update(datasets).where(datasets.c.source_id == inner.id).values(source_id=outer.id)
    enqueue(connection, DATASET_INDEX, connection.scalars(moved.returning(datasets.c.id)).all())
    connection.execute(delete(sources).where(sources.c.id == inner.id))
    return _rebased(inner.excludes or (), inner.location, outer.location)


def _checked(patterns: Iterable[str]) -> list[str]:
    patterns = list(
        dict.fromkeys(storable(pattern.strip()) for pattern in patterns if pattern.strip(" /"))
    )
    if len(patterns) > _MOST_EXCLUDES or any(
        len(pattern) > 500 or pattern.count("*") > 8 for pattern in patterns
    ):
        raise InputError(
            f"A source takes up to {_MOST_EXCLUDES} exclude patterns, each of up to 500 "
            "characters and 8 stars."
        )
    return patterns


def change_source(
    home: Home, wanted: str | int, *, excludes: Sequence[str] | None = None, near: str | None = None
) -> Source:
    """Replace the exclude patterns, or the workers that it is pinned to. An empty `near` unpins it.

    With or without a change, it is then due for a scan.
    """
    changes: dict[str, Any] = {"stale": True}
    if excludes is not None:
        changes["excludes"] = _checked(excludes)
    if near is not None:
        changes["near"] = storable(near.strip()) or None
    with home.write() as connection:
        source = find_source(connection, wanted)
        connection.execute(update(sources).where(sources.c.id == source.id).values(**changes))
    return get_source(home, source.id)


def remove_source(home: Home, wanted: str | int) -> Source:
    """Its datasets leave the catalog. What people wrote returns if it is added again."""
    source = get_source(home, wanted)
    with hold(home.database, scan_lease(source.id)):
        with home.write() as connection:
            connection.execute(update(sources).where(sources.c.id == source.id).values(digest=None))
        remove_entries(home, datasets.c.source_id == source.id)
        if home.stopping.is_set():
            raise InterruptedError
        with home.write() as connection:
            keep_rules(connection, source.id, source.location)
            connection.execute(delete(sources).where(sources.c.id == source.id))
        drop_cache(home, source.id)
    forget_secrets(home, source.location)
    return source


def find_source(connection: Connection, wanted: str | int) -> Row[Any]:
    """By id or location."""
    rows = connection.execute(select(sources)).all()
    names: set[str | int] = {wanted}
    if isinstance(wanted, str):
        location = stored_location(wanted)
        names |= {location, storable(os.path.realpath(on_disk(location)))}
        wanted = wanted if wanted.isdigit() else location
    for row in [row for row in rows if row.location in names] + [
        row for row in rows if str(row.id) == str(wanted)
    ]:
        return row
    raise NotFoundError(
        f"There is no source {wanted}. `gazetteer data sources list` shows those that there are."
    )


def get_source(home: Home, wanted: str | int) -> Source:
    with home.read() as connection:
        return _described(connection, [find_source(connection, wanted)])[0]


def source_report(
    home: Home, wanted: str | int, *, reason: str | None = None, limit: int = 100, offset: int = 0
) -> SourceReport:
    source = get_source(home, wanted)
    return SourceReport(
        source=source,
        unreadable=unreadable_members(home, [source.id], limit=limit, offset=offset),
        skipped=skipped_in(home, source.id, reason=reason, limit=limit, offset=offset),
    )


def list_sources(home: Home, limit: int = 1000, offset: int = 0) -> Sources:
    with home.read() as connection:
        rows = connection.execute(select(sources).order_by(sources.c.location)).all()
        return Sources(
            total=len(rows), sources=_described(connection, list(rows[offset : offset + limit]))
        )


def _described(connection: Connection, rows: list[Row[Any]]) -> list[Source]:
    ids = [row.id for row in rows]
    # Only this count has a condition on the source, and its index alone answers it. With one, the
    # others would fetch each entry through that index, which takes five times as long as one pass.
    counted = select(datasets.c.source_id, func.count()).group_by(datasets.c.source_id)
    live = Counter(
        dict(connection.execute(counted.where(among(connection, datasets.c.source_id, ids))).all())
    )
    others = select(
        datasets.c.state, datasets.c.source_id, func.count(), func.sum(datasets.c.members)
    )
    not_data = {}
    for state, source_id, count, files in connection.execute(
        others.where(datasets.c.state != "live").group_by(datasets.c.state, datasets.c.source_id)
    ):
        live[source_id] -= count
        if state == "skipped":
            not_data[source_id] = files
    failed = select(members.c.dataset_id).where(is_wanted, members.c.error.is_not(None))
    unreadable = _by_source(connection, failed, datasets.c.state == "live")
    unread = _by_source(
        connection,
        due_items(ANALYSE).with_only_columns(members.c.dataset_id, maintain_column_froms=True),
    )
    notes: dict[int, list[str]] = dict(
        connection.execute(select(*warehouse_states.c["source_id", "notes"])).all()
    )
    leases = held(connection, [*map(scan_lease, ids), *map(watch_lease, ids)])
    watched = [row for row in rows if watch_lease(row.id) in leases]
    notes |= {row.id: [row.watch_error] for row in watched if row.watch_error}
    return [
        Source(
            id=row.id,
            location=row.location,
            kind=row.kind,
            near=row.near,
            error=row.error,
            files=row.files,
            held=row.held,
            state=_state(row, scan_lease(row.id) in leases),
            watched=watch_lease(row.id) in leases and not row.watch_error,
            options=row.options or {},
            excludes=row.excludes or [],
            scanned_at=iso_time(row.scanned_at),
            listed_at=iso_time(row.listed_at),
            datasets=live.get(row.id, 0),
            skipped=row.skipped + int(not_data.get(row.id, 0)),
            unreadable=unreadable.get(row.id, 0),
            unread=unread.get(row.id, 0),
            excluded=row.excluded,
            notes=notes.get(row.id, []),
        )
        for row in rows
    ]


def _by_source(
    connection: Connection, entries: Select[Any], *conditions: ColumnElement[bool]
) -> dict[int, int]:
    """Counts rows of `dataset_id`. They are grouped first, so that the query starts from them."""
    theirs = (
        entries.add_columns(func.count().label("items")).group_by(members.c.dataset_id).subquery()
    )
    query = select(datasets.c.source_id, func.sum(theirs.c["items"])).join(
        theirs, theirs.c.dataset_id == datasets.c.id
    )
    return {
        key: int(count)
        for key, count in connection.execute(
            query.where(*conditions).group_by(datasets.c.source_id)
        )
    }


def _state(row: Row[Any], is_scanning: bool) -> State:
    if is_scanning:
        return "scanning"
    if row.stale or row.scanned_at is None:
        return "due"
    return "unreachable" if row.error else "held" if row.held else "ok"
