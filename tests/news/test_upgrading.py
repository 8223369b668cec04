"""A home of format 0001 that holds each kind of misreading is put right when it is opened."""

import tarfile

import pytest
from sqlalchemy import select

from gazetteer import Gazetteer
from gazetteer.core.home import Home
from gazetteer.news.crawl.downloader import Response
from gazetteer.news.crawl.frontier import MISREAD
from gazetteer.news.crawl.parse_task import Document, read_documents
from gazetteer.news.crawl.visit_store import Visit, record_visits
from gazetteer.news.db_schema import sitemaps
from tests.support.kept_homes import HOMES
from tests.support.news import stored


@pytest.fixture
def old(tmp_path):
    with tarfile.open(HOMES / "misread-news-0001.tar.xz") as packed:
        packed.extractall(tmp_path, filter="data")
    with Gazetteer(tmp_path / "home") as opened:
        yield opened.news


def test_sites_that_shared_a_public_suffix_come_apart(old):
    outlets = {row["outlet"]: row["articles"] for row in old.outlets()}
    assert (outlets["amp.com.au"], outlets["mobile.com.au"], "com.au" in outlets) == (1, 2, False)
    assert old.trend("outlet:mobile.com.au").total == 2


def test_links_to_one_article_are_merged_and_it_is_not_added_again(old, tmp_path):
    assert sorted(old.articles("outlet:links.example")["title"]) == ["Story 1001", "Story 1002"]
    (tmp_path / "again.txt").write_text(
        "https://links.example/1001?ctrack=1\nhttps://www.amp.com.au/first-story"
    )
    assert old.import_files(tmp_path / "again.txt").added == 0


def test_a_weekly_sitemap_s_day_gives_way_to_lastmod(old):
    assert old.articles("weekly")["published"] == [f"2024-03-{day:02}" for day in range(4, 18)]


def test_persian_letters_and_labels_follow_the_new_rules(old):
    assert old.trend("وزیر").total == 1
    assert "وزیر" in old.words("outlet:fa.example").words["spelling"]
    assert "inhalt" not in old.words("outlet:blatt.example").words["word"]


def test_earlier_imports_can_be_undone_together(old):
    (earlier,) = old.imports()
    old.undo_import(earlier["id"])
    assert [row["articles"] for row in old.outlets()] == [15]


def test_a_feed_s_next_reading_replaces_what_was_misread(old, tmp_path):
    assert old.trend("rząd").total == 0
    with Home(tmp_path / "home") as home:
        with home.write() as connection:
            feed = connection.execute(select(sitemaps).where(sitemaps.c.digest == MISREAD)).one()
            link = feed.url.replace("feed.xml", "1001")
            item = (
                f"<item><title>Rząd</title><link>{link}</link><pubDate>5. "
                "marraskuuta 2024</pubDate></item>"
            )
            summaries, seen = read_documents(
                [Document(feed.id, feed.url, f"<rss>{item}</rss>".encode())], 1 << 20, 9
            )
            visit = Visit(feed, Response(feed.url, summaries[feed.id].outcome), summaries[feed.id])
            record_visits(connection, home.settings, [visit], [seen])
        assert (stored(home)[link].title, stored(home)[link].published) == ("Rząd", "2024-11-05")
