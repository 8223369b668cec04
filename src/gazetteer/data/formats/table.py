"""What every reader gives, be it of a file or of a database."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa


@dataclass
class Table:
    """One pass over `batches()` reads the data. `schema`, `rows` and `problems` are final only after that pass."""

    format: str
    schema: pa.Schema
    #: Each batch is bounded in size, and has the columns of `schema`.
    batches: Callable[[], Iterator[pa.RecordBatch]]
    #: The exact number of rows, or None where it was not counted.
    rows: int | None = None
    #: Whether `batches` gives only a sample, spread across the table.
    sampled: bool = False
    description: str | None = None
    column_descriptions: dict[str, str] = field(default_factory=dict)
    #: Plain JSON: `dialect`, `compression`, `sheet`, `primary_key`, `foreign_keys`, `message_types`, `view_sql`.
    details: dict[str, Any] = field(default_factory=dict)
    #: What was odd, in sentences that quote no cell.
    problems: list[str] = field(default_factory=list)
