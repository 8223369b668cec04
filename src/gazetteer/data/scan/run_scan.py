"""A scan: list each source, record what changed, read what is due, and make it all searchable."""

import time
from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import Row, Text, cast, select, update

from gazetteer.core.base_model import Model
from gazetteer.core.db.database import among
from gazetteer.core.db.leases import hold
from gazetteer.core.errors import InputError
from gazetteer.core.home import Home
from gazetteer.core.index.indexer import catch_up
from gazetteer.core.progress import Progress, silent
from gazetteer.core.workers.step_runner import run_step
from gazetteer.data.catalog.inventory import Unreadable, unreadable_members
from gazetteer.data.db_schema.catalog_tables import (
    datasets,
    is_wanted,
    members,
    readings,
    skipped_files,
    sources,
)
from gazetteer.data.db_schema.lineage_tables import logs
from gazetteer.data.lineage.refresh import link_lineage
from gazetteer.data.scan import garbage_collection
from gazetteer.data.scan.analysis_steps import (
    UNPACK,
    analyse_due,
    count_postponed,
    is_important,
    make_due,
)
from gazetteer.data.scan.changes.stored_listing import HELD
from gazetteer.data.scan.installed_formats import notice_changed_formats
from gazetteer.data.scan.lineage_files import import_found_lineage
from gazetteer.data.scan.misnamed_files import look_for_misnamed
from gazetteer.data.scan.moved_datasets import follow_moves
from gazetteer.data.scan.name_dimensions import merge_varying_names
from gazetteer.data.scan.relisting import is_warehouse, list_whole, record_again
from gazetteer.data.scan.repositories.infer_owners import infer_owners
from gazetteer.data.scan.scanned_code import import_scanned_code
from gazetteer.data.scan.source_registry import (
    Source,
    add_source,
    get_source,
    remove_source,
    scan_lease,
)
from gazetteer.data.scan.warehouse_scans import trace_warehouse
from gazetteer.data.search.dataset_index import INDEX
from gazetteer.data.sources.files.excludes import EXCLUDED
from gazetteer.data.sources.locations import parse_location
from gazetteer.data.sources.warehouses.sample_budget import REFUSED

# Reading can show that a file is a container, and then that its tables' cluster must be split.
_MOST_REGROUPINGS = 8


class Scanned(Model):
    sources: list[Source]
    datasets: int
    files: int
    skipped: int
    #: Members that this scan opened.
    analysed: int
    failed: int
    #: The first of those that cannot be read.
    failures: list[Unreadable]
    #: Members that wait for room in the temporary folder.
    postponed: int = 0


def scan(
    home: Home,
    locations: Sequence[str] = (),
    *,
    list_only: bool = False,
    excludes: Sequence[str] = (),
    near: str | None = None,
    options: Mapping[str, str] | None = None,
    retry: bool = False,
    progress: Progress = silent,
) -> Scanned:
    """Remember and scan `locations`, or else scan every known source.

    `retry` reads again what was unreadable.
    """
    if not locations and (excludes or near or options):
        raise InputError(
            "Exclude patterns, workers and options belong to a source. Give its location too."
        )
    for location in locations:
        parse_location(location, options)
    with home.read() as connection:
        known = list(connection.scalars(select(sources.c.id).order_by(sources.c.id)))
    added = [
        add_source(home, str(place), excludes=excludes, near=near, options=options).id
        for place in locations
    ]
    ids = list(dict.fromkeys(added or known))
    if retry:
        _retry_unreadable(home, ids)
    analysed = sum(scan_source(home, key, list_only=list_only, progress=progress) for key in ids)
    if not locations and _follows_logs(home):
        from gazetteer.data.scan.followed_logs import read_logs

        read_logs(home, progress)
    follow_moves(home)
    regroup_stale(home, ids)
    finish(home, progress)
    result = _report(home, ids, analysed)
    result.postponed = count_postponed(home, ids)
    # A location that never answered is most likely mistyped, and would fail in every later scan.
    wrong = [source for source in result.sources if source.error and source.id not in known]
    if wrong:
        for source in (source for source in wrong if not source.datasets):
            remove_source(home, source.id)
        raise InputError("\n".join(source.error or "" for source in wrong))
    return result


def _follows_logs(home: Home) -> bool:
    with home.read() as connection:
        return connection.scalar(select(logs.c.id).limit(1)) is not None


