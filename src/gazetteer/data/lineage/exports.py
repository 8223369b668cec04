"""Writes the catalog and its graph as N-Triples, GraphML or Parquet, from one snapshot and in bounded memory."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import quote
from xml.sax.saxutils import escape

from sqlalchemy import Connection

from gazetteer.core.display import iso_time
from gazetteer.core.errors import InputError
from gazetteer.core.home import Home
from gazetteer.core.model import Model
from gazetteer.data.lineage.export_rows import TABLES

#: What the server offers, by file name.
DOWNLOADS = ("catalog.nt", "catalog.graphml", *(f"{table}.parquet" for table in TABLES))
_OWN, _PROV, _DCT = "urn:gazetteer:", "http://www.w3.org/ns/prov#", "http://purl.org/dc/terms/"
_TYPE, _XSD = "<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>", "http://www.w3.org/2001/XMLSchema#"
_DCAT = "http://www.w3.org/ns/dcat#"
_TERMS = {"name": f"{_DCT}title", "description": f"{_DCT}description", "modified_at": f"{_DCT}modified"}
_TERMS |= {"tags": f"{_DCAT}keyword", "size": f"{_DCAT}byteSize"}
_XSD_TYPES = {"int": "integer", "float": "double", "time": "dateTime"}
_GRAPHML_TYPES = {"int": "long", "float": "double"}
_ESCAPED = re.compile('[\x00-\x1f"\\\\\x7f\x85\u2028\u2029]')
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


class Exported(Model):
    files: list[str]


def export_catalog(home: Home, target: str | Path) -> Exported:
    """`.nt` and `.graphml` give one file. `TABLE.parquet` gives that table, and a folder gets them all."""
    target = Path(target).expanduser().absolute()
    if target.suffix.lower() in (".nt", ".graphml"):
        wanted = {target: f"catalog{target.suffix.lower()}"}
    elif target.suffix.lower() == ".parquet" and not target.is_dir():
        wanted = {target: target.name if target.name in DOWNLOADS else "edges.parquet"}
    elif target.suffix and not target.is_dir():
        raise InputError(
            f"Cannot tell a format from '{target.name}'. End it in .nt, .graphml or .parquet, or name a folder."
        )
    else:
        wanted = {target / f"{table}.parquet": f"{table}.parquet" for table in TABLES}
    with home.read() as connection:
        for path, name in wanted.items():
            with _replacing(path) as file:
                write_export(connection, name, file)
    return Exported(files=[str(path) for path in wanted])


@contextmanager
def _replacing(path: Path) -> Iterator[BinaryIO]:
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as file:
                yield file
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None


def write_export(connection: Connection, name: str, file: BinaryIO) -> None:
    """`name` is one of `DOWNLOADS`."""
    if name.endswith(".parquet"):
        _write_parquet(connection, name.removesuffix(".parquet"), file)
    else:
        lines = _triples(connection) if name.endswith(".nt") else _graphml(connection)
        file.writelines(f"{line}\n".encode() for line in lines)


def _write_parquet(connection: Connection, name: str, file: BinaryIO) -> None:
    import pyarrow as pa
    from pyarrow import parquet

    types = {"int": pa.int64(), "float": pa.float64(), "str": pa.string(), "bool": pa.bool_()}
    types |= {"list": pa.list_(pa.string()), "time": pa.timestamp("ms", "UTC")}
    fields = TABLES[name].fields
    schema = pa.schema([(field, types[kind]) for field, kind in fields.items()])
    with parquet.ParquetWriter(file, schema, compression="zstd") as writer:
        for batch in TABLES[name].batches(connection):
            columns = {field: [row[field] for row in batch] for field in fields}
            for field in (field for field, kind in fields.items() if kind == "time"):
                columns[field] = [None if seconds is None else round(seconds * 1000) for seconds in columns[field]]
            writer.write_table(pa.table(columns, schema))


def _rows(connection: Connection, table: str) -> Iterator[dict[str, Any]]:
    return (row for batch in TABLES[table].batches(connection) for row in batch)


def _values(table: str, row: dict[str, Any]) -> Iterator[tuple[str, str, str]]:
    """Each field that says something, with its type and its value as text. Ids are said by the graph itself."""
    for field, kind in TABLES[table].fields.items():
        if row[field] not in (None, "") and not field.endswith("id") and field not in ("source", "target"):
            for value in row[field] if kind == "list" else [row[field]]:
                yield field, kind, str(iso_time(value) if kind == "time" else value)


def _triples(connection: Connection) -> Iterator[str]:
    """In the terms of DCAT and PROV, where they have one."""

    def node(kind: str, *ids: object) -> str:
        return f"<{_OWN}{kind}:{':'.join(quote(str(part), safe='') for part in ids)}>"

    for row in _rows(connection, "datasets"):
        yield from _described(node("dataset", row["id"]), f"{_DCAT}Dataset", "datasets", row)
    for row in _rows(connection, "columns"):
        column = node("column", row["dataset_id"], row["name"])
        yield f"{node('dataset', row['dataset_id'])} <{_OWN}column> {column} ."
        yield from _described(column, f"{_OWN}Column", "columns", row)
    for row in _rows(connection, "jobs"):
        yield from _described(node("job", row["id"]), f"{_PROV}Activity", "jobs", row)
    for row in _rows(connection, "uses"):
        verb = "generated" if row["writes"] else "used"
        yield f"{node('job', row['job_id'])} <{_PROV}{verb}> {node('dataset', row['dataset_id'])} ."
    for row in _rows(connection, "edges"):
        source, target = node("dataset", row["source_id"]), node("dataset", row["target_id"])
        edge = node("edge", row["source_id"], row["target_id"], row["job_id"], row["evidence"])
        yield f"{target} <{_PROV}wasDerivedFrom> {source} ."
        yield f"{target} <{_PROV}qualifiedDerivation> {edge} ."
        yield f"{edge} <{_PROV}entity> {source} ."
        yield f"{edge} <{_PROV}hadActivity> {node('job', row['job_id'])} ."
        yield from _described(edge, f"{_PROV}Derivation", "edges", row)
    for row in _rows(connection, "column_edges"):
        source, target = (node("column", row[f"{end}_id"], row[f"{end}_column"]) for end in ("source", "target"))
        yield f"{target} <{_PROV}wasDerivedFrom> {source} ."


def _described(subject: str, kind: str, table: str, row: dict[str, Any]) -> Iterator[str]:
    yield f"{subject} {_TYPE} <{kind}> ."
    for field, field_type, value in _values(table, row):
        text = _ESCAPED.sub(lambda found: f"\\u{ord(found[0]):04X}", value)
        typed = f"^^<{_XSD}{_XSD_TYPES[field_type]}>" if field_type in _XSD_TYPES else ""
        yield f'{subject} <{_TERMS.get(field, _OWN + field)}> "{text}"{typed} .'


def _graphml(connection: Connection) -> Iterator[str]:
    """Datasets are the nodes, with an edge for each job that connects two."""
    yield '<?xml version="1.0" encoding="UTF-8"?>'
    yield '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">'
    for element, table in (("node", "datasets"), ("edge", "edges")):
        for field, kind in TABLES[table].fields.items():
            if not field.endswith("id") and field not in ("source", "target"):
                typed = _GRAPHML_TYPES.get(kind, "string")
                yield f'<key id="{field}" for="{element}" attr.name="{field}" attr.type="{typed}"/>'
    yield '<graph id="lineage" edgedefault="directed">'
    for row in _rows(connection, "datasets"):
        row["tags"] = row["tags"] and [", ".join(row["tags"])]
        yield f'<node id="d{row["id"]}">{_data("datasets", row)}</node>'
    for row in _rows(connection, "edges"):
        yield f'<edge source="d{row["source_id"]}" target="d{row["target_id"]}">{_data("edges", row)}</edge>'
    yield "</graph>\n</graphml>"


def _data(table: str, row: dict[str, Any]) -> str:
    cells = "".join(f'<data key="{field}">{escape(value)}</data>' for field, _, value in _values(table, row))
    return _NOT_IN_XML.sub("\ufffd", cells)
