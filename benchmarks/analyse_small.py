"""Fully analyse 2,000 small mixed files, and one table of 2,000 columns."""

import json

from benchmarks.harness import Bench, Run
from benchmarks.tables import wide_table, write_small_files

#: DataHub contacts other hosts, so it is not run. It was measured apart, reading only schemas.
DATAHUB_FILES_PER_CPU_SECOND = 31


def run(bench: Bench) -> None:
    count, home = bench.size(600, 2000), bench.folder / "home-0"
    write_small_files(bench.folder / "lake", count)

    def scan_lake(number: int) -> Run:
        fresh = bench.folder / f"home-{number}"
        bench.gazetteer(fresh, "status")
        return bench.gazetteer(fresh, "data", "scan", bench.folder / "lake", "--json")

    scan = bench.median_run(scan_lake)
    assert json.loads(scan.out)["analysed"] == count
    bench.report(f"{count:,} files", count / scan.seconds, "files/s", target="150")
    peer = ("DataHub, schemas only", DATAHUB_FILES_PER_CPU_SECOND)
    bench.report("by CPU time", count / scan.cpu_seconds, "files/CPU s", peer=peer, target="400")
    bench.report("peak memory", scan.peak_mb, "MB")

    (wide := bench.folder / "wide").mkdir()
    wide_table(2000, bench.size(1000, 10_000)).write_parquet(wide / "survey.parquet")
    bench.report("scan 2,000 columns", bench.gazetteer(home, "data", "scan", wide).seconds, "s")
    bench.report(
        "its related datasets",
        bench.gazetteer(home, "data", "related", "survey.parquet").seconds,
        "s",
    )
