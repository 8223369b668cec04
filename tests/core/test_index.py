"""The contract of the index, which every engine must keep."""

import multiprocessing.connection
import random
import threading
from collections import Counter
from contextvars import copy_context
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import product

import polars as pl
import pytest
from sqlalchemy import delete, insert, select

from gazetteer.core.db.core_tables import outbox
from gazetteer.core.db.outbox import enqueue, lag
from gazetteer.core.errors import StorageError
from gazetteer.core.home import Home
from gazetteer.core.index import stoppable_search
from gazetteer.core.index.aggregations import Histogram, Intervals, Span, Top
from gazetteer.core.index.engine_protocol import ByField, ByScore
from gazetteer.core.index.index_definition import FieldKind
from gazetteer.core.index.indexer import catch_up, index_version, open_index, rebuild
from gazetteer.core.query import tree
from gazetteer.core.query.proximity import match_row
from gazetteer.core.time_limit import TimeUpError, countdown
from tests.core.notes import NOTES, RANKED_NOTES, notes, write_notes
from tests.core.random_queries import matches, random_query, random_word

SERVERS = ["postgres", "opensearch"]


@pytest.fixture(params=[NOTES, RANKED_NOTES], ids=["unranked", "ranked"])
def either(request):
    return request.param


def found(home, query, definition=NOTES):
    return sorted(open_index(home, definition).search(query, ByField("id"), 100).ids)


def places(slot, words):
    return [at for at, word in enumerate(words) if any(fnmatchcase(word, each) for each in slot)]


def has_row(slots, slop, words):
    for chosen in product(*(places(slot, words) for slot in slots)):
        moves = [at - order for order, at in enumerate(chosen)]
        if len(set(chosen)) == len(chosen) and max(moves) - min(moves) <= slop:
            return True
    return False


def starts(slots, words):
    return [at for at in range(len(words)) if has_row(slots, 0, words[at : at + len(slots)])]


def test_wildcards_and_nearness_equal_brute_force(home):
    chance, words = random.Random(2), ["ab", "abc", "bc", "ca", "яя", "d", "e", "f"]
    texts = [chance.choices(words, k=chance.randint(1, 9)) for _ in range(150)]
    write_notes(home, [{"id": key, "text": " ".join(text)} for key, text in enumerate(texts, 1)])
    choices = [(word,) for word in words] + [("*c",), ("?b*",), ("я?",), ("d", "e"), ("a*c", "f")]
    queries, expected = [], []
    for _ in range(60):
        one, other = (tuple(chance.choices(choices, k=chance.randint(1, 2))) for _ in range(2))
        row, gap = tuple(chance.choices(choices, k=chance.randint(1, 3))), chance.randrange(5)
        queries += [match_row("text", row, gap), tree.Near("text", one, other, gap)]
        expected.append(sum(has_row(row, gap, text) for text in texts))
        pairs = (product(starts(one, text), starts(other, text)) for text in texts)
        expected.append(sum(any(0 <= b - a - len(one) <= gap for a, b in each) for each in pairs))
    index = open_index(home, NOTES)
    counts = index.count_each(tree.Everything(), queries)
    assert dict(zip(queries, counts, strict=True)) == dict(zip(queries, expected, strict=True))
    assert set(index.terms_like("words", ("*b*", "я?"), 10)) == {"ab", "abc", "bc", "яя"}


def test_columns_are_read_for_every_match(home):
    texts = ["red fox", "fox", "hen", "fox fox cub"]
    write_notes(home, [{"id": n, "text": text, "day": n or None} for n, text in enumerate(texts)])
    frame = open_index(home, NOTES).read(tree.Term("text", "fox"), ["day", "words"]).sort("id")
    assert frame.select("id", "day").rows() == [(0, None), (1, 1), (3, 3)]
    expected = [set(pl.Series(texts[key].split()).hash()) for key in frame["id"]]
    assert [sorted(words) for words in frame["words"]] == list(map(sorted, expected))


