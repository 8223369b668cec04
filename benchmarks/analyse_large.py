"""Fully analyse large tables of several shapes, as Parquet and as CSV, beside
DuckDB's SUMMARIZE.
"""

import json
import sys
from pathlib import Path

from benchmarks.harness import Bench, Run, measure
from benchmarks.tables import SHAPES

SUMMARIZE = """
import sys, duckdb
connection = duckdb.connect(config={"autoinstall_known_extensions": False})
connection.execute(f"SUMMARIZE FROM '{sys.argv[1]}'").fetchall()
"""


def run(bench: Bench) -> None:
    size = bench.size(500_000, 5_000_000)
    for shape in SHAPES:
        for file in _files(bench, shape, size):
            _compare(bench, shape, file)


def _files(bench: Bench, shape: str, size: int) -> list[Path]:
    name = shape.replace(" ", "_")
    parquet, csv = (
        bench.kept / f"{name}-{size}-{format}" / f"{name}.{format}" for format in ("parquet", "csv")
    )
    if not csv.exists():
        table = SHAPES[shape](size)
        table.write_parquet(parquet, mkdir=True)
        csv.parent.mkdir(exist_ok=True)
        table.write_csv(csv)
    return [parquet, csv]


def _compare(bench: Bench, shape: str, file: Path) -> None:
    def scan(number: int) -> Run:
        home = bench.folder / f"{file.name}-{number}"
        bench.gazetteer(home, "status")
        return bench.gazetteer(home, "data", "scan", file.parent)

    ours = bench.median_run(scan)
    shown = bench.gazetteer(bench.folder / f"{file.name}-0", "data", "show", file, "--json")
    found = json.loads(shown.out)
    assert shape != "orders" or found["keys"][0] == ["order_id"]
    assert not found["reading"]["sampled"], "The file was not read whole."
    command = [sys.executable, "-c", SUMMARIZE, file]
    theirs = bench.median_run(lambda _: measure(command)) if bench.peers else None
    for what, figure, unit, target in (
        (f"{shape}, {found['rows']:,} rows of {file.suffix[1:]}", "seconds", "s", "ratio 1.5"),
        ("  CPU", "cpu_seconds", "s", ""),
        ("  memory", "peak_mb", "MB", ""),
    ):
        peer = theirs and ("DuckDB SUMMARIZE", getattr(theirs, figure))
        bench.report(what, getattr(ours, figure), unit, peer=peer, target=target)
