"""Several processes store articles, or list folders, into one PostgreSQL database at once.

Each has its own outlets or its own source. What a write does in its turn cannot overlap, so that
time bounds any number of machines.
"""

import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from typing import NamedTuple

import polars as pl
from sqlalchemy import Engine, event

from benchmarks.harness import Bench
from benchmarks.listing import mixed_paths, written
from gazetteer.core.db.scoped_writes import ScopedWrite
from gazetteer.core.home import Home
from gazetteer.data.scan.run_scan import scan
from gazetteer.demo.generated_articles import generate_articles
from gazetteer.news.articles.article_store import store
from gazetteer.news.articles.ownership import create_outlet, owners
from gazetteer.news.articles.sightings import sightings
from tests.support.services import running_postgres

_WORKERS = (1, 2, 4)
_OUTLETS, _BATCH = 20, 20_000


class Span(NamedTuple):
    started: float
    ended: float
    in_turn: float


def run(bench: Bench) -> None:
    count = bench.size(60_000, 200_000)
    paths, _ = mixed_paths(count // 2)
    lakes = [written(bench.kept / f"writer-{n}-{len(paths)}", paths) for n in range(max(_WORKERS))]
    with running_postgres() as postgres:
        for items, each, work in (
            ("articles", count, partial(_store_articles, count)),
            ("files", len(paths), partial(_list_files, lakes)),
        ):
            alone = None
            for workers in _WORKERS:
                runs = [
                    _together(bench.folder / f"{items}-{workers}-{n}", postgres, work, workers)
                    for n in range(bench.size(1, 3))
                ]
                rate = each * workers / median(span.ended - span.started for span in runs)
                what = f"{items}, {workers} at once"
                target = "grows with the workers until the cores are full" if alone else ""
                bench.report(what, rate, "rows/s", peer=alone, target=target)
                alone = alone or ("one worker", rate)
                in_turn = median(span.in_turn for span in runs) / each / workers
                if workers == 1 and in_turn:
                    bench.report("  in the writer's turn", in_turn * 1e6, "µs each")


def _together(folder: Path, postgres, work: Callable, workers: int) -> Span:
    url, context = postgres.new_database(), get_context("spawn")
    Home(folder, database_url=url).close()
    with context.Manager() as manager, ProcessPoolExecutor(workers, context) as pool:
        timed = partial(_timed, folder, url, work, manager.Barrier(workers))
        started, ended, in_turn = zip(*pool.map(timed, range(workers)), strict=True)
    return Span(min(started), max(ended), sum(in_turn))


def _timed(folder: Path, url: str, prepare: Callable, barrier, worker: int) -> Span:
    with Home(folder, database_url=url, workers=1) as home:
        work, turns = prepare(home, worker), _timed_turns(home.database.engine)
        barrier.wait()
        started = time.time()
        work()
        return Span(started, time.time(), sum(turns))


def _timed_turns(engine: Engine) -> list[float]:
    seconds, began, take_turn = [], {}, ScopedWrite.take_turn

    def noted(write: ScopedWrite) -> None:
        take_turn(write)
        began.setdefault("at", time.perf_counter())

    @event.listens_for(engine, "checkin")
    def ended(*_: object) -> None:
        if began:
            seconds.append(time.perf_counter() - began.pop("at"))

    ScopedWrite.take_turn = noted
    return seconds


def _store_articles(count: int, home: Home, worker: int) -> Callable[[], None]:
    with home.write() as connection:
        for number in range(_OUTLETS):
            create_outlet(connection, f"outlet-{number}.worker-{worker}.example", language="en")
    batches = []
    for frame in generate_articles(count, seed=worker, outlets=_OUTLETS, batch_size=_BATCH):
        own = pl.col("url").str.replace(".example", f".worker-{worker}.example", literal=True)
        seen = sightings(frame.select(own, "title", "language", declared="published"))
        with home.read() as connection:
            batches.append(seen.with_columns(outlet_id=owners(connection, seen)))

    def work() -> None:
        for seen in batches:
            home.database.write_claiming(partial(store, seen=seen))

    return work


def _list_files(lakes: list[Path], home: Home, worker: int) -> Callable[[], object]:
    return partial(scan, home, [str(lakes[worker])], list_only=True)
