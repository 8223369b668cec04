"""List and cluster a million files, beside `find -printf` with sizes and times; then one new file.

LISTING_FILES sets another number of files, and LISTING_LAYOUTS chooses among "mixed", "one folder"
and "small folders", with commas between.
"""

import json
import os
import random
import re
import shutil
import statistics
import time
import uuid
from collections.abc import Callable, Iterator
from datetime import date, timedelta
from itertools import count, islice
from pathlib import Path

from benchmarks.harness import Bench, Run, measure, timing
from tests.support.aws import KEYS, running_aws, s3_event
from tests.support.services import wait_until

_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]


def _word(chance: random.Random) -> str:
    return "".join(chance.choices(_SYLLABLES, k=4))


def _days() -> Iterator[date]:
    return (date(2019, 1, 1) + timedelta(days=number) for number in count())


def _spark_table(chance: random.Random) -> Iterator[str]:
    for day in _days():
        job = uuid.UUID(int=chance.getrandbits(128))
        yield from (f"dt={day}/part-{shard:05}-{job}-c000.snappy.parquet" for shard in range(40))


def _hourly_logs(chance: random.Random) -> Iterator[str]:
    for day in _days():
        yield from (
            f"{day:%Y/%m/%d}/web{host:02}-{hour:02}.jsonl.gz"
            for host in range(3)
            for hour in range(24)
        )


def _daily_reports(chance: random.Random) -> Iterator[str]:
    return (f"report_{day:%Y%m%d}.csv" for day in _days())


def _uploads(chance: random.Random) -> Iterator[str]:
    return (f"{chance.getrandbits(128):032x}.json" for _ in count())


def _loose(chance: random.Random) -> Iterator[str]:
    return (f"{_word(chance)}_{_word(chance)}.csv" for _ in count())


#: Each kind of table, its share of the files, and how many files one such table has.
_MIX: list[tuple[Callable[[random.Random], Iterator[str]], float, int]] = [
    (_spark_table, 0.5, 10_000),
    (_hourly_logs, 0.25, 12_500),
    (_daily_reports, 0.14, 500),
    (_uploads, 0.1, 10_000),
    (_loose, 0.01, 20),
]


def mixed_paths(files: int) -> tuple[list[str], int]:
    """The paths, and how many datasets they are."""
    chance, paths, datasets, folders = random.Random(1), [], 0, set()
    for table, share, size in _MIX:
        for _ in range(round(files * share / size)):
            folder = f"{chance.choice(('sales', 'web', 'finance', 'ops'))}/{_word(chance)}"
            while folder in folders:
                folder += "s"
            folders.add(folder)
            paths += (f"{folder}/{path}" for path in islice(table(chance), size))
            datasets += size if table is _loose else 1
    return paths, datasets


def written(folder: Path, paths: list[str]) -> Path:
    if not folder.with_suffix(".done").exists():
        for parent in {os.path.dirname(path) for path in paths}:
            (folder / parent).mkdir(parents=True, exist_ok=True)
        for path in paths:
            os.close(os.open(f"{folder}/{path}", os.O_CREAT, 0o644))
        folder.with_suffix(".done").touch()
    return folder


def one_folder(files: int) -> tuple[list[str], int]:
    hours = (
        f"events_{day}_{hour:02}_{shard:03}.csv"
        for day in _days()
        for hour in range(24)
        for shard in range(50)
    )
    return list(islice(hours, files)), 1


