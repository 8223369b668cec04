import itertools
import os
import random
import sqlite3
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
import time_machine

from gazetteer.core.access.viewer import OWNER
from gazetteer.data.curation.annotate import Edit, annotate, register
from gazetteer.data.scan.run_scan import scan
from gazetteer.data.search.dataset_search import search_datasets
from gazetteer.data.teams.team_definitions import TeamDefinition, save_team
from gazetteer.data.teams.usage_report import usage_report
from gazetteer.data.usage.treemap import tiles
from tests.support.lineage import learn
from tests.support.scanning import ORDERS

DAY = 86_400


def figures(shares):
    return {(one.name or "").rpartition("/")[2]: (one.size, one.growth) for one in shares}


def test_size_and_growth_by_folder_and_team(home, lake):
    with time_machine.travel(time.time() - 50 * DAY):
        register(home, str(lake.folder / "c/stays.csv"), Edit(), viewer=OWNER)
    with time_machine.travel(time.time() - 40 * DAY):
        lake.write("a/grows.csv", "a/x/stays.csv", "b/goes.csv", "c/stays.csv", text="n\n1\n")
        lake.scan(list_only=True)
    assert usage_report(home).growth == 0
    with time_machine.travel(time.time() - 20 * DAY):
        lake.write("a/grows.csv", text="n\n1\n2\n3\n")
        lake.scan(list_only=True)
    lake.write("c/comes.csv", text="m\n10\n")
    lake.delete("b/goes.csv")
    lake.scan(list_only=True)
    save_team(home, TeamDefinition(name="A", paths=("lake/a",)), viewer=OWNER)
    save_team(home, TeamDefinition(name="X", paths=("a/x",)), viewer=OWNER)

    report = usage_report(home)
    assert (report.datasets, report.size, report.growth) == (4, 21, 5)
    assert figures(report.folders) == {"a": (12, 4), "b": (0, -4), "c": (9, 5)}
    assert figures(report.teams) == {"A": (12, 4), "X": (4, 0), "": (9, 1)}
    assert usage_report(home, days=10).growth == 1
    assert figures(usage_report(home, "a").folders) == {"grows.csv": (8, 4), "x": (4, 0)}
    assert usage_report(home, team="x").size == 4
    annotate(home, "comes.csv", Edit(team="Named"), viewer=OWNER)
    assert figures(usage_report(home).teams)["Named"] == (5, 5)


def test_copies_and_tiny_files_and_a_file_of_tables_counts_once(home, lake):
    lake.write("orders.csv", "backup/kept.csv", "backup/again.csv")
    os.utime(lake.folder / "orders.csv", (1e9, 1e9))
    with closing(sqlite3.connect(lake.folder / "shop.sqlite")) as database:
        database.executescript("CREATE TABLE a (x); CREATE TABLE b (y); CREATE TABLE c (z);")
    lake.scan()
    lake.write(*(f"clicks/part-{number:05}.csv" for number in range(60)), text="n\n1\n")
    lake.scan(list_only=True)
    report = usage_report(home)
    on_disk = sum(path.stat().st_size for path in lake.folder.rglob("*") if path.is_file())
    assert (report.size, report.files) == (on_disk, 64)
    assert report.copies.wasted_bytes == 2 * len(ORDERS)
    assert {copy.original for copy in report.copies.copies} == {str(lake.folder / "orders.csv")}
    assert [(one.files, one.mean_size) for one in report.tiny_files.clusters] == [(60, 4)]


def test_the_page_counts_each_compared_table_of_one_file(lake, client):
    with closing(sqlite3.connect(lake.folder / "shop.sqlite")) as database:
        database.executescript("CREATE TABLE a AS SELECT 1 x; CREATE TABLE b AS SELECT 2 y;")
    lake.scan()
    assert "can be compared: 2 files and tables." in client.get("/data/usage").text


