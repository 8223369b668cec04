import os
import shutil

import pytest
from sqlalchemy import func, select, update

from gazetteer.core.access.viewer import OWNER
from gazetteer.core.db.core_tables import step_statuses
from gazetteer.data.annotations.annotation_store import Annotation, save
from gazetteer.data.dataset_page.show import show
from gazetteer.data.db_schema.catalog_tables import datasets, members, readings, sources
from gazetteer.data.scan import analysis_steps, garbage_collection
from gazetteer.data.scan.run_scan import confirm_listing, scan
from gazetteer.data.scan.source_registry import change_source, list_sources, remove_source
from tests.support.scanning import days

FILES = ["a.csv", "b.csv", "c.csv", "sub/d.csv"]


@pytest.fixture
def scanned(lake):
    lake.write(*FILES)
    lake.scan()
    return lake


def collect(lake, grace_hours=0):
    lake.home.settings = lake.home.settings.model_copy(update={"gc_grace_hours": grace_hours})
    return garbage_collection.collect_garbage(lake.home)


def rows_left(lake):
    with lake.home.read() as connection:
        return [
            connection.scalar(select(func.count()).select_from(one))
            for one in (members, readings, step_statuses)
        ]


def test_marked_then_removed_and_back_with_its_words(scanned):
    key = scanned.entries()["a.csv"].id
    with scanned.home.write() as connection:
        save(connection, key, Annotation(description="Till receipts"), "ada")
    scanned.delete("a.csv")
    scanned.scan()
    assert show(scanned.home, "a.csv", viewer=OWNER).state == "marked"
    assert collect(scanned, 24).model_dump() == {
        "marked": 0,
        "unmarked": 0,
        "removed": 0,
        "waiting": 1,
    }
    assert collect(scanned).removed == 1
    assert (list(scanned.entries()), rows_left(scanned)) == (FILES[1:], [3, 3, 3])
    scanned.write("a.csv")
    scanned.scan()
    back = show(scanned.home, "a.csv", viewer=OWNER)
    assert (back.id, back.description, back.rows) == (key, "Till receipts", 2)


def test_a_marked_entry_that_returns_is_spared(scanned, tmp_path):
    shutil.move(scanned.folder / "a.csv", tmp_path)
    scanned.scan()
    shutil.move(tmp_path / "a.csv", scanned.folder)
    scanned.scan()
    assert (collect(scanned).removed, list(scanned.entries())) == (0, FILES)


def test_an_entry_is_unmarked_when_the_rule_no_longer_holds(scanned, monkeypatch):
    scanned.delete("a.csv")
    scanned.scan()
    monkeypatch.setattr(garbage_collection, "is_linked", lambda: datasets.c.id < 0)
    assert collect(scanned).model_dump() == {"marked": 0, "unmarked": 1, "removed": 0, "waiting": 0}


def test_a_source_that_is_down_loses_nothing(scanned, tmp_path):
    scanned.folder.rename(tmp_path / "away")
    assert "No such file" in scan(scanned.home).sources[0].error
    assert (collect(scanned).removed, list(scanned.entries())) == (0, FILES)
    (tmp_path / "away").rename(scanned.folder)
    assert scan(scanned.home).sources[0].state == "ok"


def test_a_listing_in_which_most_vanishes_is_held(scanned):
    scanned.delete(*FILES[:3])
    scanned.write("new.csv")
    for _ in range(2):
        source = scanned.scan().sources[0]
        assert (source.state, source.held, collect(scanned).removed, len(scanned.entries())) == (
            "held",
            3,
            0,
            5,
        )
    assert confirm_listing(scanned.home, source.id).state == "ok"
    assert (collect(scanned).removed, list(scanned.entries())) == (3, ["new.csv", "sub/d.csv"])


def test_an_empty_mount_point_is_held(scanned):
    shutil.rmtree(scanned.folder)
    scanned.folder.mkdir()
    assert (scanned.scan().sources[0].held, collect(scanned).removed) == (4, 0)


def test_a_folder_that_cannot_be_listed_loses_nothing(scanned, monkeypatch):
    real = os.open

    def refusing(path, *flags):
        if str(path).endswith("/sub"):
            raise PermissionError(13, "Permission denied")
        return real(path, *flags)

    monkeypatch.setattr(os, "open", refusing)
    scanned.scan()
    assert (collect(scanned).removed, list(scanned.entries())) == (0, FILES)
    assert show(scanned.home, "d.csv", viewer=OWNER).problems == [
        "The folder cannot be listed: Permission denied"
    ]


def test_an_unmounted_disk_inside_a_source_loses_nothing(scanned):
    with scanned.home.write() as connection:
        connection.execute(update(sources).values(mounts=[f"{scanned.folder}/sub"]))
    scanned.delete("sub/d.csv")
    scanned.scan()
    assert (collect(scanned).removed, list(scanned.entries())) == (0, FILES)


def test_a_new_exclude_pattern_deletes_nothing_until_confirmed(scanned):
    change_source(scanned.home, str(scanned.folder), excludes=["sub", "a.*"])
    scanned.write("a.csv", text="x\n1\n")
    result = scanned.scan()
    assert (result.analysed, result.sources[0].excluded, collect(scanned).removed) == (0, 2, 0)
    confirm_listing(scanned.home, str(scanned.folder), excluded=True)
    assert (collect(scanned).removed, list(scanned.entries())) == (2, ["b.csv", "c.csv"])


def test_members_that_go_leave_no_rows(lake):
    lake.write(*days(1, 4))
    lake.scan()
    lake.delete(*days(4, 4))
    lake.scan()
    # One status is the cluster's.
    assert (lake.entries()["sales/{date}.csv"].rows, rows_left(lake)) == (6, [3, 3, 4])


def test_removal_during_analysis_leaves_no_rows(lake, monkeypatch):
    lake.write("a.csv")
    source = lake.scan(list_only=True).sources[0]
    executor = lake.home.executor()
    submit = executor.submit

    def remove_meanwhile(*arguments, **options):
        remove_source(lake.home, source.id)
        return submit(*arguments, **options)

    monkeypatch.setattr(executor, "submit", remove_meanwhile)
    analysis_steps.analyse_due(lake.home)
    assert (rows_left(lake), list_sources(lake.home).total, lake.entries()) == ([0, 0, 0], 0, {})


def test_a_scan_says_why_excluded_files_stay(lake, cli):
    lake.write("orders.csv", "old/returns.csv")
    lake.scan()
    said = cli("data", "scan", lake.folder, "--exclude", "old").out
    assert "1 excluded file is still in the catalog" in said
    assert "gazetteer data sources confirm 1 --excluded" in said