def small_folders(files: int) -> tuple[list[str], int]:
    """Two files in each, as tables that are partitioned by the hour have."""
    chance, tables = random.Random(1), 10
    paths: list[str] = []
    for name in (_word(chance) for _ in range(tables)):
        parts = (
            f"{name}/dt={day}/hour={hour:02}/part-{shard:05}.parquet"
            for day in _days()
            for hour in range(24)
            for shard in range(2)
        )
        paths += islice(parts, files // tables)
    return paths, tables


_LAYOUTS = {"mixed": mixed_paths, "one folder": one_folder, "small folders": small_folders}


def _compare(bench: Bench, layout: str, files: int) -> Path:
    """Returns the home."""
    paths, datasets = _LAYOUTS[layout](files)
    lake, files = written(bench.kept / f"{layout}-{len(paths)}", paths), len(paths)
    # A new file joins the largest kind of cluster.
    sibling, home = lake / paths[files // 4], bench.folder / layout
    del paths
    printing = ["find", lake, "-type", "f", "-fprintf", bench.folder / "found", r"%p %s %T@\n"]
    find = ("find", bench.median_run(lambda _: measure(printing)).seconds)

    def first_scan(_: int) -> Run:
        shutil.rmtree(home, ignore_errors=True)
        return bench.gazetteer(home, "data", "scan", lake, "--list-only", "--json")

    def scan_again(number: int) -> Run:
        added.append(
            sibling.with_name(re.sub(r"[0-9]{3}(?=[-.])", f"99{number}", sibling.name, count=1))
        )
        added[-1].touch()
        return bench.gazetteer(home, "data", "scan", "--list-only", "--json")

    first, what = bench.median_run(first_scan), f"{files:,} files, {layout}"
    found = json.loads(first.out)
    assert (found["files"], found["datasets"]) == (files, datasets), found
    bench.report(f"{what}: first listing", first.seconds, "s", peer=find, target="ratio 0.25")
    bench.report(f"{what}: its CPU", first.cpu_seconds, "s")
    bench.report(f"{what}: its peak memory", first.peak_mb, "MB", target="1,500 at ten million")
    added: list[Path] = []
    try:
        changed = bench.median_run(scan_again)
        found = json.loads(changed.out)
        assert found["files"] > files and found["datasets"] == datasets, found
        bench.report(f"{what}: one new file", changed.seconds, "s", peer=find, target="ratio 0.77")
        bench.report(f"{what}: its CPU", changed.cpu_seconds, "s")
        bench.report(f"{what}: its peak memory", changed.peak_mb, "MB", target="200 at a million")

        def add(name: str) -> None:
            added.append(sibling.with_name(name))
            added[-1].write_text("a,b\n1,2\n")

        seconds = _until_searchable(bench, home, add)
        bench.report(f"{what}: a new file is searchable after", seconds, "s", target="5")
    finally:
        for file in added:
            file.unlink()
    return home


def _until_searchable(
    bench: Bench, home: Path, add: Callable[[str], None], **settings: object
) -> float:
    """The median of three files, while a server does all its background work."""
    with bench.server(home, work=True, **settings) as client:

        def seconds(word: str) -> float:
            started = time.perf_counter()
            add(f"{word}.csv")
            wait_until(lambda: client.get(f"/api/data/search?q={word}").json()["total"], 600)
            return time.perf_counter() - started

        wait_until(lambda: client.get("/api/data/sources").json()["sources"][0]["watched"])
        # This one also waits for the scan with which a watch begins.
        seconds("wombat")
        return statistics.median(map(seconds, ("quokka", "axolotl", "pangolin")))


def _bucket_events(bench: Bench) -> None:
    home, location = bench.folder / "bucket", "s3://events"
    with running_aws("events") as aws:

        def add(key: str) -> None:
            aws.s3.put_object(Bucket="events", Key=key, Body=b"a,b\n1,2\n")
            aws.sqs.send_message(
                QueueUrl=aws.queue, MessageBody=json.dumps(s3_event("events", key))
            )

        add("first.csv")
        options = [f"--option={name}={value}" for name, value in aws.options.items()]
        bench.gazetteer(home, "data", "scan", location, *options)
        seconds = _until_searchable(bench, home, add, source_secrets=json.dumps({location: KEYS}))
    bench.report("a new object in a small bucket is searchable after", seconds, "s", target="5")


def run(bench: Bench) -> None:
    files = int(os.environ.get("LISTING_FILES", bench.size(100_000, 1_000_000)))
    layouts = os.environ.get("LISTING_LAYOUTS", bench.size("mixed", ",".join(_LAYOUTS)))
    for layout in layouts.split(","):
        home = _compare(bench, layout, files)
        if layout == "one folder":
            _cluster_pages(bench, home)
    _bucket_events(bench)


def _cluster_pages(bench: Bench, home: Path) -> None:
    with bench.server(home) as client:
        entries = client.get("/api/data/datasets").json()["datasets"]
        files, key = max((one["members"], one["id"]) for one in entries)
        pages = {"profile": "", "members": "/members", "by month": "/members?by=month"}
        pages["one month by day"] = "/members?by=date&where=month=2019-03"
        for what, path in pages.items():
            took = timing(
                lambda url: client.get(url).raise_for_status(), [f"/data/datasets/{key}{path}"] * 5
            )
            bench.report(f"a cluster of {files:,}: {what}", took.median_ms, "ms")
