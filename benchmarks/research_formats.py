"""Reading the formats of science and government, each beside its library alone."""

import tarfile
import warnings
import zipfile
from contextlib import closing
from functools import partial
from pathlib import Path

import h5py
import netCDF4
import numpy as np
import pandas as pd
import pyogrio
import pyreadstat
import rdata
import zarr
from PIL import Image
from pyarrow import csv as arrow_csv
from pyarrow import parquet
from python_calamine import CalamineWorkbook
from safetensors import safe_open
from tinytag import TinyTag

from benchmarks.format_files import saved
from benchmarks.formats import cpu_seconds
from benchmarks.harness import Bench
from gazetteer.data.formats.opener import open_table
from gazetteer.data.formats.read_target import Target


def run(bench: Bench) -> None:
    warnings.simplefilter("ignore")
    rows = bench.size(50_000, 500_000)
    for format, (library, peer) in _PEERS.items():
        path = saved(bench.kept, format, rows)
        ours, theirs = (
            1000 * min(cpu_seconds(work) for _ in range(3))
            for work in (partial(_read, path, format), partial(peer, path))
        )
        bench.report(
            f"{format}, {rows:,} rows",
            ours,
            "ms of CPU",
            peer=(library, theirs),
            target="twice the library's time",
        )


def _read(path: Path, format: str) -> int:
    with closing(open_table(Target(str(path), format=format if path.is_dir() else None))) as table:
        return table.read(lambda opened: sum(map(len, opened.batches())))


def _netcdf(path):
    with netCDF4.Dataset(path) as file:
        return [variable[:] for variable in file.variables.values()]


def _tensor_shapes(path):
    with safe_open(path, "numpy") as file:
        slices = map(file.get_slice, file.keys())
        return [(each.get_dtype(), each.get_shape()) for each in slices]


def _sheet(path):
    return CalamineWorkbook.from_path(path).get_sheet_by_index(0).to_python()


def _unzipped(path):
    with zipfile.ZipFile(path) as archive:
        return arrow_csv.read_csv(archive.open("orders.csv"))


def _untarred(path):
    with tarfile.open(path, "r|gz") as archive:
        return arrow_csv.read_csv(archive.extractfile(archive.next()))


_PEERS = {
    "spss": ("pyreadstat", pyreadstat.read_sav),
    "stata": ("pyreadstat", pyreadstat.read_dta),
    "sas": ("pyreadstat", pyreadstat.read_xport),
    "rdata": ("rdata", rdata.read_rds),
    "hdf5": ("h5py", lambda path: [array[:] for array in h5py.File(path).values()]),
    "netcdf": ("netCDF4", _netcdf),
    "zarr": ("zarr", lambda path: [array[:] for array in zarr.open(path).array_values()]),
    "numpy": ("NumPy", lambda path: [array.shape for array in np.load(path).values()]),
    "safetensors": ("safetensors", _tensor_shapes),
    "geopackage": ("pyogrio", pyogrio.read_arrow),
    "shapefile": ("pyogrio", pyogrio.read_arrow),
    "geojson": ("pyogrio", pyogrio.read_arrow),
    "geoparquet": ("PyArrow", parquet.read_table),
    "xml": ("pandas on lxml", pd.read_xml),
    "fixed_width": ("pandas", pd.read_fwf),
    "ods": ("calamine", _sheet),
    "zip": ("zipfile and PyArrow", _unzipped),
    "tar": ("tarfile and PyArrow", _untarred),
    "images": ("Pillow", lambda path: [Image.open(file).size for file in path.iterdir()]),
    "audio": ("tinytag", lambda path: [TinyTag.get(file) for file in path.iterdir()]),
}
