"""What an article and a listed file cost on PostgreSQL and OpenSearch, beside the embedded
defaults.

`writers` measures how far writes overlap.
"""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx
from sqlalchemy import Connection, func, select

from benchmarks.harness import Bench, folder_mb
from benchmarks.listing import mixed_paths, written
from gazetteer.core.home import DATABASE_FILE, Home
from gazetteer.data.scan.run_scan import scan
from gazetteer.demo.generated_articles import generate_articles
from gazetteer.news.io.importer import import_frames
from tests.support.backends import running_opensearch
from tests.support.services import running_postgres


def run(bench: Bench) -> None:
    count = bench.size(100_000, 1_000_000)
    articles = list(generate_articles(count, outlets=200))
    paths, _ = mixed_paths(count)
    lake = written(bench.kept / f"mixed-{len(paths)}", paths)
    works: dict[str, tuple[int, Callable[[Home], object]]] = {
        "article": (count, lambda home: import_frames(home, articles)),
        "file": (len(paths), lambda home: scan(home, [str(lake)], list_only=True)),
    }
    for item, (items, work) in works.items():
        _measure(bench, f"{items:,} {item}s, the embedded defaults", items, work)
    with running_postgres() as postgres, running_opensearch(heap="2g") as opensearch:
        for item, (items, work) in works.items():
            servers = {
                "database_url": postgres.new_database(),
                "index_url": f"{opensearch.url}/{item}",
            }
            _measure(bench, f"{items:,} {item}s, PostgreSQL and OpenSearch", items, work, **servers)


def _measure(
    bench: Bench, what: str, items: int, work: Callable[[Home], object], **settings: str
) -> None:
    with Home(bench.folder / what, **settings) as home:
        locked, started = _timed_writes(home), time.perf_counter()
        work(home)
        bench.report(what, (time.perf_counter() - started) / items * 1e6, "µs each")
        bench.report("  in a write", sum(locked) / items * 1e6, "µs each")
        with home.read() as connection:
            record = (
                connection.scalar(select(func.pg_database_size(func.current_database())))
                if settings
                else None
            )
    bench.report(
        "  the database",
        (record or (home.path / DATABASE_FILE).stat().st_size) / items,
        "bytes each",
    )
    bench.report(
        "  the index", _index_bytes(home.path, settings.get("index_url")) / items, "bytes each"
    )


def _timed_writes(home: Home) -> list[float]:
    write, seconds = home.database.write, []

    @contextmanager
    def timed(scopes: Iterable[str] | None = None) -> Iterator[Connection]:
        with write(scopes) as connection:
            started = time.perf_counter()
            yield connection
        seconds.append(time.perf_counter() - started)

    home.database.write = timed
    return seconds


def _index_bytes(home: Path, index_url: str | None) -> float:
    if index_url is None:
        return folder_mb(home / "index") * 1e6
    with httpx.Client(timeout=600, trust_env=False) as client:
        client.post(f"{index_url}-*/_flush").raise_for_status()
        return client.get(f"{index_url}-*/_stats/store").json()["_all"]["primaries"]["store"][
            "size_in_bytes"
        ]
