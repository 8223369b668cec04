"""Crawls, scans, edits, backups and 20 readers at once, on one home.

Fails unless all stays sound.
"""

import itertools
import random
import statistics
import subprocess
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx

from benchmarks.harness import Bench, memory_mb
from gazetteer.app.components import INDEXES
from gazetteer.core.db.outbox import lag
from gazetteer.core.home import Home
from gazetteer.core.index.engine_protocol import ByField
from gazetteer.core.index.indexer import open_index
from gazetteer.core.query.tree import Everything
from gazetteer.demo.site_files import urlset
from gazetteer.demo.site_server import Site, SiteServer
from tests.support.commands import GAZETTEER
from tests.support.server import server_process
from tests.support.team import add_team, client_for

READERS, EDITORS, SITES, TABLES = 20, 2, 4, 12
TOPICS = ["harbour", "election", "drought", "budget", "festival", "railway"]
READS = [
    "/api/data/search?q={topic}",
    "/data?q={topic}",
    "/data/datasets/{id}",
    "/api/news/trend?q={topic}",
    "/api/news/articles?q={topic}",
    "/news/trend?q={topic}",
    "/operations",
    "/metrics",
]
#: The most that memory may grow, from the run's second quarter to its last.
FLAT = 0.15


class Soak:
    def __init__(self, folder: Path) -> None:
        self.home, self.lake = folder / "home", folder / "lake"
        self.ended = threading.Event()
        self.statuses: list[int] = []
        self.seconds: list[float] = []
        self.rounds = 0
        self.last_edits: dict[int, str] = {}
        self.versions = itertools.count()

    def command(self, *arguments: object) -> None:
        ran = subprocess.run(
            [*GAZETTEER, "--home", self.home, *map(str, arguments)], capture_output=True, text=True
        )
        assert ran.returncode == 0 and "locked" not in ran.stderr, f"{arguments}: {ran.stderr}"

    def change_lake(self) -> None:
        version = next(self.versions)
        rows = "".join(f"{row},{TOPICS[row % len(TOPICS)]},{row * version}\n" for row in range(500))
        (self.lake / "daily").mkdir(parents=True, exist_ok=True)
        (self.lake / "daily" / f"sales-{version:05}.csv").write_text("id,topic,amount\n" + rows)
        for number in range(TABLES) if version == 0 else [version % TABLES]:
            name = f"{TOPICS[number % len(TOPICS)]}_{'facts' if number < len(TOPICS) else 'plans'}"
            (self.lake / f"{name}.csv").write_text(f"id,topic,{name}\n" + rows)

    def work_by_commands(self) -> None:
        self.change_lake()
        self.command("data", "scan")
        self.command("news", "crawl", "--refresh", "--delay", 0, "--cycles", 1)
        self.command("backup", self.home.with_name("backup.zip"), "--force")
        self.rounds += 1

    def read(self, client: httpx.Client, chance: random.Random, ids: list[int]) -> None:
        answer = client.get(
            chance.choice(READS).format(topic=chance.choice(TOPICS), id=chance.choice(ids))
        )
        self.statuses.append(answer.status_code)
        self.seconds.append(answer.elapsed.total_seconds())

    def edit(self, client: httpx.Client, chance: random.Random, ids: list[int]) -> None:
        dataset, word = chance.choice(ids), "".join(chance.choices("bcdfghjklmnpqrtvwxz", k=14))
        answer = client.patch(
            f"/api/data/datasets/{dataset}/annotation", json={"description": word}
        )
        self.statuses.append(answer.status_code)
        self.last_edits[dataset] = word

    def repeat(self, pause: float, work: Callable[..., None], *arguments: object) -> None:
        while not self.ended.wait(pause):
            work(*arguments)


def publishing(site: Site) -> str:
    """Every fetch of the site's sitemap finds 200 new articles, and 200 that the last one had."""
    fetches = itertools.count()

    def sitemap(_: object) -> str:
        first = 200 * next(fetches)
        numbers = range(first, first + 400)
        return urlset(
            f"{site.url}/2024/03/{n % 28 + 1:02}/{TOPICS[n % len(TOPICS)]}-story-told-{n}"
            for n in numbers
        )

    site.files |= {"/robots.txt": f"Sitemap: {site.url}/map.xml", "/map.xml": sitemap}
    return site.url


