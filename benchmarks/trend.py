"""Import articles; then timeline, outlets and 200 words over HTTP, beside MongoDB and OpenSearch,
and every other view.

Each request asks for another word, each in about 2.25% of the articles, so no result is ever
repeated. As in normal use, the totals that shares are divided by are counted at the first request,
which is reported apart. GAZETTEER_BENCH_ARTICLES overrides the size.
"""

import json
import os
import shutil
import statistics
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import httpx
import polars as pl
import pytest

from benchmarks.harness import Bench, folder_mb, measure, timing
from gazetteer.core.home import DATABASE_FILE, Home
from gazetteer.demo.generated_articles import generate_articles, vocabulary, word_with_share
from gazetteer.news.io.importer import import_frames
from tests.support.backends import running_opensearch
from tests.support.services import free_port

OUTLETS = 200
COMPONENTS = FRAMES_PER_PART = 20
WHOLE = "timeline, outlets and 200 words"
OTHER_VIEWS = ("articles", "matching", "places", "coverage", "heat-map", "peaks")


def run(bench: Bench) -> None:
    count = int(os.environ.get("GAZETTEER_BENCH_ARTICLES") or bench.size(100_000, 20_000_000))
    home = kept_home(bench, count)
    middle = vocabulary().index_of(word_with_share(0.0225))
    warm_up, *words = vocabulary()[middle - 5 : middle + 5].to_list()
    with bench.server(home, query_seconds=600) as client:
        first = timing(lambda word: ask(client, "trend", word), [warm_up]).median_ms
        whole = timing(lambda word: ask(client, "trend", word), words).median_ms
        totals = [ask(client, "trend", word, words=0)["total"] for word in words]
        print(f"  {count:,} articles, {statistics.median(totals):,} hits")
        bench.report("the first request, with all totals", first, "ms")
        bench.report(WHOLE, whole, "ms", target="100 ms")
        other_views(bench, client, warm_up, words)
    command = statistics.median(
        bench.gazetteer(home, "news", "trend", word, "--json").seconds for word in words[:3]
    )
    bench.report("a trend from the command line", command, "s", target="0.3 s")
    bench.report("disk", folder_mb(home), "MB", target="3,500 MB for 20 million")
    if bench.peers:
        beside_mongodb(bench, home, count, [warm_up, *words], totals, whole)
        beside_opensearch(bench, home, [warm_up, *words], totals, whole)


def kept_home(bench: Bench, count: int) -> Path:
    folder = bench.kept / f"trend-{count}"
    if not (folder / "ready").exists():
        shutil.rmtree(folder, ignore_errors=True)
        grow(bench, folder, count)
        (folder / "ready").touch()
    return folder


def grow(bench: Bench, folder: Path, count: int) -> None:
    """Stores and indexes the articles in twenty parts, to see whether the last is as fast as the
    first.
    """
    # Otherwise the first part would pay for loading the libraries, and flatter the last.
    with Home(bench.folder / "warm-up") as home:
        import_frames(home, generate_articles(1000))
    part, frames, seconds = count // COMPONENTS, articles(count), []
    with Home(folder) as home:
        for _ in range(COMPONENTS):
            ready = list(islice(frames, FRAMES_PER_PART))
            started = time.perf_counter()
            import_frames(home, ready)
            seconds.append(time.perf_counter() - started)
    bench.report(f"import the first {part:,}", part / seconds[0], "articles/s")
    bench.report(
        f"the twentieth {part:,}", 100 * seconds[0] / seconds[-1], "% of that rate", target="70"
    )
    bench.report("all twenty", count / sum(seconds), "articles/s")


