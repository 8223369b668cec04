import json
import resource
import secrets
import shutil
import sqlite3
import subprocess
import sys
import threading
import time
import zipfile
from contextlib import closing
from functools import partial
from pathlib import Path

import pytest

from gazetteer.core.access.users import add_user, list_users
from gazetteer.core.access.viewer import OWNER
from gazetteer.core.db import migrations
from gazetteer.core.db.database import Database, get_fact, set_fact
from gazetteer.core.errors import StorageError
from gazetteer.core.home import DATABASE_FILE, Home
from gazetteer.core.recovery.backup import MANIFEST, RECORD, back_up
from gazetteer.core.recovery.marker_files import RECORDS_MARK, SCRATCH_PREFIX
from gazetteer.core.recovery.restore import restore_database
from gazetteer.core.recovery.scratch import remove_abandoned
from gazetteer.core.recovery.snapshots import keep_snapshots, list_snapshots
from gazetteer.data.curation.annotate import Edit, register
from gazetteer.demo.generated_articles import generate_articles
from gazetteer.news.io.importer import import_frames
from tests.support.commands import GAZETTEER, CommandLine


class Elsewhere(CommandLine):
    """The command line on a home that has not been opened."""

    def __init__(self, path, capsys):
        self.home, self.path, self.capsys = self, path, capsys


@pytest.fixture
def other(tmp_path, capsys):
    return Elsewhere(tmp_path / "other home", capsys)


@pytest.fixture
def backup(home, cli, tmp_path):
    import_frames(home, generate_articles(300))
    add_user(home, "ada", None)
    (home.folder("results") / "frozen é.bin").write_bytes(b"kept")
    (home.folder("cache") / "derived.bin").write_bytes(b"not kept")
    cli.json("backup", tmp_path / "backup.zip")
    return tmp_path / "backup.zip"


def names(path):
    with Home(path) as home:
        return [user.name for user in list_users(home).users]


def articles(command_line):
    status = command_line.json("status")
    return status["totals"]["articles"], next(
        i["documents"] for i in status["indexes"] if i["index"] == "articles"
    )


def test_a_backup_restores_the_record_the_files_and_the_index(home, backup, other):
    assert other.json("restore", backup)["previous"] is None
    assert (other.path / "results" / "frozen é.bin").read_bytes() == b"kept"
    assert not (other.path / "cache" / "derived.bin").exists()
    assert articles(other) == (300, 300)
    assert names(other.path) == ["ada"]
    assert not [
        path for path in (backup, other.path, *other.path.iterdir()) if path.stat().st_mode & 0o077
    ]


def test_nothing_is_overwritten_by_accident(home, backup, cli, tmp_path):
    add_user(home, "later", None)
    (tmp_path / "notes.txt").write_text("mine")
    assert [cli("backup", backup).code, cli("backup", tmp_path / "notes.txt", "--force").code] == [
        2,
        2,
    ]
    refused = cli("restore", backup)
    assert (refused.code, "--force" in refused.err, names(home.path)) == (2, True, ["ada", "later"])
    previous = cli.json("restore", backup, "--force")["previous"]
    assert (names(home.path), articles(cli)) == (["ada"], (300, 300))
    cli.json("restore", previous, "--force")
    assert names(home.path) == ["ada", "later"]


def test_a_backup_replaces_a_home_whose_pages_have_another_size(backup, other):
    with Home(other.path) as older:
        add_user(older, "grace", None)
    with closing(sqlite3.connect(other.path / DATABASE_FILE)) as database:
        database.executescript(
            "PRAGMA journal_mode = DELETE; PRAGMA page_size = 4096; VACUUM;"
            "PRAGMA journal_mode = WAL"
        )
    previous = other.json("restore", backup, "--force")["previous"]
    assert (names(other.path), articles(other)) == (["ada"], (300, 300))
    newer = other.path.with_name("newer")
    assert names(newer) == []
    restore_database(Path(previous), newer, replace=True)
    assert names(newer) == ["grace"]


def test_a_backup_is_one_moment_though_work_goes_on(home, tmp_path):
    def write_pairs():
        count = 0
        while not home.stopping.is_set():
            with home.write() as connection:
                for name in ("first", "last"):
                    set_fact(connection, name, [count] * 5000)
            count += 1

    writer = threading.Thread(target=write_pairs)
    writer.start()
    seen = set()
    try:
        while len(seen) < 3:
            back_up(
                home.path,
                home.database,
                tmp_path / "b.zip",
                replace=True,
                progress=lambda *_: time.sleep(0.01),
            )
            restored = restore_database(tmp_path / "b.zip", tmp_path / "restored")
            with (
                closing(Database(Path(restored.home, DATABASE_FILE))) as copy,
                copy.read() as connection,
            ):
                assert get_fact(connection, "first") == get_fact(connection, "last")
                seen.add(str(get_fact(connection, "first")))
    finally:
        home.stopping.set()
        writer.join()


