import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import date, timedelta

import duckdb
import httpx
import numpy as np
import polars as pl
import pytest

from gazetteer.core.access.viewer import OWNER
from gazetteer.core.home import Home
from gazetteer.data.dataset_page.related_datasets import related_datasets
from gazetteer.data.scan.run_scan import scan
from gazetteer.data.search.dataset_search import search_datasets
from tests.support.analysis import analyse
from tests.support.browser import serving
from tests.support.commands import CommandLine


def write_lake(lake):
    random = np.random.default_rng(0)
    codes = pl.Series([f"P{n:05x}" for n in random.permutation(100_000)[:3000]])
    orders = pl.DataFrame(
        {
            "id": range(1, 501),
            "customer_id": random.integers(1, 41, 500),
            "item": codes.gather(random.integers(0, 1500, 500)),
            "day": [str(date(2024, 1, 1) + timedelta(n % 50)) for n in range(500)],
            "price": random.integers(100, 9999, 500) / 100,
            "stars": random.integers(1, 6, 500),
            "note": ["", "late", None, "gift"] * 125,
        }
    )
    shuffled = orders.sample(fraction=1, shuffle=True, seed=1).select(reversed(orders.columns))
    tables = {
        "shop/orders.parquet": orders,
        "shop/customers.csv": pl.DataFrame({"id": range(1, 41), "tier": ["gold", "basic"] * 20}),
        "shop/it's shelves.csv": pl.DataFrame(
            {"shelf_id": range(1, 61), "wood": ["oak", "ash"] * 30}
        ),
        "shop/staff.csv": pl.DataFrame(
            {"staff_id": range(1, 9), "reports_to": [None, 1, 1, 2, 2, 6, 1, 6]}
        ),
        "far/away/catalogue.csv": pl.DataFrame(
            {"article": codes, "grams": random.integers(1, 99, 3000)}
        ),
        "far/gym/customers.csv": pl.DataFrame(
            {"customer_id": range(1, 301), "plan": ["a", "b", "c"] * 100}
        ),
        "exports/dump.csv": shuffled,
        "exports/sales.jsonl": shuffled,
        "exports/most.csv": orders.head(400),
    }
    for name, table in tables.items():
        path = lake / name
        path.parent.mkdir(parents=True, exist_ok=True)
        {".csv": table.write_csv, ".parquet": table.write_parquet, ".jsonl": table.write_ndjson}[
            path.suffix
        ](path)
    os.utime(lake / "shop/orders.parquet", (1e9, 1e9))
    with closing(sqlite3.connect(lake / "app.db")) as database:
        database.executescript("""
            CREATE TABLE teams (n INTEGER PRIMARY KEY, colour TEXT);
            CREATE TABLE games (winner INTEGER REFERENCES teams (n), goals INTEGER);
            INSERT INTO teams VALUES (1, 'red'), (2, 'blue'), (3, 'green');
            INSERT INTO games VALUES (1, 3), (1, 2), (2, 2);
        """)


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lake")
    write_lake(folder)
    return folder


@pytest.fixture(scope="module")
def home(tmp_path_factory, lake):
    with Home(tmp_path_factory.mktemp("home"), workers=1) as opened:
        scan(opened, [str(lake)])
        yield opened


@pytest.fixture
def related(home, lake):
    def matching(wanted, **fields):
        found = related_datasets(home, wanted).related
        for each in found:
            each.path = each.path.removeprefix(f"{lake}/")
        return [
            each
            for each in found
            if all(getattr(each, field) == value for field, value in fields.items())
        ]

    return matching


def test_copies_in_another_format_and_order(related):
    assert [each.path for each in related("orders.parquet", relation="copy")] == [
        "exports/dump.csv",
        "exports/sales.jsonl",
    ]
    original = related("dump.csv")[0]
    assert (original.path, "original" in original.evidence) == ("shop/orders.parquet", True)


def test_the_index_learns_which_are_copies(home):
    names = ("orders.parquet", "dump.csv", "most.csv")
    found = [search_datasets(home, name, viewer=OWNER).results[0] for name in names]
    assert [result.is_copy for result in found] == [False, True, False]


def test_one_changed_cell_or_other_pairs_make_no_copy():
    numbers = list(range(200))
    tables = [{"a": numbers, "b": b} for b in (numbers, [*numbers[:-1], 0], numbers[::-1])]
    assert len({analyse(table).checksum for table in tables}) == 3
    assert analyse({"a": [1, 2]}).checksum != analyse({"b": [1, 2]}).checksum
    assert analyse(tables[0], sampled=True).checksum is None


def test_a_subset_is_similar(related):
    assert [
        (each.path, each.score > 0.9) for each in related("orders.parquet", relation="similar")
    ] == [("exports/most.csv", True)]


def test_among_small_integers_the_near_named_key_comes_first(related):
    partners = [
        (each.path, each.other_column) for each in related("orders.parquet", column="customer_id")
    ]
    assert partners == [("shop/customers.csv", "id"), ("far/gym/customers.csv", "customer_id")]
    assert related("orders.parquet", column="stars") == []
    assert related("shelves.csv") == []


def test_telling_values_join_under_any_name_from_both_sides(related):
    join = related("orders.parquet", column="item")[0]
    assert (join.path, join.other_column, join.direction) == (
        "far/away/catalogue.csv",
        "article",
        "references",
    )
    assert join.containment == 1
    assert related("catalogue.csv", path="shop/orders.parquet")[0].direction == "referenced_by"


def test_a_table_can_point_at_itself(related):
    join = related("staff.csv", column="reports_to")[0]
    assert (join.path, join.other_column) == ("shop/staff.csv", "staff_id")


def test_the_sql_runs(related):
    for column in ("customer_id", "item"):
        assert (
            len(duckdb.connect().sql(related("orders.parquet", column=column)[0].sql).fetchall())
            == 500
        )


def test_a_declared_key_is_certain_and_its_sql_is_the_databases(related, lake):
    join = related("app.db#games")[0]
    assert (join.column, join.other_column, join.score) == ("winner", "n", 1)
    assert related("app.db#teams")[0].direction == "referenced_by"
    with closing(sqlite3.connect(lake / "app.db")) as database:
        assert len(database.execute(join.sql).fetchall()) == 3


def test_command_and_api_agree(home, capsys):
    cli = CommandLine(home, capsys)
    answer = cli.json("data", "related", "orders.parquet", "--limit", 3)
    assert len(answer["related"]) == 3 < answer["total"]
    with serving(home) as site:
        assert (
            httpx.get(
                f"{site}/api/data/related?path=orders.parquet&limit=3", trust_env=False
            ).json()
            == answer
        )
    assert "customer_id -> id" in cli("data", "related", "orders.parquet").out
    assert "JOIN read_csv" in cli("data", "related", "orders.parquet", "--explain").out
    assert cli("data", "related", "nothing.csv").code == 2


def test_reading_relations_loads_no_heavy_library():
    code = (
        "import sys, json, gazetteer.data.dataset_page.related_datasets; "
        "print(json.dumps(list(sys.modules)))"
    )
    assert {"numpy", "pyarrow", "polars"}.isdisjoint(
        json.loads(subprocess.check_output([sys.executable, "-c", code]))
    )
