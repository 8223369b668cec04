"""Apache Iceberg tables, found without a catalog: the newest metadata file in the folder counts."""

import gzip
import io
import json
import re
from collections.abc import Iterator
from typing import Any

import fastavro
import numpy as np
import pyarrow as pa

from gazetteer.core.errors import InputError, require
from gazetteer.data.formats.descriptions import describe, schema_docs
from gazetteer.data.formats.errors import is_about_content
from gazetteer.data.formats.lakehouse.data_files import DataFile, inside, table_of_files
from gazetteer.data.formats.stores import fetch, names_under
from gazetteer.data.formats.table import Table
from gazetteer.data.formats.target import Target

_METADATA_FILE = re.compile(r"v?(\d+)\b.*\.metadata\.json(\.gz)?")
_DATA, _POSITION_DELETES = 0, 1
_DELETED = 2


def open_iceberg(target: Target) -> Table:
    require("pyiceberg", "iceberg")
    try:
        return _open(target)
    except InputError:
        raise
    except FileNotFoundError:
        raise InputError("Its Iceberg metadata names a file that the table's folder does not hold.") from None
    except Exception as error:
        if not is_about_content(error):
            raise
        raise InputError(f"Its Iceberg metadata is damaged or of an unknown kind ({type(error).__name__}).") from None


class _Folder:
    """The metadata names files by where the table was written, and it may have been moved since."""

    def __init__(self, target: Target) -> None:
        self._target = target
        names = names_under(target, "metadata")
        versions = [(int(match[1]), name) for name in names if (match := _METADATA_FILE.fullmatch(name))]
        if not versions:
            raise InputError("It has no numbered Iceberg metadata file.")
        self.version, name = max(versions)
        text = fetch(target, f"{target.location}/metadata/{name}")
        self.metadata = json.loads(gzip.decompress(text) if text.startswith(b"\x1f\x8b") else text)
        self._written_at = _bare(self.metadata["location"]).rstrip("/") + "/"

    def locate(self, path: str) -> str | None:
        _, found, relative = _bare(path).partition(self._written_at)
        return inside(self._target.location, relative) if found else None

    def read(self, path: str) -> bytes:
        if (location := self.locate(path)) is None:
            raise FileNotFoundError
        return fetch(self._target, location)

    def records(self, path: str) -> list[Any]:
        return list(fastavro.reader(io.BytesIO(self.read(path))))


def _open(target: Target) -> Table:
    from pyiceberg.io.pyarrow import schema_to_pyarrow
    from pyiceberg.schema import Schema

    folder = _Folder(target)
    metadata = folder.metadata
    described = _current(metadata, "schemas", "schema-id", "current-schema-id") or metadata["schema"]
    schema = Schema.model_validate(described)
    specs = {spec["spec-id"]: spec["fields"] for spec in metadata.get("partition-specs", ())}
    specs = specs or {0: metadata.get("partition-spec", [])}
    entries = list(_live_entries(folder))
    deletes = [entry for entry in entries if entry.get("content", _DATA) != _DATA]
    data = [entry for entry in entries if entry.get("content", _DATA) == _DATA]
    is_readable = all(entry["content"] == _POSITION_DELETES for entry in deletes) and all(
        entry["file_format"].upper() in ("PARQUET", "PUFFIN") for entry in entries
    )
    deleted = _deleted_rows(folder, deletes) if is_readable else {}
    defaults = {field.name: field.initial_default for field in schema.fields}
    files = []
    for entry in sorted(data, key=lambda entry: entry["file_path"]):
        gone = deleted.get(entry["file_path"])
        partition = zip(specs[entry["spec_id"]], entry["partition"].values(), strict=False)
        values = {
            str(schema.find_column_name(f["source-id"])): value
            for f, value in partition
            if f["transform"] == "identity"
        }
        rows = entry["record_count"] - (0 if gone is None else len(gone))
        files.append(
            DataFile(folder.locate(entry["file_path"]), entry["file_size_in_bytes"], rows, defaults | values, gone)
        )
    table = table_of_files("iceberg", target, schema_to_pyarrow(schema), files)
    if not is_readable:
        table.batches, table.sampled, table.rows = lambda: iter(()), True, None if deletes else table.rows
        table.note("It has equality deletes or data files other than Parquet, so only its metadata was read.")
    partitioned_by = [field["name"] for field in specs[metadata.get("default-spec-id", 0)]]
    table.details |= {"version": folder.version, "partitioned_by": partitioned_by, "data_files": len(files)}
    if key := sorted(schema.identifier_field_names()):
        table.details["primary_key"] = key
    describe(table, "the Iceberg metadata", metadata.get("properties", {}).get("comment"), schema_docs(described))
    return table


def _current(metadata: dict[str, Any], among: str, id_key: str, current_key: str) -> Any:
    return next((one for one in metadata.get(among) or () if one[id_key] == metadata.get(current_key)), None)


def _live_entries(folder: _Folder) -> Iterator[dict[str, Any]]:
    snapshot = _current(folder.metadata, "snapshots", "snapshot-id", "current-snapshot-id") or {}
    if "manifest-list" in snapshot:
        manifests = folder.records(snapshot["manifest-list"])
    else:
        manifests = [{"manifest_path": path} for path in snapshot.get("manifests", ())]
    for manifest in manifests:
        for entry in folder.records(manifest["manifest_path"]):
            if entry["status"] != _DELETED:
                yield entry["data_file"] | {"spec_id": manifest.get("partition_spec_id", 0)}


def _deleted_rows(folder: _Folder, deletes: list[dict[str, Any]]) -> dict[str, Any]:
    """The numbers of the deleted rows, by data file."""
    from pyarrow.parquet import ParquetFile
    from pyiceberg.table.deletion_vector import deletion_vectors_from_puffin_file
    from pyiceberg.table.puffin import PuffinFile

    parts: dict[str, list[Any]] = {}
    for entry in deletes:
        content = folder.read(entry["file_path"])
        if entry["file_format"].upper() == "PUFFIN":
            path = entry["referenced_data_file"]
            vectors = deletion_vectors_from_puffin_file(PuffinFile(content))
            parts.setdefault(path, []).extend(
                v.to_vector().to_numpy() for v in vectors if v.referenced_data_file == path
            )
            continue
        rows = ParquetFile(pa.BufferReader(content)).read(["file_path", "pos"])
        grouped = rows.group_by("file_path").aggregate([("pos", "list")])
        for path, positions in zip(grouped["file_path"].to_pylist(), grouped["pos_list"], strict=True):
            parts.setdefault(path, []).append(positions.values.to_numpy())
    return {path: np.unique(np.concatenate(arrays)) for path, arrays in parts.items()}


def _bare(path: str) -> str:
    return re.sub(r"^(\w+:/*|\./|/)", "", path)
