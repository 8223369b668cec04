"""A catalog of any size, written straight into the database. Its words follow Zipf's law."""

import time
from pathlib import Path

import numpy as np
import polars as pl
from sqlalchemy import insert, update

from gazetteer.core.access.access_tables import teams
from gazetteer.core.access.viewer import OWNER
from gazetteer.core.db.dataframes import insert_frame
from gazetteer.core.home import Home
from gazetteer.data.catalog.dataset_lookup import find
from gazetteer.data.db_schema.annotation_tables import annotations
from gazetteer.data.db_schema.catalog_tables import datasets, members, readings, sources
from gazetteer.data.db_schema.profile_tables import contents
from gazetteer.data.profiling.profile_models import ContentProfile
from gazetteer.data.scan.run_scan import scan
from gazetteer.data.teams.team_definitions import TeamDefinition, put_team
from gazetteer.demo.generated_articles import vocabulary

SOURCES = 20
#: Lower ids are left to the entries and sources that a home already has.
FIRST_ID = 1000
_BATCH = 50_000
_TEAMS = 150
_FORMATS = pl.Series(["parquet", "csv", "jsonl", "avro", "orc", "json", "tsv", "excel"])
_SENSITIVE = pl.Series(["email", "phone", "person_name", "iban"] + [""] * 60)


def fill_catalog(home: Home, count: int) -> pl.DataFrame:
    """Each entry has 12 columns and 20 frequent words; a third have a description, and a tenth are
    annotated.

    Returns the last batch of entries, to make queries of.
    """
    with home.write() as connection:
        # Folders that do not exist: a scan of a made-up bucket would contact its provider.
        locations = [
            {"id": FIRST_ID + n, "location": f"/generated/lake-{n}", "kind": "local"}
            for n in range(SOURCES)
        ]
        connection.execute(insert(sources), locations)
        named = [
            {"id": FIRST_ID + n, "name": f"team-{n}", "key": f"team-{n}"} for n in range(_TEAMS)
        ]
        connection.execute(insert(teams), named)
    for start in range(0, count, _BATCH):
        entries = entries_from(start, min(_BATCH, count - start))
        with home.write() as connection:
            for table, rows in _rows(entries).items():
                insert_frame(connection, table, rows)
    return entries


def add_teams(home: Home) -> None:
    """Ten that are defined by a folder's name and an owner."""
    with home.write() as connection:
        for number in range(500, 510):
            definition = TeamDefinition(
                name=f"by rule {number}", paths=(vocabulary()[number],), owners=(f"svc-{number}",)
            )
            put_team(connection, definition, OWNER)


def add_large_datasets(home: Home, lake: Path, size: int) -> dict[str, int]:
    """Scans a wide table and a cluster, and gives the cluster older members in the database alone.

    Returns their ids.
    """
    (lake / "events").mkdir(parents=True)
    values = np.random.default_rng(0).normal(size=(50, 2000))
    pl.DataFrame(values, schema=[f"sensor_{n}" for n in range(2000)]).write_parquet(
        lake / "wide.parquet"
    )
    for day in range(1, 29):
        (lake / "events" / f"2026-02-{day:02}.csv").write_text("page,hits\nhome,1\n")
    scan(home, [str(lake)])
    with home.write() as connection:
        wide, cluster = (
            find(connection, str(lake / name)).dataset for name in ("wide.parquet", "events")
        )
        older = pl.select(position=pl.int_range(size - cluster.members)).with_columns(
            dataset_id=cluster.id,
            path=f"{lake}/events/older-" + pl.col("position").cast(pl.String),
            size=20,
        )
        insert_frame(connection, members, older)
        connection.execute(update(datasets).filter_by(id=cluster.id).values(members=size))
    return {"a table of 2,000 columns": wide.id, f"a cluster of {size:,} members": cluster.id}


def entries_from(start: int, count: int) -> pl.DataFrame:
    random = np.random.default_rng(start)

    def skewed(choices: int, size: int = count, shift: int = 2) -> np.ndarray:
        cumulative = (1 / (np.arange(choices) + shift)).cumsum()
        return np.searchsorted(cumulative, random.random(size) * cumulative[-1])

    def words(length: int, separator: str, choices: int = 200_000) -> pl.Series:
        return (
            vocabulary()
            .gather(skewed(choices, count * length, 7))
            .reshape((-1, length))
            .arr.join(separator)
        )

    frame = pl.DataFrame(
        {
            "id": np.arange(start, start + count) + FIRST_ID,
            "source_id": skewed(SOURCES) + FIRST_ID,
            "folder": words(3, "/", 20_000),
            "stem": words(2, "_"),
            "format": _FORMATS.gather(skewed(len(_FORMATS))),
            "owner": "svc-" + pl.Series(skewed(2000)).cast(pl.String),
            "team_id": pl.Series(skewed(_TEAMS)) + FIRST_ID,
            "tag": words(1, "", 300),
            "modified_at": time.time() - random.exponential(300 * 86_400, count),
            "world_readable": random.random(count) < 0.7,
            "description": words(15, " "),
            "tokens": words(20, " "),
            "sensitive": _SENSITIVE.gather(random.integers(len(_SENSITIVE), size=count)),
            **{f"column_{n}": words(1 + n % 2, "_", 50_000) for n in range(12)},
        }
    )
    named = frame.with_columns(name=pl.format("{}.{}", "stem", "format"))
    return named.with_columns(
        path=pl.format(
            "/generated/lake-{}/{}/{}/{}", pl.col("source_id") - FIRST_ID, "folder", "id", "name"
        )
    )


def _rows(entries: pl.DataFrame) -> dict:
    now, id_ = pl.lit(time.time()), pl.col("id")
    columns = (
        pl.format('{{"name": "{}", "type": "string", "description": null}}', f"column_{n}")
        for n in range(12)
    )
    profile = ContentProfile(
        rows=1000,
        sampled=False,
        estimated=False,
        examined_rows=1000,
        columns=[],
        keys=[],
        samples=[],
        tokens=[],
    )
    return {
        datasets: entries.select(
            *(
                "id",
                "source_id",
                "path",
                "name",
                "format",
                "owner",
                "modified_at",
                "world_readable",
            ),
            members=1,
            size=50_000,
            rows=1000,
            sample_member_id=id_,
            annotated=id_ % 10 == 0,
        ),
        members: entries.select("id", "path", "modified_at", dataset_id=id_, size=50_000),
        readings: entries.select(
            "format",
            member_id=id_,
            read_at=now,
            rows=1000,
            width=12,
            columns="[" + pl.concat_str(columns, separator=", ") + "]",
            description=pl.when(id_ % 3 == 0).then("description"),
            details=pl.lit("{}"),
            problems=pl.lit("[]"),
        ),
        contents: entries.select(
            "sensitive",
            "tokens",
            member_id=id_,
            analysed_at=now,
            rows=1000,
            checksum=id_,
            entities=pl.lit(""),
            row_sketch=pl.lit(b""),
            profile=pl.lit(profile.model_dump_json()),
        ),
        annotations: entries.filter(id_ % 10 == 0).select(
            "team_id",
            dataset_id=id_,
            tags=pl.format('["{}"]', "tag"),
            fields=pl.lit("{}"),
            columns=pl.lit("{}"),
            sensitive=False,
        ),
    }
