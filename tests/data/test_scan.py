import os
import shutil
import signal
import sqlite3
import subprocess
import tempfile
import threading
from contextlib import closing
from pathlib import Path

import polars as pl
import pytest
from sqlalchemy import func, select, update

from gazetteer.core.access.viewer import OWNER
from gazetteer.core.errors import InputError, NotFoundError
from gazetteer.core.workers.background_jobs import run_jobs
from gazetteer.data.catalog.dataset_lookup import find
from gazetteer.data.catalog.inventory import skipped_in
from gazetteer.data.catalog.version_history import dataset_history
from gazetteer.data.components.catalog_component import COMPONENT
from gazetteer.data.curation.annotate import Edit, annotate
from gazetteer.data.dataset_page.show import show
from gazetteer.data.db_schema.catalog_tables import datasets, readings
from gazetteer.data.scan import scheduled_scans
from gazetteer.data.scan.changes import entry_rows, member_rows
from gazetteer.data.scan.garbage_collection import remove_entries
from gazetteer.data.scan.run_scan import scan
from gazetteer.data.scan.source_registry import add_source, list_sources
from gazetteer.data.search.dataset_search import search_datasets
from gazetteer.data.sources import listing_blocks
from gazetteer.demo.lake import write_lake
from gazetteer.demo.workbook import write_workbook
from tests.support.commands import GAZETTEER
from tests.support.scanning import Lake, days
from tests.support.services import wait_until


def reasons(lake):
    found = skipped_in(lake.home, list_sources(lake.home).sources[0].id).skipped
    return {one.path.removeprefix(f"{lake.folder}/"): one.reason for one in found}


def count_readings(home):
    with home.read() as connection:
        return connection.scalar(select(func.count()).select_from(readings))


def test_the_sample_lake_from_the_command_line(cli, tmp_path):
    folder = write_lake(tmp_path / "lake")
    result = cli.json("data", "scan", folder)
    assert [Path(failure["path"]).name for failure in result["failures"]] == ["returns.parquet"]
    listed = {entry["name"]: entry for entry in cli.json("data", "list")["datasets"]}
    assert {
        name: entry["members"] for name, entry in listed.items() if entry["kind"] == "cluster"
    } == {
        "orders": 57,
        "clicks": 28,
        "revenue": 27,
        "inventory": 6,
    }
    assert [
        listed[name]["rows"] for name in ("Umsatz Filialen.csv", "budget.xlsx#Budget", "tickets")
    ] == [36, 20, 240]
    assert (
        cli.json("data", "search", "tickets")["results"][0]["path"]
        == f"{folder}/apps/support.sqlite#tickets"
    )
    assert "3 days missing" in cli("data", "cluster", "show", "orders").out
    assert "added channel" in cli("data", "cluster", "show", "orders").out
    assert "It is text, but not a table." in cli("data", "sources", "show", folder).out
    assert cli.json("data", "cluster", "split", "clicks", "--by", "region")["total"] == 2
    assert cli("data", "scan", tmp_path / "nowhere").code == 2
    assert cli.json("data", "sources", "list")["total"] == 1


def test_list_only_and_an_unchanged_rescan_open_no_file(lake):
    lake.write("a.csv", "b.JSONL.gz", "c", *days(1, 9))
    write_workbook(lake.folder / "d.xlsx", {"One": [["a"], [1]], "Two": [["b"], [2]]})
    calls = lake.home.executor().calls
    lake.scan(list_only=True)
    assert [entry.format for entry in lake.entries().values()] == [
        "csv",
        "jsonl",
        None,
        "excel",
        "csv",
    ]
    assert {name for name, _ in calls} == {"list_folders"}
    lake.scan()
    assert [entry.format for entry in lake.entries().values()] == [
        "csv",
        "csv",
        "csv",
        "excel",
        "excel",
        "csv",
    ]
    calls.clear()
    assert lake.scan().analysed == 0
    assert {name for name, _ in calls} == {"list_folders"}


def test_a_change_is_read_again_and_enters_the_history(lake):
    lake.write("a.csv", "other/b.csv")
    lake.scan()
    lake.write("a.csv", text="x,y,z\n1,2,3\n")
    assert lake.scan().analysed == 1
    (lake.folder / "a.csv").chmod(0o600)
    # Its change time cannot tell this from a rewrite.
    assert lake.scan().analysed == 1
    versions = dataset_history(lake.home, "a.csv").versions
    assert [(one.rows, one.columns, one.permissions == "-rw-------") for one in versions] == [
        (1, 3, True),
        (1, 3, False),
        (2, 2, False),
    ]
    lake.write("other/README.md", text="# B\n\nWhat the till sold.\n")
    assert lake.scan().analysed == 1
    assert dataset_history(lake.home, "b.csv").total == 1


