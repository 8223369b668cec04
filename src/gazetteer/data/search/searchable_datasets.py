"""All that search knows of a batch of datasets: their texts, their exact values and their facts."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import chain

import polars as pl

from gazetteer.data.annotations.annotation_store import Annotation
from gazetteer.data.annotations.column_inheritance import Inherited
from gazetteer.data.annotations.glossary_store import GlossaryTerm
from gazetteer.data.catalog.stored_paths import last_part
from gazetteer.data.formats.file_name_rules import provisional_format
from gazetteer.data.formats.table_details import Details
from gazetteer.data.search import facet_labels, match_fields
from gazetteer.data.search.catalog_batch import CatalogBatch
from gazetteer.data.search.value_lists import (
    ValueLists,
    distinct,
    first_of,
    from_column,
    from_mapping,
)

_TYPE_PIECE = re.compile(r"(\w+)<|([^<>,:]+): |(>)")


class SearchableDatasets:
    def __init__(self, batch: CatalogBatch) -> None:
        self._batch, self._rows = batch, batch.rows
        self.ids = batch.rows["id"]

    @cached_property
    def facts(self) -> pl.DataFrame:
        """The batch's rows, with what people said in the place of what was found."""
        batch, ids, said = self._batch, self.ids, self._batch.annotations
        owners = (
            from_mapping(said, lambda words: [words.owner]),
            from_mapping(batch.declared, lambda words: [words.owner]),
            batch.repository_owners,
            from_column(self._rows, "owner"),
        )
        describers = from_mapping(said, lambda words: [words.described_by])
        widths = self._columns["id"].value_counts()
        return self._rows.with_columns(
            owner=first_of(ids, *owners),
            described_by=first_of(ids, describers),
            is_described=ids.is_in([key for key, words in said.items() if words.description]),
            deprecated=ids.is_in([key for key, words in said.items() if words.deprecated]),
            width=ids.replace_strict(widths["id"], widths["count"], default=None),
            teams_using=ids.replace_strict(batch.teams_using, default=0, return_dtype=pl.Int64),
            short_path=_short_paths(self._rows),
        )

    @cached_property
    def texts(self) -> dict[str, ValueLists]:
        """By field."""
        batch, rows = self._batch, self._rows
        entities = distinct(
            self._spaced("cluster_entities"), self._spaced("entities"), batch.entity_lists
        )
        message_types = from_mapping(
            batch.details, lambda details: [each.name for each in details.message_types]
        )
        return {
            match_fields.NAME.field: self._names(),
            match_fields.PATH.field: from_column(self.facts, "short_path"),
            match_fields.TAGS.field: self._tags,
            match_fields.DESCRIPTION.field: self._descriptions,
            match_fields.COLUMNS.field: pl.concat([self._columns, self._nested_columns()]),
            match_fields.MEMBERS.field: from_mapping(batch.member_words, iter),
            match_fields.TYPES.field: distinct(message_types, from_column(rows, "format")),
            match_fields.NOTES.field: self._notes(),
            match_fields.ENTITIES.field: pl.concat([entities, self._sensitive_kinds]),
            match_fields.CONTENT.field: distinct(
                self._spaced("tokens"), from_mapping(batch.details, _value_labels)
            ),
            match_fields.OWNERS.field: distinct(from_column(self.facts, "owner"), self._teams),
            match_fields.JOBS.field: from_mapping(
                batch.usage, lambda used: sorted(used.written_by | used.read_by)
            ),
            match_fields.QUERIES.field: from_mapping(batch.query_aliases, iter),
        }

    @cached_property
    def exact_values(self) -> dict[str, ValueLists]:
        """By qualifier, and `dashboards` and `audience`."""
        batch, facts = self._batch, self.facts
        flagged = from_mapping(batch.annotations, lambda words: ["flagged"] * words.sensitive)
        sensitivity = distinct(self._sensitive_kinds, flagged)
        states = {
            "public": pl.col("world_readable"),
            "restricted": ~pl.col("world_readable"),
            "sensitive": pl.col("id").is_in(sensitivity["id"].implode()),
            "deprecated": pl.col("deprecated"),
            "described": pl.col("id").is_in(self._descriptions["id"].implode()),
            "copy": pl.col("is_copy"),
            "unreadable": pl.col("unreadable"),
        }
        is_public = pl.when("world_readable").then(pl.lit(facet_labels.EVERYONE))
        of_teams = from_mapping(batch.teams, lambda teams: facet_labels.audience(False, teams))
        return {
            **{name: distinct(from_column(facts, name)) for name in ("owner", "format", "source")},
            "team": self._teams,
            "tag": self._tags,
            "sensitivity": sensitivity,
            "kind": pl.concat([from_column(facts, "kind"), from_column(facts, "storage")]),
            "is": pl.concat(
                from_column(facts, pl.when(holds).then(pl.lit(state)))
                for state, holds in states.items()
            ),
            "read_by": from_mapping(batch.usage, lambda used: used.read_by),
            "written_by": from_mapping(batch.usage, lambda used: used.written_by),
            "dashboards": from_mapping(batch.dashboards, iter),
            "audience": pl.concat([from_column(facts, is_public), of_teams]),
        }

    def _spaced(self, column: str) -> ValueLists:
        written = self._rows.select("id", column).filter(pl.col(column) != "")
        return from_column(written, pl.col(column).str.split(" "))

    def _names(self) -> ValueLists:
        """The table `sales.orders` is also called `orders`."""
        in_databases = self._rows.filter(pl.col("storage") != "file")["id", "name"]
        unqualified = from_mapping(
            dict(in_databases.iter_rows()),
            lambda name: [] if provisional_format(name) else [name.rpartition(".")[2]],
        )
        folders = from_mapping(self._batch.folders, lambda paths: map(last_part, paths))
        return distinct(from_column(self._rows, "name"), unqualified, folders)

    @cached_property
    def _teams(self) -> ValueLists:
        return from_mapping(self._batch.teams, iter)

    @cached_property
    def _descriptions(self) -> ValueLists:
        return distinct(
            from_mapping(self._batch.annotations, lambda words: [words.description]),
            from_mapping(self._batch.declared, lambda words: [words.description]),
            from_column(self._rows, "description"),
        )

    @cached_property
    def _tags(self) -> ValueLists:
        """Its own, and its columns'."""
        batch = self._batch
        return distinct(
            from_mapping(batch.annotations, lambda words: words.tags),
            from_mapping(batch.declared, lambda words: map(str.lower, words.tags)),
            from_mapping(batch.annotations, lambda words: chain(*words.column_tags.values())),
            from_mapping(batch.inherited, _inherited_tags),
        )

    @cached_property
    def _columns(self) -> ValueLists:
        """As they were read, or else as they were declared."""
        read = from_column(self._batch.columns, "name")
        stated = from_mapping(
            self._batch.declared, lambda words: [column.name for column in words.columns]
        )
        return pl.concat([read, stated.join(read, on="id", how="anti", maintain_order="left")])

    def _nested_columns(self) -> ValueLists:
        nested = self._batch.columns.filter(pl.col("type").str.contains("struct<", literal=True))
        fields: dict[int, list[str]] = {}
        for key, name, arrow_type in nested["id", "name", "type"].iter_rows():
            fields.setdefault(key, []).extend(_fields_of(name, arrow_type))
        return from_mapping(fields, iter)

    def _notes(self) -> ValueLists:
        batch = self._batch
        return distinct(
            from_mapping(batch.annotations, lambda words: words.columns.values()),
            from_column(batch.columns, "description"),
            from_mapping(batch.declared, lambda words: [c.description for c in words.columns]),
            from_mapping(batch.details, lambda details: details.nested_descriptions.values()),
            from_mapping(batch.inherited, _inherited_descriptions),
            from_mapping(batch.terms, _term_names),
            from_mapping(batch.annotations, _further_notes),
        )

    @cached_property
    def _sensitive_kinds(self) -> ValueLists:
        """A cluster has those of all its members."""
        of_clusters = from_mapping(self._batch.sensitive_columns, dict.values)
        return distinct(self._spaced("sensitive"), of_clusters).sort("value")


