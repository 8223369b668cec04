"""Every page, every API route that reads, and the commands, on the demo, on a large home and on one ten times larger.

The large homes are the demo's, with generated articles and catalog entries added. Each request is timed at its first
use on those rows, so nothing comes from a cache. The word asked for is the commonest, in a tenth of all articles.
"""

import re
import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

import httpx

from benchmarks.catalog_entries import fill_catalog
from benchmarks.harness import Bench
from gazetteer.core.home import Home
from gazetteer.demo.articles import generate_articles, vocabulary
from gazetteer.demo.sample_home import sample_home
from gazetteer.news.importing import import_frames
from gazetteer.web.news.panels import PANELS
from tests.support.routes import every_route

_ARTICLES_PER_ENTRY = 10
_DAYS = 3650
_COMMANDS = """
--help; status; check; settings; snapshots; monitors list; monitors alerts; monitors suggest {path}; teams list
teams show Finance; users list; data list; data search {word}; data show {path}; data related {path}
data lineage {path}; data impact {path}; data history {path}; data jobs; data logs; data reviews; data sensitive-flows
data cluster show warehouse/orders; data cluster members warehouse/orders; data sources list; data scan {lake}
data annotate {path} --tag timed; data gc; data export {out}.nt; data export {out}; news outlets
news outlet Tagesanker; news sitemaps Tagesanker; news set-aside; news articles {word}; news trend {word}
news compare {word} --vs flood; news top-outlets {word}; news heat-map {word}; news places {word}; news words {word}
news distinctive-words {word}; news peaks {word}; news storylines {word}; news copies {word}; news coverage {word}
news rising; news freeze {word} --name timed; news export {out}.parquet; news export {out}.csv
news edit outlet-0.example --country FR; news remove outlet-1.example --yes; backup {out}.zip; reindex
"""


def run(bench: Bench) -> None:
    large = bench.size(2_000, 10_000)
    sizes = (0, large, 10 * large)
    columns = [_times(bench, entries) for entries in sizes]
    print(f"  Milliseconds on the demo, and with {sizes[1]:,} and {sizes[2]:,} entries and ten articles for each.")
    for name in sorted(columns[-1], key=columns[-1].__getitem__, reverse=True):
        print("".join(f"{column.get(name, 0):9,.0f}" for column in columns) + f"  {name}")


def _times(bench: Bench, entries: int) -> dict[str, float]:
    kept, home = _kept_demo(bench, entries), bench.folder / str(entries)
    shutil.copytree(kept / "home", home)
    values = {"word": vocabulary()[0] if entries else "energy", "path": "warehouse/customers.parquet"}
    with Home(home) as opened:
        routes = [path for method, path in every_route(opened) if method == "GET" and "sign-in/" not in path]
    with bench.server(home, query_seconds=600) as client:
        times = _requests(client, routes, values)
    values |= {"lake": kept / "lake", "out": bench.folder / f"out-{entries}"}
    for command in re.split(r"; |\n", _COMMANDS.strip()):
        if entries or ".example" not in command:
            arguments = [part.format(**values) for part in command.split()]
            times[f"gazetteer {command}"] = 1000 * bench.gazetteer(home, *arguments).seconds
    return times


def _kept_demo(bench: Bench, entries: int) -> Path:
    folder = bench.kept / f"everything-{entries}"
    if not (folder / "ready").exists():
        shutil.rmtree(folder, ignore_errors=True)
        with sample_home(folder) as home:
            if entries:
                first_day = datetime.now(UTC).date() - timedelta(days=_DAYS)
                import_frames(home, generate_articles(entries * _ARTICLES_PER_ENTRY, outlets=200, first_day=first_day))
                fill_catalog(home, entries)
        bench.gazetteer(folder / "home", "reindex")
        (folder / "ready").touch()
    return folder


def _requests(client: httpx.Client, routes: list[str], values: dict[str, str]) -> dict[str, float]:
    shown = {
        name: client.get("/api/data/show", params={"path": path}).json()["id"]
        for name, path in (("table", values["path"]), ("cluster", "warehouse/orders"))
    }
    # Loads the libraries, with another word.
    for name in PANELS:
        client.get(f"/news/panels/{name}", params={"q": "election"})
    times = {}
    for route in routes:
        is_of_cluster = "clusters" in route or "members" in route
        filled = route.replace("{dataset_id}", str(shown["cluster" if is_of_cluster else "table"]))
        names = PANELS if "panels" in route else ["catalog.nt" if "export" in route else "Finance"]
        for name in names if "{name}" in route else [""]:
            address = re.sub(r"\{\w+\}", "1", filled.replace("{name}", name))
            asked = {"q": values["word"], "path": values["path"]} | ({"by": "month"} if "slices" in route else {})
            asked = {} if "rising" in route or route == "/news" else asked
            answer = client.get(address, params=asked)
            assert not answer.is_server_error, address
            refusal = f" (HTTP {answer.status_code})" if answer.is_error else ""
            times[route.replace("{name}", name) + refusal] = 1000 * answer.elapsed.total_seconds()
    return times
