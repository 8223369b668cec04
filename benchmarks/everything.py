"""Every page, API route and command, on the demo, on a large home and on one ten times larger.

The large homes are the demo's, with generated articles and catalog entries added. Each request is
timed at its first use on those rows, so nothing comes from a cache. The word asked for is the
commonest, in a tenth of all articles. The workload fails if a route or a command is left out.
"""

import shutil
import statistics
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from pathlib import Path

from benchmarks.catalog_entries import fill_catalog
from benchmarks.harness import Bench
from benchmarks.tour.commands import time_commands
from benchmarks.tour.props import props
from benchmarks.tour.reading import read_everything
from benchmarks.tour.visitor import Visitor
from benchmarks.tour.writing import change_everything
from gazetteer.core.home import Home
from gazetteer.demo.generated_articles import generate_articles
from gazetteer.demo.sample_home import sample_home
from gazetteer.demo.site_server import SiteServer
from gazetteer.news.io.importer import import_frames
from tests.support.routes import every_route

_ARTICLES_PER_ENTRY = 10
_DAYS = 3650
_KINDS = {
    "reading routes": ("GET",),
    "writing routes": ("POST", "PUT", "PATCH", "DELETE"),
    "commands": ("gazetteer",),
}
#: Their time is the identity provider's.
_LEFT_OUT = {"GET /sign-in/provider", "GET /sign-in/callback"}
#: Makes a home at the second path that holds what the first does, and returns its path.
CopyHome = Callable[[Path, Path], Path]


def run(bench: Bench) -> None:
    tour(bench, shutil.copytree)


def tour(bench: Bench, copy_home: CopyHome) -> None:
    sizes = bench.sizes(0, 1_000, 10_000)
    columns = [_times(bench, entries, copy_home) for entries in sizes]
    print(
        f"  Milliseconds on the demo, and with {sizes[1]:,} and {sizes[2]:,} entries and ten "
        "articles for each."
    )
    for kind, starts in _KINDS.items():
        names = [name for name in columns[-1] if name.startswith(starts)]
        medians = (statistics.median(column[name] for name in names) for column in columns)
        print(
            "".join(f"{median:9,.0f}" for median in medians)
            + f"  the median of {len(names)} {kind}"
        )
    for name in sorted(columns[-1], key=columns[-1].__getitem__, reverse=True):
        print("".join(f"{column[name]:9,.0f}" for column in columns) + f"  {name}")


def _times(bench: Bench, entries: int, copy_home: CopyHome) -> dict[str, float]:
    demo, folder = _kept_demo(bench, entries), bench.folder / str(entries)
    with SiteServer() as sites:
        values = props(folder, demo, sites, is_large=entries > 0)
        times = _time_requests(bench, copy_home(demo / "home", folder / "served"), dict(values))
        times |= time_commands(bench, copy_home(demo / "home", folder / "home"), values)
    shutil.rmtree(folder)
    return times


def _time_requests(bench: Bench, home: Path, values: dict[str, object]) -> dict[str, float]:
    with Home(home) as opened:
        routes = sorted({" ".join(route) for route in every_route(opened)} - _LEFT_OUT)
    started = time.perf_counter()
    with bench.server(home, query_seconds=600, log_level="warning") as client:
        start_up = 1000 * (time.perf_counter() - started)
        visitor = Visitor(client, values)
        read_everything(visitor, [route for route in routes if route.startswith("GET")])
        change_everything(visitor)
    missed = set(routes) - {" ".join(name.split()[:2]) for name in visitor.times}
    assert not missed, f"not in the tour: {sorted(missed)}"
    return visitor.times | {"gazetteer serve, until it answers": start_up}


def _kept_demo(bench: Bench, entries: int) -> Path:
    folder = bench.kept / f"everything-{entries}"
    if not (folder / "ready").exists():
        shutil.rmtree(folder, ignore_errors=True)
        with sample_home(folder) as home:
            if entries:
                first_day = datetime.now(UTC).date() - timedelta(days=_DAYS)
                import_frames(
                    home,
                    generate_articles(
                        entries * _ARTICLES_PER_ENTRY, outlets=200, first_day=first_day
                    ),
                )
                fill_catalog(home, entries)
        bench.gazetteer(folder / "home", "reindex")
        (folder / "ready").touch()
    return folder
