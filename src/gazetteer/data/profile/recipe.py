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
    columns: list[str]
    rows: int | None
    details: dict[str, Any]
    #: What the code leaves out, if anything.
    note: str | None = None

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


def recipe_for(connection: Connection, dataset: Row[Any], member: Row[Any], *, whole_cluster: bool) -> Recipe:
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
        columns=[column["name"] for column in member.columns],
        rows=None if pattern else member.rows,
        details=member.details,
        note="One member. No single pattern and dialect fits them all." if whole_cluster and not pattern else None,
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
