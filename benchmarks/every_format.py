"""`data scan` of one table in every format, at three sizes.

FORMATS names some of them, with commas between.
"""

import json
import os
import shutil
import warnings

from benchmarks.format_files import DEFINITION, ROWS_PER_FILE, WRITERS, saved
from benchmarks.harness import Bench, Run

#: The rows that a dataset of these has for each row of the table.
_SCALES = {"images": 1 / ROWS_PER_FILE, "audio": 1 / ROWS_PER_FILE}
#: Only their headers are read.
_TENSORS = ("numpy", "safetensors")


def run(bench: Bench) -> None:
    warnings.simplefilter("ignore")
    sizes = bench.sizes(500, 5_000, 50_000)
    definition = bench.folder / "orders.proto"
    definition.write_text(DEFINITION)
    bench.gazetteer(bench.folder / "empty", "data", "proto", "add", definition)
    print(f"  Seconds for {', '.join(f'{rows:,}' for rows in sizes)} rows; the largest's MB.")
    for format in os.environ.get("FORMATS", ",".join(WRITERS)).split(","):
        runs = [_scan(bench, format, rows) for rows in sizes]
        times = "".join(f"{each.seconds:7.1f}" for each in runs)
        print(f"{times}{runs[-1].peak_mb:7,.0f}  {format}", flush=True)


def _scan(bench: Bench, format: str, rows: int) -> Run:
    file = saved(bench.kept, format, rows)
    home = shutil.copytree(bench.folder / "empty", bench.folder / f"{format}-{rows}")
    scan = bench.gazetteer(home, "data", "scan", file.parent)
    listed = json.loads(bench.gazetteer(home, "data", "list", "--json").out)
    found = [each["rows"] for each in listed["datasets"]]
    if format not in _TENSORS and found != [rows * _SCALES.get(format, 1)]:
        print(f"  {format}: {found} rows of {rows:,}")
    return scan
