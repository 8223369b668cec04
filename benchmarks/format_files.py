"""One seeded table, saved in every format by that format's usual library."""

import shutil
import sqlite3
import wave
import zipfile
from collections.abc import Callable
from contextlib import closing
from functools import cache, partial
from pathlib import Path

import duckdb
import fastavro
import geopandas
import h5py
import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyreadstat
import rdata
from deltalake import write_deltalake
from google.protobuf.message_factory import GetMessageClass
from PIL import Image
from pyarrow import feather, orc
from pyiceberg.catalog.memory import InMemoryCatalog
from safetensors.numpy import save_file

from benchmarks.tables import orders
from gazetteer.data.formats.built_in.ods_format import FLAT_PACKAGE
from gazetteer.data.formats.protobuf.descriptors import types_in
from gazetteer.data.formats.protobuf.proto_compiler import compile_definitions
from tests.support.records import delimited, tfrecord

_NUMBERS = ["order_id", "product_id", "quantity", "price", "weight"]
_TEXTS = ["shipped_on", "status", "email", "tracking", "note"]
DEFINITION = """
syntax = "proto3";
message Order {
  int64 order_id = 1; int64 product_id = 2; int64 quantity = 3; double price = 4; double weight = 5;
  string shipped_on = 6; string status = 7; string email = 8; string tracking = 9; string note = 10;
}
"""
#: An image or a sound stands for this many rows.
ROWS_PER_FILE = 50


def saved(kept: Path, format: str, rows: int) -> Path:
    """The file or folder, alone in a folder of its own."""
    name, write = WRITERS[format]
    folder = kept / f"formats-{rows}" / format
    ready = folder.with_suffix(".ready")
    if not ready.exists():
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        write(_frame(rows), folder / name)
        ready.touch()
    return folder / name


@cache
def _frame(rows: int) -> pd.DataFrame:
    """Ten columns, of types that every format has."""
    table = orders(rows, seed=7).select(_NUMBERS + _TEXTS).cast({"shipped_on": str})
    return table.to_pandas().astype(dict.fromkeys(_TEXTS, object))


def _arrow(frame):
    return pa.Table.from_pandas(frame).replace_schema_metadata()


def _arrays(frame):
    return {name: frame[name].to_numpy(float, copy=True) for name in _NUMBERS}


def _places(frame):
    points = geopandas.points_from_xy(frame["weight"], frame["quantity"])
    return geopandas.GeoDataFrame(frame, geometry=points, crs=4326)


def _avro(frame, path):
    kinds = {"i": "long", "f": "double", "O": "string"}
    fields = [{"name": name, "type": kinds[kind.kind]} for name, kind in frame.dtypes.items()]
    schema = {"type": "record", "name": "Order", "fields": fields}
    with path.open("wb") as file:
        fastavro.writer(file, schema, frame.to_dict("records"), codec="deflate")


def _excel(frame, path):
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("Orders")
    for row in (list(frame), *frame.itertuples(index=False)):
        sheet.append(row)
    book.save(path)


def _ods(frame, path):
    text = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    number = '<table:table-cell office:value-type="float" office:value="{}"/>'
    rows = []
    for row in (frame.columns, *frame.itertuples(index=False)):
        cells = "".join((text if isinstance(cell, str) else number).format(cell) for cell in row)
        rows.append(f"<table:table-row>{cells}</table:table-row>")
    content = f'<table:table table:name="Orders">{"".join(rows)}</table:table>'
    with zipfile.ZipFile(path, "w") as package:
        for name, data in FLAT_PACKAGE.items():
            package.writestr(name, data)
        package.writestr("content.xml", content, zipfile.ZIP_DEFLATED)


def _sqlite(frame, path):
    with closing(sqlite3.connect(path)) as database:
        frame.to_sql("orders", database, index=False)


def _duckdb(frame, path):
    with duckdb.connect(path) as database:
        database.from_arrow(_arrow(frame)).create("orders")


def _iceberg(frame, path):
    table = _arrow(frame)
    with InMemoryCatalog("lake", warehouse=str(path.parent)) as catalog:
        catalog.create_namespace("shop")
        catalog.create_table("shop.orders", table.schema, location=str(path)).append(table)