def test_what_is_no_whole_backup_is_refused_and_changes_nothing(home, backup, cli, tmp_path):
    whole = backup.read_bytes()
    with zipfile.ZipFile(backup) as archive, zipfile.ZipFile(tmp_path / "newer", "w") as newer:
        newer.writestr(
            MANIFEST, json.dumps(json.loads(archive.read(MANIFEST)) | {"format": "9999"})
        )
        newer.writestr(RECORD, b"")
    (tmp_path / "cut").write_bytes(whole[: len(whole) // 2])
    (tmp_path / "altered").write_bytes(whole[:3000] + bytes(64) + whole[3064:])
    (tmp_path / "empty").touch()
    add_user(home, "later", None)
    for name, reason in {
        "newer": "newer",
        "cut": "not a whole",
        "altered": "damaged",
        "empty": "not a whole",
        "none": "Cannot read",
    }.items():
        ran = cli("restore", tmp_path / name, "--force")
        assert (ran.code, reason in ran.err) == (2, True), ran.err
    assert names(home.path) == ["ada", "later"]


def test_a_home_that_cannot_be_opened_is_restored_and_its_remains_kept(backup, other):
    other.path.mkdir()
    (other.path / "gazetteer.db").write_bytes(b"no database" * 1000)
    assert "gazetteer restore" in other("status").err
    assert other("restore", backup).code == 2
    previous = Path(other.json("restore", backup, "--force")["previous"])
    assert (previous / "gazetteer.db").read_bytes().startswith(b"no database")
    assert articles(other) == (300, 300)


def test_a_restored_home_never_leads_to_the_servers_of_the_original(tmp_path, other):
    with Home(tmp_path / "home") as home:
        (home.path / "gazetteer.toml").write_text(
            '\ufeffdatabase_url = "postgresql:///live"\r\nsnapshots_kept = 3\n'
        )
        back_up(home.path, home.database, tmp_path / "backup.zip")
    assert "commented out" in other("restore", tmp_path / "backup.zip").out
    with Home(other.path) as restored:
        assert (restored.settings.database_url, restored.settings.snapshots_kept) == (None, 3)


@pytest.mark.services
def test_a_home_moves_to_postgres_and_back(backup, cli, other, postgres, tmp_path, capsys):
    url = postgres.new_database()
    assert cli.json("copy-to", url)["rows"]["articles"] == 300
    assert "is in use already" in cli("copy-to", url).err
    other.path.mkdir()
    (other.path / "gazetteer.toml").write_text(f"database_url = '{url}'")
    other.json("users", "add", "later", "--no-password")
    assert articles(other) == (300, 300)

    other.json("backup", tmp_path / "of postgres.zip")
    embedded = Elsewhere(tmp_path / "embedded", capsys)
    embedded.json("restore", tmp_path / "of postgres.zip")
    assert (articles(embedded), names(embedded.path)) == ((300, 300), ["ada", "later"])

    other.json("restore", backup, "--force")
    assert (articles(other), names(other.path)) == ((300, 300), ["ada"])


def test_snapshots_come_when_due_and_the_newest_are_kept(tmp_path):
    with Home(tmp_path) as home:
        keep_snapshots(home)
        assert list_snapshots(tmp_path).total == 0
        add_user(home, "ada", None)
        keep_snapshots(home)
        keep_snapshots(home)
    [first] = list_snapshots(tmp_path).snapshots
    with Home(tmp_path, snapshot_hours=1e-9, snapshots_kept=2) as home:
        keep_snapshots(home)
        keep_snapshots(home)
    kept = list_snapshots(tmp_path).snapshots
    assert [snapshot.taken_at > first.taken_at for snapshot in kept] == [True, True]


def test_a_migration_takes_a_snapshot_of_the_old_format_first(home, tmp_path, monkeypatch, other):
    add_user(home, "ada", None)
    old = migrations.revisions()[-1]
    newer = shutil.copytree(Path(migrations.__file__).parent, tmp_path / "migrations")
    (newer / "versions" / "9000_more.py").write_text(
        f"from alembic import op\nrevision, down_revision = '9000', '{old}'\n"
        "def upgrade(): op.execute(\"UPDATE users SET name = 'migrated ' || name\")\n"
    )
    monkeypatch.setattr(migrations, "_FOLDER", newer)
    assert names(home.path) == ["migrated ada"]
    [snapshot] = list_snapshots(home.path).snapshots
    assert (snapshot.reason, other.json("restore", snapshot.file)["format"]) == ("migration", old)
    assert names(other.path) == ["migrated ada"]


def test_a_damaged_index_is_built_again(home, backup, cli):
    for file in (home.path / "index").rglob("*.*"):
        if file.is_file():
            file.write_bytes(b"damaged")
    assert articles(cli) == (300, 300)


def test_a_full_disk_is_named_and_loses_nothing_committed(home, backup, cli, tmp_path):
    if home.settings.database_url:
        pytest.skip("the database is on another disk")

    def on_a_full_disk(*arguments):
        # The kernel refuses any write past this size in a file, as it does when no space is left.
        def fill():
            resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

        command = [*GAZETTEER, "--home", home.path, *arguments]
        ran = subprocess.run(command, preexec_fn=fill, capture_output=True, text=True)
        assert (ran.returncode, "disk space" in ran.stderr, "Traceback" in ran.stderr) == (
            1,
            True,
            False,
        ), ran.stderr

    next(generate_articles(20_000, seed=1)).write_parquet(tmp_path / "more.parquet")
    on_a_full_disk("news", "import", tmp_path / "more.parquet")
    on_a_full_disk("backup", tmp_path / "second.zip")
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        "backup.zip",
        "home",
        "more.parquet",
    ]
    assert articles(cli) == (300, 300)


@pytest.mark.parametrize("size", [None, 0, 1])
@pytest.mark.parametrize("has_mark", [True, False])
def test_a_lost_record_is_never_taken_for_a_new_home(other, size, has_mark):
    other.json("users", "add", "ada", "--no-password")
    snapshot = other.json("backup")["file"]
    record = other.path / DATABASE_FILE
    if not record.exists():
        pytest.skip("the database is on a server")
    record.unlink() if size is None else record.write_bytes(record.read_bytes()[:size])
    if not has_mark:
        (other.path / RECORDS_MARK).unlink()
    for _ in range(2):
        ran = other("status")
        assert (ran.code, f"gazetteer restore {snapshot}" in ran.err) == (1, True)
    other.json("restore", snapshot, "--force")
    assert names(other.path) == ["ada"]


@pytest.mark.services
def test_an_emptied_database_is_refused_and_a_new_one_is_not(tmp_path, postgres):
    url = postgres.new_database()
    with Home(tmp_path, database_url=url) as home, home.write() as connection:
        connection.exec_driver_sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    with pytest.raises(StorageError, match="had its data there"):
        Home(tmp_path, database_url=url)
    Home(tmp_path, database_url=postgres.new_database()).close()


def killed_in(function, home_path, *arguments):
    """Runs a command, which is killed as it calls that function of `gazetteer.core.recovery`."""
    module, name = function.split(".")
    code = (
        f"import os, sys, gazetteer.core.recovery.{module} as module, gazetteer.cli.main as cli\n"
        f"module.{name} = lambda *_: os.kill(os.getpid(), 9)\ncli.main()"
    )
    assert (
        subprocess.run([sys.executable, "-c", code, "--home", home_path, *arguments]).returncode
        == -9
    )


@pytest.mark.parametrize("function", ["restore.copy_database", "restore._place_files"])
def test_a_killed_restore_is_named_and_can_be_run_again(backup, other, function):
    killed_in(function, other.path, "restore", backup)
    ran = other("status")
    assert (ran.code, f"gazetteer restore {backup}" in ran.err) == (1, True)
    other.json("restore", backup)
    assert ((other.path / "results" / "frozen é.bin").read_bytes(), articles(other)) == (
        b"kept",
        (300, 300),
    )
    assert list(other.path.glob(f"{SCRATCH_PREFIX}*")) == []


def test_the_next_command_removes_what_a_killed_backup_left_and_spares_a_running_one(
    home, cli, tmp_path
):
    killed_in("backup._pack_record", home.path, "backup", tmp_path / "b.zip")
    assert len(list(tmp_path.glob(f"{SCRATCH_PREFIX}*/{DATABASE_FILE}"))) == 1
    cli.json("users", "list")
    assert list(tmp_path.rglob(f"{SCRATCH_PREFIX}*")) == []
    back_up(
        home.path,
        home.database,
        tmp_path / "b.zip",
        progress=lambda *_: remove_abandoned(home.path),
    )
    assert zipfile.is_zipfile(tmp_path / "b.zip")


@pytest.mark.parametrize("name", ["out", "out.nt"])
def test_a_failed_export_names_its_cause(home, cli, tmp_path, name):
    for number in range(300):
        register(
            home, f"/lake/{number}.csv", Edit(description=secrets.token_hex(300)), viewer=OWNER
        )
    command = [*GAZETTEER, "--home", home.path, "data", "export", tmp_path / name]
    limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (50_000, 50_000))
    ran = subprocess.run(command, preexec_fn=limit, capture_output=True, text=True)
    assert (ran.returncode, "Cannot write" in ran.stderr, "File too large" in ran.stderr) == (
        1,
        True,
        True,
    ), ran.stderr
