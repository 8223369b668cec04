"""Lists a warehouse, plans the samples of what has changed, and reads its query history."""

import math
import time
from typing import Any

import xxhash
from sqlalchemy import Row, delete, select, update

from gazetteer.core.db.database import among, get_fact, put_rows, set_fact
from gazetteer.core.errors import GazetteerError
from gazetteer.core.home import Home
from gazetteer.core.progress import Progress
from gazetteer.data.catalog.path_globs import exclusion
from gazetteer.data.db_schema.warehouse_tables import table_declarations, warehouse_states
from gazetteer.data.sources.listing_pages import FileAccess, ListingPage
from gazetteer.data.sources.locations import place_of
from gazetteer.data.sources.source_lister import ask_source
from gazetteer.data.sources.warehouses.declared_tables import DeclaredTable
from gazetteer.data.sources.warehouses.sample_budget import shares_of
from gazetteer.data.sources.warehouses.stored_declarations import as_json, declared_tables
from gazetteer.data.sources.warehouses.warehouse_lister import (
    DeclaredTables,
    HistoryPage,
    list_declared,
    read_history,
)

_MOST_HISTORY_PAGES = 10


def list_warehouse(home: Home, source: Row[Any]) -> ListingPage:
    place = place_of(home, source.location, source.kind, source.options)
    excluded = exclusion(source.location, source.excludes or ())
    with home.write() as connection:
        # Now, so that one that fails is not tried again as often as other sources.
        put_rows(connection, warehouse_states, [{"source_id": source.id, "notes": []}])
    found = ask_source(home, source.near, list_declared, place, excluded)
    with home.read() as connection:
        query = select(*table_declarations.c["path", "stamp", "modified_at"])
        stored = {row.path: row for row in connection.execute(query.filter_by(source_id=source.id))}
    unreadable = _unreadable(found, list(stored))
    tables = {path: table for path, table in found.by_path.items() if path not in unreadable}
    budget = budget_of(home)
    stamps, changed = {}, {}
    for path, table in tables.items():
        if table.modified_at is None and path in stored:
            # Trino soon forgets a write.
            table.modified_at = stored[path].modified_at
        stamps[path] = _stamp(table, is_sampled=budget > 0)
        if path not in stored or stored[path].stamp != stamps[path]:
            changed[path] = table
    gone = stored.keys() - tables.keys() - unreadable.keys()
    flowing = {path for path, table in changed.items() if table.folder or table.refresh_sql}
    untraced = flowing | gone | (changed.keys() & stored.keys())
    shares = shares_of(budget, changed)
    rows = [
        {
            "source_id": source.id,
            "path": path,
            "stamp": stamps[path],
            "modified_at": table.modified_at,
            "declaration": as_json(table),
            "sample_bytes": shares[path],
        }
        for path, table in changed.items()
    ]
    with home.write() as connection:
        are_gone = among(connection, table_declarations.c.path, gone)
        connection.execute(
            delete(table_declarations).filter_by(source_id=source.id).where(are_gone)
        )
        put_rows(connection, table_declarations, rows)
        untraced.update(get_fact(connection, _untraced_fact(source)) or ())
        set_fact(connection, _untraced_fact(source), sorted(untraced))
        put_rows(connection, warehouse_states, [{"source_id": source.id, "notes": found.notes}])
    return _page(tables, stamps, unreadable)


def budget_of(home: Home) -> int:
    return int(home.settings.warehouse_budget_mb * 2**20)


def history_start(home: Home, stored: float | None) -> float:
    return max(stored or 0, time.time() - home.settings.warehouse_history_days * 86400)


def _unreadable(found: DeclaredTables, known: list[str]) -> dict[str, str]:
    """What a user may no longer see has not been deleted."""
    reasons = {path: table.refusal for path, table in found.by_path.items() if table.refusal}
    for start, reason in found.unreadable.items():
        reasons |= {path: reason for path in known if path.startswith(start)}
    return reasons


def _stamp(table: DeclaredTable, is_sampled: bool) -> int:
    """Sizes and times also move when storage is tidied, so a change marker overrules them."""
    said = dict(vars(table))
    if table.change_marker:
        del said["size"], said["modified_at"]
    return xxhash.xxh64_intdigest(ascii((said, is_sampled)).encode()) >> 1


def _page(
    tables: dict[str, DeclaredTable], stamps: dict[str, int], unreadable: dict[str, str]
) -> ListingPage:
    page = ListingPage(unreadable=unreadable, marks_suffice=True)
    for path, table in tables.items():
        size = -1 if table.size is None else table.size
        access = page.number_of(FileAccess(table.owner))
        page.add(path, size, table.modified_at or math.nan, access, stamps[path])
        if table.is_view:
            page.views.append(path)
    return page


def _untraced_fact(source: Row[Any]) -> str:
    """It holds the paths whose declarations have changed since lineage last saw them."""
    return f"warehouse {source.id}: untraced"


def trace_warehouse(home: Home, source: Row[Any], progress: Progress) -> None:
    """After a listing. It parses SQL, which takes far longer than listing does."""
    with home.read() as connection:
        paths = get_fact(connection, _untraced_fact(source)) or []
        tables = declared_tables(connection, source.id, paths)
    if paths:
        # Imported here, since sqlglot is slow to load.
        from gazetteer.data.lineage.ingest.warehouse_evidence import record_flows

        record_flows(home, source.location, tables, set(paths) - tables.keys())
        with home.write() as connection:
            set_fact(connection, _untraced_fact(source), [])
    _read_query_history(home, source, progress)


def _read_query_history(home: Home, source: Row[Any], progress: Progress) -> None:
    """From where the last scan stopped. Reading a query twice does no harm."""
    if not home.settings.warehouse_history_days:
        return
    this = warehouse_states.c.source_id == source.id
    with home.read() as connection:
        state = connection.execute(select(warehouse_states).where(this)).one()
    place = place_of(home, source.location, source.kind, source.options)
    since = history_start(home, state.history_since)
    for _ in range(_MOST_HISTORY_PAGES):
        try:
            page = ask_source(home, source.near, read_history, place, since)
        except InterruptedError:
            return
        except GazetteerError as error:
            page = HistoryPage.failed(since, error)
        if page.queries:
            from gazetteer.data.lineage.ingest.warehouse_evidence import record_queries

            record_queries(home, source.location, page.queries, progress)
        since = page.next_since
        with home.write() as connection:
            values = {"history_since": since, "notes": [*state.notes, *page.notes]}
            connection.execute(update(warehouse_states).where(this).values(**values))
        if page.is_last:
            return