def _short_paths(rows: pl.DataFrame) -> pl.Series:
    """From the source's own folder down. The folders above it are the same for all."""
    above = {}
    for source in rows["source"].drop_nulls().unique():
        folder = source.rstrip("/").rpartition("/")[0]
        above[source] = folder and f"{folder}/"
    prefixes = rows["source"].replace_strict(above, default="", return_dtype=pl.String)
    return rows["path"].str.strip_prefix(prefixes)


def _value_labels(details: Details) -> Iterator[str]:
    """They tell what the values are, and so are searched only by those who may see them."""
    for labels in details.value_labels.values():
        yield from labels.values()


def _inherited_tags(by_column: dict[str, Inherited]) -> Iterator[str]:
    return chain.from_iterable(words.tags for words in by_column.values())


def _inherited_descriptions(by_column: dict[str, Inherited]) -> list[str | None]:
    return [words.description for words in by_column.values()]


def _term_names(by_column: dict[str, list[GlossaryTerm]]) -> Iterator[str]:
    for term in chain.from_iterable(by_column.values()):
        yield term.name
        yield from term.synonyms


def _further_notes(said: Annotation) -> list[str | None]:
    return [*(f"{name}: {value}" for name, value in said.fields.items()), said.deprecated]


def _fields_of(column: str, arrow_type: str) -> Iterator[str]:
    """`struct<a: list<item: struct<b: int64>>>` gives `column.a` and `column.a.b`."""
    names, brackets = [column], []
    for opener, name, closer in _TYPE_PIECE.findall(arrow_type):
        if opener:
            brackets.append(opener)
        elif closer and brackets:
            brackets.pop()
        elif name and brackets[-1:] == ["struct"]:
            names[brackets.count("struct") :] = [name.strip()]
            yield ".".join(names)
