"""Brings a source's stored listing up to date, and records it.

The caller holds the source's lease.
"""

import os
import time
from collections import defaultdict
from typing import Any

from sqlalchemy import Row, update

from gazetteer.core.errors import GazetteerError, InputError
from gazetteer.core.home import Home
from gazetteer.core.progress import Progress, silent
from gazetteer.data.catalog.stored_paths import name_on_disk
from gazetteer.data.db_schema.catalog_tables import sources
from gazetteer.data.scan import bucket_changes
from gazetteer.data.scan.changes.apply_listing import record_listing
from gazetteer.data.scan.warehouse_scans import list_warehouse
from gazetteer.data.sources.files.excludes import TOOL_MARKERS
from gazetteer.data.sources.listing_blocks import Listing, Scope
from gazetteer.data.sources.listing_cache import open_cache
from gazetteer.data.sources.listing_pages import FolderNames, ListingFacts
from gazetteer.data.sources.source_lister import SourceLister
from gazetteer.data.sources.warehouses.warehouse_backend import warehouse_at

#: Workers of their own, so that a backlog of readings does not delay changes.
CHANGES_LANE = "changes"
#: A source of more is listed by workers that then end, and give their memory back.
_MANY_FILES = 50_000


def is_warehouse(source: Row[Any]) -> bool:
    return source.kind == "database" and warehouse_at(source.location) is not None


def list_whole(
    home: Home,
    source: Row[Any],
    progress: Progress,
    confirmed: str | None = None,
    lane: str = "main",
) -> bool:
    """Returns whether it could. A failure is noted on the source, and changes nothing else."""
    own_lane = f"listing {source.id}"
    with open_cache(home, source.id) as cache:
        listing = Listing(cache, source.digest)
        try:
            lister = SourceLister(home, source, own_lane if source.files > _MANY_FILES else lane)
            if is_warehouse(source):
                listing.update([list_warehouse(home, source)], progress)
            elif bucket_changes.has_inventory(source):
                bucket_changes.list_inventory(home, source, lister, listing, progress)
            else:
                listing.update(lister.pages(), progress, refine=lister.with_access_lists)
        except InterruptedError:
            return False
        except GazetteerError as error:
            failed = {"error": str(error)[:2000], "scanned_at": time.time(), "stale": False}
            with home.write() as connection:
                connection.execute(
                    update(sources).where(sources.c.id == source.id).values(**failed)
                )
            return False
        finally:
            home.close_executor(own_lane)
        listing.note_missing_disks(source.mounts or ())
        record_listing(home, source, listing, progress, confirmed)
    return True


def record_again(home: Home, source: Row[Any], progress: Progress) -> bool:
    """Without listing, unless another machine has done so since."""
    with open_cache(home, source.id) as cache:
        listing = Listing(cache, source.digest)
        if listing.is_known:
            record_listing(home, source, listing, progress)
            return True
    return list_whole(home, source, progress)


def list_keys(home: Home, source: Row[Any], keys: list[str]) -> None:
    """Of a bucket. Raises unless what they now hold is stored."""
    lister = SourceLister(home, source, CHANGES_LANE)
    objects = bucket_changes.current_objects(home, source, lister, keys)
    with open_cache(home, source.id) as cache:
        listing = Listing(cache, source.digest)
        if listing.is_known and not source.error:
            bucket_changes.lay_over(lister, listing, objects)
            record_listing(home, source, listing, silent, is_whole=False)
            return
    if not list_whole(home, source, silent, lane=CHANGES_LANE):
        raise InputError(f"{source.location} cannot be listed.")


def list_paths(home: Home, source: Row[Any], paths: list[str]) -> None:
    """Of a local folder, with all that lies below them."""
    with open_cache(home, source.id) as cache:
        listing = Listing(cache, source.digest)
        scope = _scope(paths, listing.facts)
        is_all = source.location in (*paths, *scope.paths)
        if listing.is_known and not source.error and not is_all:
            if not scope.paths:
                return
            if _update_scope(SourceLister(home, source, CHANGES_LANE), listing, scope):
                listing.note_missing_disks(source.mounts or ())
                record_listing(home, source, listing, silent, is_whole=False)
                return
    list_whole(home, source, silent, lane=CHANGES_LANE)


def _scope(paths: list[str], facts: ListingFacts) -> Scope:
    """The outermost of the paths that a whole listing would reach."""
    named = set()
    for path in paths:
        folder, _, name = path.rpartition("/")
        # Such a file decides whether its folder is listed at all.
        named.add(folder if name in TOOL_MARKERS else path)
    closed = [path[:-1] for path in facts.skipped | facts.unreadable if path.endswith("/")]
    settled = Scope(frozenset([*named, *closed]), is_deep=True)
    outermost = [path for path in named if not settled.covers(path.rpartition("/")[0])]
    return Scope(frozenset(outermost), is_deep=True)


def _update_scope(lister: SourceLister, listing: Listing, scope: Scope) -> bool:
    """False if it takes a whole listing to tell, as which links to folders are followed."""
    by_folder = defaultdict(list)
    for path in scope.paths:
        by_folder[os.path.dirname(path)].append(name_on_disk(path))
    start = [FolderNames.of(folder, names) for folder, names in by_folder.items()]
    links = dict(listing.facts.links)
    if any(map(scope.covers, links)):
        return False
    try:
        listing.update(lister.pages(start), silent, refine=lister.with_access_lists, scope=scope)
    except GazetteerError:
        return False
    return listing.facts.links == links