def test_odd_names_are_only_names(lake):
    names = [
        "100%.csv",
        "a[1].csv",
        "b#c.csv",
        'it\'s "d".csv',
        "new\nline.csv",
        "*.csv",
        "back\\xe9.csv",
        "{n}.csv",
    ]
    lake.write(*names, os.fsdecode(b"caf\xe9/men\xfc.csv"))
    assert lake.scan().failed == 0
    assert {path: entry.rows for path, entry in lake.entries().items()} == dict.fromkeys(
        [*names, r"caf\xe9/men\xfc.csv"], 2
    )
    with lake.home.read() as connection:
        assert find(connection, "%.csv").dataset.name == "100%.csv"
        assert find(connection, os.fsdecode(b"men\xfc.csv")).dataset.rows == 2


def test_what_is_left_out_has_a_reason(lake, tmp_path):
    lake.write("a.csv", ".git/x.csv", "env/pyvenv.cfg", "env/lib/x.csv", "old/b.csv", "c.tmp")
    lake.write("photo.png", text="\x89PNG\r\n\x1a\n")
    lake.write("notes.txt", text="Dear all,\nthe canteen is closed on Friday.\n")
    Lake(lake.home, tmp_path / "elsewhere").write("far.csv")
    for link, target in {
        "loop": lake.folder,
        "up": tmp_path,
        "out": tmp_path / "elsewhere",
        "own": lake.home.path,
    }.items():
        (lake.folder / link).symlink_to(target)
    (tmp_path / "elsewhere" / "back").symlink_to(lake.folder)
    (lake.folder / "self").symlink_to("self")
    os.mkfifo(lake.folder / "pipe.csv")
    lake.scan(excludes=["old", "*.tmp"])
    assert list(lake.entries()) == ["a.csv", "out/far.csv"]
    assert {path: why.split()[-1] for path, why in reasons(lake).items()} == {
        **dict.fromkeys([".git/", "env/"], "folder"),
        **dict.fromkeys(["old/", "c.tmp"], "pattern"),
        **dict.fromkeys(["loop/", "up/", "out/back/"], "already"),
        "own": "home",
        "self": "links",
        "pipe.csv": "device",
        "photo.png": ".png",
        "notes.txt": "table.",
    }


def test_first_bytes_overrule_a_suffix_and_are_looked_at_once(lake):
    lake.write("orders.png", "orders.sql")
    lake.write("events.md", text='{"a": 1}\n{"a": 2}\n')
    pl.DataFrame({"a": [1, 2]}).write_parquet(lake.folder / "frame.pdf")
    write_workbook(lake.folder / "book.docx", {"One": [["a"], [1], [2]], "Two": [["b"], [2], [3]]})
    others = {
        "dump.sql": "INSERT INTO t VALUES (1,2);\n" * 3,
        "code.py": "from a import b, c\n" * 3,
        "Main.java": "import a.b;\n" * 3,
        "table.md": "a | b\n--- | ---\n1 | 2\n",
        "book.ipynb": '{\n "cells": [{"a": 1}]\n}\n',
    }
    for name, text in others.items():
        lake.write(name, text=text)
    assert lake.scan(list_only=True).datasets == 0
    lake.scan()
    tables = [
        "book.docx#One",
        "book.docx#Two",
        "events.md",
        "frame.pdf",
        "orders.png",
        "orders.sql",
    ]
    assert {path: entry.rows for path, entry in lake.entries().items()} == dict.fromkeys(tables, 2)
    assert set(reasons(lake)) == set(others)
    calls = lake.home.executor().calls
    calls.clear()
    lake.delete("code.py")
    lake.scan()
    # The notebook is read again as code, since the deleted file may have been its helper.
    assert {name for name, _ in calls} == {"list_folders", "analyse_files"}
    lake.write("dump.sql")
    lake.write("orders.sql", text=others["dump.sql"])
    lake.scan()
    assert set(lake.entries()) ^ set(tables) == {"dump.sql", "orders.sql"}


