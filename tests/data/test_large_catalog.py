"""Lookups that must not read the whole catalog, on both databases."""

import random
from contextlib import suppress

import polars as pl
import pytest
from sqlalchemy import insert, select, update

from gazetteer.core.access.viewer import OWNER
from gazetteer.core.db.database import ends_with
from gazetteer.core.db.dataframes import insert_frame
from gazetteer.core.db.outbox import enqueue
from gazetteer.core.errors import InputError, NotFoundError
from gazetteer.core.home import Home
from gazetteer.data.annotations.annotation_store import Annotation
from gazetteer.data.annotations.rule_store import put_rule
from gazetteer.data.catalog.dataset_lookup import find
from gazetteer.data.curation.team_membership import datasets_of, taken_by_team
from gazetteer.data.db_schema.catalog_tables import (
    DATASET_INDEX,
    aliases,
    containers,
    datasets,
    members,
    sources,
)
from gazetteer.data.search.dataset_search import search_datasets
from gazetteer.data.snippets.recipe_lookup import unreadable_paths
from gazetteer.data.teams.team_dashboard import dashboard, list_teams
from gazetteer.data.teams.team_definitions import TeamDefinition, put_team
from tests.support.entries import add_entry
from tests.support.query_costs import dearest_query

SIZE = 4000
TEAMS = {
    "by folder": {"paths": ("/lake/area7",)},
    "anywhere": {"paths": ("area8/*.csv",)},
    "by owner": {"owners": ("OWNER9",)},
}


@pytest.fixture(scope="module", params=["sqlite", pytest.param("pg", marks=pytest.mark.services)])
def large(request, tmp_path_factory):
    url = request.getfixturevalue("postgres").new_database() if request.param == "pg" else None
    with Home(tmp_path_factory.mktemp("large"), database_url=url) as home:
        for path in ("shop.sqlite#Invoice", "all.zip#book.xlsx#Q1", "db/public.Orders"):
            add_entry(home, path)
        cluster = add_entry(home, "events/{id}.csv", kind="cluster")
        with home.write() as connection:
            _fill(connection, cluster)
            for name, definition in TEAMS.items():
                put_team(connection, TeamDefinition(name=name, **definition), OWNER)
            put_rule(connection, "area6", Annotation(team="by rule"), OWNER.name)
            if not home.database.file:
                connection.exec_driver_sql("ANALYZE")
        search_datasets(home, viewer=OWNER)
        home.catches_up_on_read = False
        yield home


def _fill(connection, cluster):
    source_id, number = connection.scalar(select(sources.c.id)), pl.col("id")
    entries = pl.select(id=pl.int_range(100, 100 + SIZE)).with_columns(
        path=pl.format("/lake/area{}/Table{}.csv", number % 400, number),
        name=pl.format("Table{}.csv", number),
        owner=pl.format("owner{}", number % 400),
        source_id=source_id,
        size=1,
    )
    insert_frame(connection, datasets, entries)
    # Their ids lie in several blocks of the index.
    files = entries.select(
        id=number * 50, path=pl.format("/lake/events/e{}.csv", number), dataset_id=cluster
    )
    insert_frame(connection, members, files)
    folders = entries.select(path=pl.format("/old/former{}", number), dataset_id="id")
    insert_frame(connection, aliases, folders)
    held = {"path": "/lake/shop.sqlite", "source_id": source_id, "stamp": 0}
    connection.execute(insert(containers).values(held))
    nested = update(members).where(members.c.path.endswith("#Q1"))
    connection.execute(nested.values(part="book.xlsx#Q1"))


@pytest.mark.parametrize(
    ("wanted", "path"),
    [
        ("area3/Table403.csv", "area3/Table403.csv"),
        ("table403", "area3/Table403.csv"),
        ("TABLE403.CSV", "area3/Table403.csv"),
        ("ble403.csv", "area3/Table403.csv"),
        ("former403", "area3/Table403.csv"),
        ("events/e3999.csv", "events/{id}.csv"),
        ("orders", "db/public.Orders"),
        ("op.sqlite", "shop.sqlite#Invoice"),
        ("book.xlsx", "all.zip#book.xlsx#Q1"),
        ("nowhere.csv", None),
        ("z", None),
    ],
)
def test_an_ending_is_found_through_an_index(large, wanted, path):
    found = []

    def look():
        with large.read() as connection, suppress(NotFoundError):
            found.append(find(connection, wanted).dataset.path.removeprefix("/lake/"))

    cost, query = dearest_query(large, look)
    assert found == [path] * bool(path)
    assert cost < SIZE / 4, query


def test_an_ending_that_many_have_is_refused(large):
    with large.read() as connection, pytest.raises(InputError, match="and more"):
        find(connection, ".csv")


def test_a_clusters_unreadable_members_are_found_through_an_index(large):
    with large.write() as connection:
        emptied = update(members).where(members.c.path == "/lake/events/e200.csv").values(size=0)
        cluster = connection.scalar(emptied.returning(members.c.dataset_id))
    found = []

    def look():
        with large.read() as connection:
            found.extend(unreadable_paths(connection, cluster))

    cost, query = dearest_query(large, look)
    assert found == ["/lake/events/e200.csv"]
    assert cost < SIZE / 4, query


def test_the_teams_page_reads_only_the_teams_datasets(large):
    assert [team.total for team in list_teams(large).teams] == [10] * 4
    cost, query = dearest_query(large, lambda: (list_teams(large), dashboard(large, "anywhere")))
    assert cost < SIZE / 2, query


def test_a_team_has_what_the_index_lacks(large):
    def change(key, **values):
        with large.write() as connection:
            connection.execute(update(datasets).filter_by(id=key).values(values))
            enqueue(connection, DATASET_INDEX, [key])

    change(409, owner="another")
    change(410, owner="owner9")
    change(809, state="marked")
    for catches_up in (False, True):
        large.catches_up_on_read = catches_up
        search_datasets(large, viewer=OWNER)
        ids, _ = datasets_of(large, "by owner")
        with large.read() as connection:
            assert ids == taken_by_team(connection, "by owner")
        assert ids & {409, 410, 809} == {410, 809}


def test_the_index_of_endings_finds_what_a_scan_would(large):
    chance = random.Random(3)
    paths = {"".join(chance.choices("aAb/é東%_", k=chance.randrange(1, 45))) for _ in range(150)}
    with large.write() as connection:
        connection.execute(insert(aliases), [{"path": path, "dataset_id": 100} for path in paths])
        for path in sorted(paths):
            ending = path[-chance.randrange(1, 45) :]
            fits = ends_with(connection, aliases.c.path, ending)
            expected = {each for each in paths if each.lower().endswith(ending.lower())}
            assert set(connection.scalars(select(aliases.c.path).where(fits))) == expected
