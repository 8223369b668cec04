from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gazetteer.api.metadata_api import Metadata, Terms
from gazetteer.api.result_table import Table
from gazetteer.core.access.viewer import OWNER
from gazetteer.core.base_model import Model
from gazetteer.core.home import Home
from gazetteer.data.breaking_changes.catalog_dependants import with_catalog
from gazetteer.data.breaking_changes.change_report import ChangeReport
from gazetteer.data.breaking_changes.compare_versions import compare_versions
from gazetteer.data.catalog.inventory import Entry, list_datasets
from gazetteer.data.contracts.draft_sources import draft_from_catalog
from gazetteer.data.curation.annotate import Annotated, Edit
from gazetteer.data.curation.annotate_by_rule import CoveringRule, annotate_any
from gazetteer.data.dataset_page.page_models import Column, Profile
from gazetteer.data.dataset_page.related_datasets import related_datasets
from gazetteer.data.dataset_page.show import show
from gazetteer.data.lineage.ingest.batch_importer import ImportedLineage
from gazetteer.data.lineage.query.code_references import CodeUse
from gazetteer.data.lineage.query.dataset_lineage import lineage
from gazetteer.data.lineage.query.impact import Impact, impact
from gazetteer.data.lineage.query.nodes import Reached
from gazetteer.data.profiling.profile_models import Relation
from gazetteer.data.scan.dry_run import ScanPlan, plan_scan
from gazetteer.data.scan.import_lineage import import_lineage
from gazetteer.data.scan.run_scan import Scanned, scan
from gazetteer.data.search.dataset_search import search_datasets
from gazetteer.data.search.search_models import Result, Results
from gazetteer.data.teams.usage_report import UsageReport, usage_report


class _ColumnFacts(Column):
    nulls: int | None = None
    distinct: int | None = None
    mean: float | None = None


class _ColumnSource(Model):
    column: str
    source_path: str
    source_column: str


@dataclass(frozen=True)
class LineageTables:
    upstream: Table
    downstream: Table
    columns: Table
    #: The lines of code that write it, and that read it.
    made_by: Table
    read_by: Table


class Data:
    """A dataset is named by its path, or by any ending of it that no other has."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self.metadata = Metadata(home)
        self.glossary = Terms(home)

    def scan(
        self,
        *locations: str | Path,
        list_only: bool = False,
        excludes: Sequence[str] = (),
        options: Mapping[str, str] | None = None,
    ) -> Scanned:
        """Remember and scan these folders, buckets or databases, or else all that are known."""
        return scan(
            self._home,
            [str(location) for location in locations],
            list_only=list_only,
            excludes=excludes,
            options=options,
        )

    def dry_run(self, *locations: str) -> ScanPlan:
        """The statements that a scan would send to these databases, or else to all known ones."""
        return plan_scan(self._home, locations)

    def list(self) -> Table:
        return Table.of(Entry, list_datasets(self._home).datasets)

    def search(self, query: str, limit: int = 100) -> Table:
        found = search_datasets(self._home, query, limit=limit, facets=False, viewer=OWNER)
        return Table.of(Result, found.results, found.total)

    def ask(self, question: str, limit: int = 10) -> Results:
        """What `search` finds, with the `combination` of tables that answers it, and its SQL."""
        return search_datasets(self._home, question, limit=limit, facets=False, viewer=OWNER)

    def show(self, dataset: str | Path) -> Profile:
        return show(self._home, str(dataset), viewer=OWNER)

    def columns(self, dataset: str | Path) -> Table:
        rows = [
            _ColumnFacts.model_validate(dict(column.statistics or {}) | dict(column))
            for column in self.show(dataset).columns
        ]
        return Table.of(_ColumnFacts, rows)

    def related(self, dataset: str | Path, limit: int = 100) -> Table:
        found = related_datasets(self._home, str(dataset), limit)
        return Table.of(Relation, found.related, found.total)

    def lineage(self, dataset: str | Path, hops: int | None = None) -> LineageTables:
        found = lineage(self._home, str(dataset), hops)
        sources = [
            _ColumnSource(
                column=column.column, source_path=source.path, source_column=source.column
            )
            for column in found.columns
            for source in column.sources
        ]
        return LineageTables(
            upstream=Table.of(Reached, found.upstream, found.upstream_total),
            downstream=Table.of(Reached, found.downstream, found.downstream_total),
            columns=Table.of(_ColumnSource, sources),
            made_by=Table.of(CodeUse, found.made_by),
            read_by=Table.of(CodeUse, found.read_by),
        )

    def import_lineage(self, *locations: str | Path, dialect: str | None = None) -> ImportedLineage:
        """Learn lineage from these files, folders, globs or URLs.

        `problems` lists what was left out.
        """
        return import_lineage(self._home, locations, dialect)

    def impact(self, dataset: str | Path, column: str | None = None, limit: int = 1000) -> Impact:
        """What depends on a dataset or a column. `verdict` is affected, none or unknown."""
        return impact(self._home, str(dataset), column, limit)

    def contract(self, dataset: str | Path) -> str:
        """The YAML of a draft contract that the dataset passes."""
        return draft_from_catalog(self._home, str(dataset), viewer=OWNER).yaml

    def diff(self, old: str | Path, new: str | Path, dialect: str | None = None) -> ChangeReport:
        """What breaks between two dbt manifests or folders of SQL, in the catalog too."""
        return with_catalog(self._home, compare_versions(str(old), str(new), dialect))

    def annotate(self, dataset: str | Path, **changes: Any) -> Annotated | CoveringRule:
        """Any of description, owner, team, add_tags, remove_tags, fields, columns,
        add_column_tags, remove_column_tags and deprecated. A folder or a glob makes a rule.
        """
        return annotate_any(self._home, str(dataset), Edit(**changes), viewer=OWNER)

    def usage(
        self, folder: str | Path = "", *, team: str = "", days: int | None = None, limit: int = 100
    ) -> UsageReport:
        """Size and growth by team, source and folder, and what could go."""
        return usage_report(self._home, str(folder), team=team, days=days, limit=limit)