def test_a_lakehouse_table_is_one_dataset(lake):
    log = "_delta_log/00000000000000000000.json"
    lake.write(
        f"t1/{log}", "t1/k=1/part-0.parquet", f"t2/{log}", f"t3/{log}", f"t3/inner/{log}", "t3x.csv"
    )
    lake.write("ice/metadata/v1.metadata.json", "ice/metadata/snap-1.avro", "ice/data/0.parquet")
    lake.scan(list_only=True)
    formats = dict.fromkeys(["t1", "t2", "t3", "t3/inner"], "delta") | {
        "ice": "iceberg",
        "t3x.csv": "csv",
    }
    assert {path: entry.format for path, entry in lake.entries().items()} == formats


def test_world_readable_counts_every_folder_above(lake):
    with tempfile.TemporaryDirectory() as folder:
        public = Lake(lake.home, os.path.realpath(folder))
        public.write("open.csv", "mine.csv", "shut/in/a.csv", *days(1, 3))
        for path in (public.folder, *public.folder.rglob("*")):
            path.chmod(
                {"mine.csv": 0o640, "shut": 0o750, "2024-01-02.csv": 0o600}.get(path.name, 0o755)
            )
        (public.folder / "link.csv").symlink_to("shut/in/a.csv")

        def readable():
            public.scan(list_only=True)
            with lake.home.read() as connection:
                return set(
                    connection.scalars(select(datasets.c.name).where(datasets.c.world_readable))
                )

        is_reachable = all(above.stat().st_mode & 0o011 == 0o011 for above in public.folder.parents)
        assert readable() == ({"open.csv"} if is_reachable else set())
        public.folder.chmod(0o700)
        assert readable() == set()


def test_nested_folders_are_one_source(lake):
    lake.write("sales/a.csv", "sales/b.tmp.csv", "c.csv")
    scan(lake.home, [str(lake.folder / "sales")], excludes=["*.tmp.csv"], list_only=True)
    key = lake.entries()["sales/a.csv"].id
    lake.scan(list_only=True)
    scan(lake.home, [str(lake.folder / "sales"), str(lake.folder / "c.csv")], list_only=True)
    assert [(one.location, one.excludes) for one in list_sources(lake.home).sources] == [
        (str(lake.folder), ["sales/**/*.tmp.csv"])
    ]
    assert (list(lake.entries()), lake.entries()["sales/a.csv"].id) == (
        ["c.csv", "sales/a.csv"],
        key,
    )


def test_one_file_can_be_a_source(lake):
    with closing(sqlite3.connect(lake.folder / "app.bin")) as database:
        database.executescript("CREATE TABLE a (x); CREATE TABLE b (y); INSERT INTO b VALUES (1)")
    scan(lake.home, [str(lake.folder / "app.bin")])
    assert {path: entry.rows for path, entry in lake.entries().items()} == {
        "app.bin#a": 0,
        "app.bin#b": 1,
    }


def test_look_up(lake):
    lake.write("Track.csv", "PlaylistTrack.csv", "a/x.csv", "b/x.csv", *days(1, 3))
    write_workbook(lake.folder / "one.xlsx", {"Only": [["a"], [1]]})
    write_workbook(lake.folder / "two.xlsx", {"Zed": [["a"], [1]], "Abe": [["b"], [2]]})
    lake.scan()
    names = {
        "Track.csv": "Track.csv",
        "track.csv": "Track.csv",
        "track": "Track.csv",
        "listTrack.csv": "PlaylistTrack.csv",
        "sales/": "sales",
    }
    names |= {
        "a/x.csv": "x.csv",
        "one.xlsx#Only": "one.xlsx",
        "two.xlsx": "two.xlsx#Zed",
        "Abe": "two.xlsx#Abe",
    }
    with lake.home.read() as connection:
        assert {text: find(connection, text).dataset.name for text in names} == names
        assert find(connection, "01-02.csv").member.path == f"{lake.folder}/sales/2024-01-02.csv"
        with pytest.raises(InputError, match="more than one"):
            find(connection, "x.csv")
        with pytest.raises(NotFoundError):
            find(connection, "_.csv")


def test_show_says_why_a_file_is_not_in_the_catalog(lake):
    lake.write("a.csv", "b.csv", "c.csv", "photo.png")
    lake.scan(list_only=True)
    key = lake.entries()["a.csv"].id
    lake.delete("a.csv")
    lake.scan(list_only=True)
    remove_entries(lake.home, datasets.c.id == key)
    with pytest.raises(NotFoundError, match=f"has been removed.*data show {key}`"):
        show(lake.home, "a.csv", viewer=OWNER)
    assert show(lake.home, str(key), viewer=OWNER).state == "removed"
    with pytest.raises(NotFoundError, match=r"skipped .*photo\.png\. Not data, by its suffix"):
        show(lake.home, "photo.png", viewer=OWNER)


