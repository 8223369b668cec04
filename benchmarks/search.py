"""Search a catalog of a million entries, with facets, over HTTP; and open profile pages.

The peer is OpenSearch, holding the same documents and answering the same requests behind the same
server. GAZETTEER_BENCH_ENTRIES overrides the size.
"""

import json
import os
import random
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

import httpx
import polars as pl

from benchmarks.catalog_entries import FIRST_ID, add_large_datasets, add_teams, fill_catalog
from benchmarks.harness import Bench, Timing, folder_mb, timing
from gazetteer.core.home import Home
from tests.support.backends import running_opensearch

_QUERIES = 400
Ask = Callable[[int, int], list[str]]


def queries(entries: pl.DataFrame, count: int, seed: int) -> list[str]:
    """What someone half remembers of a random entry.

    A common word is asked for as often as it occurs.
    """
    chance = random.Random(seed)
    asked = []
    for number, entry in enumerate(entries.sample(count, seed=seed).iter_rows(named=True)):
        first, second = entry["stem"].split("_")
        folders = entry["folder"].split("/")
        ways = (
            entry["stem"],
            first,
            f"{first} {second}",
            f"{second} {entry['column_0']}",
            f"{folders[1]} {first}s {chance.choice(entry['tokens'].split())}",
            f"column:{entry['column_1']}",
            f"path:{folders[0]}/{folders[1]}",
            f"{second} format:{entry['format']}",
            f"owner:{entry['owner']} {entry['column_2']}",
            f"{first[:2]}x{first[2:]} {second}",
        )
        asked.append(ways[number % len(ways)])
    return asked


def run(bench: Bench) -> None:
    count = int(os.environ.get("GAZETTEER_BENCH_ENTRIES") or bench.size(20_000, 1_000_000))
    folder = kept_catalog(bench, count)
    home, large = folder / "home", json.loads((folder / "large.json").read_text())
    entries = pl.read_parquet(folder / "entries.parquet")
    ask = partial(queries, entries)
    endings = entries.head(50).select(pl.format("{}/{}", "id", "name")).to_series().to_list()
    indexing = bench.median_run(lambda _: bench.gazetteer(home, "reindex"))
    bench.report(f"index {count:,} entries", indexing.seconds, "s", target="45 s for a million")
    bench.report("  its processor time", indexing.cpu_seconds, "s")
    bench.report("  its memory", indexing.peak_mb, "MB")
    bench.report("the index on disk", folder_mb(home / "index"), "MB")
    bench.report(
        "data search, the whole command", _command_seconds(bench, home, ask), "s", target="0.3 s"
    )
    with bench.server(home) as client:
        ours = _searches(client, ask)
        _other_requests(bench, client, ask, count, large, endings)
    theirs = _peer(bench, home, ask) if bench.peers and bench.full else None
    bench.report(
        "search with facets, median",
        ours.median_ms,
        "ms",
        peer=theirs and ("OpenSearch", theirs.median_ms),
    )
    peer = theirs and ("OpenSearch", theirs.p95_ms)
    bench.report(
        "search with facets, 95th percentile",
        ours.p95_ms,
        "ms",
        peer=peer,
        target="30 ms, and a ratio of 2",
    )


def kept_catalog(bench: Bench, count: int) -> Path:
    folder = bench.kept / f"search-{count}"
    if not (folder / "large.json").exists():
        shutil.rmtree(folder, ignore_errors=True)
        with Home(folder / "home") as home:
            fill_catalog(home, count).write_parquet(folder / "entries.parquet")
            add_teams(home)
            large = add_large_datasets(home, folder / "lake", count)
        (folder / "large.json").write_text(json.dumps(large))
    return folder


def _command_seconds(bench: Bench, home: Path, ask: Ask) -> float:
    return sorted(bench.gazetteer(home, "data", "search", query).seconds for query in ask(5, 3))[2]


def _searches(client: httpx.Client, ask: Ask) -> Timing:
    def search(query: str) -> None:
        client.get("/api/data/search", params={"q": query}).raise_for_status()

    # Neither engine keeps answers. Other queries warm them up.
    timing(search, ask(_QUERIES, 1))
    return timing(search, ask(_QUERIES, 2))


def _other_requests(
    bench: Bench,
    client: httpx.Client,
    ask: Ask,
    count: int,
    large: dict[str, int],
    endings: list[str],
) -> None:
    typed = [query[: 2 + number % 8] for number, query in enumerate(ask(100, 4))]
    pages = {
        "the search page": [httpx.URL("/data", params={"q": query}) for query in ask(100, 5)],
        "the search page with no query": ["/data"] * 20,
        "suggestions": [httpx.URL("/api/data/suggestions", params={"q": start}) for start in typed],
        "the Teams page": ["/data/teams"] * 5,
        "a dataset by the end of its path": [
            httpx.URL("/api/data/show", params={"path": ending}) for ending in endings
        ],
        "a profile page": [
            f"/data/datasets/{FIRST_ID + n}" for n in random.Random(6).sample(range(count), 100)
        ],
        **{
            f"the profile page of {what}": [f"/data/datasets/{key}"] * 30
            for what, key in large.items()
        },
    }
    for what, addresses in pages.items():
        took = timing(lambda address: client.get(address).raise_for_status(), addresses)
        bench.report(
            f"{what}, 95th percentile",
            took.p95_ms,
            "ms",
            target="100 ms" if "profile" in what else "",
        )


def _peer(bench: Bench, home: Path, ask: Ask) -> Timing:
    with running_opensearch(heap="2g") as opensearch:
        bench.gazetteer(home, "reindex", index_url=opensearch.url)
        with bench.server(home, index_url=opensearch.url) as client:
            return _searches(client, ask)