def run(bench: Bench) -> None:
    soak, duration = Soak(bench.folder), bench.size(20, 600)
    settings = {"delay": 0, "poll_seconds": 1, "rescan_minutes": 0.05, "workers": 1}
    with SiteServer() as sites, Home(soak.home) as home:
        # Enough daily files for a cluster, whose id then stays the same as it grows.
        for _ in range(4):
            soak.change_lake()
        soak.command("data", "scan", soak.lake)
        soak.command("news", "add", *(publishing(sites.add()) for _ in range(SITES)))
        admin = add_team(home)["admin"]
        with (
            server_process(soak.home, **settings) as server,
            client_for(server.url, admin) as client,
        ):
            memory = _load(soak, client, duration, server.process.pid)
            server.process.terminate()
            exit_code = server.process.wait()
        log = server.log.read_text()
        _check_run(bench, soak, duration, memory)
        assert exit_code == 0 and "locked" not in log and '"level": "error"' not in log, log[-3000:]
        with (
            server_process(soak.home, "--no-work") as server,
            client_for(server.url, admin) as client,
        ):
            documents = _check_indexes(soak, home, client)
    bench.report("the same in index and record", documents, "documents")


def _check_run(bench: Bench, soak: Soak, duration: float, memory: list[float]) -> None:
    quarter = len(memory) // 4
    early, late = (
        statistics.median(memory[quarter : 2 * quarter]),
        statistics.median(memory[-quarter:]),
    )
    failures = Counter(status for status in soak.statuses if status != 200)
    bench.report(
        f"requests in {duration} s, beside {soak.rounds} rounds of scan, crawl and backup",
        len(soak.statuses),
        "requests",
    )
    bench.report("not answered with 200", failures.total(), "requests", target="0")
    bench.report(
        "reads, 95th percentile", 1000 * statistics.quantiles(soak.seconds, n=20)[-1], "ms"
    )
    bench.report("memory of the server and its workers, second quarter", early, "MB")
    bench.report("in the last quarter", late, "MB", target=f"within {FLAT:.0%}, at the full size")
    assert not failures, failures
    # A short run ends while workers are still starting.
    assert late <= early * (1 + FLAT) or not bench.full


def _load(soak: Soak, client: httpx.Client, duration: float, pid: int) -> list[float]:
    ids = [
        result["id"]
        for result in client.get("/api/data/search", params={"limit": 100}).json()["results"]
    ]
    memory: list[float] = []
    with ThreadPoolExecutor(READERS + EDITORS + 2) as pool:
        running = [
            *(
                pool.submit(soak.repeat, 0.1, soak.read, client, random.Random(n), ids)
                for n in range(READERS)
            ),
            *(
                pool.submit(soak.repeat, 0.2, soak.edit, client, random.Random(n), ids[n::EDITORS])
                for n in range(EDITORS)
            ),
            pool.submit(soak.repeat, 0, soak.work_by_commands),
            pool.submit(soak.repeat, duration / 40, lambda: memory.append(memory_mb(pid))),
        ]
        try:
            time.sleep(duration)
        finally:
            soak.ended.set()
    for future in running:
        future.result()
    return memory


def _check_indexes(soak: Soak, home: Home, client: httpx.Client) -> int:
    """The same ids as the database, every last edit, and the answers that an index built afresh
    gives.
    """
    documents = 0
    for index in INDEXES:
        held = (
            open_index(home, index).search(Everything(), ByField("id", descending=False), 10**9).ids
        )
        with home.read() as connection:
            assert lag(connection, index.name)[0] == 0
            assert held == sorted(index.documents(connection, index.key().is_not(None))["id"]), (
                index.name
            )
        documents += len(held)
    for dataset, word in soak.last_edits.items():
        found = [
            result["id"] for result in client.get(f"/api/data/search?q={word}").json()["results"]
        ]
        assert found == [dataset], (
            f"'{word}' was last written about dataset {dataset}, and finds {found}"
        )

    def answers() -> list[object]:
        trends = [client.get(f"/api/news/trend?q={topic}").json() for topic in TOPICS]
        return [
            *trends,
            *(client.get(f"/api/data/search?q={topic}").json()["facets"] for topic in TOPICS),
        ]

    before = answers()
    soak.command("reindex")
    assert answers() == before
    return documents