def test_each_part_is_counted_among_the_matches(home, either):
    chance = random.Random(3)
    rows = [
        {"id": key, "text": " ".join(random_word(chance) for _ in range(5)), "day": key % 40}
        for key in range(1, 400)
    ]
    write_notes(home, rows)
    sets = [[random_word(chance) for _ in range(chance.randint(1, 3))] for _ in range(30)]
    parts = [tree.any_of(tree.Term("words", word) for word in words) for words in sets]
    for last in (0, 30):
        texts = [set(row["text"].split()) for row in rows if row["day"] <= last]
        counts = open_index(home, either).count_each(tree.Range("day", None, last), parts)
        assert counts == [sum(bool(text & set(words)) for text in texts) for words in sets]


def test_a_search_ends_when_its_time_is_up(home, either):
    write_notes(home, [{"id": 1, "text": "fox"}])
    index, context = open_index(home, either), copy_context()
    context.run(countdown.set, lambda: 60)
    assert context.run(index.count, tree.Term("text", "fox")) == 1
    context.run(countdown.set, lambda: 0)
    with pytest.raises(TimeUpError):
        context.run(index.count, tree.Prefix("text", "f"))
    write_notes(home, [{"id": 2, "text": "fox"}])
    context.run(catch_up, home, either)
    assert open_index(home, either).count(tree.Prefix("text", "f")) == 2


@pytest.mark.parametrize("home", ["embedded"], indirect=True)
def test_a_costly_ranked_search_gives_the_same_from_a_worker_or_is_killed(home, monkeypatch):
    write_notes(home, [{"id": n, "text": f"fox{n} hen", "day": n % 2} for n in range(2000)])
    index, context = open_index(home, RANKED_NOTES), copy_context()
    query, days = tree.Prefix("text", "fox1"), {"days": Top("day", 5)}

    def answers():
        return index.search(query, ByScore("weight"), 5), index.aggregate(query, days)

    expected, others = answers(), set(multiprocessing.active_children())
    monkeypatch.setattr(stoppable_search, "_MOST_COST_IN_PLACE", 0)
    context.run(countdown.set, lambda: 60)
    assert context.run(answers) == expected

    workers = set(multiprocessing.active_children()) - others
    context.run(countdown.set, lambda: 0.3)
    endless = tree.Or(tuple(tree.Fuzzy("text", f"fox{n}", 2) for n in range(20_000)))
    with pytest.raises(TimeUpError):
        context.run(index.count, endless)
    assert multiprocessing.connection.wait([each.sentinel for each in workers], timeout=10)
    stoppable_search._workers().close()


def test_counts_equal_brute_force_after_rewrites(home, either):
    chance, rows = random.Random(1), {}
    for ids in (range(1, 1500), chance.sample(range(1, 2000), 400), range(900, 1700)):
        batch = [
            {
                "id": key,
                "text": " ".join(random_word(chance) for _ in range(chance.randint(1, 8))),
                "author": chance.choice([*"uvwxy", None]),
                "day": chance.choice([None, *range(-20, 40)]),
            }
            for key in ids
        ]
        write_notes(home, batch)
        catch_up(home, either)
        rows |= {row["id"]: row for row in batch}
    index = open_index(home, either)
    for _ in range(80):
        query = random_query(chance)
        expected = [row for row in rows.values() if matches(query, row)]
        days = [row["day"] for row in expected if row["day"] is not None]
        words = Counter(word for row in expected for word in set(row["text"].split()))
        counted = index.aggregate(
            query, {"words": Top("words", 7), "weeks": Histogram("day", 7, 4), "span": Span("day")}
        )
        assert index.count(query) == len(expected), query
        assert [b[:2] for b in counted["words"]] == sorted(
            words.items(), key=lambda pair: (-pair[1], pair[0])
        )[:7]
        assert [b[:2] for b in counted["weeks"]] == sorted(
            Counter(day - (day - 4) % 7 for day in days).items()
        )
        assert [b.key for b in counted["span"]] == ([min(days), max(days)] if days else [])
        newest = index.search(query, ByField("day"), 20, offset=3).ids
        padding = [None] * (len(expected) - len(days))
        assert [rows[key]["day"] for key in newest] == (sorted(days, reverse=True) + padding)[3:23]


