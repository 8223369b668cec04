"""What any tool must be told to read a dataset as we did."""

import glob
import re
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from sqlalchemy import Connection, Row, select

from gazetteer.data.paths import on_disk
from gazetteer.data.tables import datasets, is_wanted, members, readings

FILE_COLUMN = "_file"
_JOINABLE_FORMATS = ("csv", "tsv", "jsonl", "json", "parquet", "orc", "arrow", "avro")
_MOST_NEIGHBOURS = 500
_LAYOUT = ("encoding", "delimiter", "skip_rows", "header", "skip_footer", "decimal", "thousands")


@dataclass(frozen=True)
class Recipe:
    format: str
    #: A file, or a database's URL.
    path: str
    #: The sheet or table in it.
    part: str | None
    #: A glob for all of a cluster's members, where one fits them and no others.
    pattern: str | None
    #: Arrow type names, by column.
    columns: dict[str, str]
    rows: int | None
    details: dict[str, Any]
    #: What the code leaves out, if anything.
    note: str | None = None
    #: The columns that have nulls, where that is known.
    incomplete: frozenset[str] | None = None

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
        return self.details.get("shape", "array") in ("array", "key")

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
    def text_columns(self) -> list[str]:
        """They look like numbers, and would lose leading zeros. A name that was hidden as sensitive is left out."""
        return [name for name in self.dialect.get("text_columns", ()) if name in self.columns]

    @property
    def date_formats(self) -> dict[str, str]:
        formats = self.dialect.get("date_formats", {})
        return {name: format for name, format in formats.items() if self.columns.get(name, "string") != "string"}

    @property
    def is_irregular(self) -> bool:
        return bool(self.dialect.get("ragged") or self.dialect.get("skip_footer"))


def recipe_for(
    connection: Connection,
    dataset: Row[Any],
    member: Row[Any],
    *,
    whole_cluster: bool,
    incomplete: frozenset[str] | None = None,
) -> Recipe:
    """`member` has the columns of its reading too."""
    path, part = member.path, None
    if member.part and path.endswith(f"#{member.part}"):
        path, part = path.removesuffix(f"#{member.part}"), member.part
    pattern = _pattern(connection, dataset, member) if whole_cluster else None
    return Recipe(
        format=member.format or dataset.format,
        path=on_disk(path),
        part=part or member.part,
        pattern=pattern,
        columns={column["name"]: column["type"] for column in member.columns},
        rows=None if pattern else member.rows,
        details=member.details,
        note="One member. No single pattern and dialect fits them all." if whole_cluster and not pattern else None,
        incomplete=None if pattern else incomplete,
    )


def _pattern(connection: Connection, cluster: Row[Any], member: Row[Any]) -> str | None:
    fixed = re.split(r"\{[^{}/]*\}", cluster.path)
    pattern = "*".join(map(glob.escape, fixed)).replace("**", "*")
    if member.format not in _JOINABLE_FORMATS or not fnmatchcase(member.path, pattern):
        return None
    theirs = select(readings.c.details).join(members).where(members.c.dataset_id == cluster.id, is_wanted)
    if any(_layout(details) != _layout(member.details) for details in connection.scalars(theirs.limit(50))):
        return None
    beside = datasets.c.path.between(fixed[0], fixed[0] + "\U0010ffff") & (datasets.c.state.in_(("live", "skipped")))
    query = select(datasets.c.path).where(beside, datasets.c.id != cluster.id).limit(_MOST_NEIGHBOURS)
    others = connection.scalars(query).all()
    caught = any(fnmatchcase(other, pattern) and other.count("/") == pattern.count("/") for other in others)
    return None if caught or len(others) == _MOST_NEIGHBOURS else pattern


def _layout(details: dict[str, Any]) -> list[Any]:
    dialect = details.get("dialect") or {}
    layout = [details.get("compression"), details.get("records_key"), *(dialect.get(name) for name in _LAYOUT)]
    return ["utf-8" if value in ("utf-8-sig", "ascii") else value for value in layout]
