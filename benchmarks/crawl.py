"""Crawl a million URLs from 10 sites until they are searchable, beside advertools, which only
parses them, and beside advertools with an import of its result.
"""

import json
import shutil
from pathlib import Path

import polars as pl

from benchmarks.harness import Bench, Run, measure
from gazetteer.demo.generated_articles import generate_articles
from gazetteer.demo.site_files import sitemap_index, urlset
from gazetteer.demo.site_server import Site, SiteServer

_SITES = 10
_PEER = """
import sys, advertools, pandas
file, *urls = sys.argv[1:]
frames = [advertools.sitemap_to_df(url) for url in urls]
if file:
    pandas.concat(frames)[["loc", "lastmod"]].rename(columns={"loc": "url"}).to_parquet(file)
print(sum(map(len, frames)))
"""


def publish(server: SiteServer, count: int, per_sitemap: int) -> list[Site]:
    articles = pl.concat(generate_articles(count, outlets=_SITES, titles=False))
    sites = [server.add() for _ in range(_SITES)]
    for number, site in enumerate(sites):
        origin = f"https://outlet-{number}.example"
        own = articles.filter(pl.col("url").str.starts_with(origin))
        entries = own.select(site.url + pl.col("url").str.strip_prefix(origin), "published")
        for part, some in enumerate(entries.iter_slices(per_sitemap)):
            site.files[f"/sitemap-{part}.xml"] = urlset(some.rows()).encode()
        site.files["/sitemap.xml"] = sitemap_index([site.url + path for path in site.files])
        site.files["/robots.txt"] = f"Sitemap: {site.url}/sitemap.xml\n"
    return sites


def run(bench: Bench) -> None:
    _compare(bench, "large sitemaps", bench.size(200_000, 1_000_000), 25_000, "a ratio of 1")
    _compare(bench, "sitemaps of 20 URLs", bench.size(10_000, 100_000), 20, "")


def _compare(bench: Bench, what: str, count: int, per_sitemap: int, target: str) -> None:
    home, what = bench.folder / "home", f"{count:,} URLs in {what}"
    with SiteServer() as server:
        sites = publish(server, count, per_sitemap)

        def crawl(_: int) -> Run:
            shutil.rmtree(home, ignore_errors=True)
            bench.gazetteer(home, "news", "add", *(site.url for site in sites))
            return bench.gazetteer(home, "news", "crawl", "--delay", 0, "--json")

        def parse(file: Path | str = "") -> Run:
            indexes = [f"{site.url}/sitemap.xml" for site in sites]
            parsed = measure([bench.peer_python("advertools"), "-c", _PEER, file, *indexes])
            assert int(parsed.out) == count
            return parsed

        def parse_and_import(number: int) -> Run:
            file = bench.folder / "parsed.parquet"
            run = parse(file)
            fed = bench.folder / f"fed {count} {number}"
            run.seconds += bench.gazetteer(fed, "news", "import", file).seconds
            return run

        crawled = bench.median_run(crawl)
        assert json.loads(crawled.out)["new_articles"] == count
        again = bench.gazetteer(home, "news", "crawl", "--delay", 0, "--refresh")
        rate, peer = count / crawled.seconds, None
        if bench.peers:
            peer = ("advertools", count / bench.median_run(lambda _: parse()).seconds)
        bench.report(what, rate, "URLs/s", peer=peer, target=target)
        if bench.peers and target:
            peer = ("advertools and an import", count / bench.median_run(parse_and_import).seconds)
            bench.report("  the same", rate, "URLs/s", peer=peer, target="a ratio of 3")
    bench.report("  processor time", crawled.cpu_seconds / count * 1e6, "µs a URL")
    bench.report("  peak memory", crawled.peak_mb, "MB", target="under 1,000")
    bench.report("  the same again, unchanged", again.seconds, "s")
