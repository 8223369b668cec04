"""Logged statements through `data import-lineage`, and walks in a large graph over HTTP."""

import json
import random
import time
from datetime import UTC, datetime

import polars as pl

from benchmarks.harness import Bench, timing
from benchmarks.varied_sql import varied_statements
from gazetteer.core.db.dataframes import insert_frame
from gazetteer.core.home import Home
from gazetteer.data.db_schema.catalog_tables import datasets
from gazetteer.data.db_schema.lineage_tables import closures, edges, jobs
from gazetteer.data.lineage.derive import closure

_SHAPES = [
    "INSERT INTO mart.daily_{n} (day, region, total)\n\tSELECT o.day, c.region, sum(o.amount * "
    "{{number}})\n"
    "\tFROM raw.orders_{a} o JOIN raw.customers_{b} c ON c.id = o.customer_id\n"
    "\tWHERE o.day >= '{{text}}' AND o.status IN ({{list}}) GROUP BY 1, 2",
    "CREATE TABLE mart.top_{n} AS WITH ranked AS (SELECT *, rank() OVER (PARTITION BY region "
    "ORDER BY total) AS place "
    "FROM mart.daily_{a} WHERE day = '{{text}}') SELECT region, total, place FROM ranked WHERE "
    "place <= {{number}}",
    "UPDATE mart.stock_{n} s SET level = d.level - {{number}} FROM raw.deliveries_{a} d "
    "WHERE d.item = s.item AND d.note <> '{{text}}'",
    "SELECT c.name, count(*) FROM raw.customers_{n} c LEFT JOIN raw.orders_{a} o ON o.customer_id "
    "= c.id "
    "WHERE c.email = '{{text}}' AND o.id IN ({{list}}) GROUP BY 1 ORDER BY 2 DESC LIMIT {{number}}",
    "MERGE INTO mart.people_{n} p USING (SELECT id, name FROM raw.customers_{b} WHERE id > "
    "{{number}}) c "
    "ON p.id = c.id WHEN MATCHED THEN UPDATE SET name = c.name "
    "WHEN NOT MATCHED THEN INSERT (id, name, note) VALUES (c.id, c.name, '{{text}}')",
]

_HELPERS = """
from pathlib import Path
import pandas as pd
DATA = Path(__file__).parent / "data"
def load(name):
    return pd.read_csv(DATA / f"{name}.csv")
"""
_IMPORTS = "import pandas as pd\nfrom helpers import DATA, load\n"
_FUNCTION = """
def summary_{n}(rows, least=3):
    counts = dict()
    for row in rows:
        if row["amount"] > least and row["region"] not in ("north", "south"):
            counts[row["region"]] = counts.get(row["region"], 0) + 1
    print(f"Found {{len(counts)}} regions")
    return sorted(counts.items(), key=lambda pair: -pair[1])
"""
_STEP = """
orders = load("table_{before}").rename(columns=dict(id="order_id"))
joined = orders.merge(load("regions"), on="region")
joined["total"] = joined["amount"] * joined.rate
joined = joined[joined.total > 0]
summary_0(joined.to_dict("records"))
joined[["order_id", "region", "amount", "total"]].to_csv(DATA / "table_{n}.csv")
"""


def run(bench: Bench) -> None:
    _statements(bench, "of 500 shapes", bench.size(20_000, 100_000), _repeated_statements)
    _statements(bench, "that all differ", bench.size(10_000, 100_000), varied_statements)
    _events(bench, bench.size(2_000, 50_000))
    _code(bench, bench.size(1_000, 5_000))
    _walks(bench, bench.size(100_000, 1_000_000))


def _repeated_statements(count):
    chance = random.Random(0)
    shapes = [
        _SHAPES[n % 5].format(n=n, a=chance.randrange(100) * 5, b=chance.randrange(100))
        for n in range(500)
    ]
    for _ in range(count):
        values = ", ".join(str(chance.randrange(10**6)) for _ in range(chance.randint(1, 12)))
        yield chance.choice(shapes).format(
            number=chance.randrange(999), text=chance.random(), list=values
        )


def _statements(bench, what, count, make_statements):
    chance = random.Random(0)
    log = bench.folder / f"{make_statements.__name__}-{count}" / "postgresql.log"
    log.parent.mkdir(exist_ok=True)
    with log.open("w") as file:
        for number, sql in enumerate(make_statements(count)):
            moment = datetime.fromtimestamp(1_770_000_000 + number / 7, UTC).strftime(
                "%Y-%m-%d %H:%M:%S.%f"
            )[:-3]
            who = f"[{chance.randrange(1000, 1400)}] user=user{chance.randrange(8)},db=shop"
            file.write(f"{moment} UTC {who} LOG:  statement: {sql}\n")

    def import_log(number):
        home = bench.folder / f"{log.parent.name}-{number}"
        return bench.gazetteer(home, "data", "import-lineage", log, "--json")

    ran = bench.median_run(import_log)
    report = json.loads(ran.out)
    assert (report["statements"], report["unparsed"]) == (count, 0), report
    bench.report(
        f"{count:,} logged statements {what}",
        count / ran.cpu_seconds,
        "statements/CPU s",
        peer=("DataHub, as it states for its own input", 190),
        target="2,000",
    )
    bench.report("the same", count / ran.seconds, "statements/s")
    bench.report("peak memory", ran.peak_mb, "MB")


