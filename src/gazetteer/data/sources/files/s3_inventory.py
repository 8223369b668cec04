"""Reads the reports of S3 Inventory in place of listing a bucket, in a worker."""

import csv
import gzip
import json
import math
import re
from collections.abc import Iterator
from typing import IO, Any, NamedTuple
from urllib.parse import unquote_plus

from gazetteer.core.errors import InputError
from gazetteer.data.sources.files.store_lister import (
    S3Object,
    add_object,
    explained,
    modified_at,
    open_store,
)
from gazetteer.data.sources.listing_pages import ListingPage, SourceAddress

_MANIFEST = "manifest.json"
_REPORT_FOLDER = re.compile(r".*/\d{4}-\d\d-\d\dT\d\d-\d\dZ")
#: As a CSV report's schema names them, and as Parquet and ORC do.
_FIELDS = {
    "Key": "key",
    "Size": "size",
    "LastModifiedDate": "last_modified_date",
    "ETag": "e_tag",
    "IsLatest": "is_latest",
    "IsDeleteMarker": "is_delete_marker",
}


class ReportPart(NamedTuple):
    #: With its bucket.
    path: str
    format: str
    schema: str


class InventoryReport(NamedTuple):
    started_at: float
    parts: list[ReportPart]


def newest_report(place: SourceAddress) -> InventoryReport:
    """The option `inventory` names a manifest, or the folder in which reports arrive."""
    url = place.options["inventory"]
    with explained(f"Cannot read the inventory {url}"):
        store, path = open_store(place, url)
        if not path.endswith(f"/{_MANIFEST}"):
            path = _newest_manifest(store, path)
        try:
            manifest = json.loads(store.cat_file(path))
            bucket, format = manifest["sourceBucket"], manifest["fileFormat"].lower()
            keys, schema = [file["key"] for file in manifest["files"]], manifest["fileSchema"]
            named = {_FIELDS.get(word, word) for word in re.findall(r"\w+", schema)}
            started_at = int(manifest["creationTimestamp"]) / 1000
        except (ValueError, LookupError, TypeError, AttributeError):
            raise InputError(f"s3://{path} is no manifest of S3 Inventory.") from None
        if bucket != place.location.split("/")[2]:
            raise InputError(f"it is of the bucket {bucket}.")
        if format not in ("csv", "parquet", "orc"):
            raise InputError(f"its format is {format}, and not CSV, Parquet or ORC.")
        if not {"key", "size", "last_modified_date"} <= named:
            raise InputError("it must include the optional fields Size and Last modified.")
    holder = path.partition("/")[0]
    return InventoryReport(
        started_at, [ReportPart(f"{holder}/{key}", format, schema) for key in keys]
    )


def _newest_manifest(store: Any, folder: str) -> str:
    """A report has its manifest once it is complete."""
    for report in sorted(filter(_REPORT_FOLDER.fullmatch, store.ls(folder)), reverse=True):
        if f"{report}/{_MANIFEST}" in store.ls(report):
            return f"{report}/{_MANIFEST}"
    raise InputError(
        "no report has arrived there. Give the folder that holds the dated ones, as in "
        "s3://reports/prefix/bucket/configuration."
    )


def list_parts(place: SourceAddress, parts: list[ReportPart], *_: str) -> ListingPage:
    page = ListingPage()
    for part in parts:
        with explained(f"Cannot read the inventory's file s3://{part.path}"):
            store, path = open_store(place, f"s3://{part.path}")
            with store.open(path, "rb") as file:
                # gzip would take it for a file without rows, and all its objects for deleted.
                if not file.size:
                    raise InputError("it is empty.")
                rows = _csv_rows(file, part) if part.format == "csv" else _typed_rows(file, part)
                for row in rows:
                    if row.get("is_latest") is not False and not row.get("is_delete_marker"):
                        add_object(page, place, _object(row))
    return page


def _object(row: dict[str, Any]) -> S3Object:
    size, tag = row["size"], row.get("e_tag")
    seconds = modified_at({"LastModified": row["last_modified_date"]})
    # A listing has the tag in quotes.
    return S3Object(
        row["key"], -1 if size in (None, "") else int(size), seconds, f'"{tag}"' if tag else ""
    )


def _csv_rows(file: IO[bytes], part: ReportPart) -> Iterator[dict[str, Any]]:
    names = [_FIELDS.get(name.strip(), "") for name in part.schema.split(",")]
    with gzip.open(file, "rt", encoding="utf-8", newline="") as text:
        lines = csv.reader(text)
        for cells in filter(None, lines):
            if len(cells) != len(names):
                raise InputError(
                    f"the manifest names {len(names)} fields, "
                    f"but line {lines.line_num} has {len(cells)}."
                )
            row: dict[str, Any] = dict(zip(names, cells, strict=True))
            if row["size"] and not row["size"].isdecimal():
                raise InputError(f"line {lines.line_num} gives '{row['size']}' as a size.")
            row["key"] = unquote_plus(row["key"])
            row["is_latest"] = row.get("is_latest", "").lower() != "false"
            row["is_delete_marker"] = row.get("is_delete_marker", "").lower() == "true"
            yield row


def _typed_rows(file: IO[bytes], part: ReportPart) -> Iterator[dict[str, Any]]:
    import pyarrow as pa
    from pyarrow import orc, parquet

    if part.format == "parquet":
        report = parquet.ParquetFile(file)
        names = [name for name in report.schema_arrow.names if name in _FIELDS.values()]
        batches = report.iter_batches(columns=names)
    else:
        report = orc.ORCFile(file)
        names = [name for name in report.schema.names if name in _FIELDS.values()]
        batches = (report.read_stripe(number, names) for number in range(report.nstripes))
    for batch in batches:
        # As numbers, since Arrow needs pandas to give ORC's nanoseconds as times.
        place = batch.schema.get_field_index("last_modified_date")
        millis = batch[place].cast(pa.timestamp("ms"), safe=False).cast(pa.int64())
        batch = batch.set_column(place, "last_modified_date", millis)
        for start in range(0, batch.num_rows, 10_000):
            for row in batch.slice(start, 10_000).to_pylist():
                moment = row["last_modified_date"]
                yield row | {"last_modified_date": math.nan if moment is None else moment / 1000}
