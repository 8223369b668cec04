"""What only the embedded index of columns has: flushes, merges, shortcuts and its files."""

import os
import random
import signal
import subprocess
import sys
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from sqlalchemy import delete

from gazetteer.core.db.outbox import enqueue
from gazetteer.core.errors import TooMuchError
from gazetteer.core.home import Home
from gazetteer.core.index.aggregations import Top
from gazetteer.core.index.columns import column_writer, phrase_plans, segment_merger, term_lookup
from gazetteer.core.index.columns.segment_builder import distinct_placings
from gazetteer.core.index.engine_protocol import ByField
from gazetteer.core.index.indexer import catch_up, open_index, rebuild
from gazetteer.core.query import tree
from tests.core.notes import NOTES, notes, write_notes
from tests.core.random_queries import matches, random_query, random_word


@pytest.fixture
def home(new_home_path):
    """The index is the same beside either database."""
    with Home(new_home_path, workers=1) as opened:
        yield opened


@pytest.mark.parametrize("seed", range(3))
def test_answers_stay_exact_through_flushes_merges_and_removals(home, monkeypatch, seed):
    monkeypatch.setattr(column_writer, "_HEAVIEST_BUILDER", 3000)
    monkeypatch.setattr(column_writer, "_FLUSHES_PER_MERGE", seed + 1)
    monkeypatch.setattr(segment_merger, "_HEAVIEST", 15_000)
    monkeypatch.setattr(segment_merger, "_AT_ONCE", 500)
    monkeypatch.setattr(term_lookup, "_WORTH_SEEKING", 5)
    monkeypatch.setattr(term_lookup, "_ENTRIES_PER_SEEK", 1)
    chance, rows = random.Random(seed), {}
    for size in (900, 1, 30, 5, 800, 2, 300):
        batch = [
            {
                "id": key,
                # Some are long, so that there are more placings than one byte can name.
                "text": " ".join(random_word(chance) for _ in range(chance.choice([1, 3, 8, 8]))),
                "author": chance.choice([*"uvwxy", None]),
                "day": chance.choice([None, *range(-20, 40)]),
            }
            for key in chance.sample(range(1, 2000), size)
        ]
        batch[0]["text"] = " ".join(random_word(chance) for _ in range(400))
        write_notes(home, batch)
        rows |= {row["id"]: row for row in batch}
        gone = chance.sample(sorted(rows), chance.choice([0, 3, len(rows) // 2]))
        with home.write() as connection:
            connection.execute(delete(notes).where(notes.c.id.in_(gone)))
            enqueue(connection, "notes", gone)
        rows = {key: row for key, row in rows.items() if key not in gone}
        index = open_index(home, NOTES)
        for _ in range(15):
            query = random_query(chance)
            expected = sorted(key for key, row in rows.items() if matches(query, row))
            assert index.search(query, ByField("id", False), 2000).ids == expected, query
            words = Counter(word for key in expected for word in set(rows[key]["text"].split()))
            counted = index.aggregate(query, {"all": Top("words", 1000)})["all"]
            assert {bucket.key: bucket.total for bucket in counted} == words
            some = chance.sample(range(2100), 50)
            among = tree.And((query, tree.AnyOf("id", tuple(some))))
            assert index.count(among) == len(set(some) & set(expected))


def test_many_small_commits_leave_few_files(home):
    for key in range(1, 41):
        write_notes(home, [{"id": key, "text": f"fox w{key}"}])
        catch_up(home, NOTES)
    assert open_index(home, NOTES).count(tree.Term("text", "fox")) == 40
    assert len(list(home.path.glob("index/*/*"))) <= 12


def test_a_long_rebuild_keeps_few_files_open(home, monkeypatch):
    monkeypatch.setattr(column_writer, "_HEAVIEST_BUILDER", 1)
    monkeypatch.setattr(column_writer, "_FLUSHES_PER_MERGE", 4)
    write_notes(home, [{"id": key, "text": f"fox w{key}"} for key in range(1, 41)])
    segments = []

    def note_segments(*_):
        segments.append(len(list(home.path.glob("index/*/*.segment"))))

    assert rebuild(home, replace(NOTES, batch_size=1), note_segments) == 40
    assert max(segments) <= 8
    assert open_index(home, NOTES).count(tree.Term("text", "fox")) == 40


def test_a_row_that_can_stand_in_too_many_ways_is_refused(home, monkeypatch):
    monkeypatch.setattr(phrase_plans, "_MOST_WAYS", 1000)
    write_notes(home, [{"id": 1, "text": " ".join(["ab", "ac"] * 50)}])
    index = open_index(home, NOTES)
    assert index.count(tree.Row("text", (("a*",),) * 3, slop=1)) == 1
    with pytest.raises(TooMuchError):
        index.count(tree.Row("text", (("a*",),) * 3, slop=5))


def test_placings_are_told_apart_beyond_64_bits():
    placed = np.random.default_rng(0).choice([0, 1, 2**26], (6, 3000)).astype(np.uint32)
    codes, placings = distinct_placings(placed)
    assert (placings[:, codes] == placed).all()
    assert placings.shape == np.unique(placed, axis=1).shape


def test_an_index_may_have_no_words_at_all(home):
    write_notes(home, [{"id": 1}, {"id": 2, "text": ""}])
    catch_up(home, NOTES)
    write_notes(home, [{"id": 3}])
    index = open_index(home, NOTES)
    assert index.count(tree.Not(tree.Prefix("text", ""))) == 3
    assert index.aggregate(tree.Everything(), {"top": Top("words")})["top"] == []


_KILLED_AT = """
import os, signal, sys
from gazetteer.core.home import Home
from gazetteer.core.index.columns import column_writer
from gazetteer.core.index.indexer import catch_up
from tests.core.notes import NOTES

setattr(column_writer, sys.argv[2], lambda *_: os.kill(os.getpid(), signal.SIGKILL))
if sys.argv[2] == "delete_unused":
    kill, calls = column_writer.delete_unused, iter([False, True])
    column_writer.delete_unused = lambda *_: next(calls) and kill()
catch_up(Home(sys.argv[1]), NOTES)
"""


@pytest.mark.parametrize("step", ["save_snapshot", "delete_unused"])
def test_a_kill_before_or_after_the_manifest_loses_and_doubles_nothing(tmp_path, step):
    with Home(tmp_path) as home:
        write_notes(home, [{"id": key, "text": "fox"} for key in (1, 2)])
        catch_up(home, NOTES)
        write_notes(home, [{"id": key, "text": "fox hen"} for key in (2, 3)])
    paths = {"PYTHONPATH": os.pathsep.join(sys.path)}
    killed = subprocess.run(
        [sys.executable, "-c", _KILLED_AT, tmp_path, step], env=os.environ | paths, check=False
    )
    assert killed.returncode == -signal.SIGKILL
    with Home(tmp_path) as home:
        counted = open_index(home, NOTES).aggregate(tree.Everything(), {"top": Top("words")})
    assert [bucket[:2] for bucket in counted["top"]] == [("fox", 3), ("hen", 2)]
    assert len(list(tmp_path.glob("index/*/*.segment"))) == 1
