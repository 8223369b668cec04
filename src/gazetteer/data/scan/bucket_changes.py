"""Lists a bucket from its inventory, and the keys that events name.

A report is up to two days old, so what events have shown since is stored, and laid over it.
"""

import time
from collections.abc import Iterable
from typing import Any

from sqlalchemy import Row, delete, select

from gazetteer.core.db.database import put_rows
from gazetteer.core.home import Home
from gazetteer.core.progress import Progress, silent
from gazetteer.data.catalog.stored_paths import storable
from gazetteer.data.db_schema.catalog_tables import object_changes
from gazetteer.data.sources.files import s3_inventory
from gazetteer.data.sources.files.store_lister import S3Object, add_object, look_up
from gazetteer.data.sources.listing_blocks import Listing, Scope
from gazetteer.data.sources.listing_pages import ListingPage
from gazetteer.data.sources.source_lister import SourceLister

#: A report may lack changes from shortly before it was started.
_OVERLAP_SECONDS = 86_400
#: The objects that are there, by key. None for a key without one.
Objects = dict[str, S3Object | None]


def has_inventory(source: Row[Any]) -> bool:
    return bool((source.options or {}).get("inventory"))


def list_inventory(
    home: Home, source: Row[Any], lister: SourceLister, listing: Listing, progress: Progress
) -> None:
    report = lister.ask(s3_inventory.newest_report)
    pages = lister.pages(report.parts, s3_inventory.list_parts) if report.parts else []
    listing.update(pages, progress)
    theirs = object_changes.c.source_id == source.id
    is_reported = object_changes.c.seen_at < report.started_at - _OVERLAP_SECONDS
    with home.write() as connection:
        connection.execute(delete(object_changes).where(theirs, is_reported))
    with home.read() as connection:
        changes = select(*object_changes.c["key", "size", "modified_at", "tag"]).where(theirs)
        rows = connection.execute(changes).all()
    lay_over(
        lister, listing, {row.key: None if row.size is None else S3Object(*row) for row in rows}
    )


def current_objects(
    home: Home, source: Row[Any], lister: SourceLister, keys: Iterable[str]
) -> Objects:
    found = lister.ask(look_up, sorted(keys))
    if has_inventory(source):
        rows = [
            {
                "source_id": source.id,
                "key": storable(key),
                "seen_at": time.time(),
                "size": item and item.size,
                "modified_at": item and item.modified_at,
                "tag": item and item.tag,
            }
            for key, item in found.items()
        ]
        with home.write() as connection:
            put_rows(connection, object_changes, rows)
    return found


def lay_over(lister: SourceLister, listing: Listing, objects: Objects) -> None:
    if not objects:
        return
    page, bucket = ListingPage(), lister.place.location.split("/")[2]
    for item in filter(None, objects.values()):
        add_object(page, lister.place, item)
    paths = frozenset(storable(f"s3://{bucket}/{key}") for key in objects)
    listing.update([page], silent, scope=Scope(paths, is_deep=False))
