"""Loopback news sites, and what a home holds after crawling them."""

import random
import subprocess
import time
from itertools import pairwise

import pytest
from sqlalchemy import select

from gazetteer.core.home import Home
from gazetteer.core.index.indexer import open_index
from gazetteer.core.query.tree import Everything
from gazetteer.demo.site_files import sitemap_index, urlset
from gazetteer.demo.site_server import Reply, SiteServer
from gazetteer.news.db_schema import articles
from gazetteer.news.index.article_index import ARTICLES
from gazetteer.news.index.article_lookup import read_articles
from gazetteer.news.outlets.bulk_add import add
from gazetteer.news.outlets.directory import list_outlets
from tests.support.commands import GAZETTEER
from tests.support.services import wait_until

ROBOTS = "User-agent: *\nDisallow: /private/\nSitemap: /sitemap.xml\n"


@pytest.fixture
def sites():
    with SiteServer() as server:
        yield server


@pytest.fixture(scope="module")
def workers(tmp_path_factory):
    with Home(tmp_path_factory.mktemp("workers"), workers=1) as owner:
        yield owner.executor()


@pytest.fixture
def crawl_home(new_home_path, workers, monkeypatch):
    """Opens this test's home with the settings given.

    All share one worker, which takes a second to start.
    """
    opened = []

    def open_home(**settings):
        opened.append(Home(new_home_path, **{"delay": 0} | settings))
        monkeypatch.setattr(opened[-1], "executor", lambda: workers)
        return opened[-1]

    yield open_home
    for home in opened:
        home.close()


def publish_site(site, sitemaps=2, articles=5):
    """Returns the URLs of its articles. It also lists a sitemap that its robots.txt disallows."""
    months = {
        f"/sitemap-{2000 + part // 12}-{part % 12 + 1:02}.xml": part for part in range(sitemaps)
    }
    urls = {
        path: [f"{site.url}/harbour-story-{part}-{n}" for n in range(articles)]
        for path, part in months.items()
    }
    site.files |= {path: urlset(own) for path, own in urls.items()}
    site.files["/sitemap.xml"] = sitemap_index(
        site.url + path for path in (*months, "/private/sitemap.xml")
    )
    site.files["/robots.txt"] = ROBOTS
    return [url for own in urls.values() for url in own]


def troubled_site(site, kind, stall):
    """Makes a published site slow or broken, in one of seven ways."""
    index = site.files["/sitemap.xml"]
    replies = iter([Reply(status=429, headers={"Retry-After": "2"})])
    site.files |= [
        {path: Reply(body, stall=stall) for path, body in site.files.items()},
        {"/sitemap.xml": Reply(index, stall=3600)},
        {"/robots.txt": Reply(status=503)},
        {"/sitemap.xml": Reply(cut_at=-1)},
        {"/sitemap.xml": lambda hit: next(replies, index)},
        {"/sitemap.xml": Reply(index, cut_at=len(index) // 2)},
        {"/sitemap.xml": Reply(status=302, headers={"Location": "/sitemap.xml"})},
    ][kind % 7]


def violations(site, delay):
    """Requests that came too soon after another, before robots.txt, or for what it disallows."""
    found = [hit for hit in site.log if hit.path.startswith("/private/")]
    found += [hit for hit in site.log[:1] if hit.path != "/robots.txt"]
    for earlier, hit in pairwise(site.log):
        wait = max(delay, 2) if earlier.status == 429 else delay
        # The server learns a moment late that a client has given up.
        if earlier.ended is None or hit.started - earlier.ended < wait * (
            0.5 if earlier.ended - earlier.started > 4 else 1
        ):
            found.append(hit)
    return found


def stored(home):
    """Every article, by URL."""
    searcher = open_index(home, ARTICLES)
    with home.read() as connection:
        found = read_articles(connection, connection.scalars(select(articles.c.id)).all(), searcher)
    assert len({article.url for article in found}) == len(found)
    return {article.url: article for article in found}


def kill_and_finish(home, sites, kills):
    """Kills a crawl at random moments, lets the last one finish, and checks that nothing is lost or
    doubled.
    """
    chance, served = random.Random(0), [sites.add() for _ in range(3)]
    urls = [url for site in served for url in publish_site(site, sitemaps=12 * kills, articles=20)]
    add(home, [site.url for site in served])
    command = [*GAZETTEER, "--home", str(home.path), "news", "crawl", "--delay", "0.05"]
    for _ in range(kills):
        before = len(served[0].log)
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
            wait_until(lambda: len(served[0].log) > before + 3 or process.poll() is not None)  # noqa: B023
            time.sleep(chance.uniform(0, 0.6))
            process.kill()
    subprocess.run(command, check=True, capture_output=True)
    assert sorted(stored(home)) == sorted(urls)
    assert (
        open_index(home, ARTICLES).count(Everything())
        == sum(o.articles for o in list_outlets(home).outlets)
        == len(urls)
    )
    assert [violations(site, 0.05) for site in served] == [[]] * 3