def test_only_a_log_that_covers_the_period_can_call_something_unused(home, lake, cli):
    def log(name, *reads):
        lines = ["time,job,user,operation,path"]
        for path, days in reads:
            at = datetime.fromtimestamp(time.time() - days * DAY, UTC).isoformat()
            lines.append(f"{at},report,ana,read,{lake.folder}/{path}")
        learn(home, name, "\n".join(lines))

    def unused():
        found = search_datasets(home, "is:unused", viewer=OWNER).results
        return sorted(result.name for result in found)

    old = ["a/hot.csv", "a/cold.csv", "a/never.csv", "a/feeds.csv", "unlogged/other.csv"]
    lake.write(*old, "a/young.csv")
    for path in old:
        os.utime(lake.folder / path, (1e9, 1e9))
    lake.scan(list_only=True)
    assert unused() == []
    assert "No log covers 6 datasets" in cli("data", "usage").out
    log("stopped.csv", ("a/cold.csv", 200), ("a/hot.csv", 60))
    assert unused() == []
    assert "does not cover the last 90 days" in usage_report(home).unused.not_covered[0].reason

    log("after a break.csv", ("a/hot.csv", 1))
    assert unused() == []

    log("running.csv", ("a/hot.csv", 58), ("a/hot.csv", 1))
    learn(home, "view.sql", f"CREATE VIEW v AS FROM '{lake.folder}/a/feeds.csv'", dialect="duckdb")
    assert unused() == ["cold.csv", "never.csv"]
    found = usage_report(home).unused
    others = found.read, found.depended_on, found.new, found.unknown
    assert (found.total, [amount.datasets for amount in others]) == (2, [1, 1, 1, 1])
    assert [one.last_read_at is None for one in found.datasets] == [False, True]
    assert usage_report(home, days=300).unused.total == 0


def postgres_entry(at, sql, milliseconds=None):
    timed = f"duration: {milliseconds} ms  " if milliseconds else ""
    return f"{at:%Y-%m-%d %H:%M:%S} UTC [7] LOG:  {timed}statement: {sql}"


def mysql_entry(at, sql, milliseconds):
    header = f"# User@Host: ana[ana] @ localhost []\n# Query_time: {milliseconds / 1000:.6f}"
    return f"{header}  Lock_time: 0.0\nSET timestamp={at.timestamp():.0f};\n{sql};"


@pytest.mark.parametrize(
    ("entry", "sql", "milliseconds", "unused"),
    [
        (postgres_entry, "SELECT * FROM hot", None, ["cold"]),
        (postgres_entry, "SELECT * FROM hot", 0.2, ["cold"]),
        (postgres_entry, "SELECT * FROM hot", 1500.2, []),
        (postgres_entry, "INSERT INTO hot SELECT * FROM hot", None, []),
        (mysql_entry, "SELECT * FROM hot", 0.2, ["cold"]),
        (mysql_entry, "SELECT * FROM hot", 1500.2, []),
    ],
)
def test_a_log_of_only_changes_or_slow_statements_calls_nothing_unused(
    home, tmp_path, entry, sql, milliseconds, unused
):
    with closing(sqlite3.connect(tmp_path / "shop.sqlite")) as database:
        database.executescript("CREATE TABLE hot (a); CREATE TABLE cold (b)")
    os.utime(tmp_path / "shop.sqlite", (1e9, 1e9))
    scan(home, [str(tmp_path / "shop.sqlite")])
    times = [datetime.now(UTC) - timedelta(days=days) for days in (100, 1)]
    learn(home, "server.log", "".join(f"{entry(at, sql, milliseconds)}\n" for at in times))
    found = usage_report(home).unused
    assert [one.path.rpartition("#")[2] for one in found.datasets] == unused
    assert found.read.datasets == 1


def test_tiles_have_their_share_of_the_area_and_do_not_overlap():
    chance = random.Random(1)
    for _ in range(30):
        sizes = sorted(
            (10 ** chance.uniform(0, 12) for _ in range(chance.randint(1, 20))), reverse=True
        )
        laid = tiles(sizes, 1.8)
        areas = [tile.width * tile.height / 10_000 for tile in laid]
        assert areas == pytest.approx([size / sum(sizes) for size in sizes])
        for one, later in itertools.combinations(laid, 2):
            assert max(later.x - one.x - one.width, later.y - one.y - one.height) > -1e-6
