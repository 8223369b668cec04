"""What every reader gives, be it of a file or of a database."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TypeVar

import pyarrow as pa

from gazetteer.data.formats.table_details import Details

T = TypeVar("T")
_BATCH_ROWS = 1 << 18


class SchemaWidened(Exception):
    """A late batch did not fit.

    The table's schema now fits all of them, and the pass must start again.
    """


@dataclass
class OpenedTable:
    """One pass over `batches()` reads the data. The other fields are final only after that pass."""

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
    details: Details = field(default_factory=Details)
    #: What was odd, in sentences that quote no cell.
    problems: list[str] = field(default_factory=list)
    #: Set by a consumer that takes a dictionary of text in the place of a column of text.
    allows_dictionaries: bool = False
    #: Frees the files that the reader keeps open or has unpacked.
    close: Callable[[], None] = lambda: None

    @classmethod
    def from_arrow(cls, format: str, table: pa.Table) -> "OpenedTable":
        """For a reader that holds the whole table in memory."""
        return cls(format, table.schema, lambda: iter(table.to_batches(_BATCH_ROWS)), len(table))

    def read(self, consume: Callable[["OpenedTable"], T]) -> T:
        """Let `consume` go through the batches: again, if their types turn out wider than they
        began.
        """
        while True:
            with suppress(SchemaWidened):
                return consume(self)

    def note(self, *problems: str) -> None:
        self.problems += [
            problem for problem in dict.fromkeys(problems) if problem not in self.problems
        ]
