"""What a server does by itself to keep the catalog current."""

import time

from sqlalchemy import and_, case, or_, select, true
from sqlalchemy.sql import ColumnElement

from gazetteer.core.db.leases import held
from gazetteer.core.home import Home
from gazetteer.core.workers.steps import due_items
from gazetteer.data.db_schema.catalog_tables import sources
from gazetteer.data.db_schema.warehouse_tables import warehouse_states
from gazetteer.data.scan.analysis_steps import UNPACK, analyse_due, is_important
from gazetteer.data.scan.lineage_files import import_found_lineage
from gazetteer.data.scan.misnamed_files import look_for_misnamed
from gazetteer.data.scan.source_registry import scan_lease

_RETRY_SECONDS = 300


def rescan_due(home: Home) -> None:
    """Lists the sources that are new, asked for, cut short, or not listed for a while.

    Reading is the other jobs'.
    """
    now, period = time.time(), home.settings.rescan_minutes * 60
    due = [sources.c.stale, and_(sources.c.digest.is_(None), sources.c.error.is_(None))]
    if period:
        # Even a query for metadata can start a warehouse, which is then paid for.
        is_warehouse = sources.c.id.in_(select(warehouse_states.c.source_id))
        slow_period = max(period, home.settings.warehouse_rescan_hours * 3600)
        due.append(sources.c.scanned_at < now - case((is_warehouse, slow_period), else_=period))
        pause = case((is_warehouse, period), else_=_RETRY_SECONDS)
        due.append(and_(sources.c.error.is_not(None), sources.c.scanned_at < now - pause))
    with home.read() as connection:
        ids = connection.scalars(select(sources.c.id).where(or_(*due)).order_by(sources.c.id)).all()
        # One that is being recorded has no digest for the moment.
        busy = held(connection, map(scan_lease, ids)) if ids else set()
    for source_id in (key for key in ids if scan_lease(key) not in busy):
        from gazetteer.data.scan.moved_datasets import follow_moves
        from gazetteer.data.scan.run_scan import finish, scan_source

        scan_source(home, source_id, list_only=True, traces=True, wait=False)
        follow_moves(home)
        finish(home)
        look_for_misnamed(home, source_id)


def analyse_backlog(home: Home) -> None:
    from gazetteer.core.workers.step_runner import run_step
    from gazetteer.data.lineage.refresh import link_lineage

    with home.read() as connection:
        has_containers = connection.execute(due_items(UNPACK).limit(1)).first()
    if has_containers:
        run_step(home, UNPACK)
    if _analyse(home, ~is_important, "main"):
        link_lineage(home)


def analyse_important(home: Home) -> None:
    _analyse(home, is_important, "important")


def _analyse(home: Home, which: ColumnElement[bool], lane: str) -> int:
    started, since = time.monotonic(), time.time()
    count = analyse_due(home, which, lane=lane)
    if not count:
        # Finding that nothing is due takes a while in a large catalog, and must not keep a core
        # busy.
        home.stopping.wait(min(10 * (time.monotonic() - started), 30))
    else:
        _draw_conclusions(home, since)
    return count


def _draw_conclusions(home: Home, since: float) -> None:
    from gazetteer.data.scan.moved_datasets import follow_moves
    from gazetteer.data.scan.name_dimensions import merge_varying_names

    merge_varying_names(home, since, true())
    follow_moves(home)
    import_found_lineage(home)
