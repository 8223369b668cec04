"""GeoPackages and Shapefiles, through GDAL."""

import sqlite3
import warnings
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyogrio

from gazetteer.core.delimited.header_names import unique_names
from gazetteer.core.errors import InputError
from gazetteer.data.formats.byte_source import ByteSource
from gazetteer.data.formats.embedded_descriptions import METADATA, describe
from gazetteer.data.formats.format_errors import ContainerError, NotDataError, blaming_the_file
from gazetteer.data.formats.opened_table import OpenedTable
from gazetteer.data.formats.parsers.columnar import rebatched
from gazetteer.data.formats.table_details import Geometry

_BATCH_ROWS = 1 << 14


def open_geopackage(source: ByteSource) -> OpenedTable:
    path = source.on_disk("layers.gpkg", "a GeoPackage")
    part = source.target.part
    with blaming_the_file("GeoPackage"), warnings.catch_warnings(action="ignore"):
        layers = _layers(path)
        if not layers:
            raise NotDataError("It is a GeoPackage without features or attributes.")
        if part is None and len(layers) > 1:
            raise ContainerError("geopackage", layers)
        if part is not None and part not in layers:
            raise InputError(f"It has no layer '{part}' any more. Scan it again.")
        # Else SQLite may leave a journal beside the file.
        return _open_layer("geopackage", source, path, layer=part or layers[0], IMMUTABLE="YES")


def _layers(path: Path) -> list[str]:
    query = "SELECT table_name FROM gpkg_contents WHERE data_type NOT LIKE '%tiles'"
    query += " AND data_type NOT LIKE '%coverage'"
    # Old releases of GDAL left this behind.
    query += " AND table_name != 'ogr_empty_table'"
    with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as database:
        return [name for (name,) in database.execute(query)]


def open_shapefile(source: ByteSource) -> OpenedTable:
    path = source.on_disk("layer.shp", "a Shapefile")
    missing = []
    for suffix in ("shx", "dbf", "prj", "cpg"):
        companion = source.beside(suffix)
        if companion:
            companion.place_at(path.with_suffix(f".{suffix}"), "a Shapefile")
        else:
            missing.append(suffix)
    if "shx" in missing:
        raise InputError("The Shapefile's index (.shx) is not beside it.")
    # The header has the file's length, in words of two bytes.
    if 2 * int.from_bytes(source.head[24:28], "big") > path.stat().st_size:
        raise InputError("The Shapefile is cut off. Copy it again.")
    with blaming_the_file("Shapefile"), warnings.catch_warnings(action="ignore"):
        table = _open_layer("shapefile", source, path)
    if "dbf" in missing:
        table.note("It has no attributes, because its .dbf file is not beside it.")
    return table


def _open_layer(format: str, source: ByteSource, path: Path, **options: Any) -> OpenedTable:
    info = pyogrio.read_info(path, force_total_bounds=source.whole, **options)
    with _reader(path, options) as (_, reader):
        stored = reader.schema
    geometry = info["geometry_name"] or "wkb_geometry"
    names = unique_names(["geometry" if name == "wkb_geometry" else name for name in stored.names])
    schema = pa.schema(zip(names, stored.types, strict=True))

    def batches() -> Iterator[pa.RecordBatch]:
        rows = size = 0
        with blaming_the_file("layer"), _reader(path, options) as (_, reader):
            for batch in rebatched(reader, source.chunk_bytes):
                yield pa.RecordBatch.from_arrays(batch.columns, schema=schema)
                rows += len(batch)
                size += batch.nbytes
                if size > source.budget and rows != table.rows:
                    table.sampled = True
                    table.note(f"Only its first {rows:,} features were read.")
                    return
        table.rows = rows

    table = OpenedTable(format, schema, batches, None if info["features"] < 0 else info["features"])
    table.details.sheet = options.get("layer")
    if info["geometry_type"]:
        table.details.geometry = Geometry(
            column=names[stored.names.index(geometry)],
            types=[] if info["geometry_type"] == "Unknown" else [info["geometry_type"]],
            crs=info["crs"],
            extent=info["total_bounds"] if table.rows else None,
        )
    describe(table, METADATA, (info["layer_metadata"] or {}).get("DESCRIPTION"))
    return table


def _reader(path: Path, options: dict[str, Any]) -> Any:
    return pyogrio.open_arrow(path, use_pyarrow=True, batch_size=_BATCH_ROWS, **options)