def scan_source(
    home: Home,
    source_id: int,
    *,
    list_only: bool = False,
    traces: bool = False,
    wait: bool = True,
    confirmed: str | None = None,
    progress: Progress = silent,
) -> int:
    """Returns how many members it opened.

    A listing that fails is noted on the source, and changes nothing else. With `traces`, a
    warehouse gives its lineage even if it is only listed.
    """
    notice_changed_formats(home)
    with hold(home.database, scan_lease(source_id), wait=wait) as mine:
        source = _source(home, source_id) if mine else None
        if source is None or not list_whole(home, source, progress, confirmed):
            return 0
        if is_warehouse(source) and (traces or not list_only):
            trace_warehouse(home, source, progress)
    if not list_only:
        look_for_misnamed(home, source_id)
    analysed, this, started = 0, sources.c.id == source_id, time.time()
    for _ in range(0 if list_only else _MOST_REGROUPINGS):
        run_step(home, UNPACK, where=this)
        if not _regroup(home, source_id, progress):
            analysed += analyse_due(home, this & is_important, progress=progress)
            analysed += analyse_due(home, this, progress=progress)
            if analysed:
                merge_varying_names(home, started, this)
            if not _regroup(home, source_id, progress):
                break
    if not list_only:
        import_found_lineage(home, progress)
        import_scanned_code(home, source_id, progress)
    infer_owners(home, source_id)
    return analysed


def _source(home: Home, source_id: int) -> Row[Any] | None:
    with home.read() as connection:
        return connection.execute(select(sources).where(sources.c.id == source_id)).first()


def _regroup(home: Home, source_id: int, progress: Progress) -> bool:
    """Records the last listing again, if reading has changed how it is grouped."""
    with hold(home.database, scan_lease(source_id)):
        source = _source(home, source_id)
        return source is not None and source.stale and record_again(home, source, progress)


def regroup_stale(home: Home, source_ids: list[int] | None = None) -> None:
    """After reading on demand, which may have shown a file to hold several tables, or a cluster to
    be unrelated.
    """
    with home.read() as connection:
        stale = connection.scalars(select(sources.c.id).where(sources.c.stale))
        ids = [key for key in stale if source_ids is None or key in source_ids]
    for source_id in ids:
        scan_source(home, source_id, list_only=True)
    if ids:
        finish(home)


def finish(home: Home, progress: Progress = silent) -> None:
    """After any change to the entries: link lineage, mark what is gone, and catch the index up."""
    link_lineage(home)
    garbage_collection.mark(home)
    catch_up(home, INDEX, progress=progress)


def confirm_listing(home: Home, wanted: str | int, *, excluded: bool = False) -> Source:
    """Accept that most of a source is really gone; or, with `excluded`, let go of what the patterns
    exclude.
    """
    source = get_source(home, wanted)
    scan_source(home, source.id, list_only=True, confirmed=EXCLUDED if excluded else HELD)
    finish(home)
    source = get_source(home, source.id)
    if source.error:
        raise InputError(
            f"{source.error} If it is gone for good, use `gazetteer data sources remove`."
        )
    return source


def _retry_unreadable(home: Home, source_ids: list[int]) -> None:
    with home.write() as connection:
        unsampled = cast(readings.c.problems, Text).contains(REFUSED)
        failed = (
            select(members.c.id)
            .select_from(members.join(datasets).outerjoin(readings))
            .where(is_wanted, members.c.error.is_not(None) | unsampled)
        )
        make_due(
            connection,
            connection.scalars(
                failed.where(among(connection, datasets.c.source_id, source_ids))
            ).all(),
        )
        opened = among(connection, skipped_files.c.source_id, source_ids) & skipped_files.c.opened
        connection.execute(update(skipped_files).where(opened).values(opened=False))


def _report(home: Home, source_ids: list[int], analysed: int) -> Scanned:
    scanned = [get_source(home, key) for key in source_ids if _source(home, key)]
    return Scanned(
        sources=scanned,
        datasets=sum(source.datasets for source in scanned),
        files=sum(source.files for source in scanned),
        skipped=sum(source.skipped for source in scanned),
        analysed=analysed,
        failed=sum(source.unreadable for source in scanned),
        failures=unreadable_members(home, source_ids, limit=100).unreadable,
    )