def articles(count: int) -> Iterator[pl.DataFrame]:
    return generate_articles(
        count, outlets=OUTLETS, batch_size=-(-count // (COMPONENTS * FRAMES_PER_PART))
    )


def ask(client: httpx.Client, view: str, word: str, **options: object) -> dict:
    return client.get(f"/api/news/{view}", params={"q": word, **options}).raise_for_status().json()


def other_views(bench: Bench, client: httpx.Client, warm_up: str, words: list[str]) -> None:
    def median(view: str, asked: list[str], **options: object) -> float:
        return timing(lambda word: ask(client, view, word, **options), asked).median_ms

    bench.report("timeline and outlets", median("trend", words, words=0), "ms", target="50 ms")
    bench.report("the same, by day", median("trend", words, words=0, by="day"), "ms")
    plain, inflected = (median("trend", words[1:], words=0, by="week", forms=on) for on in (0, 1))
    bench.report("the same with all forms", inflected / plain, "times as long", target="2")
    ask(client, "storylines", warm_up)
    bench.report("storylines", median("storylines", words[:3]), "ms", target="2,000 ms")
    with ThreadPoolExecutor() as pool:
        slow, fast = pool.submit(ask, client, "storylines", words[4]), []
        while not (fast and slow.done()):
            fast.append(median("trend", [words[len(fast) % len(words)]], words=0))
            time.sleep(0.05)
        slow.result()
    bench.report(
        "timeline and outlets, while storylines are counted", statistics.median(fast), "ms"
    )
    for view in OTHER_VIEWS:
        bench.report(view, median(view, words[3:6]), "ms")
    for view in ("copies", "distinctive-words"):
        bench.report(view, median(view, words[3:6]), "ms", target="300 ms")
    days = ["2025-03-14", "2025-06-14", "2025-09-14"]
    rising = timing(lambda day: ask(client, "rising", "", at=day), days)
    bench.report("rising", rising.median_ms, "ms", target="300 ms")
    page = timing(
        lambda word: client.get("/news/trend", params={"q": word}).raise_for_status(), words
    )
    bench.report("the page, with timeline, outlets and articles", page.median_ms, "ms")


def beside_mongodb(
    bench: Bench, home: Path, count: int, words: list[str], totals: list[int], ours: float
) -> None:
    data, script = (
        bench.kept / f"mongodb-{count}",
        Path(__file__).parent / "peers" / "mongo_trend.py",
    )
    with mongodb(bench, data) as port:
        client = [bench.peer_python("pymongo"), script, str(port)]
        if not (data / "ready").exists():
            with subprocess.Popen([*client, "load"], stdin=subprocess.PIPE) as loading:
                for frame in articles(count):
                    loading.stdin.write(as_documents(frame).write_ndjson().encode())
            assert loading.returncode == 0
            (data / "ready").touch()
        theirs = json.loads(measure([*client, "ask", *words]).out)
    assert theirs["totals"][1:] == totals, "MongoDB counted otherwise"
    bench.report(
        WHOLE, ours, "ms", peer=("MongoDB", statistics.median(theirs["ms"][1:])), target="35x"
    )
    bench.report("disk", folder_mb(home), "MB", peer=("MongoDB", theirs["bytes"] / 1e6))


def as_documents(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.select(
        "url",
        "title",
        "published",
        "language",
        day=pl.col("published").str.head(10),
        outlet=pl.col("url").str.split("/").list.get(2),
        words=pl.col("slug").str.split("-").list.unique(),
    )


@contextmanager
def mongodb(bench: Bench, data: Path) -> Iterator[int]:
    """The one on PATH, or else conda-forge's, installed on first use."""
    prefix = bench.kept / "peer-mongodb"
    program = shutil.which("mongod") or prefix / "bin" / "mongod"
    if not Path(program).exists():
        subprocess.run(
            ["micromamba", "create", "-y", "-q", "-p", prefix, "-c", "conda-forge", "mongodb"],
            check=True,
        )
    data.mkdir(exist_ok=True)
    port = free_port()
    command = [
        program,
        "--dbpath",
        data,
        "--bind_ip",
        "127.0.0.1",
        "--port",
        str(port),
        "--nounixsocket",
    ]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as server:
        try:
            yield port
        finally:
            server.terminate()


def beside_opensearch(
    bench: Bench, home: Path, words: list[str], totals: list[int], ours: float
) -> None:
    """The same record and the same code, with `index_url` set."""
    copy = bench.folder / "on-opensearch"
    copy.mkdir()
    for name in (DATABASE_FILE, "secret.key"):
        shutil.copy(home / name, copy)
    try:
        with running_opensearch(heap=bench.size("1g", "4g")) as server:
            indexing = bench.gazetteer(copy, "reindex", index_url=server.url)
            bench.report("index them in OpenSearch", indexing.seconds, "s")
            with bench.server(copy, index_url=server.url, query_seconds=600) as client:
                # Java needs a few rounds to reach its speed; its cache of results is off.
                for _ in range(10):
                    ask(client, "trend", words[0])
                theirs = timing(lambda word: ask(client, "trend", word), words[1:]).median_ms
                assert [
                    ask(client, "trend", word, words=0)["total"] for word in words[1:]
                ] == totals
    except pytest.skip.Exception as reason:
        print(f"  {reason}")
        return
    bench.report(WHOLE, ours, "ms", peer=("OpenSearch", theirs), target="5x")
