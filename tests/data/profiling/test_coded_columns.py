"""Long columns are read by their values and codes, which must give what reading each cell does."""

import json
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from gazetteer.data.formats.opener import open_table
from gazetteer.data.formats.parsers import columnar
from gazetteer.data.formats.read_target import Target
from gazetteer.data.profiling.column_scan import column_blocks
from tests.support.analysis import analyse

ROWS = 600


def random_table(seed):
    random = np.random.default_rng(seed)
    sources = {
        "small": pa.array([-128, 127, 0, 5], pa.int8()),
        "year": pa.array(range(1990, 2020)),
        "huge": pa.array([2**63 - 1, 2**63 - 3]),
        "flag": pa.array([True, False]),
        "day": pa.array(range(18_000, 18_040), pa.date32()),
        "moment": pa.array(range(500), pa.timestamp("ms")),
        "reading": pa.array([0.5, -0.0, np.nan, np.inf, 2.25]),
        "price": pa.array([Decimal("1.50"), Decimal("2.25")]),
        "word": pa.array(["", "Zürich", "Bern", "a@example.org"]),
        "digits": pa.array(["1", "20", "300"]),
        "code": pa.array(["unknown", *map(str, range(20))]),
        "view": pa.array(["x", "y"], pa.string_view()),
        "tags": pa.array([[1], [], [2, 3]]),
    }
    columns = {"half_id": np.arange(ROWS) // 2, "side_id": np.arange(ROWS) % 2}
    for name, values in sources.items():
        nulls = random.random(ROWS) < random.choice([0, 0.2, 0.9, 0.995])
        picks = pa.array(random.integers(len(values), size=ROWS), mask=nulls)
        encoded = pa.DictionaryArray.from_arrays(picks, values)
        if name == "view":
            columns[name] = pa.array(encoded.to_pylist(), values.type)
        else:
            columns[name] = (
                encoded if values.type == pa.string() and seed % 2 else values.take(picks)
            )
    return pa.table(columns)


@pytest.mark.parametrize("seed", range(8))
def test_coded_columns_give_what_plain_ones_do(monkeypatch, seed):
    table = random_table(seed)
    options = {"batch_rows": 171, "sample_rows": 100, "exact_rows": 300 if seed % 4 == 3 else ROWS}
    plain = analyse(table, **options)
    monkeypatch.setattr(column_blocks, "LONG_COLUMN_ROWS", 100)
    coded = analyse(table, **options)
    assert json.loads(coded.profile) == json.loads(plain.profile)
    assert coded == plain


def test_parquet_gives_dictionaries_only_where_they_are_allowed(monkeypatch, tmp_path):
    monkeypatch.setattr(columnar, "_LARGE_BATCH_ROWS", 100)
    data = pa.table(
        {"town": ["Bern", "Basel", None] * 200, "row": [f"row {n}" for n in range(600)]}
    )
    pq.write_table(data, tmp_path / "towns.parquet", row_group_size=200)
    table = open_table(Target(str(tmp_path / "towns.parquet")))
    assert all(batch.schema == data.schema for batch in table.batches())
    assert analyse(table) == analyse(data)
    assert pa.types.is_dictionary(next(table.batches()).schema.field("town").type)
    assert table.schema == data.schema
