"""Store and index 20 million articles: their disk, and whether the last million is as fast as the first.

The workload `trend` sets the disk beside MongoDB's, on the same articles.
"""

import time
from collections.abc import Iterator

import polars as pl

from benchmarks.harness import Bench, folder_mb
from gazetteer.core.home import Home
from gazetteer.demo.articles import generate_articles
from gazetteer.news.importing import import_frames

_PARTS = 20


def run(bench: Bench) -> None:
    part = bench.size(25_000, 1_000_000)
    generated = generate_articles(_PARTS * part, titles=False, batch_size=25_000)
    # Otherwise the first part would pay for loading the libraries, and flatter the last.
    with Home(bench.folder / "warm-up") as home:
        import_frames(home, generate_articles(1000))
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
    bench.report(f"record and index of {_PARTS * part:,}", per_article, "bytes an article")


def _next_rows(frames: Iterator[pl.DataFrame], rows: int) -> list[pl.DataFrame]:
    taken: list[pl.DataFrame] = []
    while sum(map(len, taken)) < rows:
        taken.append(next(frames).select("url", "published", "language"))
    return taken
