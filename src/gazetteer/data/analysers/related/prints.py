"""Stored fingerprints, ready to compare."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from sqlalchemy import Connection, Row, Select, select

from gazetteer.core.database import among
from gazetteer.data.analysers.content import SKETCH_SIZE, ColumnPrint
from gazetteer.data.analysers.names import read_name, table_subject
from gazetteer.data.analysers.sketches import Sketch
from gazetteer.data.analysers.tables import content_columns, contents
from gazetteer.data.tables import datasets, members, readings


def are_telling(column: ColumnPrint) -> bool:
    """Whether sharing its values means something. Small integers and dates are shared by unrelated tables."""
    if not column.joinable or column.distinct_values < 3 or column.kind in ("date", "timestamp"):
        return False
    return column.low is None or column.high is None or (column.low >= 10_000 and column.distinct_values >= 10)


class StoredColumn:
    def __init__(self, table: "StoredTable", stored: ColumnPrint) -> None:
        self.table, self.stored = table, stored
        self.name = read_name(stored.name)
        self.is_telling = are_telling(stored)

    @cached_property
    def sketch(self) -> Sketch:
        return Sketch(self.stored.sketch, self.stored.distinct_values)

    @cached_property
    def subject(self) -> tuple[str, ...]:
        """A bare `id` names what its table holds."""
        return self.name.subject or self.table.subject


@dataclass
class StoredTable:
    row: Row[Any]
    columns: list[StoredColumn] = field(default_factory=list)

    def column(self, name: str) -> StoredColumn | None:
        return next((column for column in self.columns if column.stored.name == name), None)

    @cached_property
    def subject(self) -> tuple[str, ...]:
        return table_subject(self.row.name)

    @cached_property
    def folders(self) -> list[str]:
        return folder_of(self.row.dataset_path).split("/")

    @cached_property
    def declared(self) -> set[tuple[str, str, str]]:
        """Its foreign keys, as (column, the other table's path, the other column)."""
        keys = self.row.details.get("foreign_keys", ())
        return {
            (a, key["table"], b) for key in keys for a, b in zip(key["columns"], key["other_columns"], strict=False)
        }

    @cached_property
    def row_sketch(self) -> Sketch:
        kept = len(self.row.row_sketch) // 4
        return Sketch(self.row.row_sketch, kept if kept < SKETCH_SIZE else self.row.rows)


def folder_of(path: str) -> str:
    """What holds a dataset and its siblings, with the separator: a folder, a workbook or a database."""
    fixed = re.sub(r"/(?:[^/]*=)?(?:part[-_.]?)?\{.*", "", path, flags=re.DOTALL)
    return fixed[: max(fixed.rfind("/"), fixed.rfind("#")) + 1]


def analysed_members() -> Select[Any]:
    return select(
        members.c.id,
        members.c.dataset_id,
        members.c.path,
        datasets.c.path.label("dataset_path"),
        datasets.c.name,
        datasets.c.kind,
        datasets.c.storage,
        datasets.c.sample_member_id,
        readings.c.format,
        readings.c.width,
        readings.c.details,
        contents.c.rows,
        contents.c.checksum,
        contents.c.row_sketch,
    ).select_from(contents.join(members).join(datasets).join(readings))


def with_columns(connection: Connection, rows: Iterable[Row[Any]]) -> list[StoredTable]:
    tables = {row.id: StoredTable(row) for row in rows}
    stored = content_columns.c
    query = select(stored.member_id, *(stored[name] for name in ColumnPrint._fields))
    for member, *fields in connection.execute(
        query.where(among(connection, stored.member_id, tables)).order_by(stored.member_id, stored.position)
    ):
        tables[member].columns.append(StoredColumn(tables[member], ColumnPrint(*fields)))
    return list(tables.values())
