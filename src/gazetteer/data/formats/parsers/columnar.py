"""Parquet, ORC and Arrow: files that carry their own schema, and are read piece by piece."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import accumulate, islice
from typing import Any

import pyarrow as pa

from gazetteer.core.delimited.header_names import unique_names
from gazetteer.core.text.formatting import plural
from gazetteer.data.formats.byte_source import WINDOWS, ByteSource, spread
from gazetteer.data.formats.embedded_descriptions import describe_from_metadata
from gazetteer.data.formats.format_errors import is_about_content, reason
from gazetteer.data.formats.opened_table import OpenedTable
from gazetteer.data.formats.parsers.geoparquet_files import GEO_KEY, describe_geometry
from gazetteer.data.formats.streamed_tables import from_the_start, read_ahead, streamed

BATCH_BYTES = 32 << 20
MAX_BATCH_ROWS = 1 << 18
_PAGE_BUFFER_BYTES = 1 << 16
#: Joining batches of this many rows costs more than it saves.
_LARGE_BATCH_ROWS = 1 << 15
_CODED_ROW_BYTES = 3
_TEXT_TYPES = (pa.string(), pa.large_string())


def open_parquet(source: ByteSource) -> OpenedTable:
    file = parquet_file(source)
    metadata = file.metadata
    # Some writers leave the footer's own total at 0.
    rows = sum(metadata.row_group(number).num_rows for number in range(metadata.num_row_groups))

    def read() -> Iterator[pa.RecordBatch]:
        may_code = table.allows_dictionaries and source.whole and rows > _LARGE_BATCH_ROWS
        coded = _repetitive_texts(file) if may_code else []
        reader = parquet_file(source, coded) if coded else file
        return (batch for _, batch in parquet_batches(source, reader))

    table = _table("parquet", source, file.schema_arrow, rows, read)
    if any(
        file.schema.column(place).physical_type == "INT96" for place in range(metadata.num_columns)
    ):
        table.details.int96 = True
    entries = metadata.metadata or {}
    describe_from_metadata(table, entries)
    if GEO_KEY in entries:
        describe_geometry(table, entries[GEO_KEY])
    return table


def _repetitive_texts(file: Any) -> list[int]:
    """The columns that are stored as little more than codes, which are best left as they are."""
    groups = [file.metadata.row_group(number) for number in range(file.metadata.num_row_groups)]
    # Each group has a dictionary of its own, and many short ones cost more to join than they save.
    if file.metadata.num_rows < len(groups) * _LARGE_BATCH_ROWS:
        return []
    texts = {field.name for field in file.schema_arrow if field.type in _TEXT_TYPES}
    found = []
    for place in range(file.metadata.num_columns):
        if file.schema.column(place).path in texts:
            size = sum(group.column(place).total_uncompressed_size for group in groups)
            if size < _CODED_ROW_BYTES * file.metadata.num_rows:
                found.append(place)
    return found


def parquet_file(source: ByteSource, dictionaries: list[int] | None = None) -> Any:
    from pyarrow.parquet import ParquetFile

    buffer = 0 if source.is_small else _PAGE_BUFFER_BYTES
    # In nanoseconds, which Arrow takes for INT96, a date after 2262 wraps around.
    return ParquetFile(
        source.arrow_file(),
        buffer_size=buffer,
        pre_buffer=False,
        read_dictionary=dictionaries,
        coerce_int96_timestamp_unit="us",
    )


def parquet_batches(source: ByteSource, file: Any) -> Iterator[tuple[int, pa.RecordBatch]]:
    """Every row, or the first rows of row groups across the file; each batch with the number of its
    first row.
    """
    groups = [file.metadata.row_group(number) for number in range(file.metadata.num_row_groups)]
    starts = list(accumulate((group.num_rows for group in groups), initial=0))
    rows = max(starts[-1], 1)
    # A dictionary makes a value tiny on disk, but in memory it takes some bytes all the same.
    row_bytes = max(
        sum(group.total_byte_size for group in groups) // rows, 8 * file.metadata.num_columns, 1
    )
    size = max(min(BATCH_BYTES // row_bytes, MAX_BATCH_ROWS), 1)
    if source.whole:
        start = 0
        for batch in file.iter_batches(size, use_threads=not source.is_small):
            yield start, batch
            start += len(batch)
        return
    size = max(min(size, rows * source.budget // source.size // min(len(groups) or 1, WINDOWS)), 1)
    for number in _pieces(source, len(groups)):
        for batch in islice(file.iter_batches(size, [number], use_threads=False), 1):
            yield starts[number], batch


def open_orc(source: ByteSource) -> OpenedTable:
    from pyarrow.orc import ORCFile

    file = ORCFile(source.arrow_file())
    table = _table(
        "orc",
        source,
        file.schema,
        file.nrows,
        lambda: map(file.read_stripe, _pieces(source, file.nstripes)),
    )
    describe_from_metadata(table, dict(file.metadata))
    return table


def open_arrow_file(source: ByteSource) -> OpenedTable:
    file = pa.ipc.open_file(source.arrow_file())
    count = file.num_record_batches
    table = _table(
        "arrow", source, file.schema, None, lambda: map(file.get_batch, _pieces(source, count))
    )
    table.details.layout = "file"
    describe_from_metadata(table, file.schema.metadata or {})
    return table


def open_arrow_stream(source: ByteSource) -> OpenedTable:
    def read(table: OpenedTable) -> Iterator[pa.RecordBatch]:
        with source.stream() as stream:
            reader = pa.ipc.open_stream(pa.PythonFile(stream, "r"))
            names = unique_names(reader.schema.names)
            batches = rebatched(reader, source.chunk_bytes, reader.schema)
            for batch in from_the_start(
                table, source, batches, lambda: stream.count > source.budget
            ):
                yield batch.rename_columns(names) if names != batch.schema.names else batch

    table = streamed("arrow", read)
    table.details.layout = "stream"
    describe_from_metadata(table, table.schema.metadata or {})
    return table


def _table(
    format: str,
    source: ByteSource,
    schema: pa.Schema,
    rows: int | None,
    read: Callable[[], Iterator[pa.RecordBatch]],
) -> OpenedTable:
    names = unique_names(schema.names)
    renamed = names != schema.names

    def batches() -> Iterator[pa.RecordBatch]:
        count, spent_before = 0, source.spent
        try:
            for batch in rebatched(read()) if source.is_small else read_ahead(rebatched(read())):
                count += len(batch)
                yield batch.rename_columns(names) if renamed else batch
        except (pa.ArrowException, OSError) as error:
            if not is_about_content(error):
                raise
            # The footer still tells the schema and the number of rows.
            table.sampled = True
            table.note(
                f"Its values could not be read after {plural(count, 'row')}: {reason(error)}"
            )
            return
        table.sampled = not source.whole and count != rows
        if not table.sampled:
            table.rows = count
        elif rows is None:
            table.details.estimated_rows = (
                count * source.size // max(source.spent - spent_before, 1)
            )

    if renamed:
        schema = pa.schema(
            [field.with_name(name) for field, name in zip(schema, names, strict=True)],
            schema.metadata,
        )
    table = OpenedTable(format, schema, batches, rows, sampled=not source.whole)
    return table


def _pieces(source: ByteSource, count: int) -> Iterator[int]:
    """All pieces in order; or at least one, and as many across the file as the budget is likely to
    hold.
    """
    if source.whole:
        yield from range(count)
        return
    start = source.spent
    for done, number in enumerate(spread(count), 1):
        yield number
        if (source.spent - start) * (done + 1) / done > source.budget:
            return


def rebatched(
    batches: Iterable[pa.RecordBatch],
    most_bytes: int = BATCH_BYTES,
    schema: pa.Schema | None = None,
) -> Iterator[pa.RecordBatch]:
    """Join tiny batches and cut huge ones. Given a schema, there is at least an empty one."""
    waiting: list[pa.RecordBatch] = []
    rows = size = 0
    for batch in batches:
        _check(batch)
        batch_size = batch.get_total_buffer_size()
        is_full = rows + len(batch) > MAX_BATCH_ROWS or size + batch_size > most_bytes
        if waiting and (is_full or rows >= _LARGE_BATCH_ROWS):
            yield from _joined(waiting)
            waiting, rows, size = [], 0, 0
        waiting.append(batch)
        rows, size = rows + len(batch), size + batch_size
    if not waiting and schema is not None:
        waiting = [
            pa.RecordBatch.from_arrays([pa.nulls(0, field.type) for field in schema], schema=schema)
        ]
    yield from _joined(waiting)


def _check(batch: pa.RecordBatch) -> None:
    """Readers pass on damaged offsets and invalid UTF-8, which would crash whoever uses them."""
    for column in batch.columns:
        type = column.type
        column.validate(full=not (pa.types.is_primitive(type) or pa.types.is_decimal(type)))


def _joined(batches: list[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    if len(batches) > 1:
        # Dictionaries of nested values cannot be joined.
        with suppress(pa.ArrowNotImplementedError, pa.ArrowInvalid):
            batches = [pa.concat_batches(batches)]
    for batch in batches:
        for start in range(0, max(len(batch), 1), MAX_BATCH_ROWS):
            yield batch.slice(start, MAX_BATCH_ROWS)
