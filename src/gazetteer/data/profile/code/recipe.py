"""What any tool must be told to read a dataset as we did."""

import glob
import re
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from typing import Any

from sqlalchemy import Connection, Row, select

from gazetteer.data.paths import on_disk
from gazetteer.data.tables import datasets, is_wanted, members, readings, skipped_files, sources

FILE_COLUMN = "_file"
_JOINABLE_FORMATS = ("csv", "tsv", "jsonl", "json", "parquet", "orc", "arrow", "avro")
_MOST_NEIGHBOURS, _MOST_COMPARED = 500, 30
_LAYOUT = ("delimiter", "skip_rows", "header", "skip_footer", "decimal", "thousands", "carriage_returns")


@dataclass(frozen=True)
class Recipe:
    format: str
    #: A file, or a database's URL.
    path: str
    #: The sheet or table in it.
    part: str | None
    #: Arrow type names, by column.
    columns: dict[str, str]
    rows: int | None
    details: dict[str, Any]
    #: A glob for all of a cluster's members, where one fits them and no others.
    pattern: str | None = None
    #: The newest member, where the members under `pattern` do not all have just `columns`, in that order.
    newest: "Recipe | None" = None
    #: What the code leaves out, if anything.
    note: str | None = None
    #: The columns that have nulls, where that is known.
    incomplete: frozenset[str] | None = None
    #: The source's options, which hold no secrets.
    options: dict[str, str] = field(default_factory=dict)

    @property
    def s3_options(self) -> dict[str, Any]:
        """As s3fs takes them. Without its endpoint, a tool would ask Amazon for a bucket of the same name."""
        given = self.options if self.path.startswith("s3://") else {}
        options = {"endpoint_url": given.get("endpoint_url"), "anon": given.get("anon") == "true"}
        return {name: value for name, value in options.items() if value}

    @property
    def is_remote(self) -> bool:
        return "://" in self.path

    @property
    def dialect(self) -> dict[str, Any]:
        dialect: dict[str, Any] = self.details.get("dialect") or {}
        return dialect

    @property
    def compression(self) -> str | None:
        return self.details.get("compression")

    @property
    def encoding(self) -> str | None:
        """None for UTF-8, which every tool assumes."""
        name: str = self.dialect.get("encoding") or self.details.get("encoding") or "utf-8"
        return None if name.lower().replace("_", "-") in ("utf-8", "utf-8-sig", "utf8", "ascii") else name

    @property
    def holds_records(self) -> bool:
        """Whether a JSON document is an array of records, or has one under a key."""
        return self.details.get("shape") in ("array", "key")

    @property
    def records_path(self) -> list[str]:
        """The keys that lead to a JSON document's records."""
        key: str | None = self.details.get("records_key")
        return key.split(".") if key else []

    @property
    def is_aligned(self) -> bool:
        """Whether runs of spaces separate the cells."""
        return self.dialect.get("delimiter") == " "

    def unusual(self, option: str, usual: str) -> str | None:
        value: str | None = self.dialect.get(option)
        return None if value == usual else value

    @property
    def names(self) -> list[str] | None:
        """A name for each cell of a row, where the header cannot be taken as it is."""
        dialect = self.dialect
        if given := dialect.get("file_columns"):
            return [name or f"_unused_{place}" for place, name in enumerate(given)]
        return list(self.columns) if not dialect.get("header", True) or dialect.get("skip_after_header") else None

    @property
    def has_unused_cells(self) -> bool:
        return len(self.names or self.columns) > len(self.columns)

    @property
    def skipped_lines(self) -> int:
        """Before the header; or, where `names` stand in for it, before the data."""
        dialect = self.dialect
        header = int(dialect.get("header", True)) + dialect.get("skip_after_header", 0) if self.names else 0
        return int(dialect.get("skip_rows", 0) + header)

    @property
    def markers(self) -> list[str]:
        """What stands for null among numbers and dates. In a text column it is a value: NA is Namibia."""
        return [marker for marker in self.dialect.get("null_values", ()) if marker]

    @property
    def marked_columns(self) -> list[str]:
        typed = [name for name, kind in self.columns.items() if kind != "string"] if self.markers else []
        return [name for name in typed if self.incomplete is None or name in self.incomplete]

    @property
    def untidy_numbers(self) -> list[str]:
        """Numbers that a reader without options for each column must take as text, and convert."""
        numbers = [name for name, kind in self.columns.items() if kind.startswith(("int", "double", "decimal"))]
        marked = set(self.marked_columns)
        return [name for name in numbers if self.dialect.get("thousands") or name in marked]

    @property
    def ornate_numbers(self) -> list[str]:
        """Those of the untidy numbers that need `without_ornaments`."""
        return [name for name in self.untidy_numbers if name in self.dialect.get("ornate_numbers", ())]

    @property
    def text_columns(self) -> list[str]:
        """They look like numbers, and would lose leading zeros. A name that was hidden as sensitive is left out."""
        return [name for name in self.dialect.get("text_columns", ()) if name in self.columns]

    @property
    def date_formats(self) -> dict[str, str]:
        """As for `strptime`, except that `%B` also stands for a month's short name."""
        formats = self.dialect.get("date_formats", {})
        return {name: format for name, format in formats.items() if self.columns.get(name, "string") != "string"}

    @property
    def is_irregular(self) -> bool:
        return bool(self.dialect.get("ragged") or self.dialect.get("skip_footer"))


