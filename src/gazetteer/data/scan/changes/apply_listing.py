"""The stages, in order."""

import hashlib
import time
from contextlib import closing
from typing import Any

import polars as pl
from sqlalchemy import Row, func, select, update

from gazetteer.core.home import Home
from gazetteer.core.progress import Progress
from gazetteer.data.clusters.clustering import GROUPING_VERSION, group
from gazetteer.data.clusters.split_merge_rules import rules_of
from gazetteer.data.db_schema.catalog_tables import containers, skipped_files, sources
from gazetteer.data.scan.changes.catalog_writer import CatalogWriter
from gazetteer.data.scan.changes.changed_blocks import ChangedBlocks
from gazetteer.data.scan.changes.left_out_rows import write_containers, write_skipped
from gazetteer.data.scan.changes.missing_members import KEPT, settle_missing
from gazetteer.data.sources.files.excludes import is_inside
from gazetteer.data.sources.files.triage import ContainerParts, triage
from gazetteer.data.sources.frame_spill import Spill
from gazetteer.data.sources.listing_blocks import Listing


def record_listing(
    home: Home,
    source: Row[Any],
    listing: Listing,
    progress: Progress,
    confirmed: str | None = None,
    *,
    is_whole: bool = True,
) -> None:
    """While it works the source has no digest, so after a kill the next scan compares everything.

    Unless the listing `is_whole`, the next one is due as before.
    """
    this = sources.c.id == source.id
    with home.write() as connection:
        recorded = connection.scalar(select(sources.c.digest).where(this))
        connection.execute(update(sources).where(this).values(digest=None, error=None))
        if is_whole:
            connection.execute(update(sources).where(this).values(stale=False))
        query = select(containers.c.path, containers.c.parts).filter_by(source_id=source.id)
        parts = dict(connection.execute(query).all())
        rules = rules_of(connection, source.id)
        others = connection.scalars(select(sources.c.location).where(~this)).all()
    inner = sorted(other for other in others if is_inside(other, source.location))
    facts = listing.facts
    settings = (GROUPING_VERSION, source.excludes, inner, home.settings.cluster_whole_mb)
    context = _digest(settings, [tuple(rule) for rule in rules], sorted(facts.views))
    left_out = sorted((facts.skipped | facts.unreadable).items())
    digest = _digest(context, listing.total, left_out, sorted(parts.items()))
    done: dict[str, object] = {
        "digest": digest,
        "files": listing.total.files,
        "mounts": facts.mounts,
    }
    if digest != recorded or confirmed or (listing.is_known and listing.changed):
        with closing(Spill(listing.cache.folder)) as spill:
            blocks = ChangedBlocks(listing, spill)
            if blocks.is_small or context != listing.context or recorded != source.digest:
                blocks.start_afresh()
            # What is kept though it is not listed must be judged anew each time.
            blocks.revisit(KEPT)
            triage(blocks, source, facts, parts, inner)
            done["skipped"] = _set_aside(home, source, blocks, parts)
            missing = settle_missing(home, source, listing, blocks, confirmed)
            with home.read() as connection:
                renamed_rules = rules_of(connection, source.id) if missing.renamed else rules
            if renamed_rules != rules:
                blocks.start_afresh()
            paths = group(blocks, source.location, renamed_rules)
            CatalogWriter(home, source, facts, blocks, missing).write(paths, parts, progress)
            blocks.tidy()
        listing.context = None if blocks.is_small else context
        done |= {"held": missing.absent.held, "excluded": missing.absent.excluded}
    listing.save(digest)
    if is_whole:
        done |= dict.fromkeys(("scanned_at", "listed_at"), time.time())
    with home.write() as connection:
        connection.execute(update(sources).where(this).values(**done))


def _digest(*values: object) -> str:
    return hashlib.sha256(ascii(values).encode()).hexdigest()


def _set_aside(home: Home, source: Row[Any], blocks: ChangedBlocks, parts: ContainerParts) -> int:
    """Writes what is no member, and leaves the members. Returns how much the source has skipped."""
    columns = ["path", "part", "size", "stamp", "reason", "is_doubted", "is_container"]
    for block, files in blocks.visit(lambda *both: both, columns):
        write_skipped(home, source, block, files)
        if parts:
            write_containers(home, source, block, files)
    blocks.change(_members)
    with home.read() as connection:
        count = select(func.count()).where(skipped_files.c.source_id == source.id)
        return connection.execute(count).scalar_one()


def _members(files: pl.DataFrame) -> pl.DataFrame:
    members = files.filter(pl.col("reason").is_null())
    return members.drop("is_sidecar", "is_doubted", "is_container").rename({"reason": "unlisted"})
