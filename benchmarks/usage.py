"""The usage report over a million entries, with teams, rules and a log of reads."""

import time
from datetime import UTC, datetime

from sqlalchemy import insert, literal, select, update

from benchmarks.catalog_entries import fill_catalog
from benchmarks.harness import Bench
from gazetteer.core.access.viewer import OWNER
from gazetteer.core.home import Home
from gazetteer.data.annotations.annotation_store import Annotation
from gazetteer.data.annotations.rule_store import put_rule
from gazetteer.data.db_schema.catalog_tables import datasets, versions
from gazetteer.data.scan.import_lineage import import_lineage
from gazetteer.data.teams.team_definitions import TeamDefinition, put_team

_DAY = 86_400


def run(bench: Bench) -> None:
    count, folder = bench.size(100_000, 1_000_000), bench.folder / "home"
    with Home(folder) as home:
        fill_catalog(home, count)
        _add_history(home)
        _add_reads(home, bench)
        with home.write() as connection:
            for number in range(5):
                team = TeamDefinition(name=f"by path {number}", paths=(f"lake-{number}",))
                put_team(connection, team, OWNER)
            put_rule(connection, "lake-7/**/*.parquet", Annotation(team="by rule"), OWNER.name)
    ran = bench.median_run(lambda _: bench.gazetteer(folder, "data", "usage", "--json"))
    bench.report(f"usage of {count:,} entries", ran.seconds, "s")
    bench.report("its processor time", ran.cpu_seconds, "s")
    bench.report("its memory", ran.peak_mb, "MB")
    ran = bench.gazetteer(folder, "data", "usage", "/generated/lake-3", "--json")
    bench.report("usage of one of 20 sources", ran.seconds, "s")


def _add_history(home: Home) -> None:
    """All were first seen 200 days ago, and one in twenty has doubled since."""
    now, columns = time.time(), ["dataset_id", "seen_at", "size"]
    first = select(datasets.c.id, literal(now - 200 * _DAY), datasets.c.size)
    grown = datasets.c.id % 20 == 0
    with home.write() as connection:
        connection.execute(update(datasets).values(first_seen_at=now - 200 * _DAY))
        connection.execute(insert(versions).from_select(columns, first))
        connection.execute(update(datasets).where(grown).values(size=datasets.c.size * 2))
        second = select(datasets.c.id, literal(now), datasets.c.size).where(grown)
        connection.execute(insert(versions).from_select(columns, second))


def _add_reads(home: Home, bench: Bench) -> None:
    with home.read() as connection:
        paths = connection.scalars(select(datasets.c.path).limit(5000)).all()
    lines = ["time,job,user,operation,path"]
    for number, path in enumerate(paths):
        at = datetime.fromtimestamp(time.time() - number % 199 * _DAY, UTC)
        lines.append(f"{at.isoformat()},report,ana,read,{path}")
    log = bench.folder / "reads.csv"
    log.write_text("\n".join(lines))
    import_lineage(home, [log])