@cache
def descriptor_set() -> bytes:
    [(content, _)] = compile_definitions({"o.proto": DEFINITION.encode()}, ["o.proto"]).sets
    return content


def _records(join, frame, path):
    [order] = (GetMessageClass(each.descriptor) for each in types_in(descriptor_set()))
    path.write_bytes(join([order(**row).SerializeToString() for row in frame.to_dict("records")]))


def _hdf5(frame, path):
    with h5py.File(path, "w") as file:
        for name, values in _arrays(frame).items():
            file.create_dataset(name, data=values, compression="gzip")


def _archive(kind, frame, path):
    inside = path.with_name("orders.csv")
    frame.to_csv(inside, index=False)
    shutil.make_archive(str(inside.with_suffix("")), kind, path.parent, inside.name)
    inside.unlink()


def _images(frame, path):
    path.mkdir()
    for number in range(len(frame) // ROWS_PER_FILE):
        Image.new("RGB", (64, 64)).save(path / f"{number}.jpg")


def _sounds(frame, path):
    path.mkdir()
    for number in range(len(frame) // ROWS_PER_FILE):
        with wave.open(str(path / f"{number}.wav"), "w") as sound:
            sound.setparams((1, 2, 8000, 0, "NONE", ""))
            sound.writeframes(bytes(8000))


WRITERS: dict[str, tuple[str, Callable[[pd.DataFrame, Path], object]]] = {
    "csv": ("orders.csv", partial(pd.DataFrame.to_csv, index=False)),
    "tsv": ("orders.tsv.gz", partial(pd.DataFrame.to_csv, index=False, sep="\t")),
    "json": ("orders.json", lambda frame, path: frame.to_json(path, orient="records")),
    "jsonl": ("orders.jsonl", lambda frame, p: frame.to_json(p, orient="records", lines=True)),
    "parquet": ("orders.parquet", pd.DataFrame.to_parquet),
    "orc": ("orders.orc", lambda frame, path: orc.write_table(_arrow(frame), path)),
    "avro": ("orders.avro", _avro),
    "arrow": ("orders.feather", lambda frame, path: feather.write_feather(_arrow(frame), path)),
    "excel": ("orders.xlsx", _excel),
    "ods": ("orders.ods", _ods),
    "sqlite": ("orders.sqlite", _sqlite),
    "duckdb": ("orders.duckdb", _duckdb),
    "delta": ("orders", lambda frame, path: write_deltalake(path, _arrow(frame))),
    "iceberg": ("orders", _iceberg),
    "protobuf": ("orders.pb", partial(_records, delimited)),
    "tfrecord": ("orders.tfrecord", partial(_records, tfrecord)),
    "spss": ("orders.sav", pyreadstat.write_sav),
    "stata": ("orders.dta", pyreadstat.write_dta),
    "sas": ("orders.xpt", pyreadstat.write_xport),
    "rdata": ("orders.rds", lambda frame, path: rdata.write_rds(path, frame)),
    "hdf5": ("orders.h5", _hdf5),
    "netcdf": ("orders.nc", lambda frame, path: frame[_NUMBERS].to_xarray().to_netcdf(path)),
    "zarr": ("orders.zarr", lambda frame, path: frame[_NUMBERS].to_xarray().to_zarr(path)),
    "numpy": ("orders.npz", lambda frame, path: np.savez(path, **_arrays(frame))),
    "safetensors": ("orders.safetensors", lambda frame, path: save_file(_arrays(frame), path)),
    "geopackage": ("orders.gpkg", lambda frame, path: _places(frame).to_file(path)),
    "shapefile": ("orders.shp", lambda frame, path: _places(frame).to_file(path)),
    "geojson": ("orders.geojson", lambda frame, path: _places(frame).to_file(path)),
    "geoparquet": ("orders.parquet", lambda frame, path: _places(frame).to_parquet(path)),
    "xml": ("orders.xml", partial(pd.DataFrame.to_xml, index=False)),
    "fixed_width": ("orders.fwf", lambda frame, path: frame.to_string(path, index=False)),
    "zip": ("orders.zip", partial(_archive, "zip")),
    "tar": ("orders.tar.gz", partial(_archive, "gztar")),
    "images": ("photos", _images),
    "audio": ("sounds", _sounds),
}
