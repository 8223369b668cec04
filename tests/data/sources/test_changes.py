"""Recording only what changed, and hearing of changes."""

import errno
import os
import random
import shutil
import struct
import threading
from contextlib import contextmanager
from pathlib import Path

from gazetteer.core.home import Home
from gazetteer.core.patterns import families
from gazetteer.data.scan import watched_sources
from gazetteer.data.scan.changes import changed_blocks
from gazetteer.data.scan.run_scan import scan_source
from gazetteer.data.scan.source_registry import add_source, get_source
from gazetteer.data.scan.watched_sources import record_changes, watch_sources
from gazetteer.data.sources import frame_spill, listing_blocks
from gazetteer.data.sources.files import folder_events, local_lister
from gazetteer.data.sources.files.folder_events import SettlingPaths
from tests.support.random_lakes import add_files, catalog_of, change_at_random
from tests.support.scanning import InProcess, days
from tests.support.services import wait_until


def listed(home, folder):
    scan_source(home, add_source(home, str(folder)).id, list_only=True)
    return catalog_of(home)


def test_scans_and_events_in_small_blocks_equal_one_fresh_scan(lake, tmp_path, monkeypatch):
    chance = random.Random(1)
    monkeypatch.setattr(families, "_POOL_SIZE", 4)
    add_files(lake.folder, chance, 150)
    with monkeypatch.context() as small:
        small.setattr(listing_blocks, "BLOCK_FILES", 30)
        small.setattr(local_lister, "PAGE_SIZE", 8)
        small.setattr(frame_spill, "MOST_ROWS_HELD", 50)
        small.setattr(changed_blocks, "MOST_DECIDED_AT_ONCE", 100)
        listed(lake.home, lake.folder)
        for by_events in (True, False):
            changed = [
                str(path) for _ in range(4) for path in change_at_random(lake.folder, chance)
            ]
            record_changes(lake.home, 1, changed) if by_events else listed(lake.home, lake.folder)
    with Home(tmp_path / "fresh") as fresh:
        fresh.executor = lake.home.executor
        assert catalog_of(lake.home) == listed(fresh, lake.folder)


def test_one_new_file_leaves_other_blocks_alone_and_the_cache_may_be_lost(lake, monkeypatch):
    monkeypatch.setattr(listing_blocks, "BLOCK_FILES", 8)
    lake.write(*days(1, 24))
    listed(lake.home, lake.folder)
    read, files = set(), listing_blocks.Listing.files
    monkeypatch.setattr(
        listing_blocks.Listing, "files", lambda self, low: read.add(low) or files(self, low)
    )
    lake.write(*days(25, 25))
    listed(lake.home, lake.folder)
    assert (len(read), lake.sizes()) == (1, {"sales/{date}.csv": 25})
    (lake.home.path / "cache" / "listing-1.db").write_text("damaged " * 999)
    lake.delete(*days(1, 1))
    record_changes(lake.home, 1, [f"{lake.folder}/elsewhere.csv"])
    assert lake.sizes() == {"sales/{date}.csv": 24}


def test_events_follow_tool_folders_and_links(lake, tmp_path):
    lake.write("a.csv", "b.csv", "c.csv", "env/x.csv")
    listed(lake.home, lake.folder)

    def after(*paths):
        record_changes(lake.home, 1, [str(lake.folder / path) for path in paths])
        return set(lake.entries()) - {"a.csv", "b.csv", "c.csv"}

    lake.write("env/pyvenv.cfg", "env/y.csv", "../far/z.csv")
    assert after("env/pyvenv.cfg") == after("env/y.csv") == set()
    (lake.folder / "link").symlink_to(tmp_path / "far")
    assert after("link") == {"link/z.csv"}


def test_an_access_control_list_closes_a_file(lake, monkeypatch):
    monkeypatch.setattr(local_lister, "everyone_reaches", lambda _: True)
    lake.write("open.csv", "shut.csv")
    lake.folder.chmod(0o755)
    rights = [(1, 6, 0), (2, 0, 4711), (4, 4, 0), (16, 4, 0), (32, 4, 0)]
    packed = struct.pack("<I", 2) + b"".join(struct.pack("<HHI", *one) for one in rights)
    (lake.folder / "open.csv").chmod(0o644)
    os.setxattr(lake.folder / "shut.csv", "system.posix_acl_access", packed)
    public = [row for row in listed(lake.home, lake.folder) if "'everyone'" in row]
    assert ["open.csv" in row for row in public] == [True]


def test_a_path_is_given_once_it_has_settled(monkeypatch):
    paths = SettlingPaths("/")
    paths.add("/closed", 0)
    paths.add("/open", 0, is_open=True)
    assert [paths.take(now) for now in (0.1, 1, 2, 4)] == [[], ["/closed"], [], ["/open"]]
    given = {"/log": 0, "/rewritten": 0}
    for now in range(10, 250):
        paths.add("/log", now, is_open=True)
        paths.add("/rewritten", now)
        for path in paths.take(now + 0.9):
            given[path] += 1
    assert given == {"/log": 3, "/rewritten": 13}
    monkeypatch.setattr(folder_events, "MOST_PATHS", 2)
    burst = SettlingPaths("/")
    for name in "abc":
        burst.add(f"/{name}", 0)
    assert burst.take(1) == ["/"]


@contextmanager
def watching(home):
    thread = threading.Thread(target=watch_sources, args=(home,))
    thread.start()
    try:
        yield
    finally:
        home.stopping.set()
        thread.join()


def test_a_watched_folder_that_holds_the_home(lake, monkeypatch):
    monkeypatch.setattr(folder_events, "_QUIET_SECONDS", 0.05)
    heard, record = [], record_changes
    monkeypatch.setattr(
        watched_sources, "record_changes", lambda *given: heard.extend(given[2]) or record(*given)
    )
    lake.write("a.csv", "b.csv", "c.csv", "old/d.csv", "gone/e.csv")
    with Home(lake.folder / "home") as lake.home, monkeypatch.context() as patch:
        patch.setattr(lake.home, "executor", lambda lane="main": InProcess())
        add_source(lake.home, str(lake.folder), excludes=["*.tmp"])
        with watching(lake.home):
            key = wait_until(lambda: lake.entries().get("old/d.csv")).id
            assert get_source(lake.home, 1).watched
            lake.write(".git/x.csv", "y.tmp", os.fsdecode(b"deep/er/caf\xe9.csv"))
            (lake.folder / "old").rename(lake.folder / "new")
            shutil.rmtree(lake.folder / "gone")
            now = {"a.csv", "b.csv", "c.csv", "new/d.csv", r"deep/er/caf\xe9.csv"}
            wait_until(lambda: set(lake.entries()) == now)
        assert lake.entries()["new/d.csv"].id == key
    assert not {"x.csv", "y.tmp", "gazetteer.db-wal"} & {Path(path).name for path in heard}


def test_running_out_of_watches_is_said(lake, monkeypatch):
    def refuse(*_, **__):
        raise OSError(errno.ENOSPC, "inotify watch limit reached")

    monkeypatch.setattr(folder_events.Observer, "schedule", refuse)
    add_source(lake.home, str(lake.folder))
    with watching(lake.home):
        assert "max_user_watches" in wait_until(lambda: get_source(lake.home, 1).notes)[0]
        assert not get_source(lake.home, 1).watched