def _events(bench, count):
    chance = random.Random(0)

    def event(number):
        job = number % (count // 5)
        inputs = {random.Random(job + place).randrange(job + 1) for place in range(4)}
        return {
            "eventType": "COMPLETE",
            "eventTime": datetime.fromtimestamp(1_770_000_000 + number * 60, UTC).isoformat(),
            "run": {"runId": str(chance.getrandbits(128))},
            "job": {"namespace": "scheduler", "name": f"job_{job}"},
            "inputs": [
                {"namespace": "warehouse", "name": f"mart.table_{source}"} for source in inputs
            ],
            "outputs": [{"namespace": "warehouse", "name": f"mart.table_{job + 1}"}],
        }

    log, home = bench.folder / "events.jsonl", bench.folder / "events"
    log.write_text("".join(f"{json.dumps(event(number))}\n" for number in range(count)))
    ran = bench.gazetteer(home, "data", "import-lineage", log)
    bench.report(
        f"{count:,} OpenLineage events from a file", count / ran.cpu_seconds, "events/CPU s"
    )
    with bench.server(home) as client:
        sent = timing(
            lambda n: client.post("/api/v1/lineage", json=event(n)).raise_for_status(),
            range(count, count + 50),
        )
    bench.report("one more event over HTTP", sent.median_ms, "ms")


def _code(bench, count):
    """Scripts of 100 lines, and every tenth a notebook, each with two inputs and an output."""
    folder = bench.folder / "repository"
    folder.mkdir()
    (folder / "helpers.py").write_text(_HELPERS)
    for number in range(count):
        functions = [_FUNCTION.format(n=place) for place in range(10)]
        cells = [_IMPORTS, *functions, _STEP.format(n=number + 1, before=number // 2)]
        if number % 10:
            (folder / f"step_{number}.py").write_text("\n".join(cells))
        else:
            notebook = {"cells": [{"cell_type": "code", "source": cell} for cell in cells]}
            (folder / f"step_{number}.ipynb").write_text(json.dumps(notebook))
    ran = bench.gazetteer(bench.folder / "code", "data", "import-lineage", folder, "--json")
    assert json.loads(ran.out)["edges"] == 2 * count, ran.out
    bench.report(f"{count:,} scripts and notebooks", count / ran.seconds, "files/s", target="200")
    bench.report("the same", count / ran.cpu_seconds, "files/CPU s")


def _walks(bench, count):
    """Five sources for each dataset, most often among the first, so that some are hubs."""
    chance, size = random.Random(0), count // 5
    pairs = {
        (1 + int(size * chance.random() ** 1.3), target)
        for target in range(1, size + 1)
        for _ in range(5)
    }
    starts = [chance.randint(1, size) for _ in range(60)]
    with Home(bench.folder / "walks") as home, home.write() as connection:
        names = pl.DataFrame({"id": range(1, size + 1)}).with_columns(
            path=pl.format("mart.table_{}", "id")
        )
        insert_frame(
            connection, datasets, names.with_columns(name="path", storage=pl.lit("mentioned"))
        )
        times = {"first_at": time.time(), "last_at": time.time()}
        insert_frame(
            connection,
            jobs,
            names.select("id", key="path", name="path", namespace=pl.lit(""), **times),
        )
        frame = pl.DataFrame(sorted(pairs), schema=["source_id", "target_id"], orient="row")
        insert_frame(
            connection,
            edges,
            frame.with_columns(job_id="target_id", evidence=pl.lit("dbt"), **times),
        )
        connection.execute(
            closures.insert(),
            [{"dataset_id": key, "due": True, "centrality_due": False} for key in set(starts[:30])],
        )
        closure.keep(connection, 30)
    with bench.server(bench.folder / "walks") as client:

        def measure(address, keys):
            return timing(lambda key: client.get(address.format(key)).raise_for_status(), keys)

        three_hops = "/api/data/lineage?path=mart.table_{}&hops=3"
        measure(three_hops, [1])
        for what, address, keys in (
            ("three hops both ways, kept", three_hops, starts[:30]),
            ("three hops both ways, walked", three_hops, starts[30:]),
            ("the graph page", "/data/lineage/datasets/{}", starts[:10]),
        ):
            taken = measure(address, keys)
            bench.report(
                f"{what}, in {len(pairs):,} edges, median", taken.median_ms, "ms", target="100"
            )
            bench.report("  95th percentile", taken.p95_ms, "ms")
        bench.report(
            "every hop both ways",
            measure("/api/data/lineage?path=mart.table_{}", starts[:2]).median_ms,
            "ms",
        )