def test_ties_are_cut_by_name_however_many(home, either):
    write_notes(home, [{"id": key, "text": f"w{(key * 7919) % 3000:04}"} for key in range(1, 3001)])
    counted = open_index(home, either).aggregate(tree.Everything(), {"top": Top("words", 3)})
    assert [bucket.key for bucket in counted["top"]] == ["w0000", "w0001", "w0002"]


def test_pages_go_past_ten_thousand(home, either):
    write_notes(home, [{"id": key, "text": "fox", "day": -key} for key in range(1, 10_201)])
    hits = open_index(home, either).search(
        tree.Term("text", "fox"), ByField("day"), 500, offset=9900
    )
    assert (hits.total, hits.ids) == (10_200, list(range(9901, 10_201)))


def test_a_view_goes_on_answering_through_a_rebuild(home, either):
    write_notes(home, [{"id": 1, "text": "fox"}])
    view = open_index(home, either)
    rebuild(home, either)
    assert view.count(tree.Term("text", "fox")) == 1


def test_nested_and_chosen_counts(home, either):
    write_notes(
        home,
        [
            {"id": n, "text": "x y" if n < 3 else "x z", "author": "ab"[n % 2], "day": n // 2}
            for n in range(1, 6)
        ],
    )
    counted = open_index(home, either).aggregate(
        tree.Everything(),
        {
            "grid": Top("author", then=Histogram("day")),
            "chosen": Top("words", among=("y", "z", "q")),
        },
    )
    assert [(b.key, [inner[:2] for inner in b.inner]) for b in counted["grid"]] == [
        ("b", [(0, 1), (1, 1), (2, 1)]),
        ("a", [(1, 1), (2, 1)]),
    ]
    assert [b[:2] for b in counted["chosen"]] == [("z", 3), ("y", 2)]


def test_intervals_count_between_edges(home, either):
    write_notes(
        home, [{"id": n, "text": "x", "author": "ab"[n % 2], "day": n * n - 5} for n in range(1, 7)]
    )
    asked = Intervals("day", (-1, 5, 8, 31), then=Top("author", 1))
    buckets = open_index(home, either).aggregate(tree.Term("words", "x"), {"spans": asked})["spans"]
    assert [(b.key, b.total, b.inner[0].key) for b in buckets] == [(-1, 2, "a"), (8, 2, "a")]


def test_optional_parts_only_add_to_the_score(home):
    write_notes(
        home, [{"id": 1, "text": "fox cub"}, {"id": 2, "text": "fox red"}, {"id": 3, "text": "red"}]
    )
    query = tree.And((tree.Term("text", "fox"),), optional=(tree.Term("text", "red"),))
    assert open_index(home, RANKED_NOTES).search(query, ByScore(), 5).ids == [2, 1]


def test_values_are_never_engine_syntax_and_phrases_stay_within_a_value(home, either):
    write_notes(
        home,
        [
            {"id": 1, "text": "red / fox", "author": "a.*(b"},
            {"id": 2, "text": "red fox", "author": "axb"},
        ],
    )
    assert found(home, tree.Prefix("author", "a.*("), either) == [1]
    assert found(home, tree.Phrase("lines", ("red", "fox")), either) == [2]
    assert found(home, tree.Fuzzy("text", "fxo"), either) == [1, 2]


def test_scores_are_weighted(home):
    write_notes(
        home, [{"id": 1, "text": "fox", "weight": 0.0}, {"id": 2, "text": "fox", "weight": 6.0}]
    )
    query = tree.Scored(tree.Term("text", "fox"), 2.0, constant=True)
    hits = open_index(home, RANKED_NOTES).search(query, ByScore("weight"), 5)
    assert hits.ids == [2, 1]
    assert hits.scores == pytest.approx([6, 2])


def test_an_entry_applied_twice_doubles_nothing_and_deletes_follow(home, either):
    write_notes(home, [{"id": 1, "text": "fox"}, {"id": 2, "text": "fox"}])
    assert found(home, tree.Term("text", "fox"), either) == [1, 2]
    before = index_version(home, either)
    with home.write() as connection:
        connection.execute(delete(notes).where(notes.c.id == 2))
        enqueue(connection, "notes", range(1, 3))
        assert lag(connection, "notes")[0] == 2
    assert found(home, tree.Term("text", "fox"), either) == [1]
    assert index_version(home, either) != before


def test_an_entry_that_commits_late_with_a_lower_id_is_not_dropped(home):
    write_notes(home, [{"id": 1, "text": "fox"}])
    catch_up(home, NOTES)
    write_notes(home, [{"id": 2, "text": "fox"}])

    def documents_then_late_commit(connection, condition):
        frame = NOTES.documents(connection, condition)
        with home.write() as late:
            late.execute(insert(notes).values(id=3, text="fox", weight=1.0))
            late.execute(
                insert(outbox).values(id=0, index_name="notes", runs=[[3, 3]], size=1, created_at=0)
            )
        return frame

    catch_up(home, replace(NOTES, documents=documents_then_late_commit))
    with home.read() as connection:
        assert connection.scalars(select(outbox.c.id)).all() == [0]
    assert found(home, tree.Term("text", "fox")) == [1, 2, 3]


def test_batches_that_arrive_meanwhile_share_a_commit_and_a_removal_waits_for_the_next(home):
    write_notes(home, [{"id": 1, "text": "fox"}])
    catch_up(home, NOTES)
    size, ended = NOTES.batch_size, threading.Event()
    write_notes(
        home, [{"id": key, "text": "fox" if key == 2 else "hen"} for key in range(2, 2 + size)]
    )
    arriving = [{"id": key, "text": "owl"} for key in range(2 + size, 2 + 2 * size)]

    def documents_then_more(connection, condition):
        frame = NOTES.documents(connection, condition)
        if frame["id"].min() == 2:
            write_notes(home, arriving)
            with home.write() as later:
                later.execute(delete(notes).where(notes.c.id == 2))
                enqueue(later, "notes", [2])
            ended.set()
        return frame

    catch_up(home, replace(NOTES, documents=documents_then_more), until=ended)
    assert index_version(home, NOTES).endswith(".1")
    with home.read() as connection:
        assert connection.scalars(select(outbox.c.runs)).all() == [[[2, 2]]]
    assert found(home, tree.Term("text", "fox")) == [1]
    assert open_index(home, NOTES).count(tree.Term("text", "owl")) == len(arriving)


def test_a_lost_or_outdated_index_rebuilds_itself(home, either):
    write_notes(home, [{"id": 1, "text": "fox"}, {"id": 90_000, "text": "fox"}])
    assert rebuild(home, either) == 2
    home.engine.keep_only(either, "no-such-generation")
    assert found(home, tree.Term("text", "fox"), either) == [1, 90_000]
    newer = replace(
        either, version=2, documents=lambda *given: either.documents(*given).filter(id=1)
    )
    assert found(home, tree.Term("text", "fox"), newer) == [1]


@pytest.mark.parametrize(
    ("definition", "ending"),
    [
        *((NOTES, ending) for ending in ("segment", "terms", "json")),
        *((RANKED_NOTES, ending) for ending in ("idx", "term", "pos", "fast", "store", "json")),
    ],
)
def test_a_file_cut_short_is_rebuilt_or_the_error_names_the_command(tmp_path, definition, ending):
    with Home(tmp_path) as home:
        write_notes(home, [{"id": 1, "text": "red fox"}])
        rebuild(home, definition)
    for file in tmp_path.glob(f"index/*/*.{ending}"):
        file.write_bytes(file.read_bytes()[:5])
    with Home(tmp_path) as home:
        try:
            outcome = found(home, tree.Phrase("text", ("red", "fox")), definition)
        except StorageError as error:
            outcome = str(error)
    assert outcome == [1] or "`gazetteer reindex`" in outcome


def test_a_stored_field_comes_back_with_each_hit(home):
    write_notes(home, [{"id": key, "text": "fox", "author": f'"Ä" {key}\n'} for key in (1, 2, 3)])
    storing = replace(RANKED_NOTES, fields={**RANKED_NOTES.fields, "author": FieldKind.STORED})
    hits = open_index(home, storing).search(
        tree.Term("text", "fox"), ByField("id"), 5, 1, stored="author"
    )
    assert (hits.ids, hits.stored) == ([2, 1], ('"Ä" 2\n', '"Ä" 1\n'))
