"""Tells a file's format by its content, and hands it to that format's reader."""

from pyarrow import csv, json, parquet

from gazetteer.data.formats.errors import NotDataError
from gazetteer.data.formats.table import Table
from gazetteer.data.formats.target import Target


def open_table(target: Target) -> Table:
    with open(target.location, "rb") as file:
        head = file.read(4096)
    if head.startswith(b"PAR1"):
        format, data = "parquet", parquet.read_table(target.location)
    elif head.startswith(b"{"):
        format, data = "jsonl", json.read_json(target.location)
    elif b"," in head and b"\0" not in head:
        format, data = "csv", csv.read_csv(target.location)
    else:
        raise NotDataError("It is in no known data format.")
    return Table(format, data.schema, lambda: iter(data.to_batches()), data.num_rows)
