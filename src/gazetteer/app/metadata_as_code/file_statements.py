"""Turns files into statements: finds the datasets that they name, and tidies their texts."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Connection

from gazetteer.app.metadata_as_code.metadata_document import (
    AnnotationEntry,
    DatasetEntry,
    MonitorEntry,
    TeamEntry,
    TermEntry,
)
from gazetteer.app.metadata_as_code.metadata_statements import (
    MONITOR,
    Aspect,
    BoundPair,
    Referent,
    Said,
    Statements,
    about_dataset,
    bounds_text,
    is_stated,
    monitored_names,
    said_by_annotation,
    said_by_team,
    said_by_term,
)
from gazetteer.app.metadata_as_code.metadata_yaml import MetadataFile
from gazetteer.app.metadata_as_code.portable_paths import datasets_at
from gazetteer.app.monitors.run_checks import WATCHERS
from gazetteer.core.access.team_store import checked_team_name, team_named
from gazetteer.core.access.viewer import Viewer
from gazetteer.core.errors import InputError, NotFoundError
from gazetteer.core.home import Home
from gazetteer.core.monitors.monitor_kinds import KINDS, kind_named, read_bounds
from gazetteer.core.text.caseless import caseless
from gazetteer.data.annotations.annotation_store import Annotation
from gazetteer.data.annotations.input_checks import prose
from gazetteer.data.catalog.dataset_lookup import find
from gazetteer.data.catalog.succession import refuse_superseded
from gazetteer.data.catalog.unscanned_entries import ensure_entries
from gazetteer.data.curation.annotate import Edit, edited, registrable_path
from gazetteer.data.curation.annotate_by_rule import rule_pattern
from gazetteer.data.curation.glossary import synonym_list, term_definition, term_name
from gazetteer.data.teams.team_definitions import TeamDefinition, tidy_definition


class FileStatements:
    def __init__(self, home: Home, connection: Connection, viewer: Viewer) -> None:
        self.statements: Statements = {}
        #: The file that makes each statement.
        self.files: dict[tuple[Referent, Aspect], MetadataFile] = {}
        #: What the files have an entry for, each with a file that has one.
        self.entries: dict[Referent, MetadataFile] = {}
        #: As the files spell teams and terms.
        self.names: dict[Referent, str] = {}
        self.problems: list[str] = []
        #: Entries for something that this catalog does not have.
        self.missing: list[str] = []
        self._home, self._connection, self._viewer = home, connection, viewer
        self._ids: dict[str, int] = {}
        self._teams: dict[str, str] = {}
        self._bounds: defaultdict[tuple[Referent, Aspect], list[BoundPair]] = defaultdict(list)

    def read(self, files: list[MetadataFile]) -> None:
        for file in files:
            for team in file.document.teams:
                with self._noting(file, f"team {team.name}"):
                    self._team(file, team)
            paths = [entry.path for entry in file.document.datasets]
            for term in file.document.glossary:
                paths += [link.dataset for link in term.columns]
            self._ids |= datasets_at(self._connection, [path for path in paths if "\0" not in path])
            for entry in file.document.datasets:
                with self._noting(file, f"dataset {entry.path}"):
                    self._dataset(file, entry)
        for file in files:
            for rule in file.document.rules:
                with self._noting(file, f"rule {rule.match}"):
                    self._add(file, Referent("rule", rule_pattern(rule.match)), self._words(rule))
            for term in file.document.glossary:
                with self._noting(file, f"term {term.term}"):
                    self._term(file, term)
            for monitor in file.document.monitors:
                with self._noting(file, f"monitor of {monitor.subject or 'Gazetteer'}"):
                    self._monitor(file, self._subject(monitor), monitor)

    @contextmanager
    def _noting(self, file: MetadataFile, entry: str) -> Iterator[None]:
        """All problems are told at once."""
        try:
            yield
        except InputError as error:
            noted = self.missing if isinstance(error, NotFoundError) else self.problems
            noted.append(f"{file.location or 'The YAML'}, {entry[:300]}: {error}")

    def _add(self, file: MetadataFile, about: Referent, said: Said) -> None:
        self.entries[about] = file
        for aspect, value in said.items():
            if self.statements.setdefault((about, aspect), value) != value:
                other = self.files[about, aspect].location or "the YAML"
                what = " ".join(filter(None, aspect))
                raise InputError(f"Another entry in {other} gives it a different {what}.")
            self.files[about, aspect] = file

    def _team_name(self, given: str) -> str:
        """A team keeps the spelling that it was first given."""
        name = checked_team_name(given)
        key = caseless(name)
        if key not in self._teams:
            stored = team_named(self._connection, name)
            self._teams[key] = stored.name if stored else name
        return self._teams[key]

    def _team(self, file: MetadataFile, entry: TeamEntry) -> None:
        team = tidy_definition(TeamDefinition(**entry.model_dump()))
        team.name = self._team_name(team.name)
        about = Referent("team", caseless(team.name))
        self.names[about] = team.name
        self._add(file, about, said_by_team(team))

    def _term(self, file: MetadataFile, entry: TermEntry) -> None:
        name, columns = term_name(entry.term), []
        for link in entry.columns:
            with self._noting(file, f"term {name}"):
                columns.append((self._dataset_id(link.dataset), _column_name(link.column)))
        about = Referent("term", caseless(name))
        self.names[about] = name
        definition, synonyms = term_definition(entry.definition), synonym_list(entry.synonyms)
        self._add(file, about, said_by_term(name, definition, synonyms, columns))

    def _dataset(self, file: MetadataFile, entry: DatasetEntry) -> None:
        is_known = entry.path in self._ids
        if entry.registered and not is_known:
            path = registrable_path(entry.path)
            self._ids[entry.path] = ensure_entries(self._connection, [path], "registered")[path]
        elif not is_known and re.search(r"[*?]|/$", entry.path):
            raise InputError("A folder or a glob goes under 'rules', as 'match'.")
        about = about_dataset(self._dataset_id(entry.path))
        self._add(file, about, self._words(entry))
        for monitor in entry.monitors:
            if monitor.subject:
                raise InputError("A monitor under a dataset takes no subject.")
            self._monitor(file, about, monitor)

    def _dataset_id(self, path: str) -> int:
        if path not in self._ids:
            dataset = find(self._connection, path, removed=True).dataset
            refuse_superseded(self._connection, dataset)
            self._ids[path] = dataset.id
        return self._ids[path]

    def _words(self, entry: AnnotationEntry) -> Said:
        edit = Edit(
            **entry.model_dump(include={"description", "owner", "deprecated", "fields"}),
            team=self._team_name(entry.team) if entry.team.strip() else None,
            add_tags=entry.tags,
            columns={name: column.description for name, column in entry.columns.items()},
            add_column_tags={name: column.tags for name, column in entry.columns.items()},
        )
        return said_by_annotation(edited(Annotation(), edit, self._viewer))

    def _subject(self, monitor: MonitorEntry) -> Referent:
        kind = kind_named(monitor.kind)
        subject_type = KINDS[kind].subject_type
        if subject_type == "dataset":
            return about_dataset(self._dataset_id(monitor.subject))
        for about, name in monitored_names(self._connection).items():
            if (about.kind, name) == (subject_type, monitor.subject):
                return about
        key = WATCHERS[subject_type].find(self._home, monitor.subject, kind, monitor.column)
        self.names[Referent(subject_type, str(key))] = monitor.subject
        return Referent(subject_type, str(key))

    def _monitor(self, file: MetadataFile, about: Referent, monitor: MonitorEntry) -> None:
        kind = kind_named(monitor.kind)
        if KINDS[kind].subject_type != about.kind:
            raise InputError(f"A monitor of the kind {kind} is not for a {about.kind}.")
        bounds = read_bounds(kind, monitor.min, monitor.max)
        self.entries[about] = file
        if is_stated(kind, bounds):
            subject = about, Aspect(MONITOR, kind, _column_name(monitor.column))
            self._bounds[subject].append(bounds)
            self.statements[subject], self.files[subject] = bounds_text(self._bounds[subject]), file


def _column_name(name: str) -> str:
    """Checked, but not trimmed: a column's name may end in a space."""
    prose(name, "A column's name", 2000)
    return name
