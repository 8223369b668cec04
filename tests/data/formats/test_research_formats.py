"""Statistical, array and map files, each written here by its own library."""

import json
import pickle
import sys
import zipfile
from contextlib import suppress
from datetime import date

import geopandas
import h5py
import netCDF4
import numcodecs
import numpy as np
import pandas as pd
import pyreadstat
import pytest
import rdata
import shapely
import zarr
from safetensors.numpy import save_file

from gazetteer.core.errors import InputError, MissingExtraError
from gazetteer.data.formats.format_errors import ContainerError
from tests.support.reading import read
from tests.support.research_files import PLACES, SURVEY, write_survey

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.mark.parametrize(("name", "format"), [("a.sav", "spss"), ("a.dta", "stata")])
def test_labels_of_variables_and_values_are_read_whatever_the_name(tmp_path, name, format):
    found = read(write_survey(tmp_path / name).rename(tmp_path / "download"))
    assert (found.table.format, found.table.description) == (format, "Housing panel")
    assert found.column("tenure") == [1, 2, None, 2]
    assert found.column("town") == ["Köln", None, "Bonn", "Ulm"]
    assert found.table.column_descriptions["tenure"] == "Occupancy of the dwelling"
    assert found.table.details.value_labels["tenure"] == {"1": "Freeholder", "2": "Lodger"}


def test_sas_transport_files_have_labels_and_dates(tmp_path):
    frame = pd.DataFrame({"visit": [date(2024, 2, 29)]})
    pyreadstat.write_xport(frame, tmp_path / "a.xpt", column_labels=["Day of visit"])
    found = read(tmp_path / "a.xpt")
    assert found.rows == [{"visit": date(2024, 2, 29)}]
    assert found.table.column_descriptions == {"visit": "Day of visit"}


def test_a_large_survey_is_sampled_and_counted_by_its_header(tmp_path, monkeypatch):
    monkeypatch.setattr("gazetteer.data.formats.parsers.statistical_files._CELLS_PER_BATCH", 70)
    pyreadstat.write_sav(pd.DataFrame({"n": range(1000)}), tmp_path / "a.sav")
    assert read(tmp_path / "a.sav").column("n") == list(range(1000))
    found = read(tmp_path / "a.sav", whole_bytes=800, sample_bytes=800)
    assert (len(found.rows), found.table.rows, found.table.sampled) == (100, 1000, True)


def test_each_data_frame_of_a_workspace_is_a_table(tmp_path):
    kinds = pd.DataFrame({"kind": pd.Categorical(["b", None, "a"]), "n": pd.array([1, None, 3])})
    rdata.write_rda(tmp_path / "a.RData", {"kinds": kinds, "more": {"n": kinds}, "k": np.ones(2)})
    with pytest.raises(ContainerError) as several:
        read(tmp_path / "a.RData")
    assert several.value.parts == ["kinds", "more$n"]
    found = read(tmp_path / "a.RData", "more$n")
    assert (found.column("kind"), found.column("n")) == (["b", None, "a"], [1, None, 3])


@pytest.mark.parametrize("encoding", ["xdr", "ascii"])
def test_r_texts_keep_their_own_lengths(tmp_path, encoding):
    # At the width of the longest, these would take 2 GB.
    texts = ["é" * 500_000, None, "", *map(str, range(1000))]
    frame = pd.DataFrame({"text": texts}, dtype=object)
    rdata.write_rds(tmp_path / "a.rds", frame, file_format=encoding)
    assert read(tmp_path / "a.rds").column("text") == texts


@pytest.mark.parametrize("kind", ["NETCDF4", "NETCDF3_CLASSIC"])
def test_a_grid_is_described_and_a_series_is_read(tmp_path, kind):
    with netCDF4.Dataset(tmp_path / "a.nc", "w", format=kind) as file:
        file.title = "Buoy"
        file.createDimension("time", 3)
        heat = file.createVariable("heat", "i2", ["time"], fill_value=-1)
        heat.setncatts({"long_name": "Sea temperature", "units": "K", "scale_factor": 0.5})
        heat[:] = np.ma.array([1.5, 0, 3], mask=[0, 1, 0])
    series = read(tmp_path / "a.nc")
    series.table.close()
    assert series.rows == [{"heat": 1.5}, {"heat": None}, {"heat": 3}]
    assert (series.table.format, series.table.description) == ("netcdf", "Buoy")
    assert series.table.column_descriptions == {"heat": "Sea temperature (K)"}
    with netCDF4.Dataset(tmp_path / "a.nc", "a") as file:
        file.createDimension("depth", 2)
        file.createVariable("salt", "f4", ["time", "depth"])
    grid = read(tmp_path / "a.nc")
    assert (grid.rows, str(grid.table.details.arrays["salt"])) == ([], "time 3 × depth 2")