def test_an_unreadable_member_is_a_problem_of_its_cluster(lake):
    lake.write(*days(1, 2))
    lake.write(*days(3, 3), text="")
    lake.scan()
    empty = lake.folder / "sales/2024-01-03.csv"
    assert show(lake.home, "sales", viewer=OWNER).problems == [
        f"Its member {empty} cannot be read. It is empty."
    ]
    assert show(lake.home, "2024-01-01.csv", viewer=OWNER).problems == []


def test_words_on_a_lone_file_follow_it_into_a_cluster(lake):
    lake.write(*days(1, 1))
    lake.scan()
    annotate(lake.home, "2024-01-01.csv", Edit(description="Takings of the till"), viewer=OWNER)
    lake.write(*days(2, 3))
    lake.scan()
    assert show(lake.home, "sales", viewer=OWNER).description == "Takings of the till"
    assert [hit.kind for hit in search_datasets(lake.home, "takings", viewer=OWNER).results] == [
        "cluster"
    ]


def test_a_pinned_source_is_listed_and_read_by_its_workers(lake):
    lake.write("a.csv")
    lake.scan(near="rack-2")
    assert set(lake.home.executor().calls) == {
        ("list_folders", "rack-2"),
        ("read_member", "rack-2"),
    }


@pytest.mark.parametrize(
    ("module", "stage"), [(member_rows, "add_members"), (entry_rows, "update_changed")]
)
def test_a_scan_that_is_cut_short_is_taken_up(lake, monkeypatch, module, stage):
    monkeypatch.setattr(listing_blocks, "BLOCK_FILES", 4)
    lake.write("a.csv", *days(1, 9))
    with monkeypatch.context() as broken, pytest.raises(ZeroDivisionError):
        broken.setattr(module, stage, lambda *_: 1 / 0)
        lake.scan()
    scheduled_scans.rescan_due(lake.home)
    scheduled_scans.analyse_backlog(lake.home)
    assert {path: (one.members, one.rows) for path, one in lake.entries().items()} == {
        "a.csv": (1, 2),
        "sales/{date}.csv": (9, 18),
    }
    assert count_readings(lake.home) == 10


def test_kill_9_loses_nothing(lake):
    lake.write(*(f"{a}{b}x.csv" for a in "ghijklmnopqr" for b in "ghijklmnopqr"))
    command = [*GAZETTEER, "--home", lake.home.path, "data", "scan", lake.folder]
    with subprocess.Popen(
        command, env=os.environ | {"GAZETTEER_WORKERS": "1"}, stderr=subprocess.DEVNULL
    ) as process:
        wait_until(lambda: count_readings(lake.home), 180)
        process.send_signal(signal.SIGKILL)
    kept = count_readings(lake.home)
    assert lake.scan().analysed == 144 - kept
    assert [entry.rows for entry in lake.entries().values()] == [2] * 144


def test_important_datasets_do_not_wait_for_the_backlog(lake):
    lake.write("a.csv", "b.csv", "c.csv", "d.csv")
    lake.scan(list_only=True)
    with lake.home.write() as connection:
        connection.execute(update(datasets).filter_by(name="c.csv").values(annotated=True))
        connection.execute(update(datasets).filter_by(name="d.csv").values(centrality=5))
    scheduled_scans.analyse_important(lake.home)
    assert [entry.rows for entry in lake.entries().values()] == [None, None, 2, 2]


def test_a_server_scans_new_sources_and_rescans_on_a_schedule(lake):
    lake.home.settings = lake.home.settings.model_copy(update={"rescan_minutes": 0.01})
    lake.write("a.csv")
    add_source(lake.home, str(lake.folder))
    jobs = threading.Thread(target=run_jobs, args=(lake.home, COMPONENT.jobs))
    jobs.start()
    try:
        wait_until(lambda: count_readings(lake.home) == 1)
        shutil.copy(lake.folder / "a.csv", lake.folder / "b.csv")
        wait_until(lambda: count_readings(lake.home) == 2)
    finally:
        lake.home.stopping.set()
        jobs.join()
    assert list(lake.entries()) == ["a.csv", "b.csv"]


def test_the_sheets_of_a_workbook_are_not_said_to_be_split_from_each_other(lake, cli):
    lake.folder.mkdir(exist_ok=True)
    write_workbook(lake.folder / "two.xlsx", {"Zed": [["a"], [1]], "Abe": [["b"], [2]]})
    lake.scan()
    for sheet in ("Zed", "Abe"):
        assert cli.json("data", "show", f"two.xlsx#{sheet}")["pieces"] == []
