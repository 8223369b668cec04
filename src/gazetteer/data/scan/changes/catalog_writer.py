"""Writes the entries and members of the changed blocks, once they are grouped."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import polars as pl
from sqlalchemy import Row

from gazetteer.core.home import Home
from gazetteer.core.progress import Progress
from gazetteer.data.clusters.clustering import count_in_folders, filled_folders
from gazetteer.data.clusters.first_readings import choose_readings, is_read_whole
from gazetteer.data.clusters.outline import COUNTED, count_values
from gazetteer.data.scan.changes import entry_identity, entry_rows, member_rows
from gazetteer.data.scan.changes.changed_blocks import BlockRange, ChangedBlocks
from gazetteer.data.scan.changes.missing_members import Missing, members_elsewhere
from gazetteer.data.scan.changes.stored_listing import batches, emptied, with_stored
from gazetteer.data.scan.garbage_collection import drop_members
from gazetteer.data.sources.files.triage import PATH, ContainerParts
from gazetteer.data.sources.listing_pages import ListingFacts

_NO_CLUSTERS = pl.DataFrame(
    schema={"cluster": pl.UInt64, "id": pl.Int64, "members": pl.Int64, "is_read_whole": pl.Boolean}
)
_NO_FOLDERS = pl.DataFrame(schema={"folder": pl.String, "path": pl.String})
_NO_SHARES = pl.DataFrame(
    schema={"old_dataset": pl.Int64, "cluster": pl.UInt64, "ruled": pl.Boolean, "len": pl.UInt32}
)
_CLUSTERS_PER_WRITE = 1000


class CatalogWriter:
    def __init__(
        self,
        home: Home,
        source: Row[Any],
        facts: ListingFacts,
        blocks: ChangedBlocks,
        missing: Missing,
    ) -> None:
        self._home, self._source, self._facts = home, source, facts
        self._blocks, self._missing = blocks, missing

    def write(self, cluster_paths: pl.Series, parts: ContainerParts, progress: Progress) -> None:
        home, blocks = self._home, self._blocks
        blocks.change_in_range(self._with_stored)
        shares = self._count_shares()
        in_use = pl.concat([cluster_paths, self._keep_shrunken(shares, cluster_paths)])
        counts = blocks.changed_evidence("folders", ["path", "cluster_path"], count_in_folders)
        folders = pl.concat([_NO_FOLDERS, *map(filled_folders, counts)])
        clusters = self._changed_clusters(shares, folders, in_use)
        missing = self._drop_missing(clusters, shares)
        # Members move before new ones are added, which have no say in what people wrote.
        if shares.height:
            self._update_members(clusters)
        with ThreadPoolExecutor(1) as beside:
            # Storing members leaves all cores but one idle.
            counting = beside.submit(blocks.changed_evidence, "outlines", COUNTED, count_values)
            self._add_members(clusters, missing, parts, progress)
        entry_rows.write_outlines(home, clusters, counting.result())
        for batch in batches(clusters, _CLUSTERS_PER_WRITE):
            with home.write() as connection:
                choose_readings(connection, batch)
        entry_rows.update_changed(home, self._source, clusters)
        entry_rows.name_folders(home, folders)
        with home.read() as connection:
            gone = emptied(connection, missing)
            if blocks.is_afresh:
                gone += entry_rows.without_members(connection, self._source)
        entry_rows.note_gone(home, gone)
        entry_rows.note_last_seen(home, self._source)

    def _with_stored(self, block: BlockRange, listed: pl.DataFrame) -> pl.DataFrame:
        with self._home.read() as connection:
            return with_stored(connection, self._source, block, listed)

    def _count_shares(self) -> pl.DataFrame:
        columns = ["old_dataset", "cluster", "ruled"]
        found = self._blocks.visit(lambda _, listed: entry_identity.count_shares(listed), columns)
        return pl.concat([_NO_SHARES, *found])

    def _keep_shrunken(self, shares: pl.DataFrame, cluster_paths: pl.Series) -> pl.Series:
        """Returns the paths of those clusters."""
        loose = shares.filter(pl.col("cluster").is_null())["old_dataset"]
        with self._home.read() as connection:
            old = entry_identity.clusters_among(connection, loose)
            unfound = old.filter(
                ~PATH.is_in(cluster_paths.implode()), ~pl.col("id").is_in(self._missing.renamed)
            )
            kept = entry_identity.shrunken(connection, shares, unfound)
        if kept.height:
            self._blocks.change(partial(entry_identity.keep_shrunken, kept))
        return kept["cluster_path"]

    def _changed_clusters(
        self, shares: pl.DataFrame, folders: pl.DataFrame, in_use: pl.Series
    ) -> pl.DataFrame:
        """Each with an id, for which the new ones are stored."""
        tally = partial(entry_identity.tally, self._facts.private)
        tallies = self._blocks.changed_evidence("entries", entry_identity.TALLIED, tally)
        found = [entry_identity.cluster_entries(self._facts, some) for some in tallies]
        if not found:
            return _NO_CLUSTERS
        whole_bytes = self._home.settings.cluster_whole_mb * 2**20
        clusters = pl.concat(found).join(folders, on="path", how="left").sort("path")
        clusters = clusters.with_columns(is_read_whole=is_read_whole(whole_bytes))
        with self._home.read() as connection:
            clusters = entry_identity.identify(connection, clusters, shares, in_use)
        return entry_rows.add_new(self._home, self._source, clusters)

    def _drop_missing(self, clusters: pl.DataFrame, shares: pl.DataFrame) -> pl.DataFrame:
        """An entry that is gone altogether keeps its members until it is removed, and so comes back
        cheaply. Returns those members.
        """
        listed = pl.concat([clusters["id"], shares["old_dataset"]]).unique()
        missing = self._missing.members
        with self._home.read() as connection:
            back = entry_identity.clusters_among(connection, listed).drop_nulls("gone_at")["id"]
            left = members_elsewhere(connection, self._source, back, self._missing.compared)
            is_gone = pl.col("dataset_id").is_in(emptied(connection, missing))
        is_gone &= ~pl.col("dataset_id").is_in(listed.implode())
        for batch in batches(pl.concat([missing.filter(~is_gone), left])):
            with self._home.write() as connection:
                drop_members(connection, batch["id"].to_list())
        return missing.filter(is_gone)

    def _update_members(self, clusters: pl.DataFrame) -> None:
        for listed in self._blocks.visit(lambda _, rows: rows.drop_nulls("member_id")):
            listed, loose = self._with_entries(listed, clusters)
            member_rows.update_members(self._home, listed)
            entry_rows.update_changed(self._home, self._source, loose)

    def _add_members(
        self,
        clusters: pl.DataFrame,
        missing: pl.DataFrame,
        parts: ContainerParts,
        progress: Progress,
    ) -> None:
        first_sheets = {
            f"{path}#{found[0]['name']}": path
            for path, found in parts.items()
            if found and found[0]["storage"] == "file"
        }
        is_wanted = pl.col("member_id").is_null() | pl.col("part").is_not_null()
        blocks = self._blocks.visit(lambda _, rows: rows.filter(is_wanted))
        for done, listed in enumerate(blocks, 1):
            listed, loose = self._with_entries(listed, clusters)
            member_rows.add_members(self._home, self._source.id, listed)
            if listed["part"].count():
                member_rows.replace_containers(self._home, listed, missing)
                member_rows.name_workbooks(self._home, listed, first_sheets)
            entry_rows.update_changed(self._home, self._source, loose)
            progress("recording blocks of files", done, len(self._blocks.ranges))

    def _with_entries(
        self, listed: pl.DataFrame, clusters: pl.DataFrame
    ) -> tuple[pl.DataFrame, pl.DataFrame]:
        """Adds `dataset_id` and `wanted`, and stores the new entries outside clusters.

        Also returns those entries that were stored already.
        """
        changed = clusters.select("cluster", "is_read_whole", dataset_id="id")
        listed = listed.join(changed, on="cluster", how="left", maintain_order="left")
        is_loose = pl.col("cluster").is_null()
        listed = listed.with_columns(
            # The members of a cluster that has not changed stay where they are.
            dataset_id=pl.coalesce("dataset_id", "old_dataset"),
            wanted=is_loose | pl.col("is_read_whole").fill_null(False),
        )
        if not listed["cluster"].has_nulls():
            return listed, pl.DataFrame()
        with self._home.read() as connection:
            loose = entry_identity.by_path(
                connection, entry_identity.loose_entries(self._facts, listed)
            )
        ids = entry_rows.add_new(self._home, self._source, loose).select("path", dataset_id="id")
        return listed.update(ids, on="path"), loose.drop_nulls("id")
