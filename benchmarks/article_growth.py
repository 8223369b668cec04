"""Store and index 20 million articles: their disk, and whether the last million is as fast as the first."""

import time
from collections.abc import Iterator

import polars as pl

from benchmarks.harness import Bench, folder_mb
from gazetteer.core.home import Home
from gazetteer.demo.articles import generate_articles
from gazetteer.news.importing import import_frames

#: As measured once with MongoDB 8.3: 3.8 GB for 20 million rows of URL, words, outlet and date, with their indexes.
_MONGODB_BYTES = 190
_PARTS = 20


def run(bench: Bench) -> None:
    part = bench.size(25_000, 1_000_000)
    generated = generate_articles(_PARTS * part, titles=False, batch_size=25_000)
    seconds = []
    with Home(bench.folder / "home") as home:
        for _ in range(_PARTS):
            frames = _next_rows(generated, part)
            started = time.perf_counter()
            import_frames(home, frames)
            seconds.append(time.perf_counter() - started)
    per_article = folder_mb(bench.folder / "home") * 1e6 / (_PARTS * part)
    bench.report(f"the first {part:,}", part / seconds[0], "articles/s")
    bench.report(f"the twentieth {part:,}", 100 * seconds[0] / seconds[-1], "% of that rate", target="70")
    peer = ("MongoDB, as recorded", _MONGODB_BYTES)
    bench.report(f"record and index of {_PARTS * part:,}", per_article, "bytes an article", peer=peer, target="a ratio of 1")


def _next_rows(frames: Iterator[pl.DataFrame], rows: int) -> list[pl.DataFrame]:
    taken: list[pl.DataFrame] = []
    while sum(map(len, taken)) < rows:
        taken.append(next(frames).select("url", "published", "language"))
    return taken