def test_hdf5_records_are_a_table_and_other_files_are_never_read(tmp_path):
    (tmp_path / "other").write_bytes(b"12345678")
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["hits"] = np.array([(1, b"x")], [("n", ">i4"), ("tag", "S3")])
        file["link"] = h5py.ExternalLink("missing.h5", "/")
    assert read(tmp_path / "a.h5").rows == [{"n": 1, "tag": "x"}]
    with h5py.File(tmp_path / "b.h5", "w") as file:
        file.create_dataset("n", (8,), "u1", external=str(tmp_path / "other"))
    assert read(tmp_path / "b.h5").rows == []


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def test_nothing_is_unpickled(tmp_path):
    trap = Trap(tmp_path / "sprung")
    np.save(tmp_path / "a.npy", np.array([trap]))
    np.savez(tmp_path / "a.npz", things=np.array([trap]))
    for name in ("a.npy", "a.npz"):
        assert "never loaded" in read(tmp_path / name).problems
    store = tmp_path / "a.zarr"
    zarr.create_array(store, shape=(2,), dtype="i4", zarr_format=2, compressors=numcodecs.Pickle())
    (store / "0").write_bytes(pickle.dumps(trap))
    with suppress(InputError):
        assert read(store, format="zarr").rows == []
    assert not trap.path.exists()


@pytest.mark.parametrize("version", [2, 3])
def test_zarr_is_read_as_a_folder_and_zipped(tmp_path, version):
    group = zarr.open_group(tmp_path / "a.zarr", mode="w", zarr_format=version)
    group.create_array("inner/n", data=np.arange(3))
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for path in (tmp_path / "a.zarr").rglob("*"):
            archive.write(path, path.relative_to(tmp_path))
    for found in (read(tmp_path / "a.zarr", format="zarr"), read(tmp_path / "a.zip")):
        assert (found.column("inner/n"), found.problems) == ([0, 1, 2], "")


def test_tensors_are_known_by_their_headers_alone(tmp_path, store):
    save_file({"w": np.zeros((1000, 1000), "f2")}, tmp_path / "a.safetensors")
    np.savez(tmp_path / "a.npz", w=np.zeros((1000, 1000), "f2"))
    for name in ("a.safetensors", "a.npz"):
        store.pipe(f"{store.root}/{name}", (tmp_path / name).read_bytes())
        array = read(f"{store.root}/{name}", sample_bytes=1 << 16).table.details.arrays["w"]
        assert (array.type, array.shape) == ("float16", [1000, 1000])
    assert store.served < 400_000


@pytest.mark.parametrize("name", ["a.gpkg", "a.shp", "a.geojson", "a.geojsonl", "a.parquet"])
def test_maps_have_their_geometry_and_extent(tmp_path, name):
    (PLACES.to_parquet if name == "a.parquet" else PLACES.to_file)(tmp_path / name)
    found = read(tmp_path / name)
    geometry = found.table.details.geometry
    assert (found.column("town"), found.problems) == (["Köln", "Bonn"], "")
    assert (geometry.types, geometry.extent) == (["Point"], [6.5, 50, 7, 51])
    assert geometry.crs in ("EPSG:4326", "OGC:CRS84")
    assert found.types[geometry.column] == "binary"


def test_the_extent_of_geojson_agrees_with_shapely(saved):
    chance = np.random.default_rng(1)
    points = shapely.multipoints(chance.normal(size=(6, 5, 2)))
    shapes = [*points[:2], *shapely.buffer(points[2:4], 0.1), shapely.geometrycollections(points)]
    shapes += [shapely.LineString([(9, 9, 1), (8, -7, 1)]), shapely.Polygon(), None]
    frame = geopandas.GeoDataFrame(geometry=shapes)
    found = saved(json.dumps(frame.__geo_interface__), "a.json")
    assert found.table.details.geometry.extent == frame.total_bounds.tolist()


def test_a_remote_shapefile_comes_with_the_files_beside_it(tmp_path, store):
    PLACES.to_file(tmp_path / "a.shp")
    for path in tmp_path.iterdir():
        store.pipe(f"{store.root}/{path.name}", path.read_bytes())
    assert read(f"{store.root}/a.shp").column("town") == ["Köln", "Bonn"]


WRITERS = {
    "a.sav": write_survey,
    "a.dta": write_survey,
    "a.rds": lambda path: rdata.write_rds(path, SURVEY[["tenure"]], compression=None),
    "a.nc": lambda path: pd.DataFrame({"n": range(99)}).to_xarray().to_netcdf(path),
    "b.nc": lambda path: (
        pd.DataFrame({"n": range(99)}).to_xarray().to_netcdf(path, format="NETCDF3_CLASSIC")
    ),
    "a.npy": lambda path: np.save(path, np.arange(99)),
    "a.npz": lambda path: np.savez(path, np.arange(99)),
    "a.safetensors": lambda path: save_file({"n": np.arange(99)}, path),
    "a.gpkg": PLACES.to_file,
    "a.shp": PLACES.to_file,
    "a.geojson": PLACES.to_file,
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_file_that_is_cut_off_gets_a_reason(tmp_path, name):
    WRITERS[name](tmp_path / name)
    whole = (tmp_path / name).read_bytes()
    for share in (0.05, 0.5, 0.8):
        (tmp_path / name).write_bytes(whole[: int(len(whole) * share)])
        with pytest.raises(InputError):
            read(tmp_path / name)


def test_a_file_says_which_extra_it_needs(tmp_path, monkeypatch):
    write_survey(tmp_path / "a.sav")
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    monkeypatch.delitem(sys.modules, "gazetteer.data.formats.parsers.statistical_files", False)
    with pytest.raises(MissingExtraError, match="'stats' extra"):
        read(tmp_path / "a.sav")
