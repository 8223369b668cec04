"""Makes a table of a reader that learns its schema and row count only by reading."""

from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice

import pyarrow as pa

from gazetteer.data.formats.byte_source import ByteSource
from gazetteer.data.formats.opened_table import OpenedTable, SchemaWidened

Pass = Callable[[OpenedTable], Iterator[pa.RecordBatch]]


def streamed(format: str, read: Pass) -> OpenedTable:
    """`read` gives at least one batch, never narrows a type, and notes in the table what
    it finds.
    """
    begun: list[Iterator[pa.RecordBatch]] = []

    def batches() -> Iterator[pa.RecordBatch]:
        rows = 0
        remaining = begun.pop() if begun else read_ahead(read(table))
        for batch in remaining:
            if not batch.schema.equals(table.schema):
                for later in chain([batch], remaining):
                    table.schema = later.schema
                raise SchemaWidened
            rows += len(batch)
            yield batch
        table.rows = None if table.sampled else rows

    table = OpenedTable(format, pa.schema([]), batches)
    first_pass = read(table)
    first = list(islice(first_pass, 2))
    table.schema = first[0].schema
    if len(first) == 1:
        table.batches = lambda: iter(first)
        table.rows = None if table.sampled else len(first[0])
    else:
        begun.append(chain(first, read_ahead(first_pass)))
    return table


def read_ahead(batches: Iterator[pa.RecordBatch]) -> Generator[pa.RecordBatch]:
    """Read the next batch while this one is analysed."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, batches, None)
        while True:
            batch = coming.result()
            if batch is None:
                return
            coming = pool.submit(next, batches, None)
            yield batch


def from_the_start(
    table: OpenedTable,
    source: ByteSource,
    batches: Iterator[pa.RecordBatch],
    is_spent: Callable[[], bool],
) -> Iterator[pa.RecordBatch]:
    """Stop at the budget, in content that can only be read in order."""
    for batch in batches:
        yield batch
        if is_spent():
            table.sampled = True
            table.note(
                f"Only its first {source.budget / 2**20:,.4g} MiB were read: it cannot be entered "
                "in the middle."
            )
            return


def across(
    table: OpenedTable, source: ByteSource, batches: Iterator[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    """Pass on batches from windows across the file, and estimate its rows from them."""
    table.sampled = True
    rows = windows = 0
    for batch in batches:
        rows, windows = rows + len(batch), windows + 1
        yield batch
    table.details.estimated_rows = round(rows * source.size / (windows * source.chunk_bytes))
