import importlib
from pathlib import Path

import polars as pl
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import Boolean, Column, LargeBinary, MetaData, Table, Text, select

import gazetteer
from gazetteer.core.db.core_tables import Id, OrderedText, metadata
from gazetteer.core.db.database import among, begins_with, get_fact, set_fact
from gazetteer.core.db.dataframes import insert_frame, read_batch_frame, read_frame
from gazetteer.core.errors import StorageError
from gazetteer.core.home import DATABASE_FILE, Home


@pytest.mark.filterwarnings("ignore:Skipped unsupported reflection")
def test_migrations_build_the_declared_schema(home):
    root = Path(gazetteer.__file__).parent
    for file in [*root.rglob("*tables.py"), *root.rglob("db_schema.py")]:
        importlib.import_module(".".join(file.relative_to(root.parent).with_suffix("").parts))
    with home.read() as connection:
        # Query plans show whether the indexes on expressions are there.
        declared = {"include_name": lambda name, *_: not (name or "").startswith("ex_")}
        context = MigrationContext.configure(connection, opts=declared)
        assert compare_metadata(context, metadata) == []


def test_frames_keep_every_value(home):
    columns = [Column("text", Text), Column("raw", LargeBinary), Column("flag", Boolean)]
    table = Table("kept", MetaData(), Column("id", Id, primary_key=True), *columns)
    frame = pl.DataFrame(
        {
            "id": range(2**62, 2**62 + 120),
            "text": ["", None, 'a,"b"\n\\.', "\\N", "é?%s", "NULL", "\U0001f600\x01", "[1]"] * 15,
            "raw": [b"", None, b"\0\xff"] * 40,
            "flag": [True, False, None] * 40,
        }
    )
    with home.write() as connection:
        table.create(connection)
        insert_frame(connection, table, frame.head(7))
        insert_frame(connection, table, frame, skip_existing=True)
        chosen = among(connection, table.c.id, [*frame["id"], *range(50_000)])
        assert read_frame(connection, select(table).where(chosen).order_by(table.c.id)).equals(
            frame
        )
        assert (
            read_frame(connection, select(table).where(among(connection, table.c.text, []))).schema
            == frame.schema
        )
        short = select(*table.c["id", "text", "flag"])
        assert read_batch_frame(connection, short).sort("id").equals(frame.drop("raw"))
        for few in (frame[:0], frame[1:2]):
            theirs = short.where(among(connection, table.c.id, few["id"].to_list()))
            found = read_batch_frame(connection, theirs)
            assert (found.schema, found.rows()) == (few.drop("raw").schema, few.drop("raw").rows())


def test_frames_add_to_what_is_there(home):
    table = Table("tally", MetaData(), Column("word", Text, primary_key=True), Column("uses", Id))
    with home.write() as connection:
        table.create(connection)
        for words in (["a", "b"], ["b", "c"]):
            insert_frame(connection, table, pl.DataFrame({"word": words, "uses": 2}), add_to="uses")
        assert connection.execute(select(table).order_by(table.c.word)).all() == [
            ("a", 2),
            ("b", 4),
            ("c", 2),
        ]


def test_a_beginning_is_matched_to_the_letter(home):
    paths = Table("paths", MetaData(), Column("path", OrderedText))
    texts = ["/a", "/a_", "/a_/é", "/a_😀", "/A_b", "/ab", "/a`", "/b"]
    with home.write() as connection:
        paths.create(connection)
        connection.execute(paths.insert(), [{"path": text} for text in texts])
        found = connection.scalars(select(paths).where(begins_with(paths.c.path, "/a_")))
        assert sorted(found) == ["/a_", "/a_/é", "/a_😀"]


def test_a_read_is_one_snapshot_and_a_failed_write_leaves_nothing(home):
    with home.read() as reader:
        assert get_fact(reader, "colour") is None
        with home.write() as writer:
            set_fact(writer, "colour", "red")
        assert get_fact(reader, "colour") is None
    with pytest.raises(ZeroDivisionError), home.write() as writer:
        set_fact(writer, "colour", "blue")
        raise ZeroDivisionError
    with home.read() as reader:
        assert get_fact(reader, "colour") == "red"


def test_a_newer_home_is_refused(tmp_path):
    with Home(tmp_path) as home, home.write() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(StorageError, match="newer Gazetteer"):
        Home(tmp_path)


def test_a_damaged_record_says_what_to_do(tmp_path):
    (tmp_path / DATABASE_FILE).write_bytes(b"not a database" * 100)
    with pytest.raises(StorageError, match="gazetteer restore"):
        Home(tmp_path)