def without_ornaments(groups: str) -> list[tuple[str, str]]:
    """Patterns and replacements that make `(1'234)` or `1234-` plain. `groups` names groups 1 and 2."""
    return [("[^0-9.,eE(−-]", ""), ("^[(−](.*)|^(.*)-$", f"-{groups}")]


def recipe_for(
    connection: Connection,
    dataset: Row[Any],
    member: Row[Any],
    *,
    whole_cluster: bool,
    incomplete: frozenset[str] | None = None,
) -> Recipe:
    """`member` has the columns of its reading too."""
    recipe = Recipe(
        format=member.format or dataset.format,
        path=on_disk(member.path.removesuffix(f"#{member.part}") if member.part else member.path),
        part=member.part,
        columns={column["name"]: column["type"] for column in member.columns},
        rows=member.rows,
        details=member.details,
        incomplete=incomplete,
        options=connection.scalar(select(sources.c.options).where(sources.c.id == dataset.source_id)) or {},
    )
    return _for_cluster(connection, dataset, recipe) if whole_cluster else recipe


def _for_cluster(connection: Connection, cluster: Row[Any], newest: Recipe) -> Recipe:
    query = select(readings.c.columns, readings.c.details).join(members)
    read = connection.execute(query.where(members.c.dataset_id == cluster.id, is_wanted).limit(_MOST_COMPARED))
    others = [replace(newest, columns={c["name"]: c["type"] for c in columns}, details=own) for columns, own in read]
    pattern = _pattern(connection, cluster, newest)
    if pattern is None or any(_layout(other) != _layout(newest) for other in others):
        return replace(newest, note="One member. No single pattern and dialect fits them all.")
    # The code may name only columns that every member has, with one type.
    shared = {name: kind for name, kind in newest.columns.items() if all(o.columns.get(name) == kind for o in others)}
    dialect = newest.dialect | {
        "null_values": sorted({marker for other in others for marker in other.markers}),
        "ornate_numbers": [name for other in others for name in other.dialect.get("ornate_numbers", ())],
        "empty_rows": any(other.dialect.get("empty_rows") for other in others),
    }
    columns = newest.columns if newest.names or newest.is_irregular else shared
    return replace(
        newest,
        pattern=pattern,
        newest=newest if any(list(other.columns) != list(columns) for other in others) else None,
        columns=columns,
        rows=None,
        incomplete=None,
        details=newest.details | {"dialect": dialect},
    )


def _pattern(connection: Connection, cluster: Row[Any], newest: Recipe) -> str | None:
    fixed = re.split(r"\{[^{}/]*\}", cluster.path)
    pattern = re.sub(r"\*\*+", "*", "*".join(map(glob.escape, fixed)))
    if (
        newest.format not in _JOINABLE_FORMATS
        or newest.dialect.get("skip_footer")
        or not fnmatchcase(newest.path, pattern)
    ):
        return None
    start, end = fixed[0], fixed[0] + "\U0010ffff"
    entries = select(datasets.c.path).where(
        datasets.c.path >= start, datasets.c.path < end, datasets.c.id != cluster.id
    )
    skipped = select(skipped_files.c.path).where(
        skipped_files.c.source_id == cluster.source_id, skipped_files.c.path >= start, skipped_files.c.path < end
    )
    for query in (entries.where(datasets.c.state != "removed"), skipped):
        others = connection.scalars(query.limit(_MOST_NEIGHBOURS)).all()
        caught = any(other.count("/") == pattern.count("/") and fnmatchcase(other, pattern) for other in others)
        if caught or len(others) == _MOST_NEIGHBOURS:
            return None
    return pattern


def _layout(recipe: Recipe) -> list[Any]:
    width = len(recipe.columns) if recipe.is_irregular else None
    told = [recipe.compression, recipe.encoding, recipe.records_path, recipe.names, width, recipe.date_formats]
    return told + [recipe.dialect.get(name) for name in _LAYOUT]
